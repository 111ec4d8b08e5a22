"""One entry of the journal, and the ids that name entries."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from datetime import datetime
from typing import Any

SCOPES = ("user", "project", "org")
RECALLED_KINDS = ("event", "summary", "turn")

# Crockford's base 32: no letter that a reader could take for a digit.
_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
ID = re.compile(f"[{_ALPHABET}]{{12}}")
QUOTED_EVENT = re.compile(r"^(?:- )?\d{4}-\d\d-\d\d [^:\n]{1,100}: ", re.M)  # how a topic's verbatim statement starts
_CITATION = re.compile(rf"\[({ID.pattern}(?:, ?{ID.pattern})*)\]")


@dataclass(frozen=True, slots=True)
class Event:
    """What was recorded, and where it stands in the workspace. docs/format.md explains each field."""

    id: str
    timestamp: datetime
    category: str
    content: str
    source: str = ""
    tags: tuple[str, ...] = ()
    importance: int = 5
    kind: str = "event"
    session: str | None = None
    project: str | None = None
    scope: str = "user"
    actor: str | None = None
    client: str | None = None
    supersedes: tuple[str, ...] = ()
    superseded_by: str | None = None
    retracts: tuple[str, ...] = ()
    cites: tuple[str, ...] = ()
    topic: str | None = None
    digest: bool = False
    purged: bool = False
    dated: bool = True
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)


_DEFAULTS: dict[str, Any] = {each.name: {} if each.name == "extra" else each.default for each in fields(Event)}


def to_fields(event: Event) -> dict[str, Any]:
    """The event as JSON values, without those that are at their default."""
    found = {
        name: list(value) if isinstance(value, tuple) else value
        for name, default in _DEFAULTS.items()
        if (value := getattr(event, name)) != default or default is MISSING
    }
    return found | {"timestamp": event.timestamp.isoformat()}


def from_fields(found: Mapping[str, Any]) -> Event:
    """The reverse of `to_fields`. It checks nothing: `core.merging` checks what comes from outside."""
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in found.items() if name in _DEFAULTS
    }
    values["timestamp"] = datetime.fromisoformat(found["timestamp"])
    return Event(**values)


def new_id() -> str:
    return _spell(os.urandom(8))


def derived_id(*parts: object) -> str:
    """The same id for the same parts, on any machine. Part of format 1: links in stored journals rely on it."""
    return _spell(hashlib.sha256(json.dumps(parts, default=str).encode()).digest())


def cited_ids(text: str) -> tuple[str, ...]:
    """The ids that derived text cites inline, as `[id]` or `[id, id]`."""
    return tuple(dict.fromkeys(id for group in _CITATION.findall(text) for id in ID.findall(group)))


def _spell(data: bytes) -> str:
    number = int.from_bytes(data[:8])
    return "".join(_ALPHABET[number >> shift & 31] for shift in range(0, 60, 5))
