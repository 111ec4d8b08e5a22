"""`update`, by id or by filter."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import click

from session_memory.cli.choosing import Preview, check_ids_or_filters, has_any, own_project, with_consent
from session_memory.cli.options import Place, with_filters, with_json, with_place
from session_memory.cli.output import echo, echo_json, entries, show
from session_memory.domain.errors import InputError
from session_memory.store import bulk, selection
from session_memory.store.forgetting import required_ids
from session_memory.store.selection import Selection
from session_memory.store.updating import Update
from session_memory.tools import update

_CHANGES = ("superseded_by", "status", "tags", "importance", "cues", "files", "restore")
# Each value that can both be set and be selected by, and its option.
_TWO_WAYS = {"tags": "tag", "status": "status", "files": "file", "project": "project"}
_with_where_filters = functools.partial(with_filters, prefix="where-")


@click.command("update")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--superseded-by", metavar="ID", help="The event that replaces them.")
@click.option("--status", metavar="open|done", help="Whether the work is left to do.")
@click.option("--tag", "--tags", "tags", multiple=True, metavar="TAG", help="Their new tags; '' removes all.")
@click.option("--importance", metavar="1-10", help="From 8 up, an event stays in every briefing.")
@click.option("--cue", "--cues", "cues", multiple=True, metavar="PHRASE", help="Their new cues; '' removes all.")
@click.option("--file", "--files", "files", multiple=True, metavar="PATH", help="Their new files; '' removes all.")
@click.option("--restore", is_flag=True, help="Undo a forget, or with ids a supersession too.")
@_with_where_filters
@click.option("--where-project", metavar="NAME", help="Only this project.")
@with_consent
@with_json
@with_place
def update_command(place: Place, ids: tuple[str, ...], yes: bool, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Change what is known about events. They keep their ids, times and content.

    Give ids, or filters. With filters, it shows what matches and asks.

    --tag, --status, --file and --project always set a value; their --where- forms select. With --project, the events
    move to that project, or with '*' to none.
    """
    changes = {name: options[name] for name in _CHANGES if options[name]}  # a list that is left out is empty
    changes["project"] = own_project()
    filters = {name.removeprefix("where_"): value for name, value in options.items() if name not in _CHANGES}
    _check_choice(ids, filters, changes)
    wanted = Update.of(changes)
    with place.open() as memory:
        if ids and not dry_run:
            given = {**changes, "ids": ids}
            given["supersededBy"] = given.pop("superseded_by", None)
            show(update.TOOL.call(memory, given), memory, as_json=as_json)
            return
        chosen = None if ids else Selection.of(memory.workspace, filters, memory.filter)
        with memory.view() as view:
            events = chosen.to_update(view, wanted) if chosen else selection.named(view, required_ids(ids))
            preview = Preview.of(view, events)
        if not preview.agreed(_action(wanted, len(events)), yes=yes, dry_run=dry_run, as_json=as_json):
            return
        with memory.transaction() as transaction:
            updated = bulk.update(transaction, preview.ids, wanted, chosen.batch if chosen else None)
    if as_json:
        echo_json({"updated": updated})
        return
    unchanged = len(events) - len(updated)
    remark = f"; {unchanged:,} needed no change" if unchanged else ""
    echo(f"{'Restored' if wanted.restore else 'Updated'} {entries(len(updated))}{remark}.")


def _check_choice(ids: Sequence[str], filters: Mapping[str, Any], changes: Mapping[str, Any]) -> None:
    """Someone who is used to `query` may well have meant an option that sets as a filter."""
    mistaken = [option for name, option in _TWO_WAYS.items() if changes.get(name)]
    if mistaken and not ids and not has_any(filters):
        option = mistaken[0]
        raise InputError(
            f"Say which events: on update, --{option} sets a value. To select by it, use --where-{option}. "
            "Or give ids, or a filter such as --session."
        )
    check_ids_or_filters(ids, filters, "--session, --where-project, --where-tag, --since or --batch")


def _action(wanted: Update, count: int) -> str:
    """Say what would change, such as "Update 3 entries (status → done)"."""
    changes = []
    for name, value in wanted.fields.items():
        shown = ", ".join(value) if isinstance(value, list) else value
        changes.append(f"{name} → {shown or 'none'}")
    if wanted.successor:
        changes.append(f"superseded by {wanted.successor}")
    action = f"{'Restore' if wanted.restore else 'Update'} {entries(count)}"
    return f"{action} ({'; '.join(changes)})" if changes else action
