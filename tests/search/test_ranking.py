"""Each signal of the ranking, once by words alone and once with the model."""

import pytest

from session_memory import Memory
from tests.support import contents, words


@pytest.fixture(params=["words", "meaning"])
def memory(request, workspace):
    """A workspace of the project "shop" that holds three unrelated facts."""
    if request.param == "meaning":
        request.getfixturevalue("model")
    with Memory(workspace, project="shop", background=False) as memory:
        for text in ("The plants are watered on Fridays.", "The linter allows 100 columns.", "Lunch is at noon."):
            memory.record("Context", text, session="other")
        yield memory


def best(memory, query):
    return memory.query(query)[0].event.content


def ids_on(pages):
    return {hit.event.id for page in pages for hit in page}


def test_a_rare_identifier_wins_over_a_look_alike_with_more_words(memory):
    memory.record("Context", "The retry storm was ERR_POOL_42.", timestamp="3d")
    memory.record("Context", "ERR_POOL_43 comes from the database connection.", timestamp="2d")
    assert best(memory, "database ERR_POOL_42") == "The retry storm was ERR_POOL_42."


@pytest.mark.parametrize("sessions", [("one", "two"), ("one", "one")])
def test_the_newer_statement_of_a_fact_goes_first(memory, sessions):
    memory.record("Context", "The orders API listens on port 8443.", timestamp="9d", session=sessions[0])
    memory.record("Context", "The orders API now listens on port 9443.", timestamp="2d", session=sessions[1])
    assert "9443" in best(memory, "which port does the orders API listen on?")


@pytest.mark.parametrize("memory", ["meaning"], indirect=True)
def test_a_later_entry_that_tells_of_a_change_may_lack_the_querys_verb(memory):
    memory.record("Context", "Our feature flags are managed in LaunchDarkly.", timestamp="9d")
    memory.record("Context", "Our feature flags moved from LaunchDarkly to Unleash.", timestamp="2d")
    assert "Unleash" in best(memory, "where are feature flags managed?")


@pytest.mark.parametrize("later", ["is 5 seconds", "is now 5 seconds"])
def test_a_later_look_alike_that_lacks_the_subject_stays_behind(memory, later):
    memory.record("Context", "The billing service's request timeout is 30 seconds.", timestamp="9d")
    memory.record("Context", f"The search service's request timeout {later}.", timestamp="2d")
    assert "billing" in best(memory, "what is the request timeout of the billing service?")


def test_a_question_about_the_past_gets_no_newer_statement(memory):
    memory.record("Context", "The orders API listens on port 8443.", timestamp="9d")
    memory.record("Context", "For the new firewall, the orders API now listens on port 9443.", timestamp="2d")
    assert "9443" in best(memory, "which port does the orders API listen on?")
    assert "8443" in best(memory, "which port did the orders API originally listen on?")


@pytest.mark.parametrize("query", ["redis cache", "decision events about the redis cache and the kafka queue"])
def test_a_digest_follows_the_events_that_it_quotes(memory, query):
    memory.record("Decision", "Redis is the cache", session="s")
    memory.record("Decision", "Kafka is the queue", session="s")
    digest = memory.save_session(session="s")
    hits = [hit.event for hit in memory.query(query) if hit.event.session == "s"]
    assert len(hits) > 1
    assert hits[-1] == digest


def test_a_digest_is_found_when_a_filter_leaves_out_its_events(memory):
    memory.record("Decision", "Redis is the cache", session="s")
    digest = memory.save_session(session="s")
    assert memory.query("redis cache", categories="Summary", min_score=0.5)[0].event.id == digest.id


def test_a_search_is_weak_only_when_nothing_is_likely_to_answer(memory):
    memory.record("Action", "Rotated the keys", timestamp="2025-03-10")
    assert memory.query("how do volcanoes form on the moons of Jupiter?").weak
    assert not memory.query("when are the plants watered?").weak
    assert not memory.query("when are the plants watered?", offset=2).weak
    assert not memory.query("what happened on 10 March 2025?").weak
    assert not memory.query().weak


