"""Who is calling, and the defaults that follow from that."""

import re
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass
from functools import cached_property

from session_memory.domain import arguments, times
from session_memory.domain.access import Audience, Member
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.event import ID_ALPHABET, Event, new_id
from session_memory.domain.filter import ALL_PROJECTS
from session_memory.store.standpoint import Standpoint
from session_memory.system.settings import setting

_SESSION_SETTING = "SESSION_MEMORY_SESSION"
_IDLE_SECONDS = 6 * 3600  # longer than a break, shorter than a night
_MOST_SESSIONS = 50_000  # about 15 MB; past it, whoever has been idle longest starts a new session early
_RESERVED_SESSIONS = ("recent", "stats", "sessions")  # they name resources
_RANDOM_CHARS = 5  # of a session's name, which are plenty to tell the sessions of one day apart
_DEFAULT_SESSION = re.compile(rf"\d{{6}}-[{ID_ALPHABET}]{{{_RANDOM_CHARS}}}")  # "260315-a81fz"


@dataclass(frozen=True)
class ClientSession:
    """A conversation in a client, by the client's own id for it.

    Attributes:
        id: The id, which the client gives to its hooks and to the server alike.
        is_compacted: Whether the client has just shortened it, so that it needs to be told of itself.
    """

    id: str
    is_compacted: bool = False


@dataclass(frozen=True)
class Caller:
    """Whoever a call is made for. With no member, that is the workspace's owner."""

    default_session: str = ""
    member: Member | None = None
    project: str | None = None
    client: str | None = None
    shared_projects: tuple[str, ...] = ()  # where a new event is for the whole project unless it says otherwise
    standpoint: Standpoint | None = None

    @cached_property
    def session(self) -> str:
        """The session of what this caller writes. The owner may name one in their settings."""
        if self.member:
            return self.default_session
        return session_name(_SESSION_SETTING, setting(_SESSION_SETTING)) or self.default_session

    @property
    def actor(self) -> str | None:
        """The author's name on what this caller writes. The owner has none."""
        return self.member.name if self.member else None

    def default_scope(self, project: str | None) -> str:
        """Return the scope of a new event in a project, for when the caller names none."""
        if project not in self.shared_projects:
            return "user"
        if self.member and not self.member.sees(Audience("project", project)):
            return "user"
        return "project"

    def entry_about(self, target: Event, *, kind: str, category: str, content: str) -> Event:
        """Return a new entry of this caller's about an event, for the same readers as that event."""
        return Event(
            id=new_id(),
            timestamp=times.now(),
            category=category,
            content=content,
            kind=kind,
            session=self.session,
            project=target.project,
            scope=target.scope,
            actor=self.actor,
            client=self.client,
        )

    def projects(self, given: object) -> tuple[str, ...]:
        """Return the projects that a briefing covers: one by its names, and "" for none. Empty means all."""
        project = arguments.label("project", given) or self.project
        if project is None or project == ALL_PROJECTS:
            return ()
        earlier_names = self.standpoint.earlier_names() if self.standpoint and project == self.project else ()
        return project, *earlier_names, ""

    def files(self, given: tuple[str, ...], project: str | None) -> tuple[str, ...]:
        """Return paths as they are stored with an event of a project: from the top of its repository."""
        return self.standpoint.files(given, project) if self.standpoint else given


class Sessions:
    """One default session for each author, renewed after six idle hours. Threads may share it."""

    def __init__(self) -> None:
        # By author, the longest idle first: the session's name, and when it was last used.
        self._open: OrderedDict[str | None, tuple[str, float]] = OrderedDict()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._open)

    def current(self, member: Member | None) -> str:
        """Return an author's default session, and count this as a use of it."""
        author = member.name if member else None
        now = time.time()
        with self._lock:
            name, last_used = self._open.pop(author, ("", now))
            if not name or now - last_used > _IDLE_SECONDS:
                name = _new_session()
            self._open[author] = (name, now)
            self._drop_idle(now)
        return name

    def end(self, member: Member) -> None:
        """Have a member's next call begin a new session."""
        with self._lock:
            self._open.pop(member.name, None)

    def _drop_idle(self, now: float) -> None:
        while True:
            _, last_used = next(iter(self._open.values()))
            if now - last_used <= _IDLE_SECONDS and len(self._open) <= _MOST_SESSIONS:
                return
            self._open.popitem(last=False)


def session_name(argument: str, value: object) -> str | None:
    """Check the session of something that is to be written."""
    name = arguments.label(argument, value)
    if name in _RESERVED_SESSIONS:
        raise InputError(f"{argument}: {quoted(name)} is reserved. Use any name but {', '.join(_RESERVED_SESSIONS)}.")
    return name


def project_name(value: object) -> str | None:
    """Check the project of something that is to be written."""
    name = arguments.label("project", value)
    if name == ALL_PROJECTS:
        raise InputError('project: "*" stands for all projects, and only when reading. Name one, or leave it out.')
    return name


def is_default_session(name: str) -> bool:
    """Say whether a session's name is one that we make up for a caller who names none."""
    return bool(_DEFAULT_SESSION.fullmatch(name))


def _new_session() -> str:
    return f"{times.now():%y%m%d}-{new_id()[:_RANDOM_CHARS]}"
