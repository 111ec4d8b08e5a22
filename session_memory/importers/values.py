"""Readers of the values in other programs' files. A value of the wrong shape gives an empty result, not an error."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from session_memory.domain import limits, times
from session_memory.importers.source import Json
from session_memory.system.git import project_of

# Seconds since 1970, such as 1767607200.5. With fewer digits it could be a date, such as 20260105.
_SECONDS = re.compile(r"\d{9,10}(?:\.\d*)?")
# Many transcripts name the same few folders, and each look-up runs git.
_CACHED_FOLDERS = 256


def moment(value: object) -> datetime | None:
    """Return the moment that a date, a time or a number of seconds since 1970 names, or None if it names none.

    It reads a date as `--since` does, so "yesterday" and "7d" count from now: do not give it a person's free text.
    """
    if not value:
        return None
    try:
        text = str(value)
        if _SECONDS.fullmatch(text):
            return datetime.fromtimestamp(int(float(text))).astimezone()
        return times.moment("timestamp", value)
    except (ValueError, OverflowError, OSError):
        return None


def tags(*values: object) -> tuple[str, ...]:
    """Return the tags in these lists and comma-separated strings, each once, cut to the limits of an event."""
    names = []
    for text in _strings(values):
        for part in text.split(","):
            name = " ".join(part.split()).lstrip("#")
            if name and name.isprintable():
                names.append(name[: limits.MAX_TAG])
    distinct = tuple(dict.fromkeys(names))
    return distinct[: limits.MAX_TAGS]


def text_of(content: object, *block_types: str) -> str:
    """Return the text of a message's content, which is a string or a list of blocks.

    Of the blocks, such as `{"type": "text", "text": "Hello"}`, only those of `block_types` count.
    """
    if isinstance(content, str):
        return content.strip()
    if not isinstance(content, list):
        return ""
    texts = []
    for block in content:
        if isinstance(block, dict) and block.get("type") in block_types:
            text = block.get("text")
            if isinstance(text, str):
                texts.append(text)
    return "\n\n".join(texts).strip()


def inner(record: Json, key: str) -> Json:
    """Return the object under `key`, or an empty one if there is no object there."""
    value = record.get(key)
    return value if isinstance(value, dict) else {}


@lru_cache(maxsize=_CACHED_FOLDERS)
def project_at(folder: str) -> str | None:
    """Return the project that a folder belongs to. A folder that is gone, or on another machine, goes by its name."""
    # Even asking whether a network share exists would contact the host that the file names.
    is_share = folder.startswith(("//", "\\\\"))
    if not is_share and os.path.isabs(folder) and os.path.isdir(folder):
        return project_of(Path(folder))
    # A Windows path splits at both kinds of slash.
    return PureWindowsPath(folder).name or None


def _strings(values: tuple[object, ...]) -> Iterator[str]:
    """Yield the values that are strings, and the strings in those that are lists."""
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            yield from (member for member in value if isinstance(member, str))
