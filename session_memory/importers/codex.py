"""Imports Codex's transcripts, `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`, of which older ones are compressed.

A turn is written as a message, as an item, or as both, one after the other:

    {"type": "event_msg", "payload": {"type": "user_message", "message": "Which port?"}}
    {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": "UserMessage", "content": [...]}}}

It becomes the one turn "user: Which port?".
"""

from collections.abc import Iterator

from session_memory.domain.event import Event, derived_id
from session_memory.importers.source import Item, Json, Skipped, Source
from session_memory.importers.values import inner, moment, project_at, text_of

NAME = "Codex transcript"

_LINE_TYPES = ("session_meta", "event_msg", "response_item")
_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}


def recognises(source: Source) -> bool:
    """Tell whether one of the file's first lines has a type that Codex writes, and a payload."""
    return any(record.get("type") in _LINE_TYPES and "payload" in record for record in source.sample)


def read(source: Source) -> Iterator[Item]:
    """Yield a turn for each thing that the user or the agent said."""
    # Not `stem`, which would leave ".jsonl" on the name of a compressed file.
    session = source.path.name.partition(".")[0]
    project = None
    when = None
    turn_number = 0
    last_text = ""
    last_was_item = False

    for record in source.records():
        if isinstance(record, Skipped):
            yield record
            continue

        payload = inner(record, "payload")
        when = moment(record.get("timestamp")) or when
        if record.get("type") == "session_meta" and turn_number == 0:
            session = str(payload.get("id") or session)
            project = project_at(str(payload.get("cwd") or ""))

        text = _said(record)
        if not text:
            yield Skipped("a tool call, its output, or the client's own line")
            continue
        # The same words in the same form were really said twice.
        is_item = "item" in payload
        if text == last_text and is_item != last_was_item:
            yield Skipped("a turn that is written twice")
            continue

        turn_number += 1
        last_text = text
        last_was_item = is_item
        yield Event(
            # The number tells equal turns apart. Keeping or skipping one more line would change every later id.
            id=derived_id("codex", session, turn_number, text),
            timestamp=when or source.modified,
            dated=when is not None,
            category="Turn",
            content=text,
            kind="turn",
            session=session,
            project=project,
            client="codex",
        )


def _said(record: Json) -> str:
    """Return the turn on this line, as "user: Which port?", or "" if it holds none."""
    # Lines of the type `response_item` repeat the turns, mixed with injected context.
    if record.get("type") != "event_msg":
        return ""
    message = inner(record, "payload")
    if message.get("type") == "item_completed":
        message = inner(message, "item")

    role = _ROLES.get(str(message.get("type")))
    content = message.get("message") or message.get("content")
    text = text_of(content, "text", "Text")
    if not role or not text:
        return ""
    return f"{role}: {text}"
