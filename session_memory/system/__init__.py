"""The machine that the product runs on: settings, files, git, endpoints, ports and threads."""
