"""A Qdrant for each test: a folder, and then the server that TEST_QDRANT_URL names, or else a mock of one.

TEST_QDRANT_KEY gives that server's key. A test's collections have a random name, and it touches no others.
"""

import contextlib
import os
import uuid

import pytest
from qdrant_client import QdrantClient

from session_memory import Memory
from session_memory.search.external import qdrant as qdrant_module
from session_memory.search.external.lease import Lease
from session_memory.search.passages import baseline
from tests.search.external import mock_qdrant


class Contents:
    """Looks into a test's Qdrant with a client of its own."""

    def __init__(self, prefix, opened):
        self.prefix = prefix
        self.opened = opened

    def collections(self, client):
        return [each.name for each in client.get_collections().collections if each.name.startswith(self.prefix)]

    def points(self):
        with self.opened() as client:
            return [point for name in self.collections(client) for point in client.scroll(name, limit=10_000)[0]]

    def ids(self):
        return {point.payload["entry"] for point in self.points()}

    def drop(self):
        with self.opened() as client:
            for name in self.collections(client):
                client.delete_collection(name)


@pytest.fixture
def folder(model, tmp_path, monkeypatch):
    """Qdrant's local mode."""
    path = tmp_path / "qdrant"
    monkeypatch.setenv("SESSION_MEMORY_QDRANT", str(path))
    lease = Lease(path, lambda: contextlib.closing(QdrantClient(path=str(path))))

    @contextlib.contextmanager
    def opened():
        with contextlib.closing(lease), lease.use() as client:
            yield client

    contents = Contents("session-memory", opened)
    contents.path = path
    return contents


@pytest.fixture
def mock(model, monkeypatch):
    """A `MockQdrant`, with its `contents`."""
    with mock_qdrant.running() as mock:
        monkeypatch.setenv("SESSION_MEMORY_QDRANT", mock.url)
        monkeypatch.setenv("SESSION_MEMORY_QDRANT_KEY", mock_qdrant.KEY)
        # On a busy machine the mock may be slow. A test of waiting sets its own limits.
        for place in ("memory", "store.cache"):
            monkeypatch.setattr(f"session_memory.{place}.STORE_SECONDS_OF_RECORD", 60)
            monkeypatch.setattr(f"session_memory.{place}.STORE_SECONDS_OF_QUERY", 60)
        monkeypatch.setattr("session_memory.search.external.link._REQUEST_SECONDS", 60)
        mock.contents = Contents("session-memory", lambda: contextlib.nullcontext(mock.client))
        yield mock


@pytest.fixture
def server(model, request, monkeypatch):
    url = os.environ.get("TEST_QDRANT_URL")
    if not url:
        yield request.getfixturevalue("mock").contents
        return
    key = os.environ.get("TEST_QDRANT_KEY", "")
    prefix = f"session-memory-test-{uuid.uuid4().hex[:8]}"
    monkeypatch.setattr(qdrant_module, "_PREFIX", prefix)
    monkeypatch.setenv("SESSION_MEMORY_QDRANT", url)
    monkeypatch.setenv("SESSION_MEMORY_QDRANT_KEY", key)
    options = {"port": None, "headers": {"api-key": key} if key else None, "check_compatibility": False}
    contents = Contents(prefix, lambda: contextlib.closing(QdrantClient(url=url, **options)))
    yield contents
    contents.drop()


@pytest.fixture(params=["folder", "server"])
def qdrant(request):
    """The `Contents` of each kind of Qdrant in turn. Name it before `memory`, which reads the setting as it opens."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def opening(tmp_path):
    """Open another workspace by its name, until the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda name, background=False: stack.enter_context(Memory(tmp_path / name, background=background))


@pytest.fixture
def embedded(embedded, monkeypatch):
    """The passages of entries that the model has been given in this process, without those of its baseline."""

    def unnoted_baseline(model):
        count = len(embedded)
        vector = baseline(model)
        del embedded[count:]
        return vector

    monkeypatch.setattr("session_memory.search.embedder.baseline", unnoted_baseline)
    return embedded


@pytest.fixture
def few_candidates(monkeypatch):
    """With five candidates, a small journal needs the store's search as a large one does."""
    monkeypatch.setattr("session_memory.search.ranking.CANDIDATES", 5)


@pytest.fixture
def no_pause(monkeypatch):
    monkeypatch.setattr("session_memory.search.external.link._PAUSE_SECONDS", 0)
