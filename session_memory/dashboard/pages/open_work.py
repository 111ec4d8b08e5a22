"""The work that is left to do."""

import itertools
from dataclasses import replace

from session_memory.dashboard import lists
from session_memory.dashboard.answers import Address, Given, WebPage, in_project
from session_memory.domain.event import SESSION_KINDS
from session_memory.memory import Memory

_MOST_DONE = 20  # enough to find a tick that was a slip


def open_work(memory: Memory, given: Given) -> WebPage:
    """List the open work, the most important first, and some of what is done."""
    wanted = replace(in_project(given), kinds=SESSION_KINDS, status="open")
    offset = lists.offset(given)
    with memory.view() as view:
        events = view.events(wanted, by_importance=True)
        rows = lists.rows_of(view, itertools.islice(events, offset, offset + lists.PAGE_ROWS))
        span = lists.Span(offset + 1, offset + len(rows), view.count(wanted))
        done = lists.rows_of(view, view.newest(replace(wanted, status="done"), _MOST_DONE))
    return WebPage("open_work", {"rows": rows, "span": span, "done": done})


def finish(memory: Memory, given: Given) -> Address:
    """Mark a piece of work as done, and go back to the list."""
    (work,) = memory.update(given["id"], status="done")
    if work.superseded_by:  # since the list was shown, and what replaced it may still be open
        return Address(f"/event/{work.id}")
    return Address("/open", {"done": "finished", "about": given["id"]})


def reopen(memory: Memory, given: Given) -> Address:
    """Mark a piece of work as open again, and go back to the list."""
    memory.update(given["id"], status="open")
    return Address("/open", {"done": "reopened"})
