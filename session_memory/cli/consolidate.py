"""`consolidate`."""

import difflib
import signal

import click

from session_memory.cli.options import Place, with_json, with_place
from session_memory.cli.output import echo, echo_json
from session_memory.consolidation.run import RunResult, chosen_method, consolidate
from session_memory.domain.errors import SessionMemoryError


@click.command("consolidate")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--no-model", is_flag=True, help="Quote events, even if a language model is set.")
@click.option("--batches", type=click.IntRange(1), metavar="N", help="Stop after this many; each is one model call.")
@with_json
@with_place
def consolidate_command(place: Place, dry_run: bool, no_model: bool, batches: int | None, as_json: bool) -> None:
    """File new events into long-term topics, and drop what was corrected or forgotten."""
    # As an interruption, since the model's command would otherwise outlive us, and its time limit.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with place.open() as memory:
        result = consolidate(memory, chosen_method(use_model=not no_model), dry_run=dry_run, most=batches)
    if as_json:
        echo_json(result.summary())
    else:
        for line in _result_lines(result, dry_run=dry_run):
            echo(line)
    if result.errors:
        raise SessionMemoryError(f"{result.errors[-1]} Those entries wait for the next run.")


def _result_lines(result: RunResult, *, dry_run: bool) -> list[str]:
    lines = [f"Fact: {fact}" for fact in result.facts]
    for path, (before, after) in result.changes.items():
        if dry_run:
            lines += difflib.unified_diff(before.splitlines(), after.splitlines(), path, path, lineterm="", n=0)
        else:
            lines.append(f"Wrote {path}")
    if result.entries:
        done = "Would consolidate" if dry_run else "Consolidated"
        lines.append(f"{done} {result.entries:,} entries.")
    elif not lines and not result.errors:
        lines.append("Nothing new to consolidate.")
    return lines
