"""The commands that a person can paste to make a link or to undo one."""

import os
import shlex
from pathlib import Path

from session_memory.consolidation.pairs import Pair
from session_memory.consolidation.result import Link


def link_command(pair: Pair, workspace: Path | None) -> str:
    """Write the command that links a pair, in this workspace or else in the default one."""
    return _update(f"{pair.older.id} --superseded-by {pair.newer.id}", workspace)


def undo_command(link: Link, workspace: Path | None) -> str:
    """Write the command that restores all that a link hid, in this workspace or else in the default one."""
    return _update(f"{' '.join(link.hidden)} --restore", workspace)


def _update(arguments: str, workspace: Path | None) -> str:
    command = f"session-memory update {arguments}"
    if workspace is None:
        return command
    folder = f'"{workspace}"' if os.name == "nt" else shlex.quote(str(workspace))
    return f"{command} --workspace {folder}"
