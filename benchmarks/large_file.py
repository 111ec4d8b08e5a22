"""CPU time and peak memory of the first search over one large Markdown file, in each shape that such a file has.

Each is set against a file a tenth its size, and against the same text in many small files. Exits 1 if a megabyte
costs half as much again in the large file as in the smaller one, in time or in memory, or if the one file takes half as
long again as the many. Needs Linux or macOS.
"""

import itertools
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import click

from benchmarks import texts
from benchmarks.stdio import BenchmarkError, Scratch, scratch
from session_memory.domain.event import Event, derived_id
from session_memory.journal.entry import format_entry

_MOST_RATIO = 1.5  # CPU time varies by a third on a shared machine, and a square law would give 10
_SMALL_FILE_BYTES = 50_000  # a busy day
_START = datetime(2024, 1, 1, tzinfo=UTC)
_LAST_WORDS = "The heron came back."


def _sealed(when: datetime, said: Iterator[str]) -> str:
    return format_entry(Event(derived_id(when), when, "Context", next(said), project="shop")) + "\n"


def _free_form(when: datetime, said: Iterator[str]) -> str:
    title = f"# {when:%Y-%m-%d}\n\n" if when.minute == 0 else ""
    return f"{title}## {when:%H:%M} {next(said)[:30]}\n\n{next(said)} {next(said)}\n\n{next(said)}\n\n"


# Each gives the next part of a file.
SHAPES: dict[str, Callable[[datetime, Iterator[str]], str]] = {
    "typed": lambda when, said: f"## {when:%Y-%m-%d %H:%M:%S}\n- [Context] {next(said)}\n\n",
    "sealed": _sealed,
    "free-form": _free_form,
    "bullets": lambda _, said: f"- {next(said)}\n",
    "paragraph": lambda _, said: f"{next(said)}\n",
    "line": lambda _, said: f"{next(said)} ",
    "identical": lambda *_: "## 2026-03-15 10:00:00\n- [Context] " + "The backup found nothing to copy " * 5 + "\n\n",
}


class Cost(NamedTuple):
    """The CPU time and the peak memory of one command."""

    seconds: float
    megabytes: float


def write_log(place: Scratch, shape: str, megabytes: float, file_bytes: float) -> None:
    """Fill files of `file_bytes` each. They are written in parts, since a child's peak starts at its parent's."""
    said = texts.sentences()
    parts = (SHAPES[shape](_START + timedelta(minutes=number), said) for number in itertools.count())
    folder = place.workspace / "memories"
    folder.mkdir()
    count = max(1, round(megabytes * 1e6 / file_bytes))
    for number in range(count):
        with (folder / f"log-{number}.md").open("wb") as file:
            while file.tell() < megabytes * 1e6 / count:
                file.write(next(parts).encode())
            if number == count - 1:
                file.write(b"\n\n" + _sealed(_START - timedelta(days=1), iter([_LAST_WORDS])).encode())


def first_search(shape: str, megabytes: float, file_bytes: float = float("inf")) -> Cost:
    with scratch(SESSION_MEMORY_EMBEDDINGS="off") as place:
        write_log(place, shape, megabytes, file_bytes)
        command = place.command("query", "heron", "--json")
        with subprocess.Popen(command, env=place.env, cwd=place.root, stdout=subprocess.PIPE) as run:
            assert run.stdout
            reply = run.stdout.read()
            _, status, usage = os.wait4(run.pid, 0)
    if status or _LAST_WORDS not in reply.decode():
        raise BenchmarkError(f"The search did not find the last words of the {shape} log.")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(usage.ru_utime + usage.ru_stime, peak)


def is_met(shape: str, megabytes: float) -> bool:
    empty = first_search(shape, 0)  # starting up costs the same at any size, and would flatter the large file
    tenth = first_search(shape, megabytes / 10)
    whole = first_search(shape, megabytes)
    spread = first_search(shape, megabytes, _SMALL_FILE_BYTES)
    time_ratio = (whole.seconds - empty.seconds) / (tenth.seconds - empty.seconds) / 10
    memory_ratio = (whole.megabytes - empty.megabytes) / (tenth.megabytes - empty.megabytes) / 10
    spread_ratio = whole.seconds / spread.seconds
    for name, cost in ((f"{megabytes / 10:g} MB", tenth), (f"{megabytes:g} MB", whole), ("in small files", spread)):
        click.echo(f"{shape}, {name}: {cost.seconds:.1f} s, peak {cost.megabytes:.0f} MB")
    click.echo(f"  for each MB, large / tenth: time {time_ratio:.2f}, memory {memory_ratio:.2f}")
    click.echo(f"  one file / small files: time {spread_ratio:.2f}, peak {whole.megabytes / spread.megabytes:.2f}")
    return max(time_ratio, memory_ratio, spread_ratio) <= _MOST_RATIO


@click.command(help=__doc__)
@click.argument("megabytes", default=49)
@click.option("--shape", "shapes", type=click.Choice(list(SHAPES)), multiple=True, help="Only this one. Repeatable.")
def main(megabytes: int, shapes: tuple[str, ...]) -> None:
    met = [is_met(shape, megabytes) for shape in shapes or SHAPES]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
