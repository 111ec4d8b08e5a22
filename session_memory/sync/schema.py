"""Creating and migrating the hub's tables. Version N is made by `schema_N.sql` from the one before."""

from importlib.resources import files

from session_memory.domain.errors import AccessError, StorageError
from session_memory.sync.connection import Database

VERSION = 1


def migrate(database: Database) -> int:
    if (encoding := database.info.parameter_status("server_encoding")) != "UTF8":
        raise StorageError(f"hub: the database's encoding is {encoding}. Create one with ENCODING 'UTF8'.")
    if database.info.server_version < 150_000:
        raise StorageError("hub: it needs PostgreSQL 15 or later.")
    with database.transaction():
        database.execute("SELECT pg_advisory_xact_lock(hashtext('session_memory'))")
        exists = database.execute("SELECT FROM pg_namespace WHERE nspname = 'session_memory'").rowcount
        if exists and not is_owner(database):
            raise AccessError("hub: this needs the URL of the hub's owner.")
        for version in range(_version(database) + 1 if exists else 1, VERSION + 1):
            database.execute(files("session_memory.sync").joinpath(f"schema_{version}.sql").read_bytes())
            database.execute("UPDATE session_memory.hub SET version = %s", [version])
    check(database)
    return VERSION


def check(database: Database) -> None:
    if (found := _version(database)) != VERSION:
        remedy = "Upgrade session-memory" if found > VERSION else "Have its owner run `session-memory hub init`"
        raise StorageError(f"hub: its schema has version {found}, and this program's is {VERSION}. {remedy}.")


def is_owner(database: Database) -> bool:
    return bool(database.execute("SELECT WHERE has_table_privilege('session_memory.members', 'INSERT')").rowcount)


def _version(database: Database) -> int:
    return int(database.execute("SELECT version FROM session_memory.hub").fetchall()[0][0])
