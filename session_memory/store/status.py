"""How the memory stands: counts, the state of search, and what background jobs last reported."""

import os
import shlex
from datetime import datetime
from pathlib import Path
from typing import Any

from session_memory.domain import times
from session_memory.domain.event import LEARNED_KIND
from session_memory.domain.filter import LISTED_KINDS, Filter
from session_memory.store.view import View
from session_memory.system import reports
from session_memory.system.settings import hub_url


def status_of(view: View, workspace: Path) -> dict[str, Any]:
    """Return the counts of what the caller sees, and for the owner also the folder and the jobs' reports."""
    found: dict[str, Any] = {
        "events": view.count(Filter(LISTED_KINDS, dated=True)),
        "turns": view.count(Filter(("turn",), dated=True)),
        "sessions": view.browsing.count_sessions(),
        "topics": view.count_topics(),
        "index": {"entries": view.count(Filter()), **view.model_status()},
    }
    learned = view.count(Filter((LEARNED_KIND,)))
    if learned:
        found["learned"] = learned
    users = view.count_users()
    if users:
        found["users"] = users
    if not view.is_owner_or_admin:
        return found

    folder = f'"{workspace}"' if os.name == "nt" else shlex.quote(str(workspace))
    found["workspace"] = str(workspace)
    found["dashboard"] = f"session-memory --workspace {folder} dashboard"
    consolidation = reports.read_report(workspace, reports.CONSOLIDATION)
    if consolidation:
        found["consolidation"] = consolidation
    if hub_url():
        found["hub"] = _with_lag(reports.read_report(workspace, reports.HUB))
    return found


def _with_lag(report: dict[str, Any]) -> dict[str, Any]:
    """The lag is how long ago this workspace and the hub last agreed."""
    if "lastSync" not in report:
        return {"lastSync": "never", **report}
    lag = times.now() - datetime.fromisoformat(report["lastSync"])
    return {"lagSeconds": int(lag.total_seconds()), **report}
