"""What the tests of search share."""

import logging

import pytest

from session_memory.search.local_model import LocalModel
from session_memory.system.settings import cache_folder


@pytest.fixture
def cache(workspace):
    """The folder with the workspace's derived data."""
    return cache_folder(workspace.resolve())


@pytest.fixture
def logged(caplog):
    """Gives the messages of one level that search has logged so far."""
    caplog.set_level(logging.DEBUG, "session_memory.search")

    def logged(level):
        ours = [record for record in caplog.records if record.name.startswith("session_memory.search")]
        return [record.getMessage() for record in ours if record.levelname == level]

    return logged


@pytest.fixture
def embedded(monkeypatch):
    """The passages that the model has been given."""
    texts = []
    passages = LocalModel.passages

    def spy(model, given):
        texts.extend(given)
        return passages(model, given)

    monkeypatch.setattr(LocalModel, "passages", spy)
    return texts
