"""`forget` and `purge`, by id or by filter."""

from collections.abc import Sequence
from typing import Any

import click

from session_memory.cli.choosing import Preview, check_ids_or_filters, own_project, restoring_command, with_consent
from session_memory.cli.options import Place, with_filters, with_json, with_place
from session_memory.cli.output import echo, echo_json, entries, show
from session_memory.domain.errors import InputError
from session_memory.store import bulk, selection
from session_memory.store.forgetting import checked_reason, required_ids
from session_memory.store.selection import Selection
from session_memory.tools import forget

_STORE = "Qdrant"  # as a purge names it, after the files
_OUR_PLACES = (
    *("memories/", "conversations/", "captured/", "learned/", "projects/", "pruned/", "topics/"),
    *("MEMORY.md", "RECENT_EVENTS.md"),
)


@click.command("forget")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--reason", help="Why; it is kept in the journal.")
@with_filters
@with_consent
@with_json
@with_place
def forget_command(
    place: Place, ids: tuple[str, ...], reason: str | None, yes: bool, dry_run: bool, as_json: bool, **options: Any
) -> None:
    """Hide events from every reply. Their text stays in the journal; purge erases it.

    Give ids, or filters. With filters, of which --project is one, it shows what matches and asks.
    """
    filters = _filters(ids, options)
    if ids and dry_run:
        _preview_of(place, ids).print_only("Forget", as_json=as_json)
        return
    with place.open() as memory:
        if ids:
            show(forget.TOOL.call(memory, {"ids": ids, "reason": reason}), memory, as_json=as_json)
            return
        reason = checked_reason(reason)
        chosen = Selection.of(memory.workspace, filters, memory.filter)
        with memory.view() as view:
            preview = Preview.of(view, chosen.to_forget(view), takes_back=bool(chosen.batch))
        if not preview.agreed(f"Forget {entries(len(preview.ids))}", yes=yes, dry_run=dry_run, as_json=as_json):
            return
        with memory.transaction() as transaction:
            forgotten = bulk.forget(transaction, preview.ids, reason, chosen.batch)
    if as_json:
        echo_json({"forgotten": forgotten, "revived": preview.revived})
    else:
        # Only a batch's retractions are told from earlier ones, so only there is a restore an exact undoing.
        purpose = "To undo" if chosen.batch else "To restore all that is forgotten there"
        echo(f"Forgot {entries(len(forgotten))}. {purpose}: {restoring_command(filters)}")


@click.command("purge")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@with_filters
@with_consent
@with_json
@with_place
def purge_command(place: Place, ids: tuple[str, ...], yes: bool, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Erase events for good: from the files, from what was derived from them, and from the index.

    Give ids and --yes, or filters. With filters, of which --project is one, it shows what matches and asks.
    """
    filters = _filters(ids, options)
    if ids and dry_run:
        _preview_of(place, ids).print_only("Purge", as_json=as_json)
        return
    if ids and not yes:
        raise InputError("purge erases text for good. Add --yes to go ahead, or use forget to only hide it.")
    with place.open() as memory:
        if ids:
            _print_purged(", ".join(ids), ids, memory.purge(ids), as_json=as_json)
            return
        chosen = Selection.of(memory.workspace, filters, memory.filter)
        with memory.view() as view:
            preview = Preview.of(view, chosen.to_purge(view), takes_back=bool(chosen.batch))
        count = entries(len(preview.ids))
        if not preview.agreed(f"Erase {count} for good", yes=yes, dry_run=dry_run, as_json=as_json):
            return
        with memory.transaction() as transaction:
            remaining = bulk.purge(transaction, preview.ids, chosen.batch)
    _print_purged(count, preview.ids, remaining + transaction.unreached, as_json=as_json)


def _filters(ids: Sequence[str], options: dict[str, Any]) -> dict[str, Any]:
    """Beside ids, --project only names the current project, as it does for any command."""
    filters = options if ids else {**options, "project": own_project()}
    check_ids_or_filters(ids, filters, "--session, --project, --tag, --since or --batch")
    return filters


def _preview_of(place: Place, ids: Sequence[str]) -> Preview:
    with place.open() as memory, memory.view() as view:
        return Preview.of(view, selection.named(view, required_ids(ids)))


def _print_purged(what: str, ids: Sequence[str], remaining: list[str], *, as_json: bool) -> None:
    if as_json:
        echo_json({"purged": ids, "remaining": remaining})
        return
    echo(f"Purged {what}. Git history and backups are untouched.")
    for name in remaining:
        if name == _STORE:
            echo(f"{name} could not be reached, and still has the vectors. Run `session-memory index` once it can.")
        else:
            echo(f"The text may still be in {name}: {_why_it_remains(name)}.")


def _why_it_remains(name: str) -> str:
    if name.startswith("memory/"):
        return "memory/ is never written, so edit that file yourself"
    if name.endswith(".md") and name.startswith(_OUR_PLACES):
        return "another text repeats it, or the file is unreadable or in conflict"
    return "it is a backup or another program's file, so edit or delete it yourself"
