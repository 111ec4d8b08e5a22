"""The shape that a model's answer must have, and checking it before anything is written.

A fault in its items raises `UnusableAnswerError`. Faulty cues and links are only left out: topics can do without.
"""

import json
import re
from collections.abc import Collection
from typing import Any

from session_memory.consolidation.quoting import one_line
from session_memory.domain import limits
from session_memory.domain.errors import InputError, SessionMemoryError, quoted
from session_memory.domain.event import cited_ids
from session_memory.store.topic_writing import topic_name
from session_memory.system.redaction import redacted, redacted_cue

Json = dict[str, Any]

CATEGORIES = ("User", "Decision", "Context")  # of the facts that a conversation can hold
STRINGS = {"type": "array", "items": {"type": "string"}}

# A model that runs on must not flood the topics.
_MOST_ITEMS = 200
_LONGEST_TEXT = 600
_LONGEST_TOPIC_NAME = 40
_ANSWER_START = re.compile(r'\{\s*"(?:items|cued|outdated)"')
_MOST_STARTS = 5  # tried from the end, since a chatty model may repeat the prompt's example first
_WRONG_SHAPE = "no valid JSON of the asked shape"


class UnusableAnswerError(SessionMemoryError):
    """The model was reached and has answered, but not with anything that can be used."""


def schema(fields: Json, ids: Collection[str], uncued: Collection[str] = (), labels: Collection[str] = ()) -> Json:
    """Return the JSON Schema of an answer.

    Args:
        fields: What its items have beside a text and citations.
        ids: What they may cite.
        uncued: The ids of the events to which it gives cues.
        labels: Those of the pairs that it may call outdated.
    """
    item = _strict_object({**fields, "text": {"type": "string"}, "cites": _list_of(_one_of(ids))})
    parts = {"items": _list_of(item)}
    if uncued:
        parts["cued"] = _list_of(_strict_object({"event": _one_of(uncued), "cues": STRINGS}))
    if labels:
        parts["outdated"] = _list_of(_one_of(labels))
    return _strict_object(parts)


def parsed(reply: str) -> Json:
    """Return the answer in a model's reply. Commands and chatty models put prose or a fence around the JSON."""
    starts = [match.start() for match in _ANSWER_START.finditer(reply)]
    for start in reversed(starts[-_MOST_STARTS:]):
        try:
            answer: Json = json.JSONDecoder().raw_decode(reply, start)[0]
        except (ValueError, RecursionError):
            break
        if _has_usable_shape(answer):
            return answer
    raise _unusable(_WRONG_SHAPE)


def checked_items(answer: Json, ids: Collection[str]) -> list[Json]:
    """Return an answer's items, each with its "text" masked and on one line, and with "cites" from among `ids`."""
    if "items" not in answer:
        raise _unusable(_WRONG_SHAPE)
    return [_checked(item, ids) for item in answer["items"]]


def cues_of(item: Json) -> list[str]:
    """Return an item's usable cues: masked, each on one line, and cut to the limits."""
    phrases = [phrase for phrase in _as_list(item.get("cues")) if isinstance(phrase, str)]
    cues = [redacted_cue(" ".join(_printable(phrase).split())) for phrase in phrases]
    distinct = dict.fromkeys(cue for cue in cues if re.search(r"\w", cue))
    return list(distinct)[: limits.MAX_CUES]


def cues_by_event(answer: Json, uncued: Collection[str]) -> dict[str, list[str]]:
    """Return by id the cues that an answer gives, for those events that it was asked about."""
    found = {}
    for item in _as_list(answer.get("cued")):
        id = item.get("event") if isinstance(item, dict) else None
        if isinstance(id, str) and id in uncued:
            found[id] = cues_of(item)
    return {id: cues for id, cues in found.items() if cues}


def outdated(answer: Json, labels: Collection[str]) -> list[str]:
    """Return the labels that an answer calls outdated, from among those that it was shown and in their order."""
    named = _as_list(answer.get("outdated"))
    return [label for label in labels if label in named]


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


def _has_usable_shape(answer: Json) -> bool:
    items = answer.get("items", [])
    return isinstance(items, list) and len(items) <= _MOST_ITEMS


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
    masked = redacted(_printable(text))
    return fields | {"text": one_line(masked, _LONGEST_TEXT), "cites": list(dict.fromkeys(cites))}


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _one_of(values: Collection[str]) -> Json:
    return {"type": "string", "enum": list(values)}


def _list_of(item: Json) -> Json:
    return {"type": "array", "items": item}


def _strict_object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _unusable(what: str) -> UnusableAnswerError:
    return UnusableAnswerError(f"The model's answer had {what}.")
