"""The `Remote` for a hub in PostgreSQL: the SQL that an exchange runs."""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

import psycopg

from session_memory.domain.errors import AccessError
from session_memory.domain.event import Event
from session_memory.sync.postgres import connection, schema
from session_memory.sync.postgres.database import Database
from session_memory.sync.postgres.rows import HubRow, from_row, to_row
from session_memory.sync.remote import Identity, Listed, Listing

_FETCHED_AT_ONCE = 1_000  # entries, so that a pull of any length fits in memory

_IDENTIFY = f"""SELECT name, role, coalesce(projects, '{{}}'), {schema.CHECKS_AMENDMENTS}
    FROM (SELECT) AS always LEFT JOIN session_memory.me ON true"""
# A client trims the white space around a kind, so any such spelling would pass for an amendment here.
_IS_AMENDMENT = "(strpos(kind, 'amendment') > 0 AND kind ~ '^[^a-z]*amendment[^a-z]*$')"
# The owner can read every row, but its servers take only the private entries that came through one of them.
_WANTED = """NOT erased AND (at >= %(oldest)s OR supersedes <> '{}' OR retracts <> '{}')
    AND (scope <> 'user' OR %(private)s AND (%(is_member)s OR pushed_by !~ '^session_memory_[0-9a-f]{16}$'))"""
# A private change to an entry that a machine holds is wanted there, however that entry came.
_CHANGES = "CASE WHEN scope = 'user' AND (%(private)s OR kind = 'retraction') THEN supersedes || retracts END"
# The columns of `Listed`. `amends` is the target of an amendment that the hub has checked.
_LIST = f"""SELECT id, {_WANTED} AND NOT {_IS_AMENDMENT},
    CASE WHEN NOT {_IS_AMENDMENT} THEN {_CHANGES} WHEN amends IS NOT NULL AND NOT erased THEN ARRAY[amends] END,
    CASE WHEN amends IS NOT NULL THEN details #>> '{{extra,amends,supersededBy}}' END,
    scope = 'user', content = 'Forgotten' AND kind <> 'retraction', {_IS_AMENDMENT} AND amends IS NULL"""
_ENTRIES = "session_memory.entries"
_ENTRIES_OF_OLD_HUB = "session_memory.entries, (SELECT NULL::text AS amends) AS unchecked"
# A snapshot knows which transactions it did not see, so one that commits late is not skipped, as by a counter.
_SINCE_CURSOR = """transaction >= pg_snapshot_xmin(%(cursor)s::pg_snapshot)
    AND NOT pg_visible_in_snapshot(transaction, %(cursor)s::pg_snapshot)"""
_FETCH = """SELECT id, at, kind, actor, scope, project, supersedes::text[], retracts::text[], purged, content,
    details::text FROM session_memory.entries WHERE id = ANY(%s) AND NOT erased ORDER BY position"""
# One statement, so that the hub takes no lock before it has the whole batch: a connection may be cut off at any byte.
_INSERT = """INSERT INTO session_memory.entries
    (id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details)
    SELECT id, at, kind, actor, scope, project, supersedes, retracts, purged, content, details::jsonb
    FROM json_to_recordset(%s) AS batch (id text, at timestamptz, kind text, actor text, scope text, project text,
        supersedes text[], retracts text[], purged boolean, content text, details text)"""


