"""`audit/YYYY-MM-DD.jsonl`: who called what on which ids. It holds no content."""

import json
import logging
import threading
from collections.abc import Iterable

from session_memory.domain import times
from session_memory.domain.errors import StorageError
from session_memory.domain.event import ID
from session_memory.journal.workspace import Workspace

_ID_KEYS = ("id", "ids", "supersedes", "cites", "forgotten")
_log = logging.getLogger(__name__)


class Audit:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()

    def write(self, actor: str | None, tool: str | None, outcome: str, ids: Iterable[str] = ()) -> None:
        """The call has happened by now, so a failure here goes to the server's log and not to the caller."""
        now = times.now()
        line = {"time": now.isoformat(), "actor": actor, "tool": tool, "outcome": outcome, "ids": sorted(set(ids))}
        try:
            path = self._workspace.path(f"audit/{now:%Y-%m-%d}.jsonl")
            path.parent.mkdir(exist_ok=True)
            with self._lock, path.open("ab", buffering=0) as file:
                file.write(json.dumps(line).encode() + b"\n")
        except (OSError, StorageError) as error:
            _log.error("The audit log cannot be written (%s). The lost line: %s", error, json.dumps(line))


def ids_in(value: object, depth: int = 5) -> list[str]:
    """The ids among a call's arguments or in its reply. Only what has an id's shape, and only where ids belong."""
    if isinstance(value, str) and value.lstrip().startswith("["):  # a list that came as JSON text
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return []
    if isinstance(value, list) and depth:
        return [id for each in value if isinstance(each, dict) for id in ids_in(each, depth - 1)]
    if not isinstance(value, dict) or not depth:
        return []
    named = " ".join(str(value[key]).lower() for key in _ID_KEYS if key in value)
    words = "".join(each if each.isalnum() else " " for each in named).split()
    nested = (each for key, each in value.items() if key == "events" or not isinstance(each, str))
    return [*filter(ID.fullmatch, words), *(id for each in nested for id in ids_in(each, depth - 1))]
