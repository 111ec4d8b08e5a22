"""`audit/YYYY-MM-DD.jsonl`: who called what on which ids. It holds no content."""

import json
import logging
import re
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from session_memory.domain import times
from session_memory.domain.errors import StorageError
from session_memory.domain.event import ID
from session_memory.journal.workspace import Workspace

_ID_KEYS = ("id", "ids", "supersedes", "supersededBy", "cites", "forgotten")
_MAX_DEPTH = 5  # of lists and objects; a caller may nest its arguments without end
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")

_log = logging.getLogger(__name__)


class Audit:
    """The audit log of the workspace in the folder `root`. Threads may share one."""

    def __init__(self, root: Path) -> None:
        self._workspace = Workspace(root)
        self._lock = threading.Lock()

    def write(self, actor: str | None, tool: str | None, outcome: str, ids: Iterable[str] = ()) -> None:
        """Append a line about one call to today's file.

        The call has happened by now, so a failure here goes to the server's log and not to the caller.
        """
        now = times.now()
        record = {"time": now.isoformat(), "actor": actor, "tool": tool, "outcome": outcome, "ids": sorted(set(ids))}
        line = json.dumps(record)
        try:
            path = self._workspace.path(f"audit/{now:%Y-%m-%d}.jsonl")
            path.parent.mkdir(exist_ok=True)
            with self._lock, path.open("ab", buffering=0) as file:
                file.write(line.encode() + b"\n")
        except (OSError, StorageError) as error:
            _log.error("The audit log cannot be written (%s). The lost line: %s", error, line)


def ids_in(value: object, depth: int = _MAX_DEPTH) -> list[str]:
    """Return the ids among a call's arguments or in its reply, down to `depth` levels.

    It takes only what has an id's shape, and only where ids belong, so that no content reaches the log.
    """
    if depth == 0:
        return []
    if isinstance(value, str):
        value = _list_from_json(value)
    if isinstance(value, list):
        return _ids_in_list(value, depth)
    if isinstance(value, dict):
        return _ids_in_object(value, depth)
    return []


def _list_from_json(text: str) -> object:
    """Return the list that came as JSON text, or None if the text is something else."""
    if not text.lstrip().startswith("["):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _ids_in_list(items: list[Any], depth: int) -> list[str]:
    ids = []
    for item in items:
        if isinstance(item, dict):
            ids += ids_in(item, depth - 1)
    return ids


def _ids_in_object(fields: dict[str, Any], depth: int) -> list[str]:
    ids = []
    for key in _ID_KEYS:
        if key in fields:
            # As text, because ids may come as a list, as JSON or separated by commas.
            words = _LETTERS_AND_DIGITS.findall(str(fields[key]).lower())
            ids += [word for word in words if ID.fullmatch(word)]
    for key, value in fields.items():
        # A batch of events may come as JSON text. Any other text is content.
        if key == "events" or not isinstance(value, str):
            ids += ids_in(value, depth - 1)
    return ids
