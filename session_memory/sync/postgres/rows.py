"""An entry as a row of the hub's table. What the policies check is in columns, and the rest in `details`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

from session_memory.domain.event import Event, from_fields, to_fields

_DETAILS = ("category", "tags", "importance", "session", "client", "cites", "digest", "dated", "extra")
_ESCAPE = "\uffff"  # PostgreSQL's text cannot hold a NUL, so it is spelt with this, which is no character
# A `timestamptz` keeps only the moment, so the writer's offset from UTC goes into `details`, in minutes.
_OFFSET = "utcOffset"
_MINUTE = timedelta(minutes=1)
_MINUTES_IN_DAY = 24 * 60


class HubRow(NamedTuple):
    """The columns of `session_memory.entries` that a member writes and reads."""

    id: str
    at: datetime
    kind: str
    actor: str | None
    scope: str
    project: str | None
    supersedes: list[str]
    retracts: list[str]
    purged: bool
    content: str
    details: str  # a JSON object


def to_row(event: Event, member: str | None, private_links: Sequence[str]) -> HubRow:
    """Make an entry's row. The hub cannot check `private_links`, so they go into `details`."""
    details = {key: value for key, value in to_fields(event).items() if key in _DETAILS}
    details[_OFFSET] = (event.timestamp.utcoffset() or timedelta()) // _MINUTE
    if private_links:
        details["supersedes"] = private_links
    return HubRow(
        id=event.id,
        at=event.timestamp.astimezone(UTC),
        kind=event.kind,
        actor=event.actor or member,
        scope=event.scope,
        project=event.project,
        supersedes=[id for id in event.supersedes if id not in private_links],
        retracts=list(event.retracts),
        purged=event.purged,
        content=event.content.replace(_ESCAPE, f"{_ESCAPE}1").replace("\0", f"{_ESCAPE}0"),
        details=json.dumps(details),
    )


def from_row(row: HubRow, member: str | None) -> Event | None:
    """Return a row's entry, or None if it cannot be read: a member with psql may have put anything in `details`."""
    try:
        details = json.loads(row.details)
        # Links that the hub has not checked count only on their author's machines.
        private_links = details.get("supersedes", []) if row.actor == member else []
        fields = {
            "category": "Note",
            **{key: value for key, value in details.items() if key in _DETAILS},
            "id": row.id,
            "timestamp": _as_written(row.at, details.get(_OFFSET)).isoformat(),
            "content": row.content.replace(f"{_ESCAPE}0", "\0").replace(f"{_ESCAPE}1", _ESCAPE),
            "supersedes": [*row.supersedes, *private_links],
        }
        event = from_fields(fields)
    except (ValueError, TypeError, RecursionError, OSError):
        return None
    return replace(
        event,
        kind=row.kind,
        actor=row.actor,
        scope=row.scope,
        project=row.project,
        retracts=tuple(row.retracts),
        purged=row.purged,
    )


def _as_written(at: datetime, offset: object) -> datetime:
    """A row without a usable offset is in this machine's local time, whatever zone the database is set to."""
    if type(offset) is not int or abs(offset) >= _MINUTES_IN_DAY:
        return at.astimezone()
    return at.astimezone(timezone(offset * _MINUTE))
