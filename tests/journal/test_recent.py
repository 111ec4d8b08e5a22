"""RECENT_EVENTS.md, and what people type into it."""

from datetime import timedelta

from freezegun import freeze_time

from tests.support import contents, text_of


def test_the_recent_view_is_newest_first_and_ages_out(workspace, memory):
    with freeze_time("2026-03-15 10:00:00") as clock:
        memory.record("Action", "First")
        clock.tick(timedelta(hours=5))
        memory.record("Action", "Second")
        view = text_of(workspace, "RECENT_EVENTS.md")
        assert view.startswith("# Recent Events - Last 24 Hours")
        assert view.index("Second") < view.index("First")
        clock.tick(timedelta(hours=20))
        memory.recent()
    assert "First" not in text_of(workspace, "RECENT_EVENTS.md")


def test_what_a_person_types_into_the_view_is_never_lost(workspace, memory, write):
    with freeze_time("2026-03-15 10:00:00"):
        memory.record("Action", "Ours")
        view = text_of(workspace, "RECENT_EVENTS.md")
        write("RECENT_EVENTS.md", view.replace("Ours", "Edited") + "\n## 2026-03-15 09:00:00\n- [Decision] Typed\n")
        memory.record("Action", "Next")
        assert contents(memory.recent()) == ["Next", "Ours", "Typed"]
    assert "Edited" in text_of(workspace, "recovered/*")
    assert "recovered/" in memory.warnings()[0]
