"""Writing a topic out of quoted events: the weightiest that fit, with those that say the same merged."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from session_memory.consolidation.batch import LONGEST_QUOTE, TopicText, one_line
from session_memory.domain.event import QUOTED_EVENT, Event, cited_ids
from session_memory.domain.terms import terms
from session_memory.domain.weight import weight

_TOPIC_CHARS = 6_000  # so that a topic fits one reply
_LEAST_QUOTED_CHARS = _TOPIC_CHARS // 4  # new events get this much, however long the rest of the topic is
_STATEMENT_CHARS = 300  # its id leads to the whole event
_MOST_CITES = 4  # an event that repeats daily must not fill its line with ids
_LEAST_SHARED = 0.7  # of the longer text's terms; with fewer, it says something more
_ARTICLES = ("a", "an", "the")
# A number or a negation changes what a text says. These are terms, so "only" is stemmed.
_CHANGES_MEANING = re.compile(r"\d|^(?:no|not|never|cannot|without|except|onli|stop)$|n't$")
_CITATION_START = re.compile(r"\[(?=\w{12}[],])")  # as in "[4k2m9x0c7hqa]"


@dataclass
class _Statement:
    """One line of a topic: a quoted event, and the ids of those that say the same."""

    event: Event
    terms: list[str]
    cites: list[str]

    @classmethod
    def of(cls, event: Event) -> "_Statement":
        found = terms(event.content[:LONGEST_QUOTE])
        return cls(event, [term for term in found if term not in _ARTICLES], [event.id])

    def says_the_same(self, other: "_Statement") -> bool:
        return _adds_little(self.terms, other.terms) or _adds_little(other.terms, self.terms)

    def merged_with(self, other: "_Statement") -> "_Statement":
        fuller, shorter = (other, self) if len(other.terms) > len(self.terms) else (self, other)
        cites = [*fuller.cites, *shorter.cites]
        return _Statement(fuller.event, fuller.terms, cites[:_MOST_CITES])

    @property
    def line(self) -> str:
        said = one_line(self.event.content, _STATEMENT_CHARS)
        said = _CITATION_START.sub("[ ", said)  # ids inside the text would read as citations of this statement
        return f"- {self.event.timestamp:%Y-%m-%d} {self.event.category}: {said} [{', '.join(self.cites)}]"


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
    quotes = "\n".join(statement.line for statement in _statements(list(events.values()), room))
    return topic._replace(text="\n\n".join(filter(None, (written, quotes))))


def _statements(events: list[Event], room: int) -> list[_Statement]:
    """The weightiest that fit, oldest first. The rest stay in the journal, where search finds them."""
    when = {event.id: (event.timestamp, place) for place, event in enumerate(events)}
    statements: list[_Statement] = []
    for event in sorted(events, key=lambda event: (weight(event), when[event.id]), reverse=True):
        statement = _Statement.of(event)
        twin = next((each for each in statements if each.says_the_same(statement)), None)
        if twin:
            room += len(twin.line) + 1
            statement = twin.merged_with(statement)
        room -= len(statement.line) + 1
        if room < 0:
            break
        statements = [each for each in statements if each is not twin]
        statements.append(statement)
    return sorted(statements, key=lambda statement: when[statement.event.id])


def _adds_little(fuller: list[str], other: list[str]) -> bool:
    """Whether a text only adds a little to another. Likeness of meaning would take "before" for "after"."""
    if len(other) < _LEAST_SHARED * len(fuller):
        return False
    remaining = iter(fuller)  # each search uses it up, so the terms must come in the same order
    if not all(term in remaining for term in other):
        return False
    added = Counter(fuller) - Counter(other)
    return not any(map(_CHANGES_MEANING.search, added))
