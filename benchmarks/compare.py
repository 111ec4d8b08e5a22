"""Recall and speed of this product and its peers, side by side in one run over stdio, and the recall of two baselines.

Each .json file in DATA_FOLDER has `events` (key, session, timestamp, content) and `questions` (question, evidence
keys, kind). Files named locomo, xerj, fleet or httpx, up to the first "-", fill the recall columns and count towards
the costs. Other files are skipped, and so are questions without evidence. Nobody is given an event's cues or links.
"""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple, TextIO

import click
from platformdirs import user_cache_path

from benchmarks import chart
from benchmarks.baselines import BASELINES, Baseline
from benchmarks.data_sets import DataSet, Event, read_sets
from benchmarks.peers import CONTESTANTS, Contestant, SessionMemory
from benchmarks.scoring import answerable, folded, score_set
from benchmarks.stdio import BenchmarkError, Client, Samples, Scratch, scratch, timed

Figures = dict[str, dict[str, float]]


class Column(NamedTuple):
    title: str
    style: str
    charted: bool = False


# Each key starts with the family of files that fills the column.
RECALL = {
    "locomo recall@10": Column("LoCoMo recall@10", ".3f", charted=True),
    "xerj hit@1": Column("xerj hit@1", ".2f", charted=True),
    "xerj hit@5": Column("xerj hit@5", ".2f"),
    "xerj update hit@1": Column("xerj newer fact first", ".2f"),
    "fleet hit@1": Column("fleet hit@1", ".2f", charted=True),
    "fleet hit@5": Column("fleet hit@5", ".2f"),
    "httpx hit@1": Column("httpx hit@1", ".2f", charted=True),
    "httpx hit@5": Column("httpx hit@5", ".2f"),
}
COSTS = {
    "record": Column("record ms", ",.1f", charted=True),
    "query": Column("query ms", ",.1f", charted=True),
    "start": Column("start ms", ",.0f"),
    "tools": Column("tools/list bytes", ",.0f", charted=True),
    "resident": Column("resident MB", ",.0f"),
}


def scored_sets(folder: Path) -> list[DataSet]:
    """The folder's sets that can fill a recall column."""
    families = {key.split()[0] for key in RECALL}
    sets = []
    for data in read_sets(folder):
        if data.family not in families:
            click.echo(f"{data.name}: skipped, since no column is for {data.family}", err=True)
        elif not answerable(data):
            click.echo(f"{data.name}: skipped, since no question has evidence", err=True)
        else:
            sets.append(data)
    if not sets:
        raise BenchmarkError(f"{folder} has no file that fills a column. --help says how they are named.")
    return sets


def fill(contestant: Contestant, client: Client, events: Sequence[Event], stored: dict[str, str]) -> list[float]:
    """Record the events that follow those in `stored`, and add their texts to it by id. Gives the writes' times."""
    times = []
    for number in range(len(stored), len(events)):
        event = events[number]
        stored_as, took = timed(contestant.record, client, number, event)
        if stored_as:
            stored[stored_as] = event.content
            times.append(took)

    # A server may drop a copy. If it dropped more, it would be searching other data than the rest.
    held = {folded(text) for text in stored.values()}
    for event in events:
        if folded(event.content) not in held:
            raise BenchmarkError(f"{contestant.name} did not store {event.key}, and holds no copy of its text.")
    return times


def ask(contestant: Contestant, client: Client, mode: str, data: DataSet, stored: Mapping[str, str]) -> Samples:
    """The scores and times of the set's questions."""
    answers = []
    times = []
    for question in answerable(data):
        ids, took = timed(contestant.query, client, question.question, mode)
        answers.append([stored[each] for each in ids])
        times.append(took)
    return score_set(data, answers) | {"query": times}


def measure(contestant: Contestant, data: DataSet, place: Scratch, stored: dict[str, str]) -> dict[str, Samples]:
    """Fill a store and ask every question. Gives samples for each of the contestant's rows."""
    client = contestant.start(place)
    shared = {"record": fill(contestant, client, data.events, stored)}
    by_mode = {mode: ask(contestant, client, mode, data, stored) for mode in contestant.modes}
    if resident := client.resident_mb():
        shared["resident"] = [resident]
    client.close()

    # A second start is the one that people wait for every day: the store is full and needs no setting up.
    client, connecting = timed(contestant.start, place)
    tools, listing = timed(client.request, "tools/list")
    client.close()
    shared["start"] = [connecting + listing]
    shared["tools"] = [len(json.dumps(tools, separators=(",", ":"), ensure_ascii=False).encode())]
    return {_row(contestant, mode): shared | samples for mode, samples in by_mode.items()}


