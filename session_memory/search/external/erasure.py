"""Deleting from an external store what has been erased from the files, at once or as soon as the store answers.

Other workspaces may use the same store, so it is only ever told ids and keys that this one has had.
"""

import contextlib
import json
import logging
import threading
import uuid
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.links import LinkGraph
from session_memory.catalog.table import is_among
from session_memory.search.external.keys import keys_of
from session_memory.search.external.ledger import Ledger
from session_memory.search.external.link import Link
from session_memory.search.external.protocol import VectorStore, VectorStoreError
from session_memory.system import capture
from session_memory.system.files import replace_cached

_NAMED_AT_ONCE = 1_000  # ids, and as many keys, so that each request is answered in time

_log = logging.getLogger(__name__)


class _Deletion(NamedTuple):
    """What is left to delete: all versions of the entries with these ids, and the versions with these keys."""

    ids: list[str]
    keys: list[int]


class Erasure:
    """The deletions that a workspace owes its store. Each waits in a file of its own, which any process may carry out.

    Its methods take the catalog's lock themselves. Hold none for `catch_up`.

    Args:
        folder: Where they wait, beside the ledgers.
        link: To the store.
        lock: The catalog's.
        latest_catalog: Gives the catalog, with all that any process has written.
    """

    def __init__(self, folder: Path, link: Link, lock: threading.RLock, latest_catalog: Callable[[], Catalog]) -> None:
        self._folder = folder
        self._link = link
        self._lock = lock
        self._latest_catalog = latest_catalog
        self._noted_file = folder / "purged.txt"  # the purged ids whose deletion is done or waiting
        self._noted_graph: LinkGraph | None = None
        self._noted: set[str] = set()
        self._own: dict[Path, _Deletion] = {}  # those that this process owes, since their files may be lost
        self._uploaded: dict[int, str] = {}  # ids by key

    @property
    def is_behind(self) -> bool:
        """Whether some deletion is waiting."""
        return bool(self._waiting())

    def note_erased(self) -> None:
        """Note for deletion all that was purged, and every version that the workspace has had and no longer has.

        A purge also rewrites the summaries that quote its event, and pruning leaves no marker, so ids are not enough.
        """
        ledgers = Ledger.all_in(self._folder)
        known = [ledger.read() for ledger in ledgers]  # first, so that none is of an entry that the catalog lacks yet
        with self._lock:
            catalog = self._latest_catalog()
            stays = catalog["alive"].copy()
            stays[catalog.rows_of(catalog.graph.purged)] = False
            may_be_there = ~stays if capture.is_shared() else ~stays & ~catalog["captured"]
            had = np.concatenate([keys_of(catalog, np.flatnonzero(may_be_there)), *known])
            gone = np.unique(had[~is_among(had, keys_of(catalog, np.flatnonzero(stays)))])
            ids = self._not_noted(catalog.graph.purged)
            if self._owe(_Deletion(ids, gone.tolist())):
                self._remember(ids)
            self._noted.update(ids)
        for ledger in ledgers:
            ledger.remove(gone)

    def note_uploaded(self, ids: Mapping[int, str]) -> None:
        """Have `catch_up` check that these, by key, were not erased while they were on their way to the store."""
        with self._lock:
            self._uploaded.update(ids)

    def repeat_purges(self) -> None:
        """Note every purge for deletion once more, since the store may have been restored from a backup."""
        with self._lock:
            self._owe(_Deletion(sorted(self._latest_catalog().graph.purged), []))

    def catch_up(self) -> None:
        """Carry out all that is waiting, also for purges that came by git. If the store fails, the rest waits on."""
        self._note_new_purges()
        if self._link.is_paused:  # an upload that was late may still be on its way
            return
        self._check_uploaded()
        with contextlib.suppress(VectorStoreError):  # the link keeps the reason
            for path in self._waiting():
                self._delete(self._own.get(path) or _read(path))
                self._own.pop(path, None)
                with contextlib.suppress(OSError):
                    path.unlink()

    def _note_new_purges(self) -> None:
        with self._lock:
            graph = self._latest_catalog().graph
            if graph is self._noted_graph:  # it is worked out anew whenever a link comes or goes
                return
            if self._not_noted(graph.purged):
                self.note_erased()
            self._noted_graph = graph

    def _check_uploaded(self) -> None:
        with self._lock:
            if not self._uploaded:
                return
            catalog = self._latest_catalog()
            ids = set(self._uploaded.values()) - catalog.graph.purged
            rows = np.array([row for id in ids for row in catalog.ids.rows(id)], np.intp)
            staying = keys_of(catalog, rows[catalog["alive"][rows]]).tolist()
            self._owe(_Deletion([], sorted(self._uploaded.keys() - staying)))
            self._uploaded = {}

    def _not_noted(self, purged: set[str]) -> list[str]:
        if not purged <= self._noted:
            with contextlib.suppress(OSError):
                self._noted.update(self._noted_file.read_text(encoding="utf-8", errors="replace").split())
        return sorted(purged - self._noted)

    def _remember(self, ids: Collection[str]) -> None:
        # If this fails, the next process deletes them again.
        with contextlib.suppress(OSError), self._noted_file.open("a", encoding="utf-8") as file:
            file.write("".join(f"{id}\n" for id in ids))

    def _owe(self, deletion: _Deletion) -> bool:
        """Keep a deletion until it is carried out, and say whether it would outlast this process."""
        if not deletion.ids and not deletion.keys:
            return False
        path = self._folder / f"delete-{uuid.uuid4().hex}.json"
        try:
            replace_cached(path, json.dumps(deletion).encode())
        except OSError as error:
            _log.debug("A deletion is kept only in memory: %s", error)
            return False
        finally:
            self._own[path] = deletion
        return True

    def _waiting(self) -> set[Path]:
        return {*self._own, *self._folder.glob("delete-*.json")}

    def _delete(self, deletion: _Deletion) -> None:
        def delete_part(part: slice, store: VectorStore) -> None:
            store.delete(deletion.ids[part], deletion.keys[part])

        for start in range(0, max(len(deletion.ids), len(deletion.keys)), _NAMED_AT_ONCE):
            self._link.ask(partial(delete_part, slice(start, start + _NAMED_AT_ONCE)))


def _read(path: Path) -> _Deletion:
    try:
        ids, keys = json.loads(path.read_bytes())
        return _Deletion(list(map(str, ids)), list(map(int, keys)))
    except FileNotFoundError:  # another process has carried it out
        return _Deletion([], [])
    except (OSError, TypeError, ValueError) as error:
        _log.warning("%s cannot be read (%s). Run `session-memory index`, which repeats every purge.", path, error)
        return _Deletion([], [])
