"""One entry of the journal, and the ids that name entries."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from datetime import datetime
from typing import Any

SCOPES = ("user", "project", "org")  # from the narrowest audience to the widest
LEARNED_KIND = "learned"  # what a repository knew already: a commit's message, a decision record or an agent's notes
PROJECT_KIND = "project"  # which repository a project is, or that it was renamed
SESSION_KINDS = ("event", "summary", "turn")  # what sessions leave behind
RECALLED_KINDS = (*SESSION_KINDS, LEARNED_KIND)
STATUSES = ("open", "done")
_LINK_KIND = "link"
STUB_TEXT = "Forgotten"  # the content of an entry that travels without its text
PURGED_TEXT = "[purged]"  # what stands in a summary for the words that a purge has taken

# Crockford's base 32: no letter that a reader could take for a digit. Format 1 fixes the alphabet and the length.
ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
ID_LENGTH = 12
_ID_BYTES = 8  # enough for the 60 bits of an id

# "7k2m9x4qbd0e"
ID = re.compile(f"[{ID_ALPHABET}]{{{ID_LENGTH}}}")
# "- 2026-03-15 Decision: ", which is how a topic's statement starts when it quotes an event verbatim.
QUOTED_EVENT = re.compile(r"^(?:- )?\d{4}-\d\d-\d\d [^:\n]{1,100}: ", re.M)
# "[7k2m9x4qbd0e]" or "[7k2m9x4qbd0e, 3f8h1n5rwc6a]", which a formatter may wrap, also inside a quotation
_CITATION = re.compile(rf"\[({ID.pattern}(?:,[\s>]*{ID.pattern})*)\]")


@dataclass(frozen=True, slots=True)
class Event:
    """One entry of the journal: what was recorded, and where it stands in the workspace. It cannot be changed.

    Attributes:
        id: The 12 characters that name the entry.
        timestamp: When it happened, with its offset from UTC.
        category: What sort of fact it is, such as "Decision".
        content: The recorded text.
        source: The file that holds it, relative to the workspace.
        tags: The labels that it can be filtered by.
        importance: How much it matters, from 1 to 10.
        kind: Such as "event", "summary" or "turn"; docs/format.md explains them all.
        session: The session in which it was written.
        project: The project that it belongs to.
        scope: Who sees it: its author ("user"), the project's members ("project") or everyone ("org").
        actor: The team member who wrote it, or None for the workspace's owner.
        client: The program through which it was written.
        supersedes: The ids of the events that it corrects.
        superseded_by: The id of the event that corrects it. This is worked out on reading, and never stored.
        retracts: The ids of the events that it forgets.
        cites: The ids of the events that it rests on. It is forgotten with any of them.
        topic: For a revision, the topic whose earlier text it keeps.
        digest: For a summary, whether it was put together from events instead of written.
        purged: For a retraction, whether it marks a purge.
        dated: False if the entry gave no time, so that `timestamp` is that of the file that it came from.
        extra: The keys of the stored entry that this version does not know. They are kept, with secrets masked.
        cues: Other words by which someone might ask for it. They are searched.
        status: "open" for work that is left to do, "done" once it is not, and None for anything else.
        files: The paths that it is about, relative to the repository.
        captured: Whether a hook took it from a conversation. It then stays on this machine.
    """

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
    cues: tuple[str, ...] = ()
    status: str | None = None
    files: tuple[str, ...] = ()
    captured: bool = False


_DEFAULTS: dict[str, Any] = {each.name: each.default for each in fields(Event)}
_DEFAULTS["extra"] = {}  # it comes from a factory, so the field itself names no default


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


# These are stored among the unknown keys, where a version without them keeps them. Each has the test of its value.
_LATER_FIELDS: dict[str, Callable[[object], bool]] = {
    "cues": _is_texts,
    "status": lambda value: value in STATUSES,
    "files": _is_texts,
    "captured": lambda value: value is True,
}


def to_fields(event: Event) -> dict[str, Any]:
    """Return the event's fields as JSON values, without those that are at their default."""
    values: dict[str, Any] = {}
    for name, default in _DEFAULTS.items():
        value = getattr(event, name)
        if default is MISSING or value != default:
            values[name] = list(value) if isinstance(value, tuple) else value
    values["timestamp"] = event.timestamp.isoformat()
    later = {name: values.pop(name) for name in _LATER_FIELDS if name in values}
    if later:
        values["extra"] = {**event.extra, **later}
    return values


