"""Format 1: how the product writes one entry, and how it finds its own entries again.

    ## 2026-03-15 10:30:00
    - [Decision] Approved the checklist
    - [Tags] workflow, approval
    <!-- {"id":"0123456789ab","offset":"+00:00"} -->

An entry that the product wrote is "sealed": it ends in a comment that holds its id. Every line of content after the
first is indented, so content can never pass for a heading, a bullet or a seal.

A seal may end in a caption for people, as `"shown":"--> <sub>project shop</sub> <!--"`. To a Markdown renderer, that
closes the comment and opens another. To every version of the product it is one more key, where a line of its own would
be read as content or as a note.
"""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

from session_memory.domain.event import ID, SCOPES, Event, derived_id, to_fields, with_later_fields

_log = logging.getLogger(__name__)

# <!-- {"id":"0123456789ab","offset":"+00:00"} -->
_SEAL = re.compile(r'<!-- (\{"id":.*\}) -->\s*')
# "## 2026-03-15 10:30:00", and any words that a person added after it
_HEADING = re.compile(r"##[ \t]+(?P<day>\d{4}-\d\d-\d\d)[ T]+(?P<clock>\d\d:\d\d(?::\d\d)?)(?P<words>.*)")
# "- [Decision] Buy oak"
_BULLET = re.compile(r"[-*+][ \t]+\[([^\[\]]+)\](?:[ \t]+|$)(.*)")
# The same with no-break spaces, as a web page gives it. A later line like that stays content, and keeps the entry's id.
_FIRST_BULLET = re.compile(r"[-*+][ \t\xa0]+\[([^\[\]]+)\](?:[ \t\xa0]+|$)(.*)")
_FENCE = re.compile(r"`{3,}|~{3,}")
# Every control character but the tab and the newline
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Those, and an "&" that would be read back as the start of a reference
_CONTROL_OR_REFERENCE = re.compile(_CONTROL.pattern + "|&(?=#)")
# "&#27;"
_REFERENCE = re.compile(r"&#(\d{1,3});")

# ',"shown":"--> <sub>project shop</sub> <!--"', or the same as a version without captions rewrites it
_CAPTION = re.compile(r',"shown":"--[^"]*<!--"(?=\} -->)')

_CAPTION_KEY = "shown"
_INDENT = "  "
_TASK_BOXES = (" ", "x", "X")
_LOCAL_TIME_LENGTH = len("2026-03-15 10:30:00")
_MOST_SHORTER = 100  # first lines of an added bullet that may once have been all of it; each costs a hash
_IMPORTANCES = range(1, 11)

_TEXT_KEYS = ("kind", "session", "project", "scope", "actor", "client", "topic")
_LINK_KEYS = ("supersedes", "retracts", "cites")
_FLAG_KEYS = ("digest", "purged", "dated")
_EVENT_KEYS = ("importance", *_TEXT_KEYS, *_LINK_KEYS, *_FLAG_KEYS)
_KNOWN_KEYS = frozenset(("id", "offset", "escaped", _CAPTION_KEY, *_EVENT_KEYS))


class Entry(NamedTuple):
    """An event and the lines of its file (from 0) that hold it. Deleting those lines erases it.

    A hand-typed entry's id comes from its text, so a stored correction or retraction may know it by another id.
    """

    event: Event
    lines: range
    former_ids: tuple[str, ...] = ()  # what this text is called where it is read differently
    shorter_ids: tuple[str, ...] = ()  # what it may have been called before lines were added to it
    is_damaged: bool = False  # it is one of ours, and had to be put together again


class Gap(NamedTuple):
    """Lines of a file that lie outside every sealed entry."""

    lines: range
    after: datetime | None  # the time of the sealed entry before them


@dataclass(slots=True)
class _Bullet:
    category: str
    text: list[str]
    start: int  # its line in the file


def file_header(day: date) -> str:
    """Return the front matter that opens a day file."""
    return f"---\ndate: {day}\nformat: 1\n---\n"


