"""How much of the exact top ten by meaning is among the candidates that sign bits pick. Exits 1 if under 0.95.

The vectors are the real model's. Each event joins two sentences that are drawn from the sets in DATA_FOLDER, so that no
two are near copies. The queries are all the sets' questions that the model reads.
"""

import random
import re
import sys
from pathlib import Path

import click
import numpy as np

from benchmarks import speed
from benchmarks.data_sets import DataSet, read_sets
from benchmarks.stdio import BenchmarkError, scratch
from session_memory.domain.languages import ENGLISH, language_of
from session_memory.journal.workspace import Workspace
from session_memory.search.ranking import CANDIDATES
from session_memory.store.cache import Cache
from session_memory.system.settings import cache_folder

_TOP, _TARGET = 10, 0.95
_SENTENCE_CHARS = range(20, 200)  # two of them make one passage


def joined_sentences(sets: list[DataSet], count: int) -> list[str]:
    parts = {part for data in sets for event in data.events for part in re.split(r"(?<=[.!?])\s+|\n", event.content)}
    sentences = sorted(part for part in parts if len(part) in _SENTENCE_CHARS and language_of(part) == ENGLISH)
    chance = random.Random(0)
    return [" ".join(chance.sample(sentences, 2)) for _ in range(count)]


def shares_found(workspace: Path, questions: list[str]) -> list[float]:
    """For each question, the share of its ten closest entries that are candidates."""
    cache = Cache(Workspace(workspace), cache_folder(workspace), background=False)
    cache.refresh()
    vectors = cache.search.vectors()
    if vectors is None:
        raise BenchmarkError(cache.models.problem or "Search by meaning is off.")
    everything = vectors.of(np.arange(len(cache.catalog)))
    shares = []
    for question in questions:
        query = vectors.model.query(question)
        closest = np.argpartition(everything @ query, -_TOP)[-_TOP:]
        candidates = vectors.source.nearest(query, cache.catalog["first"], CANDIDATES)
        shares.append(float(np.isin(closest, candidates).mean()))
    cache.close()
    return shares


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("events", type=click.IntRange(min=100), default=100_000)
def main(data_folder: Path, events: int) -> None:
    sets = read_sets(data_folder)
    questions = [each.question for data in sets for each in data.questions if language_of(each.question) == ENGLISH]
    with scratch() as place:
        speed.write_journal(place, joined_sentences(sets, events), events)
        place.run("index")
        place.enter()
        shares = shares_found(place.workspace, questions)
    click.echo(f"{np.mean(shares):.3f} of the exact top ten is found (at least {_TARGET}).")
    click.echo(f"All ten are found for {shares.count(1)} of {len(shares)} questions, among {events:,} events.")
    sys.exit(bool(np.mean(shares) < _TARGET))


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
