"""`hook`: the command that a client runs at points of its own life cycle."""

import json
import os
import sys
from pathlib import Path

import click

from session_memory.cli.options import Place, printable, with_place
from session_memory.system.git import project_of
from session_memory.system.settings import CONSOLIDATING


@click.command("hook")
@click.argument("client", type=click.Choice(["claude-code"]))
@with_place
def hook_command(place: Place, client: str) -> None:
    """Answer the hook whose JSON is on stdin. `setup` installs it, and it always exits 0."""
    if CONSOLIDATING in os.environ:
        return
    try:
        from session_memory.clients.hook import respond

        payload = json.loads(sys.stdin.buffer.read())
        with place.open() as memory:
            project = memory.project if place.project else project_of(Path(payload.get("cwd") or "."))
            if text := respond(memory._acting_as(project=project, client=client), payload, printable):
                click.echo(text)
    except Exception as error:  # a memory that fails must not get in the way of the session
        click.echo(printable(f"session-memory: hook: {' '.join(str(error).split())}"), err=True)
