"""Our own export, both ways: a header, then every entry and topic, one JSON object a line."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from session_memory.domain.errors import InputError, quoted
from session_memory.domain.event import Event, from_fields, to_fields, without_text
from session_memory.importers.project_part import ProjectPart
from session_memory.importers.source import Document, Item, Json, Skipped, Source
from session_memory.journal.topics import TopicFile, without_statements
from session_memory.memory import Memory
from session_memory.store.view import View

NAME = "session-memory export"

_HEADER = {"type": "session-memory", "format": 1}


def records(memory: Memory, project: str | None = None) -> Iterator[Json]:
    """Give the objects of an export, of everything or of one project.

    Forgotten text is left out; the links that keep it forgotten are not.
    """
    yield _HEADER
    with memory.view() as view:
        part = ProjectPart(view, project) if project else None
        withholds = part.withholds if part else view.withholds
        for stored in part.entries() if part else view.stored.journal():
            event = _exported_entry(stored, withholds)
            if event:
                yield {"type": "entry", **to_fields(replace(event, source="", superseded_by=None))}
        for path in part.paths() if part else view.stored.long_term_paths():
            yield {"type": "file", "path": path, "text": _exported_text(view, path, withholds)}


def recognises(source: Source) -> bool:
    """Say whether a file is an export, or a part of one."""
    return any(record.get("type") in (_HEADER["type"], "entry") for record in source.sample)


def read(source: Source) -> Iterator[Item]:
    """Give an export's entries with their own ids, and its topics and MEMORY.md as documents."""
    for record in source.records():
        match record:
            case Skipped():
                yield record
            case {"type": "session-memory", "format": version}:
                if version != _HEADER["format"]:
                    raise InputError(f"{source.path} is an export of format {quoted(version)}. Upgrade to read it.")
            case {"type": "entry", "id": str(), "timestamp": str(), "category": str(), "content": str()}:
                try:
                    yield from_fields(record)
                except ValueError:
                    yield Skipped("an entry with no valid timestamp")
            case {"type": "file", "path": str(path), "text": str(text)}:
                yield Document(path, text)
            case _:
                yield Skipped("neither an entry nor a topic")


def _exported_entry(event: Event, withholds: Callable[[str], bool]) -> Event | None:
    if withholds(event.id):
        if event.supersedes:  # what it replaced must stay replaced
            return without_text(event)
        return None
    if event.kind == "retraction" and not event.purged:
        return replace(event, content="Forgotten")  # the reason often repeats the text
    if event.kind in ("summary", "revision"):
        content = without_statements(event.content, withholds).strip()
        return replace(event, content=content or "Forgotten")
    return event


def _exported_text(view: View, path: str, withholds: Callable[[str], bool]) -> str:
    text = without_statements(view.long_term_text(path), withholds)
    file = TopicFile.parse(path, text)
    if any(map(withholds, file.cites)):  # the product's part as a whole rests on something forgotten
        return file.emptied().stored()
    return text
