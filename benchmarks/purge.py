"""What a purge and the queries after it cost on a large journal, by words alone, against an ordinary query.

The first query after a purge is timed in the process that purged, in a server that was running, and in a new server.
Exits 1 if a target is missed.
"""

import os
import sys
from collections import defaultdict
from statistics import median
from unittest import mock

import click

from benchmarks import texts
from benchmarks.stdio import Client, scratch, timed
from session_memory import Memory

_ROUNDS, _QUERIES_A_ROUND = 3, 10
_MOST_PURGE_SHARE = 0.2  # of the time that `index` takes
_MOST_NEXT_QUERY = 25  # times an ordinary query; analysing every entry again takes hundreds
_MOST_NEW_SERVER = 2  # times the first query of a new server before the purge
_NEW_BEFORE, _NEW_AFTER = "first query of a new server, before the purge", "first query of a new server, after it"


def ask(server: Client, question: str) -> float:
    """Return the milliseconds that a server takes to answer."""
    reply, took = timed(server.call, "memory_query", query=question)
    assert reply["events"]
    return took


@click.command(help=__doc__)
@click.argument("events", type=click.IntRange(min=100), default=100_000)
def main(events: int) -> None:
    samples: dict[str, list[float]] = defaultdict(list)
    questions = (" ".join(sentence.split()[1:7]) for sentence in texts.sentences(seed=1))
    with scratch(SESSION_MEMORY_EMBEDDINGS="off") as place, mock.patch.dict(os.environ, place.env, clear=True):
        texts.load(place, events)
        indexing = timed(place.run, "index")[1]
        running = place.serve()
        with Memory(place.workspace, background=False) as memory:
            for number in range(_ROUNDS):
                samples["ordinary query"] += [ask(running, next(questions)) for _ in range(_QUERIES_A_ROUND)]
                target = memory.query(f"0-{events * (number + 1) // (_ROUNDS + 1)}")[0].event
                new = place.serve()
                samples[_NEW_BEFORE].append(ask(new, next(questions)))
                new.close()

                samples["purge"].append(timed(memory.purge, target.id)[1])
                new = place.serve()
                samples[_NEW_AFTER].append(ask(new, next(questions)))
                new.close()
                samples["next query of the running server"].append(ask(running, next(questions)))
                samples["next query of the process that purged"].append(timed(memory.query, next(questions))[1])

    ms = {name: median(values) for name, values in samples.items()}
    ordinary = ms["ordinary query"]
    click.echo(f"| {events:,} events | median ms | ordinary queries |\n| --- | --: | --: |")
    for name, took in (ms | {"index": indexing}).items():
        click.echo(f"| {name} | {took:,.1f} | {took / ordinary:,.1f} |")
    slowest_next = max(took for name, took in ms.items() if name.startswith("next query"))
    sys.exit(
        ms["purge"] > _MOST_PURGE_SHARE * indexing
        or slowest_next > _MOST_NEXT_QUERY * ordinary
        or ms[_NEW_AFTER] > _MOST_NEW_SERVER * ms[_NEW_BEFORE]
    )


if __name__ == "__main__":
    main()
