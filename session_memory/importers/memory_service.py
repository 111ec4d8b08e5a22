"""Imports an export of mcp-memory-service, which is one JSON object.

Each of its `memories` becomes an event:

    {"export_metadata": {}, "memories": [{"content": "Glaze is celadon", "tags": "clay", "created_at": 1767607200.5}]}
"""

import codecs
from collections.abc import Iterator
from types import SimpleNamespace

import ijson

from session_memory.domain.errors import InputError
from session_memory.domain.event import Event, derived_id
from session_memory.importers.source import Item, Skipped, Source
from session_memory.importers.values import moment, tags

NAME = "mcp-memory-service export"


def recognises(source: Source) -> bool:
    """Tell whether the file starts as a JSON object with the keys of an export."""
    head = source.head
    if not head.lstrip().startswith("{"):
        return False
    if '"export_metadata"' in head:
        return True
    return '"memories"' in head and '"content_hash"' in head


def read(source: Source) -> Iterator[Item]:
    """Yield an event for each memory. Raises `InputError` at the point where the file stops being valid JSON."""
    with source.open() as file:
        without_byte_order_mark = codecs.EncodedFile(file, "utf-8", "utf-8-sig")
        # Only `read`: ijson would prefer `readinto`, which passes the decoder by.
        reader = SimpleNamespace(read=without_byte_order_mark.read)
        try:
            for memory in ijson.items(reader, "memories.item", use_float=True):
                yield _item(source, memory)
                source.on_read(file.tell())
        except UnicodeDecodeError:
            raise InputError(f"{source.path} is not UTF-8. Save it as UTF-8.") from None
        except ijson.JSONError:
            raise InputError(f"{source.path} is cut off, or not valid JSON. Export it again.") from None


def _item(source: Source, memory: object) -> Item:
    fields = memory if isinstance(memory, dict) else {}
    text = fields.get("content")
    if not isinstance(text, str) or not text.strip():
        return Skipped("a memory with no content")

    created = moment(fields.get("created_at")) or moment(fields.get("created_at_iso"))
    is_decision = fields.get("memory_type") == "decision"
    return Event(
        # From the text alone, so that a later export of the same memory gives the same id.
        id=derived_id("mcp-memory-service", text.strip()),
        timestamp=created or source.modified,
        dated=created is not None,
        category="Decision" if is_decision else "Context",
        content=text,
        tags=tags(fields.get("tags")),
        client="mcp-memory-service",
    )
