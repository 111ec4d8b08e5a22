"""`token`: who may use the team server."""

import click

from session_memory.cli.options import Place, with_json, with_place
from session_memory.cli.output import echo, echo_json
from session_memory.domain.access import ROLES, Member
from session_memory.sync import hubs
from session_memory.system.settings import hub_url
from session_memory.team.tokens import FileTokens, Tokens


@click.group("token")
@with_place
def token_command(place: Place) -> None:
    """Say who may use `serve`. With a PostgreSQL hub, all its servers share these."""


@token_command.command("add")
@click.argument("name")
@click.option("--role", type=click.Choice(ROLES, case_sensitive=False), required=True)
@click.option("--project", "projects", multiple=True, metavar="NAME", help="A project of theirs; may be repeated.")
@click.option("--workspace", metavar="DIR", help="The folder that holds the memory.")
@click.pass_obj
def add_command(place: Place, name: str, role: str, projects: tuple[str, ...], workspace: str | None) -> None:
    """Print a new member's token. It is not shown again."""
    # `--project` means something else here, so this command cannot take the options of `with_place`.
    if workspace:
        place = Place(workspace)
    member = Member.of(name, role, projects)
    echo(tokens_of(place).add(member))


@token_command.command("list")
@with_json
@with_place
def list_command(place: Place, as_json: bool) -> None:
    """List the members, with their roles and projects."""
    members = tokens_of(place).members()
    if as_json:
        rows = [{"name": each.name, "role": each.role, "projects": sorted(each.projects)} for each in members]
        echo_json({"members": rows})
        return
    for member in members:
        projects = ", ".join(sorted(member.projects))
        echo(f"{member.name:20} {member.role:10} {projects}".rstrip())
    if not members:
        echo("No one has a token.")


@token_command.command("revoke")
@click.argument("name")
@with_place
def revoke_command(place: Place, name: str) -> None:
    """End a member's access, from their next request on. Their events stay."""
    tokens_of(place).revoke(name)
    echo(f"Revoked {name}.")


def tokens_of(place: Place) -> Tokens:
    """Return a workspace's tokens: those in the hub if it can hold them, and else those in the user's own file."""
    url = hub_url()
    in_hub = hubs.admin(url).tokens() if url else None
    return in_hub or FileTokens(place.workspace)
