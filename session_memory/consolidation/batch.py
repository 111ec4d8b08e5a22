"""What is waiting to be consolidated, in batches, and what a method of consolidation makes of one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from session_memory.consolidation import progress
from session_memory.domain.access import Audience
from session_memory.domain.event import Event, cited_ids
from session_memory.domain.filter import Filter
from session_memory.store import topics
from session_memory.store.view import Vector, View

LONGEST_QUOTE = 2_000  # characters of one entry that a model is shown, so that a pasted log cannot fill a batch
_FIELD_CHARS = 100  # about what an entry's id, date and labels add to that
_READ_FACTOR = 10  # this many times a line's length is enough to fill it once white space is folded


class TopicText(NamedTuple):
    """The product's part of a topic."""

    name: str
    text: str = ""
    description: str = ""
    project: str | None = None


@dataclass(frozen=True)
class Batch:
    """Entries of one kind and one audience, so that nothing derived from them is seen more widely than they are."""

    audience: Audience
    events: list[Event]  # oldest first
    topics: dict[str, TopicText]  # that audience's, by name, less their outdated statements
    cited: dict[str, Event]  # what those topics cite, by id
    vectors: dict[str, Vector]  # of the events above that are embedded, by id


@dataclass(frozen=True)
class Proposal:
    """What a method wants written for one batch."""

    topics: list[TopicText] = field(default_factory=list)  # each replaces the one of its name
    facts: list[Event] = field(default_factory=list)  # new events, drawn from a conversation


class Method(Protocol):
    """A way of consolidating: by quoting, or with a language model."""

    name: str  # reports and the progress file show it
    kinds: Sequence[str]  # of the entries that it takes, in order
    most_chars: int  # in one batch

    def propose(self, batch: Batch) -> Proposal:
        """Decide what to write, and write nothing. It raises `SessionMemoryError` if it has no usable answer."""


def waiting(workspace: Path, view: View, kinds: Sequence[str], skip: Collection[str] = ()) -> Filter:
    """Make the filter for entries that no run has seen and no topic cites, or whose statement fell with another."""
    sources = view.topic_sources()
    done = (progress.seen_ids(workspace) - sources.outdated) | sources.current
    return Filter(kinds, dated=True, without=done.union(skip))


def next_batch(view: View, wanted: Filter, most_chars: int) -> Batch | None:
    """Gather the newest entries that pass a filter, from the audience of the very newest. None means that none do."""
    newest = view.newest(wanted, 1)
    if not newest:
        return None
    audience = Audience.of(newest[0])
    wanted = replace(wanted, audience=audience)
    if newest[0].kind == "turn":  # a model reads one conversation at a time
        wanted = replace(wanted, session=newest[0].session or "")

    events = []
    chars = 0
    for event in view.events(wanted):
        if chars >= most_chars:
            break
        events.append(event)
        chars += quoted_size(event)
    events.reverse()

    current = current_topics(view, audience)
    cited = {}
    for id in {id for topic in current.values() for id in cited_ids(topic.text)}:
        source = view.get(id)
        if source:
            cited[id] = source
    return Batch(audience, events, current, cited, view.vectors([*cited.values(), *events]))


def current_topics(view: View, audience: Audience) -> dict[str, TopicText]:
    """Return an audience's topics by name, less their outdated statements."""
    found = {}
    for file in view.topic_files():
        if file.audience == audience:
            name = topics.loose_name(file.name)
            text = topics.current_text(view, file)
            found[name] = TopicText(name, text, topics.description_of(view, file), file.project)
    return found


def quoted_size(event: Event) -> int:
    """Say about how many characters an entry takes in a prompt."""
    return min(len(event.content), LONGEST_QUOTE) + _FIELD_CHARS


def one_line(text: str, most: int) -> str:
    """Put a text on one line, cut to `most` characters."""
    flat = " ".join(text[: _READ_FACTOR * most].split())
    return flat if len(flat) <= most else f"{flat[:most].rstrip()}…"
