"""The shape that a model's answer must have, and checking it before anything is written.

Every check raises `SessionMemoryError` for an answer that cannot be used.
"""

import json
import re
from collections.abc import Collection
from typing import Any

from session_memory.consolidation.batch import one_line
from session_memory.domain.errors import InputError, SessionMemoryError, quoted
from session_memory.domain.event import cited_ids
from session_memory.store.topic_writing import topic_name
from session_memory.system.redaction import redacted

Json = dict[str, Any]

CATEGORIES = ("User", "Decision", "Context")  # of the facts that a conversation can hold

# A model that runs on must not flood the topics.
_MOST_ITEMS = 200
_LONGEST_TEXT = 600
_LONGEST_TOPIC_NAME = 40
_ANSWER_START = re.compile(r'\{\s*"items"')
_MOST_STARTS = 5  # tried from the end, since a chatty model may repeat the prompt's example first


def schema(fields: Json, ids: Collection[str]) -> Json:
    """Return the JSON Schema of an answer whose items have these fields, a text, and citations from among `ids`."""
    cites = {"type": "array", "items": {"type": "string", "enum": list(ids)}}
    item = _strict_object({**fields, "text": {"type": "string"}, "cites": cites})
    return _strict_object({"items": {"type": "array", "items": item}})


def checked_items(answer: str, ids: Collection[str]) -> list[Json]:
    """Return an answer's items, each with its "text" masked and on one line, and with "cites" from among `ids`."""
    return [_checked(item, ids) for item in _items(answer)]


def category_of(item: Json) -> str:
    """Return a fact's category."""
    category = str(item.get("category")).capitalize()
    if category not in CATEGORIES:
        raise _unusable(f"the category {quoted(item.get('category'))}")
    return category


def topic_of(item: Json) -> str:
    """Return the name of a statement's topic, made safe for a file."""
    given = item.get("topic")
    words = re.findall(r"[^\W_]+", given) if isinstance(given, str) else []
    name = "-".join(words)[:_LONGEST_TOPIC_NAME].rstrip("-")
    try:
        return topic_name(name)
    except InputError:
        raise _unusable("an item with no topic") from None


def replaced_by(item: Json, known: int) -> list[int]:
    """Return the numbers, from 1 to `known`, of the statements that an item replaces."""
    numbers = item.get("replaces") or []
    if not isinstance(numbers, list) or not all(type(each) is int and 1 <= each <= known for each in numbers):
        raise _unusable("the number of a statement that it was not given")
    return numbers


def _items(answer: str) -> list[object]:
    """Commands and chatty models put prose or a fence around the JSON."""
    starts = [match.start() for match in _ANSWER_START.finditer(answer)]
    for start in reversed(starts[-_MOST_STARTS:]):
        try:
            found, _ = json.JSONDecoder().raw_decode(answer, start)
        except (ValueError, RecursionError):
            break
        items = found["items"]
        if isinstance(items, list) and len(items) <= _MOST_ITEMS:
            return items
    raise _unusable("no valid JSON of the asked shape")


def _checked(item: object, ids: Collection[str]) -> Json:
    fields = item if isinstance(item, dict) else {}
    text = fields.get("text")
    if not isinstance(text, str) or not re.search(r"\w", text):
        raise _unusable("an item with no text")
    cites = fields.get("cites")
    if not isinstance(cites, list) or not cites:
        raise _unusable("an item that cites nothing")
    if any(not isinstance(id, str) or id not in ids for id in (*cites, *cited_ids(text))):
        raise _unusable("an id that it was not given")
    printable = "".join(character if character.isprintable() else " " for character in text)
    return fields | {"text": one_line(redacted(printable), _LONGEST_TEXT), "cites": list(dict.fromkeys(cites))}


def _strict_object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _unusable(what: str) -> SessionMemoryError:
    return SessionMemoryError(f"The model's answer had {what}.")
