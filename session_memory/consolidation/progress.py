"""Which entries consolidation has seen. It lists ids, since sync and import bring entries with old dates."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from session_memory.domain import times
from session_memory.domain.errors import StorageError
from session_memory.domain.event import ID
from session_memory.journal.workspace import Workspace
from session_memory.journal.writer import machine_name
from session_memory.system.files import replace_file

_FOLDER = "consolidated"
_TITLE = "# Entries that consolidation has seen. Delete a line to have them seen again.\n"
_RUN = re.compile(r"^- (\d{4}-\S+) \w+:(.*)", re.M)


def seen_ids(workspace: Workspace) -> set[str]:
    return {id for _, ids in _runs(workspace) for id in ID.findall(ids)}


def last_run(workspace: Workspace) -> datetime | None:
    moments = []
    for stamp, _ in _runs(workspace):
        with contextlib.suppress(ValueError):
            moments.append(datetime.fromisoformat(stamp).astimezone())
    return max(moments, default=None)


def add(workspace: Workspace, thinker: str, ids: Sequence[str]) -> None:
    """Call with the lock held."""
    now, machine = times.now(), f".{machine_name(workspace)}" if workspace.config().file_per_machine else ""
    name = f"{_FOLDER}/{now:%Y-%m}{machine}.md"
    earlier = (workspace.read_text(name) or _TITLE).rstrip()
    replace_file(workspace.path(name), f"{earlier}\n- {now.isoformat()} {thinker}: {' '.join(ids)}\n".encode())


def _runs(workspace: Workspace) -> Iterator[tuple[str, str]]:
    folder = workspace.path(_FOLDER)
    for name in os.listdir(folder) if folder.is_dir() else ():
        with contextlib.suppress(StorageError):  # its entries are then seen again, which does no harm
            yield from _RUN.findall(workspace.read_text(f"{_FOLDER}/{name}"))
