"""The *review* of events by a model: which of them need cues, and which pairs it is to judge."""

from dataclasses import dataclass, field

from session_memory.consolidation.amendable import needs_cues
from session_memory.consolidation.pairs import Pair, may_link, pairs_of
from session_memory.domain.event import Event
from session_memory.store.view import View


@dataclass(frozen=True)
class Review:
    """What a model is asked about some events, beside filing them."""

    ids: list[str] = field(default_factory=list)  # of all the events that it covers, also those that raise no question
    uncued: list[str] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)

    def __add__(self, other: "Review") -> "Review":
        return Review(self.ids + other.ids, self.uncued + other.uncued, self.pairs + other.pairs)


def review_of(view: View, event: Event) -> Review:
    """Work out what there is to ask about one event. It takes the owner's view."""
    uncued = [event.id] if needs_cues(view.stored, event) else []
    pairs = [pair for pair in pairs_of(view, event) if may_link(view, pair)]
    return Review([event.id], uncued, pairs)
