"""Vectors on disk, by model and content, shared by every process so that no text is embedded twice."""

import contextlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from session_memory.catalog.catalog import text_key


class VectorCache:
    """Only a cache: whatever goes wrong with it costs time, never an answer."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @classmethod
    def of_model(cls, folder: Path, model_key: str) -> "VectorCache":
        return cls(folder / f"vectors-{text_key(model_key) & 0xFFFFFFFF:08x}.db")

    def get(self, keys: Sequence[int]) -> dict[int, bytes]:
        found: dict[int, bytes] = {}
        with contextlib.suppress(OSError, sqlite3.Error), self._open() as database:
            for start in range(0, len(keys), 500):
                some = keys[start : start + 500]
                found.update(
                    database.execute(f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(some))})", some)
                )
        return found

    def put(self, vectors: Mapping[int, bytes]) -> None:
        with contextlib.suppress(OSError, sqlite3.Error), self._open() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())

    def keep_only(self, keys: set[int]) -> None:
        try:
            with self._open() as database:
                database.execute("PRAGMA secure_delete = ON")
                stored = database.execute("SELECT key FROM vectors").fetchall()
                database.executemany("DELETE FROM vectors WHERE key = ?", [row for row in stored if row[0] not in keys])
        except sqlite3.Error:
            self._path.unlink(missing_ok=True)

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """Opened for each use, since the file may be deleted at any moment."""
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with contextlib.closing(sqlite3.connect(self._path, timeout=2)) as database, database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute("CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, passages BLOB)")
                yield database
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._path.unlink(missing_ok=True)
            raise
