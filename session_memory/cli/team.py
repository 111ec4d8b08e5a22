"""`serve` and `token`."""

import ipaddress
import json
import socket
from typing import TYPE_CHECKING

import click

from session_memory.cli.options import Place, printable, with_json, with_place
from session_memory.domain.access import ROLES, Member
from session_memory.domain.errors import InputError
from session_memory.system.settings import setting

if TYPE_CHECKING:
    from session_memory.team.tokens import Tokens


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65_535), default=8765, show_default=True)
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="A name that clients reach it by.")
@click.option("--rate-limit", default="600/minute", show_default=True, help="Requests for each token.")
@click.option("--no-auth", is_flag=True, help="Take every caller for the owner. On loopback only.")
@with_place
def serve_command(place: Place, host: str, port: int, names: tuple[str, ...], rate_limit: str, no_auth: bool) -> None:
    """Serve the tools to a team, over HTTP at /mcp."""
    from session_memory.memory import Memory
    from session_memory.server.http import build_app
    from session_memory.sync.background import syncing
    from session_memory.system import listening
    from session_memory.team.rate_limit import RateLimit

    limit, tokens = RateLimit(rate_limit), None if no_auth else _tokens(place)
    if no_auth and (names or not _is_loopback(host)):
        raise InputError("--no-auth works on loopback only, and without --allow-host. Use `token add` instead.")
    if tokens and not tokens.members():
        click.echo("No one has a token yet. `session-memory token add NAME --role ROLE` makes one.", err=True)
    address = f"[{host}]" if ":" in host else host
    hosts = [*listening.LOOPBACK_NAMES, address, *names, *([] if _is_loopback(host) else [socket.gethostname()])]
    # The server's own folder says nothing of what its callers work on.
    with Memory(place.workspace, project=place.project or "*") as memory, listening.listen(host, port) as listener:
        url = f"http://{address}:{listener.getsockname()[1]}/mcp"
        click.echo(printable(f"Serving {memory.workspace} at {url}"))
        if not _is_loopback(host):
            click.echo(printable(f"It answers to {', '.join(hosts)}. It has no TLS of its own."), err=True)
        with memory._reading() as lens:
            lens.search(lens.seen)  # loads the index and the model
        with syncing(memory):
            listening.serve(build_app(memory, tokens, limit, hosts), listener)


@click.group("token")
@with_place
def token_command(place: Place) -> None:
    """Say who may use `serve`. With a hub, all its servers share these."""


@token_command.command("add")
@click.argument("name")
@click.option("--role", type=click.Choice(ROLES, case_sensitive=False), required=True)
@click.option("--project", "projects", multiple=True, metavar="NAME", help="A project of theirs; may be repeated.")
@click.option("--workspace", metavar="DIR", help="The folder that holds the memory.")
@click.pass_obj
def add_command(place: Place, name: str, role: str, projects: tuple[str, ...], workspace: str | None) -> None:
    """Print a new member's token. It is not shown again."""
    member = Member.of(name, role, projects)
    click.echo(_tokens(Place(workspace) if workspace else place).add(member))


@token_command.command("list")
@with_json
@with_place
def list_command(place: Place, as_json: bool) -> None:
    """List the members, with their roles and projects."""
    members = _tokens(place).members()
    rows = [{"name": each.name, "role": each.role, "projects": sorted(each.projects)} for each in members]
    lines = [f"{each.name:20} {each.role:10} {', '.join(sorted(each.projects))}".rstrip() for each in members]
    click.echo(json.dumps({"members": rows}) if as_json else printable("\n".join(lines) or "No one has a token."))


@token_command.command("revoke")
@click.argument("name")
@with_place
def revoke_command(place: Place, name: str) -> None:
    """End a member's access, from their next request on. Their events stay."""
    _tokens(place).revoke(name)
    click.echo(printable(f"Revoked {name}."))


def _tokens(place: Place) -> "Tokens":
    if url := setting("SESSION_MEMORY_HUB"):
        from session_memory.sync.tokens import HubTokens

        return HubTokens(url)
    from session_memory.team.tokens import FileTokens

    return FileTokens(place.workspace)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
