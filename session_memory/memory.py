"""`Memory`, the library's face. The server, the commands and the dashboard all come through here."""

import copy
import logging
import os
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from session_memory.domain import arguments, limits, times
from session_memory.domain.access import Member
from session_memory.domain.errors import AccessError, StorageError
from session_memory.domain.event import Event
from session_memory.domain.filter import ALL_PROJECTS, SEARCH_MODES, Filter
from session_memory.domain.projects import Traits
from session_memory.domain.results import Briefing, Hit, Page, Progress, Project, Topic
from session_memory.learning.report import Learned
from session_memory.learning.source import Source
from session_memory.store import (
    briefing,
    forgetting,
    projects,
    recording,
    saving,
    topic_writing,
    topics,
    updating,
    user_erasure,
)
from session_memory.store.cache import STORE_SECONDS_OF_QUERY, STORE_SECONDS_OF_RECORD
from session_memory.store.caller import Caller, ClientSession, Sessions
from session_memory.store.merging import Merged
from session_memory.store.standpoint import Standpoint
from session_memory.store.status import status_of
from session_memory.store.store import Store
from session_memory.store.transaction import Transaction
from session_memory.store.view import View
from session_memory.system.git import Repository, repository_at
from session_memory.system.settings import find_workspace, setting

Names = str | Sequence[str] | None  # a list, or one string with commas
Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None  # one path, or a list
Moment = str | date | None  # a date or datetime, or text such as "2026-03-15", "yesterday" or "7d"
_Result = TypeVar("_Result")

# The defaults, which the tools' descriptions and the docs state too.
_QUERY_LIMIT = 10
_BRIEFING_LIMIT = 50
_BRIEFING_AGE = "24h"
_RECENT_HOURS = 24
_SIMILAR_LIMIT = 3
_log = logging.getLogger(__name__)


