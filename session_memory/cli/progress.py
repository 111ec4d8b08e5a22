"""The progress bar of a long command."""

import sys

from rich.console import Console
from rich.progress import Progress


def progress_bar() -> Progress:
    """Make a bar for a `with` block. It shows on stderr, only on a terminal, and goes away at the end."""
    return Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
