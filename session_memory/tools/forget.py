"""`memory_forget`: retract events."""

from typing import TYPE_CHECKING, Any

from session_memory.tools import schema
from session_memory.tools.reply.budget import (
    Json,
)
from session_memory.tools.reply.warnings import MOST_IDS, about_masking, warnings_field
from session_memory.tools.tool import Tool

if TYPE_CHECKING:
    from session_memory.memory import Memory


def _answer(memory: "Memory", warnings: list[str], *, ids: Any, reason: Any) -> Json:
    forgotten = memory.forget(ids, reason=reason)
    with memory.view(refresh=False) as view:
        copies = view.copies(forgotten)
    if copies:
        warnings.append(f"Other events say the same and are still recalled: {', '.join(copies[:MOST_IDS])}.")
    warnings += about_masking([str(reason or "")])
    return {"forgotten": forgotten} | warnings_field(warnings)


TOOL = Tool(
    name="memory_forget",
    description="Retract events that are wrong or should not be kept. To correct one, record with supersedes instead.",
    schema=schema.fields({"ids": schema.strings(), "reason": schema.string()}, required=["ids"]),
    answer=_answer,
    destructive=True,
)