class Memory:
    """A workspace, open for recording and recall.

        with Memory("./workspace") as memory:
            memory.record("Decision", "Ship on Tuesdays", importance=8)
            print(memory.query("when do we ship?")[0].event.content)

    Threads may share one `Memory`, and any number of processes may share the workspace. A write is on disk when it
    returns. A wrong argument raises `InputError`, and a workspace that cannot be read or written `StorageError`.

    Args:
        workspace: The folder, which is made if it is missing. The default is SESSION_MEMORY_WORKSPACE, or else
            ~/.session-memory.
        project: The current project, or "*" for none. The default is the current folder's git repository.
        background: Whether threads fetch the search model, embed any backlog and save the index.
    """

    def __init__(
        self, workspace: str | os.PathLike[str] | None = None, *, project: str | None = None, background: bool = True
    ) -> None:
        named = arguments.label("project", project)
        self._named_project = None if named == ALL_PROJECTS else named
        self._follows_repository = named is None
        self._shared_projects = arguments.labels("shared projects", setting("SESSION_MEMORY_SHARED_PROJECTS"))
        self._sessions = Sessions()
        self._member: Member | None = None
        self._client: str | None = None
        self._client_session: ClientSession | None = None
        self._captured_in: str | None = None
        self._original: Memory | None = None  # of a user's `Memory`, which keeps the workspace open by holding it
        self._store = Store(find_workspace(workspace), background=background)
        self._close_once = weakref.finalize(self, self._store.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the background threads and save the index. A later write raises `StorageError`.

        On what `for_user` returned it does nothing, since all users share the open workspace.
        """
        if self._original is None:
            self._store.refuse_writes()
            self._close_once()

    @property
    def workspace(self) -> Path:
        """The workspace's folder, as an absolute path."""
        return self._store.workspace.root

    @property
    def project(self) -> str | None:
        """The current project: the one that was given, or else the current folder's git repository."""
        return self._standpoint().project

    @project.setter
    def project(self, name: str | None) -> None:
        self._named_project = name
        self._follows_repository = False

    @property
    def session(self) -> str:
        """The session of an event that names none. A new one begins after six idle hours."""
        return self._caller().session

    def for_user(self, name: str) -> "Memory":
        """Return the memory of one of your application's users. It is cheap, so make one for each request.

        It records as that user, and sees only their events and topics and those with the scope "org". What they record
        stays out of the owner's briefing and lists. Any string but "" is a name, and names are compared exactly.
        """
        self._check_owner("for_user: only the workspace's owner may act as a user.")
        # Not the current folder's repository: where the program was started says nothing of its users.
        user: Memory = self.acting_as(Member.for_user(name), project=self._named_project)
        user._original = self
        return user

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
        cues: str | Sequence[str] | None = None,
        status: str | None = None,
        files: Paths = None,
    ) -> Event:
        """Add an event to the journal, with any secrets masked, and return it as it is stored.

        Args:
            category: Decision, Action, Context, User or System, unless the workspace's config names others.
            content: One fact, in up to 100,000 characters.
            tags: Words to filter and find it by.
            importance: From 1 to 10, by default 5. From 8 up, the event stays in every briefing.
            timestamp: When it happened, by default now. With one, repeating the call writes nothing new.
            session: The session that it belongs to, by default `self.session`.
            project: By default `self.project`, and none for a User event, so that preferences travel.
            scope: Who sees it in a team: user, project or org.
            supersedes: The ids of events that this one corrects. It inherits the tags, importance, project,
                scope and files of the first, where they are left out.
            cues: Up to 8 short phrases by which someone might ask for it later, in words that the content lacks.
            status: "open" for work that is left to do. It stays in every briefing until `update` makes it "done".
            files: Up to 50 paths that it is about. They are stored from the top of the repository.
        """
        given = {
            "category": category,
            "content": content,
            "tags": tags,
            "importance": importance,
            "timestamp": timestamp,
            "session": session,
            "project": project,
            "scope": scope,
            "supersedes": supersedes,
            "cues": cues,
            "status": status,
            "files": files,
        }
        draft = recording.Draft.of(self._store.workspace.config(), given)
        self._store.cache.expect_similar(draft.content, draft.cues)
        self._claim()
        with self._transaction() as transaction:
            return recording.record(transaction, [draft])[0]

    def record_many(self, events: Sequence[Mapping[str, Any]]) -> list[Event]:
        """Record up to 1,000 events, each given as the arguments of `record`. If one is wrong, none is written."""
        drafts = recording.drafts_of(self._store.workspace.config(), events)
        self._claim()
        with self._transaction() as transaction:
            return recording.record(transaction, drafts)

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
        status: str | None = None,
        file: str | os.PathLike[str] | None = None,
    ) -> Page[Hit]:
        """Search the memory, and return a list of hits with the best first. Its `more` counts those left out.

        Its `weak` says that no hit is likely to answer. In mode "auto", a query that matches a superseded event finds
        what replaced it, and the hit's `was` has the old text. The owner's query covers an application's users too.

        Args:
            query: Plain language, in which a "quoted phrase" must match as it stands. With none, the result lists
                what the filters match, newest first.
            limit: The most hits to return, by default 10.
            offset: How many hits to skip.
            categories: Only events with one of these.
            tags: Only events with all of these.
            since: Only events from this time on.
            until: Only events up to this time. A bare date includes that day.
            as_of: Answer as things stood then, with events that were corrected later.
            session: Only this session.
            project: Only this project, and in a search the user's preferences too. By default all are searched,
                and the current one is favoured.
            scope: Only this scope.
            mode: "auto" searches by words and meaning, "keyword" by words, and "exact" for a substring.
            min_score: Leave out hits below this score, which runs from 0 to 1.
            status: Only work that is "open", or "done".
            file: Only events about this file or folder: those with it in their `files`, or that name it. Unless
                `project` is given, that leaves out other projects.
        """
        text = arguments.text("query", query, limits.MAX_QUERY)
        offset = arguments.whole_number("offset", offset, 0, 0, limits.MAX_OFFSET)
        limit = _limit(limit, _QUERY_LIMIT)
        wanted = self.filter(
            categories=categories,
            tags=tags,
            since=since,
            until=until,
            as_of=as_of,
            session=session,
            project=project,
            scope=scope,
            status=status,
            file=file,
        )
        wanted = replace(wanted, with_preferences=bool(text))
        mode = arguments.choice("mode", mode, SEARCH_MODES) or "auto"
        min_score = arguments.number("minScore", min_score, 0, 0, 1)
        favoured = self._caller().project
        if mode == "auto":
            self._store.cache.prepare_query(text)

        def search(view: View) -> Page[Hit]:
            return view.with_users().search(
                text, wanted, limit=limit, offset=offset, mode=mode, project=favoured, min_score=min_score
            )

        return self.with_vectors(search, seconds=STORE_SECONDS_OF_QUERY)

    def recent(
        self, hours: float | None = None, *, limit: int | None = None, project: str | None = None
    ) -> Page[Event]:
        """Return the latest events and summaries, newest first. The list's `more` counts those left out.

        Args:
            hours: How far back to look, by default 24.
            limit: The most events to return, by default 1,000.
            project: By default the current one, or "*" for all. Events with no project are always included.
        """
        hours = arguments.number("hours", hours, _RECENT_HOURS, 0, limits.MAX_HOURS)
        limit = _limit(limit, limits.MAX_LIMIT)
        projects = self._caller().projects(project)
        with self.view() as view:
            return view.newest(Filter.recent(timedelta(hours=hours), projects), limit)

    def context(
        self,
        max_age: str | timedelta | None = None,
        *,
        limit: int | None = None,
        query: str | None = None,
        project: str | None = None,
    ) -> Briefing:
        """Return what a new session should be told: the last sessions, open work, recent events, what still holds.

        Args:
            max_age: How old a recent event may be, such as "90m" or "7d". The default is "24h".
            limit: The most events in each list, by default 50.
            query: The task at hand, to add older events that are relevant to it.
            project: By default the current one, or "*" for all. Events with no project are always included.
        """
        age = times.age("maxAge", _BRIEFING_AGE if max_age in (None, "") else max_age)
        limit = _limit(limit, _BRIEFING_LIMIT)
        text = arguments.text("query", query, limits.MAX_QUERY)
        projects = self._caller().projects(project)
        keeps_client_waiting = self._store.is_serving or self._captured_in is not None
        if keeps_client_waiting and not self._member:
            with self._store.view_of_newest_days(self._captured_in) as view:
                if view:
                    told = briefing.briefing(view, age, limit, "", projects, self._client_session)
                    return replace(told, is_partial=True)
        self._store.cache.prepare_query(text)

        def tell(view: View) -> Briefing:
            return briefing.briefing(view, age, limit, text, projects, self._client_session)

        return self.with_vectors(tell, seconds=STORE_SECONDS_OF_QUERY)

    def similar(self, event: Event, *, refresh: bool = True) -> list[Hit]:
        """Return up to three earlier, current events on the same subject, which this one may replace.

        Right after `record`, `refresh=False` spares another look at the files.
        """
        self._store.cache.prepare_similar(event)
        return self.with_vectors(
            lambda view: view.similar(event, _SIMILAR_LIMIT), refresh=refresh, seconds=STORE_SECONDS_OF_RECORD
        )

    def read(self, ids: Names) -> list[Event]:
        """Return events by id, also superseded ones. An id that is unknown or forgotten gives nothing."""
        wanted = arguments.ids("ids", ids)
        with self.view() as view:
            found = [view.get(id) for id in wanted]
        return [event for event in found if event]

    def update(
        self,
        ids: Names,
        *,
        superseded_by: str | None = None,
        tags: Names = None,
        importance: int | None = None,
        project: str | None = None,
        cues: str | Sequence[str] | None = None,
        restore: bool = False,
        status: str | None = None,
        files: Paths = None,
    ) -> list[Event]:
        """Change what is known about events, all or none, and return them. They keep their ids, times and content.

        Args:
            ids: The events to change.
            superseded_by: The id of the event that replaces them. They then leave search results and briefings.
            tags: Their new tags, in place of the old ones. An empty list removes them.
            importance: Their new importance, from 1 to 10.
            project: The project to move them to, or "*" for none.
            cues: Their new cues, in place of the old ones.
            restore: Make them current again, if they were forgotten or superseded. A purge cannot be undone.
            status: "done" to take them off the open work, or "open" to put them on it.
            files: Their new files, in place of the old ones.
        """
        given = {
            "superseded_by": superseded_by,
            "tags": tags,
            "importance": importance,
            "project": project,
            "cues": cues,
            "restore": restore,
            "status": status,
            "files": files,
        }
        targets = forgetting.required_ids(ids)
        wanted = updating.Update.of(given)
        with self._transaction() as transaction:
            return updating.update(transaction, targets, wanted)

    def forget(self, ids: Names, *, reason: str | None = None) -> list[str]:
        """Hide events from every reply, and return their ids. Their text stays in the journal, and so does `reason`."""
        wanted = forgetting.required_ids(ids)
        reason = forgetting.checked_reason(reason)
        with self._transaction() as transaction:
            forgetting.forget(transaction, wanted, reason)
        return list(wanted)

    def purge(self, ids: Names) -> list[str]:
        """Erase events for good, with all that was derived from them. Git history and backups are not touched.

        It returns the files that may still hold their text, such as another agent's log, which is never written.
        The list ends with "Qdrant" if their vectors are there and cannot be deleted until it answers again.
        """
        self._check_owner("purge: only the workspace's owner may erase text. Use forget.")
        wanted = forgetting.required_ids(ids)
        with self._transaction() as transaction:
            remaining = forgetting.purge(transaction, wanted)
        return remaining + transaction.unreached

    def erase_user(self, name: str) -> list[str]:
        """Erase a user's events, topics and name for good. Git history, exports and backups are not touched.

        It returns the files that may still hold some of that, such as an editor's backup, and "Qdrant" as `purge`
        does. If it was cut short, call it again. The name can be used afresh afterwards.
        """
        self._check_owner("erase_user: only the workspace's owner may erase a user.")
        user = Member.for_user(name)
        self._sessions.end(user)
        with self._transaction() as transaction:
            remaining = user_erasure.erase_user(transaction, user.name)
        return remaining + transaction.unreached

    def save_session(
        self,
        summary: str | None = None,
        *,
        messages: Sequence[Mapping[str, Any]] | None = None,
        session: str | None = None,
        project: str | None = None,
        client: str | None = None,
    ) -> Event:
        """Leave something for the next session, and return the summary, or else the last turn.

        With neither a summary nor messages, it writes a digest that quotes the session's main events.

        Args:
            summary: What is done, what is open and what comes next. The next briefing starts with it.
            messages: The conversation, each message with a "role" and "content", to keep as searchable turns.
                Saving it again adds only what was said since.
            session: By default `self.session`.
            project: By default `self.project`.
            client: The name of the program in which the session ran.
        """
        self._claim()
        draft = saving.SessionDraft.of(self._caller(), summary, messages, session, project, client)
        with self._transaction() as transaction:
            return saving.save_session(transaction, draft)

    def topics(self, names: Names = None) -> list[Topic]:
        """Return the long-term notes with these names, or all. A name that is unknown gives nothing."""
        wanted = [name.casefold().removesuffix(".md") for name in arguments.labels("topics", names)]
        with self.view() as view:
            return [topics.shown(view, file) for file in view.topic_files(wanted)]

    def write_topic(
        self,
        name: str,
        content: str,
        *,
        description: str | None = None,
        cites: Names = None,
        project: str | None = None,
    ) -> Topic:
        """Create or replace a long-term note, and return it. What a person typed into its file is kept.

        Args:
            name: Up to 64 letters, digits, - and _.
            content: Markdown. A statement that ends in [id] is hidden once that event is corrected or forgotten.
            description: One line for the list in MEMORY.md.
            cites: The ids of events that the whole text rests on.
            project: The project that it is about.
        """
        draft = topic_writing.TopicDraft.of(name, content, description, cites, project)
        with self._transaction() as transaction:
            return topic_writing.write_topic(transaction, draft)

    def overview(self) -> str:
        """Return the text of MEMORY.md, which lists the topics."""
        with self.view() as view:
            return topics.overview(view)

    def projects(self) -> list[Project]:
        """Return every project, by name."""
        self._check_owner("projects: only the workspace's owner may list them.")
        with self.view() as view:
            return projects.listed(view)

    def rename_project(self, old: str, new: str) -> Project:
        """Give a project another name, or merge it into the one that has that name, and return it.

        No entry is rewritten, and the old name keeps working. It raises `AccessError` for a project that is shared.
        """
        self._check_owner("projects: only the workspace's owner may rename one.")
        old_name = projects.required_name("old", old)
        new_name = projects.required_name("new", new)
        with self._transaction() as transaction:
            return projects.rename(transaction, old_name, new_name)

    def status(self) -> dict[str, Any]:
        """Return counts, the state of search and the reports of background jobs, as the tool `memory_status` does."""
        self.embed_new()
        with self.view() as view:
            return status_of(view, self.workspace)

    def warnings(self) -> list[str]:
        """Return what the last call found wrong with the workspace's files, such as one that cannot be read."""
        with self.view(refresh=False) as view:
            may_hear = view.is_owner_or_admin
        found = self._store.warnings() if may_hear else []
        return topics.without_users_paths(found) if self._member else found

    def learn(
        self, folder: str | os.PathLike[str] | None = None, *, dry_run: bool = False, progress: Progress | None = None
    ) -> Learned:
        """Take in a repository's commit messages, decision records, memory banks and agent notes, and count them.

        A rerun adds what is new, and a changed document replaces its earlier text. The entries belong to the
        repository's project, unless this `Memory` was given another.

        Args:
            folder: Any folder of the repository, by default the current one. Nothing is written there.
            dry_run: Only count, and write nothing.
            progress: Is called with the name of a step, how much of it is done, and of how much.
        """
        # Its parser and patterns would slow the start of every other command.
        from session_memory.learning import run  # noqa: PLC0415

        self._check_owner("learn: only the workspace's owner may have it read a folder.")
        source = Source.at(folder, self.workspace)
        project = self._named_project
        if project is None and source.repository:
            project = self.project_of(source.repository, claim=not dry_run)
        return run.learn(self._store, source, project, dry_run=dry_run, progress=progress or (lambda *_: None))

    def prune(self) -> list[str]:
        """Move the day files that are past retention to pruned/, or delete them if so configured, and name them."""
        self._refuse_user("prune")
        return self._store.prune()

    def index(self, progress: Progress | None = None) -> None:
        """Fetch the search model if it is missing, and bring the index and MEMORY.md up to date.

        `progress` is called with the name of a step, how much of it is done, and of how much.
        """
        self._refuse_user("index")
        try:
            with self._store.transaction(Caller()) as transaction:
                transaction.update_overview()
        except StorageError as error:  # a read-only workspace can be indexed too
            _log.debug("Only the cache is brought up to date: %s", error)
        self._store.cache.complete(progress or (lambda *_: None))

    # The rest serves this package's own doors and jobs. docs/development.md describes it.

    def view(self, *, refresh: bool = True) -> AbstractContextManager[View]:
        """Give a `View` to read through, for a `with` block. It is not part of the library's promise.

        Call no other method of this `Memory` inside the block. With `refresh=False`, the view shows the files as the
        last call found them.
        """
        return self._store.view(self._member, refresh=refresh, captured_in=self._captured_in)

    def with_vectors(
        self, read: Callable[[View], _Result], *, refresh: bool = True, seconds: float | None = None
    ) -> _Result:
        """Return what a function reads through a `View` by meaning. It is not part of the library's promise.

        With Qdrant, the function is run several times, so it must change nothing. `seconds` limits the wait for that.
        """
        return self._store.with_vectors(
            read, self._member, refresh=refresh, captured_in=self._captured_in, seconds=seconds
        )

    def start_serving(self) -> None:
        """Prune, and keep the views current even before any write. It is not part of the library's promise."""
        self._refuse_user("start_serving")
        self._store.start_serving()

    def load_search(self, *, shares_cores: bool = False) -> None:
        """Load the index and the model, so that no query waits for them. It is not part of the library's promise.

        With `shares_cores`, other processes fill the machine, so a call does not run the model beside its other work.
        """
        self._refuse_user("load_search")
        self._store.cache.load_search(shares_cores=shares_cores)

    def transaction(self) -> AbstractContextManager[Transaction]:
        """Give a `Transaction` to write through, for a `with` block. It is not part of the library's promise."""
        self._refuse_user("transaction")  # it checks no rights
        return self._transaction()

    def embed_new(self) -> None:
        """Let an endpoint embed the new entries, for `View.vectors`. It is not part of the library's promise."""
        self._store.cache.embed_new()

    def merge(self, events: Iterable[Event], *, command: str = "", dry_run: bool = False) -> Merged:
        """Check, mask and add entries that have ids already, as the owner. It is not part of the library's promise.

        Known ids are skipped. A purge's marker among the entries hides its target, but erases nothing. With the name
        of a `command`, what is added is noted as a batch that can be taken back. A `dry_run` only counts.
        """
        self._refuse_user("merge")
        return self._store.merge(events, command=command, dry_run=dry_run)

    def filter(self, **given: object) -> Filter:
        """Return what `Filter.of` does, with its file found in a repository. It is not part of the library's promise.

        A path means a file of one repository, so unless a project is given, another project's README.md is no match.
        """
        wanted = Filter.of(**given)
        file = arguments.path("file", given.get("file"))
        if file is None:
            return wanted
        path, project = self._standpoint().file(file)
        if arguments.label("project", given.get("project")):
            return replace(wanted, file=path)
        return replace(wanted, file=path, projects=self._caller().projects(project))

    def project_of(self, repository: Traits, *, claim: bool = False) -> str:
        """Return a repository's project. It is not part of the library's promise.

        `claim` notes which one that is, so that no other repository takes its name. Give it before writing to it.
        """
        self._refuse_user("project_of")
        if claim:
            return self._store.claim(repository)
        return self._store.projects.read().project_of(repository)

    def acting_as(
        self,
        member: Member | None = None,
        *,
        project: str | Repository | None = None,
        client: str | None = None,
        shared_projects: tuple[str, ...] | None = None,
        session: ClientSession | None = None,
        is_hook: bool = False,
    ) -> "Memory":
        """Return the same open workspace for another caller. It is not part of the library's promise.

        With no member, the caller is the owner. The project is a name, or the repository that decides it. A hook
        speaks unasked, so it is told nothing that was captured in another project. Close only the original, and keep
        it for as long as this is in use.
        """
        self._refuse_user("acting_as")
        other: Memory = copy.copy(self)
        other.project = project if isinstance(project, str) else None
        if isinstance(project, Repository):
            other._repository = project
            other._follows_repository = True
        other._member = member
        other._client = client
        other._client_session = session
        other._captured_in = (other.project or "") if is_hook else None
        if shared_projects is not None:
            other._shared_projects = shared_projects
        return other

    @property
    def place(self) -> str | Repository | None:
        """What decides the current project, as `acting_as` takes it. It is not part of the library's promise."""
        return self._repository if self._follows_repository else self._named_project

    @cached_property
    def _repository(self) -> Repository | None:
        return repository_at(Path())

    def _standpoint(self) -> Standpoint:
        return Standpoint(self._store.projects, self.place, is_local=self._member is None)

    def _claim(self) -> None:
        if isinstance(self.place, Repository):
            self._store.claim(self.place)

    def _check_owner(self, refusal: str) -> None:
        if self._member:
            raise AccessError(refusal)

    def _refuse_user(self, method: str) -> None:
        if self._member and self._member.is_user:
            raise AccessError(f"{method}: a user may not do this. Call it on the Memory that you opened.")

    def _transaction(self) -> AbstractContextManager[Transaction]:
        return self._store.transaction(self._caller())

    def _caller(self) -> Caller:
        session = self._client_session.id if self._client_session else self._sessions.current(self._member)
        standpoint = self._standpoint()
        return Caller(session, self._member, standpoint.project, self._client, self._shared_projects, standpoint)


def _limit(value: object, default: int) -> int:
    return arguments.whole_number("limit", value, default, 1, limits.MAX_LIMIT)
