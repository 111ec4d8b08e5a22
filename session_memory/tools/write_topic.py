"""`memory_writeTopic`: create or replace a long-term note."""

from typing import TYPE_CHECKING, Any

from session_memory.tools import schema
from session_memory.tools.reply.budget import (
    Json,
    shortened,
)
from session_memory.tools.reply.shapes import PREVIEW_CHARS, topic_json
from session_memory.tools.reply.warnings import about_masking, warnings_field
from session_memory.tools.tool import Tool

if TYPE_CHECKING:
    from session_memory.memory import Memory


def _answer(memory: "Memory", warnings: list[str], **options: Any) -> Json:
    topic = memory.write_topic(**options)
    warnings += about_masking([topic.content, topic.description])
    if topic.project and topic.source.startswith("topics/members/"):
        warnings.append("Only you see this topic. To share it, cite the project's events and no private one.")
    return {"topic": shortened(topic_json(topic), PREVIEW_CHARS)} | warnings_field(warnings)


TOOL = Tool(
    name="memory_writeTopic",
    description="Create or replace a long-term note; read it first. The topic profile holds what is known of the user.",
    schema=schema.fields(
        {
            "name": schema.string("Letters, digits and dashes"),
            "content": schema.string("Markdown; end each statement with its source: [event id]"),
            "description": schema.string("One line for MEMORY.md"),
            "cites": schema.strings("Ids of the events it rests on"),
            "project": schema.string(),
        },
        required=["name", "content"],
    ),
    answer=_answer,
)
