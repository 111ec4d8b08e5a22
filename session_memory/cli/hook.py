"""`hook`: the command that a client runs at points of its own life cycle."""

import json
import logging
import sys
from pathlib import Path

import click

from session_memory.cli.options import Place, with_place
from session_memory.cli.output import echo
from session_memory.system.git import project_of

_log = logging.getLogger(__name__)


@click.command("hook")
@click.argument("client", type=click.Choice(["claude-code"]))
@with_place
def hook_command(place: Place, client: str) -> None:
    """Answer the hook whose JSON is on stdin. `setup` installs it, and it always exits 0."""
    try:
        # Loaded here, so that even a broken installation makes the hook exit 0.
        from session_memory.clients.hook import respond  # noqa: PLC0415
        from session_memory.consolidation.command import is_beneath_model  # noqa: PLC0415

        payload = json.loads(sys.stdin.buffer.read())
        if is_beneath_model(payload.get("cwd")):
            return
        with place.open() as memory:
            project = memory.project if place.project else project_of(Path(payload.get("cwd") or "."))
            text = respond(memory.acting_as(project=project, client=client), payload)
            if text:
                echo(text)
    except Exception as error:  # noqa: BLE001 - a memory that fails must not get in the way of the session
        _log.debug("The hook failed.", exc_info=True)
        one_line = " ".join(str(error).split())
        echo(f"session-memory: hook: {one_line}", err=True)