def format_entry(event: Event, caption: str = "") -> str:
    """Return an event as a sealed entry, ending in a newline. `caption` is HTML from journal/caption.py."""
    timestamp = event.timestamp.isoformat(" ", "seconds")
    seal = _seal_of(event, offset=timestamp[_LOCAL_TIME_LENGTH:])
    content = event.content
    if _CONTROL.search(content):
        # Raw, they would drive the terminal of whoever runs `cat`, and git takes a NUL for a binary file.
        content = _CONTROL_OR_REFERENCE.sub(lambda match: f"&#{ord(match[0])};", content)
        seal["escaped"] = True

    first, *rest = content.split("\n")
    lines = [f"## {timestamp[:_LOCAL_TIME_LENGTH]}", f"- [{event.category}] {first}"]
    for line in rest:
        lines.append(_INDENT + line if line else "")
    if event.tags:
        lines.append(f"- [Tags] {', '.join(event.tags)}")
    comment = json.dumps(seal, ensure_ascii=False, separators=(",", ":"))
    comment = comment.replace(">", "\\u003e")  # so that no value can end the comment
    if caption:
        shown = json.dumps(f"--> {caption} <!--", ensure_ascii=False)
        comment = f'{comment.removesuffix("}")},"{_CAPTION_KEY}":{shown}}}'
    lines.append(f"<!-- {comment} -->\n")
    return "\n".join(lines)


def without_caption(entry: str) -> str:
    """Return the text of a sealed entry as `format_entry` gives it with no caption."""
    above, newline, seal = entry.rstrip("\n").rpartition("\n")
    return f"{above}{newline}{_CAPTION.sub('', seal)}\n"


def split_lines(text: str) -> list[str]:
    """Split text into lines as an editor counts them.

    `str.splitlines` will not do: it also breaks at characters that content may hold.
    """
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def has_text(lines: Sequence[str]) -> bool:
    """Tell whether any of the lines holds more than white space."""
    return any(map(str.strip, lines))


def unfenced(lines: Sequence[str]) -> Iterator[int]:
    """Yield the numbers of the lines that lie outside a person's code fences.

    A fence that is still open at the end of our next entry, or at the last line, was a slip and encloses nothing.
    """
    mark = ""  # of the fence that is open
    start = 0
    has_heading = False
    for number, line in enumerate(lines):
        fence = _FENCE.match(line)
        if not mark and not fence:
            yield number
        elif not mark and fence:
            mark, start, has_heading = fence[0], number, False
        elif fence and fence[0].startswith(mark) and fence[0] == line.rstrip():
            mark = ""
        elif _HEADING.match(line):
            has_heading = True
        elif has_heading and _SEAL.fullmatch(line):
            yield from range(start, number + 1)
            mark = ""
    if mark:
        yield from range(start, len(lines))


def with_former_ids(entries: Sequence[Entry], former: Sequence[Entry]) -> list[Entry]:
    """Return entries that also go by the ids which another reading of the same file gave to their lines."""
    current = {entry.event.id for entry in entries}
    ids_by_line: defaultdict[int, list[str]] = defaultdict(list)
    for entry in former:
        if entry.event.id not in current:
            for number in entry.lines:
                ids_by_line[number] += [entry.event.id, *entry.former_ids]
    found = []
    for entry in entries:
        ids = [id for number in entry.lines for id in ids_by_line.get(number, ())]
        found.append(entry._replace(former_ids=tuple(dict.fromkeys([*entry.former_ids, *ids]))))
    return found


def sealed_entries(name: str, lines: Sequence[str], first_line: int = 0) -> Iterator[Entry]:
    """Yield the product's own entries among `lines`, which start at `first_line` of the file `name`.

    An entry that was damaged by hand is left out, for journal/mending.py.
    """
    heading = None
    start = 0
    for number, line in enumerate(lines):
        if line.startswith("##"):
            match = _HEADING.match(line)
            if match:
                heading = match
                start = number
            continue
        seal = _SEAL.fullmatch(line)
        if heading is None or seal is None:
            continue
        span = range(first_line + start, first_line + number + 1)
        try:
            entries = _read_entry(name, span, heading, lines[start + 1 : number], _parsed_seal(seal[1]))
        except (ValueError, OverflowError, OSError, RecursionError) as error:
            # No traceback: the error's message may quote the entry.
            _log.debug("%s:%d is a damaged entry (%s).", name, span.start + 1, type(error).__name__)
        else:
            yield from entries
        heading = None


def gaps_with_text(lines: Sequence[str], sealed: Sequence[Entry], start: int) -> list[Gap]:
    """Return the stretches before, between and after the sealed entries that are not blank, from line `start` on."""
    gaps = []
    after = None
    for event, span, *_ in sealed:
        if span.start < start:  # a bullet that a person added inside the entry before
            continue
        if has_text(lines[start : span.start]):
            gaps.append(Gap(range(start, span.start), after))
        start = span.stop
        after = event.timestamp
    if has_text(lines[start:]):
        gaps.append(Gap(range(start, len(lines)), after))
    return gaps


