"""Connecting to the hub. Its failures come out as our errors, without the password."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from session_memory.domain.errors import AccessError, InputError, StorageError
from session_memory.sync.postgres.database import Database, SilenceError
from session_memory.system.settings import HUB_TIMEOUT, hub_seconds

# A laptop that changed networks finds out within a minute that its idle connection is gone.
_DEFAULTS: dict[str, Any] = {
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "tcp_user_timeout": 60_000,
}
# The hub may never hear that we gave up on a connection. Unless it ends that session by itself, the locks of a
# half-done change block every later try, and each of those holds one more connection.
_HUBS_LIMITS = """SELECT set_config('idle_in_transaction_session_timeout', %(limit)s, false),
    set_config('lock_timeout', %(limit)s, false),
    set_config('tcp_keepalives_idle', '30', false),
    set_config('tcp_keepalives_interval', '10', false),
    set_config('tcp_user_timeout', '60000', false)"""
_HUBS_PATIENCE = 2  # times ours, so that it never ends a session that we still wait for
_LONGEST_MESSAGE = 300  # a failed connection repeats its cause for every address that it tried
_SILENCE_ADVICE = f"Try again once it is back. If it is only slow, raise {HUB_TIMEOUT}."
_NOT_A_URL = (
    "SESSION_MEMORY_HUB: not a URL such as postgresql://user:password@host/database. "
    "In a password, write @ as %40, / as %2F and % as %25."
)


def parameters(url: str) -> dict[str, Any]:
    """Take a URL apart, or raise an `InputError` that does not repeat it."""
    try:
        found = conninfo_to_dict(url.strip())
    except (psycopg.Error, ValueError):
        raise InputError(_NOT_A_URL) from None
    # An unescaped @ or / in the password makes its parts the host, port or database, which errors would repeat.
    has_stray_at = "@" in f"{found.get('host')}{found.get('dbname')}"
    has_valid_ports = re.fullmatch("[0-9,]*", str(found.get("port", "")))
    if has_stray_at or not has_valid_ports:
        raise InputError(_NOT_A_URL)
    return found


def open_database(url: str) -> Database:
    """Open a connection that the caller closes. Call it inside `failures`."""
    seconds = hub_seconds()
    options: dict[str, Any] = _DEFAULTS | {"connect_timeout": seconds} | parameters(url)
    database = Database.connect(**options, autocommit=True, client_encoding="utf8")
    database.seconds = seconds
    try:
        database.execute(_HUBS_LIMITS, {"limit": f"{_HUBS_PATIENCE * seconds}s"})
    except BaseException:
        database.close()
        raise
    return database


@contextlib.contextmanager
def failures(url: str) -> Iterator[None]:
    """Turn the database's errors in the block into ours."""
    try:
        yield
    except (psycopg.errors.UndefinedTable, psycopg.errors.InvalidSchemaName):
        raise StorageError("hub: this database has no hub yet. Have its owner run `session-memory hub init`.") from None
    except psycopg.errors.ConnectionTimeout:
        raise StorageError(f"hub: connecting timed out. {_SILENCE_ADVICE}") from None
    except SilenceError:
        raise StorageError(f"hub: timed out after {hub_seconds()} s without an answer. {_SILENCE_ADVICE}") from None
    except psycopg.Error as error:
        message = " ".join(reason_of(error).split())
        password = parameters(url).get("password")
        if password:
            message = message.replace(password, "***")
        if isinstance(error, psycopg.errors.InsufficientPrivilege):
            raise AccessError(f"hub: {message}. This needs the URL of the hub's owner, who can create roles.") from None
        raise StorageError(f"hub: {message[:_LONGEST_MESSAGE]}") from None


@contextlib.contextmanager
def connect(url: str) -> Iterator[Database]:
    """Connect for the length of the block, in which the database's errors become ours."""
    with failures(url), open_database(url) as database:
        yield database


def reason_of(error: psycopg.Error) -> str:
    """Return the server's own short message for an error, or else the client's."""
    return error.diag.message_primary or str(error)
