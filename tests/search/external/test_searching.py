"""Search by meaning where Qdrant holds the vectors, and what it is sent."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from session_memory import Memory
from session_memory.consolidation.agent import consolidation_prompt
from session_memory.consolidation.extractive import Extractive
from session_memory.consolidation.pairs import stale_pairs
from session_memory.consolidation.run import consolidate
from session_memory.search.external.qdrant import Qdrant
from session_memory.search.external.recent import RecentVectors
from session_memory.system.settings import cache_folder
from tests.search.external.journal import (
    LINTER,
    PET,
    SURGERY,
    assert_found_by_meaning,
    copy_journal,
    parcels,
    pet_operations,
    record,
)
from tests.search.test_remote_model import CAR, embeddings
from tests.search.turns import talk
from tests.support import call, contents, eventually, rescan

FERRY = " ".join([*parcels(16), "The ferry leaves at dawn."])  # two passages


def test_scores_are_those_of_the_built_in_store(qdrant, opening, monkeypatch, tmp_path, few_candidates):
    first = opening("first")
    events = record(first, SURGERY, LINTER, *parcels(12), "Our linter now allows 120 columns.")
    first.record("Context", FERRY, cues=["boat timetable"])
    first.index()
    copy_journal(first, tmp_path / "fetching")
    copy_journal(first, tmp_path / "built-in")
    fetching = opening("fetching")
    monkeypatch.delenv("SESSION_MEMORY_QDRANT")
    built_in = opening("built-in")

    def answers(memory):
        pages = [memory.query(query, limit=3) for query in (PET, "ship schedule", "line width")]
        return [(hit.event.id, round(hit.score, 4)) for hits in (*pages, memory.similar(events[-1])) for hit in hits]

    assert answers(fetching) == answers(built_in)
    assert len(answers(fetching)) == 10


def test_a_point_holds_no_text_and_no_name(qdrant, memory):
    event = memory.for_user("Zanzibar").record("Context", FERRY, cues=["timetable"], project="harbour", tags=["boat"])
    memory.index()
    payloads = [point.payload for point in qdrant.points()]
    assert len(payloads) == 3
    for payload in payloads:
        assert int(payload.pop("key"), 16) != int(payload.pop("audience"), 16)
        assert payload == {"entry": event.id, "kind": "event", "passages": 3}


def test_another_server_embeds_only_what_the_collection_lacks(qdrant, opening, tmp_path, embedded, monkeypatch):
    first = opening("first")
    record(first, SURGERY, *parcels(5))
    first.index()
    monkeypatch.setattr("session_memory.search.external.keys._FEW_ROWS", 0)  # as in a large journal
    copy_journal(first, tmp_path / "second")
    second = opening("second")
    record(second, LINTER)
    embedded.clear()
    assert_found_by_meaning(second)
    assert embedded == [LINTER]
    assert len(qdrant.points()) == 7
    assert second.status()["index"] == {
        "entries": 7,
        "model": "Xenova/all-MiniLM-L6-v2",
        "backlog": 0,
        "store": "Qdrant",
    }
    assert not list(cache_folder(second.workspace).glob("vectors-*"))


def test_a_query_fetches_only_its_candidates_and_asks_about_no_others(qdrant, opening, monkeypatch, few_candidates):
    monkeypatch.setattr("session_memory.search.vectors._CENTRE_SAMPLE", 4)
    first = opening("workspace")
    record(first, *parcels(40), SURGERY)
    first.index()
    asked = {"get": [], "held": []}
    for name in asked:
        request = getattr(Qdrant, name)

        def noting(self, collection, keys, name=name, request=request):
            asked[name] += keys
            return request(self, collection, keys)

        monkeypatch.setattr(Qdrant, name, noting)
    assert_found_by_meaning(opening("workspace"))
    assert 5 <= len(asked["get"]) <= 5 + 4
    assert len(asked["held"]) == 4  # the spot checks


def test_a_query_may_need_more_vectors_than_a_process_keeps(qdrant, memory, monkeypatch):
    monkeypatch.setattr("session_memory.search.external.recent._MOST_BYTES", 0)
    record(memory, SURGERY, *parcels(5))
    assert_found_by_meaning(memory)


def test_the_vectors_that_were_not_used_for_longest_make_way(monkeypatch):
    monkeypatch.setattr("session_memory.search.external.recent._MOST_BYTES", 4)
    recent = RecentVectors()
    recent.put({1: b"aa", 2: b"bb"})
    recent.get([1])
    recent.put({3: b"cc"})
    assert recent.get([1, 2, 3]) == {1: b"aa", 3: b"cc"}


@pytest.mark.parametrize("keys_a_search", [5_000, 4])
def test_what_a_caller_may_not_get_crowds_nothing_out(
    qdrant, memory, opening, monkeypatch, few_candidates, keys_a_search
):
    monkeypatch.setattr("session_memory.search.external.nearest._KEYS_A_SEARCH", keys_a_search)
    monkeypatch.setattr("session_memory.search.external.nearest._WIDTHS", (2, 3))
    stranger = opening("stranger")
    record(stranger, *pet_operations(10))
    stranger.index()
    forgotten = record(memory, *pet_operations(10))
    record(memory, *parcels(8), SURGERY)
    memory.index()
    memory.forget([event.id for event in forgotten])
    assert_found_by_meaning(memory)


def test_a_user_gets_no_other_users_hit(qdrant, memory, few_candidates):
    record(memory.for_user("ada"), *pet_operations(12))
    bo = memory.for_user("bo")
    own = record(bo, *parcels(8), SURGERY)
    assert_found_by_meaning(bo)
    assert {hit.event.id for hit in bo.query(PET, limit=50)} == {event.id for event in own}


def test_an_amended_event_is_found_as_it_is_now(qdrant, memory, few_candidates, embedded):
    record(memory, *parcels(12), project="new")
    (event,) = record(memory, SURGERY, project="old")
    (code,) = record(memory, "The code is 7741.")
    memory.index()
    embedded.clear()
    memory.update(event.id, project="new")
    assert_found_by_meaning(memory, project="new")
    assert embedded == []
    memory.update(code.id, cues=["animal operation"])
    assert_found_by_meaning(memory, code.content)


def test_an_entry_that_was_edited_by_hand_is_found_by_its_new_meaning(qdrant, memory, workspace, few_candidates):
    record(memory, LINTER, *parcels(12))
    memory.index()
    (day,) = workspace.glob("memories/*.md")
    day.write_text(day.read_text(encoding="utf-8").replace(LINTER, SURGERY), encoding="utf-8")
    rescan(memory)
    assert_found_by_meaning(memory)
    assert memory.query("line width in the style checker")[0].score < 0.3


def test_a_deleted_collection_comes_back_at_the_next_call(qdrant, memory):
    record(memory, SURGERY, *parcels(5))
    memory.index()
    qdrant.drop()
    assert_found_by_meaning(memory)
    assert len(qdrant.points()) == 6


def test_index_restores_a_single_lost_entry(qdrant, memory, opening, monkeypatch):
    monkeypatch.setattr("session_memory.search.external.uploader._SPOT_CHECKS", 0)
    record(memory, SURGERY, FERRY)
    memory.index()
    with qdrant.opened() as client:
        (name,) = qdrant.collections(client)
        points = client.scroll(name)[0]
        client.delete(name, [point.id for point in points if point.payload["passages"] == 1])
    opening("workspace").index()
    assert len(qdrant.points()) == 3


def test_a_candidate_that_has_lost_a_passage_is_embedded_again(qdrant, memory, opening, monkeypatch):
    monkeypatch.setattr("session_memory.search.external.uploader._SPOT_CHECKS", 0)
    record(memory, FERRY)
    memory.index()
    with qdrant.opened() as client:
        (name,) = qdrant.collections(client)
        client.delete(name, [max(point.id for point in client.scroll(name)[0])])
    other = opening("workspace")
    without = other.query("package delivery")[0].score
    assert other.query("package delivery")[0].score > without
    assert len(qdrant.points()) == 2


def test_a_server_works_off_its_backlog_in_the_background(qdrant, opening, monkeypatch):
    monkeypatch.setattr("session_memory.search.embedder._NEW_CHARS", 0)
    monkeypatch.setattr("session_memory.search.external.uploader._ASKED_AT_ONCE", 30)
    monkeypatch.setattr("session_memory.search.external.uploader._PASSAGES_AN_UPLOAD", 25)
    memory = opening("workspace", background=True)
    record(memory, SURGERY, *parcels(99))
    memory.load_search()
    eventually(lambda: memory.status()["index"]["backlog"] == 0)
    assert len(qdrant.ids()) == 100


def test_index_moves_the_built_in_vectors_over(qdrant, opening, monkeypatch, cache, embedded):
    monkeypatch.setattr("session_memory.store.cache._WORTH_SAVING", 2)
    with monkeypatch.context() as unset:
        unset.delenv("SESSION_MEMORY_QDRANT")
        before = opening("workspace")
    record(before, SURGERY, LINTER)
    before.index()
    before.close()
    assert len(list(cache.glob("vectors-*"))) == 2
    embedded.clear()
    memory = opening("workspace")
    memory.index()
    assert embedded == []
    assert len(qdrant.points()) == 2
    assert not list(cache.glob("vectors-*"))
    assert_found_by_meaning(memory)


def test_captured_turns_stay_here_until_they_are_shared(qdrant, memory, opening, monkeypatch):
    (event,) = record(memory, LINTER)
    (turn,) = talk(memory, SURGERY)
    memory.index()
    assert_found_by_meaning(opening("workspace"))
    assert qdrant.ids() == {event.id}

    monkeypatch.setenv("SESSION_MEMORY_SHARE_CAPTURED", "on")
    assert_found_by_meaning(memory)
    assert qdrant.ids() == {event.id, turn.id}

    monkeypatch.delenv("SESSION_MEMORY_SHARE_CAPTURED")
    talk(memory, "Pet operation today")
    assert_found_by_meaning(memory, "Pet operation today")
    assert qdrant.ids() == {event.id, turn.id}


def test_a_captured_turns_vector_is_no_query_either(mock, memory):
    record(memory, *parcels(60), timestamp="2020-01-01")
    (event,) = record(memory, LINTER)
    (turn,) = talk(memory, SURGERY)
    memory.index()
    memory.similar(turn)
    assert "POST points/query" not in dict(mock.requests)
    memory.similar(event)
    assert "POST points/query" in dict(mock.requests)


def test_all_that_compares_events_fetches_its_vectors(qdrant, memory, opening, monkeypatch):
    record(memory, *parcels(55), timestamp="2020-01-01", project="depot")
    old, new = record(memory, "The dog is ill and sees the vet.", "Our puppy is sick and visits a veterinarian.")
    memory.index()

    def pairs_of(memory):
        found = memory.with_vectors(lambda view: stale_pairs(view, least=0, searched=2))
        return [(pair.older.id, pair.newer.id) for pair in found]

    assert contents(opening("workspace").similar(new)) == [old.content]
    assert pairs_of(opening("workspace")) == [(old.id, new.id)]
    assert f'{{"earlier": "{old.id}", "new": "{new.id}"}}' in consolidation_prompt(opening("workspace"))

    batches = []
    propose = Extractive.propose
    monkeypatch.setattr(Extractive, "propose", lambda self, batch: batches.append(batch) or propose(self, batch))
    consolidate(opening("workspace"), Extractive(), dry_run=True, most=1)
    assert set(batches[0].vectors) == {event.id for event in batches[0].events}


def test_a_briefing_finds_what_is_relevant_by_meaning(qdrant, memory, opening):
    record(memory, SURGERY, *parcels(5), timestamp="2020-01-01")
    memory.index()
    assert contents(opening("workspace").context(query="the vet must operate on our puppy").relevant) == [SURGERY]


def test_an_endpoints_vectors_go_to_a_collection_of_their_own(qdrant, memory, workspace, endpoint, monkeypatch):
    record(memory, CAR, LINTER)
    memory.index()
    endpoint.answer = embeddings
    monkeypatch.setenv("SESSION_MEMORY_EMBEDDINGS", "bag-of-words")
    monkeypatch.setenv("SESSION_MEMORY_EMBEDDINGS_URL", endpoint.url)
    for _ in range(2):
        with Memory(workspace, background=False) as other:
            reply = call(other, "memory_query", query="automobile", minScore=0.2)
        assert (contents(reply["events"]), reply.get("warnings")) == ([CAR], None)
    assert [text for request in endpoint.requests for text in request["input"]].count(CAR) == 1
    assert len(qdrant.points()) == 4


def test_a_team_servers_workers_share_the_folder(folder, run, serve):
    token = run("token", "add", "ada", "--role", "developer").stdout.strip()
    server = serve()
    for text in (SURGERY, LINTER):
        server.call(token, "memory_record", category="Context", content=text)
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: server.call(token, "memory_query", query=PET, limit=1), range(20)))
    assert [(contents(reply["events"]), reply.get("warnings")) for reply in replies] == [([SURGERY], None)] * 20
