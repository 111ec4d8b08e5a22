"""From the user's setting to their hub. Its library is an optional extra, so it is loaded only here, on first need."""

from contextlib import AbstractContextManager
from pathlib import Path

from session_memory.domain.errors import InputError
from session_memory.sync.remote import Admin, Remote
from session_memory.system.settings import hub_url


def required_url() -> str:
    """Return the hub's URL or ARN, or raise `InputError` if none is set."""
    url = hub_url()
    if not url:
        raise InputError(
            "SESSION_MEMORY_HUB: not set. Set it to the hub's postgresql:// URL, or to the ARN of an AgentCore memory."
        )
    return url.strip()


def connect(url: str, workspace: Path, *, listen: bool = False) -> AbstractContextManager[Remote]:
    """Connect a workspace for the length of a `with` block. Only with `listen` does word of new entries come."""
    if _is_arn(url):
        from session_memory.sync.agentcore.remote import open_remote as open_agentcore  # noqa: PLC0415

        return open_agentcore(url.strip(), workspace, listen=listen)
    from session_memory.sync.postgres.remote import open_remote  # noqa: PLC0415

    return open_remote(url, listen=listen)


def admin(url: str) -> Admin:
    """Return what the hub's owner looks after it with."""
    if _is_arn(url):
        from session_memory.sync.agentcore.admin import AgentCoreAdmin  # noqa: PLC0415

        return AgentCoreAdmin(url)
    from session_memory.sync.postgres.admin import PostgresAdmin  # noqa: PLC0415

    return PostgresAdmin(url)


def _is_arn(url: str) -> bool:
    return url.strip().lower().startswith("arn:")
