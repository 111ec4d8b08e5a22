"""Recall and speed of this product and its peers, side by side in one run over stdio.

Each .json file in DATA_FOLDER has `events` (key, session, timestamp, content) and `questions` (question, evidence
keys, kind). Files named locomo* and xerj* fill the recall columns; every file counts towards the timings.
"""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple, TextIO

import click
from platformdirs import user_cache_path

from benchmarks import chart
from benchmarks.data_sets import DataSet, read_sets
from benchmarks.peers import CONTESTANTS, DEPTH, Contestant, SessionMemory
from benchmarks.stdio import BenchmarkError, Scratch, scratch, timed

Samples = dict[str, list[float]]
Figures = dict[str, dict[str, float]]


class Column(NamedTuple):
    title: str
    style: str
    is_cost: bool = False
    charted: bool = False


COLUMNS = {
    "locomo recall@10": Column("LoCoMo recall@10", ".3f", charted=True),
    "xerj hit@1": Column("xerj hit@1", ".2f", charted=True),
    "xerj hit@5": Column("xerj hit@5", ".2f"),
    "xerj update hit@1": Column("xerj newer fact first", ".2f"),
    "record": Column("record ms", ",.1f", is_cost=True, charted=True),
    "query": Column("query ms", ",.1f", is_cost=True, charted=True),
    "start": Column("start ms", ",.0f", is_cost=True),
    "tools": Column("tools/list bytes", ",.0f", is_cost=True, charted=True),
    "resident": Column("resident MB", ",.0f", is_cost=True),
}


def score(found: Sequence[str], evidence: Iterable[str]) -> dict[str, float]:
    wanted = set(evidence)
    return {
        "recall@10": len(wanted.intersection(found[:DEPTH])) / len(wanted),
        "hit@1": not wanted.isdisjoint(found[:1]),
        "hit@5": not wanted.isdisjoint(found[:5]),
    }


def measure(contestant: Contestant, data: DataSet, place: Scratch, keys: dict[str, str]) -> dict[str, Samples]:
    """Record the events that `keys` lacks and ask every question. Gives samples for each of the contestant's modes."""
    shared: Samples = defaultdict(list)
    client = contestant.start(place)
    for number, event in list(enumerate(data.events))[len(keys) :]:
        stored_as, took = timed(contestant.record, client, number, event)
        if stored_as:
            keys[stored_as] = event.key
            shared["record"].append(took)

    by_mode: dict[str, Samples] = {mode: defaultdict(list) for mode in contestant.modes}
    family = data.family
    answerable = [question for question in data.questions if question.evidence]
    for (mode, samples), question in product(by_mode.items(), answerable):
        ids, took = timed(contestant.query, client, question.question, mode)
        samples["query"].append(took)
        for name, value in score([keys[each] for each in ids], question.evidence).items():
            samples[f"{family} {name}"].append(value)
            samples[f"{family} {question.kind} {name}"].append(value)
    if resident := client.resident_mb():
        shared["resident"].append(resident)
    client.close()

    # A second start is the one that people wait for every day: the store is full and needs no setting up.
    client, connecting = timed(contestant.start, place)
    tools, listing = timed(client.request, "tools/list")
    client.close()
    shared["start"].append(connecting + listing)
    shared["tools"].append(len(json.dumps(tools, separators=(",", ":"), ensure_ascii=False).encode()))
    return {mode: shared | samples for mode, samples in by_mode.items()}


def compare(contestants: Sequence[Contestant], sets: Sequence[DataSet]) -> Figures:
    """Mean scores over all questions, and median costs, by row and column. Each file gets a fresh store."""
    pooled: dict[str, Samples] = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        # Contestants take turns on each file, so that a slow minute of the machine does not fall on one of them.
        turns = [(each, data, stack.enter_context(scratch())) for data in sets for each in contestants]
        click.echo("Preparing the stores", err=True)
        # Nothing is timed yet, so every core may work.
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            prepared = list(pool.map(lambda turn: turn[0].prepare(turn[2], turn[1].events), turns))
        for (contestant, data, place), keys in zip(turns, prepared, strict=True):
            by_mode, took = timed(measure, contestant, data, place, keys)
            click.echo(f"{data.name}: {contestant.name}, {took / 1000:.0f} s", err=True)
            for mode, samples in by_mode.items():
                for name, values in samples.items():
                    pooled[_row(contestant, mode)][name] += values
    return {
        row: {key: (median if column.is_cost else mean)(got[key]) for key, column in COLUMNS.items() if key in got}
        for row, got in pooled.items()
    }


def table(figures: Figures) -> str:
    lines = [["server", *(column.title for column in COLUMNS.values())], ["---", *["--:"] * len(COLUMNS)]]
    for row, values in figures.items():
        cells = (format(values[key], column.style) if key in values else "" for key, column in COLUMNS.items())
        lines.append([row, *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def ratios(ours: Figures, rivals: Figures) -> str:
    """Our costs as shares of the best that any rival reached, column by column."""
    lines = ["| ratio to the best peer that searches by meaning | " + " | ".join(ours) + " | peer |"]
    lines.append("| --- |" + " --: |" * len(ours) + " --- |")
    for key, column in COLUMNS.items():
        if column.is_cost and (reached := [(values[key], row) for row, values in rivals.items() if key in values]):
            best, row = min(reached, key=lambda each: each[0])
            shares = " | ".join(f"{values[key] / best:.2f}" for values in ours.values())
            lines.append(f"| {column.title} | {shares} | {row} |")
    return "\n".join(lines)


def panels(figures: Figures) -> list[chart.Panel]:
    return [
        chart.Panel(column.title, column.style, column.is_cost, values)
        for key, column in COLUMNS.items()
        if column.charted and (values := {row: each[key] for row, each in figures.items() if key in each})
    ]


def _row(contestant: Contestant, mode: str) -> str:
    return f"{contestant.name} ({mode})" if mode else contestant.name


def _rows(figures: Figures, contestants: Iterable[Contestant]) -> Figures:
    return {_row(each, mode): figures[_row(each, mode)] for each in contestants for mode in each.modes}


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(list(CONTESTANTS)), help="Run this one; may be repeated.")
@click.option("--chart", "chart_file", type=click.File("w", "utf-8", lazy=True), help="Write an SVG chart here.")
@click.option(
    "--scratch",
    "installs",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=user_cache_path("session-memory-peers"),
    show_default=True,
    help="Where peers are installed, with uv and npm, and found again.",
)
@click.option("--python", default="3.12", help="The peers' Python: 3.12 or newer, able to load SQLite extensions.")
def main(data_folder: Path, only: Sequence[str], chart_file: TextIO | None, installs: Path, python: str) -> None:
    sets = read_sets(data_folder)
    contestants = [kind(installs) for name, kind in CONTESTANTS.items() if name in only or not only]
    for contestant in contestants:
        contestant.install(python)
    figures = compare(contestants, sets)
    ours = _rows(figures, (each for each in contestants if isinstance(each, SessionMemory)))
    rivals = _rows(figures, (each for each in contestants if each.by_meaning and not isinstance(each, SessionMemory)))
    click.echo(table(figures))
    if ours and rivals:
        click.echo("\n" + ratios(ours, rivals))
    if chart_file:
        chart_file.write(chart.svg(panels(figures), highlighted=ours))


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
