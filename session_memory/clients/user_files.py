"""Writing a file among the user's own settings."""

import os
from pathlib import Path

from session_memory.system.files import replace_file

# Any of these files may hold a token, so the group and others get no rights to a new one.
_PRIVATE_UMASK = 0o077


def write_user_file(path: Path, data: bytes) -> None:
    """Replace a file atomically. A new file is private, as is the temporary one; an existing file keeps its mode.

    The write goes through any link, which a dotfile manager may own.
    """
    usual_umask = os.umask(_PRIVATE_UMASK)
    try:
        replace_file(path.resolve(), data)
    finally:
        os.umask(usual_umask)
