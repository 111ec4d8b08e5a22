"""Using a second core within one call, for steps that spend their time outside Python."""

import contextlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")

_THREADS = 4  # started only as calls overlap, so that one call's step need not wait for another's


class Sideline:
    """Runs a step in another thread while its caller goes on. Its owner calls `close`.

    Attributes:
        is_on: If not, each step runs at once. Another thread gains nothing where other processes fill all cores.
    """

    def __init__(self) -> None:
        self.is_on = True
        self._pool = ThreadPoolExecutor(_THREADS, "session-memory sideline")
        self._process = os.getpid()  # a fork, as by a web server, has the pool but none of its threads

    def start(self, step: Callable[[], _Result]) -> Future[_Result]:
        """Begin a step, which must take no lock."""
        if self.is_on and self._process == os.getpid():
            with contextlib.suppress(RuntimeError):  # it is closed, or the system has no thread to spare
                return self._pool.submit(step)
        return run_now(step)

    def share(self, step: Callable[[_Part], None], parts: Sequence[_Part]) -> None:
        """Run a step on each part, half of them in another thread, and return once all are done."""

        def run_all(some: Sequence[_Part]) -> None:
            for part in some:
                step(part)

        half = len(parts) // 2
        others = self.start(partial(run_all, parts[:half])) if half else None
        run_all(parts[half:])
        if others:
            others.result()

    def close(self) -> None:
        """Wait for the steps under way, and end the threads."""
        with contextlib.suppress(RuntimeError):  # the garbage collector may close an owner from one of these threads
            self._pool.shutdown()


def run_now(step: Callable[[], _Result]) -> Future[_Result]:
    """Run a step in this thread, and give its outcome as `Sideline.start` would."""
    future: Future[_Result] = Future()
    try:
        future.set_result(step())
    except Exception as error:  # noqa: BLE001 - it is raised when the result is asked for
        future.set_exception(error)
    return future
