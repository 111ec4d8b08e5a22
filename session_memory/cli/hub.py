"""Sharing memory through a hub: `hub` for its owner, `sync` for every member."""

import click

from session_memory.cli.options import Place, with_json, with_place
from session_memory.cli.output import echo, echo_json
from session_memory.domain.access import ROLES, Member
from session_memory.domain.errors import StorageError
from session_memory.sync import hubs
from session_memory.sync.exchange import SyncResult, sync_once

_MOST_REFUSALS = 20  # so that the report stays on one screen; `--json` has all


@click.group("hub")
@with_place
def hub_command(place: Place) -> None:
    """Look after the hub that machines share. SESSION_MEMORY_HUB is its owner's PostgreSQL URL, or an AgentCore ARN."""


@hub_command.command("init")
@with_place
def init_command(place: Place) -> None:
    """Create the hub's tables, or bring them up to this version. With AgentCore, check your access."""
    echo(hubs.admin(hubs.required_url()).init())


@hub_command.command("add-member")
@click.argument("name")
@click.option("--role", type=click.Choice(ROLES), required=True)
@click.option("--project", "projects", multiple=True, metavar="NAME", help="A project of theirs; may be repeated.")
@click.option("--workspace", hidden=True, expose_value=False)
def add_member_command(name: str, role: str, projects: tuple[str, ...]) -> None:
    """Print a member's URL, or for AgentCore their IAM policy. For a known name: set the role and projects."""
    admission = hubs.admin(hubs.required_url()).add_member(Member.of(name, role, projects))
    echo(admission.access)
    if admission.advice:
        echo(admission.advice, err=True)


@hub_command.command("remove-member")
@click.argument("name")
@with_place
def remove_member_command(place: Place, name: str) -> None:
    """End a member's access at once. Their events stay."""
    hubs.admin(hubs.required_url()).remove_member(name)
    echo(f"Removed {name}.")


@click.command("sync")
@with_json
@with_place
def sync_command(place: Place, as_json: bool) -> None:
    """Send new entries to the hub in SESSION_MEMORY_HUB, and fetch those of others."""
    url = hubs.required_url()
    with place.open() as memory:
        result = sync_once(memory, url)
    if as_json:
        notice = {"notice": result.notice} if result.notice else {}
        echo_json({"pushed": result.pushed, "pulled": result.pulled, "refused": result.refused, **notice})
    else:
        echo(*_result_lines(result))
    if result.newly_refused:
        id, reason = next(iter(result.refused.items()))
        raise StorageError(f"hub: it refused {len(result.refused):,}, such as {id}: {reason}. The rest is in step.")


def _result_lines(result: SyncResult) -> list[str]:
    refusals = [f"Refused {id}: {reason}" for id, reason in result.refused.items()]
    lines = [f"Pushed {result.pushed:,}, pulled {result.pulled:,}.", *refusals[:_MOST_REFUSALS]]
    if result.unreadable:
        lines.append(f"Skipped {result.unreadable:,} rows of the hub that are not valid entries.")
    if result.notice:
        lines.append(result.notice)
    return lines
