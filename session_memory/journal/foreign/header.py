"""What the front matter of a hand-written file says: its date, its tags and any prose."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from session_memory.journal.foreign.mentions import heading_stamp
from session_memory.journal.foreign.notes import Note, Piece
from session_memory.journal.foreign.passages import Passage, pieces
from session_memory.journal.foreign.rules import Rules
from session_memory.journal.foreign.sections import LONGEST_HEADING
from session_memory.journal.foreign.stamps import Stamp, find_stamp, path_stamp
from session_memory.journal.foreign.tags import MOST_TAGS


def file_stamp(name: str, header: dict[str, Any], rules: Rules) -> Stamp:
    """Return when a file was written, from the first of its `date`, path, `created` and `title` that gives a day."""
    path = path_stamp(name)
    candidates = (
        _stamp_of(header, "date", rules),
        path,
        _stamp_of(header, "created", rules)._replace(loose=True),
        _stamp_of(header, "title", rules),
    )
    for stamp in candidates:
        if stamp.day:
            return stamp
    return path  # it may still know the year


def header_title(header: dict[str, Any]) -> str:
    """Return a file's `title`, or "" if it has none that could stand as a heading."""
    title = header.get("title")
    if not isinstance(title, str) or len(title) > LONGEST_HEADING:
        return ""
    return " ".join(title.split())


def header_tags(header: dict[str, Any]) -> tuple[str, ...]:
    """Return a file's `tags`, which may be a list, "wood, shed" or "#wood #shed"."""
    value = header.get("tags")
    if isinstance(value, str):
        value = value.split(",") if "," in value else value.split()
    if not isinstance(value, list):
        return ()
    tags = [tag.strip().lstrip("#") for tag in value if isinstance(tag, str)]
    distinct = dict.fromkeys(tag for tag in tags if tag)
    return tuple(distinct)[:MOST_TAGS]


def header_notes(lines: Sequence[str], known_keys: Collection[str], stamp: Stamp, subject: str = "") -> list[Note]:
    """Return the prose in front matter, such as a title or a summary: all that is not under one of `known_keys`.

    `lines` are those of the front matter, with the two rules around it. `subject` is a title that the notes quote.
    """
    notes = []
    for passage in _prose(lines, known_keys):
        for text, span in pieces(passage):
            if text.strip():
                above = (subject,) if subject not in text else ()
                is_title = len(passage.text) == 1 and text.startswith("title:")
                notes.append(
                    Note(
                        span,
                        text.strip(),
                        stamp,
                        above=above,
                        is_label=True,
                        is_title=is_title,
                        piece=Piece(passage, span),
                    )
                )
    return notes


def _stamp_of(header: dict[str, Any], key: str, rules: Rules) -> Stamp:
    text = str(header.get(key, ""))
    found = find_stamp(text, Stamp(), rules, anywhere=True)
    if found and key == "title":
        found = heading_stamp(text, found, Stamp(), rules)
    return found.stamp if found else Stamp()


def _prose(lines: Sequence[str], known_keys: Collection[str]) -> Iterator[Passage]:
    """Yield each unbroken run of lines that belong to no known key."""
    key = None
    run = None
    for number, line in enumerate(lines[1:-1], 1):
        continues_value = line[:1] in ("", " ", "\t", "-")
        if key is None or not continues_value:
            key = line.partition(":")[0].strip()
        if key not in known_keys:
            if run is None:
                run = Passage(number, [])
            run.text.append(line)
        elif run is not None:
            yield run
            run = None
    if run is not None:
        yield run
