"""Writing to the workspace, while no other process does."""

import logging
from collections.abc import Iterable, Mapping, Sequence

from session_memory.domain.access import Audience
from session_memory.domain.errors import StorageError
from session_memory.domain.event import Event
from session_memory.journal import writer
from session_memory.journal.conflicts import has_conflict
from session_memory.journal.entry import split_lines
from session_memory.journal.topics import Parts
from session_memory.journal.workspace import MEMORY_FILE, Workspace
from session_memory.store import expiry, merging, topics
from session_memory.store.cache import Cache
from session_memory.store.caller import Caller
from session_memory.store.purging import Purge, UserPurge
from session_memory.store.recent_file import RecentFile
from session_memory.store.stored import StoredEntries
from session_memory.store.topic_index import TopicIndex
from session_memory.store.view import View
from session_memory.system import reports

OVERVIEW_TITLE = "# Memory"  # of a MEMORY.md that we start

_log = logging.getLogger(__name__)


class Transaction:
    """A turn at the workspace's lock: what it has checked still holds when it writes.

    Each write is on disk when its method returns, and stays there if a later step fails. No method checks rights, and
    only `merge` masks secrets: that is the job of the functions in store/ that take a transaction. Get one from
    `Memory.transaction()`, and use it only inside that `with` block.

    Attributes:
        caller: Whoever the writes are made for.
        view: The workspace as that caller sees it. It shows each write at once.
        owner_view: The workspace as its owner sees it, for the files that all callers share. Never for a reply.
        stored: All entries with nothing hidden, for checking a write. Never for a reply.
        has_erased: Whether text has left the files, so that it must leave the cache too.
        unreached: After the block, the name of an external store that still has vectors of that text, if one does.
    """

    def __init__(self, workspace: Workspace, cache: Cache, recent_file: RecentFile, caller: Caller) -> None:
        self.caller = caller
        self.view = View(workspace, cache, caller.member)
        self.owner_view = View(workspace, cache, None)
        self.stored = StoredEntries(cache)
        self.has_erased = False
        self.unreached: list[str] = []
        self._workspace = workspace
        self._cache = cache
        self._recent_file = recent_file

    def append(self, events: Sequence[Event]) -> list[Event]:
        """Add entries to the journal, all or none, and return them as they are stored.

        An id that is there already, or was purged, is not written again.
        """
        new = {event.id: event for event in events if event.id not in self.stored}
        wanted = [event for event in new.values() if not self.stored.is_purged(event.id)]
        if wanted:
            writer.append(self._workspace, wanted, self._cache.catalog.follower.positions, self.stored.get)
            self._cache.refresh()
        return [self.stored.get(event.id) or event for event in events]

    def merge(self, events: Iterable[Event]) -> merging.Merged:
        """Check, mask and add entries that were made elsewhere, as `Memory.merge` does."""
        merged = merging.merge(self._workspace, self._cache, events)
        self._cache.refresh()
        return merged

    def read_file(self, path: str) -> str:
        """Return the text of a file in the workspace, which is empty if there is no such file."""
        return self._workspace.read_text(path)

    def path_of_topic(self, audience: Audience, name: str) -> str | None:
        """Return the path of an audience's topic, if there is one. A person may have named it "Release Notes.md"."""
        paths = TopicIndex(self._workspace, self._cache.catalog).paths([audience], [name])
        return paths[0] if paths else None

    def check_replaceable(self, path: str) -> None:
        """Raise `StorageError` if git is merging a file, since a change to it could then be lost."""
        self._workspace.check_no_merge(path)
        if has_conflict(self.read_file(path)):
            raise StorageError(f"{path} holds git's conflict marks, so it is left alone. Resolve the conflict.")

    def replace_files(self, texts: Mapping[str, str]) -> None:
        """Replace the files of topics, or MEMORY.md, with these texts, which are given by path."""
        for path in texts:
            self.check_replaceable(path)
        for path, text in texts.items():
            self._workspace.replace(path, text)
        self._cache.refresh()

    def update_overview(self) -> None:
        """Bring the list of topics in MEMORY.md up to date."""
        try:
            text = "\n".join(split_lines(self.read_file(MEMORY_FILE)))
            parts = Parts.split(split_lines(text or OVERVIEW_TITLE))
            listing = topics.listing(self.owner_view)
            if listing != "\n".join(parts.ours):
                self.replace_files({MEMORY_FILE: parts.with_ours(listing).stored()})
        except StorageError as error:  # it is left alone, and the workspace's warnings name it
            _log.debug("%s was not updated: %s", MEMORY_FILE, error)

    def erase(self, ids: Sequence[str], *, user: str | None = None) -> list[str]:
        """Take the text of purged entries out of the files, and return the files that may still hold it.

        With the actor of a `user` whose entries these all are, their topics go too.
        """
        if self._workspace.merge_in_progress():
            raise StorageError(
                "git is in the middle of a merge or rebase, whose abort would bring erased text back. "
                "The purged events are hidden. Finish or abort it, then run the purge again."
            )
        self._recent_file.update()  # whatever a person typed there is now in a file that gets cleared
        self._cache.refresh(scan=True)
        self.has_erased = True
        reports.write_report(self._workspace.root, reports.PURGE, {"ids": list(ids)})
        catalog = self._cache.catalog
        purge = UserPurge(self._workspace, catalog, ids, user) if user else Purge(self._workspace, catalog, ids)
        purge.erase()
        self._cache.refresh()
        self.update_overview()
        self._recent_file.update()
        self._workspace.blot_out_changes()  # it names the topics that were written
        return purge.remaining()

    def delete_expired(self) -> list[str]:
        """Erase the day files that are past retention, and return their names."""
        self._cache.refresh(scan=True)
        deleted = expiry.delete_expired(self._workspace, self._cache.catalog)
        if deleted:
            self.has_erased = True
            self._cache.refresh()
        return deleted
