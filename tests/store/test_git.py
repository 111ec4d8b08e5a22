"""A workspace in a git repository or a synced folder, and one that is moved."""

import subprocess
from datetime import timedelta

import pytest
from freezegun import freeze_time

from session_memory import Memory, StorageError
from tests.support import contents, rescan, text_of, words


@pytest.fixture
def git(workspace, memory):
    def git(*arguments, check=True):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(command, cwd=workspace, capture_output=True, text=True, check=check).stdout

    git("init", "-b", "main")
    return git


def commit(git):
    git("add", "-A")
    git("commit", "-m", "memory")


@pytest.fixture
def diverge(git, memory):
    """Commit what each of two functions writes on a branch of its own."""

    def diverge(ours, theirs):
        commit(git)
        for switch, write in ((["-c", "other"], theirs), (["main"], ours)):
            git("switch", *switch)
            rescan(memory)
            write()
            commit(git)

    return diverge


@pytest.fixture
def diverged(diverge, memory):
    memory.record("Action", "Entry of base")
    diverge(lambda: memory.record("Action", "Entry of ours"), lambda: memory.record("Action", "Entry of theirs"))


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
@pytest.mark.parametrize("shared", ["", "\nthe same" * 8], ids=["short", "interleaved"])
def test_both_sides_of_a_conflict_are_read_whole(workspace, memory, git, diverge, style, shared):
    events = [memory.record("Action", "Entry of base")]
    when = events[0].timestamp

    def side(name):
        return lambda: events.append(memory.record("Action", f"Entry of {name}{shared}", tags="a", timestamp=when))

    diverge(side("ours"), side("theirs"))
    git("-c", f"merge.conflictStyle={style}", "merge", "other", check=False)
    rescan(memory)
    assert {(hit.event.id, hit.event.content) for hit in memory.query()} == {(each.id, each.content) for each in events}
    assert "conflict marks" in memory.warnings()[0] and not (workspace / "recovered").exists()


def test_a_retraction_inside_a_conflict_holds(memory, git, diverge):
    event = memory.record("Action", "Entry of base")
    diverge(lambda: memory.record("Action", "Entry of ours"), lambda: memory.forget(event.id))
    git("merge", "other", check=False)
    rescan(memory)
    assert words(memory, "entry") == ["Entry of ours"]


@pytest.mark.parametrize(
    "text",
    [
        "Git writes this:\n```\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n```",
        "In Markdown:\n````md\n```\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n```\n````",
        "In a log:\n~~~\n## 2026-03-15 10:30:00\n```\n<<<<<<< HEAD\n=======\ntheirs\n>>>>>>> other\n~~~",
        "Ours\n=======\n\ntheirs >>>>>>> is shifted",
        "A mail said\n>>>>>>> theirs is the better plan",
        "A mail said\n>>>>>>>> Whose?\n>>>>>>> theirs\n>>>>>> Agreed",
    ],
)
def test_marks_that_are_only_shown_are_no_conflict(memory, write, text):
    write("memory/git.md", text)
    event = memory.record("Context", "<<<<<<< HEAD\n<<<<<<< HEAD\nmine\n=======\nyours\n>>>>>>> other")
    rescan(memory)
    assert contents(memory.read(event.id)) == [event.content]
    assert ">>>>>>>" in words(memory, "theirs")[0] and memory.warnings() == []


@pytest.mark.parametrize("label", ["feature/x", "3fa9c1d (Add the cart)", "Stashed changes"])
def test_a_mark_that_was_left_over_is_no_event(memory, write, label):
    write("memory/git.md", f"Carts expire\n\n>>>>>>> {label}\n")
    rescan(memory)
    assert contents(memory.query()) == ["Carts expire"] and "conflict marks" in memory.warnings()[0]


@pytest.mark.parametrize("marks", ["<<<<<<< HEAD", "<<<<<<< HEAD\nmine\n=======\nyours\n>>>>>>> other"])
def test_a_topic_that_tells_of_a_conflict_can_be_rewritten(memory, marks):
    memory.write_topic("git", f"It looks like this:\n{marks}")
    assert memory.topics()[0].content.split() == f"It looks like this: {marks}".split()
    memory.write_topic("git", "Rebase often")
    assert contents(memory.topics()) == ["Rebase often"] and memory.warnings() == []


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_what_is_written_meanwhile_survives_an_abort(memory, git, diverged, operation):
    git(operation, "other", check=False)
    rescan(memory)
    memory.record("Action", "Written meanwhile")
    memory.forget(memory.query("base")[0].event.id)
    assert "middle of a merge" in memory.warnings()[-1]
    git(operation, "--abort")
    rescan(memory)
    assert sorted(contents(memory.query())) == ["Entry of ours", "Written meanwhile"]
    assert ".merge-" not in memory.record("Action", "Afterwards").source and memory.warnings() == []


