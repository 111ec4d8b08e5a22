"""`AsyncMemory`, the library's face for a program that runs on asyncio."""

import asyncio
import contextvars
import copy
import functools
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from session_memory.domain.errors import AccessError, StorageError
from session_memory.domain.users import user_actor
from session_memory.memory import Memory
from session_memory.system.settings import find_workspace

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Calls take turns at the catalog, so more threads would only fight the event loop for the interpreter.
# With these, a slow endpoint or a long `index` still holds up no other call.
_THREADS = 4


class _Calls:
    """One `Memory`, and the threads that open it, call it and close it.

    The threads are its own. In the loop's default executor, calls that wait for the workspace's lock would hold up
    the program's other work, such as looking up hosts.
    """

    def __init__(self, opener: Callable[[], Memory]) -> None:
        self.memory: Memory | None = None
        self._opener = opener
        self._opening = threading.Lock()
        self._threads = ThreadPoolExecutor(_THREADS, "session-memory call")
        self._submitting = threading.Lock()  # held only for a moment, so the event loop may take it
        self._unfinished: set[Future[Any]] = set()
        self._closing: Future[None] | None = None

    async def run(self, call: Callable[[Memory], _Result]) -> _Result:
        context = contextvars.copy_context()  # so that the program's logging and tracing see whose call it is
        with self._submitting:
            if self._closing:
                raise StorageError("This AsyncMemory is closed. Open a new one.")
            future = self._threads.submit(context.run, lambda: call(self._opened()))
            self._unfinished.add(future)
        future.add_done_callback(self._note_finished)
        return await asyncio.wrap_future(future)

    async def close(self) -> None:
        with self._submitting:
            if self._closing is None:
                self._closing = self._threads.submit(self._close_after, list(self._unfinished))
                self._threads.shutdown(wait=False)
        await asyncio.shield(asyncio.wrap_future(self._closing))  # a cancelled task must not leave it open

    def _opened(self) -> Memory:
        with self._opening:
            if self.memory is None:
                self.memory = self._opener()
            return self.memory

    def _note_finished(self, future: Future[Any]) -> None:
        with self._submitting:
            self._unfinished.discard(future)

    def _close_after(self, calls: list[Future[Any]]) -> None:
        wait(calls)
        if self.memory:
            self.memory.close()


def _coroutine(
    method: Callable[Concatenate[Memory, _Arguments], _Result],
) -> Callable[Concatenate["AsyncMemory", _Arguments], Coroutine[Any, Any, _Result]]:
    """Make a method of `AsyncMemory` from one of `Memory`, with the same signature and docstring."""

    @functools.wraps(method, assigned=("__name__", "__doc__", "__annotations__"))
    async def call(self: "AsyncMemory", /, *given: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        return await self._run(lambda memory: method(memory, *given, **named))

    call.__qualname__ = f"AsyncMemory.{method.__name__}"
    return call


class AsyncMemory:
    """A `Memory` whose methods are coroutines. They work in threads of its own, and leave the event loop free.

        async with AsyncMemory("./workspace") as memory:
            ada = memory.for_user("ada")
            await ada.record("User", "Is allergic to peanuts")
            print((await ada.query("any allergies?"))[0].event.content)

    It takes the arguments of `Memory`. The workspace is opened by `async with`, or else by the first call. A call that
    is cancelled once it has begun still runs to its end, so what it writes is stored.
    """

    def __init__(
        self, workspace: str | os.PathLike[str] | None = None, *, project: str | None = None, background: bool = True
    ) -> None:
        self._given_workspace = workspace
        self._calls = _Calls(functools.partial(Memory, workspace, project=project, background=background))
        self._user: str | None = None

    async def __aenter__(self) -> Self:
        try:
            await self._run(lambda _: None)
        except BaseException:
            await self.close()  # `__aexit__` will not be called, and a cancelled opening goes on in its thread
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Wait for the calls under way, stop the threads and save the index. A later call raises `StorageError`.

        On what `for_user` returned it does nothing, since all users share the open workspace.
        """
        if self._user is None:
            await self._calls.close()

    @property
    def workspace(self) -> Path:
        """The workspace's folder, as an absolute path."""
        memory = self._calls.memory
        return memory.workspace if memory else find_workspace(self._given_workspace)

    @property
    def project(self) -> Awaitable[str | None]:
        """The current project. Await it, since it may have to be read from a git repository."""
        return self._run(lambda memory: memory.project)

    @property
    def session(self) -> Awaitable[str]:
        """The session of an event that names none. Await it, as you do `project`."""
        return self._run(lambda memory: memory.session)

    def for_user(self, name: str) -> "AsyncMemory":
        """Return the memory of one of your application's users, as `Memory.for_user` does. It is no coroutine."""
        if self._user is not None:
            raise AccessError("for_user: only the workspace's owner may act as a user.")
        user_actor(name)  # a wrong name is refused here, and not by the first call
        other: AsyncMemory = copy.copy(self)
        other._user = name
        return other

    record = _coroutine(Memory.record)
    record_many = _coroutine(Memory.record_many)
    query = _coroutine(Memory.query)
    recent = _coroutine(Memory.recent)
    context = _coroutine(Memory.context)
    similar = _coroutine(Memory.similar)
    read = _coroutine(Memory.read)
    update = _coroutine(Memory.update)
    forget = _coroutine(Memory.forget)
    purge = _coroutine(Memory.purge)
    erase_user = _coroutine(Memory.erase_user)
    save_session = _coroutine(Memory.save_session)
    topics = _coroutine(Memory.topics)
    write_topic = _coroutine(Memory.write_topic)
    overview = _coroutine(Memory.overview)
    projects = _coroutine(Memory.projects)
    rename_project = _coroutine(Memory.rename_project)
    status = _coroutine(Memory.status)
    warnings = _coroutine(Memory.warnings)
    learn = _coroutine(Memory.learn)
    prune = _coroutine(Memory.prune)
    index = _coroutine(Memory.index)

    async def _run(self, call: Callable[[Memory], _Result]) -> _Result:
        user = self._user
        return await self._calls.run(lambda memory: call(memory if user is None else memory.for_user(user)))
