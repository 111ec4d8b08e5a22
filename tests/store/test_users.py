"""Many users in one application: `for_user`."""

import gc
import json
import os
from dataclasses import replace

import pytest
from freezegun import freeze_time

from session_memory import AccessError, InputError, Memory, SessionMemoryError, StorageError
from session_memory.consolidation.extractive import Extractive
from session_memory.consolidation.run import consolidate
from session_memory.domain.access import Member
from session_memory.domain.event import new_id
from session_memory.store import caller
from tests.support import call, contents, repository, rescan, text_of, words

NAMES = [
    *("ada", "Ada", " ada", "ada ", "a da", "a  da", "a%20da", "user:ada", " ", "\t", "ada\n", "ada\r\n", "ada\0"),
    *("-->", '"}', "../../up", "..", "/", "a\\b", "con", "org", "*", "a,b", "None"),
    *("\ud83d", "\ud83d\ude00", "\U0001f600", "\xe9", "e\u0301", "王", "王" * 26, "A" * 80),
    *("x" * 100_000, "x" * 100_000 + "y", "ghp_" + "a1B2" * 9, "ghp_" + "c3D4" * 9, "password=hunter2hunter2"),
]
TALK = [{"role": "user", "content": "Hello there"}, {"role": "assistant", "content": "Good morning"}]


@pytest.fixture
def ada(memory):
    return memory.for_user("ada")


@pytest.fixture
def bo(memory):
    return memory.for_user("bo")


def fill(user, word):
    """Leave one of everything that holds a word, and return the first event."""
    event = user.record("User", f"Allergic to {word}", importance=9, tags=[word], session="chat", project=word)
    user.record("Action", f"Order {word}", status="open", session="chat")
    user.record("Decision", f"Buys {word}", supersedes=user.record("Decision", f"Sells {word}").id)
    user.save_session(f"Talked of {word}", messages=[{"role": "user", "content": f"No {word}"}], session="chat")
    user.write_topic("diet", f"Avoids {word} [{event.id}]", description=f"All about {word}")
    return event


def told(memory):
    """All that a caller hears without asking for anything in particular."""
    briefing = memory.context(query="allergic")
    return repr((briefing, memory.recent(), memory.topics(), memory.topics("diet"), memory.overview()))


def test_any_string_is_a_name_of_its_own_and_survives_export(memory, run, tmp_path):
    for number, name in enumerate(NAMES):
        memory.for_user(name).record("User", f"Likes tea {number}")
        memory.for_user(name).write_topic("diet", f"Diet {number}")
    (tmp_path / "export.jsonl").write_text(run("export").stdout, encoding="utf-8")
    report = json.loads(run("import", tmp_path / "export.jsonl", "--json", "--workspace", tmp_path / "copy").stdout)
    assert (report["masked"], report["skipped"]) == (0, {})

    with Memory(tmp_path / "copy", background=False) as copy:
        for opened in (memory, copy):
            for number, name in enumerate(NAMES):
                assert words(opened.for_user(name), "tea") == [f"Likes tea {number}"]
                assert contents(opened.for_user(name).topics()) == [f"Diet {number}"]
            assert (opened.recent(), opened.topics(), opened.warnings()) == ([], [], [])
    assert {path.name for path in tmp_path.iterdir()} == {"cache", "copy", "export.jsonl", "home", "workspace"}


@pytest.mark.parametrize("name", ["", None, 42, b"ada"])
def test_what_is_no_name_is_refused_and_never_means_the_owner(memory, name):
    for method in (memory.for_user, memory.erase_user):
        with pytest.raises(InputError, match=r"name: .* cannot name a user"):
            method(name)


def test_a_user_sees_their_own_and_the_organisations_and_nothing_else(memory, ada, bo):
    member = memory.acting_as(Member.of("ada", "developer", "shop"))
    fill(memory, "pollen")
    fill(member, "dust")
    fill(bo, "wasps")
    member.record("Context", "Allergic to deadlines", scope="project", project="shop")
    memory.record("Context", "Allergic customers get a list", scope="org")
    fill(ada, "peanuts")

    heard = told(ada) + repr((ada.query(), ada.query("allergic"), ada.query("to", mode="exact")))
    assert [word for word in ("pollen", "dust", "wasps", "deadlines") if word in heard] == []
    assert "peanuts" in heard and "customers" in heard
    assert "peanuts" not in told(member) + repr(member.query("peanuts"))


@freeze_time("2026-03-16 10:00")
def test_what_others_do_changes_no_answer_to_a_user(memory, ada, bo):
    event = fill(ada, "peanuts")

    def answers():
        hits = [ada.query("allergic to peanuts"), ada.query(session="chat"), ada.query(project="PEANUTS")]
        last = ada.record("User", "Allergic to peanuts too", timestamp="2026-03-15T10:00")
        return hits, ada.similar(event), ada.similar(last), told(ada), ada.status(), ada.warnings()

    answers()
    before = answers()
    theirs = fill(bo, "peanuts")
    fill(bo, "PEANUTS")
    bo.forget(theirs.id)
    fill(memory, "peanuts")
    assert answers() == before


