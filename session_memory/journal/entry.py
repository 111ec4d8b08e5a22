"""Format 1: how the product writes one entry, and how it finds its own entries again.

An entry that the product wrote is "sealed": it ends in a comment that holds its id. Every line of content after the
first is indented, so content can never pass for a heading, a bullet or a seal.
"""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any, NamedTuple

from session_memory.domain.event import ID, SCOPES, Event, derived_id, to_fields

SEAL = re.compile(r'<!-- (\{"id":.*\}) -->\s*')
_HEADING = re.compile(r"##[ \t]+(\d{4}-\d\d-\d\d)[ T]+(\d\d:\d\d(?::\d\d)?)(.*)")
_BULLET = re.compile(r"[-*+][ \t]+\[([^\[\]]+)\](?:[ \t]+|$)(.*)")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CONTROL_OR_REFERENCE = re.compile(_CONTROL.pattern + "|&(?=#)")
_REFERENCE = re.compile(r"&#(\d{1,3});")

_TEXT_KEYS = ("kind", "session", "project", "scope", "actor", "client", "topic")
_LINK_KEYS = ("supersedes", "retracts", "cites")
_FLAG_KEYS = ("digest", "purged", "dated")
_KEYS = ("importance", *_TEXT_KEYS, *_LINK_KEYS, *_FLAG_KEYS)
_KNOWN_KEYS = frozenset(("id", "offset", "escaped", *_KEYS))


class Entry(NamedTuple):
    """An event and the lines of its file (from 0) that hold it. Deleting those lines erases it."""

    event: Event
    lines: range


def file_header(day: date) -> str:
    return f"---\ndate: {day}\nformat: 1\n---\n"


def format_entry(event: Event) -> str:
    found = to_fields(event)
    stamp = event.timestamp.isoformat(" ", "seconds")
    seal = {"id": event.id, "offset": stamp[19:]} | {key: found[key] for key in _KEYS if key in found}
    seal |= {key: value for key, value in event.extra.items() if key not in _KNOWN_KEYS}
    content = event.content
    if _CONTROL.search(content):
        # Raw, they would drive the terminal of whoever runs `cat`, and git takes a NUL for a binary file.
        content = _CONTROL_OR_REFERENCE.sub(lambda match: f"&#{ord(match[0])};", content)
        seal["escaped"] = True
    first, *rest = content.split("\n")
    lines = [f"## {stamp[:19]}", f"- [{event.category}] {first}", *(line and f"  {line}" for line in rest)]
    if event.tags:
        lines.append(f"- [Tags] {', '.join(event.tags)}")
    comment = json.dumps(seal, ensure_ascii=False, separators=(",", ":")).replace(">", "\\u003e")
    return "\n".join([*lines, f"<!-- {comment} -->", ""])


def split_lines(text: str) -> list[str]:
    """Lines as an editor counts them; `str.splitlines` also breaks at characters that content may hold."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def sealed_entries(name: str, lines: Sequence[str], first_line: int = 0) -> Iterator[Entry]:
    """The product's own entries among `lines`, which start at `first_line` of the file `name`."""
    heading = None
    for number, line in enumerate(lines):
        if line.startswith("##") and _HEADING.match(line):
            heading = number
        elif heading is not None and (seal := SEAL.fullmatch(line)):
            # An entry that was damaged by hand is read like any other note.
            with contextlib.suppress(ValueError, OverflowError, OSError, RecursionError):
                yield from _read_entry(name, lines[heading:number], json.loads(seal[1]), first_line + heading)
            heading = None


def _read_entry(name: str, lines: Sequence[str], seal: dict[str, Any], start: int) -> list[Entry]:
    heading = _HEADING.match(lines[0])
    if not heading or not isinstance(seal["id"], str) or not ID.fullmatch(seal["id"]):
        raise ValueError
    timestamp = datetime.fromisoformat(f"{heading[1]}T{heading[2]}{seal.get('offset', '')}")
    local = timestamp.astimezone()
    tags: list[str] = []
    loose = [heading[3].strip()]
    bullets: list[tuple[str, list[str], int]] = []
    for number, line in enumerate(lines[1:], start + 1):
        bullet = _BULLET.fullmatch(line)
        if bullet and bullet[1].casefold() == "tags":
            tags += filter(None, map(str.strip, bullet[2].split(",")))
        elif bullet and bullet[1] not in (" ", "x", "X"):
            bullets.append((bullet[1], [bullet[2]], number))
        else:
            (bullets[-1][1] if bullets else loose).append(line.removeprefix("  "))
    category, body, _ = bullets[0] if bullets else ("Note", [], start)
    content = "\n".join([*filter(None, loose), *body]).strip()
    if seal.get("escaped"):
        content = _REFERENCE.sub(lambda match: chr(int(match[1])), content)
    event = Event(
        id=seal["id"],
        timestamp=timestamp if timestamp.tzinfo else local,
        category=category,
        content=content,
        source=f"{name}:{start + 1}",
        tags=tuple(tags),
        **_seal_fields(seal),
    )
    entries = [Entry(event, range(start, start + len(lines) + 1))]
    # A person added these bullets inside the entry; each is an event of its own.
    for category, body, number in bullets[1:]:
        content = "\n".join(body).strip()
        added = Event(derived_id(event.id, category, content), event.timestamp, category, content, tags=event.tags)
        entries.append(Entry(replace(added, source=f"{name}:{number + 1}"), range(number, number + len(body))))
    return entries


def _seal_fields(seal: dict[str, Any]) -> dict[str, Any]:
    """A value of the wrong type counts as absent, so that one slip of the hand does not hide the entry."""
    json.dumps(seal, ensure_ascii=False).encode()  # a lone surrogate could not be sent to any client
    found: dict[str, Any] = {"extra": {key: value for key, value in seal.items() if key not in _KNOWN_KEYS}}
    for key, value in seal.items():
        if key in _TEXT_KEYS and isinstance(value, str) and (key != "scope" or value in SCOPES):
            found[key] = value
        elif key in _LINK_KEYS and isinstance(value, list):
            found[key] = tuple(id for id in value if isinstance(id, str))
        elif key in _FLAG_KEYS:
            found[key] = value is True
        elif key == "importance" and type(value) is int and 1 <= value <= 10:
            found[key] = value
    return found
