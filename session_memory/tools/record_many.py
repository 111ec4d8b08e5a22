"""`memory_recordMany`: write a batch of events."""

from typing import TYPE_CHECKING, Any

from session_memory.tools import schema
from session_memory.tools.record import EVENT_FIELDS, about_recorded
from session_memory.tools.reply.budget import (
    Json,
)
from session_memory.tools.reply.warnings import warnings_field
from session_memory.tools.tool import Tool

if TYPE_CHECKING:
    from session_memory.memory import Memory


def _answer(memory: "Memory", warnings: list[str], *, events: Any) -> Json:
    stored = memory.record_many(events)
    warnings += about_recorded(memory, stored)
    return {"ids": [event.id for event in stored]} | warnings_field(warnings)


def _type_only(field: Json) -> Json:
    """`memory_record` has described the field already."""
    return {key: value for key, value in field.items() if key in ("type", "items")}


_EVENT = schema.fields({name: _type_only(field) for name, field in EVENT_FIELDS.items()}, ["category", "content"])

TOOL = Tool(
    name="memory_recordMany",
    description="Record up to 1000 events as memory_record does, all or none. With timestamps, it is safe to rerun.",
    schema=schema.fields({"events": schema.array(_EVENT)}, required=["events"]),
    answer=_answer,
)
