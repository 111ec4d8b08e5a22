"""The word index on disk: that it is used, and what happens when it is missing, removed or damaged."""

import gc
import shutil

import pytest

from session_memory import Memory
from session_memory.search import whoosh_index
from session_memory.search import words as words_module
from tests.support import posix_only, words

# Whoosh leaves open a file that it fails to read.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")

FACT = "The zeppelin is moored in the hangar."


@pytest.fixture(autouse=True)
def close_leaked_files():
    """Collect what Whoosh left open while the warning about it is still ignored."""
    yield
    gc.collect()


@pytest.fixture
def index_folder(workspace, cache):
    """The committed index of a workspace that holds `FACT`, and more than fits in a file's read buffer."""
    with Memory(workspace, background=False) as memory:
        memory.record("Context", FACT)
        memory.record_many([{"category": "Action", "content": f"Checked row r{n} of ledger{n}."} for n in range(400)])
        memory.index()
    return cache / "words"


@pytest.fixture
def indexed_in_memory(monkeypatch):
    """The texts that a query has had to analyse, because the index on disk did not have them."""
    texts = []
    terms = words_module.terms

    def spy(text):
        texts.append(text)
        return terms(text)

    monkeypatch.setattr(words_module, "terms", spy)
    return texts


def search_anew(workspace, query):
    with Memory(workspace, background=False) as memory:
        return words(memory, query)


def cut_short(folder, pattern):
    [path] = folder.glob(pattern)
    path.write_bytes(path.read_bytes()[:20])


def test_committed_texts_are_found_on_disk_and_newer_ones_in_memory(index_folder, memory, indexed_in_memory):
    memory.record("Context", "A second zeppelin arrived.")
    assert sorted(words(memory, "zeppelin")) == ["A second zeppelin arrived.", FACT]
    assert indexed_in_memory == ["A second zeppelin arrived.\nContext"]


def test_a_first_run_logs_no_warning(memory, logged):
    memory.record("Context", FACT)
    assert words(memory, "zeppelin") == [FACT]
    memory.index()
    assert words(memory, "zeppelin") == [FACT]
    assert logged("WARNING") == []


@pytest.mark.parametrize("file", ["*.toc", "*.seg"])
def test_a_damaged_index_is_logged_once_and_rebuilt(index_folder, workspace, run, logged, indexed_in_memory, file):
    cut_short(index_folder, file)
    assert search_anew(workspace, "zeppelin") == [FACT]
    assert search_anew(workspace, "zeppelin") == [FACT]

    run("index")
    indexed_in_memory.clear()
    assert search_anew(workspace, "zeppelin") == [FACT]
    assert indexed_in_memory == []
    [warning] = logged("WARNING")
    assert "is damaged and will be rebuilt (" in warning


def test_a_commit_logs_and_rebuilds_a_damaged_index(index_folder, memory, logged, indexed_in_memory):
    cut_short(index_folder, "*.toc")
    memory.index()
    assert words(memory, "zeppelin") == [FACT]
    assert indexed_in_memory == []
    assert len(logged("WARNING")) == 1


def test_damage_to_an_open_index_is_logged_and_costs_no_answer(index_folder, memory, logged):
    words(memory, "checked")
    cut_short(index_folder, "*.seg")
    assert words(memory, "zeppelin") == [FACT]
    assert len(logged("WARNING")) == 1


@posix_only
def test_an_index_that_another_process_replaced_is_no_damage(index_folder, memory, run, logged):
    words(memory, "checked")
    # A removed file usually stays readable while it is open. Cutting it short stands for a system where it does not.
    cut_short(index_folder, "*.seg")
    shutil.rmtree(index_folder)
    run("index")

    assert words(memory, "zeppelin") == [FACT]
    assert any("replaced or removed" in message for message in logged("DEBUG"))
    assert logged("WARNING") == []
    assert list(index_folder.glob("*.seg"))


def test_a_bug_in_reading_postings_shows_and_deletes_nothing(index_folder, memory, monkeypatch):
    monkeypatch.setattr(words_module, "runs", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        words(memory, "zeppelin")
    assert list(index_folder.glob("*.seg"))


def test_a_bug_in_opening_the_index_shows_and_deletes_nothing(index_folder, memory, monkeypatch):
    monkeypatch.setattr(whoosh_index, "DELETED", "not a number")
    with pytest.raises(ValueError, match="not a number"):
        words(memory, "zeppelin")
    assert list(index_folder.glob("*.seg"))
