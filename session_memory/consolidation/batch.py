"""What is waiting to be consolidated, in batches, and what a thinker makes of one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from session_memory.catalog.selection import Filter, newest_first
from session_memory.catalog.table import Mask
from session_memory.consolidation import progress
from session_memory.domain.access import Audience
from session_memory.domain.event import Event, cited_ids
from session_memory.journal.workspace import Workspace
from session_memory.search.vectors import Vector
from session_memory.store import topics
from session_memory.store.lens import Lens

LONGEST_QUOTE = 2_000


class Note(NamedTuple):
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
    notes: dict[str, Note]  # that audience's topics, less their outdated statements
    cited: dict[str, Event]  # what those topics cite
    vectors: dict[str, Vector]  # by id; unit length, less what all entries share


@dataclass(frozen=True)
class Thought:
    notes: list[Note] = field(default_factory=list)  # each replaces the one of its name
    facts: list[Event] = field(default_factory=list)


class Thinker(Protocol):
    name: str
    kinds: Sequence[str]  # of the entries that it takes, in order
    most_chars: int  # in one batch

    def think(self, batch: Batch) -> Thought:
        """Writes nothing. Raises SessionMemoryError if it has no usable answer."""


def pending(workspace: Workspace, lens: Lens, kind: str) -> Mask:
    """Current entries that no run has seen and no topic cites, or whose statement fell with another source."""
    catalog, outdated = lens.catalog, set(lens.catalog.standing.outdated_rows.tolist())
    in_topics = catalog.where("file", lambda name: name.startswith("topics/"))
    held, fallen = set[str](), set[str]()
    for row, links in catalog.links.items():
        if in_topics[row] and (row in outdated or not catalog.standing.forgotten.isdisjoint(links.cites)):
            fallen.update(links.quotes, links.cites)
        elif in_topics[row] and lens.seen[row]:
            held.update(links.quotes, links.cites)
    done = (progress.seen_ids(workspace) - fallen) | held
    mask = lens.select(Filter((kind,), dated=True))
    mask[[catalog.row_of[id] for id in done if id in catalog.row_of]] = False
    return mask


def next_batch(workspace: Workspace, lens: Lens, kind: str, most_chars: int, skip: Collection[str]) -> Batch | None:
    """The newest waiting entries, from the audience of the very newest."""
    catalog, mask = lens.catalog, pending(workspace, lens, kind)
    mask[[catalog.row_of[id] for id in skip if id in catalog.row_of]] = False
    if not len(rows := newest_first(catalog, mask)):
        return None
    for column in ("audience", "session") if kind == "turn" else ("audience",):
        rows = rows[catalog[column][rows] == catalog[column][rows[0]]]
    sizes = catalog["size"][rows].clip(max=LONGEST_QUOTE).astype(np.int64) + 100
    events = lens.events(rows[np.cumsum(sizes) - sizes < most_chars][::-1])
    audience = Audience.of(events[0])
    notes = current_notes(workspace, lens, audience)
    ids = {id for note in notes.values() for id in cited_ids(note.text)}
    cited = {event.id: event for event in filter(None, map(lens.get, ids))}
    return Batch(audience, events, notes, cited, _vectors(lens, [*cited, *(event.id for event in events)]))


def current_notes(workspace: Workspace, lens: Lens, audience: Audience) -> dict[str, Note]:
    notes = {}
    for file in topics.topic_files(workspace, lens):
        if file.audience == audience:
            name, text = file.name.casefold().replace(" ", "-"), topics.current_text(workspace, lens, file)
            notes[name] = Note(name, text, topics.description_of(lens, file), file.project)
    return notes


def one_line(text: str, most: int) -> str:
    flat = " ".join(text[: 10 * most].split())
    return flat if len(flat) <= most else f"{flat[:most].rstrip()}…"


def _vectors(lens: Lens, ids: list[str]) -> dict[str, Vector]:
    if not (vectors := lens.index.vectors()):
        return {}
    waiting = set(vectors.missing().tolist())
    rows = {id: row for id in ids if (row := lens.catalog.row_of[id]) not in waiting}
    apart = vectors.of(np.array(list(rows.values()), np.intp)) - vectors.centre(lens.seen)
    return dict(zip(rows, apart / (np.linalg.norm(apart, axis=1, keepdims=True) + 1e-6), strict=True))
