"""A reply that is a list of events."""

from collections.abc import Sequence

from session_memory.tools.reply.budget import Json, fit, size
from session_memory.tools.reply.warnings import warnings_field


def listing(events: list[Json], more: int, budget: int, warnings: Sequence[str] = (), query: str = "") -> Json:
    """Fit the leading events into the budget. `more` counts those left out before, and grows by those left out here."""
    warned = warnings_field(warnings, budget)
    frame = {"events": [], "more": more + len(events), **warned}
    fitted = fit(events, budget - size(frame), query)
    more += len(events) - len(fitted)

    reply: Json = {"events": fitted}
    if more:
        reply["more"] = more
    return reply | warned
