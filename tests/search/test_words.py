"""The word index on disk: that it is used, what is erased from it, and what happens when it is missing or damaged."""

import errno
import gc
import shutil
from contextlib import closing

import numpy as np
import pytest
from whoosh.filedb.compound import CompoundStorage
from whoosh.filedb.structfile import StructFile

from session_memory import Memory
from session_memory.domain.terms import VERSION
from session_memory.search import whoosh_index, whoosh_segment
from session_memory.search import words as words_module
from session_memory.search.whoosh_index import IndexReader
from session_memory.search.words import commit, erase_dead
from tests.support import holders, posix_only, words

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
        memory.record("Context", FACT, timestamp="2d")
        memory.record_many([{"category": "Action", "content": f"Checked row r{n} of ledger{n}."} for n in range(400)])
        memory.index()
    return cache / "words"


@pytest.fixture
def indexed_in_memory(monkeypatch):
    """The texts that a query has had to analyse, because the index on disk did not have them."""
    texts = []
    terms = words_module.indexed_terms

    def spy(text):
        texts.append(text)
        return terms(text)

    monkeypatch.setattr(words_module, "indexed_terms", spy)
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


# Erasing. Here a text's key is its number in a list, from 1 on.

SECRET = "The zeppelin is in row nine."
ROWS = ["Checked row one.", SECRET, "Checked row two, row three and row nine."]


def save(folder, texts):
    """Commit the texts that are not None."""
    live = live_keys(texts)
    commit(folder, live, lambda position: texts[live[position] - 1], len(live))


def live_keys(texts):
    return np.array([key for key, text in enumerate(texts, 1) if text], np.int64)


def without_secret(texts):
    return [None if text == SECRET else text for text in texts]


def counts_by_key(folder, term):
    """All postings that are stored for a term. Those of hidden documents come under the key 0."""
    with closing(IndexReader(folder)) as reader:
        documents, counts = reader.postings(term)
        return dict(zip(reader.keys[documents].tolist(), counts.tolist(), strict=True))


def packed_files(folder):
    """The bytes of each file in the only segment, by its ending."""
    [path] = folder.glob("*.seg")
    with path.open("rb") as file:
        packed = CompoundStorage(StructFile(file), use_mmap=False)
        return {name.partition(".")[2]: packed.open_file(name).read() for name in packed.list()}


@pytest.fixture
def folder(tmp_path):
    """An index of `ROWS`."""
    folder = tmp_path / "words"
    save(folder, ROWS)
    assert holders(folder, "zeppelin")
    return folder


def assert_only_the_secret_is_erased(folder):
    assert holders(folder, "zeppelin") == []
    assert counts_by_key(folder, "row") == {1: 1, 3: 3}
    assert counts_by_key(folder, "nine") == {3: 1}
    assert counts_by_key(folder, "check") == {1: 1, 3: 1}


def test_erasing_takes_a_texts_words_and_postings_and_leaves_the_others(folder):
    erase_dead(folder, live_keys(without_secret(ROWS)))
    assert_only_the_secret_is_erased(folder)


def test_erasing_reaches_a_text_that_an_earlier_commit_only_hid(tmp_path):
    texts = [*ROWS, "Lunch is at noon."]
    save(tmp_path / "words", texts)
    save(tmp_path / "words", without_secret(texts))
    assert holders(tmp_path / "words", "zeppelin")

    erase_dead(tmp_path / "words", live_keys(without_secret(texts)))
    assert_only_the_secret_is_erased(tmp_path / "words")


def test_what_is_left_is_the_same_whatever_the_erased_text_was(tmp_path):
    # "row" fills more than a block, and "checked" exactly one.
    others = [f"Checked row{' row' * (n % 3)}" for n in range(whoosh_segment.POSTINGS_A_BLOCK)] + ["A row of nine"]
    left = []
    for name, secret in (("a", "row row nine zeppelin"), ("b", "checked a hangar"), ("c", "...")):
        save(tmp_path / name, [others[0], secret, *others[1:]])
        erase_dead(tmp_path / name, live_keys([others[0], None, *others[1:]]))
        left.append(packed_files(tmp_path / name))
    assert left[0] == left[1] == left[2]
    assert np.frombuffer(left[0]["key.col"], ">i8")[:3].tolist() == [1, 0, 3]


