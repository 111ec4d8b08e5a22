"""Search by meaning through an endpoint that is slow, has limits, or refuses a text."""

import re
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from session_memory import Memory
from session_memory.search import remote_model
from session_memory.search.remote_model import RemoteModel
from session_memory.search.vector_cache import VectorCache
from session_memory.store import cache as cache_module
from session_memory.system.endpoint import EndpointError
from tests.search.turns import talk
from tests.support import call, contents, eventually

CAR = "The car is red"
LUNCH = "Lunch is at noon"
LEDGER = " ".join(f"Row {number} of the spreadsheet was checked against the ledger." for number in range(400))


def vector_of(text):
    """A bag of words, in which "automobile" is "car"."""
    vector = [0.01] * 256
    for word in re.findall(r"\w+", text.lower().replace("automobile", "car")):
        vector[0 if word == "car" else 1 + zlib.crc32(word.encode()) % 255] += 1
    return vector


def embeddings(request):
    return 200, {"data": [{"index": n, "embedding": vector_of(text)} for n, text in enumerate(request["input"])]}


def refusing(is_refused, status=400):
    return lambda request: (status, {}) if is_refused(request["input"]) else embeddings(request)


def sent(endpoint):
    return [text for request in endpoint.requests for text in request["input"]]


def record(memory, *texts):
    return memory.record_many([{"category": "Context", "content": text} for text in texts])


def parcels(count):
    return [f"Shipped parcel {number}" for number in range(count)]


def assert_found_by_meaning(memory, text=CAR, query="automobile"):
    reply = call(memory, "memory_query", query=query)
    assert contents(reply["events"])[0] == text
    assert "warnings" not in reply


@pytest.fixture(autouse=True)
def remote(endpoint, monkeypatch):
    endpoint.answer = embeddings
    monkeypatch.setenv("SESSION_MEMORY_EMBEDDINGS", "served")
    monkeypatch.setenv("SESSION_MEMORY_EMBEDDINGS_URL", endpoint.url)
    return endpoint


class Stall:
    """Holds back the answer to each request with a word in it, until it is released."""

    def __init__(self, word):
        self.word = word
        self.reached = threading.Event()
        self.released = threading.Event()

    def __call__(self, request):
        if any(self.word in text for text in request["input"]):
            self.reached.set()
            self.released.wait()
        return embeddings(request)


@pytest.fixture
def stall(remote):
    stalls = []

    def stall(word):
        stalls.append(Stall(word))
        remote.answer = stalls[-1]
        return stalls[-1]

    yield stall
    for each in stalls:
        each.released.set()


def test_a_record_is_found_in_the_next_call_and_in_a_briefing(memory):
    record(memory, LUNCH, CAR)
    assert_found_by_meaning(memory)
    record(memory, "Wash the car")
    assert "Wash the car" in contents(memory.context(query="wash the automobile").relevant)
    assert_found_by_meaning(memory, query="red automobile today")


def test_a_record_names_what_is_similar_by_meaning(memory, monkeypatch):
    monkeypatch.setattr(cache_module, "_SIMILAR_SECONDS", 60)
    record(memory, "Red car", LUNCH)
    reply = call(memory, "memory_record", category="Context", content="Red automobile")
    assert contents(reply["similar"]) == ["Red car"]


@pytest.mark.parametrize("is_warm", [False, True])
def test_calls_go_on_while_the_endpoint_is_silent_and_meaning_follows(memory, stall, is_warm):
    record(memory, LUNCH)
    if is_warm:
        memory.query("warm up")
    silence = stall("")
    call(memory, "memory_record", category="Context", content=CAR)
    assert silence.reached.wait(60)
    assert contents(call(memory, "memory_record", category="Context", content=f"{LUNCH}.")["similar"]) == [LUNCH]
    warning = call(memory, "memory_status")["warnings"][0]
    assert ("catching up" if is_warm else "has not answered yet") in warning
    silence.released.set()
    assert_found_by_meaning(memory)


@pytest.mark.parametrize(
    "ask",
    [
        lambda memory: memory.query("slow"),
        lambda memory: memory.context(query="slow"),
        lambda memory: memory.similar(memory.record("Context", "slow")),
        lambda memory: record(memory, "slow") and memory.status(),
        lambda memory: record(memory, "slow") and memory.index(),
    ],
)
def test_no_lock_is_held_during_a_request(memory, remote, ask):
    def write_meanwhile(request):
        if "slow" in request["input"]:
            written.extend(record(memory, CAR))
        return embeddings(request)

    written = []
    remote.answer = write_meanwhile
    ask(memory)
    eventually(lambda: written)
    assert_found_by_meaning(memory)