class PostgresRemote:
    """One connection to the hub. sync/remote.py says what each method promises."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._member: str | None = None
        self._may_amend = False

    def turn(self) -> contextlib.AbstractContextManager[None]:
        """Do nothing, since any number of processes may sync at once."""
        return contextlib.nullcontext()

    def identify(self) -> Identity:
        """Ask the database whose login this is."""
        (row,) = self._database.execute(_IDENTIFY).fetchall()
        identity = Identity(*row)
        if not identity.member and not schema.is_owner(self._database):
            raise AccessError("hub: this login is not a member. Ask the hub's owner for `hub add-member`.")
        self._member = identity.member
        self._may_amend = identity.may_amend
        return identity

    def list_entries(self, cursor: str | None, *, oldest: date | None, private: bool) -> Listing:
        """List the rows that the policies let this login read. The cursor is a snapshot of the database."""
        # Taken before the listing: what commits in between is listed twice, which does no harm.
        ((next_cursor,),) = self._database.execute("SELECT pg_current_snapshot()::text")
        condition = _SINCE_CURSOR if cursor else "true"
        table = _ENTRIES if self._may_amend else _ENTRIES_OF_OLD_HUB
        query = f"{_LIST} FROM {table} WHERE {condition} ORDER BY position"
        values = {
            "cursor": cursor,
            "oldest": str(oldest) if oldest else "-infinity",
            "private": private,
            "is_member": bool(self._member),
        }
        rows = self._database.execute(query, values, prepare=False).fetchall()
        entries = [Listed(id, wanted, changes or (), *rest) for id, wanted, changes, *rest in rows]

        own_ids = []
        if not cursor:
            own_ids = [id for (id,) in self._database.execute("SELECT id FROM session_memory.my_ids")]
        return Listing(entries, own_ids, next_cursor)

    def fetch(self, ids: Sequence[str]) -> Iterator[Event | None]:
        """Read whole entries, except those that were erased since they were listed."""
        for start in range(0, len(ids), _FETCHED_AT_ONCE):
            some = ids[start : start + _FETCHED_AT_ONCE]
            for row in self._database.execute(_FETCH, [some], prepare=False).fetchall():
                yield from_row(HubRow(*row), self._member)

    def push(self, events: Sequence[Event], private_links: Mapping[str, Sequence[str]]) -> dict[str, str]:
        """Insert the batch in one transaction, or if that is refused, each entry by itself to find out which."""
        rows = [to_row(event, self._member, private_links[event.id]) for event in events]
        if not rows or self._try_to_insert(rows) is None:
            return {}
        refused = {}
        for row in rows:
            error = self._try_to_insert([row])
            if isinstance(error, psycopg.errors.UniqueViolation):
                if not self._can_read(row.id):  # else another process of this workspace was faster
                    refused[row.id] = "id: another member has an entry with this id"
            elif error:
                refused[row.id] = connection.reason_of(error)
        return refused

    def fill_stub(self, event: Event) -> bool:
        """Call the hub's function for it, since no member may update a row."""
        row = to_row(event, self._member, ())
        statement = "SELECT session_memory.fill_stub(%s, %s, %s::jsonb)"
        try:
            ((is_filled,),) = self._database.execute(statement, [row.id, row.content, row.details])
        except (psycopg.IntegrityError, psycopg.DataError):  # a text that the hub cannot hold must block nothing else
            return False
        return bool(is_filled)

    def carry_out_purges(self, summaries: Sequence[Event]) -> None:
        """Do nothing, since the hub's trigger did it all when the marker came."""

    def has_entry_by(self, id: str, actor: str | None) -> bool:
        """Look for a row with this id and author."""
        query = "SELECT FROM session_memory.entries WHERE id = %s AND actor IS NOT DISTINCT FROM %s"
        return bool(self._database.execute(query, [id, actor]).rowcount)

    def may_change(self, event: Event, id: str, held: Event | None) -> bool:
        """Say yes, since this hub takes no link that it has not checked."""
        return True

    def report(self) -> dict[str, Any]:
        """Return nothing, since what this hub has taken is there for all to read."""
        return {}

    def wait_for_news(self, seconds: float) -> bool:
        """Wait for the notification that the hub's trigger sends at every insert."""
        return bool(list(self._database.notifies(timeout=seconds, stop_after=1)))

    def _can_read(self, id: str) -> bool:
        return bool(self._database.execute("SELECT FROM session_memory.entries WHERE id = %s", [id]).rowcount)

    def _try_to_insert(self, rows: Sequence[HubRow]) -> psycopg.Error | None:
        """Insert all or none, and return the hub's refusal if there is one."""
        batch = json.dumps([row._asdict() for row in rows], default=str, ensure_ascii=False)
        while True:
            try:
                self._database.execute(_INSERT, [batch])
            except psycopg.errors.DeadlockDetected:
                continue  # the other side of the deadlock went ahead, so the next try gets further
            except (psycopg.errors.InsufficientPrivilege, psycopg.IntegrityError, psycopg.DataError) as error:
                return error
            return None


@contextlib.contextmanager
def open_remote(url: str, *, listen: bool) -> Iterator[PostgresRemote]:
    """Connect to a hub whose tables are of this program's version, for the length of the block."""
    with connection.connect(url) as database:
        if listen:
            database.execute("LISTEN session_memory")
        schema.check(database)
        yield PostgresRemote(database)
