"""The replies of the tools that read. `notes` are warnings from the door, which count against the budget too."""

from collections.abc import Sequence
from typing import Any

from session_memory.catalog.selection import Filter
from session_memory.domain import arguments, limits
from session_memory.domain.errors import quoted
from session_memory.memory import Memory, Names
from session_memory.replies.budget import Json, fit, list_size, size
from session_memory.replies.shapes import event_json, hit_json, topic_json
from session_memory.store import history
from session_memory.store.status import size_warnings

DEFAULT_CHARS = 8_000
DOCUMENT_CHARS = 30_000  # for resources and prompts, which a person asks for
_SHARES = {"events": 0.35, "lastSession": 0.2, "standing": 0.15, "relevant": 0.15, "memory": 0.15}
_MOST_WARNINGS = 10


def query(memory: Memory, *, max_chars: object = None, notes: Sequence[str] = (), **options: Any) -> Json:
    budget, hits = _budget(max_chars), memory.query(**options)
    text = arguments.text("query", options.get("query"))
    by_meaning = text and (arguments.label("mode", options.get("mode")) or "auto").lower() == "auto"
    warnings = [*notes, *(_search_warnings(memory) if by_meaning else ()), *memory.warnings()]
    return _listing([hit_json(hit, scored=bool(text)) for hit in hits], hits.more, budget, warnings, text)


def recent(
    memory: Memory, *, max_chars: object = None, limit: Any = None, notes: Sequence[str] = (), **options: Any
) -> Json:
    budget = _budget(max_chars)
    events = memory.recent(limit=_limit(limit, budget), **options)
    return _listing([event_json(event) for event in events], events.more, budget, [*notes, *memory.warnings()])


def context(
    memory: Memory, *, max_chars: object = None, limit: Any = None, notes: Sequence[str] = (), **options: Any
) -> Json:
    budget, text = _budget(max_chars), arguments.text("query", options.get("query"), limits.MAX_QUERY)
    briefing = memory.context(limit=_limit(limit, budget), **options)
    lists = {"events": briefing.events, "standing": briefing.standing}
    parts = {
        name: [event_json(each, repeats=briefing.repeats.get(each.id, 1)) for each in lists[name]] for name in lists
    }
    parts["relevant"] = [hit_json(hit) for hit in briefing.relevant]
    for event in (event for part in parts.values() for event in part):
        event.pop("session", None)  # a briefing is paid for in every session
    parts["lastSession"] = [event_json(briefing.last_session, whole=True)] if briefing.last_session else []
    parts["memory"] = [{"content": briefing.memory}] if briefing.memory else []
    warned = _warned([*notes, *(_search_warnings(memory) if text else ()), *memory.warnings()], budget)

    # The part that needs least of its share goes first, and passes on the rest.
    needs = {name: list_size(part) for name, part in parts.items() if part}
    room = budget - size({"events": [], "more": 10**6, **dict.fromkeys(needs, ()), **warned})
    shares, fitted = sum(_SHARES[name] for name in needs), {}
    for name in sorted(needs, key=lambda name: needs[name] / _SHARES[name]):
        fitted[name] = fit(parts[name], int(room * _SHARES[name] / shares), text if name == "relevant" else "")
        room, shares = room - list_size(fitted[name]), shares - _SHARES[name]
    for name in (name for name in _SHARES if name in needs and room > 0):  # what is too little for any one share
        refitted = fit(parts[name], room + list_size(fitted[name]), text if name == "relevant" else "")
        room, fitted[name] = room + list_size(fitted[name]) - list_size(refitted), refitted

    when = {event.id: event.timestamp for event in briefing.events}
    reply: Json = {"events": sorted(fitted.get("events", []), key=lambda event: when[event["id"]], reverse=True)}
    reply |= {name: fitted[name] for name in ("standing", "relevant") if fitted.get(name)}
    if fitted.get("lastSession"):
        reply["lastSession"] = fitted["lastSession"][0]
    if fitted.get("memory"):
        reply["memory"] = fitted["memory"][0]["content"]
    more = sum(len(lists[name]) + lists[name].more - len(fitted.get(name, ())) for name in lists)
    return reply | ({"more": more} if more else {}) | warned


def read(
    memory: Memory, *, ids: Names = None, topics: Names = None, max_chars: object = None, notes: Sequence[str] = ()
) -> Json:
    budget, ids, names = _budget(max_chars), arguments.ids("ids", ids), arguments.labels("topics", topics)
    events = [event_json(event, whole=True) for event in memory.read(ids)]
    found = {name: memory.topics(name) for name in names}
    missing = [f"no event {quoted(id)}" for id in ids if id not in {event["id"] for event in events}]
    missing += [f"no topic {quoted(name)}" for name in names if not found[name]]
    warned = _warned([*notes, *([f"There is {', '.join(missing)}."] if missing else ())], budget)
    if len(events) == 1 and not names:
        return {"events": events} | warned
    room = budget - size({"events": [], "topics": [], "more": 10**6, **warned})
    if not ids and not names:
        fitted = fit([{"content": memory.overview()}], room)
        return {"events": [], "memory": fitted[0]["content"] if fitted else ""} | warned
    items = [*events, *(topic_json(topic) for group in found.values() for topic in group)]
    fitted = fit(items, room)
    reply: Json = {"events": fitted[: len(events)]} | ({"topics": fitted[len(events) :]} if names else {})
    return reply | ({"more": len(items) - len(fitted)} if len(fitted) < len(items) else {}) | warned


def timeline(memory: Memory, wanted: Filter) -> Json:
    """Oldest first. What does not fit is left out at the start."""
    with memory._reading() as lens:
        events = history.timeline(lens, wanted, _limit(None, DOCUMENT_CHARS))
    reply = _listing([event_json(event) for event in reversed(events)], events.more, DOCUMENT_CHARS, [])
    return reply | {"events": reply["events"][::-1]}


def status(memory: Memory, *, notes: Sequence[str] = ()) -> Json:
    found = memory.status()
    with memory._reading() as lens:
        large = size_warnings(memory._store, lens)
    return found | _warned([*notes, *_search_warnings(memory), *memory.warnings(), *large], DEFAULT_CHARS)


def _listing(events: list[Json], more: int, budget: int, warnings: list[str], text: str = "") -> Json:
    warned = _warned(warnings, budget)
    fitted = fit(events, budget - size({"events": [], "more": more + len(events), **warned}), text)
    more += len(events) - len(fitted)
    return {"events": fitted} | ({"more": more} if more else {}) | warned


def _warned(warnings: list[str], budget: int) -> Json:
    """Warnings get at most a third of the budget."""
    kept = [warning[:400] for warning in warnings[:_MOST_WARNINGS]]
    while kept and size(kept) > budget // 3:
        kept.pop()
    left = len(warnings) - len(kept)
    return {"warnings": [*kept, f"{left} more warnings."] if left else kept} if warnings else {}


def _search_warnings(memory: Memory) -> list[str]:
    index = memory._store.index
    if index.models.problem:
        return [f"Searched by words only. {index.models.problem}"]
    with index.lock:
        behind = index.backlog()
    return ["Search by meaning is still catching up; words cover everything."] if behind else []


def _budget(max_chars: object) -> int:
    return arguments.whole_number("maxChars", max_chars, DEFAULT_CHARS, 100, limits.MAX_CHARS)


def _limit(limit: Any, budget: int) -> Any:
    """Without a limit, about as many as the budget can hold."""
    return min(max(budget // 160, 5), limits.MAX_LIMIT) if limit in (None, "") else limit
