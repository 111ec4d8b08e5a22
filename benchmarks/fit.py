"""Fit the ranking's weights on all data sets together, and print them for session_memory/search/features.py.

Each FOLDER holds data sets, whose shape benchmarks/data_sets.py gives. A set with cues counts twice: with and without.
The weights are those under which a softmax over each question's candidates gives its evidence most probability.
"""

import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import click
import numpy as np

from benchmarks.data_sets import DataSet, read_sets
from benchmarks.stdio import BenchmarkError
from session_memory import Memory
from session_memory.domain.limits import MAX_BATCH
from session_memory.journal.workspace import Workspace
from session_memory.search import features, ranking
from session_memory.search.match import Match
from session_memory.search.signals import Search
from session_memory.store.cache import Cache
from session_memory.system.settings import cache_folder

_NAMES = list(features.FITTED_WEIGHTS)
_ROUNDS = 30  # of Newton's method, which has settled well before
_LONGEST_STEP = 1.0  # a full step from far away overshoots
_RIDGE = 1e-4  # keeps a feature that the data hardly has from getting a wild weight


class Case(NamedTuple):
    """One question's candidates."""

    features: np.ndarray  # a row for each candidate, and a column for each fitted feature
    rest: np.ndarray  # what the chosen weights add
    right: np.ndarray  # which candidates are evidence, or another version of it
    needs_all: bool  # whether the answer takes several events


def cases_of(data: DataSet, *, with_cues: bool) -> Iterator[Case]:
    """Record a set into a scratch workspace, and give the product's own features for each question."""
    with tempfile.TemporaryDirectory(prefix="memory-fit-") as folder:
        root = Path(folder).resolve() / "workspace"
        os.environ["SESSION_MEMORY_CACHE"] = str(root.parent / "cache")
        ids = _record(root, data, with_cues=with_cues)
        cache = Cache(Workspace(root), cache_folder(root), background=False)
        cache.refresh()
        catalog = cache.catalog
        search = Search(catalog, cache.search.words(), cache.search.vectors(), catalog["first"], catalog["first"])
        if search.vectors is None:
            raise BenchmarkError(f"The weights need the search model. {cache.models.problem}")
        for question in data.questions:
            # Features cannot tell which version of a fact is current, so every version counts as right.
            wanted = catalog.rows_of(ids[key] for key in _with_versions(data, question.evidence))
            match = Match.of(search, question.question)
            rows, found = features.features(search, match, match.candidates(search, ranking.CANDIDATES))
            right = np.isin(catalog["content"][rows], catalog["content"][wanted])
            if right.any():
                rest = features.evidence({name: found[name] for name in features.CHOSEN_WEIGHTS})
                yield Case(np.column_stack([found[name] for name in _NAMES]), rest, right, len(question.evidence) > 1)
        cache.close()


def fit(groups: Mapping[str, Sequence[Case]]) -> np.ndarray:
    """A group counts by the square root of its size, so that the largest does not decide alone."""
    weights = np.zeros(len(_NAMES))
    total = sum(len(cases) ** 0.5 for cases in groups.values())
    for _ in range(_ROUNDS):
        slope = _RIDGE * weights
        curvature = _RIDGE * np.eye(len(weights))
        for cases in groups.values():
            share = len(cases) ** -0.5 / total
            for case in cases:
                own_slope, own_curvature = _derivatives(case, weights)
                slope += share * own_slope
                curvature += share * own_curvature
        step = np.linalg.solve(curvature, slope)
        weights -= step / max(np.abs(step).max() / _LONGEST_STEP, 1)
    return weights


def first_is_right(cases: Sequence[Case], weights: np.ndarray) -> float:
    return mean(bool(case.right[np.argmax(case.features @ weights + case.rest)]) for case in cases)


def _derivatives(case: Case, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    evidence = case.features @ weights + case.rest
    chances = np.exp(evidence - evidence.max())
    chances /= chances.sum()
    wanted = case.right * (1.0 if case.needs_all else chances)
    wanted /= wanted.sum()
    centred = case.features - chances @ case.features
    return (chances - wanted) @ case.features, (centred.T * chances) @ centred


def _record(root: Path, data: DataSet, *, with_cues: bool) -> dict[str, str]:
    """Give each event's id by its key."""
    root.mkdir()
    (root / ".memory-config.json").write_text('{"retentionDays": 0}', encoding="utf-8")
    given = [
        {"category": "Context", "content": each.content, "timestamp": each.timestamp, "session": each.session}
        | {"cues": each.cues if with_cues else ()}
        for each in data.events
    ]
    stored = []
    with Memory(root, project="*", background=False) as memory:
        for start in range(0, len(given), MAX_BATCH):
            stored += memory.record_many(given[start : start + MAX_BATCH])
        memory.index()
    return {each.key: event.id for each, event in zip(data.events, stored, strict=True)}


def _with_versions(data: DataSet, keys: Sequence[str]) -> set[str]:
    found = set(keys)
    links = [{event.key, *event.replaces} for event in data.events if event.replaces]
    for _ in links:
        found = found.union(*(link for link in links if link & found))
    return found


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folders: Sequence[Path]) -> None:
    groups: dict[str, list[Case]] = defaultdict(list)
    for data in (data for folder in folders for data in read_sets(folder)):
        click.echo(f"Recording {data.name}", err=True)
        groups[data.family] += cases_of(data, with_cues=False)
        if any(event.cues for event in data.events):
            groups[f"{data.family} with cues"] += cases_of(data, with_cues=True)

    weights = fit(groups)
    for name, weight in zip(_NAMES, weights, strict=True):
        click.echo(f'    "{name}": {weight:.1f},')
    click.echo("\nHow often the best candidate is right, with these weights and with those fitted without its source:")
    for name, cases in groups.items():
        others = {other: some for other, some in groups.items() if other.split()[0] != name.split()[0]}
        unseen = f"{first_is_right(cases, fit(others)):.3f}" if others else ""
        click.echo(f"{name:20}{len(cases):6}  {first_is_right(cases, weights):.3f}  {unseen}")


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
