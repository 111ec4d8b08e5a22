"""The replies of the tools that write."""

from collections.abc import Iterable, Sequence
from typing import Any

from session_memory.domain import arguments, limits
from session_memory.domain.event import Event
from session_memory.domain.masking import masked_kinds
from session_memory.memory import Memory, Names
from session_memory.replies.budget import Json, fit, shortened
from session_memory.replies.shapes import event_json, hit_json, topic_json
from session_memory.store.forgetting import copies
from session_memory.system.redaction import redacted

_ECHO_CHARS = 6_000
_SIMILAR_CHARS = 200


def record(
    memory: Memory, *, category: Any = None, content: Any = None, notes: Sequence[str] = (), **rest: Any
) -> Json:
    event = memory.record(category, content, **rest)
    reply: Json = {"event": _echo(event_json(event, whole=True))}
    if similar := memory.similar(event):
        reply["similar"] = [shortened(hit_json(hit), _SIMILAR_CHARS) for hit in similar]
    return reply | _warned([*notes, *_about(memory, [event]), *memory.warnings()[:3]])


def record_many(memory: Memory, *, events: Any = None, notes: Sequence[str] = ()) -> Json:
    stored = memory.record_many(events)
    return {"ids": [event.id for event in stored]} | _warned([*notes, *_about(memory, stored)])


def forget(memory: Memory, *, ids: Names = None, reason: str | None = None, notes: Sequence[str] = ()) -> Json:
    forgotten = memory.forget(ids, reason=reason)
    with memory._reading() as lens:
        same = copies(lens, forgotten)
    left = [f"Other events say the same and are still recalled: {', '.join(same[:20])}."] if same else []
    return {"forgotten": forgotten} | _warned([*notes, *left, *_masked([reason or ""])])


def save_session(memory: Memory, *, notes: Sequence[str] = (), **options: Any) -> Json:
    event = memory.save_session(**options)
    messages = arguments.items("messages", options.get("messages"), limits.MAX_BATCH)
    texts = [event.content, *(redacted(str(message["content"])) for message in messages)]
    return {"event": _echo(event_json(event, whole=True))} | _warned([*notes, *_masked(texts)])


def write_topic(
    memory: Memory, *, name: Any = None, content: Any = None, notes: Sequence[str] = (), **rest: Any
) -> Json:
    topic = memory.write_topic(name, content, **rest)
    warnings = [*notes, *_masked([topic.content, topic.description])]
    if topic.project and topic.source.startswith("topics/members/"):
        warnings.append("Only you see this topic. To share it, cite the project's events and no private one.")
    return {"topic": shortened(topic_json(topic), _SIMILAR_CHARS)} | _warned(warnings)


def _echo(event: Json) -> Json:
    return (fit([event], _ECHO_CHARS) or [shortened(event, _SIMILAR_CHARS)])[0]


def _about(memory: Memory, events: Sequence[Event]) -> list[str]:
    with memory._store.index.lock:
        forgotten = [event.id for event in events if event.id in memory._store.index.catalog.standing.forgotten]
    stays = [f"Recorded and forgotten before, and still forgotten: {', '.join(forgotten[:20])}."] if forgotten else []
    return [*_masked(text for event in events for text in (event.content, *event.tags)), *stays]


def _masked(texts: Iterable[object]) -> list[str]:
    kinds = dict.fromkeys(kind for text in texts for kind in masked_kinds(str(text)))
    return [f"Secrets were masked before writing: {', '.join(list(kinds)[:10])}."] if kinds else []


def _warned(warnings: list[str]) -> Json:
    return {"warnings": warnings} if warnings else {}
