"""Events as the rows of a list, and long lists as pages."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from session_memory.dashboard.answers import Given
from session_memory.dashboard.rendering import plain_text
from session_memory.domain import arguments, limits
from session_memory.domain.event import Event
from session_memory.domain.filter import Filter
from session_memory.domain.recap import ASSISTANT, USER
from session_memory.domain.results import Hit
from session_memory.store.correcting import current_version
from session_memory.store.view import View
from session_memory.tools.reply import budget

PAGE_ROWS = 100  # so that a page's cost does not grow with the journal
_MOST_ROWS = 300  # a timeline's last page takes in new events up to this, since it must not drop what someone reads
_EXCERPT_CHARS = 2_000  # a session's summary fits; the event's own page has the rest of a longer text
_PREVIEW_CHARS = 200  # enough to recognise a text by
# What a cut has left of a word. A longer run is no word, but a hash or a script that has no spaces.
_CUT_START = re.compile(r"\A…\S{0,30}\s+")
_CUT_END = re.compile(r"\s\S{0,30}…\Z")


class Row(NamedTuple):
    """One event in a list.

    Attributes:
        event: The event.
        text: As much of its content as a list shows, without the name of a turn's speaker.
        is_cut: Whether there is more.
        speaker: Who said it, if it is a turn.
        current: What holds in its place, if it was replaced.
        hit: The hit, if a search found it.
    """

    event: Event
    text: str
    is_cut: bool
    speaker: str
    current: Event | None
    hit: Hit | None


class Span(NamedTuple):
    """The part of a list that a page shows, counted from 1 and with both ends included."""

    first: int
    last: int
    total: int

    @classmethod
    def at(cls, offset: int, shown: int, more: int) -> "Span":
        """Make the span of a page that skips `offset` items, shows some, and has `more` after it."""
        return cls(offset + 1, offset + shown, offset + shown + more)

    @property
    def pinned(self) -> dict[str, int]:
        """The query that gives a timeline's rows again after new events have come, and on the last page those too."""
        return {"first": self.first} if self.last == self.total else {"first": self.first, "last": self.last}


def row_of(view: View, event: Event, hit: Hit | None = None, query: str = "") -> Row:
    """Make an event's row. A long text is cut between words, around the best match of `query`."""
    speaker, said = _speaker_and_text(event)
    text = _shortened(said, _EXCERPT_CHARS, query)
    current = current_version(view, event) if event.superseded_by else None
    return Row(event, text, text != said, speaker, current, hit)


def rows_of(view: View, events: Iterable[Event]) -> list[Row]:
    """Make a row for each event."""
    return [row_of(view, event) for event in events]


def preview(text: str) -> str:
    """Return the start of a text as one short line, with no markup."""
    return _shortened(plain_text(text[:_EXCERPT_CHARS]), _PREVIEW_CHARS)


def timeline(view: View, wanted: Filter, given: Given) -> tuple[list[Row], Span]:
    """Return a page of events, oldest first. It is the last page, where new events appear, unless `given` names one."""
    total = view.count(wanted)
    first = _number(given, "first")
    if first and first <= total:
        last = min(_number(given, "last") or total, total, first + _MOST_ROWS - 1)
        last = max(last, first)
    else:
        last = max(total - offset(given), 0)
        first = max(last - PAGE_ROWS + 1, 1)
    events = view.newest(wanted, last - first + 1, total - last) if last else []
    return rows_of(view, reversed(events)), Span(first, last, total)


def offset(given: Given) -> int:
    """Return how many items a request skips."""
    return _number(given, "offset")


def _number(given: Given, name: str) -> int:
    return arguments.whole_number(name, given.get(name), 0, 0, limits.MAX_OFFSET)


def _speaker_and_text(event: Event) -> tuple[str, str]:
    speakers = {USER: event.actor or "You", ASSISTANT: "Agent"}
    for prefix, speaker in speakers.items():
        if event.kind == "turn" and event.content.startswith(prefix):
            return speaker, event.content.removeprefix(prefix)
    return "", event.content


def _shortened(text: str, length: int, query: str = "") -> str:
    short = budget.shortened({"content": text}, length, query)
    if not short.get("truncated"):
        return text
    return _CUT_END.sub(" …", _CUT_START.sub("… ", short["content"]))
