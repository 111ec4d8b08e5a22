"""Which day file an event is written to."""

from freezegun import freeze_time

from session_memory import Memory
from tests.support import contents, text_of


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_midnight_is_local(workspace, memory, new_york):
    for when in ("2026-03-16T03:59:59Z", "2026-03-16T04:00:00Z"):
        memory.record("Action", when, timestamp=when)
    assert "## 2026-03-15 23:59:59" in text_of(workspace, "*/2026-03-15.md")
    assert "## 2026-03-16 00:00:00" in text_of(workspace, "*/2026-03-16.md")


def test_an_open_workspace_starts_a_new_file_at_midnight(workspace, memory):
    with freeze_time("2026-03-15 23:59:59") as clock:
        memory.record("Action", "Late")
        clock.tick(1)
        memory.record("Action", "Early")
        assert contents(memory.recent()) == ["Early", "Late"]
    assert names(workspace / "memories") == ["2026-03-15.md", "2026-03-16.md"]


def test_the_repeated_hour_of_autumn_keeps_its_order(workspace, memory, new_york):
    first = memory.record("Action", "Summer time", timestamp="2026-11-01T05:45:00Z")
    second = memory.record("Action", "Winter time", timestamp="2026-11-01T06:15:00Z")
    assert [each.timestamp.isoformat()[11:] for each in (first, second)] == ["01:45:00-04:00", "01:15:00-05:00"]
    with freeze_time("2026-11-01 06:30:00"), Memory(workspace, background=False) as later:
        assert contents(later.query()) == ["Winter time", "Summer time"]
    assert len(memory.query(since="2026-11-01", until="2026-11-01")) == 2


def test_a_full_day_goes_on_in_numbered_parts_in_order(workspace, memory, configure):
    configure(maxEventsPerFile=2)
    with freeze_time("2026-03-15 10:00:00"):
        for number in range(5):
            memory.record("Action", f"step {number}")
        assert contents(memory.recent()) == [f"step {number}" for number in (4, 3, 2, 1, 0)]
    assert names(workspace / "memories") == ["2026-03-15.2.md", "2026-03-15.3.md", "2026-03-15.md"]
    assert "3 more from these 24 hours" in text_of(workspace, "RECENT_EVENTS.md")
