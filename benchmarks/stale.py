"""How often the stale pairs that `consolidate` lists are right, by the `replaces` of the data sets in FOLDER."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import click

from benchmarks.data_sets import DataSet, Event, read_sets
from benchmarks.stdio import scratch
from session_memory import Memory
from session_memory.consolidation.pairs import Pair, stale_pairs

_THRESHOLDS = (0.5, 0.52, 0.535, 0.56, 0.585, 0.6, 0.62)


class _Journal:
    """A data set's events in a scratch memory, with no links, and which of them truly replace which."""

    def __init__(self, memory: Memory, data: DataSet, *, with_cues: bool) -> None:
        self.memory = memory
        self._with_cues = with_cues
        self._replaces = {event.key: event.replaces for event in data.events}
        self._key_of: dict[str, str] = {}
        self.stale_count = len({key for event in data.events for key in event.replaces})

    def record(self, events: list[Event]) -> None:
        for event in events:
            cues = event.cues if self._with_cues else ()
            stored = self.memory.record("Context", event.content, timestamp=event.timestamp, cues=cues)
            self._key_of[stored.id] = event.key

    def is_right(self, pair: Pair) -> bool:
        """Whether the newer event replaces the older, directly or through others."""
        waiting = [self._key_of[pair.newer.id]]
        while waiting:
            replaced = self._replaces[waiting.pop()]
            if self._key_of[pair.older.id] in replaced:
                return True
            waiting += replaced
        return False


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    for data in read_sets(folder):
        if not any(event.replaces for event in data.events):
            continue
        for with_cues in (False, True):
            click.echo(f"\n{data.name}, {'with' if with_cues else 'without'} cues")
            _all_at_once(data, with_cues=with_cues)
            _session_by_session(data, with_cues=with_cues)


def _all_at_once(data: DataSet, *, with_cues: bool) -> None:
    """The whole journal is searched, and the list has no limit."""
    with _journal(data, with_cues=with_cues) as journal:
        journal.record(data.events)
        journal.memory.index()
        with journal.memory.view() as view:
            click.echo(f"  embedding model: {view.model_status()['model']}")
            first_list = stale_pairs(view)
            tuned = stale_pairs(view, len(data.events), searched=len(data.events))
            pairs = stale_pairs(view, len(data.events), least=0, searched=len(data.events))
        for least in _THRESHOLDS:
            listed = [pair for pair in pairs if pair.likeness >= least]
            click.echo(f"  likeness from {least:.3f}: {_figures(journal, listed)}")
        click.echo(f"  as tuned:           {_figures(journal, tuned)}")
        click.echo(f"  the list as printed: {sum(map(journal.is_right, first_list))} of {len(first_list)} right")


def _session_by_session(data: DataSet, *, with_cues: bool) -> None:
    """A person reads the list after each session, and links the pairs that are right."""
    shown: dict[tuple[str, str], Pair] = {}
    with _journal(data, with_cues=with_cues) as journal:
        for _, session in itertools.groupby(data.events, key=lambda event: event.session):
            events = list(session)
            journal.record(events)
            journal.memory.index()
            with journal.memory.view() as view:
                pairs = stale_pairs(view, fresh=len(events))
            for pair in pairs:
                shown[pair.older.id, pair.newer.id] = pair
                if journal.is_right(pair):
                    journal.memory.update(pair.older.id, superseded_by=pair.newer.id)
        click.echo(f"  after each session: {_figures(journal, list(shown.values()))}")


def _figures(journal: _Journal, pairs: list[Pair]) -> str:
    right = sum(map(journal.is_right, pairs))
    precision = right / len(pairs) if pairs else 0
    recall = right / journal.stale_count
    return f"{len(pairs):3} pairs, precision {precision:.2f}, recall {recall:.2f} of {journal.stale_count}"


@contextmanager
def _journal(data: DataSet, *, with_cues: bool) -> Iterator[_Journal]:
    with (
        scratch() as place,
        mock.patch.dict(os.environ, place.env, clear=True),
        Memory(place.workspace, background=False) as memory,
    ):
        yield _Journal(memory, data, with_cues=with_cues)


if __name__ == "__main__":
    main()
