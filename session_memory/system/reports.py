"""What a background job last did, kept in the workspace's cache folder so that `status` finds it in any process."""

import json
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from session_memory.domain.errors import InputError
from session_memory.system.files import replace_cached
from session_memory.system.settings import cache_folder, read_object

CONSOLIDATION = "consolidation"
HUB = "hub"
PURGE = "purge"  # names the ids of a purge until it has finished
WORKSPACE = "workspace"  # says that the folder was written to, or that it had to be made anew

_log = logging.getLogger(__name__)


def read_report(workspace: Path, job: str) -> dict[str, Any]:
    """Return a job's last report, which is empty if there is none."""
    path = cache_folder(workspace) / f"{job}.json"
    if not os.path.isfile(path):
        return {}
    try:
        return read_object(path)
    except InputError as error:
        _log.debug("A report was not read: %s", error)
        return {}


def write_report(workspace: Path, job: str, report: Mapping[str, Any]) -> None:
    """Replace a job's report. It is only news, so losing one is no error."""
    path = cache_folder(workspace) / f"{job}.json"
    try:
        replace_cached(path, json.dumps(report).encode())
    except OSError as error:
        _log.debug("A report was not written: %s", error)
