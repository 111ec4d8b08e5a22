"""`log`: the journal as a timeline."""

import contextlib
import time
from dataclasses import replace
from typing import Any

import click

from session_memory.cli.options import Place, with_filters, with_json, with_place
from session_memory.cli.output import echo_json
from session_memory.cli.screen import Screen
from session_memory.domain import times
from session_memory.domain.errors import InputError
from session_memory.domain.filter import LISTED_KINDS, Filter
from session_memory.tools.reply.shapes import event_json

_LOOK_SECONDS = 0.3  # between two looks for new events, which is short enough to feel live


@click.command("log")
@click.argument("day", required=False)
@with_filters
@click.option("--follow", "-f", is_flag=True, help="Keep running, and print new events as they come.")
@with_json
@with_place
def log_command(place: Place, day: str | None, follow: bool, as_json: bool, **filters: Any) -> None:
    """Show one day, oldest first: today, yesterday or a date. Turns show with --session, --file or --category Turn."""
    with place.open() as memory:
        wanted = _with_defaults(memory.filter(project=place.project, **filters), day, follow=follow)
        # A reader wants to know what was decided that day. A program would take a replaced event for a current one.
        if not as_json and not wanted.status:
            wanted = wanted.with_history()
        screen = Screen(memory)
        shown: set[str] = set()

        def show_new() -> None:
            with memory.view() as view:
                new = view.newest(replace(wanted, without=shown))
            shown.update(event.id for event in new)
            events = [event_json(event) for event in reversed(new)]
            if not as_json:
                for event in events:
                    screen.event(event, by_day=True)
            elif events or not follow:
                echo_json({"events": events})

        show_new()
        if not shown and not as_json:
            screen.remark("No events yet." if follow else "No events. Try another day, or --since 30d.")
        screen.warnings(memory.warnings())
        with contextlib.suppress(KeyboardInterrupt):
            while follow:
                time.sleep(_LOOK_SECONDS)
                show_new()


def _with_defaults(wanted: Filter, day: str | None, *, follow: bool) -> Filter:
    """Unless the options say otherwise, a log is of today and has no turns."""
    has_period = wanted.since or wanted.until
    if day and has_period:
        raise InputError("DAY: give a day, or --since and --until, but not both.")
    if day or not (has_period or wanted.session or wanted.status or wanted.file):
        chosen = times.moment("DAY", day or "today").date()
        runs_past_midnight = follow and not day
        end = None if runs_past_midnight else times.end_of(chosen)
        wanted = replace(wanted, since=times.start_of(chosen), until=end)
    if not (wanted.session or wanted.categories or wanted.file):
        wanted = replace(wanted, kinds=LISTED_KINDS)
    return replace(wanted, dated=True)
