"""Our own export, both ways: a header, then every entry and topic, one JSON object a line."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from session_memory.domain.errors import InputError, quoted
from session_memory.domain.event import Event, from_fields, to_fields
from session_memory.importers.source import Document, Item, Json, Skipped, Source
from session_memory.journal.topics import TopicFile, is_long_term, without_statements
from session_memory.memory import Memory
from session_memory.store.lens import Lens
from session_memory.store.topics import file_text

NAME = "session-memory export"

_HEADER = {"type": "session-memory", "format": 1}


def records(memory: Memory) -> Iterator[Json]:
    """Forgotten text is left out. The links that keep it forgotten are not."""
    yield _HEADER
    with memory._reading() as lens:
        catalog = lens.catalog
        for row in catalog.in_order(np.flatnonzero(catalog["first"] & ~catalog.where("file", is_long_term))):
            if event := _exported(lens, catalog.event(row)):
                yield {"type": "entry", **to_fields(replace(event, source="", superseded_by=None))}
        for path, position in sorted(lens.index.follower.positions.items()):
            if is_long_term(path) and not position.problem:
                text = without_statements(file_text(memory._store.workspace, lens, path), lens.withholds)
                if any(map(lens.withholds, (file := TopicFile.parse(path, text)).cites)):
                    text = replace(file, description="", cites=(), parts=file.parts.with_ours("")).stored()
                yield {"type": "file", "path": path, "text": text}


def recognises(source: Source) -> bool:
    return any(each.get("type") in (_HEADER["type"], "entry") for each in source.sample)


def read(source: Source) -> Iterator[Item]:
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


def _exported(lens: Lens, event: Event) -> Event | None:
    if lens.withholds(event.id):
        return replace(event, content="Forgotten", tags=()) if event.supersedes else None
    if event.kind == "retraction" and not event.purged:
        return replace(event, content="Forgotten")  # the reason often repeats the text
    if event.kind in ("summary", "revision"):
        return replace(event, content=without_statements(event.content, lens.withholds).strip() or "Forgotten")
    return event
