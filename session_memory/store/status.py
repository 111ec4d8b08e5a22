"""How the memory stands: counts, the state of search, and what background jobs last reported."""

import contextlib
import json
import os
import shlex
import threading
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import numpy as np

from session_memory.catalog.selection import Filter
from session_memory.domain import times
from session_memory.domain.errors import InputError
from session_memory.journal.workspace import MEMORY_FILE
from session_memory.store import topics
from session_memory.store.lens import Lens
from session_memory.store.recent_view import NEWS_KINDS
from session_memory.store.store import Store
from session_memory.system.settings import read_object, setting

_LARGE_OVERVIEW = 4_000
_LARGE_TOPIC = 8_000  # what one reply holds by default


def status(store: Store, lens: Lens) -> dict[str, Any]:
    catalog, current, vectors = lens.catalog, lens.select(Filter(dated=True)), lens.index.vectors()
    index: dict[str, Any] = {"entries": int(lens.select(Filter()).sum()), "model": "off"}
    if vectors:
        index |= {"model": vectors.model.name, "backlog": int(lens.seen[vectors.missing()].sum())}
    elif lens.index.models.problem:
        index["model"] = "missing"
    found: dict[str, Any] = {
        "events": int((current & catalog.labelled("kind", *NEWS_KINDS)).sum()),
        "turns": int((current & catalog.labelled("kind", "turn")).sum()),
        "sessions": int(np.count_nonzero(np.unique(catalog["session"][current]))),
        "topics": len(topics.topic_files(store.workspace, lens)),
        "index": index,
    }
    if lens.is_owner:
        found["workspace"] = str(store.workspace.root)
        folder = f'"{store.workspace.root}"' if os.name == "nt" else shlex.quote(str(store.workspace.root))
        found["dashboard"] = f"session-memory --workspace {folder} dashboard"
        if report := read_report(store, "consolidation"):
            found["consolidation"] = report
        if setting("SESSION_MEMORY_HUB"):
            found["hub"] = _hub(read_report(store, "hub"))
    return found


def size_warnings(store: Store, lens: Lens) -> list[str]:
    sizes = [(MEMORY_FILE, len(topics.overview(store.workspace, lens)), _LARGE_OVERVIEW)]
    sizes += [(file.path, len(file.parts.shown()), _LARGE_TOPIC) for file in topics.topic_files(store.workspace, lens)]
    return [
        f"{name} has {size:,} characters, too large to load cheaply. Shorten or split it to under {most:,}."
        for name, size, most in sizes
        if size > most
    ]


def report_hub_error(store: Store, error: Exception) -> None:
    write_report(store, "hub", read_report(store, "hub") | {"error": str(error)[:300]})


def _hub(report: dict[str, Any]) -> dict[str, Any]:
    """The lag is how long ago this workspace and the hub last agreed."""
    if "lastSync" not in report:
        return {"lastSync": "never", **report}
    return {"lagSeconds": int((times.now() - datetime.fromisoformat(report["lastSync"])).total_seconds()), **report}


def read_report(store: Store, name: str) -> dict[str, Any]:
    try:
        return read_object(store.index.folder / f"{name}.json")
    except InputError:
        return {}


def write_report(store: Store, name: str, report: Mapping[str, Any]) -> None:
    """In the cache, where every process finds it. A report is only news, so losing one is no error."""
    path = store.index.folder / f"{name}.json"
    temporary = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.tmp")
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        temporary.write_text(json.dumps(report), encoding="utf-8")
        temporary.replace(path)
