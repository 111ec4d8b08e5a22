"""Connecting to the hub. Its failures come out as our errors, without the password."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from session_memory.domain.errors import AccessError, InputError, StorageError

Database = psycopg.Connection[tuple[Any, ...]]

# A laptop that changed networks finds out within a minute that its connection is gone.
_DEFAULTS: dict[str, Any] = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "tcp_user_timeout": 60_000,
}
_LONGEST_MESSAGE = 300  # a failed connection repeats its cause for every address that it tried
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
    return psycopg.connect(**(_DEFAULTS | parameters(url)), autocommit=True, client_encoding="utf8")


@contextlib.contextmanager
def failures(url: str) -> Iterator[None]:
    """Turn the database's errors in the block into ours."""
    try:
        yield
    except (psycopg.errors.UndefinedTable, psycopg.errors.InvalidSchemaName):
        raise StorageError("hub: this database has no hub yet. Have its owner run `session-memory hub init`.") from None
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
