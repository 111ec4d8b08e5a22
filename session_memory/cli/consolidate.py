"""`consolidate`."""

import difflib
import signal
from pathlib import Path

import click

from session_memory.cli.options import Place, with_json, with_place
from session_memory.cli.output import counted, echo, echo_json
from session_memory.consolidation.pairs import Pair, stale_pairs
from session_memory.consolidation.pasting import link_command, undo_command
from session_memory.consolidation.quoting import one_line
from session_memory.consolidation.result import RunResult
from session_memory.consolidation.run import chosen_method, consolidate
from session_memory.domain.errors import SessionMemoryError
from session_memory.domain.event import Event

_QUOTED_CHARS = 160  # two lines of a terminal, which mostly show what differs; the id leads to the rest


@click.command("consolidate")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--no-model", is_flag=True, help="Quote events, even if a language model is set.")
@click.option("--batches", type=click.IntRange(1), metavar="N", help="Stop after this many; each is one model call.")
@with_json
@with_place
def consolidate_command(place: Place, dry_run: bool, no_model: bool, batches: int | None, as_json: bool) -> None:
    """File new events into long-term topics, and drop what was corrected or forgotten.

    A language model also adds cues, and links events that no longer hold to their successors. With no model, the
    command lists pairs of events for you to check, and links nothing.
    """
    # As an interruption, since the model's command would otherwise outlive us, and its time limit.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with place.open() as memory:
        method = chosen_method(use_model=not no_model)
        result = consolidate(memory, method, dry_run=dry_run, most=batches)
        stale = [] if method.reviews else memory.with_vectors(lambda view: stale_pairs(view, fresh=result.entries))
        # A pasted command must reach the same workspace.
        workspace = memory.workspace if place.given_workspace or place.config else None
    if as_json:
        echo_json(_as_json(result, stale, workspace))
    else:
        for line in (*_result_lines(result, workspace, dry_run=dry_run), *_stale_lines(stale, workspace)):
            echo(line)
    if result.errors:
        raise SessionMemoryError(f"{result.errors[-1]} Those entries wait for the next run.")


def _as_json(result: RunResult, stale: list[Pair], workspace: Path | None) -> dict[str, object]:
    linked = [{**_pair_json(link.pair), "undo": undo_command(link, workspace)} for link in result.links]
    to_check = [{**_pair_json(pair), "command": link_command(pair, workspace)} for pair in stale]
    return {**result.summary(), "linked": linked, "stale": to_check}


def _pair_json(pair: Pair) -> dict[str, object]:
    return {"older": _event_json(pair.older), "newer": _event_json(pair.newer)}


def _event_json(event: Event) -> dict[str, str]:
    return {"id": event.id, "date": f"{event.timestamp:%Y-%m-%d}", "content": one_line(event.content, _QUOTED_CHARS)}


def _result_lines(result: RunResult, workspace: Path | None, *, dry_run: bool) -> list[str]:
    lines = [f"Fact: {fact}" for fact in result.facts]
    lines += _cue_lines(result, dry_run=dry_run)
    lines += _link_lines(result, workspace, dry_run=dry_run)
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


def _cue_lines(result: RunResult, *, dry_run: bool) -> list[str]:
    if dry_run:
        return [f"Would add cues to {id}: {'; '.join(cues)}" for id, cues in result.cues.items()]
    count = len(result.cues)
    if not count:
        return []
    return [f"Added cues to {counted(count, 'event', 'events')}."]


def _link_lines(result: RunResult, workspace: Path | None, *, dry_run: bool) -> list[str]:
    lines = []
    for link in result.links:
        lines.append(f"{'Would link' if dry_run else 'Linked'} an event that no longer holds to its successor:")
        lines += _pair_lines(link.pair)
        if not dry_run:
            lines.append(f"  To undo: {undo_command(link, workspace)}")
    return lines


def _stale_lines(stale: list[Pair], workspace: Path | None) -> list[str]:
    if not stale:
        return []
    lines = ["", "These events look alike. Where the newer replaces the older, run the command below them."]
    for pair in stale:
        lines += ["", *_pair_lines(pair), f"  {link_command(pair, workspace)}"]
    return lines


def _pair_lines(pair: Pair) -> list[str]:
    return [_event_line("older", pair.older), _event_line("newer", pair.newer)]


def _event_line(age: str, event: Event) -> str:
    return f"  {age}  {event.id}  {event.timestamp:%Y-%m-%d}  {one_line(event.content, _QUOTED_CHARS)}"
