"""`log`: the journal as a timeline."""

import contextlib
import json
import time
from dataclasses import replace
from typing import Any

import click

from session_memory.cli.options import Place, printable, with_filters, with_json, with_place
from session_memory.domain import times
from session_memory.domain.errors import InputError

_LOOK_SECONDS = 0.3


@click.command("log")
@click.argument("day", required=False)
@with_filters
@click.option("--follow", "-f", is_flag=True, help="Keep running, and print new events as they come.")
@with_json
@with_place
def log_command(place: Place, day: str | None, follow: bool, as_json: bool, **filters: Any) -> None:
    """Show one day, oldest first: today, yesterday or a date. Turns show with --session or --category Turn."""
    from session_memory.cli.screen import Screen
    from session_memory.replies.shapes import event_json
    from session_memory.store import finding, history
    from session_memory.store.recent_view import NEWS_KINDS

    wanted = finding.filter_of(project=place.project, **filters)
    if day and (wanted.since or wanted.until):
        raise InputError("DAY: give a day, or --since and --until, but not both.")
    if day or not (wanted.since or wanted.until or wanted.session):
        chosen = times.moment("DAY", day or "today").date()
        wanted = replace(
            wanted, since=times.start_of(chosen), until=None if follow and not day else times.end_of(chosen)
        )
    if not wanted.session and not wanted.categories:
        wanted = replace(wanted, kinds=NEWS_KINDS)

    with place.open() as memory:
        screen, shown = Screen(memory.workspace), set[str]()

        def show_new() -> None:
            with memory._reading() as lens:
                rows = [row for row in history.rows_of(lens, wanted).tolist() if lens.catalog.ids[row] not in shown]
                events = [event_json(event) for event in lens.events(rows)]
            shown.update(event["id"] for event in events)
            if as_json and (events or not follow):
                click.echo(printable(json.dumps({"events": events}, ensure_ascii=False)))
            for event in () if as_json else events:
                screen.event(event, by_day=True)

        show_new()
        if not shown and not as_json:
            screen.remark("No events yet." if follow else "No events. Try another day, or --since 30d.")
        screen.warnings(memory.warnings())
        with contextlib.suppress(KeyboardInterrupt):
            while follow:
                time.sleep(_LOOK_SECONDS)
                show_new()
