"""`consolidate`."""

import difflib
import json

import click

from session_memory.cli.options import Place, printable, with_json, with_place
from session_memory.domain.errors import SessionMemoryError


@click.command("consolidate")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--no-model", is_flag=True, help="Quote events, even if a language model is set.")
@click.option("--batches", type=click.IntRange(1), metavar="N", help="Stop after this many; each is one model call.")
@with_json
@with_place
def consolidate_command(place: Place, dry_run: bool, no_model: bool, batches: int | None, as_json: bool) -> None:
    """File new events into long-term topics, and drop what was corrected or forgotten."""
    from session_memory.consolidation.run import chosen_thinker, consolidate

    with place.open() as memory:
        outcome = consolidate(memory, chosen_thinker(use_model=not no_model), dry_run=dry_run, most=batches)
    lines = [f"Fact: {fact}" for fact in outcome.facts]
    for path, (before, after) in outcome.changes.items():
        diff = difflib.unified_diff(before.splitlines(), after.splitlines(), path, path, lineterm="", n=0)
        lines += diff if dry_run else [f"Wrote {path}"]
    if outcome.entries or not (lines or outcome.errors):
        done = "Would consolidate" if dry_run else "Consolidated"
        lines.append(f"{done} {outcome.entries:,} entries." if outcome.entries else "Nothing new to consolidate.")
    if as_json or lines:
        click.echo(json.dumps(outcome.summary()) if as_json else printable("\n".join(lines)))
    if outcome.errors:
        raise SessionMemoryError(f"{outcome.errors[-1]} Those entries wait for the next run.")