def test_a_view_never_waits_for_the_endpoint(memory, stall):
    events = record(memory, CAR)
    silence = stall("")
    memory.load_search()
    with memory.view() as view:
        assert view.vectors(events) == {}
    silence.released.set()
    assert_found_by_meaning(memory)
    with memory.view() as view:
        assert list(view.vectors(events)) == [events[0].id]


def test_a_new_record_and_closing_do_not_wait_behind_the_backlog(workspace, stall):
    silence = stall("ancient")
    with Memory(workspace) as memory:
        memory.record("Context", "An ancient note", timestamp="9d")
        record(memory, *parcels(400))
        memory.query("warm up")
        assert silence.reached.wait(60)
        record(memory, CAR)
        assert contents(memory.query("automobile"))[0] == CAR
    assert "session-memory cache" not in [thread.name for thread in threading.enumerate()]


def test_callers_at_once_each_find_their_own_record(memory, remote):
    def record_and_find(number):
        record(memory, f"car{number}")
        return contents(memory.query(f"automobile{number}"))[0]

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(record_and_find, range(8)))
    assert found == [f"car{number}" for number in range(8)]
    assert sorted(text for text in sent(remote) if text.startswith("car")) == found


def test_a_text_that_is_purged_during_its_request_leaves_no_vector(memory, workspace, stall, monkeypatch):
    stored = []
    monkeypatch.setattr(VectorCache, "put", lambda _, vectors: stored.extend(vectors))
    memory.query("warm up")
    silence = stall("car")
    reply = call(memory, "memory_record", category="Context", content=CAR)
    assert silence.reached.wait(60)
    with Memory(workspace, background=False) as other:
        other.purge(reply["event"]["id"])
    silence.released.set()
    eventually(lambda: "session-memory embedding" not in [thread.name for thread in threading.enumerate()])
    assert stored == []


def test_a_query_that_times_out_is_answered_by_words(memory, stall, monkeypatch):
    record(memory, CAR)
    memory.index()
    stall("red")
    monkeypatch.setattr(remote_model, "QUERY_SECONDS", 0.05)
    reply = call(memory, "memory_query", query="red")
    assert contents(reply["events"]) == [CAR]
    assert reply["warnings"] == ["Searched by words only. The embeddings endpoint timed out."]


def test_texts_go_in_batches_of_32(memory, remote):
    record(memory, *parcels(100))
    memory.index()
    assert [len(request["input"]) for request in remote.requests] == [8, 32, 32, 32, 4]  # 8 show what is typical


@pytest.mark.parametrize(
    ("is_refused", "status"),
    [
        (lambda texts: len(texts) > 32, 413),
        (lambda texts: len(texts) > 10, 400),
        (lambda texts: len(texts) > 1, 422),
        (lambda texts: sum(map(len, texts)) > 2_000, 400),
        (lambda texts: max(map(len, texts)) > 200, 500),
    ],
)
def test_an_endpoints_limits_are_kept(memory, remote, is_refused, status):
    remote.answer = refusing(is_refused, status)
    events = record(memory, CAR, LUNCH, LEDGER)
    memory.index()
    assert_found_by_meaning(memory)
    assert memory.status()["index"]["backlog"] == 0
    with memory.view() as view:
        assert len(view.vectors(events)) == 3


def test_a_smaller_limit_is_learnt(remote):
    remote.answer = refusing(lambda texts: len(texts) > 10)
    RemoteModel("served", remote.url).passages(parcels(64))
    assert [len(request["input"]) for request in remote.requests] == [32, 16] + [8] * 8


@pytest.mark.parametrize("status", [400, 403, 500])
def test_a_refused_text_costs_only_itself(memory, remote, logged, status):
    remote.answer = refusing(lambda texts: any("taboo" in text for text in texts), status)
    refused, *_ = record(memory, "A taboo word", CAR, *parcels(20))
    assert_found_by_meaning(memory)
    remote.requests.clear()
    record(memory, *parcels(52)[20:])
    assert_found_by_meaning(memory)
    assert sorted(len(request["input"]) for request in remote.requests) == [1, 32]  # nothing smaller was learnt

    reply = call(memory, "memory_query", query="taboo")
    assert contents(reply["events"]) == ["A taboo word"]
    assert "gave no vector for this query" in reply["warnings"][0]
    assert_found_by_meaning(memory)

    memory.index()
    assert refused.id in logged("WARNING")[0]


