"""An export of mcp-memory-service: one JSON object with `export_metadata` and `memories`."""

import codecs
from collections.abc import Iterator
from types import SimpleNamespace

from session_memory.domain.errors import InputError
from session_memory.domain.event import Event, derived_id
from session_memory.importers.source import Item, Skipped, Source, moment, tags

NAME = "mcp-memory-service export"


def recognises(source: Source) -> bool:
    keys = '"export_metadata"' in source.head or ('"memories"' in source.head and '"content_hash"' in source.head)
    return keys and source.head.lstrip().startswith("{")


def read(source: Source) -> Iterator[Item]:
    import ijson

    with source.open() as file:
        # Only `read`: ijson would prefer `readinto`, which passes the decoder by.
        without_mark = SimpleNamespace(read=codecs.EncodedFile(file, "utf-8", "utf-8-sig").read)
        try:
            for memory in ijson.items(without_mark, "memories.item", use_float=True):
                yield _event(source, memory)
                source.on_read(file.tell())
        except UnicodeDecodeError:
            raise InputError(f"{source.path} is not UTF-8. Save it as UTF-8.") from None
        except ijson.JSONError:
            raise InputError(f"{source.path} is cut off, or not valid JSON. Export it again.") from None


def _event(source: Source, memory: object) -> Item:
    if not isinstance(memory, dict) or not isinstance(text := memory.get("content"), str) or not text.strip():
        return Skipped("a memory with no content")
    when, kind = moment(memory.get("created_at")), memory.get("memory_type")
    return Event(
        derived_id("mcp-memory-service", text.strip()),
        when or source.modified,
        "Decision" if kind == "decision" else "Context",
        text,
        tags=tags(memory.get("tags")),
        client="mcp-memory-service",
        dated=when is not None,
    )
