"""`memory_update`: link, retag, reweigh, move or restore events after the fact."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from session_memory.domain.event import Event
from session_memory.domain.limits import LASTING_IMPORTANCE
from session_memory.tools import schema
from session_memory.tools.reply.budget import DEFAULT_CHARS, Json, shortened
from session_memory.tools.reply.listing import listing
from session_memory.tools.reply.shapes import PREVIEW_CHARS, event_json
from session_memory.tools.reply.warnings import about_masking
from session_memory.tools.tool import Tool

if TYPE_CHECKING:
    from session_memory.memory import Memory


def _answer(memory: "Memory", warnings: list[str], **options: Any) -> Json:
    events = memory.update(**options)
    if options["tags"] or options["cues"]:
        warnings += about_masking(text for event in events[:1] for text in (*event.tags, *event.cues))
    if options["superseded_by"]:
        warnings += _about_briefings(events, memory.read(options["superseded_by"]))
    shown = [shortened(event_json(event), PREVIEW_CHARS) for event in events]
    return listing(shown, 0, DEFAULT_CHARS, warnings)


def _about_briefings(old_events: Sequence[Event], successors: Sequence[Event]) -> list[str]:
    """A successor keeps its own importance, so a lasting rule could leave the briefing with nothing in its place."""
    importance = max((event.importance for event in old_events), default=0)
    return [
        f"What {event.id} replaces stayed in every briefing. For it to stay too, set its importance to {importance}."
        for event in successors
        if event.importance < LASTING_IMPORTANCE <= importance
    ]


TOOL = Tool(
    name="memory_update",
    description="Change what is known about events: say what replaced them, retag, reweigh, move or restore them. "
    "Lists replace the old ones.",
    schema=schema.fields(
        {
            "ids": schema.strings(),
            "supersededBy": schema.string("Id of the event that holds now"),
            "tags": schema.strings(),
            "importance": schema.integer("1-10"),
            "project": schema.string('"*" for none'),
            "cues": schema.strings(),
            "restore": schema.boolean("Undo a forget or a supersession"),
        },
        required=["ids"],
    ),
    answer=_answer,
    recalls=True,
)