def compare(contestants: Sequence[Contestant], sets: Sequence[DataSet]) -> Figures:
    """The servers' figures, by row and column. Each file gets a fresh store."""
    runs: dict[str, list[Samples]] = defaultdict(list)
    with ExitStack() as stack:
        # Contestants take turns on each file, so that a slow minute of the machine does not fall on one of them.
        turns = [(each, data, stack.enter_context(scratch())) for data in sets for each in contestants]
        click.echo("Preparing the stores", err=True)
        # Nothing is timed yet, so every core may work.
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            prepared = list(pool.map(lambda turn: turn[0].prepare(turn[2], turn[1].events), turns))
        for (contestant, data, place), stored in zip(turns, prepared, strict=True):
            by_row, took = timed(measure, contestant, data, place, stored)
            _report_progress(data, contestant.name, took)
            for row, samples in by_row.items():
                runs[row].append(samples)
    return {row: summarise(samples) for row, samples in runs.items()}


def measure_baseline(baseline: Baseline, sets: Sequence[DataSet]) -> dict[str, float]:
    runs = []
    for data in sets:
        texts = [event.content for event in data.events]
        questions = [each.question for each in answerable(data)]
        answers, took = timed(baseline.search, texts, questions)
        _report_progress(data, baseline.name, took)
        runs.append(score_set(data, answers))
    return summarise(runs)


def summarise(runs: Iterable[Samples]) -> dict[str, float]:
    """Mean scores and median costs, over the samples of all files together."""
    pooled: Samples = defaultdict(list)
    for samples in runs:
        for key, values in samples.items():
            pooled[key] += values
    scores = {key: mean(pooled[key]) for key in RECALL if pooled[key]}
    costs = {key: median(pooled[key]) for key in COSTS if pooled[key]}
    return scores | costs


def table(heading: str, figures: Figures, columns: Mapping[str, Column]) -> str:
    """A Markdown table of those columns that have a figure."""
    filled = {key: column for key, column in columns.items() if _column(figures, key)}
    titles = [column.title for column in filled.values()]
    lines = [[heading, *titles], ["---", *["--:"] * len(filled)]]
    for row, values in figures.items():
        cells = [format(values[key], column.style) if key in values else "" for key, column in filled.items()]
        lines.append([row, *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def ratios(ours: Figures, rivals: Figures) -> str:
    """Our costs as shares of the best that any rival reached, column by column."""
    lines = ["| ratio to the best peer that searches by meaning | " + " | ".join(ours) + " | peer |"]
    lines.append("| --- |" + " --: |" * len(ours) + " --- |")
    for key, column in COSTS.items():
        if reached := _column(rivals, key):
            row, best = min(reached.items(), key=lambda each: each[1])
            shares = " | ".join(f"{values[key] / best:.2f}" for values in ours.values())
            lines.append(f"| {column.title} | {shares} | {row} |")
    return "\n".join(lines)


def panels(figures: Figures) -> list[chart.Panel]:
    drawn = []
    for key, column in (RECALL | COSTS).items():
        values = _column(figures, key)
        if column.charted and values:
            drawn.append(chart.Panel(column.title, column.style, is_cost=key in COSTS, values=values))
    return drawn


def _column(figures: Figures, key: str) -> dict[str, float]:
    return {row: values[key] for row, values in figures.items() if key in values}


def _row(contestant: Contestant, mode: str) -> str:
    return f"{contestant.name} ({mode})" if mode else contestant.name


def _rows(figures: Figures, contestants: Iterable[Contestant]) -> Figures:
    return {_row(each, mode): figures[_row(each, mode)] for each in contestants for mode in each.modes}


def _report_progress(data: DataSet, name: str, milliseconds: float) -> None:
    click.echo(f"{data.name}: {name}, {milliseconds / 1000:.0f} s", err=True)


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--only", multiple=True, type=click.Choice([*CONTESTANTS, *BASELINES]), help="Run this one; may be repeated."
)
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
    sets = scored_sets(data_folder)
    chosen = only or [*CONTESTANTS, *BASELINES]
    contestants = [kind(installs) for name, kind in CONTESTANTS.items() if name in chosen]
    baselines = [kind() for name, kind in BASELINES.items() if name in chosen]
    for contestant in contestants:
        contestant.install(python)

    # The baselines are quick, so a failure of theirs should not come after the servers' long run.
    plain = {baseline.name: measure_baseline(baseline, sets) for baseline in baselines}
    servers = compare(contestants, sets)
    figures = servers | plain
    ours = _rows(servers, (each for each in contestants if isinstance(each, SessionMemory)))
    rivals = _rows(servers, (each for each in contestants if each.by_meaning and not isinstance(each, SessionMemory)))

    click.echo(table("server or baseline", figures, RECALL))
    if servers:
        click.echo("\n" + table("server", servers, COSTS))
    if ours and rivals:
        click.echo("\n" + ratios(ours, rivals))
    if chart_file:
        chart_file.write(chart.svg(panels(figures), highlighted=ours))


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
