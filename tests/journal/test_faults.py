import errno
import gc
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import filelock
import pytest

from session_memory import Memory, StorageError
from session_memory.journal.workspace import Workspace
from tests.support import contents, eventually, holders, need, posix_only, rescan, text_of, words

TODAY = "memories/{}.md"
WRITER = """
import sys
from session_memory import Memory
with Memory(sys.argv[1]) as memory:
    for number in range(40):
        memory.record("Action", f"writer {sys.argv[2]} wrote {number}")
"""


def test_processes_and_threads_lose_and_double_nothing(workspace, memory):
    others = [subprocess.Popen([sys.executable, "-c", WRITER, workspace, name]) for name in "abc"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: memory.record("Action", f"writer d wrote {number}"), range(40)))
    assert [other.wait() for other in others] == [0, 0, 0]
    expected = [f"writer {name} wrote {number}" for name in "abcd" for number in range(40)]
    assert sorted(contents(memory.recent())) == sorted(expected)
    assert text_of(workspace, "memories/*").count("- [Action]") == 160


def test_a_write_shows_in_the_very_next_call_of_another(workspace, memory):
    with Memory(workspace, background=False) as other:
        for number in range(5):
            memory.record("Action", f"word{number}00")
            assert words(other, f"word{number}00")[0] == f"word{number}00"


def test_a_killed_holder_leaves_no_stale_lock(workspace, memory):
    hold = "import sys, filelock; (lock := filelock.FileLock(sys.argv[1])).acquire(); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, workspace / ".lock"], **pipes) as holder:
        holder.stdout.readline()
        holder.kill()
    assert memory.record("Action", "After the crash").content == "After the crash"


@posix_only
def test_a_full_disk_is_an_error_and_leaves_no_half_entry(workspace, memory):
    memory.record("Action", "Fits")
    before = text_of(workspace, "memories/*")
    script = (
        "import resource, sys; from session_memory import Memory; memory = Memory(sys.argv[1], background=False)\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)); memory.record('Action', 'word ' * 2000)"
    )
    done = subprocess.run([sys.executable, "-c", script, workspace], capture_output=True, encoding="utf-8")
    assert "StorageError" in done.stderr and text_of(workspace, "memories/*") == before


def test_a_batch_that_fails_in_its_second_file_is_taken_back(workspace, memory, configure, monkeypatch):
    configure(retentionDays=0)
    memory.record("Action", "Kept", timestamp="2026-03-15")
    real = os.fsync

    def fsync(descriptor):
        if (workspace / "memories/2026-03-16.md").exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        real(descriptor)

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(StorageError, match="No space"):
        memory.record_many([{"category": "Action", "content": "Lost", "timestamp": f"2026-03-{n}"} for n in (15, 16)])
    assert contents(memory.query()) == ["Kept"] and "Lost" not in text_of(workspace)


def test_an_entry_torn_by_a_power_cut_does_not_swallow_the_next(workspace, memory, write):
    write(TODAY.format(date.today()), f'## {date.today()} 00:00:00\n- [Action] Half\n  ```\n<!-- {{"id":"0000')
    event = memory.record("Action", "Whole")
    assert contents(memory.read(event.id)) == ["Whole"] and len(words(memory, "half")) == 1


def test_a_read_only_workspace_still_answers(workspace, memory, monkeypatch):
    memory.record("Action", "Written earlier")
    (workspace / "RECENT_EVENTS.md").unlink()

    def refuse(*_, **__):  # modes do not bind root, who runs many CI jobs
        raise OSError(errno.EROFS, "Read-only file system")

    with Memory(workspace, background=False) as reader:
        monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
        assert words(reader, "earlier") == ["Written earlier"]
        with pytest.raises(StorageError, match="Read-only"):
            reader.record("Action", "Refused")


def test_a_file_that_a_reader_holds_open_does_not_fail_a_write(workspace, memory, monkeypatch):
    def as_on_windows(*_):
        raise PermissionError(errno.EACCES, "in use by another process")

    memory.record("Action", "First")
    monkeypatch.setattr(os, "replace", as_on_windows)
    memory.record("Action", "Second")
    assert "Second" in text_of(workspace, "RECENT_EVENTS.md") and memory.warnings() == []


