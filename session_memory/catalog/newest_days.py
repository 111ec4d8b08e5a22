"""A catalog of only the newest files, for a briefing that cannot wait until a large journal has been read.

It must show nothing that an older file forgets, corrects or amends. So those files are searched for links, which is
a hundred times cheaper than reading them, and any that names an entry of the catalog is read too.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date

from session_memory.catalog.catalog import Catalog
from session_memory.domain import times
from session_memory.domain.errors import StorageError
from session_memory.journal.days import LEARNED_FOLDER, PROJECTS_FOLDER, DayFile
from session_memory.journal.entry import Entry
from session_memory.journal.follower import Follower
from session_memory.journal.named_ids import linked_ids
from session_memory.journal.topics import is_long_term
from session_memory.journal.workspace import Signature, Workspace

_NEWEST_BYTES = 600_000  # some thousands of entries, which are read in about half a second
_BYTES_WORTH_WAITING = 3_000_000  # a whole briefing is worth a few seconds
_NANOSECONDS = 1e9
_log = logging.getLogger(__name__)


def read(workspace: Workspace) -> Catalog | None:
    """Return a partial catalog, or None if the journal is small or its links cannot all be found."""
    follower = Follower(workspace, {})
    files = follower.scan()
    if not is_large(size for size, *_ in files.values()):
        return None
    names = _newest(files)
    try:
        naming = _files_by_linked_id(workspace, files.keys() - names)
    except StorageError as error:
        _log.debug("The whole journal is waited for: %s", error)
        return None

    catalog = Catalog(follower)
    catalog.is_partial = True
    while names:
        changes = list(follower.read(names))
        if not names <= follower.positions.keys():  # one was moved meanwhile, and its links with it
            return None
        catalog.take_in(changes)
        ids = [id for change in changes for entry in change.entries for id in _ids_of(entry)]
        names = {name for id in ids for name in naming.get(id, ())} - follower.positions.keys()
    return catalog


def is_large(sizes: Iterable[int]) -> bool:
    """Say whether a briefing should not wait for files of these sizes to be read."""
    return sum(sizes) > _BYTES_WORTH_WAITING


def _newest(files: Mapping[str, Signature]) -> set[str]:
    """Return the files of the newest days, and those that every briefing needs."""
    chosen = {name for name in files if is_long_term(name) or name.startswith(f"{PROJECTS_FOLDER}/")}
    # No briefing lists what was learned.
    logs = [name for name in files if name not in chosen and not name.startswith(f"{LEARNED_FOLDER}/")]
    room = _NEWEST_BYTES
    for name in sorted(logs, key=lambda name: (_day_of(name, files[name]), name), reverse=True):
        if room <= 0:
            break
        size, *_ = files[name]
        if size <= _BYTES_WORTH_WAITING:
            chosen.add(name)
            room -= size
    return chosen


def _day_of(name: str, signature: Signature) -> date:
    day_file = DayFile.parse(name)
    _, modified, *_ = signature
    return day_file.day if day_file else times.file_time(modified / _NANOSECONDS).date()


def _files_by_linked_id(workspace: Workspace, names: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name in names:
        data = workspace.read(name)
        if not data and workspace.status(name) is None:
            raise StorageError(f"{name} was moved.")
        for id in linked_ids(data):
            found[id].append(name)
    return found


def _ids_of(entry: Entry) -> tuple[str, ...]:
    return entry.event.id, *entry.former_ids, *entry.shorter_ids
