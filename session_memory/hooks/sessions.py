"""What the hooks and the MCP server tell each other: which session a client is in, and what that session was given.

The files are in the cache, and hold only ids.
"""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from session_memory.domain.event import derived_id
from session_memory.system.files import replace_file
from session_memory.system.settings import cache_folder

# A session's two lists of ids: what it has been given, and what was recorded just before it began.
GIVEN = ".given"
BEFORE = ".before"

# These run one session in a process, and start a new one at /clear without telling their server.
_ONE_SESSION_A_PROCESS = ("claude-code", "gemini")
_log = logging.getLogger(__name__)


def hooks_folder(workspace: Path) -> Path:
    """Return the folder of the files that hooks share with servers. It may not exist yet."""
    return cache_folder(workspace) / "hooks"


def announce(workspace: Path, client: str, session: str, client_process: str) -> None:
    """Tell a client's server which session the client is in. Without a process's id, the client is our parent."""
    if client not in _ONE_SESSION_A_PROCESS:
        return
    named = os.environ.get("CLAUDE_PID", "") if client == "claude-code" else client_process
    process = int(named) if named.isdecimal() else os.getppid()
    try:
        _make_folder(workspace)
        replace_file(_process_file(workspace, client, process), session.encode(), durable=False)
    except OSError as error:
        _log.debug("The session was not announced: %s", error)


def announced(workspace: Path, client_name: str, since: float) -> str | None:
    """Return the session that a hook of this server's client last announced, if that was after `since`."""
    for client in _ONE_SESSION_A_PROCESS:
        if not client_name.startswith(client):
            continue
        path = _process_file(workspace, client, os.getppid())
        try:
            if path.stat().st_mtime >= since:
                return path.read_text(encoding="utf-8", errors="replace")
        except OSError as error:
            _log.debug("No hook has announced a session: %s", error)
    return None


def held_ids(workspace: Path, session: str | None, which: str = GIVEN) -> set[str]:
    """Return the ids in one of a session's lists."""
    path = _list_file(workspace, session, which)
    return set(path.read_text(encoding="ascii", errors="replace").split()) if path.exists() else set()


def hold(workspace: Path, session: str | None, ids: Iterable[str], *, afresh: bool = False, which: str = GIVEN) -> None:
    """Add ids to one of a session's lists, or with `afresh`, make them the whole list."""
    _make_folder(workspace)
    with _list_file(workspace, session, which).open("w" if afresh else "a", encoding="ascii") as file:
        file.write("".join(f"{id}\n" for id in ids))


def hold_if_hooked(workspace: Path, session: str, ids: Iterable[str]) -> None:
    """Do as `hold` does for a server's reply, if a hook has briefed the session. A failure only costs a repeat."""
    try:
        if _list_file(workspace, session, GIVEN).exists():
            hold(workspace, session, ids)
    except OSError as error:
        _log.debug("What a session was given was not noted: %s", error)


def _list_file(workspace: Path, session: str | None, suffix: str) -> Path:
    """A client's id may be any text, so the name is a hash of it."""
    return hooks_folder(workspace) / f"{derived_id(session)}{suffix}"


def _make_folder(workspace: Path) -> None:
    cache_folder(workspace).mkdir(mode=0o700, parents=True, exist_ok=True)
    hooks_folder(workspace).mkdir(exist_ok=True)


def _process_file(workspace: Path, client: str, process: int) -> Path:
    return hooks_folder(workspace) / f"{client}-{process}.session"