def _seal_of(event: Event, offset: str) -> dict[str, Any]:
    fields = to_fields(event)
    seal = {"id": event.id, "offset": offset}
    for key in _EVENT_KEYS:
        if key in fields:
            seal[key] = fields[key]
    for key, value in fields.get("extra", {}).items():
        if key not in _KNOWN_KEYS:
            seal[key] = value
    return seal


def _parsed_seal(text: str) -> dict[str, Any]:
    """Raise ValueError for what is no JSON, and for a lone surrogate, which no client could be sent."""
    seal: dict[str, Any] = json.loads(text)
    if "\\u" in text:  # UTF-8 can hold one only as an escape
        json.dumps(seal, ensure_ascii=False).encode()
    return seal


def _read_entry(
    name: str, span: range, heading: re.Match[str], body: Sequence[str], seal: dict[str, Any]
) -> list[Entry]:
    """Return the entry's event, then one for each further bullet that a person added inside it."""
    if not isinstance(seal["id"], str) or not ID.fullmatch(seal["id"]):
        raise ValueError("The seal holds no id.")
    timestamp = datetime.fromisoformat(f"{heading['day']}T{heading['clock']}{seal.get('offset', '')}")
    local = timestamp.astimezone()  # raises for a time that this machine cannot show
    leading, bullets, tags = _split_body(body, span.start + 1)

    category = "Note"
    text = [line for line in (heading["words"].strip(), *leading) if line]
    if bullets:
        category = bullets[0].category
        text += bullets[0].text
    content = "\n".join(text).strip()
    if seal.get("escaped"):
        content = _REFERENCE.sub(lambda match: chr(int(match[1])), content)

    event = Event(
        id=seal["id"],
        timestamp=timestamp if timestamp.tzinfo else local,
        category=category,
        content=content,
        source=f"{name}:{span.start + 1}",
        tags=tuple(tags),
        **_seal_fields(seal),
    )
    entries = [Entry(with_later_fields(event), span)]
    for bullet in bullets[1:]:
        entries.append(_added_entry(name, event, bullet))
    return entries


def _split_body(body: Sequence[str], first_line: int) -> tuple[list[str], list[_Bullet], list[str]]:
    """Sort the lines between heading and seal into those before any bullet, the category bullets and the tags."""
    leading: list[str] = []
    bullets: list[_Bullet] = []
    tags: list[str] = []
    current = leading
    for number, line in enumerate(body, first_line):
        bullet = _FIRST_BULLET if number == first_line else _BULLET
        match = bullet.fullmatch(line)
        if match is None or match[1] in _TASK_BOXES:
            current.append(line.removeprefix(_INDENT))
        elif match[1].casefold() == "tags":
            tags += split_tags(match[2])
        else:
            current = [match[2]]
            bullets.append(_Bullet(match[1], current, number))
    return leading, bullets, tags


def split_tags(text: str) -> list[str]:
    """Return the tags in the text of a `[Tags]` bullet, such as "wood, shed"."""
    tags = map(str.strip, text.split(","))
    return list(filter(None, tags))


def _added_entry(name: str, host: Event, bullet: _Bullet) -> Entry:
    content = "\n".join(bullet.text).strip()
    event = Event(
        id=derived_id(host.id, bullet.category, content),
        timestamp=host.timestamp,
        category=bullet.category,
        content=content,
        source=f"{name}:{bullet.start + 1}",
        tags=host.tags,
    )
    shorter = ["\n".join(bullet.text[:count]).strip() for count in range(1, min(len(bullet.text), _MOST_SHORTER))]
    shorter_ids = tuple(derived_id(host.id, bullet.category, text) for text in shorter if text != content)
    return Entry(event, range(bullet.start, bullet.start + len(bullet.text)), shorter_ids=shorter_ids)


def _seal_fields(seal: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of an event that a seal holds.

    A value of the wrong type counts as absent, so that one slip of the hand does not hide the entry.
    """
    extra: dict[str, Any] = {}
    fields: dict[str, Any] = {"extra": extra}
    for key, value in seal.items():
        if key not in _KNOWN_KEYS:
            extra[key] = value
        elif key == "scope":
            if value in SCOPES:
                fields[key] = value
        elif key in _TEXT_KEYS and isinstance(value, str):
            fields[key] = value
        elif key in _LINK_KEYS and isinstance(value, list):
            fields[key] = tuple(id for id in value if isinstance(id, str))
        elif key in _FLAG_KEYS:
            fields[key] = value is True
        elif key == "importance" and type(value) is int and value in _IMPORTANCES:
            fields[key] = value
    return fields
