"""Thinking with no language model: file events under topics, and quote the weightiest of each."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from session_memory.consolidation.batch import Batch, Note, Thought, one_line
from session_memory.domain import terms as analysis
from session_memory.domain.errors import InputError
from session_memory.domain.event import QUOTED_EVENT, Event, cited_ids
from session_memory.store.topics import topic_name

# With these, MEMORY.md stays under 4 KB and a topic fits one reply.
_MOST_TAG_TOPICS, _MOST_TOPICS, _NAME_BYTES, _TOPIC_CHARS = 16, 22, 32, 6_000
_STATEMENT_CHARS, _MOST_CITES = 300, 4
_BELONGS = 0.35  # likeness to a topic
_FILLERS = ("a", "an", "the")
_PARTICULAR = re.compile(r"\d|^(?:no|not|never|cannot|without|except|onli|stop)$|n't$")  # as terms, so stemmed


class Extractive:
    name = "extractive"
    kinds: Sequence[str] = ("event",)
    most_chars = sys.maxsize

    def think(self, batch: Batch) -> Thought:
        notes, groups = dict(batch.notes), defaultdict[str, list[Event]](list)
        untagged = _file_by_tag(batch, notes, groups)
        for event in _file_by_meaning(batch, notes, groups, untagged):
            note = _note(event.project, None) if event.project else None
            if not note or (note.name not in notes and len(notes) >= _MOST_TOPICS):
                note = Note("general", description="Notes that fit no other topic")
            groups[notes.setdefault(note.name, note).name].append(event)
        return Thought([_rewritten(batch, notes[name], events) for name, events in groups.items()])


def _file_by_tag(batch: Batch, notes: dict[str, Note], groups: defaultdict[str, list[Event]]) -> list[Event]:
    """Each event goes under its commonest tag. Returns those that found no place."""
    counts = Counter((event.project, tag.casefold()) for event in batch.events for tag in event.tags)
    places, unplaced = {key: _note(*key) for key in counts}, list[Event]()

    def commonest(event: Event) -> list[tuple[str | None, str]]:
        return sorted(((event.project, tag.casefold()) for tag in event.tags), key=lambda key: -counts[key])

    for event in sorted(batch.events, key=lambda event: -max(map(counts.__getitem__, commonest(event)), default=0)):
        options = list(filter(None, map(places.get, commonest(event))))
        note = next((each for each in options if each.name in notes), None)
        if event.category.casefold() == "user":
            note = Note("profile", description="What is known of the user")
        elif options and not note and len(notes) < _MOST_TAG_TOPICS:
            note = options[0]
        (groups[notes.setdefault(note.name, note).name] if note else unplaced).append(event)
    return unplaced


def _file_by_meaning(
    batch: Batch, notes: dict[str, Note], groups: defaultdict[str, list[Event]], events: list[Event]
) -> list[Event]:
    """An event joins the topic of its project that it is most like. Returns those that are like none."""
    centres = defaultdict(list)
    for name, note in notes.items():
        ids = [*cited_ids(note.text), *(event.id for event in groups.get(name, ()))]
        if name not in ("profile", "general") and (known := [batch.vectors[id] for id in ids if id in batch.vectors]):
            centres[note.project].append((name, (centre := np.mean(known, axis=0)) / (np.linalg.norm(centre) + 1e-6)))
    unplaced: list[Event] = []
    for event in events:
        options = centres[event.project] if event.id in batch.vectors else []
        likeness, name = max(((centre @ batch.vectors[event.id], name) for name, centre in options), default=(0, ""))
        (groups[name] if likeness >= _BELONGS else unplaced).append(event)
    return unplaced


def _note(project: str | None, tag: str | None) -> Note | None:
    words = re.findall(r"[^\W_]+", " ".join(filter(None, (project, tag))).replace("+", "p"))
    name = "-".join(words).encode()[:_NAME_BYTES].decode(errors="ignore").rstrip("-")
    about = " in ".join(filter(None, (tag, project))).encode()[:40].decode(errors="ignore")
    try:
        return Note(topic_name(name), description=f"Notes on {about}", project=project)
    except InputError:
        return None


@dataclass
class _Statement:
    event: Event
    words: list[str]
    cites: list[str]

    def is_twin(self, other: "_Statement") -> bool:
        return _contains(self.words, other.words) or _contains(other.words, self.words)

    def joined(self, other: "_Statement") -> "_Statement":
        fuller, rest = (other, self) if len(other.words) > len(self.words) else (self, other)
        return _Statement(fuller.event, fuller.words, [*fuller.cites, *rest.cites][:_MOST_CITES])

    @property
    def line(self) -> str:
        # Ids inside the text would read as citations of this statement.
        said = re.sub(r"\[(?=\w{12}[],])", "[ ", one_line(self.event.content, _STATEMENT_CHARS))
        return f"- {self.event.timestamp:%Y-%m-%d} {self.event.category}: {said} [{', '.join(self.cites)}]"


def _rewritten(batch: Batch, note: Note, new: list[Event]) -> Note:
    """Only quoted lines are ours to rework. What an agent or a model wrote stays above them."""
    theirs, events = [], dict[str, Event]()
    for line in note.text.split("\n"):
        if QUOTED_EVENT.match(line) and (sources := [batch.cited[id] for id in cited_ids(line) if id in batch.cited]):
            events |= {event.id: event for event in sources}
        else:
            theirs.append(line)
    events |= {event.id: event for event in new}
    when = {event.id: (event.timestamp, number) for number, event in enumerate(events.values())}

    def weight(event: Event) -> tuple[object, ...]:
        return event.importance + 1.5 * (event.category in ("Decision", "User")), when[event.id]

    statements: list[_Statement] = []
    room = max(_TOPIC_CHARS - sum(map(len, theirs)), _TOPIC_CHARS // 4)
    for event in sorted(events.values(), key=weight, reverse=True):
        statement = _Statement(event, _words(event), [event.id])
        twin = next((each for each in statements if each.is_twin(statement)), None)
        if twin:
            room += len(twin.line) + 1
            statement = twin.joined(statement)
        if (room := room - len(statement.line) - 1) < 0:
            break  # the rest stay in the journal, where search finds them
        statements = [*(each for each in statements if each is not twin), statement]
    statements.sort(key=lambda each: when[each.event.id])
    parts = ("\n".join(theirs).strip(), "\n".join(each.line for each in statements))
    return note._replace(text="\n\n".join(filter(None, parts)))


def _words(event: Event) -> list[str]:
    return [term for term in analysis.terms(event.content[:2_000]) if term not in _FILLERS]


def _contains(fuller: list[str], other: list[str]) -> bool:
    """Whether a text only adds a little to another. Likeness of meaning would take "before" for "after"."""
    rest = iter(fuller)
    if len(other) < 0.7 * len(fuller) or not all(word in rest for word in other):
        return False
    return not any(map(_PARTICULAR.search, Counter(fuller) - Counter(other)))
