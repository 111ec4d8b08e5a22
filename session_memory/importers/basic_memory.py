"""basic-memory's notes: Markdown with observations (`- [category] text #tag`) and relations (`- verb [[Target]]`)."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from session_memory.domain.errors import InputError
from session_memory.domain.event import Event, derived_id
from session_memory.importers.source import Item, Source, moment, tags
from session_memory.journal.entry import split_lines
from session_memory.journal.front_matter import split_front_matter
from session_memory.journal.workspace import MAX_FILE_BYTES, decode

NAME = "basic-memory note"

_OBSERVATION = re.compile(r"\s*[-*+] +\[(?![ xX-]\])([^\[\]]+)\] +(\S.*)")
_RELATION = re.compile(r"\s*[-*+] +(?:([^\s\[]+) +)?\[\[([^\[\]]+)\]\]( +\(.*\))?\s*")
_HASHTAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")


def recognises(source: Source) -> bool:
    lines = split_lines(source.head)
    marked = any(line.startswith("permalink:") or _OBSERVATION.match(line) or _RELATION.match(line) for line in lines)
    return is_note(source) and (marked or "title" in split_front_matter(lines)[0])


def is_note(source: Source) -> bool:
    return source.path.suffix.lower() == ".md"


def read(source: Source) -> Iterator[Item]:
    """Each observation and relation is an event, and so is each section of the rest."""
    if source.path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{source.path} is over the limit of 50 MB. Split it.")
    lines = split_lines(decode(str(source.path), source.path.read_bytes()))
    header, start = split_front_matter(lines)
    title, lines = str(header.get("title") or source.path.stem), lines[start:]
    when = moment(str(header.get("created") or header.get("date") or ""))

    def event(text: str, kind: str = "") -> Event:
        return Event(
            derived_id("basic-memory", text.split()),
            when or source.modified,
            "Decision" if kind.lower() == "decision" else "Context",
            text,
            tags=tags(kind, _HASHTAG.findall(text) if kind else [], header.get("tags")),
            client="basic-memory",
            dated=when is not None,
        )

    blocks = [token for token in MarkdownIt().parse("\n".join(lines)) if token.map]
    headings = {token.map[0] for token in blocks if token.map and token.type == "heading_open"}
    code = {number for token in blocks if token.map and token.tag == "code" for number in range(*token.map)}
    sections: list[list[str]] = [[""]]
    for number, line in enumerate(lines):
        if number in headings:
            sections.append([line.strip("# ")])
        elif number not in code and (found := _OBSERVATION.fullmatch(line)):
            yield event(f"{title}: {found[2].strip()}", found[1])
        elif number not in code and (found := _RELATION.fullmatch(line)):
            yield event(f"{title} {(found[1] or 'links to').replace('_', ' ')} {found[2]}{found[3] or ''}")
        else:
            sections[-1].append(line.rstrip())
    for heading, *body in sections:
        if text := "\n".join(body).strip():
            yield event(f"{title}, {heading}: {text}" if heading not in ("", title) else f"{title}: {text}")