@pytest.mark.parametrize(
    "attempt",
    [
        lambda user, own, id: user.read(id),
        lambda user, own, id: user.forget(id),
        lambda user, own, id: user.record("User", "New", supersedes=id),
        lambda user, own, id: user.update(id, importance=1),
        lambda user, own, id: user.update(id, restore=True),
        lambda user, own, id: user.update(own.id, superseded_by=id),
        lambda user, own, id: user.similar(replace(own, id=id)),
        lambda user, own, id: user.write_topic("notes", "Text", cites=id),
        lambda user, own, id: user.write_topic("notes", f"Text [{id}]").content,
        lambda user, own, id: user.save_session(f"Text [{id}]").content,
    ],
    ids=range(10),
)
def test_anothers_id_is_answered_as_one_that_never_was(memory, ada, bo, attempt):
    own = ada.record("User", "Likes tea")
    current, forgotten, erased = (user.record("User", "Likes tea") for user in (bo, bo, memory.for_user("cy")))
    bo.forget(forgotten.id)
    memory.erase_user("cy")

    def answer(id):
        try:
            return repr(attempt(ada, own, id)).replace(id, "ID")
        except SessionMemoryError as error:
            return repr(error).replace(id, "ID")

    ids = [current.id, forgotten.id, erased.id, memory.record("User", "Likes tea").id]
    assert set(map(answer, ids)) == {answer(new_id())}
    assert bo.read(current.id) == [current]


def test_users_who_say_the_same_each_keep_their_own(ada, bo):
    for user in (ada, bo, ada):
        user.record("User", "Likes tea", timestamp="2026-03-15T10:00", session="chat")
        user.save_session(messages=TALK, session="chat")
        user.save_session(session="chat")
    ours, theirs = ada.query(), bo.query()
    assert [hit.repeats for hit in (*ours, *theirs)] == [1] * 8
    assert not {hit.event.id for hit in ours} & {hit.event.id for hit in theirs}

    ada.record("User", "Likes coffee", supersedes=ours[-1].event.id)
    assert bo.query() == theirs and ada.session != bo.session


