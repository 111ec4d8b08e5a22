"""Connecting to the hub. Its failures come out as our errors, without the password."""

import contextlib
from collections.abc import Iterator
from typing import Any

from session_memory.domain.errors import AccessError, InputError, SessionMemoryError, StorageError
from session_memory.system.settings import setting

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError:
    raise SessionMemoryError("SESSION_MEMORY_HUB: a hub needs session-memory's `hub` extra. Install that.") from None

Database = psycopg.Connection[tuple[Any, ...]]

# A laptop that changed networks finds out within a minute that its connection is gone.
_DEFAULTS: dict[str, Any] = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "tcp_user_timeout": 60_000,
}


def required_url() -> str:
    if url := setting("SESSION_MEMORY_HUB"):
        return url.strip()
    raise InputError("SESSION_MEMORY_HUB: not set. Set it to the hub's postgresql:// URL.")


def parameters(url: str) -> dict[str, Any]:
    try:
        found = conninfo_to_dict(url.strip())
        # An unescaped @ or / in the password makes its parts the host or the database, which errors would repeat.
        if "@" in f"{found.get('host')}{found.get('dbname')}" or not set(str(found.get("port", ""))) <= {
            *"0123456789,"
        }:
            raise ValueError
    except (psycopg.Error, ValueError):
        raise InputError(
            "SESSION_MEMORY_HUB: not a URL such as postgresql://user:password@host/database. "
            "In a password, write @ as %40, / as %2F and % as %25."
        ) from None
    return found


def open_database(url: str) -> Database:
    """Call inside `failures`."""
    return psycopg.connect(**(_DEFAULTS | parameters(url)), autocommit=True, client_encoding="utf8")


@contextlib.contextmanager
def failures(url: str) -> Iterator[None]:
    try:
        yield
    except (psycopg.errors.UndefinedTable, psycopg.errors.InvalidSchemaName):
        raise StorageError("hub: this database has no hub yet. Have its owner run `session-memory hub init`.") from None
    except psycopg.Error as error:
        message = " ".join((error.diag.message_primary or str(error)).split())
        if password := parameters(url).get("password"):
            message = message.replace(password, "***")
        if isinstance(error, psycopg.errors.InsufficientPrivilege):
            raise AccessError(f"hub: {message}. This needs the URL of the hub's owner, who can create roles.") from None
        raise StorageError(f"hub: {message[:300]}") from None


@contextlib.contextmanager
def connect(url: str) -> Iterator[Database]:
    with failures(url), open_database(url) as database:
        yield database
