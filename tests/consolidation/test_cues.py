"""Cues that a language model adds."""

import json

import pytest

from session_memory.consolidation.extractive import Extractive
from session_memory.consolidation.run import chosen_method, consolidate
from session_memory.domain.access import Member
from session_memory.domain.protocol import CUES, FRAME
from session_memory.importers.conversation import is_our_prompt
from tests.consolidation.scripted import ids_in, prompt_of, says, statement
from tests.support import text_of


def cueing(cues):
    """A model that gives these cues to every event, whether it was asked to or not."""
    return lambda request: says(statement(request), cued=[{"event": id, "cues": cues} for id in ids_in(request)])


def cues_of(memory, event):
    return list(memory.read(event.id)[0].cues)


def filed_without_cues(memory, count=1, text="Use Zod"):
    events = memory.record_many([{"category": "Decision", "content": text}] * count)
    consolidate(memory, Extractive())
    return events


def test_one_call_files_an_event_and_gives_it_cues(llm, memory, run):
    event = memory.record("Decision", "Use Zod")
    llm.answer = cueing(["input validation"])
    assert run("consolidate").stdout == "Added cues to 1 event.\nWrote topics/api-rules.md\nConsolidated 1 entries.\n"
    assert cues_of(memory, event) == ["input validation"]
    assert memory.status()["consolidation"]["runs"][0]["cued"] == 1
    run("consolidate")
    (request,) = llm.requests
    assert CUES in prompt_of(request)
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["items", "cued"]


@pytest.mark.parametrize("is_filed", [False, True])
def test_cues_that_were_given_or_removed_stay_so(llm, memory, is_filed):
    given, removed = (memory.record("Decision", text, cues="mine") for text in ("Use Zod", "Ship daily"))
    memory.update(removed.id, cues=[])
    if is_filed:
        consolidate(memory, Extractive())
    llm.answer = cueing(["the model's"])
    assert consolidate(memory, chosen_method()).cues == {}
    assert (cues_of(memory, given), cues_of(memory, removed)) == (["mine"], [])
    assert "needsCues" not in str(llm.requests)


def test_cues_that_are_given_while_the_model_thinks_win(llm, memory):
    event = memory.record("Decision", "Use Zod")
    llm.answer = lambda request: memory.update(event.id, cues="mine") and cueing(["the model's"])(request)
    assert consolidate(memory, chosen_method()).errors == []
    assert cues_of(memory, event) == ["mine"]


def test_cues_are_checked_cut_and_masked(llm, workspace, memory):
    event = memory.record("Decision", "Use Zod")
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    odd = ["two\n\x1b lines", "two lines", 7, None, "...", "long " * 99, f"key {token}", f"{'x ' * 90}{token}"]
    llm.answer = cueing([*odd, *"abcdefgh"])
    consolidate(memory, chosen_method())
    cues = cues_of(memory, event)
    assert cues[:2] == ["two lines", ("long " * 40).strip()]
    assert cues[4:] == ["a", "b", "c", "d"]
    assert "a1B2" not in text_of(workspace)


@pytest.mark.parametrize("cued", [None, "none", {"a": 1}, [7, {"event": []}, {"event": "0" * 12, "cues": ["x"]}]])
def test_faulty_cues_do_not_fail_the_batch(llm, memory, cued):
    memory.record("Decision", "Use Zod")
    llm.answer = lambda request: says(statement(request), cued=cued)
    result = consolidate(memory, chosen_method())
    assert (result.entries, result.cues, result.errors) == (1, {}, [])


def test_facts_come_with_their_cues(llm, memory):
    def answer(request):
        fact = {"cues": ["which language"], "category": "User", "text": "Wants Dutch", "cites": ids_in(request)}
        return says([fact] if "conversation below" in prompt_of(request) else [])

    llm.answer = answer
    memory.save_session(messages=[{"role": "user", "content": "Nederlands, graag"}])
    consolidate(memory, chosen_method())
    (fact,) = memory.context().events
    assert fact.cues == ("which language",)
    assert "needsCues" not in str(llm.requests)


def test_an_event_that_was_filed_earlier_gets_cues_and_its_topic_stays(llm, workspace, memory):
    (event,) = filed_without_cues(memory)
    topics = text_of(workspace, "topics/*")
    llm.answer = lambda _: says(json.dumps({"cued": [{"event": event.id, "cues": ["validation"]}]}))
    assert consolidate(memory, chosen_method()).entries == 0
    assert cues_of(memory, event) == ["validation"]
    assert text_of(workspace, "topics/*") == topics
    prompt = prompt_of(llm.requests[0])
    assert is_our_prompt(prompt)
    assert prompt.index(FRAME) < prompt.index("Use Zod")


WEAK_ANSWERS = {
    "statements alone": lambda request: says(statement(request)),
    "prose": lambda request: says("Sure!"),
    "cut off": lambda request: says('{"items": [', "length"),
}


@pytest.mark.parametrize("answer", WEAK_ANSWERS)
def test_a_model_that_gives_no_cues_is_asked_once_and_is_no_failure(llm, memory, answer):
    filed_without_cues(memory)
    llm.answer = WEAK_ANSWERS[answer]
    for _ in range(2):
        result = consolidate(memory, chosen_method())
        assert (result.errors, result.changes) == ([], {})
    assert len(llm.requests) == 1


def test_a_model_that_was_down_is_asked_again(llm, memory):
    (event,) = filed_without_cues(memory)
    llm.answer = lambda _: (401, {})
    assert len(consolidate(memory, chosen_method()).errors) == 1
    llm.answer = cueing(["validation"])
    consolidate(memory, chosen_method())
    assert cues_of(memory, event) == ["validation"]


def test_catching_up_is_bounded_and_counts_towards_the_limit_of_calls(llm, memory, run):
    filed_without_cues(memory, 32, "word " * 400)  # four fill a batch
    new = memory.record("Decision", "Ship daily")
    calls = []
    for options in (["--batches", 1], ["--batches", 2], [], [], []):
        before = len(llm.requests)
        run("consolidate", *options)
        calls.append(len(llm.requests) - before)
    assert calls == [1, 2, 5, 1, 0]
    asked = [id for request in llm.requests for id in ids_in(request)]
    assert asked[0] == new.id
    assert len(asked) == len(set(asked)) == 33


def test_catching_up_never_mixes_audiences(llm, memory):
    events = [memory.record("Decision", scope, scope=scope, project="shop") for scope in ("user", "project", "org")]
    consolidate(memory, Extractive())
    consolidate(memory, chosen_method())
    assert sorted(map(ids_in, llm.requests)) == sorted([event.id] for event in events)


def test_with_a_hub_another_members_event_gets_no_cues(llm, memory, monkeypatch):
    shared = {"scope": "project", "project": "shop"}
    memory.acting_as(Member.of("ana", "developer", "shop")).record("Decision", "Use Zod", **shared)
    mine = memory.record("Decision", "Ship daily", **shared)
    monkeypatch.setenv("SESSION_MEMORY_HUB", "postgresql:///never-reached")
    llm.answer = cueing(["a cue"])
    assert consolidate(memory, chosen_method()).cues == {mine.id: ["a cue"]}
