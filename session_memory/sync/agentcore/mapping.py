"""An entry as records, and records as an entry. Stored hubs rely on this form.

An entry's text is its content, a newline, and its other fields as one line of JSON. That is cut into parts, and each
part's metadata say which entry it belongs to.
"""

import contextlib
import hashlib
import json
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from session_memory.domain import arguments, limits
from session_memory.domain.access import Audience, Member, is_member_name
from session_memory.domain.errors import InputError
from session_memory.domain.event import ID, Event, derived_id, from_fields, to_fields
from session_memory.store.merging import checked_entry
from session_memory.sync.agentcore.namespaces import Namespaces, segment
from session_memory.sync.agentcore.service import Draft, Record
from session_memory.sync.remote import FOREIGN_KEY

# The metadata key of our records that hold no entry, and its values.
NOTE_KEY = "sessionMemory"
MEMBER_NOTE = "member"
PROBE_NOTE = "probe"

_PART_BYTES = 15_000  # the limit is 16,000 characters, and this fits however the service counts them
_HOME_ONLY = ("id", "content", "source", "superseded_by", "scope")  # said elsewhere, or true on one machine alone
_NUMBER = re.compile(r"[0-9]{1,18}")
_FOREIGN = "foreign"  # in the place of a digest
_FOREIGN_AUTHOR = "agentcore"  # with no author, an entry would pass for the workspace's owner's
_TYPE_KEYS = ("memory_type", "memoryType", "type")
_USUAL_TYPE = "general"
_MICROSECONDS = 1_000_000


class Version(NamedTuple):
    """One text of one entry in one namespace. An entry gets a second when a stub is filled, or a summary cleared."""

    entry: str
    namespace: str
    digest: str

    @property
    def is_foreign(self) -> bool:
        """Whether it is another tool's record."""
        return self.digest == _FOREIGN


class Part(NamedTuple):
    """What a record is a part of."""

    version: Version
    number: int  # from 1
    parts: int
    order: int  # when it was sent, in microseconds. A listing has no order, and entries of one second need theirs.


def order_now() -> int:
    """Return the `order` of a record that is sent now."""
    return int(time.time() * _MICROSECONDS)


def drafts_of(event: Event, namespace: str, order: int) -> tuple[Version, list[Draft]]:
    """Return an entry's records. Its text, and so its digest, is the same at every try."""
    fields = {name: value for name, value in to_fields(event).items() if name not in _HOME_ONLY}
    text = f"{event.content}\n{json.dumps(fields, sort_keys=True)}"
    version = Version(event.id, namespace, _digest(text))
    texts = _cut(text)
    shared = {"entry": event.id, "parts": str(len(texts)), "digest": version.digest, "order": str(order)}
    return version, [Draft(each, shared | {"part": str(number)}) for number, each in enumerate(texts, 1)]


def part_of(record: Record) -> Part:
    """Say what a record is a part of. Another tool's is an entry by itself, whose id changes with its text."""
    created = int(record.created.timestamp() * _MICROSECONDS)
    if "entry" not in record.metadata or "digest" not in record.metadata:
        return Part(Version(derived_id("agentcore", record.id, record.text), record.namespace, _FOREIGN), 1, 1, created)
    return part_described(record.metadata, record.namespace, created)


def part_described(metadata: Mapping[str, str], namespace: str, created: int = 0) -> Part:
    """Read the metadata of one of our records."""
    version = Version(metadata["entry"], namespace, metadata["digest"])
    number, parts, order = (_number(metadata.get(key, "")) for key in ("part", "parts", "order"))
    return Part(version, number, parts, order or created)


def entry_of(version: Version, records: Sequence[Record], names: Namespaces) -> Event | None:
    """Return the entry in a version's records, given in order, or None if they hold none that is valid."""
    try:
        event = _foreign(version, records[0], names) if version.is_foreign else _ours(version, records, names)
        return checked_entry(event)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError, OSError):
        return None  # whoever may write to the namespace may have put anything there


def member_note(member: Member) -> Draft:
    """Return the record that tells a member's machines which projects to list, which IAM has no way to tell them."""
    fields = {"name": member.name, "role": member.role, "projects": sorted(member.projects)}
    text = f"The role and projects of {member.name} in session-memory.\n{json.dumps(fields)}"
    return Draft(text, {NOTE_KEY: MEMBER_NOTE, "order": str(order_now())})


def member_in(record: Record) -> tuple[int, Member] | None:
    """Return when a member's note was written and what it says, or None if it cannot be read."""
    try:
        fields = json.loads(record.text.rpartition("\n")[2])
        return _number(record.metadata["order"]), Member.of(fields["name"], fields["role"], fields["projects"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None


def _ours(version: Version, records: Sequence[Record], names: Namespaces) -> Event:
    text = "".join(record.text for record in records)
    if _digest(text) != version.digest or not ID.fullmatch(version.entry):
        raise ValueError("The parts do not make the entry that they name.")
    content, _, line = text.rpartition("\n")
    fields = {name: value for name, value in json.loads(line).items() if name not in _HOME_ONLY}
    event = from_fields(fields | {"id": version.entry, "content": content})
    if not is_member_name(event.actor) or FOREIGN_KEY in event.extra:
        raise ValueError("No member wrote it.")
    if version.namespace == names.own and event.actor != names.actor:
        raise ValueError("It is private to another member, whose name is spelt alike.")
    return _placed(event, names.audience_of(version.namespace, event.project))


def _foreign(version: Version, record: Record, names: Namespaces) -> Event:
    """The keys are those that org-memory-mcp writes."""
    metadata = record.metadata
    memory_type = next((metadata[key] for key in _TYPE_KEYS if metadata.get(key)), _USUAL_TYPE)
    author = metadata.get("actorId", "")
    if version.namespace == names.own or segment(author) == segment(names.actor):
        author = names.actor
    event = Event(
        id=version.entry,
        timestamp=record.created.astimezone().replace(microsecond=0),
        category="Context",
        content=record.text,
        tags=_tags(memory_type, metadata.get("language"), metadata.get("tags")),
        actor=author if is_member_name(author) else _FOREIGN_AUTHOR,
        extra={FOREIGN_KEY: record.id},
    )
    return _placed(event, names.audience_of(version.namespace, metadata.get("project")))


def _placed(event: Event, audience: Audience | None) -> Event:
    """An entry's scope comes from its namespace, which IAM guards, and never from what it says of itself."""
    if audience is None:
        raise ValueError("The namespace is none of ours.")
    project = audience.name if audience.scope == "project" else event.project
    return replace(event, scope=audience.scope, project=project)


def _tags(*values: str | None) -> tuple[str, ...]:
    """A tag that we cannot hold must not cost the record."""
    tags: list[str] = []
    for value in values:
        with contextlib.suppress(InputError):
            tags += arguments.tags(value)
    return tuple(dict.fromkeys(tags))[: limits.MAX_TAGS]


def _cut(text: str) -> list[str]:
    data = text.encode()
    parts = []
    start = 0
    while start < len(data):
        part = data[start : start + _PART_BYTES].decode(errors="ignore")  # a character that is cut goes to the next
        parts.append(part)
        start += len(part.encode())
    return parts


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _number(text: str) -> int:
    return int(text) if _NUMBER.fullmatch(text) else 0
