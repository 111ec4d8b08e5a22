"""An entry as a row of the hub. What the policies check is in columns, and the rest in `details`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from typing import Any

from session_memory.domain.event import Event, from_fields, to_fields

COLUMNS = "id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details"
SELECTED = "id, at, kind, actor, scope, project, supersedes::text[], retracts::text[], purged, content, details::text"

_DETAILS = ("category", "tags", "importance", "session", "client", "cites", "digest", "dated", "extra")


def to_row(event: Event, actor: str | None, supersedes: Sequence[str]) -> tuple[object, ...]:
    """`supersedes` are the links that the hub can check. Those to private events serve the author's machines only."""
    details = {key: value for key, value in to_fields(event).items() if key in _DETAILS}
    if private := [id for id in event.supersedes if id not in supersedes]:
        details["supersedes"] = private
    content = event.content.replace("\uffff", "\uffff1").replace("\0", "\uffff0")  # PostgreSQL's text has no NUL
    links = (list(supersedes), list(event.retracts), event.purged)
    when = event.timestamp.astimezone(UTC)
    return event.id, when, event.kind, actor, event.scope, event.project, *links, content, json.dumps(details)


def from_row(row: Sequence[Any], member: str | None) -> Event | None:
    """None if it cannot be read. A member with psql may have put anything in `details`."""
    id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details = row
    try:
        found = json.loads(details)
        private = found.get("supersedes", []) if actor == member else []
        event = from_fields(
            {"category": "Note", **{key: value for key, value in found.items() if key in _DETAILS}}
            | {"id": id, "timestamp": at.isoformat(), "content": content, "supersedes": [*supersedes, *private]}
        )
    except (ValueError, TypeError, RecursionError):
        return None
    content = content.replace("\uffff0", "\0").replace("\uffff1", "\uffff")
    about = {"kind": kind, "actor": actor, "scope": scope, "project": project}
    return replace(event, content=content, retracts=tuple(retracts), purged=purged, **about)
