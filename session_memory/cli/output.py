"""Printing, such that no text that a user or an agent wrote can drive a terminal."""

import json
from typing import TYPE_CHECKING, Any

import click

from session_memory.domain.printing import printable

if TYPE_CHECKING:
    from session_memory.memory import Memory


def echo(*lines: str, err: bool = False) -> None:
    """Print lines safely, on stdout or with `err` on stderr."""
    click.echo(printable("\n".join(lines)), err=err)


def echo_json(value: object) -> None:
    """Print one line of JSON. It stays valid, since a control character's spelled-out form is also its JSON escape."""
    echo(json.dumps(value, ensure_ascii=False))


def counted(count: int, one: str, many: str) -> str:
    """Return a count with its noun, such as "1 file" or "2,000 files"."""
    return f"{count:,} {one if count == 1 else many}"


def entries(count: int) -> str:
    """Return a count of entries, with its noun."""
    return counted(count, "entry", "entries")


def show(reply: dict[str, Any], memory: "Memory", *, as_json: bool, query: str = "") -> None:
    """Print a tool's reply: as JSON, or laid out for a person with the words that match `query` marked."""
    if as_json:
        echo_json(reply)
        return
    # Colours and marked words need libraries that `--json` and a briefing start faster without.
    from session_memory.cli.screen import Screen  # noqa: PLC0415

    Screen(memory).reply(reply, query)
