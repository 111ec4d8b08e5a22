"""What doors and jobs may rely on in a view and a transaction."""

from dataclasses import replace
from datetime import date

import pytest

from session_memory import AccessError, InputError, Memory
from session_memory.catalog.catalog import Catalog
from session_memory.domain.access import Member
from session_memory.domain.event import new_id
from session_memory.domain.filter import Filter
from tests.support import call, contents, text_of


@pytest.fixture
def week(memory):
    """One event a day, from 1 to 5 March."""
    events = [{"category": "Action", "content": f"Day {day}", "timestamp": f"2026-03-0{day}"} for day in range(1, 6)]
    return memory.record_many(events)


def test_a_list_is_paged_from_the_newest(memory, week):
    with memory.view() as view:
        page = view.newest(Filter(without=[week[3].id]), limit=2, offset=1)
    assert (contents(page), page.more) == (["Day 3", "Day 2"], 1)


def test_the_days_around_skip_a_forgotten_event(memory, week):
    memory.forget(week[1].id)
    with memory.view() as view:
        assert view.browsing.day_before(Filter(), date(2026, 3, 3)) == date(2026, 3, 1)
        assert view.browsing.day_after(Filter(), date(2026, 3, 5)) is None
        assert view.browsing.count_by_day(Filter(), [date(2026, 3, day) for day in (1, 2, 3)]) == [1, 0, 1]


def test_a_transaction_sees_its_own_writes_and_writes_an_id_once(memory, workspace, week):
    new = replace(week[4], id=new_id(), content="Appended")
    with memory.transaction() as transaction:
        assert transaction.view.get(new.id) is None
        stored = transaction.append([new, new, replace(week[0], content="Same id")])
        assert contents(stored) == ["Appended", "Appended", "Day 1"]
        assert transaction.view.get(new.id) == stored[0]
    assert text_of(workspace).count("Appended") == 1


def test_a_members_view_has_no_way_round_the_rules(memory, write):
    private = memory.record("Context", "The owner's plan")
    topic = memory.write_topic("plans", "The owner's topic")
    write("MEMORY.md", "The owner's line\n")
    with memory.acting_as(Member.of("ada", "developer")).view() as view:
        assert view.get(private.id) is None and view.oldest_first([private.id]) == []
        assert view.long_term_text(topic.source) == view.long_term_text("MEMORY.md") == ""
        with pytest.raises(AccessError):
            view.stored.get(private.id)


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [("memory_record", {"category": "Action", "content": "Day 1"}, 2), ("memory_query", {"query": "day"}, 1)],
)
def test_a_call_looks_at_the_files_once_and_again_after_writing(memory, week, monkeypatch, tool, arguments, expected):
    monkeypatch.setattr("time.monotonic", lambda: 1e9)  # so that no look at every file falls due meanwhile
    memory.read([])
    refreshes = []
    refresh = Catalog.refresh
    monkeypatch.setattr(Catalog, "refresh", lambda self, **options: refreshes.append(refresh(self, **options)))
    reply = call(memory, tool, **arguments)
    assert reply.get("similar") or reply.get("events")
    assert len(refreshes) == expected


def test_a_write_that_slips_in_before_the_lock_is_seen_by_the_transaction(memory, workspace, monkeypatch):
    event = {"category": "Action", "content": "Only once", "timestamp": "2026-03-01"}
    memory.read([])
    refresh = Catalog.refresh

    def refresh_and_be_overtaken(catalog, **options):
        refresh(catalog, **options)
        monkeypatch.setattr(Catalog, "refresh", refresh)
        with Memory(workspace, background=False) as other:
            other.record(**event)

    monkeypatch.setattr(Catalog, "refresh", refresh_and_be_overtaken)
    memory.record(**event)
    assert text_of(workspace).count("Only once") == 1


def test_a_wrong_session_setting_stops_only_a_write_that_needs_a_session(memory, week, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_SESSION", "recent")
    with memory.transaction() as transaction:
        assert transaction.erase([week[0].id]) == []
    with pytest.raises(InputError, match="SESSION_MEMORY_SESSION"):
        memory.record("Action", "Refused")


def test_a_digest_reads_only_the_events_that_it_quotes(memory, monkeypatch):
    step = {"category": "Action", "timestamp": "3d", "session": "long"}
    memory.record_many([step | {"content": f"Step {number}"} for number in range(1_000)])
    rows = []
    event = Catalog.event
    monkeypatch.setattr(Catalog, "event", lambda self, row: rows.append(row) or event(self, row))
    assert memory.save_session(session="long").content.startswith("29 of 1000 events:\n- Action: Step 971 ")
    assert len(rows) < 100
