"""Arrays in one file of the cache, which is mapped into memory, so that all processes share a single copy.

A process may change its arrays: the system then gives it a copy of that page alone. A file is never changed, only
replaced or deleted, and whoever has mapped it keeps the old one.
"""

import contextlib
import json
import logging
import math
import mmap
import os
import sys
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.table import Table
from session_memory.system.files import replace_file

# A file holds a checksum of the rest, the length of a head in JSON, that head, and the columns.
_WORD = 8  # bytes of each of the first two, and of each number that the checksum adds up
_ALIGNMENT = 64  # a processor's cache line
_CHECKED_AT_ONCE = 1 << 20  # bytes; reading in pieces keeps the whole file from counting as our memory
# A table has room for this many more rows, since growing gives the process a copy of its own. It is saved again sooner.
_SPARE_ROWS = 4_096

Columns = Mapping[str, NDArray[Any]]
_log = logging.getLogger(__name__)


class _Version(NamedTuple):
    """What tells one file under a name from another, and from itself after a change."""

    inode: int
    size: int
    modified: int

    @classmethod
    def of(cls, status: os.stat_result) -> "_Version":
        return cls(status.st_ino, status.st_size, status.st_mtime_ns)


class MappedFile:
    """What a path held when it was opened. A file that is missing or damaged holds nothing, and the latter is deleted.

    Attributes:
        tables: The tables by name.
        notes: What was saved beside them.
    """

    def __init__(self, path: Path) -> None:
        self.tables: dict[str, Table] = {}
        self.notes: dict[str, Any] = {}
        self._path = path
        self._version: _Version | None = None
        self._data: mmap.mmap | bytearray = bytearray()
        self._offsets: dict[str, int] = {}  # at which each table starts
        self._descriptor = -1
        try:
            with path.open("rb") as file:
                is_sound = self._map(file)
        except OSError as error:
            _log.debug("There is nothing saved to start from: %s", error)
            self._version = self._version_now()
            return
        if not is_sound:
            _log.warning("%s is damaged, and will be made again.", path)
            with contextlib.suppress(OSError):  # then the next start only says the same
                path.unlink()

    def is_replaced(self) -> bool:
        """Say whether the path now holds another file, as when another process has saved a later one."""
        return self._version_now() not in (None, self._version)

    def is_overwritten(self) -> bool:
        """Say whether some other program has written into this very file. Touching its tables may then be fatal."""
        return self._descriptor >= 0 and _Version.of(os.fstat(self._descriptor)) != self._version

    def read(self, table: str, start: int, stop: int) -> bytes:
        """Return a part of a table that is one column of bytes, and is never changed.

        It goes past the mapping, through which each read would make up to 2 MB around it count as our memory.
        """
        offset = self._offsets[table] + start
        if sys.platform == "win32":
            return bytes(self._data[offset : offset + stop - start])
        return os.pread(self._descriptor, stop - start, offset)

    def _version_now(self) -> _Version | None:
        try:
            return _Version.of(os.stat(self._path))
        except OSError:
            return None

    def _map(self, file: BinaryIO) -> bool:
        self._version = _Version.of(os.fstat(file.fileno()))
        if not _has_right_checksum(file):
            return False
        file.seek(_WORD)
        head_size = int.from_bytes(file.read(_WORD), "little")
        head = json.loads(file.read(head_size))
        self._data = self._contents(file)
        offset = _aligned(2 * _WORD + head_size)
        for name, table in head["tables"].items():
            self._offsets[name] = offset
            columns = {}
            for column, (kind, shape) in table["columns"].items():
                columns[column] = np.frombuffer(self._data, kind, math.prod(shape), offset).reshape(shape)
                offset = _aligned(offset + columns[column].nbytes)
            self.tables[name] = Table(columns, table["rows"])
        self.notes = head["notes"]
        return True

    def _contents(self, file: BinaryIO) -> mmap.mmap | bytearray:
        if sys.platform == "win32":  # there nobody could replace or delete a mapped file, not even a purge
            file.seek(0)
            return bytearray(file.read())
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor).atexit = False  # closing a `Memory` at exit still reads
        return mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_COPY)


def write(path: Path, tables: Mapping[str, Columns], notes: Mapping[str, Any]) -> None:
    """Replace a file with these tables, and with notes that JSON can hold. Hold the cache's lock."""
    described = {}
    parts: list[memoryview] = []
    for name, columns in tables.items():
        rows = len(next(iter(columns.values())))
        capacity = rows + min(rows, _SPARE_ROWS)
        shapes = {}
        for column, values in columns.items():
            shape = (capacity, *values.shape[1:])
            shapes[column] = (values.dtype.str, shape)
            padding = _aligned(math.prod(shape) * values.itemsize) - values.nbytes
            parts += [np.ravel(values).view(np.uint8).data, memoryview(bytes(padding))]
        described[name] = {"rows": rows, "columns": shapes}

    head = json.dumps({"tables": described, "notes": notes}).encode()
    start = len(head).to_bytes(_WORD, "little") + head
    parts.insert(0, memoryview(start.ljust(_aligned(_WORD + len(start)) - _WORD, b"\0")))
    checksum = sum(map(_sum_of_words, parts)) + _WORD + sum(map(len, parts))
    replace_file(path, _as_word(checksum), *parts, durable=False)


def _has_right_checksum(file: BinaryIO) -> bool:
    stored = file.read(_WORD)
    total = 0
    piece = memoryview(bytearray(_CHECKED_AT_ONCE))
    while size := file.readinto(piece):  # type: ignore[attr-defined]
        total += _sum_of_words(piece[:size])
    return stored == _as_word(total + file.tell())  # the length counts too, since zeros add nothing


def _sum_of_words(data: memoryview) -> int:
    """A plain sum finds what a crash or a disk does to a file, ten times faster than a CRC."""
    whole_words = len(data) // _WORD
    rest = int.from_bytes(data[whole_words * _WORD :], "little")
    return int(np.frombuffer(data, "<u8", whole_words).sum()) + rest


def _as_word(number: int) -> bytes:
    return (number % (1 << 8 * _WORD)).to_bytes(_WORD, "little")


def _aligned(offset: int) -> int:
    return math.ceil(offset / _ALIGNMENT) * _ALIGNMENT
