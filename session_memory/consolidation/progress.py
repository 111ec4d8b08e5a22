"""Which entries consolidation has seen, in `consolidated/`. It lists ids, since sync and import bring old dates."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from session_memory.domain import times
from session_memory.domain.errors import StorageError
from session_memory.domain.event import ID
from session_memory.journal.workspace import Workspace
from session_memory.journal.writer import machine_name
from session_memory.system.files import replace_file

# What a line says of its ids, where it names no method. A version without it skips it, as it is not one word.
REVIEWED = "asked for cues and links"

_FOLDER = "consolidated"
_TITLE = "# Entries that consolidation has seen. Delete a line to have them seen again.\n"
_LINE = re.compile(r"^- (\d{4}-\S+) (\w[\w ]*):(.*)", re.M)  # "- 2026-03-15T10:30:00+01:00 extractive: id id id"
_log = logging.getLogger(__name__)


class _Line(NamedTuple):
    stamp: str
    label: str
    ids: str


def seen_ids(root: Path) -> set[str]:
    """Return the ids of all entries that some run has seen in this workspace."""
    return {id for line in _lines(root) if line.label != REVIEWED for id in ID.findall(line.ids)}


def reviewed_ids(root: Path) -> set[str]:
    """Return the ids of the events that a model has been asked about, whatever it answered."""
    return {id for line in _lines(root) if line.label == REVIEWED for id in ID.findall(line.ids)}


def last_run(root: Path) -> datetime | None:
    """Return when a run last wrote something, on any machine that shares these files."""
    moments = []
    for line in _lines(root):
        try:
            moments.append(datetime.fromisoformat(line.stamp).astimezone())
        except ValueError:
            continue  # a line that was edited by hand
    return max(moments, default=None)


def add(root: Path, label: str, ids: Sequence[str]) -> None:
    """Note ids under the name of the method that saw them, or `REVIEWED`. Call it inside a transaction."""
    workspace = Workspace(root)
    now = times.now()
    machine = f".{machine_name(workspace)}" if workspace.config().file_per_machine else ""
    name = f"{_FOLDER}/{now:%Y-%m}{machine}.md"
    earlier = workspace.read_text(name) or _TITLE
    line = f"- {now.isoformat()} {label}: {' '.join(ids)}"
    replace_file(workspace.path(name), f"{earlier.rstrip()}\n{line}\n".encode())


def _lines(root: Path) -> Iterator[_Line]:
    workspace = Workspace(root)
    folder = workspace.path(_FOLDER)
    if not folder.is_dir():
        return
    for name in os.listdir(folder):
        try:
            text = workspace.read_text(f"{_FOLDER}/{name}")
        except StorageError as error:  # its entries are then seen again, which does no harm
            _log.debug("Earlier runs were skipped: %s", error)
            continue
        yield from map(_Line._make, _LINE.findall(text))
