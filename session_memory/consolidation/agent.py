"""Consolidation by the calling agent: the `consolidate` prompt, which it answers through `memory_writeTopic`."""

from session_memory.consolidation.batch import quoted_size, waiting
from session_memory.consolidation.llm import RULES, json_lines
from session_memory.domain.protocol import FRAME
from session_memory.memory import Memory

_MOST_CHARS = 16_000  # of events, which is twice a tool's reply: a person asked for this
_TASK = f"""\
File the new events below into long-term topics.
{RULES}
- Read a topic with memory_read, then save its whole new text with memory_writeTopic: a bullet for each statement, \
ending in its ids as [id] or [id, id]. Keep the statements that still hold, and keep a topic under 6,000 characters."""


def consolidation_prompt(memory: Memory) -> str:
    """Write the task, with the most important of the events that are waiting."""
    with memory.view() as view:
        wanted = waiting(memory.workspace, view, ["event"])
        total = view.count(wanted)
        picked = []
        room = _MOST_CHARS
        for event in view.events(wanted, by_importance=True):
            room -= quoted_size(event)
            if room < 0:
                break
            picked.append(event.id)
        events = view.oldest_first(picked)
    if not events:
        return "No events are waiting to be consolidated. Say so."
    topics = f"Topics:\n{memory.overview() or 'none yet'}"
    new_events = f"New events ({len(events)} of {total}, the most important):\n{json_lines(events)}"
    return "\n\n".join([_TASK, FRAME, topics, new_events])
