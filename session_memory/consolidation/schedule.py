"""When consolidation runs unasked: in the daemon, and after a session is saved."""

import contextlib
import logging
import os
import subprocess
import sys
import threading
from datetime import timedelta
from pathlib import Path

import numpy as np

from session_memory.consolidation import backends, progress
from session_memory.consolidation.batch import pending
from session_memory.consolidation.run import chosen_thinker, consolidate
from session_memory.domain import times
from session_memory.domain.errors import SessionMemoryError
from session_memory.memory import Memory
from session_memory.system.settings import CONSOLIDATING

_CHECK_SECONDS, _RETRY_SECONDS = 300, 3_600
_BATCHES_UNASKED = 20  # a large import must not run up a bill in one go
_log = logging.getLogger(__name__)
_started: dict[Path, "subprocess.Popen[bytes]"] = {}


def is_due(memory: Memory, hours: float, sessions: int) -> bool:
    workspace = memory._store.workspace
    if (last := progress.last_run(workspace)) and timedelta(0) <= times.now() - last < timedelta(hours=hours):
        return False
    with memory._reading() as lens:
        waiting = np.any([pending(workspace, lens, kind) for kind in chosen_thinker().kinds], axis=0)
        return len(np.unique(lens.catalog.conversation_of(np.flatnonzero(waiting)))) >= sessions


def keep_up(memory: Memory, hours: float, sessions: int, stop: threading.Event) -> None:
    _log.info("Watching %s: consolidating after %g hours and %d sessions.", memory.workspace, hours, sessions)
    while not stop.is_set():
        pause = _CHECK_SECONDS
        try:
            # First, so that pruning set to delete takes nothing that was due.
            if is_due(memory, hours, sessions):
                thinker = chosen_thinker()
                outcome = consolidate(memory, thinker, most=_BATCHES_UNASKED if thinker.name == "model" else None)
                _log.info("Consolidated: %s", outcome.summary())
                pause = _RETRY_SECONDS if outcome.errors else pause
            if pruned := memory.prune():
                _log.info("Pruned %d day files.", len(pruned))
        except (SessionMemoryError, OSError) as error:
            _log.error("%s", error)
        stop.wait(pause)


def after_session(workspace: Path) -> None:
    """In a process of its own, since a client often closes the server right after saving."""
    with contextlib.suppress(SessionMemoryError, OSError):  # the session is saved, whatever happens here
        running = workspace in _started and _started[workspace].poll() is None
        if backends.configured() and not running and CONSOLIDATING not in os.environ:
            command = ["--workspace", str(workspace), "consolidate", "--batches", str(_BATCHES_UNASKED)]
            _started[workspace] = subprocess.Popen(
                [sys.executable, "-P", "-m", "session_memory", *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            threading.Thread(target=_started[workspace].wait, daemon=True).start()