def test_a_user_writes_to_no_wider_scope(workspace, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_SHARED_PROJECTS", "shop")
    with Memory(workspace, project="shop", background=False) as memory:
        ada = memory.for_user("ada")
        hours = memory.record("Context", "Closes at six", scope="org")
        for given in ({"scope": "org"}, {"scope": "project"}, {"supersedes": hours.id}):
            with pytest.raises(AccessError, match="only their own events"):
                ada.record("Context", "Closes at five", **given)
        for attempt in (
            lambda: ada.record("Context", "Closes at five", supersedes=hours.id, scope="user"),
            lambda: ada.forget(hours.id),
            lambda: ada.update(hours.id, importance=1),
        ):
            with pytest.raises(AccessError):
                attempt()

        assert [each.scope for each in (ada.record("Action", "Came in"), ada.save_session("Left"))] == ["user"] * 2
        topic = ada.write_topic("hours", f"At six [{hours.id}]", project="shop")
        assert topic.source == "topics/members/user%3aada/hours.md"


def test_a_user_can_do_nothing_that_is_the_owners(memory, ada):
    event = ada.record("User", "Likes tea")
    attempts = {
        "for_user": ["bo"],
        "acting_as": [],
        "erase_user": ["ada"],
        "purge": [event.id],
        "merge": [[replace(event, id=new_id(), scope="org")]],
        "rename_project": ["a", "b"],
        "project_of": [None],
        **{name: [] for name in ("projects", "learn", "prune", "index", "start_serving", "transaction")},
    }
    for name, given in attempts.items():
        with pytest.raises(AccessError):
            getattr(ada, name)(*given)
    with ada.view() as view, pytest.raises(AccessError):
        _ = view.stored
    with pytest.raises(AccessError):
        memory.acting_as(Member.of("root", "admin")).for_user("ada")
    assert contents(memory.query()) == ["Likes tea"]


def test_users_stay_out_of_all_that_the_owner_is_told_unasked(memory, ada, workspace):
    event = fill(ada, "peanuts")
    own = memory.record("User", "Allergic to pine nuts", session="chat")
    memory.write_topic("house", "Has a roof")
    digest = memory.save_session(session="chat")
    assert consolidate(memory, Extractive()).entries == 1

    heard = told(memory) + repr((digest, memory.similar(own), memory.similar(event), memory.projects()))
    heard += text_of(workspace, "*.md") + text_of(workspace, "topics/*.md")
    assert "pine nuts" in heard and "peanuts" not in heard and "user%3a" not in heard
    assert [path.name for path in workspace.glob("topics/members/*/*")] == ["diet.md"]
    status = call(memory, "memory_status")
    assert (status["events"], status["turns"], status["users"]) == (2, 0, 1)


def test_the_owner_finds_and_reads_a_users_event_but_mixes_it_with_none(memory, ada, monkeypatch):
    event = ada.record("User", "Allergic to peanuts")
    own = memory.record("User", "Allergic to pollen")
    assert [hit.event for hit in memory.query("peanuts")] == memory.read(event.id) == [event]
    assert event.actor == "user:ada"

    monkeypatch.setenv("SESSION_MEMORY_HUB", "postgresql://nobody@127.0.0.1:1/unused")  # it widens what links may do
    for attempt in (
        lambda: memory.record("User", "Not allergic", supersedes=event.id),
        lambda: memory.update(event.id, superseded_by=own.id),
        lambda: memory.update(own.id, superseded_by=event.id),
    ):
        with pytest.raises(AccessError):
            attempt()
    memory.forget(event.id)
    assert ada.query() == []


def test_no_hook_recalls_a_users_event(memory, ada, run, tmp_path):
    def hook(event, **fields):
        payload = {"hook_event_name": event, "session_id": new_id(), "cwd": str(tmp_path), **fields}
        return run("hook", "claude-code", stdin=json.dumps(payload)).stdout

    event = fill(ada, "peanuts")
    memory.record("User", "Allergic to pollen")
    briefing = hook("SessionStart")
    assert "pollen" in briefing and "peanuts" not in briefing
    as_hook = memory.acting_as(is_hook=True)
    assert contents(as_hook.query("allergic peanuts")) == ["Allergic to pollen"] and as_hook.read(event.id) == []


def test_an_admin_hears_nothing_of_users(memory, ada, write):
    event = fill(ada, "peanuts")
    write("topics/members/user%3aada/broken.md", b"\xff")
    rescan(memory)
    admin = memory.acting_as(Member.of("root", "admin"))
    heard = told(admin) + repr((admin.query(), admin.read(event.id), call(admin, "memory_status")))
    assert "peanuts" not in heard and "ada" not in heard and "'users'" not in heard
    assert "broken.md" in memory.warnings()[0] and ada.warnings() == []


def test_an_export_of_a_project_has_its_users_events_and_topics(memory, ada, run):
    ada.record("Action", "Bought tea", project="shop")
    ada.write_topic("orders", "Mostly coffee", project="shop")
    exported = run("export", "--project", "shop").stdout
    assert "Bought tea" in exported and "Mostly coffee" in exported


def test_closing_a_users_memory_leaves_the_workspace_open(memory):
    with memory.for_user("ada") as ada:
        ada.record("User", "Likes tea")
    memory.for_user("bo").record("User", "Likes coffee")
    memory.close()
    with pytest.raises(StorageError, match="closed"):
        ada.record("User", "Too late")


def test_a_users_memory_keeps_the_workspace_open_until_it_goes_itself(workspace, monkeypatch):
    closed = []
    monkeypatch.setattr("session_memory.store.store.Store.close", lambda store: closed.append(store.workspace.root))
    ada = Memory(workspace, background=False).for_user("ada")
    gc.collect()
    assert ada.record("User", "Likes tea") and workspace not in closed
    del ada
    gc.collect()
    assert workspace in closed


def test_the_folder_that_the_program_runs_in_hides_nothing(workspace, tmp_path):
    for folder in ("old", "new"):
        os.chdir(repository(tmp_path / folder))
        with Memory(workspace, background=False) as memory:
            ada = memory.for_user("ada")
            assert (memory.project, ada.project) == (folder, None)
            ada.record("Action", f"Ordered from the {folder} shop")
            assert len(ada.context().events) == len(ada.recent()) == (1 if folder == "old" else 2)
    assert not (workspace / "projects").exists()


def test_a_users_matches_are_not_crowded_out(memory, ada, bo):
    ada.record_many([{"category": "User", "content": f"Once had a cup of tea, on day {day}"} for day in range(3)])
    bo.record_many([{"category": "User", "content": f"Tea tea {number}"} for number in range(600)])
    hits = ada.query("tea")
    assert (len(hits), hits.more) == (3, 0)


def test_a_users_default_session_lasts_from_one_request_to_the_next(memory):
    assert memory.for_user("ada").session == memory.for_user("ada").session != memory.session


def test_default_sessions_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(caller, "_MOST_SESSIONS", 3)
    sessions = caller.Sessions()
    with freeze_time("2026-03-15 10:00") as clock:
        busy = sessions.current(Member.for_user("busy"))
        for number in range(10):
            sessions.current(Member.for_user(str(number)))
            assert sessions.current(Member.for_user("busy")) == busy
        assert len(sessions) == 3
        clock.move_to("2026-03-15 16:01")
        assert sessions.current(Member.for_user("busy")) != busy and len(sessions) == 1


def test_users_who_name_their_sessions_alike_keep_their_own_neighbours(memory):
    def scores(name):
        return [(hit.event.content, hit.score) for hit in memory.for_user(name).query("which kiln?")]

    said = ["Which kiln do you use?", "Yes, it is the small one.", "Is that so?"]
    for text in said:
        memory.for_user("alone").record("Context", text, session="own")
    for text in said:
        for name in ("ada", "bo", "cy"):
            memory.for_user(name).record("Context", text, session="chat")
    assert scores("ada") == scores("alone") and len(scores("ada")) == 3
