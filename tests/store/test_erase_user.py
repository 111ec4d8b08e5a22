"""`erase_user`."""

import itertools
import json
import os
import shutil

import pytest

from session_memory import Memory, StorageError
from session_memory.domain.access import Member
from session_memory.journal.workspace import Workspace
from session_memory.store.cache import Cache
from tests.support import contents, holders, posix_only, text_of, words

NAME = "zebulon"
TALK = [{"role": "user", "content": "Back in zanzibar"}, {"role": "assistant", "content": "Welcome back"}]


def leave_traces(memory):
    """Have the user, and others about them, write every kind of entry. Return the owner's event that must stay."""
    user = memory.for_user(NAME)
    place = {"session": f"{NAME}-chat", "project": f"{NAME}-home"}
    event = user.record("User", "Lives in zanzibar", tags=["zanzibar"], files=["zanzibar.txt"], **place)
    user.record("User", "Was born in zanzibar", timestamp="2020-03-15T10:00")
    moved = user.record("User", "Works in zanzibar", supersedes=user.record("User", "Studies in zanzibar").id)
    user.update(moved.id, cues=["zanzibar job"])
    user.forget(user.record("User", "Hates zanzibar").id, reason="Loves zanzibar")
    user.save_session("Spoke of zanzibar", messages=TALK, client="zanzibar-app", **place)
    user.save_session(**place)
    user.write_topic("zanzibar", f"First zanzibar [{event.id}]", description="On zanzibar")
    user.write_topic("zanzibar", "- Second zanzibar\n- Third zanzibar")
    user.forget(user.query("Third zanzibar", mode="exact")[0].event.id)

    memory.purge(user.record("User", "Left zanzibar", **place).id)
    memory.update(event.id, tags=[f"{NAME}-vip"])
    memory.forget(user.record("User", "Swore", **place).id, reason=f"{NAME} was rude")
    memory.acting_as(Member.of("root", "admin")).forget(moved.id, reason=f"{NAME} asked")
    memory.write_topic("customers", f"- One is from zanzibar [{event.id}]\n- Most are local")
    return memory.record("Context", "The shop closes at six", scope="org")


def traces(folder):
    named = [path for path in folder.rglob("*") if NAME in path.name or "zanzibar" in path.name]
    return [*named, *holders(folder, NAME), *holders(folder, "zanzibar")]


def test_nothing_of_a_user_is_left_in_the_workspace_or_the_cache(memory, tmp_path, write):
    hours = leave_traces(memory)
    write(f"topics/members/user%3a{NAME}/.zanzibar.md.swp", "zanzibar")
    bo = memory.for_user("bo")
    bo.record_many([{"category": "User", "content": f"Likes tea {number}"} for number in range(600)])
    memory.index()
    assert {"cache", "workspace"} <= {path.relative_to(tmp_path).parts[0] for path in traces(tmp_path)}

    assert memory.erase_user(NAME) == []
    assert traces(tmp_path) == [] and memory.warnings() == []
    assert [hit.event.id for hit in memory.for_user(NAME).query()] == [hours.id]
    assert contents(memory.topics()) == ["- Most are local"] and bo.status()["events"] == 601


def test_others_who_said_the_same_keep_it_and_are_not_reported(memory):
    for name in ("ada", "Ada", "ada2"):
        user = memory.for_user(name)
        user.record("User", "Is allergic to peanuts")
        user.save_session("Is allergic to peanuts, it seems", messages=TALK, session="chat")
        user.write_topic("diet", "Is allergic to peanuts")

    def kept():
        return [(sorted(contents(user.query())), user.topics()) for user in map(memory.for_user, ("Ada", "ada2"))]

    before = kept()
    assert memory.erase_user("ada") == []
    assert kept() == before and memory.for_user("ada").query() == []


def test_the_name_can_be_used_afresh_even_to_say_the_same(memory):
    ada = memory.for_user("ada")
    sessions = set()
    for _ in range(3):
        for _ in range(2):
            event = ada.record("User", "Likes tea", timestamp="2026-03-15T10:00")
            ada.save_session(messages=TALK, session="chat")
            ada.write_topic("diet", "Only tea")
        assert [hit.repeats for hit in ada.query()] == [1] * 4 and ada.read(event.id) == [event]
        sessions.add(ada.session)
        memory.erase_user("ada")
        assert ada.query() == [] and ada.topics() == []
    assert len(sessions) == 3


