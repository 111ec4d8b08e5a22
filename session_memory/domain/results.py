"""What a read gives back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeVar

from session_memory.domain.event import Event

RELATED_SCORE = 0.5  # scores are scaled so that a hit below this is probably unrelated
Progress = Callable[[str, int, int], None]  # is told the name of a step, how much of it is done, and of how much
_Item = TypeVar("_Item")


class Page(list[_Item]):
    """A list of results.

    Attributes:
        more: How many further results were left out.
        weak: For a search, whether no hit is likely to answer it.
    """

    def __init__(self, items: Iterable[_Item] = (), more: int = 0, *, weak: bool = False) -> None:
        super().__init__(items)
        self.more = max(more, 0)
        self.weak = weak


@dataclass(frozen=True)
class Hit:
    """An event that a search found.

    Attributes:
        event: The event itself.
        score: How well it matches, from 0 to 1. Under 0.5 it is probably unrelated.
        repeats: How many events say exactly this. The hit is the newest of them.
        was: The start of an event that this one superseded: the one that matched the query, or else the newest.
    """

    event: Event
    score: float
    repeats: int = 1
    was: str | None = None


@dataclass(frozen=True)
class Briefing:
    """What a new session is told. No event is in two parts, and each list starts with what matters most.

    Attributes:
        events: Recent events, picked by importance and recency.
        standing: Older events that still hold: those of importance 8 or more, and what is known of the user.
        relevant: Hits for the task at hand, if one was given.
        last_session: The last session's written summary, or else a digest of it, if there was a session.
        memory: The text of MEMORY.md.
        repeats: By id, how many equal events one listed event stands for, where that is more than one.
        open: The work that is left to do, however old.
        earlier: A short summary or digest of each of up to five sessions before the last, newest first.
        retell: Tells the last session again in fewer characters. It is not part of the library's promise.
        is_partial: Whether only the newest days were read, as by a server with no cache. The library's never is.
    """

    events: Page[Event]
    standing: Page[Event]
    relevant: list[Hit]
    last_session: Event | None
    memory: str
    repeats: Mapping[str, int]
    open: Page[Event] = field(default_factory=Page)
    earlier: list[Event] = field(default_factory=list)
    retell: Callable[[int], Event] | None = field(default=None, repr=False, compare=False)
    is_partial: bool = False


@dataclass(frozen=True)
class Topic:
    """A long-term note.

    Attributes:
        name: Its name, which is also that of its file.
        content: Its Markdown, without the statements whose events were forgotten or corrected.
        description: The line that MEMORY.md shows for it.
        project: The project that it is about, if any.
        source: Its file, relative to the workspace.
    """

    name: str
    content: str
    description: str = ""
    project: str | None = None
    source: str = ""


@dataclass(frozen=True)
class Project:
    """One project in a list of projects.

    Attributes:
        name: What it is called now.
        entries: How many current events, summaries and turns it has.
        learned: How many current entries `learn` gave it.
        last_written: The time of the newest of its `entries`.
        remotes: The remotes by which its repository is known, such as "example.org/acme/api".
        former_names: The names that it had before it was renamed or merged.
    """

    name: str
    entries: int
    learned: int
    last_written: datetime | None
    remotes: tuple[str, ...]
    former_names: tuple[str, ...]


class Origin(NamedTuple):
    """The project that an entry belongs to, and the client that wrote it. Either is "" if there is none."""

    project: str
    client: str


@dataclass(frozen=True)
class Session:
    """One session in a list of sessions.

    Attributes:
        name: Its name.
        events: How many entries it has.
        first: The time of its first entry.
        last: The time of its last.
        origins: Where its entries came from, the latest first.
    """

    name: str
    events: int
    first: datetime
    last: datetime
    origins: tuple[Origin, ...]
