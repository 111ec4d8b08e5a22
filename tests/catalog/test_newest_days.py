"""The first briefing of a server or hook that has no cache, on a journal that is too large to wait for."""

import json
import shutil

import pytest

from session_memory import Memory
from session_memory.domain.access import Member
from session_memory.journal.workspace import Workspace
from session_memory.system.settings import cache_folder
from tests.support import call, contents

LONG_AGO = "memories/2020-01-05.md"
FILLER = "- [Context] " + "Nothing happened. " * 4_000


@pytest.fixture
def large(memory, workspace, write, configure):
    """Gives a new server's memory, once enough days lie between the old and the new entries."""
    configure(retentionDays=0)
    opened = []

    def large():
        memory.close()
        for number in range(48):
            day = f"2021-{number // 4 + 1:02}-{number % 4 + 1:02}"
            write(f"memories/{day}.md", f'## {day} 10:00:00\n{FILLER}\n<!-- {{"id":"{number:012}"}} -->\n')
        shutil.rmtree(cache_folder(workspace), ignore_errors=True)
        opened.append(Memory(workspace, background=False))
        opened[-1].start_serving()
        return opened[-1]

    yield large
    for each in opened:
        each.close()


def move_back(workspace, write, marker, save=str.encode):
    """Move the entry with this text to a file of long ago, as a wrong clock or a person's tidying would."""
    (path,) = [path for path in workspace.glob("memories/*.md") if marker in path.read_text(encoding="utf-8")]
    parts = path.read_text(encoding="utf-8").split("\n## ")
    (entry,) = [part for part in parts if marker in part]
    path.write_text("\n## ".join(part for part in parts if part != entry), encoding="utf-8")
    write(LONG_AGO, save(f"## {entry}\n"))


def test_it_tells_the_newest_days_and_says_so_until_all_is_read(memory, large):
    memory.record("Decision", "Old and lasting", importance=9, timestamp="2020-01-05")
    memory.record("Action", "New")
    server = large()
    first = call(server, "session_getContext", query="lasting")
    assert contents(first["events"]) == ["New"] and "Old and lasting" not in json.dumps(first)
    assert "only the newest days" in first["warnings"][0]

    assert contents(server.query("lasting", mode="keyword")) == ["Old and lasting"]
    later = call(server, "session_getContext")
    assert contents(later["standing"]) == ["Old and lasting"] and "warnings" not in later


def test_a_small_journal_and_the_library_and_a_member_get_the_whole_briefing(memory, large, workspace):
    memory.record("Decision", "Old and lasting", importance=9, timestamp="2020-01-05", scope="org")
    with Memory(workspace, background=False) as small:
        small.start_serving()
        assert contents(small.context().standing) == ["Old and lasting"]
    server = large()
    with Memory(workspace, background=False) as library:
        assert contents(library.context().standing) == ["Old and lasting"]
    assert contents(server.acting_as(Member("ada", "reader")).context().standing) == ["Old and lasting"]


SAVED = {
    "as written": str.encode,
    "with curled quotes": lambda text: text.replace('"retracts":["', "“retracts”:\n[“").encode(),
    "as UTF-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_what_an_old_file_forgets_is_not_shown(memory, large, workspace, write, save):
    memory.record("Action", "Kept")
    memory.forget(memory.record("Action", "Withdrawn").id)
    move_back(workspace, write, '"retracts"', save)
    briefing = large().context()
    assert briefing.is_partial and contents(briefing.events) == ["Kept"]


def test_what_an_old_file_corrects_or_finishes_is_not_shown(memory, large, workspace, write):
    memory.record("Decision", "Fridays", timestamp="2020-02-05", supersedes=memory.record("Decision", "Mondays").id)
    memory.update(memory.record("Action", "Task", status="open").id, status="done")
    move_back(workspace, write, '"amendment"')
    briefing = large().context()
    assert briefing.is_partial and contents(briefing.events) == ["Task"] and not briefing.open


def test_a_statement_is_held_back_while_its_source_is_not_read(memory, large, write):
    old = memory.record("Decision", "Old", timestamp="2020-01-05")
    new = memory.record("Decision", "New")
    memory.forget(old.id)
    move_back(memory.workspace, lambda _, data: write("memories/2020-01-06.md", data), '"retracts"')
    write("MEMORY.md", f"- Rests on the old [{old.id}]\n- Rests on the new [{new.id}]\n")
    briefing = large().context()
    assert briefing.is_partial and "the new" in briefing.memory and "the old" not in briefing.memory


def test_a_file_that_is_moved_meanwhile_makes_it_wait_for_all(memory, large, workspace, write, monkeypatch):
    memory.forget(memory.record("Action", "Withdrawn").id)
    move_back(workspace, write, '"retracts"')
    server = large()
    read = Workspace.read

    def move_first(self, name):
        if name == LONG_AGO:
            (workspace / "pruned").mkdir()
            (workspace / name).rename(workspace / "pruned/2020-01-05.md")
        return read(self, name)

    monkeypatch.setattr(Workspace, "read", move_first)
    briefing = server.context()
    assert not briefing.is_partial and not briefing.events


def test_a_hook_briefs_without_reading_all_and_saves_no_part(memory, large, workspace, run):
    memory.record("Action", "New")
    large().close()
    start = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(workspace), "source": "startup"}
    answer = run("hook", "claude-code", stdin=json.dumps(start)).stdout
    assert "] New" in answer and "only the newest days" in answer
    assert not list(cache_folder(workspace).glob("catalog-*"))


def test_once_any_process_has_read_it_all_the_next_briefing_is_whole(memory, large, workspace):
    memory.record("Action", "Old task", status="open", timestamp="2020-01-05")
    with large() as server:
        server.query()
    with Memory(workspace, background=False) as again:
        assert contents(again.acting_as(is_hook=True).context().open) == ["Old task"]


def test_where_no_cache_can_be_saved_the_briefing_is_whole(memory, large, write, monkeypatch):
    memory.record("Action", "Old task", status="open", timestamp="2020-01-05")
    monkeypatch.setenv("SESSION_MEMORY_CACHE", str(write("a-file", "")))
    assert contents(large().context().open) == ["Old task"]
