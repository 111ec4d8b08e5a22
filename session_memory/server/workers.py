"""More processes for the team server's tool calls, since the threads of one cannot use a second core.

A worker opens the workspace as any other process would, so it needs no word of what the others write. The server's own
process answers a call that overlaps no other. Under load it keeps to HTTP, or the workers would wait for it.
"""

import contextlib
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Mapping
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from session_memory.domain.access import Member
from session_memory.domain.errors import SessionMemoryError, StorageError
from session_memory.domain.filter import ALL_PROJECTS
from session_memory.memory import Memory
from session_memory.store.caller import ClientSession
from session_memory.system.logs import command_log
from session_memory.tools import TOOLS
from session_memory.tools.reply.budget import Json
from session_memory.tools.tool import Tool

_MOST_WORKERS = 4  # writes take turns, so more would gain little for the memory that each model takes
_SPARE_THREADS = 2  # for short calls, while long ones keep every process busy
_PATIENCE_SECONDS = 0.4  # dozens of usual calls; after that, the server's own process answers
_RESTART_SECONDS = 60  # a worker that keeps failing is not started more often than this
_CLOSING_SECONDS = 5  # closing only saves derived data
_log = logging.getLogger(__name__)


class Visitor(NamedTuple):
    """Whom a request is from."""

    member: Member | None
    project: str | None
    client: str | None
    shared_projects: tuple[str, ...] | None

    def memory(self, owners: Memory, session: ClientSession | None = None) -> Memory:
        """Return the workspace as this visitor may use it."""
        return owners.acting_as(
            self.member, project=self.project, client=self.client, shared_projects=self.shared_projects, session=session
        )


class _Call(NamedTuple):
    visitor: Visitor
    session: str  # the server's own process names it, so that it is the same in every worker
    tool: str
    given: Mapping[str, Any]


class Workers:
    """Hands each call to a process that is free. Threads share one, and its owner calls `close`.

    Attributes:
        threads: How many threads should call it at once, at most.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._wanted = min(_cores() + 1, _MOST_WORKERS)  # one more, since each often waits for the disk or the lock
        self.threads = 1 + self._wanted + _SPARE_THREADS
        self._changed = threading.Condition()
        self._workers: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._calls_here = 0
        self._next_start = 0.0

    def answer(self, visitor: Visitor, tool: Tool, given: Mapping[str, Any]) -> Json:
        """Return what `tool.call` does."""
        memory = visitor.memory(self._memory)
        worker = self._take()
        try:
            if worker is None:
                return tool.call(memory, given)
            return worker.answer(_Call(visitor, memory.session, tool.name, given))
        finally:
            self._give_back(worker)

    def close(self) -> None:
        """End the workers."""
        with self._changed:
            self._wanted = 0
            workers, self._workers = self._workers, []
        for worker in workers:
            worker.close()

    def _take(self) -> "_Worker | None":
        """Return a free worker, or None for this process."""
        with self._changed:
            worker = None
            if self._calls_here or self._busy:
                self._start_missing()
                if self._busy:
                    self._changed.wait_for(self._free_worker, _PATIENCE_SECONDS)
                worker = self._free_worker()
            if worker:
                self._busy.add(worker)
            else:
                self._calls_here += 1
            return worker

    def _give_back(self, worker: "_Worker | None") -> None:
        with self._changed:
            if worker:
                self._busy.remove(worker)
            else:
                self._calls_here -= 1
            self._changed.notify()

    def _free_worker(self) -> "_Worker | None":
        return next((worker for worker in self._workers if worker not in self._busy and worker.is_ready()), None)

    def _start_missing(self) -> None:
        if time.monotonic() < self._next_start:
            return
        self._next_start = time.monotonic() + _RESTART_SECONDS
        self._workers = [worker for worker in self._workers if worker in self._busy or worker.is_alive()]
        try:
            while len(self._workers) < self._wanted:
                self._workers.append(_Worker(self._memory.workspace))
        except OSError as error:
            _log.warning("A worker could not be started, so calls may wait longer: %s", error)


class _Worker:
    """One process, which answers a call at a time. It ends when its pipe closes, also if the server is killed."""

    def __init__(self, workspace: Path) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy the locks that other threads hold
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(workspace, theirs), daemon=True)
        self._process.start()
        theirs.close()
        self._has_loaded = False

    def is_alive(self) -> bool:
        return self._process.is_alive()

    def is_ready(self) -> bool:
        if not self._has_loaded:
            with contextlib.suppress(EOFError, OSError):
                self._has_loaded = self._pipe.poll() and self._pipe.recv()
        return self._has_loaded and self.is_alive()

    def answer(self, call: _Call) -> Json:
        try:
            self._pipe.send(call)
            reply: Json | Exception = self._pipe.recv()
        except (EOFError, OSError):
            raise StorageError("The server lost this call. If it was a write, check whether it was stored.") from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self) -> None:
        self._pipe.close()
        self._process.join(_CLOSING_SECONDS)
        self._process.kill()


def _work(workspace: Path, pipe: Connection) -> None:
    # These may be sent to all of the server's processes, and the server first answers the calls under way.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # What keeps a worker from opening the workspace is told to callers by the server's own process.
    ending = contextlib.suppress(EOFError, OSError, SessionMemoryError)
    with command_log(), ending, Memory(workspace, project=ALL_PROJECTS) as memory:
        memory.load_search(shares_cores=True)
        pipe.send(True)
        while True:
            pipe.send(_reply(memory, pipe.recv()))


def _reply(memory: Memory, call: _Call) -> Json | Exception:
    try:
        return TOOLS[call.tool].call(call.visitor.memory(memory, ClientSession(call.session)), call.given)
    except (SessionMemoryError, OSError) as error:
        return SessionMemoryError(str(error))
    except Exception as error:  # noqa: BLE001 - one call's failure must not end the worker
        _log.exception("A call failed.")
        return RuntimeError(str(error))


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # a container may be given fewer than the machine has
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
