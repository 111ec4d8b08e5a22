"""`AsyncMemory`."""

import asyncio
import contextvars
import inspect
import pydoc
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from session_memory import AccessError, AsyncMemory, InputError, Memory, StorageError
from session_memory.store.store import Store
from tests.support import contents, eventually

pytestmark = pytest.mark.anyio
_PATIENCE = 60  # seconds; it only keeps a broken test from hanging


@pytest.fixture
def gate(monkeypatch):
    """Have every write wait in its thread until `opened` is set."""

    class Gate:
        reached, opened = threading.Event(), threading.Event()

    transaction = Store.transaction

    def waiting(*given):
        Gate.reached.set()
        assert Gate.opened.wait(_PATIENCE)
        return transaction(*given)

    monkeypatch.setattr(Store, "transaction", waiting)
    yield Gate
    Gate.opened.set()


def test_it_has_all_that_memory_promises_with_the_same_signatures_and_help():
    public = {name: member for name, member in vars(Memory).items() if not name.startswith("_")}
    promised = {name for name, member in public.items() if "not part of the library's promise" not in member.__doc__}
    assert {name for name in vars(AsyncMemory) if not name.startswith("_")} == promised
    assert inspect.signature(AsyncMemory) == inspect.signature(Memory)

    for name in promised - {"for_user", "workspace", "project", "session"}:
        method = getattr(AsyncMemory, name)
        assert inspect.iscoroutinefunction(method) and inspect.signature(method) == inspect.signature(public[name])
        assert method.__name__ == name and (name == "close" or method.__doc__ == public[name].__doc__)
    assert "async read(self, ids" in pydoc.plain(pydoc.render_doc(AsyncMemory))


async def test_many_users_at_once_each_get_their_own(workspace):
    async with AsyncMemory(workspace, project="shop", background=False) as memory:
        users = [memory.for_user(f"u{number}") for number in range(20)]
        await asyncio.gather(*(user.record("User", f"Likes tea {number}") for number, user in enumerate(users)))
        found = await asyncio.gather(*(user.query("tea", mode="keyword") for user in users))
        assert list(map(contents, found)) == [[f"Likes tea {number}"] for number in range(20)]
        assert (memory.workspace, await users[0].project) == (workspace, "shop")
        assert await users[0].session == found[0][0].event.session

        async with users[0]:
            pass
        await memory.erase_user("u0")
        assert await users[0].query() == [] and await users[1].query()


async def test_errors_come_through_as_they_are(workspace):
    async with AsyncMemory(workspace, background=False) as memory:
        with pytest.raises(InputError, match="cannot name a user"):
            memory.for_user(None)
        with pytest.raises(AccessError):
            memory.for_user("ada").for_user("bo")
        with pytest.raises(AccessError):
            await memory.for_user("ada").erase_user("bo")
        with pytest.raises(InputError, match="category"):
            await memory.record("Mood", "Fine")


async def test_opening_and_closing_happen_once_and_off_the_loop(workspace, monkeypatch):
    threads = []
    for name in ("__init__", "close"):
        step = getattr(Store, name)

        def noting(*given, step=step, **named):
            threads.append(threading.current_thread())
            return step(*given, **named)

        monkeypatch.setattr(Store, name, noting)

    memory = AsyncMemory(workspace, background=False)
    assert memory.for_user("ada").workspace == workspace and not workspace.exists()
    await asyncio.gather(*(memory.status() for _ in range(8)))
    await asyncio.gather(memory.close(), memory.close())
    assert len(threads) == 2 and threading.current_thread() not in threads
    eventually(lambda: not any(thread.is_alive() for thread in threads))
    with pytest.raises(StorageError, match="closed"):
        await memory.for_user("ada").query()


async def test_a_workspace_that_cannot_be_opened_is_reported_on_entering(workspace):
    workspace.write_text("A file", encoding="utf-8")
    with pytest.raises(StorageError, match="cannot be used as a folder"):
        async with AsyncMemory(workspace):
            pytest.fail("it was entered")


async def test_waiting_writes_leave_the_default_executor_free(workspace, gate):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    async with AsyncMemory(workspace, background=False) as memory:
        writes = asyncio.gather(*(memory.record("Action", f"Step {number}") for number in range(20)))
        await asyncio.sleep(0)
        assert await asyncio.to_thread(gate.reached.wait, _PATIENCE) and not writes.done()
        gate.opened.set()
        assert len(await writes) == 20


async def test_closing_waits_for_calls_under_way_even_if_they_and_it_are_cancelled(workspace, gate):
    memory = AsyncMemory(workspace, background=False)
    write = asyncio.ensure_future(memory.record("Action", "Begun"))
    await asyncio.to_thread(gate.reached.wait, _PATIENCE)
    closing = asyncio.ensure_future(memory.close())
    await asyncio.sleep(0)
    write.cancel()
    closing.cancel()
    await asyncio.wait([write, closing])
    gate.opened.set()
    await memory.close()
    with Memory(workspace, background=False) as reopened:
        assert contents(reopened.query()) == ["Begun"]


async def test_a_call_runs_in_its_callers_context(workspace):
    request = contextvars.ContextVar("request")
    request.set("r42")
    seen = set()
    async with AsyncMemory(workspace, background=False) as memory:
        await memory.record("Action", "Something to index")
        await memory.index(lambda *_: seen.add(request.get(None)))
    assert seen == {"r42"}
