"""Imports basic-memory's notes, which are Markdown with observations and relations among the prose.

In a note with the title "Kiln", the lines

    - [decision] Fire on Sundays #schedule
    - stands_in [[Studio]]

become the events "Kiln: Fire on Sundays #schedule" and "Kiln stands in Studio".
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it import MarkdownIt

from session_memory.domain.errors import InputError
from session_memory.domain.event import Event, derived_id
from session_memory.importers.source import Item, Source
from session_memory.importers.values import moment, tags
from session_memory.journal.entry import split_lines
from session_memory.journal.front_matter import split_front_matter
from session_memory.journal.workspace import MAX_FILE_BYTES

NAME = "basic-memory note"

# "- [decision] Fire on Sundays", but not a task: "- [ ] Order shelves", "- [x] Done" or "- [-] Dropped".
_OBSERVATION = re.compile(r"\s*[-*+] +\[(?![ xX-]\])(?P<category>[^\[\]]+)\] +(?P<text>\S.*)")
# "- stands_in [[Studio]] (since May)". The verb and the remark may be missing.
_RELATION = re.compile(r"\s*[-*+] +(?:(?P<verb>[^\s\[]+) +)?\[\[(?P<target>[^\[\]]+)\]\](?P<remark> +\(.*\))?\s*")
# "#schedule" or "#kiln/care", but not "#12" or "page#top".
_HASHTAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")


class _Fact(NamedTuple):
    """The text of one event. Only an observation has a category."""

    text: str
    category: str = ""


@dataclass
class _Section:
    """A heading, and the lines under it that are neither observations nor relations."""

    heading: str
    lines: list[str] = field(default_factory=list)


def is_note(source: Source) -> bool:
    """Tell whether the file is Markdown. In a folder of notes, that is enough for it to be imported as one."""
    return source.path.suffix.lower() == ".md"


def recognises(source: Source) -> bool:
    """Tell whether the file is Markdown with a permalink, a title, an observation or a relation near its start."""
    if not is_note(source):
        return False
    lines = split_lines(source.head)
    for line in lines:
        if line.startswith("permalink:") or _OBSERVATION.match(line) or _RELATION.match(line):
            return True
    header, _ = split_front_matter(lines)
    return "title" in header


def read(source: Source) -> Iterator[Item]:
    """Yield an event for each observation and relation, then one for each section of the rest.

    A note is read whole, so one over the size limit raises `InputError`.
    """
    if source.path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{source.path} is over the limit of 50 MB. Split it.")
    lines = split_lines("".join(source.lines()))
    header, body_start = split_front_matter(lines)
    title = str(header.get("title") or source.path.stem)
    created = moment(str(header.get("created") or header.get("date") or ""))

    for fact in _facts(title, lines[body_start:]):
        hashtags = _HASHTAG.findall(fact.text) if fact.category else []
        is_decision = fact.category.lower() == "decision"
        yield Event(
            # From the words alone, so that a note whose spacing has changed gives the same ids.
            id=derived_id("basic-memory", fact.text.split()),
            timestamp=created or source.modified,
            dated=created is not None,
            category="Decision" if is_decision else "Context",
            content=fact.text,
            tags=tags(fact.category, hashtags, header.get("tags")),
            client="basic-memory",
        )


def _facts(title: str, lines: list[str]) -> Iterator[_Fact]:
    """Yield what the body of a note says. Each text starts with the title, since it will be recalled on its own."""
    headings, code = _heading_and_code_lines(lines)
    sections = [_Section(heading="")]
    for number, line in enumerate(lines):
        if number in headings:
            sections.append(_Section(heading=line.strip("# ")))
            continue
        fact = None if number in code else _observation_or_relation(title, line)
        if fact:
            yield fact
        else:
            sections[-1].lines.append(line.rstrip())

    for section in sections:
        text = "\n".join(section.lines).strip()
        if not text:
            continue
        if section.heading in ("", title):
            yield _Fact(f"{title}: {text}")
        else:
            yield _Fact(f"{title}, {section.heading}: {text}")


def _heading_and_code_lines(lines: list[str]) -> tuple[set[int], set[int]]:
    """Return the numbers of the lines that start a heading, and of those in a code block."""
    headings: set[int] = set()
    code: set[int] = set()
    for token in MarkdownIt().parse("\n".join(lines)):
        if not token.map:
            continue
        start, end = token.map
        if token.type == "heading_open":
            headings.add(start)
        elif token.tag == "code":
            code.update(range(start, end))
    return headings, code


def _observation_or_relation(title: str, line: str) -> _Fact | None:
    observation = _OBSERVATION.fullmatch(line)
    if observation:
        text = observation["text"].strip()
        return _Fact(f"{title}: {text}", observation["category"])

    relation = _RELATION.fullmatch(line)
    if relation:
        verb = (relation["verb"] or "links to").replace("_", " ")
        remark = relation["remark"] or ""
        return _Fact(f"{title} {verb} {relation['target']}{remark}")
    return None
