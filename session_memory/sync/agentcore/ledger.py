"""What a workspace knows the hub to hold, in its cache folder. It holds no text, and a full listing brings it back.

Without it, every new session would list the whole hub, and would send again what is sent but not yet listed.
"""

import contextlib
import json
import logging
import secrets
import sqlite3
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from session_memory.domain.errors import StorageError
from session_memory.sync.agentcore.mapping import Part, Version
from session_memory.sync.agentcore.outline import Outline

# A version is in `outlines` once all of its parts are in `records`, and have made a valid entry.
_TABLES = """
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS records (
    id TEXT PRIMARY KEY, entry, namespace, digest, part, parts, since, is_listed, missed_at
);
CREATE INDEX IF NOT EXISTS records_by_version ON records (entry, namespace, digest);
CREATE INDEX IF NOT EXISTS unlisted ON records (entry) WHERE NOT is_listed;
CREATE TABLE IF NOT EXISTS outlines (
    position INTEGER PRIMARY KEY AUTOINCREMENT, entry, namespace, digest, purged, outline,
    UNIQUE (entry, namespace, digest)
);
CREATE INDEX IF NOT EXISTS markers ON outlines (entry) WHERE purged;
CREATE TABLE IF NOT EXISTS names (position INTEGER REFERENCES outlines ON DELETE CASCADE, named);
CREATE INDEX IF NOT EXISTS names_by_position ON names (position);
CREATE INDEX IF NOT EXISTS names_by_named ON names (named);
CREATE TABLE IF NOT EXISTS incomplete (entry, namespace, digest, PRIMARY KEY (entry, namespace, digest));
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value);
"""
_GIVEN = "(SELECT value FROM json_each(?))"  # a list of any length as one parameter
_IS_VERSION = "entry = ? AND namespace = ? AND digest = ?"
_EPOCH = "epoch"
_EPOCH_BYTES = 8
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_log = logging.getLogger(__name__)


class Known(NamedTuple):
    """A record that the hub holds, as far as we know."""

    id: str
    version: Version
    part: int
    parts: int
    since: float  # when we sent it, or first saw it
    is_listed: bool
    missed_at: float | None  # since when whole listings have lacked it


