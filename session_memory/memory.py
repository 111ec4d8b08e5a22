"""`Memory`: the one API. The server, the commands and the dashboard all come through here."""

import contextlib
import copy
import os
import weakref
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from session_memory.domain import arguments, limits, times
from session_memory.domain.access import Member
from session_memory.domain.errors import StorageError
from session_memory.domain.event import Event
from session_memory.search.index import Progress
from session_memory.store import erasing, finding, forgetting, merging, recording, saving, status, topics
from session_memory.store.briefing import Briefing, brief
from session_memory.store.caller import Caller, Sessions
from session_memory.store.finding import Hit, Page
from session_memory.store.lens import Lens
from session_memory.store.store import Store
from session_memory.store.topics import Topic
from session_memory.system.git import project_of
from session_memory.system.settings import find_workspace, setting

Names = str | Sequence[str] | None
Moment = str | date | None


class Memory:
    """A workspace, open for recording and recall. Threads may share one, and any number of processes the workspace.

    With `background`, a thread fetches the model, embeds any backlog and saves the index.
    """

    def __init__(
        self, workspace: str | os.PathLike[str] | None = None, *, project: str | None = None, background: bool = True
    ) -> None:
        self._given_project = arguments.label("project", project)
        self._store = Store(find_workspace(workspace), background=background)
        self._sessions = Sessions()
        self._member: Member | None = None
        self._client: str | None = None
        self._shared_projects = arguments.labels("shared projects", setting("SESSION_MEMORY_SHARED_PROJECTS"))
        self._finalizer = weakref.finalize(self, self._store.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the background thread. Every write was already on disk when it returned."""
        self._finalizer()

    @property
    def workspace(self) -> Path:
        return self._store.workspace.root

    @cached_property
    def project(self) -> str | None:
        """The given one, else the git repository of the current folder."""
        return None if self._given_project == "*" else self._given_project or project_of(Path())

    def record(
        self,
        category: str,
        content: str,
        *,
        tags: Names = None,
        importance: int | None = None,
        timestamp: Moment = None,
        session: str | None = None,
        project: str | None = None,
        scope: str | None = None,
        supersedes: Names = None,
    ) -> Event:
        given = {"category": category, "content": content, "tags": tags, "importance": importance, "scope": scope}
        given |= {"session": session, "project": project, "supersedes": supersedes}
        draft = recording.Draft.of(self._store.workspace.config(), given | {"timestamp": timestamp})
        return recording.record(self._store, self._caller(), [draft])[0]

    def record_many(self, events: Sequence[Mapping[str, Any]]) -> list[Event]:
        """Each item holds the arguments of `record`. If one is wrong, none is written."""
        drafts = recording.drafts_of(self._store.workspace.config(), events)
        return recording.record(self._store, self._caller(), drafts)

    def query(
        self,
        query: str = "",
        *,
        limit: int | None = None,
        offset: int | None = None,
        categories: Names = None,
        tags: Names = None,
        since: Moment = None,
        until: Moment = None,
        as_of: Moment = None,
        session: str | None = None,
        project: str | None = None,
        scope: str | None = None,
        mode: str | None = None,
        min_score: float | None = None,
    ) -> Page[Hit]:
        """Best first. An empty query lists what the filters match, newest first."""
        text = arguments.text("query", query, limits.MAX_QUERY)
        start = arguments.whole_number("offset", offset, 0, 0, 10**9)
        window = slice(start, start + _limit(limit, 10))
        wanted = finding.filter_of(categories, tags, since, until, as_of, session, project, scope)
        how = arguments.choice("mode", mode, finding.MODES) or "auto"
        least = arguments.number("minScore", min_score, 0, 0, 1)
        current = self._caller().project
        self._store.index.models.prepare(text if how == "auto" else "", query=True)
        with self._reading() as lens:
            allowed = lens.searchable(wanted)
            return finding.find(lens, text, allowed, mode=how, project=current, window=window, min_score=least)

    def recent(
        self, hours: float | None = None, *, limit: int | None = None, project: str | None = None
    ) -> Page[Event]:
        """Newest first; by default the last 24 hours, in this project and in none."""
        span, most = arguments.number("hours", hours, 24, 0, 1_000_000), _limit(limit, limits.MAX_LIMIT)
        projects = self._caller().projects(project)
        with self._reading() as lens:
            return finding.recent(lens, span, most, projects)

    def context(
        self,
        max_age: str | timedelta | None = None,
        *,
        limit: int | None = None,
        query: str | None = None,
        project: str | None = None,
    ) -> Briefing:
        age = times.age("maxAge", "24h" if max_age in (None, "") else max_age)
        most, text = _limit(limit, 50), arguments.text("query", query, limits.MAX_QUERY)
        projects = self._caller().projects(project)
        with self._reading() as lens:
            return brief(lens, age, most, text, projects, topics.overview(self._store.workspace, lens))

    def similar(self, event: Event) -> list[Hit]:
        """Up to three current events that say nearly the same, and that this one may be meant to supersede."""
        self._store.index.models.prepare(event.content, query=False)
        with self._reading() as lens:
            return finding.similar(lens, event, 3)

    def read(self, ids: Names) -> list[Event]:
        """Also superseded events. An id that is unknown or forgotten gives nothing."""
        wanted = arguments.ids("ids", ids)
        with self._reading() as lens:
            return list(filter(None, map(lens.get, wanted)))

    def forget(self, ids: Names, *, reason: str | None = None) -> list[str]:
        """Hide events from every reply. Their text stays in the journal."""
        return forgetting.forget(self._store, self._caller(), ids, reason)

    def purge(self, ids: Names) -> list[str]:
        """Erase events for good. Returns the files that may still hold their text."""
        return forgetting.purge(self._store, self._caller(), ids).remaining

    def save_session(
        self,
        summary: str | None = None,
        *,
        messages: Sequence[Mapping[str, Any]] | None = None,
        session: str | None = None,
        project: str | None = None,
        client: str | None = None,
    ) -> Event:
        """Returns the summary, else the last turn; with neither, it writes a digest of the session's events."""
        return saving.save_session(self._store, self._caller(), summary, messages, session, project, client)

    def topics(self, names: Names = None) -> list[Topic]:
        """The named topics, or all."""
        wanted = {name.casefold().removesuffix(".md").replace(" ", "-") for name in arguments.labels("topics", names)}
        workspace = self._store.workspace
        with self._reading() as lens:
            files = topics.topic_files(workspace, lens)
            picked = (file for file in files if not wanted or file.name.casefold().replace(" ", "-") in wanted)
            return [topics.shown(workspace, lens, file) for file in picked]

    def write_topic(
        self,
        name: str,
        content: str,
        *,
        description: str | None = None,
        cites: Names = None,
        project: str | None = None,
    ) -> Topic:
        return topics.write_topic(self._store, self._caller(), name, content, description, cites, project)

    def overview(self) -> str:
        """The text of MEMORY.md."""
        with self._reading() as lens:
            return topics.overview(self._store.workspace, lens)

    def status(self) -> dict[str, Any]:
        with self._reading() as lens:
            return status.status(self._store, lens)

    def warnings(self) -> list[str]:
        """What the last call found wrong with the workspace's files."""
        return self._store.warnings() if not self._member or self._member.is_author(None) else []

    def prune(self) -> list[str]:
        """Move or delete the day files that are past retention, and return their names."""
        return erasing.prune(self._store)

    def index(self, progress: Progress | None = None) -> None:
        """Bring everything derived up to date, and fetch the model if it is missing."""
        with contextlib.suppress(StorageError), self._store.writing():  # a read-only workspace can be indexed too
            topics.write_overview(self._store)
        self._store.index.complete(progress or (lambda *_: None))

    # The rest serves this package's own doors and jobs, and is no part of the library's contract.

    def _merge(self, events: Iterable[Event]) -> merging.Merged:
        """Add entries that have ids already. A purge marker among them hides its target, but erases nothing."""
        return merging.merge(self._store, events)

    def _acting_as(
        self,
        member: Member | None = None,
        *,
        project: str | None = None,
        client: str | None = None,
        shared_projects: tuple[str, ...] | None = None,
    ) -> "Memory":
        """The same open workspace, for another caller."""
        other = copy.copy(self)
        other._member, other._client, other.project = member, client, project
        other._shared_projects = self._shared_projects if shared_projects is None else shared_projects
        return other

    def _reading(self) -> contextlib.AbstractContextManager[Lens]:
        return self._store.reading(self._member)

    def _caller(self) -> Caller:
        session = self._sessions.current(self._member)
        return Caller(session, self._member, self.project, self._client, self._shared_projects)


def _limit(value: object, default: int) -> int:
    return arguments.whole_number("limit", value, default, 1, limits.MAX_LIMIT)
