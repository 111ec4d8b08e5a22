"""Creating and migrating the hub's tables. Version N is made by `schema_N.sql` from the one before.

A client refuses any version but its own. So what older clients can live with, as amendments.sql, leaves the version be.
"""

from importlib.resources import files

from session_memory.domain.errors import AccessError, StorageError
from session_memory.sync.postgres.database import Database

VERSION = 1
# A condition in SQL: whether amendments.sql has been applied.
CHECKS_AMENDMENTS = """EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = 'session_memory.entries'::regclass AND attname = 'amends')"""
_OLDEST_SERVER = 150_000  # PostgreSQL 15, as the server spells its version


def migrate(database: Database) -> None:
    """Create the hub's tables, or bring them up to this version, all or nothing."""
    encoding = database.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        raise StorageError(f"hub: the database's encoding is {encoding}. Create one with ENCODING 'UTF8'.")
    if database.info.server_version < _OLDEST_SERVER:
        raise StorageError("hub: it needs PostgreSQL 15 or later.")
    with database.transaction():
        database.execute("SELECT pg_advisory_xact_lock(hashtext('session_memory'))")
        exists = database.execute("SELECT FROM pg_namespace WHERE nspname = 'session_memory'").rowcount
        if exists and not is_owner(database):
            raise AccessError("hub: this needs the URL of the hub's owner.")
        current = _version(database) if exists else 0
        for version in range(current + 1, VERSION + 1):
            _run(database, f"schema_{version}.sql")
            database.execute("UPDATE session_memory.hub SET version = %s", [version])
        check(database)  # a later release's functions must not be replaced by ours
        _run(database, "repairs.sql")
        if not database.execute(f"SELECT WHERE {CHECKS_AMENDMENTS}").rowcount:
            _run(database, "amendments.sql")


def check(database: Database) -> None:
    """Raise `StorageError` unless the hub's tables are of this program's version."""
    found = _version(database)
    if found != VERSION:
        remedy = "Upgrade session-memory" if found > VERSION else "Have its owner run `session-memory hub init`"
        raise StorageError(f"hub: its schema has version {found}, and this program's is {VERSION}. {remedy}.")


def is_owner(database: Database) -> bool:
    """Say whether this login is the hub's owner, who alone may add members."""
    return bool(database.execute("SELECT WHERE has_table_privilege('session_memory.members', 'INSERT')").rowcount)


def _run(database: Database, script: str) -> None:
    database.execute((files("session_memory.sync.postgres") / script).read_bytes())


def _version(database: Database) -> int:
    rows = database.execute("SELECT version FROM session_memory.hub").fetchall()
    return int(rows[0][0])
