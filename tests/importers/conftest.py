import pytest

from session_memory.importers.run import import_path


@pytest.fixture
def take(memory, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()

    def take(name=".", data=None):
        if data is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return import_path(memory, folder / name, None, lambda *_: None)

    return take


@pytest.fixture
def stored(memory):
    """Give the journal's entries, oldest first, with nothing hidden."""

    def stored():
        with memory.view() as view:
            return list(view.stored.journal())

    return stored
