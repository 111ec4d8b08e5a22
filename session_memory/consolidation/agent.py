"""Consolidation by the calling agent: the `consolidate` prompt, which it answers by calling tools."""

import json

from session_memory.consolidation.amendable import needs_cues
from session_memory.consolidation.batch import quoted_size, waiting
from session_memory.consolidation.pairs import Pair, may_link, pairs_of
from session_memory.consolidation.prompts import RULES, WHEN_OUTDATED, json_lines
from session_memory.domain.event import Event
from session_memory.domain.filter import Filter
from session_memory.domain.protocol import CUES, FRAME
from session_memory.memory import Memory
from session_memory.store.view import View

_MOST_CHARS = 16_000  # of events, which is twice a tool's reply: a person asked for this
_TASK = f"""\
File the new events below into long-term topics.
{RULES}
- Read a topic with memory_read, then save its whole new text with memory_writeTopic: a bullet for each statement, \
ending in its ids as [id] or [id, id]. Keep the statements that still hold, and keep a topic under 6,000 characters.
- For each event that has "needsCues", call memory_update with its id and `cues`: {CUES}.
- Before you write the topics, link what is stale. Each pair below names an earlier event and a new one. If the \
earlier is outdated, call memory_update with its id, and the new one's as `supersededBy`. Cite it nowhere. \
{WHEN_OUTDATED}
- If memory_update refuses an event, leave that event as it is. Tell the user which events you linked."""


def consolidation_prompt(memory: Memory) -> str:
    """Write the task, with the most important of the events that are waiting."""
    with memory.view() as view:
        wanted = waiting(memory.workspace, view, ["event"])
        total = view.count(wanted)
    events, pairs = memory.with_vectors(lambda view: _most_important(view, wanted))
    if not events:
        return "No events are waiting to be consolidated. Say so."
    # Only the owner's view tells what was restored or had its cues removed. It narrows the caller's, and adds nothing.
    with memory.acting_as(None).view() as view:
        uncued = {event.id for event in events if needs_cues(view.stored, event)}
        pairs = [pair for pair in pairs if may_link(view, pair)]

    topics = f"Topics:\n{memory.overview() or 'none yet'}"
    new_events = f"New events ({len(events)} of {total}, the most important):\n{json_lines(events, uncued)}"
    return "\n\n".join([_TASK, FRAME, topics, *_pair_sections(pairs, events), new_events])


def _most_important(view: View, wanted: Filter) -> tuple[list[Event], list[Pair]]:
    """The events that fit together with their pairs, oldest first, and those pairs."""
    picked = []
    pairs = []
    room = _MOST_CHARS
    for event in view.events(wanted, by_importance=True):
        own_pairs = pairs_of(view, event)
        room -= quoted_size(event) + sum(quoted_size(pair.older) for pair in own_pairs)
        if room < 0:
            break
        picked.append(event.id)
        pairs += own_pairs
    return view.oldest_first(picked), pairs


def _pair_sections(pairs: list[Pair], new_events: list[Event]) -> list[str]:
    lines = [json.dumps({"earlier": pair.older.id, "new": pair.newer.id}) for pair in pairs]
    sections = ["Pairs:\n" + ("\n".join(lines) or "none")]
    new_ids = {event.id for event in new_events}
    earlier = {pair.older.id: pair.older for pair in pairs if pair.older.id not in new_ids}
    if earlier:
        sections.append(f"Earlier events, only for comparing:\n{json_lines(list(earlier.values()))}")
    return sections
