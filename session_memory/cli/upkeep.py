"""Looking after a workspace: pruning, indexing, forgetting and purging."""

import json
import sys

import click

from session_memory.cli.options import Place, printable, with_json, with_place
from session_memory.cli.output import show
from session_memory.domain.errors import InputError


@click.command("prune")
@with_json
@with_place
def prune_command(place: Place, as_json: bool) -> None:
    """Move day files past retentionDays to pruned/, or delete them if prune is "delete"."""
    with place.open() as memory:
        files = memory.prune()
        done = "deleted" if memory._store.workspace.config().prune == "delete" else "moved"
    lines = [f"{done.capitalize()} {name}" for name in files] or ["Nothing is past retention."]
    click.echo(json.dumps({done: files}) if as_json else "\n".join(lines))


@click.command("index")
@with_json
@with_place
def index_command(place: Place, as_json: bool) -> None:
    """Fetch the model if it is missing, and bring the index and the views up to date."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    from session_memory.replies import recall

    steps: dict[str, TaskID] = {}

    def advance(step: str, done: int, total: int) -> None:
        if step not in steps:
            steps[step] = bar.add_task(step)
        bar.update(steps[step], completed=done, total=total)

    with place.open() as memory:
        with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
            memory.index(advance)
        status = recall.status(memory)
        show({name: status[name] for name in ("index", "warnings") if name in status}, memory, as_json=as_json)


@click.command("forget")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--reason", help="Why; it is kept in the journal.")
@with_json
@with_place
def forget_command(place: Place, ids: tuple[str, ...], reason: str | None, as_json: bool) -> None:
    """Hide events from every reply. Their text stays in the journal; purge erases it."""
    from session_memory.replies import changes

    with place.open() as memory:
        show(changes.forget(memory, ids=ids, reason=reason), memory, as_json=as_json)


@click.command("purge")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--yes", is_flag=True, help="Confirm that the text is to be erased for good.")
@with_json
@with_place
def purge_command(place: Place, ids: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Erase events for good: from the files, from what was derived from them, and from the index."""
    if not yes:
        raise InputError("purge erases text for good. Add --yes to go ahead, or use forget to only hide it.")
    with place.open() as memory:
        remaining = memory.purge(ids)
    lines = [f"Purged {', '.join(ids)}. Git history and backups are untouched."]
    lines += [f"The text may still be in {name}: {_why(name)}." for name in remaining]
    click.echo(printable(json.dumps({"purged": ids, "remaining": remaining}) if as_json else "\n".join(lines)))


def _why(name: str) -> str:
    if name.startswith("memory/"):
        return "memory/ is never written, so edit that file yourself"
    return "another text repeats it, or the file cannot be read"