def test_a_conflict_that_no_merge_is_open_for_is_not_written_to(memory, git, diverged):
    git("merge", "--squash", "other", check=False)
    memory.record("Action", "Written meanwhile")
    git("reset", "--hard")
    rescan(memory)
    assert words(memory, "meanwhile") == ["Written meanwhile"]


def test_a_topic_in_conflict_shows_both_sides_and_is_not_rewritten(memory, git, diverge):
    memory.write_topic("pay", "- Base")
    diverge(lambda: memory.write_topic("pay", "- Base\n- Ours"), lambda: memory.write_topic("pay", "- Base\n- Theirs"))
    git("merge", "other", check=False)
    rescan(memory)
    assert contents(memory.topics()) == ["- Base\n- Ours\n- Theirs"] and "=======" not in str(memory.query())
    with pytest.raises(StorageError, match="middle of a merge"):
        memory.write_topic("pay", "- Lost")


def test_a_purge_during_a_merge_hides_and_waits(workspace, memory, git, diverged):
    git("merge", "other", check=False)
    base = memory.query("base")[0].event
    with pytest.raises(StorageError, match="run the purge again"):
        memory.purge(base.id)
    git("merge", "--abort")
    rescan(memory)
    assert words(memory, "base") == [] and "A purge has not finished" in memory.warnings()[0]
    assert memory.purge(base.id) == [] and "of base" not in text_of(workspace)


@pytest.mark.parametrize("background", [False, True])
def test_reading_changes_no_file_however_old_they_are(workspace, memory, git, background):
    with freeze_time("2026-03-15 10:00:00"):
        memory.record("Action", "Tagged the release")
    commit(git)
    with Memory(workspace, background=background) as reader:
        assert words(reader, "release") and reader.recent() == [] and reader.context() and reader.status()
    assert git("status", "--porcelain") == ""


@pytest.mark.parametrize("begin", [lambda memory: memory.record("Action", "New"), Memory.start_serving])
def test_a_write_or_a_servers_start_prunes(workspace, memory, configure, begin):
    configure(retentionDays=2)
    with freeze_time("2026-03-15 10:00:00") as clock:
        memory.record("Action", "Tagged the release")
        clock.tick(timedelta(days=3))
        with Memory(workspace, background=False) as later:
            begin(later)
            assert later.query("release")[0].event.source.startswith("pruned/")
    assert "release" not in text_of(workspace, "RECENT_EVENTS.md")


@pytest.mark.parametrize(
    ("name", "is_named"),
    [
        ("{day} (Ada's conflicted copy 2026-03-15).md", True),
        ("{day}.sync-conflict-20260315-101500-ABCDEFG.md", True),
        ("{day} 2.md", False),
        ("{day}-LAPTOP.md", False),
    ],
)
def test_a_copy_adds_its_own_entries_and_overrides_none(workspace, memory, write, name, is_named):
    event = memory.record("Context", "The gate code is lilac")
    (path,) = workspace.glob("memories/*")
    before = path.read_text()
    memory.record("Context", "Only the copy has the shed code")
    write(f"memories/{name.format(day=path.stem)}", path.read_text())
    rescan(memory)
    path.write_text(before.replace("lilac", "maple"))
    rescan(memory)
    with Memory(workspace, background=False) as fresh:
        for each in (memory, fresh):
            assert contents(each.read(event.id)) == ["The gate code is maple"] and words(each, "shed")
            assert ("conflict copy" in str(each.warnings())) == is_named


def test_an_open_workspace_that_is_moved_takes_no_write_until_it_is_back(workspace, memory, tmp_path):
    memory.record("Action", "Before the move")
    moved = workspace.rename(tmp_path / "moved")
    with pytest.raises(StorageError, match="was moved or deleted"):
        memory.record("Action", "Astray")
    rescan(memory)
    assert "was moved or deleted" in memory.warnings()[0] and not workspace.exists()
    moved.rename(workspace)
    memory.record("Action", "After the move")
    rescan(memory)
    assert len(words(memory, "move")) == 2 and memory.warnings() == []


def test_a_workspace_that_is_started_afresh_says_so_for_a_day(workspace, memory, tmp_path):
    memory.record("Action", "Before the move")
    assert memory.warnings() == []
    workspace.rename(tmp_path / "moved")
    with freeze_time() as clock:
        Memory(workspace, background=False).close()
        assert "started afresh" in memory.warnings()[0]
        clock.tick(timedelta(days=1))
        assert memory.warnings() == []