def from_fields(found: Mapping[str, Any]) -> Event:
    """Make an event from what `to_fields` returned, ignoring unknown keys.

    It checks nothing: `store.merging` checks what comes from outside.
    """
    values: dict[str, Any] = {}
    for name, value in found.items():
        if name in _DEFAULTS:
            values[name] = tuple(value) if isinstance(value, list) else value
    values["timestamp"] = datetime.fromisoformat(found["timestamp"])
    return with_later_fields(Event(**values))


def with_later_fields(event: Event) -> Event:
    """Return an event in which the fields that are stored among its unknown keys, such as cues, have their places."""
    if not event.extra or not isinstance(event.extra, dict):
        return event
    extra = dict(event.extra)
    later: dict[str, Any] = {}
    for name, is_valid in _LATER_FIELDS.items():
        if name in extra and is_valid(extra[name]):
            value = extra.pop(name)
            later[name] = tuple(value) if isinstance(value, list) else value
    return replace(event, extra=extra, **later) if later else event


def new_id() -> str:
    """Return a random id."""
    return _id_from(os.urandom(_ID_BYTES))


def derived_id(*parts: object) -> str:
    """Return an id that is the same for the same parts, on any machine.

    How it is worked out is part of format 1: links in stored journals rely on it.
    """
    serialised = json.dumps(parts, default=str).encode()
    return _id_from(hashlib.sha256(serialised).digest())


def targets_of(event: Event) -> tuple[str, ...]:
    """Return the ids that an entry corrects or retracts."""
    return *event.supersedes, *event.retracts


def link_of(event: Event) -> Event:
    """Return what stands in for a correction or retraction that cannot be read, so that its targets stay hidden."""
    if event.kind == _LINK_KIND:
        return event
    return Event(
        id=derived_id(_LINK_KIND, event.id),
        timestamp=event.timestamp,
        category="Link",
        content="Unreadable",
        source=event.source,
        kind=_LINK_KIND,
        supersedes=event.supersedes,
        retracts=event.retracts,
        purged=event.purged,
    )


def without_text(event: Event) -> Event:
    """Return what may travel of a forgotten correction: its links, so that what it replaced stays replaced."""
    return replace(event, content=STUB_TEXT, tags=(), cues=(), status=None, files=(), extra={})


def file_of(event: Event) -> str:
    """Return the file that holds a stored entry, which is its `source` without the line."""
    return event.source.rpartition(":")[0]


def cited_ids(text: str) -> tuple[str, ...]:
    """Return the distinct ids that a text cites inline, as `[id]` or `[id, id]`, in order of appearance."""
    ids: list[str] = []
    for citation in _CITATION.findall(text):
        ids += ID.findall(citation)
    return tuple(dict.fromkeys(ids))


def unciting(text: str, may_cite: Callable[[str], bool]) -> str:
    """Return a text in which each id that it may not cite has escaped brackets, and so is mere text."""

    def rewritten(citation: re.Match[str]) -> str:
        ids = ID.findall(citation[1])
        kept = [id for id in ids if may_cite(id)]
        if kept == ids:
            return citation[0]
        escaped = ", ".join(id for id in ids if id not in kept)
        return rf"[{', '.join(kept)}] \[{escaped}\]" if kept else rf"\[{escaped}\]"

    return _CITATION.sub(rewritten, text)


def _id_from(data: bytes) -> str:
    """Write the first bytes as a number in base 32, lowest digit first."""
    number = int.from_bytes(data[:_ID_BYTES])
    base = len(ID_ALPHABET)
    id = ""
    for _ in range(ID_LENGTH):
        id += ID_ALPHABET[number % base]
        number //= base
    return id
