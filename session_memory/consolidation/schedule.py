"""When consolidation runs unasked: in the daemon, and after a session is saved."""

import logging
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

from session_memory.consolidation import backends, progress
from session_memory.consolidation.batch import waiting
from session_memory.consolidation.command import is_beneath_model
from session_memory.consolidation.llm import LanguageModel
from session_memory.consolidation.pasting import undo_command
from session_memory.consolidation.result import RunResult
from session_memory.consolidation.run import chosen_method, consolidate
from session_memory.domain import times
from session_memory.domain.errors import SessionMemoryError
from session_memory.domain.event import file_of
from session_memory.memory import Memory

_CHECK_SECONDS = 300  # runs are hours apart, so being minutes late costs nothing
_RETRY_SECONDS = 3_600  # after a failed run, since each try may be paid for
_BATCHES_UNASKED = 20  # a large import must not run up a bill in one go
_log = logging.getLogger(__name__)
_last_started: dict[Path, "subprocess.Popen[bytes]"] = {}  # by workspace


def is_due(memory: Memory, hours: float, sessions: int) -> bool:
    """Say whether the last run was this many hours ago, and at least this many sessions have entries waiting."""
    last = progress.last_run(memory.workspace)
    if last and timedelta(0) <= times.now() - last < timedelta(hours=hours):
        return False
    found = set()
    with memory.view() as view:
        for event in view.events(waiting(memory.workspace, view, chosen_method().kinds)):
            # By file too, so that a log with no sessions counts once a day.
            found.add((file_of(event), event.session))
            if len(found) >= sessions:
                return True
    return False


def keep_up(memory: Memory, hours: float, sessions: int) -> None:
    """Consolidate whenever that is due, and prune, until the process is interrupted. This is the daemon's work."""
    _log.info("Watching %s: consolidating after %g hours and %d sessions.", memory.workspace, hours, sessions)
    while True:
        pause = _CHECK_SECONDS
        try:
            # First, so that pruning set to delete takes nothing that was due.
            if is_due(memory, hours, sessions):
                result = _consolidate_unasked(memory)
                if result.errors:
                    pause = _RETRY_SECONDS
            pruned = memory.prune()
            if pruned:
                _log.info("Pruned %d day files.", len(pruned))
        except (SessionMemoryError, OSError) as error:
            _log.error("%s", error)
        time.sleep(pause)


def after_session(workspace: Path) -> None:
    """Start a run if the user has named a language model. The session is saved, so this raises nothing."""
    last = _last_started.get(workspace)
    if last and last.poll() is None:  # polling also clears away a run that has ended
        return
    try:
        if backends.configured() and not is_beneath_model():
            _last_started[workspace] = _start_run(workspace)
    except (SessionMemoryError, OSError) as error:
        _log.warning("Consolidation was not started: %s", error)


def _consolidate_unasked(memory: Memory) -> RunResult:
    method = chosen_method()
    most = _BATCHES_UNASKED if isinstance(method, LanguageModel) else None
    result = consolidate(memory, method, most=most)
    _log.info("Consolidated: %s", result.summary())
    for link in result.links:  # by ids alone, since no purge reaches the log
        undo = undo_command(link, memory.workspace)
        _log.info("Linked %s to its successor %s. To undo: %s", link.pair.older.id, link.pair.newer.id, undo)
    return result


def _start_run(workspace: Path) -> "subprocess.Popen[bytes]":
    """In a process of its own, since a client often closes the server right after saving."""
    command = ["--workspace", str(workspace), "consolidate", "--batches", str(_BATCHES_UNASKED)]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "session_memory", *command],  # -P: import nothing from the client's folder
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
