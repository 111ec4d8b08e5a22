"""What a large journal costs, as ratios to floors measured in the same run.

The floors are an MCP server that only appends to a file, the import of the MCP library, and a journal a tenth the
size. Texts and questions come from DATA_FOLDER, as for benchmarks.compare. Exits 1 if a ratio is over its target.
"""

import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from statistics import median

import click

from benchmarks.data_sets import read_sets
from benchmarks.stdio import BenchmarkError, Samples, Scratch, scratch, timed

_BARE_SERVER = """
import os
from mcp.server.mcpserver import MCPServer

def append(content: str) -> dict[str, int]:
    with open("appended.txt", "ab", buffering=0) as file:
        written = file.write(content.encode())
        os.fsync(file.fileno())
    return {"written": written}

server = MCPServer("bare")
server.add_tool(append)
server.run()
"""
_BARE = (sys.executable, "-c", _BARE_SERVER)
_TARGETS = (
    ("start", "bare start", 1.25),
    ("context command", "import of mcp", 0.6),
    ("record", "bare append", 10),
    ("query", "bare append", 8),
    ("record", "record at a tenth", 2.5),
    ("query", "query at a tenth", 2.5),
)
_EVENTS_A_DAY, _STARTS, _CALLS = 100, 5, 100


def fill(place: Scratch, texts: Sequence[str], count: int) -> None:
    """Write and index a journal that ends yesterday."""
    place.configure(retentionDays=0)
    days: dict[str, list[str]] = defaultdict(list)
    morning = datetime.now(UTC).replace(hour=9, minute=0, second=0)
    for number, text in zip(range(count), cycle(texts)):
        days_ago, minute = divmod(number, _EVENTS_A_DAY)
        at = morning + timedelta(days=-1 - days_ago, minutes=minute)
        # The number keeps repeated texts apart, which would otherwise share one vector and one result.
        days[f"{at:%Y-%m-%d}"].append(f"## {at:%Y-%m-%d %H:%M:%S}\n- [Context] {' '.join(text.split())} ({number})\n")
    for day, entries in days.items():
        place.write(f"memories/{day}.md", "\n".join(entries))
    place.run("index")


def time_starts(place: Scratch) -> Samples:
    samples: Samples = defaultdict(list)
    for _ in range(_STARTS):
        for name, argv in (("bare start", _BARE), ("start", place.command())):
            client, connecting = timed(place.serve, argv)
            samples[name].append(connecting + timed(client.request, "tools/list")[1])
            client.close()
        samples["context command"].append(timed(place.run, "context")[1])
        importing = [sys.executable, "-c", "import mcp.server.mcpserver"]
        samples["import of mcp"].append(timed(subprocess.run, importing, env=place.env, check=True)[1])
    return samples


def time_calls(large: Scratch, small: Scratch, pairs: Sequence[tuple[str, str]]) -> tuple[Samples, float | None]:
    """Queries and records in turn, so that each query follows a write. Also gives the large server's memory."""
    samples: Samples = defaultdict(list)
    bare, servers = large.serve(_BARE), {"": large.serve(), " at a tenth": small.serve()}
    for client in servers.values():
        reply = client.call("memory_query", query=pairs[0][0])
        if reply.get("warnings") or not reply["events"]:
            raise BenchmarkError(f"The journal is not being searched as it should: {reply.get('warnings', 'no hits')}")
    for question, text in pairs:
        samples["bare append"].append(timed(bare.call, "append", content=text)[1])
        for size, client in servers.items():
            samples["query" + size].append(timed(client.call, "memory_query", query=question)[1])
            samples["record" + size].append(timed(client.call, "memory_record", category="Action", content=text)[1])
    return samples, servers[""].resident_mb()


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("events", type=click.IntRange(min=100), default=10_000)
def main(data_folder: Path, events: int) -> None:
    sets = read_sets(data_folder)
    texts = [event.content for data in sets for event in data.events]
    questions = [each.question for data in sets for each in data.questions]
    spread = questions[:: max(1, len(questions) // _CALLS)]
    with scratch() as large, scratch() as small:
        fill(small, texts, events // 10)
        fill(large, texts, events)
        starts = time_starts(large)
        calls, resident = time_calls(large, small, list(zip(spread, cycle(texts))))

    ms = {name: median(values) for name, values in (starts | calls).items()}
    rows = [
        (f"{ours} / {floor}", f"{ms[ours]:,.1f} / {ms[floor]:,.1f}", ms[ours] / ms[floor], target)
        for ours, floor, target in _TARGETS
    ]
    if resident:
        rows.append(("resident MB", "", resident, 250 + events / 500))
    click.echo(f"| {events:,} events | median ms | result | target |\n| --- | --: | --: | --- |")
    for name, times, result, target in rows:
        click.echo(f"| {name} | {times} | {result:.2f} | at most {target:g}{', missed' if result > target else ''} |")
    sys.exit(any(result > target for _, _, result, target in rows))


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