class Ledger:
    """The records and entries of one hub. Changes are kept by `save`, and when its `with` block ends."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        if not self.epoch:
            self.start_epoch()

    def save(self) -> None:
        """Keep what was changed, even if the process dies."""
        self._database.commit()

    def note(self, name: str) -> Any:
        """Return what `set_note` was last given under a name, or None."""
        row = self._database.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else None

    def set_note(self, name: str, value: object) -> None:
        """Keep a JSON value."""
        self._database.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, json.dumps(value)])

    @property
    def epoch(self) -> str:
        """A name that stays the same for as long as the ledger only grows, but for purges."""
        return str(self.note(_EPOCH) or "")

    def start_epoch(self) -> None:
        """Note that the hub has lost something, so that every exchange compares all ids again."""
        self.set_note(_EPOCH, secrets.token_hex(_EPOCH_BYTES))

    def add_record(self, id: str, part: Part, *, is_listed: bool) -> None:
        """Note a record that was sent or listed."""
        values = [id, *part.version, part.number, part.parts, time.time(), is_listed]
        self._database.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)", values)
        if not self.outline(part.version):
            self._database.execute("INSERT OR IGNORE INTO incomplete VALUES (?, ?, ?)", part.version)

    def mark_listed(self, id: str) -> None:
        """Note that a known record has shown in a listing."""
        self._database.execute("UPDATE records SET is_listed = true, missed_at = NULL WHERE id = ?", [id])

    def mark_missed(self, id: str, at: float) -> None:
        """Note that a whole listing has lacked a record."""
        self._database.execute("UPDATE records SET missed_at = ? WHERE id = ?", [at, id])

    def remove_record(self, record: Known) -> bool:
        """Note that a record is gone, and say whether a whole version has gone with it."""
        self._database.execute("DELETE FROM records WHERE id = ?", [record.id])
        others = self.records_of(record.version)
        if any(other.part == record.part for other in others):
            return False
        was_whole = self._database.execute(f"DELETE FROM outlines WHERE {_IS_VERSION}", record.version).rowcount > 0
        self._database.execute(f"DELETE FROM incomplete WHERE {_IS_VERSION}", record.version)
        if others:
            self._database.execute("INSERT INTO incomplete VALUES (?, ?, ?)", record.version)
        return was_whole

    def record(self, id: str) -> Known | None:
        """Return the record with this id."""
        return next(iter(self._records("id = ?", id)), None)

    def records_of(self, version: Version) -> list[Known]:
        """Return a version's records, with any duplicates."""
        return self._records(_IS_VERSION, *version)

    def records_of_entries(self, ids: Collection[str]) -> list[Known]:
        """Return the records of all versions of some entries."""
        return self._records(f"entry IN {_GIVEN}", _as_list(ids))

    def records_under(self, path: str) -> list[Known]:
        """Return the records of a namespace, or of all that start alike."""
        return self._records("substr(namespace, 1, ?) = ?", len(path), path)

    def count_by_namespace(self) -> dict[str, int]:
        """Count the records of each namespace that has some."""
        return dict(self._database.execute("SELECT namespace, count(*) FROM records GROUP BY namespace"))

    def count_unlisted(self) -> int:
        """Count the entries that we have sent, and that no listing has shown yet."""
        (count,) = self._database.execute("SELECT count(DISTINCT entry) FROM records WHERE NOT is_listed").fetchone()
        return int(count)

    def incomplete(self) -> list[Version]:
        """Return the versions that lack a part, or whose parts make no valid entry."""
        return [Version(*row) for row in self._database.execute("SELECT * FROM incomplete")]

    def add_outline(self, outline: Outline) -> None:
        """Note that a version is whole and valid."""
        values = [*outline.version, outline.purged, json.dumps(outline)]
        position = self._database.execute(
            "INSERT OR REPLACE INTO outlines VALUES (NULL, ?, ?, ?, ?, ?)", values
        ).lastrowid
        self._database.executemany("INSERT INTO names VALUES (?, ?)", [(position, id) for id in outline.named])
        self._database.execute(f"DELETE FROM incomplete WHERE {_IS_VERSION}", outline.version)

    def outline(self, version: Version) -> Outline | None:
        """Return a version's outline, if it is whole and valid."""
        return next(iter(self._outlines(_IS_VERSION, *version)), None)

    def entries(self, ids: Collection[str]) -> dict[str, Outline]:
        """Return, for those of some ids that the hub holds, the version that counts."""
        return _that_count(self._outlines(f"entry IN {_GIVEN}", _as_list(ids)))

    def entries_after(self, position: int) -> dict[str, Outline]:
        """Return the same for the ids that have got a version since `position` was the last."""
        return _that_count(self._outlines("entry IN (SELECT entry FROM outlines WHERE position > ?)", position))

    def last_position(self) -> int:
        """Return a number that grows with each new version."""
        (position,) = self._database.execute("SELECT coalesce(max(position), 0) FROM outlines").fetchone()
        return int(position)

    def naming(self, ids: Collection[str]) -> list[Outline]:
        """Return the versions that change, rest on or lead to one of these entries."""
        return self._outlines(f"position IN (SELECT position FROM names WHERE named IN {_GIVEN})", _as_list(ids))

    def markers(self) -> list[Outline]:
        """Return the retractions that mark a purge."""
        return self._outlines("purged")

    def rivals(self) -> list[Outline]:
        """Return all versions of the entries that have more than one."""
        return self._outlines("entry IN (SELECT entry FROM outlines GROUP BY entry HAVING count(*) > 1)")

    def _records(self, condition: str, *values: object) -> list[Known]:
        rows = self._database.execute(f"SELECT * FROM records WHERE {condition}", values)
        return [Known(id, Version(entry, namespace, digest), *rest) for id, entry, namespace, digest, *rest in rows]

    def _outlines(self, condition: str, *values: object) -> list[Outline]:
        rows = self._database.execute(f"SELECT outline FROM outlines WHERE {condition}", values)
        return [Outline(*json.loads(outline)) for (outline,) in rows]


@contextlib.contextmanager
def open_ledger(path: Path) -> Iterator[Ledger]:
    """Hold a ledger for the length of the block. Other processes wait, so that no two send the same entry."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with filelock.FileLock(path.with_suffix(".lock")), contextlib.closing(_connect(path)) as database:
            try:
                yield Ledger(database)
            finally:
                database.commit()  # what was sent before a failure is on the hub all the same
    except sqlite3.DatabaseError as error:
        if _is_damaged(error):
            path.unlink(missing_ok=True)
        raise StorageError(f"hub: the ledger {path} cannot be used ({error}). Sync again.") from error


def _connect(path: Path) -> sqlite3.Connection:
    try:
        return _with_tables(path)
    except sqlite3.DatabaseError as error:
        if not _is_damaged(error):
            raise
        _log.warning("The ledger %s is damaged and will be rebuilt (%s).", path, error)
        path.unlink()
        return _with_tables(path)


def _with_tables(path: Path) -> sqlite3.Connection:
    with contextlib.ExitStack() as on_failure:
        database = on_failure.enter_context(contextlib.closing(sqlite3.connect(path)))
        database.executescript(_TABLES)
        on_failure.pop_all()
    return database


def _is_damaged(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorcode", None) in _DAMAGED


def _that_count(outlines: list[Outline]) -> dict[str, Outline]:
    """Of several versions of an id, the last one stays."""
    return {outline.id: outline for outline in sorted(outlines, key=Outline.rank, reverse=True)}


def _as_list(ids: Collection[str]) -> str:
    return json.dumps(list(ids))
