"""Writing a topic out of quoted events: the weightiest that fit, with those that repeat each other merged."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from session_memory.domain.event import QUOTED_EVENT, Event, cited_ids
from session_memory.domain.weight import weight
from session_memory.journal.topics import without_statements

_TOPIC_CHARS = 6_000  # so that a topic fits one reply
_LEAST_QUOTED_CHARS = _TOPIC_CHARS // 4  # new events get this much, however long the rest of the topic is
_STATEMENT_CHARS = 300  # its id leads to the whole event
_MOST_CITES = 4  # an event that repeats daily must not fill its line with ids
_READ_FACTOR = 10  # this many times a line's length is enough to fill it once white space is folded
_FULL_STOP = re.compile(r"(?<=\w)[.。]\Z")  # after a word, so not the dot of "git add ." or "cd .."
_CITATION_START = re.compile(r"\[(?=\w{12}[],])")  # as in "[4k2m9x0c7hqa]"


class TopicText(NamedTuple):
    """The product's part of a topic."""

    name: str
    text: str = ""
    description: str = ""
    project: str | None = None


def one_line(text: str, most: int) -> str:
    """Put a text on one line, cut to `most` characters."""
    flat = " ".join(text[: _READ_FACTOR * most].split())
    return flat if len(flat) <= most else f"{flat[:most].rstrip()}…"


def wording(event: Event) -> str:
    """Return an event's text without what cannot change its meaning: the width of gaps, and a final full stop.

    Anything else can, in some language: one word, a suffix, the order, a capital ("MB"), a sign or a mark ("save!").
    """
    composed = unicodedata.normalize("NFC", event.content)
    return _FULL_STOP.sub("", " ".join(composed.split()))


def with_quotes(topic: TopicText, new: list[Event], cited: Mapping[str, Event]) -> TopicText:
    """Return a topic that quotes the new events beside those that it quoted before, which `cited` gives by id.

    Only quoted lines are ours to rework. What an agent or a model wrote stays above them.
    """
    written_lines = []
    events: dict[str, Event] = {}
    for line in topic.text.split("\n"):
        sources = {id: cited[id] for id in cited_ids(line) if id in cited}
        if sources and QUOTED_EVENT.match(line):
            events |= sources
        else:
            written_lines.append(line)
    events |= {event.id: event for event in new}

    room = max(_TOPIC_CHARS - sum(map(len, written_lines)), _LEAST_QUOTED_CHARS)
    written = "\n".join(written_lines).strip()
    quotes = "\n".join(_lines(list(events.values()), room))
    return topic._replace(text="\n\n".join(filter(None, (written, quotes))))


def without_events(topic: TopicText, ids: Collection[str], get: Callable[[str], Event | None]) -> TopicText:
    """Return a topic with no statement that rests on these events. `get` looks an event up by its id.

    Other events that such a statement rested on are quoted in its place, since they still hold.
    """
    text = without_statements(topic.text, ids.__contains__).strip()
    if text == topic.text.strip():
        return topic
    kept = {event.id: event for event in filter(None, map(get, cited_ids(text)))}
    lost_ids = [id for id in cited_ids(topic.text) if id not in kept and id not in ids]
    lost = list(filter(None, map(get, lost_ids)))
    shorter = topic._replace(text=text)
    return with_quotes(shorter, lost, kept) if lost else shorter


def _lines(events: list[Event], room: int) -> list[str]:
    """The weightiest statements that fit, oldest first. The rest stay in the journal, where search finds them."""
    when = {event.id: (event.timestamp, place) for place, event in enumerate(events)}
    repeats = defaultdict(list)
    for event in sorted(events, key=lambda event: (weight(event), when[event.id]), reverse=True):
        # The same words may be about another project, or another "I".
        repeats[wording(event), event.category, event.project, event.actor].append(event)

    lines = []
    for same in repeats.values():
        # Dated by the latest, so that what was decided, reversed and decided again comes last.
        latest = max(same, key=lambda event: when[event.id])
        others = [event.id for event in same if event is not latest]
        line = _line(latest, [latest.id, *others][:_MOST_CITES])
        room -= len(line) + 1
        if room < 0:
            break
        lines.append((when[latest.id], line))
    return [line for _, line in sorted(lines)]


def _line(event: Event, cites: list[str]) -> str:
    said = one_line(event.content, _STATEMENT_CHARS)
    said = _CITATION_START.sub("[ ", said)  # ids inside the text would read as citations of this statement
    return f"- {event.timestamp:%Y-%m-%d} {event.category}: {said} [{', '.join(cites)}]"
