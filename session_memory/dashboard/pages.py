"""What each page shows. A view gives a template's values, or the path to go to next."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

from session_memory.catalog.selection import Filter
from session_memory.dashboard import heatmap
from session_memory.domain import arguments, times
from session_memory.domain.errors import InputError, SessionMemoryError, quoted
from session_memory.memory import Memory
from session_memory.replies import budget, recall
from session_memory.replies.markdown import markdown
from session_memory.store import finding, history
from session_memory.store.finding import Hit
from session_memory.store.lens import Lens
from session_memory.store.recent_view import NEWS_KINDS

Given = Mapping[str, str]

_TIMELINE_EVENTS, _HITS, _SESSIONS = 100, 25, 100  # on one page
_EXCERPT_CHARS = 1_200


class Page(NamedTuple):
    template: str
    values: dict[str, Any]
    status: int = 200


def state(memory: Memory) -> str:
    """Changes whenever an entry comes or goes."""
    with memory._reading() as lens:
        return f"{len(lens.catalog)}-{len(lens.catalog.row_of)}"


def day(memory: Memory, given: Given) -> Page:
    """Without a day: the last one on which something happened."""
    with memory._reading() as lens:
        today = date.today()
        shown = times.moment("day", given["day"]).date() if "day" in given else history.days_around(lens, today)[0]
        if shown and not 1972 <= shown.year <= 3000:
            raise InputError(f"day: {shown} is outside the calendar.")
        if not shown and not lens.select(Filter()).any():
            return Page("empty", {})
        shown = shown or today
        values = _timeline(lens, Filter(NEWS_KINDS, since=times.start_of(shown), until=times.end_of(shown)), given)
        earlier, later = history.days_around(lens, shown, itself=False)
        return Page(
            "day", values | {"day": shown, "earlier": earlier, "later": later, "weeks": heatmap.weeks(lens, shown)}
        )


def search(memory: Memory, given: Given) -> Page:
    query, start, problem = given.get("q", "").strip(), _offset(given), ""
    filters: dict[str, Any] = {name: given.get(name) for name in ("project", "session", "since", "until")}
    try:
        hits = memory.query(
            query, limit=_HITS, offset=start, categories=given.get("category"), tags=given.get("tag"), **filters
        )
    except InputError as error:
        hits, problem = finding.Page[Hit](), str(error)
    with memory._reading() as lens:
        choices = {column: history.commonest(lens, column) for column in ("category", "tags", "project", "session")}
    values = {"hits": [_excerpt(hit, query) for hit in hits], "query": query, "problem": problem, "choices": choices}
    return Page("search", values | _paging(start, _HITS, hits.more))


def event(memory: Memory, given: Given) -> Page:
    with memory._reading() as lens:
        if not (found := lens.get(given["id"])):
            return Page("problem", {"problem": f"There is no event {quoted(given['id'])}, or it was forgotten."}, 404)
        before, after = ([_excerpt(Hit(each, 1)) for each in side] for side in history.neighbours(lens, found))
        chain = [_excerpt(Hit(each, 1)) for each in history.corrections(lens, found)]
    categories = memory._store.workspace.config().categories
    return Page("event", {"event": found, "before": before, "after": after, "chain": chain, "categories": categories})


def correct(memory: Memory, given: Given) -> Page | str:
    try:
        new = memory.record(given.get("category", ""), given.get("content", ""), supersedes=given["id"])
    except SessionMemoryError as error:
        page = event(memory, given)
        return Page(page.template, page.values | {"refusal": str(error)}, 400)
    return f"/event/{new.id}?done=corrected"


def forget(memory: Memory, given: Given) -> str:
    events = memory.read(given["id"])
    memory.forget(given["id"], reason=given.get("reason"))
    return f"/day/{events[0].timestamp.astimezone().date()}?done=forgotten" if events else "/"


def sessions(memory: Memory, given: Given) -> Page:
    start = _offset(given)
    with memory._reading() as lens:
        found = history.sessions(lens, start + _SESSIONS)
    return Page("sessions", {"sessions": found[start:]} | _paging(start, _SESSIONS, found.more))


def session(memory: Memory, given: Given) -> Page:
    with memory._reading() as lens:
        return Page(
            "session", _timeline(lens, Filter(session=arguments.required_text("name", given.get("name"))), given)
        )


def topics(memory: Memory, given: Given) -> Page:
    return Page("topics", {"topics": memory.topics()})


def topic(memory: Memory, given: Given) -> Page:
    found = next((each for each in memory.topics() if each.source == given.get("file")), None)
    if not found:
        return missing(memory, given)
    with memory._reading() as lens:
        cited = [_excerpt(Hit(each, 1)) for each in history.cited_by(lens, found.source)[:_TIMELINE_EVENTS]]
    return Page("topic", {"topic": found, "cited": cited})


def context(memory: Memory, given: Given) -> Page:
    project = given.get("project") or memory.project or "*"
    reply = recall.context(memory, project=project)
    with memory._reading() as lens:
        projects = sorted({*history.commonest(lens, "project"), project} - {"*"})
    values = {"text": markdown(reply, recalled=True), "json": budget.compact(reply), "budget": recall.DEFAULT_CHARS}
    return Page("context", values | {"project": project, "projects": projects})


def missing(memory: Memory, given: Given) -> Page:
    return Page("problem", {"problem": "There is no such page."}, 404)


def _timeline(lens: Lens, wanted: Filter, given: Given) -> dict[str, Any]:
    """The newest page first, since that is where new events appear; within a page, oldest first."""
    rows, start = history.rows_of(lens, wanted), _offset(given)
    end = max(len(rows) - start, 0)
    hits = [_excerpt(Hit(each, 1)) for each in lens.events(rows[max(end - _TIMELINE_EVENTS, 0) : end])]
    return {"hits": hits, "total": len(rows)} | _paging(start, _TIMELINE_EVENTS, end - len(hits))


def _excerpt(hit: Hit, query: str = "") -> Hit:
    content = budget.shortened({"content": hit.event.content}, _EXCERPT_CHARS, query)["content"]
    return replace(hit, event=replace(hit.event, content=content))


def _offset(given: Given) -> int:
    return arguments.whole_number("offset", given.get("offset"), 0, 0, 10**9)


def _paging(start: int, size: int, more: int) -> dict[str, int | None]:
    return {"back": max(start - size, 0) if start else None, "onward": start + size if more > 0 else None}
