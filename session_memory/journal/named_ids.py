"""Finding which ids some day files hold or link to, by their bytes alone. It is much cheaper than reading entries."""

import logging
import os
import re
from collections.abc import Iterable
from datetime import date

from session_memory.domain.errors import StorageError
from session_memory.domain.event import ID
from session_memory.journal.days import DAY_FOLDERS, PRUNED_FOLDERS, DayFile
from session_memory.journal.workspace import Workspace

_OWN_ID = re.compile(rb'\{"id": ?"(\w+)"')
_RETRACTED = re.compile(rb'"retracts": ?\[([^\]]*)')
_LINK_KEYS = (b"retracts", b"supersedes", b"cites")  # an amendment cites its event
_log = logging.getLogger(__name__)


def day_files(workspace: Workspace, first_day: date) -> list[str]:
    """Return the paths of our own day files from a day on, pruned or not."""
    first_name = first_day.isoformat()
    found = []
    for folder in (*DAY_FOLDERS, *PRUNED_FOLDERS.values()):
        try:
            names = os.listdir(workspace.path(folder))
        except (OSError, StorageError) as error:
            _log.debug("%s/ has no day files to look at: %s", folder, error)
            continue
        found += [f"{folder}/{name}" for name in names if name >= first_name and DayFile.parse(name)]
    return found


def ids_in(workspace: Workspace, files: Iterable[str]) -> set[str]:
    """Return the ids of the entries in these files, and of those that they forget or purge."""
    found: set[str] = set()
    for name in files:
        try:
            data = workspace.read(name)
        except StorageError as error:  # the workspace's warnings name it
            _log.debug("A day file was not looked at: %s", error)
            continue
        found.update(id.decode() for id in _OWN_ID.findall(data))
        for listed in _RETRACTED.findall(data):
            found.update(ID.findall(listed.decode(errors="replace")))
    return found


def linked_ids(data: bytes) -> set[str]:
    """Return every id that a file may forget, correct or amend, also in a damaged entry, and perhaps a few more."""
    data = data.replace(b"\0", b"")  # UTF-16 puts one beside each of these characters
    found: set[str] = set()
    for key in _LINK_KEYS:
        for after_key in data.split(key)[1:]:
            listed, _, _ = after_key.partition(b"]")
            found.update(ID.findall(listed.decode(errors="replace")))
    return found
