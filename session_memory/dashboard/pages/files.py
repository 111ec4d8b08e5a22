"""The files that the memory knows of, and all that it knows of one."""

from dataclasses import replace
from typing import NamedTuple

from session_memory.dashboard import lists
from session_memory.dashboard.answers import Address, Given, WebPage, in_project
from session_memory.domain.event import LEARNED_KIND
from session_memory.domain.filter import ALL_PROJECTS, LISTED_KINDS, Filter
from session_memory.memory import Memory
from session_memory.store.view import View

_MOST_FILES = 200  # the form reaches the rest
_PREVIEWED = 10  # of each group, so that a file's many commits do not bury its one decision


class Group(NamedTuple):
    """One part of a file's page: its name in the address, its heading, and what it lists."""

    name: str
    title: str
    wanted: Filter


def files(memory: Memory, given: Given) -> WebPage:
    """List the files that entries name, the latest first."""
    with memory.view() as view:
        return WebPage("files", {"files": view.browsing.files(in_project(given), _MOST_FILES, named=True)})


def file(memory: Memory, given: Given) -> WebPage | Address:
    """Show what is known about a file or folder: the latest of each group of entries, or one group whole."""
    # Without a project, the filter would take that of the dashboard's own folder.
    about = memory.filter(file=given.get("path"), project=given.get("project") or ALL_PROJECTS)
    if not about.file:
        return Address("/files")
    shown = []
    with memory.view() as view:
        groups = _groups(view, about)
        chosen = [group for group in groups if group.name == given.get("group")]
        offset = lists.offset(given) if chosen else 0
        for group in chosen or groups:
            events = view.newest(group.wanted, lists.PAGE_ROWS if chosen else _PREVIEWED, offset)
            if events:
                shown.append((group, lists.rows_of(view, events), lists.Span.at(offset, len(events), events.more)))
    return WebPage("file", {"path": about.file, "groups": shown, "is_one_group": bool(chosen)})


def _groups(view: View, about: Filter) -> list[Group]:
    open_work = replace(about, status="open")
    recorded = replace(about, kinds=LISTED_KINDS, without=view.newest_ids(open_work)).with_history()
    return [
        Group("open", "Open work", open_work),
        Group("recorded", "Recorded", recorded),
        Group("turns", "In conversations", replace(about, kinds=("turn",))),
        Group("learned", "Learned from the repository", replace(about, kinds=(LEARNED_KIND,))),
    ]
