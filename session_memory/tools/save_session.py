"""`session_save`: leave a summary, the conversation or a digest for the next session."""

from typing import TYPE_CHECKING, Any

from session_memory.domain import arguments, limits
from session_memory.system.redaction import redacted
from session_memory.tools import schema
from session_memory.tools.reply.budget import (
    Json,
)
from session_memory.tools.reply.shapes import written_json
from session_memory.tools.reply.warnings import about_masking, warnings_field
from session_memory.tools.tool import Tool

if TYPE_CHECKING:
    from session_memory.memory import Memory

_MESSAGE = schema.fields({"role": schema.string(), "content": schema.string()}, required=["role", "content"])


def _answer(memory: "Memory", warnings: list[str], *, messages: Any, **options: Any) -> Json:
    event = memory.save_session(messages=messages, **options)
    texts = [event.content]
    for message in arguments.items("messages", messages, limits.MAX_BATCH):
        texts.append(redacted(str(message["content"])))
    warnings += about_masking(texts)
    return {"event": written_json(event)} | warnings_field(warnings)


TOOL = Tool(
    name="session_save",
    description="Call before you stop. Saves a summary for the next session, or messages as searchable turns. "
    "With neither, saves a digest of this session's events.",
    schema=schema.fields(
        {
            "summary": schema.string("What is done, what is open, what comes next"),
            "messages": schema.array(_MESSAGE),
            "session": schema.string(),
            "project": schema.string(),
            "client": schema.string(),
        }
    ),
    answer=_answer,
)
