"""Thinking by the calling agent: the `consolidate` prompt. It answers through `memory_writeTopic`."""

import numpy as np

from session_memory.catalog.selection import newest_first
from session_memory.consolidation.batch import LONGEST_QUOTE, pending
from session_memory.consolidation.llm import RULES, listing
from session_memory.domain.protocol import FRAME
from session_memory.memory import Memory

_MOST_CHARS = 16_000
_TASK = f"""\
File the new events below into long-term topics.
{RULES}
- Read a topic with memory_read, then save its whole new text with memory_writeTopic: a bullet for each statement, \
ending in its ids as [id] or [id, id]. Keep the statements that still hold, and keep a topic under 6,000 characters."""


def consolidation_prompt(memory: Memory) -> str:
    with memory._reading() as lens:
        catalog = lens.catalog
        rows = newest_first(catalog, pending(memory._store.workspace, lens, "event"))
        rows = rows[np.argsort(-catalog["importance"][rows], kind="stable")]
        fitting = np.cumsum(catalog["size"][rows].clip(max=LONGEST_QUOTE) + 100) <= _MOST_CHARS
        events = lens.events(catalog.in_order(rows[fitting]))
    if not events:
        return "No events are waiting to be consolidated. Say so."
    title = f"New events ({len(events)} of {len(rows)}, the most important):"
    return "\n\n".join([_TASK, FRAME, f"Topics:\n{memory.overview() or 'none yet'}", f"{title}\n{listing(events)}"])
