"""What a large journal costs, as ratios to floors measured in the same run.

The floors are an MCP server that only appends to a file, the import of the MCP library, and a journal a tenth the
size. Texts and questions come from DATA_FOLDER, as for benchmarks.compare. Exits 1 if a ratio is over its target.
With --daily it also measures ten open servers, the hook that recalls, and a briefing with no cache (Linux only).
"""

import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from statistics import median

import click

from benchmarks.data_sets import read_sets
from benchmarks.stdio import BenchmarkError, Client, Samples, Scratch, scratch, timed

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
BARE = (sys.executable, "-c", _BARE_SERVER)
_TARGETS = (
    ("start", "bare start", 1.25),
    ("context command", "import of mcp", 0.6),
    ("record", "bare append", 6),
    ("query", "bare append", 4.5),
    ("record", "record at a tenth", 2.5),
    ("query", "query at a tenth", 2.5),
)
_EVENTS_A_DAY, _STARTS, _CALLS = 100, 5, 100
_OPEN_SERVERS, _SETTLING_SECONDS = 10, 10

Row = tuple[str, str, float, float]  # what was measured, its two figures, the result and the target


def texts_and_questions(data_folder: Path) -> tuple[list[str], list[str]]:
    """All texts of the sets in a folder, and about a hundred questions from all over them."""
    sets = read_sets(data_folder)
    questions = [each.question for data in sets for each in data.questions]
    return [event.content for data in sets for event in data.events], questions[:: max(1, len(questions) // _CALLS)]


def write_journal(place: Scratch, texts: Sequence[str], count: int) -> None:
    """Write a journal that ends yesterday."""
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


def time_starts(place: Scratch) -> Samples:
    samples: Samples = defaultdict(list)
    for _ in range(_STARTS):
        for name, argv in (("bare start", BARE), ("start", place.command())):
            client, connecting = timed(place.serve, argv)
            samples[name].append(connecting + timed(client.request, "tools/list")[1])
            client.close()
        samples["context command"].append(timed(place.run, "context")[1])
        importing = [sys.executable, "-c", "import mcp.server.mcpserver"]
        samples["import of mcp"].append(timed(subprocess.run, importing, env=place.env, check=True)[1])
    return samples


def time_calls(places: dict[str, Scratch], pairs: Sequence[tuple[str, str]]) -> tuple[Samples, float | None]:
    """Queries and records in turn, so that each query follows a write. Also gives the large server's memory.

    The keys of `places` end the names of their samples, and "" is the large one.
    """
    samples: Samples = defaultdict(list)
    bare = places[""].serve(BARE)
    servers = {size: place.serve() for size, place in places.items()}
    for client in servers.values():
        reply = client.call("memory_query", query=pairs[0][0])
        if reply.get("warnings") or not reply["events"]:
            raise BenchmarkError(f"The journal is not being searched as it should: {reply.get('warnings', 'no hits')}")
    for question, text in pairs:
        samples["bare append"].append(timed(bare.call, "append", content=text)[1])
        for size, client in servers.items():
            samples["query" + size].append(timed(client.call, "memory_query", query=question)[1])
            samples["record" + size].append(timed(client.call, "memory_record", category="Action", content=text)[1])
    resident = servers[""].resident_mb()
    for client in (bare, *servers.values()):
        client.close()
    return samples, resident


def shared_mb(place: Scratch, argv: Sequence[str], use: Callable[[Client], object]) -> float:
    """The memory of ten servers that have each answered. A page that they share counts once."""
    clients = [place.serve(argv) for _ in range(_OPEN_SERVERS)]
    for client in clients:
        use(client)
    time.sleep(_SETTLING_SECONDS)
    total = 0
    for client in clients:
        lines = Path(f"/proc/{client.process.pid}/smaps_rollup").read_text(encoding="ascii").splitlines()
        total += sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    for client in clients:
        client.close()
    return total / 1024


def daily_rows(place: Scratch, questions: Sequence[str], import_ms: float) -> list[Row]:
    """What a person with hooks and many open sessions pays."""

    def recall(prompt: str) -> float:
        call = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": str(place.root), "prompt": prompt}
        return timed(place.run, "hook", "claude-code", stdin=json.dumps(call))[1]

    def brief() -> None:
        server = place.serve(SESSION_MEMORY_CACHE=str(place.root / "no-cache"))
        if not server.call("session_getContext", maxAge="3d")["events"]:
            raise BenchmarkError("The first briefing is empty.")

    ours = shared_mb(place, place.command(), lambda server: server.call("memory_query", query=questions[0]))
    bare = shared_mb(place, BARE, lambda server: server.call("append", content="text"))
    hook = median(map(recall, questions[:_STARTS]))
    _, briefing = timed(brief)
    return [
        ratio("MB of ten servers / of ten bare ones", ours, bare, 3),
        ratio("hook that recalls / import of mcp", hook, import_ms, 0.9),
        ratio("first briefing with no cache / import of mcp", briefing, import_ms, 3),
    ]


def ratio(name: str, ours: float, floor: float, target: float) -> Row:
    return name, f"{ours:,.1f} / {floor:,.1f}", ours / floor, target


def report(events: int, rows: Sequence[Row]) -> None:
    """Print a table, and exit with 1 if a target is missed."""
    click.echo(f"| {events:,} events | median ms, or MB | result | target |\n| --- | --: | --: | --- |")
    for name, figures, result, target in rows:
        click.echo(f"| {name} | {figures} | {result:.2f} | at most {target:g}{', missed' if result > target else ''} |")
    sys.exit(any(result > target for _, _, result, target in rows))


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("events", type=click.IntRange(min=100), default=10_000)
@click.option("--daily", is_flag=True)
def main(data_folder: Path, events: int, daily: bool) -> None:
    texts, questions = texts_and_questions(data_folder)
    with scratch() as large, scratch() as small:
        for place, count in ((small, events // 10), (large, events)):
            write_journal(place, texts, count)
            place.run("index")
        starts = time_starts(large)
        calls, resident = time_calls({"": large, " at a tenth": small}, list(zip(questions, cycle(texts))))
        ms = {name: median(values) for name, values in (starts | calls).items()}
        rows = [ratio(f"{ours} / {floor}", ms[ours], ms[floor], target) for ours, floor, target in _TARGETS]
        if resident:
            rows.append(("resident MB", "", resident, 250 + events / 500))
        if daily:
            rows += daily_rows(large, questions, ms["import of mcp"])
    report(events, rows)


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
