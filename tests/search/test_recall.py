"""A guard on ranking: a made-up engineering log, with model-labelled questions. The floors sit just under today's."""

import json
from statistics import mean
from typing import NamedTuple

from tests.support import ROOT

DATA = json.loads((ROOT / "tests/recall/engineering.json").read_text(encoding="utf-8"))


class Answer(NamedTuple):
    kind: str
    wanted: set[str]  # the keys of the events that answer the question
    found: list[str]  # the keys of the hits, best first


def record_the_log(memory):
    """Return each event's key in the data, by its id."""
    events = [
        {"category": "Context", "content": each["content"], "timestamp": each["timestamp"], "session": each["session"]}
        for each in DATA["events"]
    ]
    stored = memory.record_many(events)
    memory.index()
    return {event.id: original["key"] for event, original in zip(stored, DATA["events"], strict=True)}


def ask_every_question(memory):
    keys = record_the_log(memory)
    answers = []
    for question in DATA["questions"]:
        found = [keys[hit.event.id] for hit in memory.query(question["question"])]
        answers.append(Answer(question["kind"], set(question["evidence"]), found))
    return answers


def hit_rate(answers, *, top, kind=None):
    """Return the share of questions that one of the first hits answers."""
    if kind:
        answers = [answer for answer in answers if answer.kind == kind]
    return mean(not answer.wanted.isdisjoint(answer.found[:top]) for answer in answers)


def test_recall_with_the_model(model, memory):
    answers = ask_every_question(memory)
    assert hit_rate(answers, top=1) >= 0.68
    assert hit_rate(answers, top=5) >= 0.95
    assert hit_rate(answers, top=1, kind="identifier") == 1
    assert hit_rate(answers, top=1, kind="update") >= 0.8
    assert hit_rate(answers, top=5, kind="thread") >= 0.8


def test_recall_by_words_alone(memory):
    answers = ask_every_question(memory)
    assert hit_rate(answers, top=5) >= 0.65
    assert hit_rate(answers, top=1, kind="identifier") == 1
    assert hit_rate(answers, top=1, kind="words") >= 0.9
