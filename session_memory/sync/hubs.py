"""From the user's setting to their hub. Its library is an optional extra, so it is loaded only here, on first need."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from session_memory.domain.errors import InputError
from session_memory.sync.remote import Remote
from session_memory.system.settings import hub_url

if TYPE_CHECKING:
    from session_memory.sync.postgres.admin import PostgresAdmin


def required_url() -> str:
    """Return the hub's URL, or raise `InputError` if none is set."""
    url = hub_url()
    if not url:
        raise InputError("SESSION_MEMORY_HUB: not set. Set it to the hub's postgresql:// URL.")
    return url.strip()


def connect(url: str, *, listen: bool = False) -> AbstractContextManager[Remote]:
    """Connect for the length of a `with` block. Only with `listen` does the hub send word of new entries."""
    from session_memory.sync.postgres.remote import open_remote  # noqa: PLC0415

    return open_remote(url, listen=listen)


def admin(url: str) -> "PostgresAdmin":
    """Return what the hub's owner looks after it with."""
    from session_memory.sync.postgres.admin import PostgresAdmin  # noqa: PLC0415

    return PostgresAdmin(url)
