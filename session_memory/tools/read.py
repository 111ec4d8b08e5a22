"""`memory_read`: whole events by id, topics by name, or MEMORY.md."""

from typing import TYPE_CHECKING, Any

from session_memory.domain import arguments
from session_memory.domain.errors import quoted
from session_memory.tools import schema
from session_memory.tools.reply.budget import (
    LARGEST_MORE,
    Json,
    budget_of,
    fit,
    size,
)
from session_memory.tools.reply.shapes import read_json, topic_json
from session_memory.tools.reply.warnings import warnings_field
from session_memory.tools.tool import Tool

if TYPE_CHECKING:
    from session_memory.memory import Memory


def _answer(memory: "Memory", warnings: list[str], *, ids: Any, topics: Any, max_chars: Any) -> Json:
    budget = budget_of(max_chars)
    ids = arguments.ids("ids", ids)
    names = arguments.labels("topics", topics)
    events = [read_json(event) for event in memory.read(ids)]
    found_ids = {event["id"] for event in events}
    missing = [f"no event {quoted(id)}" for id in ids if id not in found_ids]
    found_topics = []
    for name in names:
        matching = memory.topics(name)
        found_topics += [topic_json(topic) for topic in matching]
        if not matching:
            missing.append(f"no topic {quoted(name)}")
    if missing:
        warnings.append(f"There is {', '.join(missing)}.")
    warned = warnings_field(warnings, budget)

    if len(events) == 1 and not names:  # this is the way to get all of a long event, so no budget applies
        return {"events": events} | warned
    room = budget - size({"events": [], "topics": [], "more": LARGEST_MORE, **warned})
    if not ids and not names:
        overview = fit([{"content": memory.overview()}], room)
        return {"events": [], "memory": overview[0]["content"] if overview else ""} | warned

    items = [*events, *found_topics]
    fitted = fit(items, room)
    reply: Json = {"events": fitted[: len(events)]}
    if names:
        reply["topics"] = fitted[len(events) :]
    if len(fitted) < len(items):
        reply["more"] = len(items) - len(fitted)
    return reply | warned


TOOL = Tool(
    name="memory_read",
    description="Read events whole by id, or topics by name. With neither, reads MEMORY.md, the list of topics.",
    schema=schema.fields({"ids": schema.strings(), "topics": schema.strings(), "maxChars": schema.MAX_CHARS}),
    answer=_answer,
    read_only=True,
    recalls=True,
)
