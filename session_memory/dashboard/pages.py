"""What each page shows. A function here gives a template with its values, or the path to go to next."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, timedelta
from http import HTTPStatus
from typing import Any, NamedTuple

from session_memory.dashboard import heatmap
from session_memory.domain import arguments, limits, times
from session_memory.domain.errors import InputError, SessionMemoryError, quoted
from session_memory.domain.event import Event
from session_memory.domain.filter import ALL_PROJECTS, Filter
from session_memory.domain.results import Hit, Page
from session_memory.memory import Memory
from session_memory.store.view import View
from session_memory.tools import context as context_tool
from session_memory.tools.reply import budget

Given = Mapping[str, str]  # a request's query, form and path parameters together

# On one page, so that its cost does not grow with the journal.
_EVENTS = 100
_HITS = 25
_SESSIONS = 100
_EXCERPT_CHARS = 1_200  # about a paragraph; the event's own page has the rest
# The heat map reaches a year back, and Windows knows local time only from 1970 to 3000.
_YEARS = range(1972, 3001)


class WebPage(NamedTuple):
    """A template's name, and what to fill it with."""

    template: str
    values: dict[str, Any]
    status: int = HTTPStatus.OK


def state(memory: Memory) -> str:
    """Return a text that changes whenever an entry comes or goes, by which an open page knows to reload."""
    with memory.view() as view:
        return "-".join(map(str, view.stored.bookmark()))


def day(memory: Memory, given: Given) -> WebPage:
    """Show one day's events, by default those of the last day on which something happened."""
    today = date.today()
    with memory.view() as view:
        if "day" in given:
            shown: date | None = times.moment("day", given["day"]).date()
        else:
            shown = view.day_before(today + timedelta(days=1))
        if shown and shown.year not in _YEARS:
            raise InputError(f"day: {shown} is outside the calendar.")
        if not shown and not view.count(Filter()):
            return WebPage("empty", {})
        shown = shown or today

        values = _timeline(view, Filter.day(shown), given)
        values["day"] = shown
        values["earlier"] = view.day_before(shown)
        values["later"] = view.day_after(shown)
        values["weeks"] = heatmap.weeks(view, shown)
    return WebPage("day", values)


def search(memory: Memory, given: Given) -> WebPage:
    """Show the search form, and its hits."""
    query = given.get("q", "").strip()
    offset = _offset(given)
    hits: Page[Hit] = Page()
    complaint = ""
    try:
        hits = memory.query(
            query,
            limit=_HITS,
            offset=offset,
            categories=given.get("category"),
            tags=given.get("tag"),
            project=given.get("project"),
            session=given.get("session"),
            since=given.get("since"),
            until=given.get("until"),
        )
    except InputError as error:  # shown beside the form, which keeps what was typed
        complaint = str(error)
    with memory.view() as view:
        choices = {field: view.commonest(field) for field in ("category", "tags", "project", "session")}
    values = {"hits": [_excerpt(hit, query) for hit in hits], "query": query, "problem": complaint, "choices": choices}
    return WebPage("search", values | _paging(offset, _HITS, hits.more))


def event(memory: Memory, given: Given) -> WebPage:
    """Show one event whole, with its neighbours, its corrections, and the forms to correct or forget it."""
    with memory.view() as view:
        found = view.get(given["id"])
        if not found:
            return problem(f"There is no event {quoted(given['id'])}, or it was forgotten.", HTTPStatus.NOT_FOUND)
        before, after = view.neighbours(found)
        values = {
            "event": found,
            "before": _excerpts(before),
            "after": _excerpts(after),
            "chain": _excerpts(view.corrections(found)),
            "categories": view.config.categories,
        }
    return WebPage("event", values)


def correct(memory: Memory, given: Given) -> WebPage | str:
    """Record a correction and go to it, or show the form again with the reason why it was refused."""
    try:
        new = memory.record(given.get("category", ""), given.get("content", ""), supersedes=given["id"])
    except SessionMemoryError as error:
        page = event(memory, given)
        return WebPage(page.template, page.values | {"refusal": str(error)}, HTTPStatus.BAD_REQUEST)
    return f"/event/{new.id}?done=corrected"


def forget(memory: Memory, given: Given) -> str:
    """Forget an event, and go to its day."""
    events = memory.read(given["id"])
    memory.forget(given["id"], reason=given.get("reason"))
    if not events:  # it was forgotten already
        return "/"
    return f"/day/{events[0].timestamp.astimezone().date()}?done=forgotten"


def sessions(memory: Memory, given: Given) -> WebPage:
    """List the sessions."""
    offset = _offset(given)
    with memory.view() as view:
        found = view.sessions(offset + _SESSIONS)
    return WebPage("sessions", {"sessions": found[offset:]} | _paging(offset, _SESSIONS, found.more))


def session(memory: Memory, given: Given) -> WebPage:
    """Show one session's events, turns and summaries."""
    name = arguments.required_text("name", given.get("name"))
    with memory.view() as view:
        return WebPage("session", _timeline(view, Filter(session=name, dated=True), given))


def topics(memory: Memory, given: Given) -> WebPage:
    """List the topics."""
    return WebPage("topics", {"topics": memory.topics()})


def topic(memory: Memory, given: Given) -> WebPage:
    """Show one topic, with the events that it cites."""
    found = next((each for each in memory.topics() if each.source == given.get("file")), None)
    if not found:
        return missing(memory, given)
    with memory.view() as view:
        cited = view.cited_by(found.source)
    return WebPage("topic", {"topic": found, "cited": _excerpts(cited[:_EVENTS])})


def context(memory: Memory, given: Given) -> WebPage:
    """Show the briefing, exactly as an agent would get it."""
    project = given.get("project") or memory.project or ALL_PROJECTS
    reply = context_tool.TOOL.call(memory, {"project": project})
    with memory.view() as view:
        projects = {*view.commonest("project"), project}
    values = {
        "text": context_tool.TOOL.as_text(reply),
        "json": budget.compact(reply),
        "budget": budget.DEFAULT_CHARS,
        "project": project,
        "projects": sorted(projects - {ALL_PROJECTS}),
    }
    return WebPage("context", values)


def missing(memory: Memory, given: Given) -> WebPage:
    """Say that a path leads nowhere."""
    return problem("There is no such page.", HTTPStatus.NOT_FOUND)


def problem(message: str, status: int) -> WebPage:
    """Make the page that only says what is wrong."""
    return WebPage("problem", {"problem": message}, status)


def _timeline(view: View, wanted: Filter, given: Given) -> dict[str, Any]:
    """The newest page first, since that is where new events appear; within a page, oldest first."""
    offset = _offset(given)
    events = view.newest(wanted, _EVENTS, offset)
    return {"hits": _excerpts(reversed(events)), "total": view.count(wanted)} | _paging(offset, _EVENTS, events.more)


def _excerpts(events: Iterable[Event]) -> list[Hit]:
    """The templates list events as they list hits."""
    return [_excerpt(Hit(event, score=1)) for event in events]


def _excerpt(hit: Hit, query: str = "") -> Hit:
    short = budget.shortened({"content": hit.event.content}, _EXCERPT_CHARS, query)
    return replace(hit, event=replace(hit.event, content=short["content"]))


def _offset(given: Given) -> int:
    return arguments.whole_number("offset", given.get("offset"), 0, 0, limits.MAX_OFFSET)


def _paging(offset: int, page_size: int, more: int) -> dict[str, int | None]:
    """The offsets of the pages on either side, or None where there is none."""
    return {
        "back": max(offset - page_size, 0) if offset else None,
        "onward": offset + page_size if more else None,
    }