def test_cues_are_searched(memory):
    event = memory.record("Action", "Set PGBOUNCER_POOL=40.", cues=["too many database connections", "outage"])
    (hit,) = memory.query("database connections outage", min_score=0.5)
    assert hit.event == event


def test_another_projects_fact_is_no_newer_statement(memory):
    memory.record("Context", "The shop builds with make", timestamp="9d")
    memory.record("Context", "The blog builds with make", timestamp="2d", project="blog")
    assert words(memory, "builds")[0] == "The shop builds with make"


def test_a_named_period_picks_its_events(memory):
    for month in (2, 3, 4):
        memory.record("Action", f"Released version {month}", timestamp=f"2025-{month:02}-10")
    assert best(memory, "what did we release in March 2025?") == "Released version 3"
    assert best(memory, "what happened on 10 February 2025?") == "Released version 2"


def test_a_date_in_the_text_is_still_found(memory):
    memory.record("Decision", "Pinned the API at 2025-05-28")
    assert words(memory, "2025-05-28") == ["Pinned the API at 2025-05-28"]


def test_an_answer_is_found_by_its_question(memory):
    said = ["Hello, how are you?", "Fine, thank you.", "Which queue do you recommend?", "I would take RabbitMQ."]
    memory.save_session(messages=[{"role": "user", "content": text} for text in said])
    assert "user: I would take RabbitMQ." in contents(memory.query("recommended queue", limit=2))
    assert words(memory, "recommended queue") == ["user: Which queue do you recommend?"]


def test_independent_facts_do_not_lift_their_neighbours(memory):
    hits = memory.query("how many columns does the linter allow?", min_score=0.5)
    assert contents(hits) == ["The linter allows 100 columns."]


@pytest.mark.parametrize("better", [{"importance": 9, "project": "blog"}, {"project": "shop"}])
def test_importance_and_the_current_project_break_ties(memory, better):
    memory.record("Context", "Cache pages", timestamp="2d", **better)
    memory.record("Context", "Cache pages.", timestamp="3d", project="blog")
    memory.record("Context", "Cache pages!", timestamp="2d", project="blog")
    assert best(memory, "cache pages in the past week") == "Cache pages"


def test_nothing_known_scores_under_a_half(memory):
    assert memory.query("how do volcanoes form on the moons of Jupiter?", min_score=0.5) == []


def test_every_hit_holds_a_quoted_phrase(memory):
    memory.record("Context", "Use a blue green deploy")
    memory.record("Context", "Green text on blue is hard to read")
    assert contents(memory.query('"blue green" colours')) == ["Use a blue green deploy"]


def test_exact_mode_finds_a_substring_in_any_case(memory):
    memory.record("Context", "Use a blue green deploy")
    memory.record("Context", "Green text on blue is hard to read")
    assert contents(memory.query("EN TEX", mode="exact")) == ["Green text on blue is hard to read"]


def test_pages_follow_on_from_each_other(memory):
    memory.record_many([{"category": "Action", "content": f"Deployed build {number}"} for number in range(30)])
    pages = [memory.query("deployed", limit=10, offset=start, min_score=0.5) for start in (0, 10, 20)]
    assert len(ids_on(pages)) == 30
    assert [page.more for page in pages] == [20, 10, 0]


def test_deep_pages_do_not_overlap_and_a_period_counts_its_events(memory):
    verbs = ["timed out", "failed at login", "was retried", "is slow, as you said"]
    events = [
        {"category": "Action", "content": f"Job {n} {verbs[n % 4]}", "timestamp": "2025-03-03"} for n in range(450)
    ]
    memory.record_many(events)
    memory.index()
    pages = [memory.query("why did the login job time out", limit=50, offset=start) for start in range(0, 450, 50)]
    assert len(ids_on(pages)) == 450
    assert memory.query("what did we do on 3 March 2025?").more == 440


def found(memory, query, **options):
    return [(hit.event.id, hit.repeats) for hit in memory.query(query, **options)]


