"""A file to import, and the things that an importer makes of it."""

import codecs
import contextlib
import io
import itertools
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from session_memory.domain import limits, times
from session_memory.domain.errors import InputError
from session_memory.domain.event import Event, derived_id
from session_memory.system.git import project_of
from session_memory.system.redaction import redacted

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Json = dict[str, Any]

_LONGEST_LINE = 16_000_000


class Skipped(NamedTuple):
    reason: str


class Document(NamedTuple):
    """A topic or MEMORY.md, whole."""

    path: str
    text: str


Item = Event | Document | Skipped


@dataclass
class Source:
    path: Path
    on_read: Callable[[int], None] = lambda _position: None

    @contextlib.contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        with self.path.open("rb") as file:
            if self.path.suffix == ".zst":
                try:
                    with zstd.open(file) as unpacked:
                        yield unpacked
                except (zstd.ZstdError, EOFError):
                    raise InputError(f"{self.path} is not a whole Zstandard file.") from None
            else:
                yield file

    @cached_property
    def head(self) -> str:
        with self.open() as file:
            try:
                return codecs.getincrementaldecoder("utf-8-sig")().decode(file.read(8_192))
            except UnicodeDecodeError:
                raise InputError(f"{self.path} is not UTF-8. Save it as UTF-8.") from None

    @cached_property
    def sample(self) -> list[Json]:
        """The first objects, if it is JSON Lines."""
        if not any(line.lstrip().startswith("{") for line in self.head.split("\n", 3)[:3]):
            return []
        records = itertools.islice(replace(self, on_read=lambda _: None).records(), 20)
        return [record for record in records if isinstance(record, dict)]

    @cached_property
    def modified(self) -> datetime:
        return datetime.fromtimestamp(max(int(self.path.stat().st_mtime), 86_400)).astimezone()

    def records(self) -> Iterator[Json | Skipped]:
        with self.open() as file:
            while line := file.readline(_LONGEST_LINE):
                if len(line) == _LONGEST_LINE and not line.endswith(b"\n"):
                    while (rest := file.readline(1_000_000)) and not rest.endswith(b"\n"):
                        pass
                    yield Skipped("a line over 16 MB")
                elif line.strip():
                    yield _record(line)
                self.on_read(file.tell())


def pieces(event: Event) -> Iterator[Event]:
    """A text over the limit becomes several entries. It is masked first, so that no cut goes through a secret."""
    if len(event.content) <= limits.MAX_CONTENT:
        yield event
        return
    text = redacted(event.content)
    for start in range(0, len(text), limits.MAX_CONTENT):
        id = derived_id(event.id, start) if start else event.id
        yield replace(event, id=id, content=text[start : start + limits.MAX_CONTENT])


def moment(value: object) -> datetime | None:
    """From seconds since 1970, or a date or time."""
    try:
        if re.fullmatch(r"\d{9,10}(?:\.\d*)?", str(value)):
            return datetime.fromtimestamp(int(float(str(value)))).astimezone()
        return times.moment("timestamp", value) if value else None
    except (ValueError, OverflowError, OSError):
        return None


def tags(*values: object) -> tuple[str, ...]:
    """From lists and comma-separated strings, cut to our limits."""
    parts = (each for value in values for each in (value if isinstance(value, list) else [value]))
    names = (" ".join(name.split()).lstrip("#") for each in parts if isinstance(each, str) for name in each.split(","))
    kept = dict.fromkeys(name[: limits.MAX_TAG] for name in names if name and name.isprintable())
    return tuple(kept)[: limits.MAX_TAGS]


def text_of(content: object, *kinds: str) -> str:
    """A string, or the text of the blocks of these types in a list."""
    if not isinstance(content, list):
        return content.strip() if isinstance(content, str) else ""
    blocks = (block.get("text") for block in content if isinstance(block, dict) and block.get("type") in kinds)
    return "\n\n".join(text for text in blocks if isinstance(text, str)).strip()


def inner(record: Json, key: str) -> Json:
    return value if isinstance(value := record.get(key), dict) else {}


@lru_cache(maxsize=256)
def project_at(folder: str) -> str | None:
    """A folder that is gone, or on another machine, goes by its name."""
    is_here = not folder.startswith(("//", "\\\\")) and os.path.isabs(folder) and os.path.isdir(folder)
    return project_of(Path(folder)) if is_here else PureWindowsPath(folder).name or None


def _record(line: bytes) -> Json | Skipped:
    try:
        record = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return Skipped("a line that is not UTF-8")
    except (ValueError, RecursionError):
        record = None
    return record if isinstance(record, dict) else Skipped("a line that is not a JSON object")
