"""What each page shows. A handler here gives a template with its values, or the address to go to next."""