@pytest.mark.parametrize("mode", ["auto", "keyword"])
def test_each_copy_of_a_text_is_found_by_its_own_tag_or_category(memory, mode):
    billing = memory.record("Action", "Restarted the worker", tags=["billing"], timestamp="3d", importance=1)
    decided = memory.record("Decision", "Restarted the worker", timestamp="2d")
    search = memory.record("Action", "Restarted the worker", tags=["search"], timestamp="1d", importance=10)
    for query, copy in (("billing", billing), ("decision", decided), ("search", search), ("billing worker", billing)):
        hits = found(memory, query, mode=mode)
        assert hits[0] == (copy.id, 3)
        assert [repeats for _, repeats in hits].count(3) == 1


@pytest.mark.parametrize("mode", ["auto", "keyword", "exact"])
@pytest.mark.parametrize("query", ["worker", "restarted it"])
def test_of_copies_that_match_alike_the_newest_shows(memory, mode, query):
    copies = [memory.record("Action", "I restarted it, the worker", timestamp=age) for age in ("3d", "1d", "2d")]
    assert found(memory, query, mode=mode)[0] == (copies[1].id, 3)


def test_the_copy_of_the_named_period_or_of_the_current_project_shows(memory):
    ours = memory.record("Action", "Rotated the keys", timestamp="2025-02-10")
    march = memory.record("Action", "Rotated the keys", timestamp="2025-03-10", project="blog")
    memory.record("Action", "Rotated the keys", timestamp="2025-04-10", project="blog")
    assert found(memory, "what happened in March 2025?")[0] == (march.id, 3)
    assert found(memory, '"rotated the keys"') == [(ours.id, 3)]


def test_a_copy_that_only_lies_in_the_period_does_not_hide_one_with_a_keyword(memory):
    tagged = memory.record("Action", "Rotated the keys", tags=["billing"], timestamp="2025-02-10")
    memory.record("Action", "Rotated the keys", timestamp="2025-03-10")
    query = "billing invoices refunds taxes ledgers receipts in March 2025"
    assert found(memory, query, mode="keyword") == [(tagged.id, 2)]


def test_copies_that_a_filter_or_a_retraction_hides_neither_match_nor_count(memory):
    memory.forget(memory.record("Action", "Restarted the worker", tags=["billing"], timestamp="3d").id)
    memory.record("Decision", "Restarted the worker", timestamp="2d")
    kept = memory.record("Action", "Restarted the worker", timestamp="1d")
    assert found(memory, "billing", mode="keyword") == []
    assert found(memory, "worker", mode="keyword", categories="Action") == [(kept.id, 1)]


def test_many_copies_crowd_out_nothing_and_count_once_in_pages(memory):
    copies = [{"category": "Action", "content": "Deployed", "timestamp": f"{n + 1}m"} for n in range(250)]
    builds = [{"category": "Action", "content": f"Deployed the build of ticket {n}"} for n in range(14)]
    memory.record_many(copies + builds)
    pages = [memory.query("deployed", mode="keyword", limit=5, offset=start) for start in (0, 5, 10)]
    assert len({hit.event.content for page in pages for hit in page}) == 15
    assert [page.more for page in pages] == [10, 5, 0]
    assert sorted(hit.repeats for page in pages for hit in page) == [1] * 14 + [250]


def test_a_similar_event_is_pointed_out(memory):
    old = memory.record("Decision", "The orders API listens on port 8443.")
    new = memory.record("Decision", "The orders API listens on port 9443.")
    assert [hit.event.id for hit in memory.similar(new)] == [old.id]
    assert memory.similar(old) == []


def test_cues_lead_to_what_an_event_replaces_in_other_words(memory):
    old = memory.record("Decision", "Celery with Redis.", cues=["what runs background jobs", "task queue"])
    new = memory.record("Decision", "Adopted Temporal.", cues=["how are background jobs run", "task queue choice"])
    assert [hit.event.id for hit in memory.similar(new)] == [old.id]


def test_an_event_on_a_new_subject_or_in_another_project_has_nothing_similar(memory):
    memory.record("Decision", "The orders API listens on port 8443.", project="blog")
    assert memory.similar(memory.record("Decision", "The orders API listens on port 9443.")) == []
    assert memory.similar(memory.record("Decision", "Invoices now go out monthly.")) == []
