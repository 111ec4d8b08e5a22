"""Codex's transcripts: `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`, older ones compressed."""

from collections.abc import Iterator

from session_memory.domain.event import Event, derived_id
from session_memory.importers.source import Item, Json, Skipped, Source, inner, moment, project_at, text_of

NAME = "Codex transcript"

_ROLES = {"user_message": "user", "UserMessage": "user", "agent_message": "assistant", "AgentMessage": "assistant"}


def recognises(source: Source) -> bool:
    kinds = ("session_meta", "event_msg", "response_item")
    return any(each.get("type") in kinds and "payload" in each for each in source.sample)


def read(source: Source) -> Iterator[Item]:
    session, project, when = source.path.name.partition(".")[0], None, None
    count, previous = 0, ("", False)
    for record in source.records():
        if isinstance(record, Skipped):
            yield record
            continue
        kind, payload, when = record.get("type"), inner(record, "payload"), moment(record.get("timestamp")) or when
        if kind == "session_meta" and not count:
            session, project = str(payload.get("id") or session), project_at(str(payload.get("cwd") or ""))
        # Lines of the type `response_item` repeat the turns, mixed with injected context.
        said, as_item = _said(payload) if kind == "event_msg" else "", "item" in payload
        if not said:
            yield Skipped("a tool call, its output, or the client's own line")
        elif previous == (said, not as_item):
            yield Skipped("a turn that is written twice")
        else:
            count, previous = count + 1, (said, as_item)
            yield Event(
                derived_id("codex", session, count, said),
                when or source.modified,
                "Turn",
                said,
                kind="turn",
                session=session,
                project=project,
                client="codex",
                dated=when is not None,
            )


def _said(payload: Json) -> str:
    message = inner(payload, "item") if payload.get("type") == "item_completed" else payload
    role = _ROLES.get(str(message.get("type")))
    text = text_of(message.get("message") or message.get("content"), "text", "Text")
    return f"{role}: {text}" if role and text else ""
