"""`python -m session_memory` runs the command line."""

from session_memory.cli import main

main()
