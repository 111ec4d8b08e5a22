"""Forgiving readers for a caller's arguments. `None` always means absent."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from session_memory.domain.errors import InputError, quoted
from session_memory.domain.limits import MAX_BATCH, MAX_CONTENT, MAX_NAME, MAX_TAG, MAX_TAGS

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def text(name: str, value: object, most: int = MAX_CONTENT) -> str:
    """Any text, with its line ends and outer white space normalised; "" when absent."""
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"{name}: {quoted(value)} is not text. Give a string.")
    found = str(value)
    if len(found) > most:
        raise InputError(f"{name}: {len(found):,} characters is over the limit of {most:,}.")
    if _SURROGATE.search(found):
        raise InputError(f"{name}: the text is not valid Unicode. Give it as UTF-8.")
    return found.replace("\r\n", "\n").replace("\r", "\n").strip()


def required_text(name: str, value: object, most: int = MAX_CONTENT) -> str:
    if found := text(name, value, most):
        return found
    raise InputError(f"{name}: missing or empty. Give some text, up to {most:,} characters.")


def label(name: str, value: object, most: int = MAX_NAME) -> str | None:
    """A name on one line, such as a session's or a tag."""
    found = " ".join(text(name, value, most).split())
    if _CONTROL.search(found):
        raise InputError(f"{name}: {quoted(found)} holds a control character. Give plain text.")
    return found or None


def items(name: str, value: object, most: int) -> list[Any]:
    """A list, also when it comes as one string: JSON, or separated by commas."""
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.lstrip().startswith(("[", "{")) else [value]
        except (ValueError, RecursionError):
            raise InputError(f"{name}: {quoted(value)} starts like JSON but is not. Give a list.") from None
    if not isinstance(value, list | tuple | set | frozenset | None):
        raise InputError(f"{name}: {quoted(value)} is not a list. Give a list.")
    found = list(value or ())
    _at_most(name, found, most)
    return found


def labels(name: str, value: object, most: int = MAX_BATCH, longest: int = MAX_NAME) -> tuple[str, ...]:
    """Distinct names, in their first spelling. A comma always separates two."""
    found: dict[str, str] = {}
    for item in items(name, value, most):
        for part in text(name, item).split(","):
            if each := label(name, part.strip(), longest):
                found.setdefault(each.casefold(), each)
    _at_most(name, list(found), most)
    return tuple(found.values())


def tags(value: object) -> tuple[str, ...]:
    return labels("tags", value, MAX_TAGS, MAX_TAG)


def ids(name: str, value: object) -> tuple[str, ...]:
    return tuple(id.lower() for id in labels(name, value))


def number(name: str, value: object, default: float, least: float, most: float) -> float:
    found = _as_number(value, default)
    if not least <= found <= most:
        raise InputError(f"{name}: got {quoted(value)}. Give a number from {least:,} to {most:,}.")
    return found


def whole_number(name: str, value: object, default: int, least: int, most: int) -> int:
    found = _as_number(value, default)
    if not (least <= found <= most and found.is_integer()):
        raise InputError(f"{name}: got {quoted(value)}. Give a whole number from {least:,} to {most:,}.")
    return int(found)


def choice(name: str, value: object, choices: Sequence[str]) -> str | None:
    """One of `choices`, given in any letter case."""
    if (given := label(name, value)) is None:
        return None
    for each in choices:
        if each.casefold() == given.casefold():
            return each
    raise InputError(f"{name}: {quoted(given)} is not known. Use one of {', '.join(choices)}.")


def _as_number(value: object, default: float) -> float:
    if value is None or value == "":
        return float(default)
    try:
        return float(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        return math.nan


def _at_most(name: str, found: Sequence[object], most: int) -> None:
    if len(found) > most:
        raise InputError(f"{name}: {len(found):,} items is over the limit of {most:,}.")
