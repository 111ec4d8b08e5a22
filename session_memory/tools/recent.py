"""`memory_getRecent`: the latest events."""

from typing import TYPE_CHECKING, Any

from session_memory.tools import schema
from session_memory.tools.reply.budget import (
    Json,
    budget_of,
    limit_within,
)
from session_memory.tools.reply.listing import listing
from session_memory.tools.reply.shapes import event_json
from session_memory.tools.tool import Tool

if TYPE_CHECKING:
    from session_memory.memory import Memory


def _answer(memory: "Memory", warnings: list[str], *, hours: Any, limit: Any, project: Any, max_chars: Any) -> Json:
    budget = budget_of(max_chars)
    events = memory.recent(hours, limit=limit_within(budget, limit), project=project)
    warnings += memory.warnings()
    return listing([event_json(event) for event in events], events.more, budget, warnings)


TOOL = Tool(
    name="memory_getRecent",
    description="List the latest events, newest first.",
    schema=schema.fields(
        {
            "hours": schema.number("Default 24"),
            "limit": schema.integer(),
            "project": schema.COVERED_PROJECT,
            "maxChars": schema.MAX_CHARS,
        }
    ),
    answer=_answer,
    read_only=True,
    recalls=True,
)