def test_erasing_rewrites_only_segments_that_held_a_dead_text(folder):
    [old] = folder.glob("*.seg")
    texts = [*ROWS, "Lunch is at noon."]
    save(folder, texts)
    [untouched] = set(folder.glob("*.seg")) - {old}

    erase_dead(folder, live_keys(without_secret(texts)))
    assert untouched.exists()
    assert not old.exists()
    assert counts_by_key(folder, "lunch") == {4: 1}


def test_erasing_every_text_leaves_an_empty_index(folder, logged):
    erase_dead(folder, live_keys([]))
    assert [path.suffix for path in folder.iterdir()] == [".toc"]
    assert logged("WARNING") == []


def test_a_segment_with_an_erased_text_can_be_merged_and_erased_from_again(folder):
    erase_dead(folder, live_keys(without_secret(ROWS)))
    texts = [*without_secret(ROWS), "A row.", "Lunch.", "Tea.", "Dinner."]
    save(folder, texts)
    assert len(list(folder.glob("*.seg"))) == 1
    assert counts_by_key(folder, "row") == {1: 1, 3: 3, 4: 1}

    erase_dead(folder, live_keys([None, *texts[1:]]))
    assert counts_by_key(folder, "row") == {3: 3, 4: 1}


@pytest.mark.parametrize("has_index", [True, False])
def test_erasing_removes_other_versions_and_what_a_killed_commit_left(folder, has_index):
    if not has_index:
        whoosh_index.remove(folder)
    name = f"terms{VERSION}"
    for leftover in ("terms1_abc.seg", "_terms1_4.toc", f"{name}_abc.trm", f"{name}.tmp/a.run", "terms1.tmp/a.run"):
        (folder / leftover).parent.mkdir(parents=True, exist_ok=True)
        (folder / leftover).write_text("zeppelin", encoding="utf-8")

    erase_dead(folder, live_keys(without_secret(ROWS)))
    assert holders(folder.parent, "zeppelin") == []


@pytest.mark.parametrize("step", ["whoosh.index.TOC.write", "whoosh.index.clean_files"])
def test_erasing_that_was_cut_short_leaves_a_usable_index_and_the_next_one_finishes(folder, monkeypatch, logged, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(step, interrupt)
        erase_dead(folder, live_keys(without_secret(ROWS)))
    gc.collect()  # frees Whoosh's lock, as the end of the process would
    assert holders(folder, "zeppelin")
    assert counts_by_key(folder, "check") == {1: 1, 3: 1}

    erase_dead(folder, live_keys(without_secret(ROWS)))
    assert_only_the_secret_is_erased(folder)
    assert logged("WARNING") == []


def test_an_index_that_cannot_be_rewritten_goes_whole(folder, monkeypatch, logged):
    def disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("whoosh.index.TOC.write", disk_full)
    erase_dead(folder, live_keys(without_secret(ROWS)))
    assert not folder.exists()
    assert len(logged("WARNING")) == 1


@posix_only
def test_a_purge_erases_its_words_and_no_process_analyses_the_others_again(
    index_folder, workspace, cache, memory, indexed_in_memory, logged
):
    [hit] = memory.query("zeppelin")
    assert holders(index_folder, "zeppelin")
    with Memory(workspace, background=False) as running:
        words(running, "checked")
        memory.purge(hit.event.id)
        assert holders(cache, "zeppelin") == []
        for each in (memory, running):
            assert words(each, "zeppelin") == []
            assert words(each, "ledger7")[0] == "Checked row r7 of ledger7."
    assert search_anew(workspace, "ledger7")[0] == "Checked row r7 of ledger7."
    assert set(indexed_in_memory) == {"Purged\nRetraction"}
    assert logged("WARNING") == []
