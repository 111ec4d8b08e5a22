"""Vectors on disk, by model and content, shared by every process so that no text is embedded twice."""

import contextlib
import logging
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from session_memory.catalog.columns import name_key

# Stays under the 999 parameters that older versions of SQLite allow in a statement.
_KEYS_A_STATEMENT = 500
# A call may be waiting, and it can do without the cache, so another process's write is not waited for long.
_BUSY_SECONDS = 2

# SQLite's result codes. The low byte of a detailed code is the general one.
_GENERAL_CODE = 0xFF
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_REMOVED = (sqlite3.SQLITE_READONLY_DBMOVED, sqlite3.SQLITE_IOERR_DELETE_NOENT)

_log = logging.getLogger(__name__)


class VectorCache:
    """One model's vectors, by the key of the content. Whatever goes wrong with its file costs time, never an answer.

    One thread at a time may use it. Its owner calls `close`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._warned = False
        self._database: sqlite3.Connection | None = None
        self._opened_as: tuple[int, int | None] | None = None

    @classmethod
    def of_model(cls, folder: Path, model_key: str) -> "VectorCache":
        """Return the cache that a folder keeps for one model."""
        return cls(folder / f"vectors-{name_key(model_key)}.db")

    def get(self, keys: Sequence[int]) -> dict[int, bytes]:
        """Return the vectors of those keys that the cache holds."""
        found: dict[int, bytes] = {}
        with self._failures_logged(), self._open() as database:
            for start in range(0, len(keys), _KEYS_A_STATEMENT):
                batch = keys[start : start + _KEYS_A_STATEMENT]
                placeholders = ",".join("?" for _ in batch)
                found.update(database.execute(f"SELECT * FROM vectors WHERE key IN ({placeholders})", batch))
        return found

    def put(self, vectors: Mapping[int, bytes]) -> None:
        """Store vectors under their keys, if the file can be written."""
        with self._failures_logged(), self._open() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())

    def keep_only(self, keys: set[int]) -> None:
        """Erase the vectors of all other keys. If that fails the file is deleted, since they must not stay."""
        try:
            with self._open() as database:
                database.execute("PRAGMA secure_delete = ON")
                stored = database.execute("SELECT key FROM vectors").fetchall()
                unwanted = [(key,) for (key,) in stored if key not in keys]
                database.executemany("DELETE FROM vectors WHERE key = ?", unwanted)
        except sqlite3.ProgrammingError:  # a bug of ours, and no fault of the file
            raise
        except sqlite3.DatabaseError as error:
            level = logging.DEBUG if self._is_another_process(error) else logging.WARNING
            _log.log(level, "The vector cache %s could not be cleaned and will be rebuilt (%s).", self.path, error)
            self.path.unlink(missing_ok=True)

    def close(self) -> None:
        """Close the file. The next use opens it again."""
        if self._database:
            self._database.close()
        self._database = None

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """Run one transaction. The file stays open for the next, since opening costs more than a record's write."""
        try:
            if self._database is None or self._opened_as != self._identity():
                self._connect()
            assert self._database
            with self._database:
                yield self._database
        except BaseException:
            self.close()
            raise

    def _connect(self) -> None:
        self.close()
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._database = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, check_same_thread=False)
        self._opened_as = self._identity()
        self._database.execute("PRAGMA synchronous = OFF")
        self._database.execute("CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, passages BLOB)")

    def _identity(self) -> tuple[int, int | None]:
        """The file may be deleted at any moment, and a forked process must not use its parent's connection."""
        try:
            return os.getpid(), self.path.stat().st_ino
        except FileNotFoundError:
            return os.getpid(), None

    @contextlib.contextmanager
    def _failures_logged(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:  # a bug of ours, and no fault of the file
            raise
        except sqlite3.DatabaseError as error:
            if _result_code(error) & _GENERAL_CODE in _DAMAGED:
                self._delete_damaged(error)
            elif self._is_another_process(error):
                _log.debug("The vector cache %s is busy or was removed.", self.path, exc_info=True)
            else:
                self._warn_unusable(error)
        except OSError as error:
            self._warn_unusable(error)

    def _is_another_process(self, error: sqlite3.DatabaseError) -> bool:
        """Tell whether the error only means that another process is writing the file, or has removed it."""
        code = _result_code(error)
        return code & _GENERAL_CODE == sqlite3.SQLITE_BUSY or code in _REMOVED or not self.path.parent.exists()

    def _delete_damaged(self, cause: sqlite3.DatabaseError) -> None:
        try:
            self.path.unlink(missing_ok=True)
        except OSError as error:
            self._warn_unusable(error)
        else:
            _log.warning("The vector cache %s is damaged and will be rebuilt (%s).", self.path, cause)

    def _warn_unusable(self, error: Exception) -> None:
        # A full disk or a read-only folder fails every call, and one warning is enough.
        level = logging.DEBUG if self._warned else logging.WARNING
        _log.log(level, "The vector cache %s cannot be used, so texts are embedded again (%s).", self.path, error)
        self._warned = True


def _result_code(error: sqlite3.DatabaseError) -> int:
    # An error that Python's own module raises has no code.
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
