"""What is waiting to be consolidated, in batches, and what a method of consolidation makes of one."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from session_memory.consolidation import progress
from session_memory.consolidation.amendable import needs_cues
from session_memory.consolidation.pairs import Pair
from session_memory.consolidation.quoting import TopicText
from session_memory.consolidation.review import Review, review_of
from session_memory.domain.access import Audience
from session_memory.domain.event import SESSION_KINDS, Event, cited_ids
from session_memory.domain.filter import Filter
from session_memory.journal.topics import TopicFile, loose_name
from session_memory.store import topics
from session_memory.store.view import Vector, View
from session_memory.system import capture

LONGEST_QUOTE = 2_000  # characters of one entry that a model is shown, so that a pasted log cannot fill a batch
_FIELD_CHARS = 100  # about what an entry's id, date and labels add to that


@dataclass(frozen=True)
class Batch:
    """Entries of one kind and one audience, so that nothing derived from them is seen more widely than they are."""

    audience: Audience
    events: list[Event]  # oldest first
    topics: dict[str, TopicText]  # that audience's, by name, less their outdated statements
    cited: dict[str, Event]  # what those topics cite, by id, oldest first
    vectors: dict[str, Vector]  # of the events above that are embedded, by id
    review: Review  # empty for turns, and for a method that reviews nothing
    is_filed: bool = False  # whether an earlier run has filed the events, so that only their review is left


@dataclass(frozen=True)
class Proposal:
    """What a method wants written for one batch."""

    topics: list[TopicText] = field(default_factory=list)  # each replaces the one of its name
    facts: list[Event] = field(default_factory=list)  # new events, drawn from a conversation
    cues: dict[str, list[str]] = field(default_factory=dict)  # by the id of an event of the review
    links: list[Pair] = field(default_factory=list)  # those pairs of the review whose older event no longer holds


class Method(Protocol):
    """A way of consolidating: by quoting, or with a language model."""

    name: str  # reports and the progress file show it
    kinds: Sequence[str]  # of the entries that it takes, in order
    most_chars: int  # in one batch
    reviews: bool  # whether it can write cues and judge pairs

    def propose(self, batch: Batch) -> Proposal:
        """Decide what to write, and write nothing. It raises `SessionMemoryError` if it has no usable answer."""


def waiting(workspace: Path, view: View, kinds: Sequence[str], skip: Collection[str] = ()) -> Filter:
    """Make the filter for entries that no run has seen and no topic cites, or whose statement fell with another.

    An event that was restored counts as seen only once its restoring is, since its statement may have been dropped.
    """
    sources = view.topic_sources()
    seen = progress.seen_ids(workspace)
    restored = {target for amendment, target in view.restorings().items() if amendment not in seen}
    done = (seen - restored - sources.outdated) | sources.current
    captured = None if capture.is_shared() else False
    return Filter(kinds, dated=True, captured=captured, without=done.union(skip))


def next_batch(workspace: Path, view: View, wanted: Filter, method: Method) -> Batch | None:
    """Gather the newest entries that pass a filter, from the audience of the very newest. None means that none do."""
    newest = view.newest(wanted, 1)
    if not newest:
        return None
    audience = Audience.of(newest[0])
    wanted = replace(wanted, audience=audience)
    if newest[0].kind == "turn":  # a model reads one conversation at a time
        wanted = replace(wanted, session=newest[0].session or "")
    return _gathered(workspace, view, audience, view.events(wanted), method)


def uncued_ids(workspace: Path, view: View, skip: Collection[str], most: int) -> list[str]:
    """Return the ids of the newest events that need cues, and that no model has been asked about."""
    unasked = Filter(("event",), dated=True, without=progress.reviewed_ids(workspace).union(skip))
    ids = (event.id for event in view.events(unasked) if needs_cues(view.stored, event))
    return list(itertools.islice(ids, most))


def next_review(workspace: Path, view: View, ids: Iterable[str], method: Method) -> Batch | None:
    """Gather events that are filed already, from the audience of the first id. None means that none is current."""
    events = [event for event in map(view.get, ids) if event and not view.is_gone(event.id)]
    if not events:
        return None
    audience = Audience.of(events[0])
    same_readers = [event for event in events if Audience.of(event) == audience]
    return replace(_gathered(workspace, view, audience, same_readers, method), is_filed=True)


def current_topics(view: View, audience: Audience) -> dict[str, TopicText]:
    """Return an audience's topics by name, less their outdated statements."""
    found = [topic_text(view, file) for file in view.topic_files(audience=audience)]
    return {topic.name: topic for topic in found}


def topic_text(view: View, file: TopicFile) -> TopicText:
    """Return the product's part of a topic, less its outdated statements."""
    text = topics.current_text(view, file)
    return TopicText(loose_name(file.name), text, topics.description_of(view, file), file.project)


def cited_events(view: View, citing: Iterable[TopicText]) -> dict[str, Event]:
    """Return the events that some topics cite and that consolidation may use, oldest first, by the id that is cited."""
    found = {}
    for id in sorted({id for topic in citing for id in cited_ids(topic.text)}):
        source = view.get(id)
        if source is None or Audience.of(source).is_user:
            continue
        # Any other kind, such as what was learned from a repository, is never quoted.
        if source.kind in SESSION_KINDS and (not source.captured or capture.is_shared()):
            found[id] = source
    # Times are whole seconds, so only the journal knows the order.
    in_order = view.oldest_first(source.id for source in found.values())
    places = {event.id: place for place, event in enumerate(in_order)}
    return {id: found[id] for id in sorted(found, key=lambda id: places[found[id].id])}


def quoted_size(event: Event) -> int:
    """Say about how many characters an entry takes in a prompt."""
    return min(len(event.content), LONGEST_QUOTE) + _FIELD_CHARS


def _gathered(workspace: Path, view: View, audience: Audience, newest_first: Iterable[Event], method: Method) -> Batch:
    """The earlier events that a review shows count towards a batch's size, so that a prompt grows no longer by them."""
    reviewed = progress.reviewed_ids(workspace) if method.reviews else set()
    events = []
    review = Review()
    chars = 0
    for event in newest_first:
        if chars >= method.most_chars:
            break
        events.append(event)
        chars += quoted_size(event)
        if method.reviews and event.kind == "event" and event.id not in reviewed:
            own = review_of(view, event)
            review = own + review
            chars += sum(quoted_size(pair.older) for pair in own.pairs)
    events.reverse()

    current = current_topics(view, audience)
    cited = cited_events(view, current.values())
    return Batch(audience, events, current, cited, view.vectors([*cited.values(), *events]), review)