def test_a_turn_that_was_purged_by_itself_still_never_returns(memory):
    ada = memory.for_user("ada")
    memory.purge(ada.save_session(messages=TALK, session="chat").id)
    ada.save_session(messages=TALK, session="chat")
    assert contents(ada.query()) == ["user: Back in zanzibar"]


def test_an_older_export_does_not_bring_the_user_back(memory, run, workspace, tmp_path):
    leave_traces(memory)
    (tmp_path / "old.jsonl").write_text(run("export").stdout, encoding="utf-8")
    memory.erase_user(NAME)
    report = json.loads(run("import", tmp_path / "old.jsonl", "--json").stdout)
    assert (report["added"], report["skipped"]) == (0, {"a topic of a user who was erased": 1})
    assert traces(workspace) == []


def test_the_markers_for_a_busy_user_can_be_exported_and_imported(memory, run, tmp_path):
    for batch in range(2):
        memory.for_user("ada").record_many([{"category": "User", "content": f"{batch} {n}"} for n in range(501)])
    memory.erase_user("ada")
    (tmp_path / "new.jsonl").write_text(run("export").stdout, encoding="utf-8")
    report = json.loads(run("import", tmp_path / "new.jsonl", "--json", "--workspace", tmp_path / "copy").stdout)
    assert (report["added"], report["skipped"]) == (2, {})


def test_erasing_an_unknown_user_writes_nothing(memory, workspace):
    memory.for_user("ada").record("User", "Likes tea")
    before = text_of(workspace)
    assert memory.erase_user("bo") == [] and text_of(workspace) == before


def test_a_backup_that_still_holds_the_user_is_named_at_every_try(memory, workspace):
    event = memory.for_user("ada").record("User", "Likes tea")
    day = event.source.partition(":")[0]
    shutil.copy(workspace / day, workspace / f"{day}.bak")
    assert memory.erase_user("ada") == memory.erase_user("ada") == [f"{day}.bak"]


@posix_only
def test_a_link_in_place_of_the_users_folder_is_not_followed(memory, workspace, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/keep.md").write_text("Mine", encoding="utf-8")
    (workspace / "topics/members").mkdir(parents=True)
    (workspace / "topics/members/user%3aada").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(StorageError, match="is a link"):
        memory.erase_user("ada")
    assert (tmp_path / "elsewhere/keep.md").exists()


def test_another_open_memory_loses_the_user_at_once(memory, workspace):
    with Memory(workspace, background=False) as other:
        ada = other.for_user("ada")
        ada.record("User", "Likes tea")
        ada.write_topic("diet", "Only tea")
        assert len(words(ada, "tea")) == 2
        memory.erase_user("ada")
        assert (words(ada, "tea"), ada.topics(), ada.overview()) == ([], [], "")


class Crash(BaseException):
    pass


def test_a_second_call_finishes_wherever_the_first_one_died(memory, workspace, tmp_path, monkeypatch):
    leave_traces(memory)
    steps = [(Workspace, "replace"), (Workspace, "delete"), (Workspace, "blot_out_changes"), (Cache, "scrub")]

    def dying(step, countdown):
        def instead(*given):
            if next(countdown) == 0:
                raise Crash
            return step(*given)

        return instead

    for fatal in itertools.count():
        folder = tmp_path / f"try{fatal}"
        shutil.copytree(workspace, folder / "workspace")
        monkeypatch.setenv("SESSION_MEMORY_CACHE", os.fspath(folder / "cache"))
        with Memory(folder / "workspace", background=False) as first, monkeypatch.context() as patch:
            first.index()
            countdown = itertools.count(fatal, -1)
            for owner, name in steps:
                patch.setattr(owner, name, dying(getattr(owner, name), countdown))
            try:
                first.erase_user(NAME)
                break
            except Crash:
                pass
        with Memory(folder / "workspace", background=False) as second:
            assert second.for_user(NAME).context().events.pop().scope == "org"
            assert second.erase_user(NAME) == []
            assert (fatal, traces(folder), second.warnings()) == (fatal, [], [])
    assert fatal > len(steps)
