"""Reading the product's entries after an editor or a person has damaged them.

Read as a mere note, a retraction would forget nothing, and a forgotten or private event would get a new id and show
again. So a comment that lies outside every whole entry still seals the text above it.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from session_memory.domain.amendment import stand_in
from session_memory.domain.event import ID, Event, derived_id
from session_memory.journal.entry import Entry, Gap, sealed_entries, unfenced

# The start of a seal, also one that has lost its "<!--". After a backtick it is quoted.
_SEAL = re.compile(rf'(?<!`)<!--\s*(?=\{{\s*"id"\s*:\s*"{ID.pattern}")|^\s*(?=\{{"id":"{ID.pattern}","offset")')
# '"kind":"retraction"', '"purged":true' or '"retracts":["7k2m9x4qbd0e"', whose list may be cut short
_FIELD = re.compile(r'"(?P<key>\w+)"\s*:\s*(?:"(?P<text>[^"\\]*)"|(?P<flag>true)|\[(?P<list>[^\]:]*))')
# "## 2026-03-15 10:30:00", however it is indented and with any number of hashes
_HEADING = re.compile(r"[\s#]*(?P<time>\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d)\s*")
# The start of "- [Decision] Buy oak", but not of "- [Tags] wood" or "- [x] Done"
_BULLET = re.compile(r"(?P<indent>\s*)[-*+][ \t]+\[(?!tags\]|[ x]\])[^\[\]]+\](?:\s|$)", re.I)
# The marks around a caption, which neither end the seal nor start another. An editor may wrap the line at either.
_CAPTION_MARK = re.compile(r'"-->|<!--"')
_STRAIGHT_QUOTES = str.maketrans("“”„", '"""')  # an editor may have curled them


def mended_entries(name: str, lines: Sequence[str], gap: Gap, when: datetime) -> Iterator[Entry]:
    """Yield the damaged entries in a gap between whole ones. `when` is the time of one that has lost its heading."""
    start = gap.lines.start
    for place in unfenced(lines[gap.lines.start : gap.lines.stop]):
        number = gap.lines.start + place
        if "{" not in lines[number]:  # spares nearly every line the search for a seal
            continue
        seal = _SEAL.search(lines[number].translate(_STRAIGHT_QUOTES))
        if seal is None:
            continue
        above = [*lines[start:number], lines[number][: seal.start()]]
        stop = _end_of_comment(lines, number)
        comment = " ".join(line.strip() for line in (lines[number][seal.end() :], *lines[number + 1 : stop]))
        for entry in _mended(name, above, start, comment, when):
            when = entry.event.timestamp
            yield entry._replace(lines=range(entry.lines.start, stop)) if entry.is_damaged else entry
        start = stop


def links_in(name: str, lines: Iterable[str], when: datetime) -> Iterator[Entry]:
    """Yield what the seals of a file that cannot be read as text still correct or forget, and nothing else of it."""
    for number, line in enumerate(lines):
        seal = _SEAL.match(line.replace("\0", ""))  # UTF-16 puts one beside each of these characters
        if seal is None or seal.string[:1].isspace():  # an indented one is part of some entry's content
            continue
        for event, span, *_ in _mended(name, [""], number, seal.string[seal.end() :], when):
            yield Entry(event, span)


def _end_of_comment(lines: Sequence[str], start: int) -> int:
    """Return the line after a comment, which an editor may have wrapped. One that is not closed has a single line."""
    for number in range(start, len(lines)):
        line = _CAPTION_MARK.sub('"', lines[number].translate(_STRAIGHT_QUOTES))
        is_other_text = not line.strip() or "<!--" in line or _SEAL.search(line) or _BULLET.match(line)
        if number > start and is_other_text:
            break
        if "-->" in line:
            return number + 1
    return start + 1


def _mended(name: str, above: Sequence[str], first_line: int, comment: str, when: datetime) -> list[Entry]:
    """Put an entry together again from its comment and the lines above it, and read it as any other."""
    seal, is_whole = _fields_of(comment)
    start, heading, body = _text_of(above)
    time = heading or f"{when:%Y-%m-%d %H:%M:%S}"
    line = first_line + start
    body = [text for text in body if text.strip() != "<!--"]  # a comment that was wrapped
    whole = [f"## {time}", *body, f"<!-- {json.dumps(seal, separators=(',', ':'))} -->"]
    found = list(sealed_entries(name, whole, line if heading else line - 1))
    if not found and heading:  # its time is none that exists
        return _mended(name, above[start + 1 :], line + 1, comment, when)
    if not found:
        return []

    event = replace(found[0].event, source=f"{name}:{line + 1}")
    entry = Entry(event, range(line, first_line + len(above)), is_damaged=True)
    if not event.content:
        link = stand_in(event)
        return [entry._replace(event=link)] if link else []
    if not is_whole:  # it must not pass for the whole entry, which its writer may send again
        entry = entry._replace(event=_as_remnant(event), former_ids=(event.id,))
    return [entry, *found[1:]]


def _as_remnant(event: Event) -> Event:
    return replace(event, id=derived_id("remnant", event.id))


def _fields_of(comment: str) -> tuple[dict[str, Any], bool]:
    """Return a seal's fields, or those that can be made out, and whether that is all of them."""
    try:
        fields, _ = json.JSONDecoder().raw_decode(comment)
    except (ValueError, RecursionError):
        fields = {}
    if fields:
        return fields, True
    for match in _FIELD.finditer(comment.translate(_STRAIGHT_QUOTES)):
        if match["list"] is not None:
            fields[match["key"]] = ID.findall(match["list"])
        elif match["key"] != "offset":
            fields[match["key"]] = match["text"] or bool(match["flag"])
    return fields, False


def _text_of(above: Sequence[str]) -> tuple[int, str | None, list[str]]:
    """Find the entry that ends with these lines: where it starts, the time in its heading, and the lines after that."""
    bullets = {number: match["indent"] for number, match in enumerate(map(_BULLET.match, above)) if match}
    indent = min(bullets.values(), key=len, default="")  # those that are indented further are content
    start = len(above) - 1
    heading = None
    # Going upwards, the entry starts at its heading, or else at a bullet that has a blank line above it.
    for number in reversed(range(len(above))):
        heading = _HEADING.fullmatch(above[number].removeprefix(indent))
        if heading and not heading.string.startswith("  "):
            return number, heading["time"], _dedented(above[number + 1 :], indent)
        if bullets.get(number) == indent:
            start = number
            if _opens_entry(above, number):
                break
    return start, None, _dedented(above[start:], indent)


def _opens_entry(above: Sequence[str], number: int) -> bool:
    """Tell whether a blank line stands above a bullet, and no heading of ours above that."""
    for earlier in reversed(range(number)):
        if above[earlier].strip():
            return earlier < number - 1 and not _HEADING.fullmatch(above[earlier])
    return False


def _dedented(lines: Sequence[str], indent: str) -> list[str]:
    return [line.removeprefix(indent) for line in lines]