def test_the_rest_of_a_refused_passage_still_counts(memory, remote):
    remote.answer = refusing(lambda texts: any("taboo" in text for text in texts))
    text = f"A taboo word, {'and so on, ' * 10}then the car, the car and the car."
    record(memory, text, LUNCH)
    assert_found_by_meaning(memory, text)


def test_one_mishap_is_no_refusal(remote):
    answers = iter([True])
    remote.answer = refusing(lambda _: next(answers, False), 500)
    assert RemoteModel("served", remote.url).passages([CAR]).any()


@pytest.mark.parametrize(("status", "requests"), [(400, 7), (500, 7), (401, 1), (429, 1), (503, 1)])
def test_an_endpoint_that_refuses_everything_has_failed_and_is_not_flooded(remote, status, requests):
    remote.answer = lambda _: (status, {})
    with pytest.raises(EndpointError, match=f"status {status}"):
        RemoteModel("served", remote.url).passages(parcels(100))
    assert len(remote.requests) == requests


def test_index_keeps_the_batches_that_came_before_a_failure(memory, remote):
    record(memory, *parcels(100))
    remote.answer = refusing(lambda _: len(remote.requests) > 3, 429)
    with pytest.raises(EndpointError, match="429"):
        memory.index()
    remote.answer = embeddings
    remote.requests.clear()
    memory.index()
    assert len(sent(remote)) == 36


def test_vectors_are_matched_to_texts_by_their_numbers(memory, remote):
    remote.answer = lambda request: (200, {"data": embeddings(request)[1]["data"][::-1]})
    record(memory, CAR, LUNCH)
    assert_found_by_meaning(memory)


def test_a_model_that_changes_its_size_is_a_failure_and_no_crash(memory, remote):
    record(memory, CAR)
    memory.index()
    remote.answer = lambda _: (200, {"data": [{"embedding": [1.0] * 128}]})
    reply = call(memory, "memory_query", query="red")
    assert contents(reply["events"]) == [CAR]
    assert "words only" in reply["warnings"][0]


SAID = "user: My car is parked at the clinic"


def was_sent(endpoint, text):
    return any(text in each for each in sent(endpoint))


def test_captured_text_is_not_sent_and_is_found_by_words_with_no_backlog(memory, remote, logged):
    record(memory, CAR, LUNCH)
    talk(memory, SAID)
    assert_found_by_meaning(memory, SAID, "where is it parked?")
    assert_found_by_meaning(memory)
    memory.index()
    assert memory.status()["index"]["backlog"] == 0
    assert memory.query("parked at the clinic")[0].score >= 0.5
    assert not was_sent(remote, SAID)
    assert logged("WARNING") == []


def test_the_background_passes_over_a_backlog_of_captured_text(workspace, memory, remote):
    talk(memory, *(f"user: Whispered {text}" for text in parcels(400)))
    record(memory, LUNCH, CAR)
    with Memory(workspace) as serving:
        serving.query("automobile")
        eventually(lambda: serving.status()["index"].get("backlog") == 0)
        assert_found_by_meaning(serving)
    assert not was_sent(remote, "Whispered")


def test_an_imported_turn_is_sent(memory, remote):
    talk(memory, SAID, captured=False)
    assert_found_by_meaning(memory, SAID)


def test_captured_text_is_sent_once_the_user_shares_it(memory, remote, monkeypatch):
    talk(memory, SAID)
    memory.index()
    monkeypatch.setenv("SESSION_MEMORY_SHARE_CAPTURED", "on")
    assert memory.status()["index"]["backlog"] == 1
    memory.index()
    assert was_sent(remote, SAID)
    assert_found_by_meaning(memory, SAID)


def test_no_further_batch_is_sent_once_the_user_stops_sharing(memory, remote, monkeypatch):
    def stop_sharing(request):
        if any("Whispered" in text for text in request["input"]):
            monkeypatch.delenv("SESSION_MEMORY_SHARE_CAPTURED", raising=False)
        return embeddings(request)

    remote.answer = stop_sharing
    monkeypatch.setenv("SESSION_MEMORY_SHARE_CAPTURED", "on")
    talk(memory, *(f"user: Whispered {text}" for text in parcels(100)))
    memory.index()
    assert sum("Whispered" in text for text in sent(remote)) == remote_model.BATCH
    assert memory.status()["index"]["backlog"] == 0
