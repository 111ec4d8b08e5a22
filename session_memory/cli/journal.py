"""Recording and recalling from a shell. Each command calls the tool of the same meaning."""

import sys
from typing import Any

import click

from session_memory.cli.options import Place, with_filters, with_json, with_place
from session_memory.cli.output import echo, echo_json, show
from session_memory.domain import limits
from session_memory.domain.errors import InputError
from session_memory.tools import context, query, recent, record, status

# UTF-8 takes up to four bytes a character, and there may be a byte order mark and a last line end.
_MOST_STDIN_BYTES = 4 * limits.MAX_CONTENT + 8

# An option that is passed on to a tool is named as that tool's argument.
_with_budget = click.option(
    "--max-chars", "maxChars", metavar="N", help="The size of the reply. Default 8000, as for an agent."
)
_with_limit = click.option("--limit", "-n", metavar="N", help="The most events to show.")


@click.command("record")
@click.argument("category")
@click.argument("content")
@click.option("--tag", "--tags", "tags", multiple=True, metavar="TAG", help="Repeat it, or separate tags by commas.")
@click.option("--cue", "--cues", "cues", multiple=True, metavar="PHRASE", help="Other words to find it by; repeat it.")
@click.option("--file", "--files", "files", multiple=True, metavar="PATH", help="A file that it is about; repeat it.")
@click.option("--status", metavar="open", help="Work that is left to do. It stays in every briefing until done.")
@click.option("--importance", metavar="1-10", help="Default 5. From 8 up, the event stays in every briefing.")
@click.option("--timestamp", metavar="TIME", help="When it happened. Default: now.")
@click.option("--session", metavar="NAME", help="The session that it belongs to.")
@click.option("--scope", metavar="user|project|org", help="Who sees it once memory is shared. Default user.")
@click.option("--supersedes", multiple=True, metavar="ID", help="An event that this one corrects.")
@with_json
@with_place
def record_command(place: Place, content: str, as_json: bool, **options: Any) -> None:
    """Record an event. With - as CONTENT, read it from stdin."""
    if content == "-":
        content = _read_stdin()
    with place.open() as memory:
        reply = record.TOOL.call(memory, {"content": content, "project": place.project, **options})
        show(reply, memory, as_json=as_json)


@click.command("query")
@click.argument("text", nargs=-1)
@with_filters
@click.option("--as-of", "asOf", metavar="TIME", help="Show what was held true then.")
@click.option("--mode", metavar="auto|keyword|exact", help="Words and meaning, words only, or a substring.")
@click.option("--min-score", "minScore", metavar="0-1", help="Leave out lower scores; under 0.5 is probably unrelated.")
@_with_limit
@click.option("--offset", metavar="N", help="Skip this many events.")
@_with_budget
@with_json
@with_place
def query_command(place: Place, text: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search in plain language. With --project, search only that project."""
    words = " ".join(text)
    with place.open() as memory:
        reply = query.TOOL.call(memory, {"query": words, "project": place.project, **options})
        show(reply, memory, as_json=as_json, query=words)


@click.command("recent")
@click.option("--hours", metavar="N", help="How far back to look. Default 24.")
@_with_limit
@_with_budget
@with_json
@with_place
def recent_command(place: Place, as_json: bool, **options: Any) -> None:
    """List the latest events, newest first. --project '*' covers all projects."""
    with place.open() as memory:
        show(recent.TOOL.call(memory, options), memory, as_json=as_json)


@click.command("context")
@click.option(
    "--max-age", "maxAge", metavar="AGE", help="The window for recent events, such as 90m or 7d. Default 24h."
)
@click.option("--query", metavar="TEXT", help="The task at hand, to add relevant older events.")
@_with_limit
@_with_budget
@with_json
@with_place
def context_command(place: Place, as_json: bool, **options: Any) -> None:
    """Print what an agent is told at the start of a session."""
    with place.open() as memory:
        reply = context.TOOL.call(memory, options)
        if as_json:
            echo_json(reply)
        else:
            echo(context.TOOL.as_text(reply))


@click.command("status")
@with_json
@with_place
def status_command(place: Place, as_json: bool) -> None:
    """Show counts, the state of search, and any warnings."""
    with place.open() as memory:
        show(status.TOOL.call(memory, {}), memory, as_json=as_json)


def _read_stdin() -> str:
    data = sys.stdin.buffer.read(_MOST_STDIN_BYTES + 1)
    if len(data) > _MOST_STDIN_BYTES:
        raise InputError(f"content: stdin is over the limit of {limits.MAX_CONTENT:,} characters.")
    try:
        return data.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise InputError("content: stdin is not UTF-8. Convert it to UTF-8.") from None
