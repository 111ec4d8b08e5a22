"""`serve`: the team server."""

import contextlib
import socket
from dataclasses import replace

import click

from session_memory.cli.options import PORTS, Place, with_place
from session_memory.cli.output import echo
from session_memory.cli.tokens import tokens_of
from session_memory.domain.addresses import is_loopback_host
from session_memory.domain.errors import InputError
from session_memory.domain.filter import ALL_PROJECTS
from session_memory.server.http import build_app
from session_memory.server.workers import Workers
from session_memory.sync.background import syncing
from session_memory.system import listening
from session_memory.team.rate_limit import RateLimit
from session_memory.team.token_check import TokenCheck


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=PORTS, default=8765, show_default=True)
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="A name that clients reach it by.")
@click.option("--rate-limit", default="600/minute", show_default=True, help="Requests for each token.")
@click.option("--no-auth", is_flag=True, help="Take every caller for the owner. On loopback only.")
@with_place
def serve_command(place: Place, host: str, port: int, names: tuple[str, ...], rate_limit: str, no_auth: bool) -> None:
    """Serve the tools to a team, over HTTP at /mcp."""
    limit = RateLimit(rate_limit)
    is_local = is_loopback_host(host)
    if no_auth and (names or not is_local):
        raise InputError("--no-auth works on loopback only, and without --allow-host. Use `token add` instead.")
    tokens = None if no_auth else tokens_of(place)
    if tokens and not tokens.members():
        echo("No one has a token yet. `session-memory token add NAME --role ROLE` makes one.", err=True)

    address = f"[{host}]" if ":" in host else host
    hosts = [*listening.LOOPBACK_NAMES, address, *names]
    if not is_local:
        hosts.append(socket.gethostname())
    # The server's own folder says nothing of what its callers work on.
    place = replace(place, project=place.project or ALL_PROJECTS)

    with place.open(background=True) as memory, listening.listen(host, port) as listener:
        port = listener.getsockname()[1]
        echo(f"Serving {memory.workspace} at http://{address}:{port}/mcp")
        if not is_local:
            echo(f"It answers to {', '.join(hosts)}. It has no TLS of its own.", err=True)
        memory.start_serving()
        memory.load_search(shares_cores=True)
        checking = contextlib.closing(TokenCheck(tokens)) if tokens else contextlib.nullcontext()
        with checking as check, syncing(memory), contextlib.closing(Workers(memory)) as workers:
            listening.serve(build_app(memory, workers, check, limit, hosts), listener)
