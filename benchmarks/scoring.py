"""Scoring what a contestant found against a question's evidence.

Hits are judged by their text. A commit history repeats messages, and one server keeps every copy where another keeps
only the first. So any copy of the evidence counts, and a text that is found twice takes one place in the ranking.
"""

from collections import defaultdict
from collections.abc import Sequence

from benchmarks.data_sets import DataSet, Question
from benchmarks.peers import DEPTH
from benchmarks.stdio import Samples


def answerable(data: DataSet) -> list[Question]:
    return [question for question in data.questions if question.evidence]


def folded(text: str) -> str:
    """What the copies of a text share. mcp-memory-service ignores case and outer space, so all are scored that way."""
    return text.strip().lower()


def score_set(data: DataSet, answers: Sequence[Sequence[str]]) -> Samples:
    """Score the texts found for each answerable question, under names such as "xerj hit@1" and "xerj update hit@1"."""
    contents = {event.key: event.content for event in data.events}
    samples: Samples = defaultdict(list)
    for question, found in zip(answerable(data), answers, strict=True):
        evidence = [contents[key] for key in question.evidence]
        for name, value in score(found, evidence).items():
            samples[f"{data.family} {name}"].append(value)
            samples[f"{data.family} {question.kind} {name}"].append(value)
    return samples


def score(found: Sequence[str], evidence: Sequence[str]) -> dict[str, float]:
    wanted = {folded(text) for text in evidence}
    # The cut comes first, since a server that takes no limit must not gain by it.
    hits = [folded(text) for text in found[:DEPTH]]
    ranking = list(dict.fromkeys(hits))
    return {
        "recall@10": len(wanted.intersection(ranking)) / len(wanted),
        "hit@1": not wanted.isdisjoint(ranking[:1]),
        "hit@5": not wanted.isdisjoint(ranking[:5]),
    }
