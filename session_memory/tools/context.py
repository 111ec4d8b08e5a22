"""`session_getContext`: the briefing, with its budget shared among its parts."""

from typing import TYPE_CHECKING, Any

from session_memory.domain import arguments, limits
from session_memory.domain.results import Briefing
from session_memory.tools import schema
from session_memory.tools.reply.budget import (
    LARGEST_MORE,
    Json,
    budget_of,
    fit,
    fit_by_both_ends,
    limit_within,
    list_size,
    size,
)
from session_memory.tools.reply.shapes import event_json, hit_json
from session_memory.tools.reply.warnings import warnings_field
from session_memory.tools.tool import Tool

if TYPE_CHECKING:
    from session_memory.memory import Memory

# Each part's share of the budget when all want more than there is. What is left over goes round in this order.
_SHARES = {"lastSession": 8, "open": 4, "events": 5, "standing": 3, "relevant": 3, "earlier": 3, "memory": 2}
_SHORTEST_DIGEST = 1_200  # characters; in less, the last reply alone would not fit
_PARTIAL = (
    "The index is being built, so this briefing covers only the newest days. "
    "Call session_getContext again in a minute for older open work, decisions and preferences."
)


def _answer(memory: "Memory", warnings: list[str], *, max_chars: Any, limit: Any, query: Any, **options: Any) -> Json:
    budget = budget_of(max_chars)
    text = arguments.text("query", query, limits.MAX_QUERY)
    briefing = memory.context(limit=limit_within(budget, limit), query=text, **options)
    if briefing.is_partial:  # the other warnings would wait for the whole journal
        return reply_of(briefing, budget, warnings)
    if text:
        with memory.view(refresh=False) as view:
            warnings += view.search_warnings()
    return reply_of(briefing, budget, warnings + memory.warnings(), text)


def reply_of(briefing: Briefing, budget: int, warnings: list[str], query: str = "") -> Json:
    """Fit a briefing into a budget, as the tool's reply without its note."""
    warned = warnings_field([_PARTIAL, *warnings] if briefing.is_partial else warnings, budget)
    parts = _parts(briefing)
    frame = {"events": [], "more": LARGEST_MORE, **dict.fromkeys(parts, ()), **warned}
    fitted = _share_out(briefing, parts, budget - size(frame), query)
    return _reply(briefing, fitted) | warned


def _parts(briefing: Briefing) -> dict[str, list[Json]]:
    """Each part that is not empty, as a list of items that can be shortened."""
    parts = {
        "events": [event_json(each, repeats=briefing.repeats.get(each.id, 1)) for each in briefing.events],
        "standing": [event_json(each, repeats=briefing.repeats.get(each.id, 1)) for each in briefing.standing],
        "open": [event_json(each) for each in briefing.open],
        "relevant": [hit_json(hit) for hit in briefing.relevant],
    }
    for events in parts.values():
        for event in events:
            event.pop("session", None)  # a briefing is paid for in every session
    parts["earlier"] = [event_json(each) for each in briefing.earlier]
    for session in parts["earlier"]:
        del session["source"], session["kind"]
    if briefing.last_session:
        parts["lastSession"] = [event_json(briefing.last_session, whole=True)]
    if briefing.memory:
        parts["memory"] = [{"content": briefing.memory}]
    return {name: items for name, items in parts.items() if items}


def _share_out(briefing: Briefing, parts: dict[str, list[Json]], room: int, query: str) -> dict[str, list[Json]]:
    """Fit each part into its share of the room. The result has every name of `_SHARES`."""

    def fit_part(name: str, chars: int) -> list[Json]:
        if name == "lastSession":
            return _fit_last_session(briefing, parts[name][0], chars)
        return fit(parts[name], chars, query if name == "relevant" else "")

    fitted: dict[str, list[Json]] = {name: [] for name in _SHARES}
    # The part that needs least of its share goes first, and passes on the rest.
    shares_left = sum(_SHARES[name] for name in parts)
    for name in sorted(parts, key=lambda name: list_size(parts[name]) / _SHARES[name]):
        fitted[name] = fit_part(name, int(room * _SHARES[name] / shares_left))
        room -= list_size(fitted[name])
        shares_left -= _SHARES[name]

    # What was too little for any one share may together hold another event.
    for name in _SHARES:
        if name in parts and room > 0:
            room += list_size(fitted[name])
            fitted[name] = fit_part(name, room)
            room -= list_size(fitted[name])
    return fitted


def _fit_last_session(briefing: Briefing, whole: Json, chars: int) -> list[Json]:
    """A digest is told again in less room. A summary loses its middle, since its end says what comes next."""
    excess = list_size([whole]) - chars
    room = len(whole["content"]) - excess
    if excess > 0 and room >= _SHORTEST_DIGEST and briefing.retell:
        whole = whole | {"content": briefing.retell(room).content}
    return fit_by_both_ends(whole, chars)


def _reply(briefing: Briefing, fitted: dict[str, list[Json]]) -> Json:
    # Recent events were picked by weight, but read best in order of time.
    when = {event.id: event.timestamp for event in briefing.events}
    reply: Json = {"events": sorted(fitted["events"], key=lambda event: when[event["id"]], reverse=True)}
    for name in ("open", "standing", "relevant", "earlier"):
        if fitted[name]:
            reply[name] = fitted[name]
    if fitted["lastSession"]:
        reply["lastSession"] = fitted["lastSession"][0]
    if fitted["memory"]:
        reply["memory"] = fitted["memory"][0]["content"]

    total = sum(len(page) + page.more for page in (briefing.events, briefing.standing, briefing.open))
    more = total - len(fitted["events"]) - len(fitted["standing"]) - len(fitted["open"])
    if more:
        reply["more"] = more
    return reply


TOOL = Tool(
    name="session_getContext",
    description="Call at the start of a task. Gives the last sessions, open work, recent events, standing decisions "
    "and preferences, and the list of topics.",
    schema=schema.fields(
        {
            "maxAge": schema.string("Of recent events: 90m, 24h (default), 7d"),
            "limit": schema.integer(),
            "query": schema.string("The task at hand, to add relevant older events"),
            "project": schema.COVERED_PROJECT,
            "maxChars": schema.MAX_CHARS,
        }
    ),
    answer=_answer,
    read_only=True,
    recalls=True,
)
