import subprocess
from datetime import timedelta

import pytest
from freezegun import freeze_time

import session_memory
from session_memory import InputError, Memory
from tests.support import contents, text_of, words


def test_the_public_names_are_few():
    assert session_memory.__all__ == [
        *("AccessError", "AsyncMemory", "Briefing", "Event", "Hit", "InputError", "Learned", "Memory", "Project"),
        *("SessionMemoryError", "StorageError", "Topic"),
    ]
    assert all(getattr(session_memory, name).__name__ == name for name in session_memory.__all__)


def test_help_explains_every_public_class_and_method():
    classes = [getattr(session_memory, name) for name in session_memory.__all__]
    members = [member for name, member in vars(Memory).items() if not name.startswith("_")]
    assert len(members) > 20
    # A dataclass with no docstring of its own gets its signature for one, which is no sentence.
    assert [each for each in (*classes, *members) if not (each.__doc__ or "").split("\n")[0].endswith(".")] == []


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"categories": "decision, USER"}, ["c", "a"]),
        ({"tags": '["API", "db"]'}, ["a"]),
        ({"tags": ["none"]}, []),
        ({"since": "2026-03-15"}, ["c", "b"]),
        ({"until": "15 March 2026"}, ["b", "a"]),
        ({"session": "two"}, ["b"]),
        ({"project": "shop"}, ["a"]),
        ({"scope": "org"}, ["c"]),
        ({"limit": "1", "offset": 1}, ["b"]),
    ],
)
def test_filters(memory, filters, expected):
    memory.record("Decision", "a", tags=["api", "db"], timestamp="2026-03-14T10:00", project="shop")
    memory.record("Action", "b", tags=["api"], timestamp="2026-03-15T23:00", session="two")
    memory.record("User", "c", timestamp="2026-03-16T10:00", scope="org")
    assert contents(memory.query(**filters)) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"category": "Mood"}, "category: .*Decision, Action"),
        ({"content": " "}, "content: missing"),
        ({"content": "x" * 100_001}, "content: .*100,000"),
        ({"tags": [str(number) for number in range(51)]}, "tags: .*50"),
        ({"tags": ["x" * 101]}, "tags: .*100"),
        ({"importance": 11}, "importance: .*1 to 10"),
        ({"timestamp": "03/04/2026"}, "timestamp: .*ambiguous"),
        ({"session": "stats"}, "session: .*reserved"),
        ({"scope": "project"}, "project: missing"),
        ({"supersedes": "nosuchid"}, "supersedes: .*nosuchid"),
    ],
)
def test_bad_input_names_the_argument_and_writes_nothing(workspace, memory, given, message):
    with pytest.raises(InputError, match=message):
        memory.record(**{"category": "Action", "content": "fine"} | given)
    assert text_of(workspace, "memories/*") == ""


@pytest.mark.parametrize(("given", "message"), [({"query": "x" * 10_001}, "10,000"), ({"limit": 1_001}, "1,000")])
def test_query_limits(memory, given, message):
    with pytest.raises(InputError, match=message):
        memory.query(**given)


def test_a_batch_is_all_or_nothing_and_can_be_rerun(memory):
    events = [{"category": "Context", "content": f"row {number}", "timestamp": "2026-03-15"} for number in range(3)]
    with pytest.raises(InputError, match=r"events\[3\].content"):
        memory.record_many([*events, {"category": "Context"}])
    with pytest.raises(InputError, match="1,000"):
        memory.record_many(events * 334)
    assert memory.status()["events"] == 0
    assert [each.id for each in memory.record_many(events)] == [each.id for each in memory.record_many(events)]
    assert memory.status()["events"] == 3


def test_repeats_are_all_written_and_shown_once(memory):
    for _ in range(3):
        memory.record("User", "Prefers tabs")
    assert [hit.repeats for hit in memory.query("tabs")] == [3] and len(memory.recent()) == 3


def test_the_project_is_the_repository_and_preferences_travel(workspace, tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    monkeypatch.chdir(tmp_path / "shop")
    with Memory(workspace, background=False) as memory:
        assert [memory.record(each, each).project for each in ("Action", "User")] == ["shop", None]
        memory.record("Action", "Elsewhere", project="blog")
        assert contents(memory.recent()) == ["User", "Action"] and len(memory.recent(project="*")) == 3
        assert words(memory, "elsewhere") == ["Elsewhere"]


def test_the_default_session_is_renewed_after_six_idle_hours(memory):
    with freeze_time("2026-03-15 01:00") as clock:
        sessions = []
        for hours in (0, 5, 5, 7):
            clock.tick(timedelta(hours=hours))
            sessions.append(memory.record("Action", "x").session)
    assert sessions[0] == sessions[1] == sessions[2] != sessions[3]


def test_a_briefing_has_its_parts(memory):
    memory.record("Decision", "Never force-push", importance=9, timestamp="20d")
    memory.record("Context", "Invoices are in euros", timestamp="20d")
    memory.record("Context", "Plants need water", timestamp="20d")
    memory.record("Action", "Merged the parser")
    briefing = memory.context(query="invoices")
    assert [contents(part) for part in (briefing.events, briefing.standing, briefing.relevant)] == [
        ["Merged the parser"],
        ["Never force-push"],
        ["Invoices are in euros"],
    ]
