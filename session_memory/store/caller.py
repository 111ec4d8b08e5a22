"""Who is calling, and the defaults that follow from that."""

import time
from dataclasses import dataclass

from session_memory.domain import arguments, times
from session_memory.domain.access import Audience, Member
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.event import new_id
from session_memory.system.settings import setting

_IDLE_SECONDS = 6 * 3600
_RESERVED_SESSIONS = ("recent", "stats", "sessions")  # they name resources


@dataclass(frozen=True)
class Caller:
    session: str
    member: Member | None = None
    project: str | None = None
    client: str | None = None
    shared_projects: tuple[str, ...] = ()

    @property
    def actor(self) -> str | None:
        return self.member.name if self.member else None

    def default_scope(self, project: str | None) -> str:
        shared = project in self.shared_projects and (not self.member or self.member.sees(Audience("project", project)))
        return "project" if shared else "user"

    def projects(self, given: object) -> tuple[str, ...]:
        """The projects that a briefing covers: one, and events with none. Empty means all."""
        project = arguments.label("project", given) or self.project
        return () if project in (None, "*") else (project or "", "")


class Sessions:
    """One default session for each author, renewed after six idle hours."""

    def __init__(self) -> None:
        self._open: dict[str | None, tuple[str, float]] = {}

    def current(self, member: Member | None) -> str:
        if not member and (named := session_name("SESSION_MEMORY_SESSION", setting("SESSION_MEMORY_SESSION"))):
            return named
        author = member.name if member else None
        name, used = self._open.setdefault(author, (_new_session(), time.time()))
        if time.time() - used > _IDLE_SECONDS:
            name = _new_session()
        self._open[author] = (name, time.time())
        return name


def session_name(argument: str, value: object) -> str | None:
    name = arguments.label(argument, value)
    if name in _RESERVED_SESSIONS:
        raise InputError(f"{argument}: {quoted(name)} is reserved. Use any name but {', '.join(_RESERVED_SESSIONS)}.")
    return name


def project_name(value: object) -> str | None:
    """The project of something that is written."""
    name = arguments.label("project", value)
    if name == "*":
        raise InputError('project: "*" stands for all projects, and only when reading. Name one, or leave it out.')
    return name


def _new_session() -> str:
    return f"{times.now():%y%m%d}-{new_id()[:5]}"
