"""Looking after a workspace: pruning and indexing."""

import click

from session_memory.cli.options import Place, with_json, with_place
from session_memory.cli.output import echo, echo_json, show
from session_memory.cli.progress import by_steps, progress_bar
from session_memory.tools import status


@click.command("prune")
@with_json
@with_place
def prune_command(place: Place, as_json: bool) -> None:
    """Move day files past retentionDays to pruned/, or delete them if prune is "delete"."""
    with place.open() as memory:
        files = memory.prune()
        with memory.view(refresh=False) as view:
            done = "deleted" if view.config.prune == "delete" else "moved"
    if as_json:
        echo_json({done: files})
    elif files:
        echo(*(f"{done.capitalize()} {name}" for name in files))
    else:
        echo("Nothing is past retention.")


@click.command("index")
@with_json
@with_place
def index_command(place: Place, as_json: bool) -> None:
    """Fetch the model if it is missing, and bring the index and the views up to date."""
    bar = progress_bar()
    with place.open() as memory:
        with bar:
            memory.index(by_steps(bar))
        whole = status.TOOL.call(memory, {})
        reply = {name: value for name, value in whole.items() if name in ("index", "warnings")}
        show(reply, memory, as_json=as_json)
