"""A chain of corrections answers as one, with its current version."""

import pytest

from session_memory.domain.access import Member
from tests.support import call, contents, words

CELERY = "Background jobs run on Celery."
TEMPORAL = "Moved everything to Temporal."
CRON = "Plain cron is enough after all."


@pytest.fixture(params=["recorded", "linked"])
def chain(request, memory):
    """Three versions of a fact, a month apart."""
    memory.record("Context", "Lunch is at noon.", timestamp="2026-01-01")
    events = []
    for month, text in enumerate((CELERY, TEMPORAL, CRON), 1):
        old = events[-1].id if events else None
        given = {"supersedes": old} if request.param == "recorded" else {}
        events.append(memory.record("Decision", text, timestamp=f"2026-0{month}-10", tags=[f"v{month}"], **given))
        if old and request.param == "linked":
            memory.update(old, superseded_by=events[-1].id)
    return events


def answers(memory, query, **options):
    return [(hit.event.content, hit.was) for hit in memory.query(query, min_score=0.5, **options)]


def test_any_version_leads_to_the_current_one_which_says_what_matched(memory, chain):
    assert answers(memory, "background jobs") == [(CRON, CELERY)]
    assert answers(memory, "temporal") == [(CRON, TEMPORAL)]
    assert answers(memory, "plain cron") == [(CRON, TEMPORAL)]
    assert answers(memory, '"run on Celery"') == [(CRON, CELERY)]


def test_a_chain_is_one_hit_however_many_versions_match(memory, chain):
    hits = memory.query("celery temporal cron")
    assert (contents(hits), hits.more) == ([CRON], 0)


@pytest.mark.parametrize("mode", ["keyword", "exact"])
def test_other_modes_search_only_what_is_current(memory, chain, mode):
    assert memory.query("celery", mode=mode) == []


def test_an_earlier_time_has_its_own_current_version(memory, chain):
    assert answers(memory, "background jobs", as_of="2026-01-31") == [(CELERY, None)]
    assert answers(memory, "background jobs", as_of="2026-02-28") == [(TEMPORAL, CELERY)]
    assert words(memory, "celery", as_of="2026-02-10") == []


def test_filters_apply_to_the_current_version(memory, chain):
    assert answers(memory, "background jobs", tags="v3") == [(CRON, CELERY)]
    assert answers(memory, "background jobs", tags="v1") == []


def test_a_forgotten_version_lends_nothing(memory, chain):
    memory.forget(chain[1].id)
    assert answers(memory, "temporal") == []
    assert answers(memory, "plain cron") == [(CRON, None)]
    assert answers(memory, "background jobs") == [(CRON, CELERY)]


def test_a_chain_whose_end_is_forgotten_gives_nothing(memory, chain):
    memory.forget(chain[2].id)
    assert answers(memory, "background jobs") == []


def test_a_briefing_gives_the_current_version_alone(memory, chain):
    reply = call(memory, "session_getContext", query="background jobs")
    assert contents(reply["relevant"]) == [CRON]
    assert "Celery" not in str(reply)


def test_a_private_version_lends_nothing_to_another_member(memory):
    ana, ben = (memory.acting_as(Member.of(name, "developer", "shop")) for name in ("ana", "ben"))
    old = ana.record("Decision", CELERY)
    new = ana.record("Decision", TEMPORAL, scope="project", project="shop")
    ana.update(old.id, superseded_by=new.id)
    assert answers(ana, "background jobs") == [(TEMPORAL, CELERY)]
    assert ben.query("background jobs") == []
    assert old.id not in str(call(ben, "memory_query", query="temporal"))
    assert answers(ben, "temporal") == [(TEMPORAL, None)]


def test_was_is_cut_to_200_characters(memory):
    old = memory.record("Decision", "Celery " * 100)
    memory.record("Decision", TEMPORAL, supersedes=old.id)
    (hit,) = memory.query("celery")
    assert hit.was == "Celery " * 28 + "Cel…"


def test_a_long_chain_crowds_out_nothing(memory):
    versions = memory.record_many([{"category": "Context", "content": f"Build {n} is green"} for n in range(251)])
    memory.update([event.id for event in versions[:-1]], superseded_by=versions[-1].id)
    memory.record("Context", "A build that is not green blocks the release of all services")
    assert len(memory.query("green build")) == 2


def test_a_superseded_copy_does_not_hide_a_current_one(memory):
    memory.record("Action", "Restarted the worker", timestamp="3d")
    mistaken = memory.record("Action", "Restarted the worker", timestamp="2d")
    memory.record("Action", "Rebooted the host", supersedes=mistaken.id)
    assert set(contents(memory.query("restarted worker"))) == {"Restarted the worker", "Rebooted the host"}
