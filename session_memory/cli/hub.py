"""Sharing memory through PostgreSQL: `hub` for its owner, `sync` for every member."""

import json

import click

from session_memory.cli.options import Place, printable, with_json, with_place
from session_memory.domain.access import ROLES
from session_memory.domain.errors import StorageError


@click.group("hub")
@with_place
def hub_command(place: Place) -> None:
    """Look after the PostgreSQL database that machines share. SESSION_MEMORY_HUB is its owner's URL."""


@hub_command.command("init")
@with_place
def init_command(place: Place) -> None:
    """Create the hub's tables, or bring them up to this version."""
    from session_memory.sync import connection, schema

    with connection.connect(connection.required_url()) as database:
        click.echo(f"The hub is ready, at schema version {schema.migrate(database)}.")


@hub_command.command("add-member")
@click.argument("name")
@click.option("--role", type=click.Choice(ROLES), required=True)
@click.option("--project", "projects", multiple=True, metavar="NAME", help="A project of theirs; may be repeated.")
@click.option("--workspace", hidden=True, expose_value=False)
def add_member_command(name: str, role: str, projects: tuple[str, ...]) -> None:
    """Print a member's connection URL. For a known name: set the role and projects, and keep the URL."""
    from session_memory.sync import connection, members

    click.echo(members.add(connection.required_url(), name, role, projects))


@hub_command.command("remove-member")
@click.argument("name")
@with_place
def remove_member_command(place: Place, name: str) -> None:
    """End a member's access at once. Their events stay."""
    from session_memory.sync import connection, members

    members.remove(connection.required_url(), name)
    click.echo(printable(f"Removed {name}."))


@click.command("sync")
@with_json
@with_place
def sync_command(place: Place, as_json: bool) -> None:
    """Send new entries to the hub in SESSION_MEMORY_HUB, and fetch those of others."""
    from session_memory.sync import connection, sync

    url = connection.required_url()
    with place.open() as memory:
        outcome = sync.once(memory, url)
    lines = [f"Pushed {outcome.pushed:,}, pulled {outcome.pulled:,}."]
    lines += [f"Refused {id}: {reason}" for id, reason in outcome.refused.items()][:20]
    if outcome.unreadable:
        lines.append(f"Skipped {outcome.unreadable:,} rows of the hub that are not valid entries.")
    counts = {"pushed": outcome.pushed, "pulled": outcome.pulled, "refused": outcome.refused}
    click.echo(printable(json.dumps(counts) if as_json else "\n".join(lines)))
    if outcome.newly_refused:
        id, reason = next(iter(outcome.refused.items()))
        raise StorageError(f"hub: it refused {len(outcome.refused):,}, such as {id}: {reason}. The rest is in step.")
