"""Keeping RECENT_EVENTS.md true to the journal, without losing what a person typed there."""

import logging
from dataclasses import replace
from datetime import timedelta

from session_memory.catalog.columns import text_key
from session_memory.domain.errors import StorageError
from session_memory.domain.event import Event
from session_memory.domain.filter import Filter
from session_memory.journal import recent, writer
from session_memory.journal.workspace import RECENT_FILE, Workspace
from session_memory.store.cache import Cache
from session_memory.store.view import View
from session_memory.system.redaction import redacted_event

_WINDOW = timedelta(hours=24)  # as the file's title says
_log = logging.getLogger(__name__)


class RecentFile:
    """RECENT_EVENTS.md. Hold the catalog's lock for every call, and the workspace's for those that write.

    The journal is safe without this file, so a failure here raises nothing: `problem` describes the last one.
    """

    def __init__(self, workspace: Workspace, cache: Cache) -> None:
        self.problem = ""
        self._workspace = workspace
        self._cache = cache
        self._unedited = b""  # the last text that is known to hold no edit
        self._formatted: dict[tuple[str, int], str] = {}  # by catalog and row, since each write lists them again
        self._projects = cache.catalog.projects  # as they were when those were formatted

    def is_current(self) -> bool:
        """Say whether the file shows what it should. It raises `StorageError` if the file cannot be read."""
        return self._read() == self._wanted_text()

    def is_edited(self) -> bool:
        """Say whether a person has changed the file. It raises `StorageError` if the file cannot be read."""
        data = self._read()
        if data == self._unedited:
            return False
        if any(recent.find_edits(data)):
            return True
        self._unedited = data
        return False

    def rescue_edits(self) -> None:
        """Add to the journal the entries that a person typed into the file, and save any other edit in recovered/."""
        self._rescued()

    def update(self) -> None:
        """Rewrite the file, once any edits in it are safe."""
        stored = self._rescued()
        if stored is None:
            return
        try:
            wanted = self._wanted_text()
            if wanted != stored:
                recent.write_view(self._workspace, wanted)
            self._unedited = wanted
        except (OSError, StorageError) as error:
            self._note_failure(error)

    def _rescued(self) -> bytes | None:
        """Return the file's text once its edits are safe, or None if they are not."""
        self.problem = ""
        try:
            self._workspace.check_no_merge(RECENT_FILE)  # git's own changes to it are no edits
            data = self._read()
            self._rescue_edits(data)
        except (OSError, StorageError) as error:
            self._note_failure(error)
            return None
        return data

    def _note_failure(self, error: OSError | StorageError) -> None:
        cause = getattr(error, "strerror", None) or error
        self.problem = f"{RECENT_FILE} could not be updated: {cause}"
        _log.debug("%s", self.problem, exc_info=error)

    def _read(self) -> bytes:
        return recent.stored_view(self._workspace).replace(b"\r\n", b"\n")

    def _rescue_edits(self, data: bytes) -> None:
        if data == self._unedited:
            return
        edits = recent.find_edits(data)
        if edits.other:
            recent.save_recovered(self._workspace, data)
        typed = [replace(redacted_event(event), source="") for event in edits.typed]
        new = [event for event in typed if not self._is_known(event)]
        if new:
            writer.append(self._workspace, new, self._cache.catalog.follower.positions)
            self._cache.refresh()

    def _is_known(self, event: Event) -> bool:
        catalog = self._cache.catalog
        if event.id in catalog.row_of or event.id in catalog.graph.forgotten:
            return True
        same_time = catalog["alive"] & (catalog["time"] == int(event.timestamp.timestamp()))
        return text_key(event.content) in catalog["content"][same_time]

    def _wanted_text(self) -> bytes:
        catalog = self._cache.catalog
        view = View(self._workspace, self._cache, None)
        ids = view.newest_ids(replace(Filter.recent(_WINDOW), captured=False), view.config.max_events)
        if catalog.projects is not self._projects:  # an entry is shown under its project's current name
            self._projects = catalog.projects
            self._formatted = {}
        formatted = {}
        for id in ids:
            row = catalog.row_of[id]
            key = (catalog.instance, row)
            # What is shown of an entry with links depends on other entries too.
            if key in self._formatted and row not in catalog.links:
                formatted[key] = self._formatted[key]
            else:
                formatted[key] = recent.format_view_entry(view.require("id", id))
        self._formatted = formatted
        return recent.format_view(list(formatted.values()), ids.more)
