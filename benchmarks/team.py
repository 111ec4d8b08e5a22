"""32 clients against one, on the team server over loopback. Exits 1 on an error, a loss or a missed target.

Each client records and queries in turn. Both loads run on servers of their own, in alternating slices of time.
Then one member queries while another records 100,000 characters.
"""

import http.client
import itertools
import json
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from typing import Any
from urllib.parse import urlsplit

import click

from benchmarks import texts
from benchmarks.stdio import Scratch, scratch, timed

_SLICES = 6
_LEAST_GAIN = 1.6  # of 32 clients over one, on two cores
_LONG_CHARS = 100_000
_LONGEST_WAIT = 0.2  # of another caller, as a share of the time that the long record takes
_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


class Load:
    def __init__(self, place: Scratch, clients: int) -> None:
        self.place, self.ids, self.errors, self.calls, self.seconds = place, list[str](), list[str](), 0, 0.0
        texts.load(place, 1_000, scope="project", project="shop")
        place.run("index")
        roles = ("--role", "developer", "--project", "shop")
        self._tokens = [place.run("token", "add", f"member{each}", *roles).strip() for each in range(clients)]
        self._said = [texts.sentences(seed) for seed in range(1, clients + 1)]
        self._url = urlsplit(place.start("serve", "--port", "0", "--rate-limit", "100000/minute").split()[-1])

    def run(self, seconds: float) -> None:
        start = time.monotonic()
        with ThreadPoolExecutor(len(self._tokens)) as pool:
            self.calls += sum(pool.map(self._client, self._tokens, self._said, [start + seconds] * len(self._tokens)))
        self.seconds += time.monotonic() - start

    def lost(self) -> int:
        text = "".join(path.read_text(encoding="utf-8") for path in self.place.workspace.glob("memories/*.md"))
        return sum(text.count(f'"id":"{id}"') != 1 for id in self.ids)

    def wait_beside_long_record(self) -> tuple[float, float]:
        """The milliseconds of a very long record, and those of another member's slowest query meanwhile."""
        text = " ".join(itertools.islice(self._said[0], _LONG_CHARS // 50))[:_LONG_CHARS]
        with self._caller(self._tokens[0]) as writer, self._caller(self._tokens[1]) as reader:
            with ThreadPoolExecutor(1) as pool:
                recording = pool.submit(timed, writer, "memory_record", category="Context", content=text)
                waits = []
                while not recording.done():
                    waits.append(timed(reader, "memory_query", query=next(self._said[1])[:40])[1])
            return recording.result()[1], max(waits)

    def _client(self, token: str, said: Iterator[str], end: float) -> int:
        calls = 0
        with self._caller(token) as call:
            while time.monotonic() < end:
                text = next(said)
                if reply := call("memory_record", category="Action", content=text, scope="project", project="shop"):
                    self.ids.append(reply["event"]["id"])
                call("memory_query", query=text[:40])
                calls += 2
        return calls

    @contextmanager
    def _caller(self, token: str) -> Iterator[Callable[..., Any]]:
        headers = _HEADERS | {"Authorization": f"Bearer {token}", "MCP-Protocol-Version": "2025-06-18"}

        def call(tool: str, **given: str) -> Any:
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": given}}
            connection.request("POST", "/mcp", json.dumps(request).encode(), headers)
            body = connection.getresponse().read().decode()
            if '"structuredContent"' in body:
                return json.loads(body)["result"]["structuredContent"]
            self.errors.append(body)
            return None

        with closing(http.client.HTTPConnection(self._url.netloc)) as connection:
            yield call


@click.command(help=__doc__)
@click.argument("seconds", default=60)
def main(seconds: int) -> None:
    with ExitStack() as stack:
        loads = {clients: Load(stack.enter_context(scratch()), clients) for clients in (1, 32)}
        for load in [*loads.values()] * _SLICES:
            load.run(seconds / _SLICES)
        long_record, wait = loads[32].wait_beside_long_record()
        faults = {clients: (len(load.errors), load.lost()) for clients, load in loads.items()}
    rates = {clients: load.calls / load.seconds for clients, load in loads.items()}
    for clients, (errors, lost) in faults.items():
        click.echo(
            f"{clients} at once: {loads[clients].calls:,} calls, {rates[clients]:.0f}/s, {errors} errors, {lost} lost"
        )
    gain = rates[32] / rates[1]
    click.echo(f"throughput of 32 / of 1 = {gain:.2f} (at least {_LEAST_GAIN})")
    click.echo(f"A long record took {long_record:.0f} ms, and the slowest query meanwhile {wait:.0f} ms.")
    click.echo(f"query / long record = {wait / long_record:.2f} (at most {_LONGEST_WAIT})")
    sys.exit(any(map(any, faults.values())) or gain < _LEAST_GAIN or wait > _LONGEST_WAIT * long_record)


if __name__ == "__main__":
    main()
