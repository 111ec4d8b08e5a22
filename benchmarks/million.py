"""What a journal of a million events costs. Exits 1 if a target is missed.

The entries get random vectors, since the model would need over an hour for them. Those cost as much time and memory
as real ones, and say nothing of quality. Queries and new records go through the real model. Texts and questions come
from DATA_FOLDER, as for benchmarks.speed.
"""

import sys
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from statistics import median
from unittest import mock

import click
import numpy as np

from benchmarks import speed
from benchmarks.stdio import BenchmarkError, Scratch, scratch
from session_memory import Memory
from session_memory.search.local_model import LocalModel

_DIMENSIONS = 384  # of the default model


def index_with_stand_ins(place: Scratch) -> None:
    chance = np.random.default_rng(0)

    def stand_ins(_model: LocalModel, texts: Sequence[str]) -> np.ndarray:
        return chance.standard_normal((len(texts), _DIMENSIONS), np.float32) / _DIMENSIONS**0.5

    place.enter()
    with mock.patch.object(LocalModel, "passages", stand_ins), Memory(place.workspace, background=False) as memory:
        memory.index()


def measure(large: Scratch, texts: Sequence[str], questions: Sequence[str]) -> list[speed.Row]:
    calls, resident = speed.time_calls({"": large}, list(zip(questions, cycle(texts))))
    ms = {name: median(values) for name, values in (speed.time_starts(large) | calls).items()}
    click.echo(f"A record takes {ms['record']:.1f} ms, or {ms['record'] / ms['bare append']:.1f} bare appends.")
    return [
        speed.ratio("query / bare append", ms["query"], ms["bare append"], 15),
        speed.ratio("context command / import of mcp", ms["context command"], ms["import of mcp"], 1),
        ("resident MB", "", resident or 0, 900),
    ]


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("events", type=click.IntRange(min=100), default=1_000_000)
def main(data_folder: Path, events: int) -> None:
    texts, questions = speed.texts_and_questions(data_folder)
    with scratch() as place:
        speed.write_journal(place, texts, events)
        index_with_stand_ins(place)
        rows = measure(place, texts, questions)
    speed.report(events, rows)


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
