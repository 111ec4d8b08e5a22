"""Choosing the rows of a briefing, among those that a view lets its caller see."""

from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.selection import drop_repeats, newest_first, select
from session_memory.catalog.table import Mask, Rows
from session_memory.domain import times
from session_memory.domain.filter import Filter
from session_memory.domain.limits import LASTING_IMPORTANCE

MOST_RELEVANT = 5  # hits for the task at hand; the agent can search for more

# Both are in points of importance: a lasting fact from the window's start ranks with a passing one from just now.
_LASTING_BONUS = 3
_AGE_PENALTY = 3


class Candidates(NamedTuple):
    """The rows that a briefing may list, each part with the best first."""

    recent: Rows
    standing: Rows
    repeats: dict[int, int]  # how many equal rows a row stands for


def candidates(catalog: Catalog, seen: Mask, age: timedelta, projects: tuple[str, ...], told: list[int]) -> Candidates:
    """Rank the recent rows and the older ones that last. What the `told` rows say is in the briefing already."""
    window = Filter.recent(age, projects)
    recent = select(catalog, seen, window)
    about_user = catalog.where("category", lambda name: name.casefold() == "user")
    lasting = about_user | (catalog["importance"] >= LASTING_IMPORTANCE)

    listed = select(catalog, seen, replace(window, since=None))
    listed &= recent | lasting
    listed &= ~catalog["digest"]
    repeats = drop_repeats(catalog, listed)
    for row in told:
        listed &= catalog["content"] != catalog["content"][row]

    recent_rows = newest_first(catalog, listed & recent)
    seconds_old = (times.now().timestamp() - catalog["time"][recent_rows]).clip(0)
    share_of_window = seconds_old / max(age.total_seconds(), 1)
    weights = catalog["importance"][recent_rows] + _LASTING_BONUS * lasting[recent_rows]
    weights = weights - _AGE_PENALTY * share_of_window

    standing_rows = newest_first(catalog, listed & ~recent)
    return Candidates(
        recent_rows[np.argsort(-weights, kind="stable")],
        standing_rows[np.argsort(-catalog["importance"][standing_rows], kind="stable")],
        repeats,
    )


def last_session(catalog: Catalog, seen: Mask, projects: tuple[str, ...]) -> int | None:
    """Find the summary of the last session: this project's if it has one, and a written one before a digest."""
    summaries = select(catalog, seen, Filter(("summary",), projects=projects, dated=True))
    if projects:
        own = summaries & catalog.labelled("project", projects[0])
        if own.any():
            summaries = own
    if not summaries.any():
        return None

    newest = newest_first(catalog, summaries, 1)[0]
    same_session = catalog["session"] == catalog["session"][newest]
    # A session may be resumed after others, and what it wrote before them is then old news.
    since = catalog["time"].max(where=summaries & ~same_session, initial=catalog["time"].min())
    written = summaries & same_session & ~catalog["digest"] & (catalog["time"] >= since)
    if written.any():
        return int(newest_first(catalog, written, 1)[0])
    return int(newest)