@pytest.mark.filterwarnings(r"ignore:unclosed file.*\.toc")  # Whoosh leaves a damaged one open
@pytest.mark.parametrize("ruin", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[::-1]])
def test_a_ruined_index_is_rebuilt_without_help(workspace, memory, tmp_path, ruin):
    memory.record_many([{"category": "Action", "content": f"Deployed build {number}"} for number in range(30)])
    memory.index()
    memory.close()
    for path in (path for path in (tmp_path / "cache").rglob("*") if path.is_file()):
        path.write_bytes(ruin(path.read_bytes()))
    with Memory(workspace, background=False) as again:
        assert len(words(again, "deployed", limit=50)) == 30
        again.index()
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        assert words(again, "build 17")[0] == "Deployed build 17"
    gc.collect()


def test_edits_renames_and_deletions_reach_an_open_workspace(workspace, memory, write):
    path = write("memory/notes.md", "The colour is teal\n")
    assert words(memory, "teal")
    times = path.stat()
    path.write_text("The colour is pink\n", encoding="utf-8")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    eventually(lambda: words(memory, "pink teal") == ["The colour is pink"])
    moved = path.rename(path.with_name("paint.md"))
    eventually(lambda: memory.query("pink")[0].event.source == "memory/paint.md:1")
    moved.unlink()
    eventually(lambda: not words(memory, "pink"))


def test_unchanged_files_are_not_read_again(memory, write, monkeypatch):
    os.utime(write("memory/old.md", "Old\n"), (1e9, 1e9))
    rescan(memory)
    write("memory/new.md", "New\n")
    read, real = [], Workspace.read
    monkeypatch.setattr(Workspace, "read", lambda self, name: read.append(name) or real(self, name))
    rescan(memory)
    assert [name for name in read if name.startswith("memory/")] == ["memory/new.md"]


def test_an_undecodable_day_is_named_and_left_alone(workspace, memory, write):
    path = write(TODAY.format(date.today()), "Café".encode("utf-16"))
    assert ".2.md" in memory.record("Action", "Goes on").source
    assert path.read_bytes() == "Café".encode("utf-16") and "not UTF-8" in memory.warnings()[0]


@posix_only
@pytest.mark.parametrize("name", ["memory", "topics", "MEMORY.md", "RECENT_EVENTS.md", TODAY, "consolidated"])
def test_no_link_leads_outside(workspace, tmp_path, run, name):
    (outside := tmp_path / "outside").mkdir()
    (outside / "secret.md").write_text("outsideword\n", encoding="utf-8")
    (link := workspace / name.format(date.today())).parent.mkdir(parents=True)
    link.symlink_to(outside / "secret.md" if name.endswith(".md") else outside)
    run("record", "Action", "insideword")
    run("consolidate", check=False)
    assert "outsideword" not in run("query", "outsideword").stdout + run("context").stdout + run("export").stdout
    assert [path.name for path in outside.iterdir()] == ["secret.md"] and text_of(outside) == "outsideword\n"


def test_a_secret_reaches_no_file_and_the_reply_says_so(tmp_path, run):
    token = "ghp_" + "a1B2" * 9
    assert "masked" in run("record", "System", f"CI uses {token} at 3f2a9c1d").stderr
    run("index")
    assert holders(tmp_path, token) == [] and "3f2a9c1d" in run("query", "CI").stdout


def test_two_clones_that_record_on_one_day_merge_cleanly(workspace, tmp_path, configure):
    def git(folder, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run([need(shutil.which("git"), "git"), "-C", folder, *identity, *arguments], check=True)

    def record_and_commit(folder, text):
        with Memory(folder, background=False) as memory:
            memory.record("Action", text)
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", text)

    configure(filePerMachine=True)
    git(workspace, "init", "-q")
    record_and_commit(workspace, "Shared")
    git(tmp_path, "clone", "-q", workspace, "clone")
    record_and_commit(workspace, "Desk")
    record_and_commit(tmp_path / "clone", "Laptop")
    with Memory(tmp_path / "clone", background=False) as memory:
        assert len(memory.recent()) == 2
        git(tmp_path / "clone", "pull", "-q", "--no-rebase", "--no-edit")
        eventually(lambda: sorted(contents(memory.recent())) == ["Desk", "Laptop", "Shared"])
