"""Which rows a caller gets to see. Every reply starts from `visible`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from session_memory.catalog.catalog import Catalog, audience_of
from session_memory.catalog.table import Mask, Rows
from session_memory.domain.access import Member
from session_memory.domain.event import RECALLED_KINDS


@dataclass(frozen=True)
class Filter:
    kinds: Sequence[str] = RECALLED_KINDS
    categories: Sequence[str] = ()  # any of
    tags: Sequence[str] = ()  # all of
    projects: Sequence[str] = ()  # any of; "" stands for no project
    session: str | None = None
    scope: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None
    dated: bool = False  # leave out text that has no date


def visible(catalog: Catalog, member: Member | None) -> Mask:
    """All that the caller may know of: not forgotten, meant for them, and resting on nothing that is not."""
    standing = catalog.standing
    mask: Mask = catalog["first"].copy()
    if member:
        mask &= catalog.where("audience", lambda label: bool(label) and member.sees(audience_of(label)))
        while len(leaking := standing.citing_rows[mask[standing.citing_rows] & ~mask[standing.cited_rows]]):
            mask[leaking] = False
    mask[standing.forgotten_rows] = False
    return mask


def select(catalog: Catalog, seen: Mask, wanted: Filter) -> Mask:
    """The rows among `seen` that pass the filter and have not been superseded."""
    mask = seen & catalog.labelled("kind", *wanted.kinds)
    superseded = catalog.standing.superseded_rows
    if wanted.as_of:
        superseded = superseded[catalog.standing.superseded_since <= wanted.as_of.timestamp()]
    mask[superseded] = False
    if wanted.dated or wanted.since or wanted.until or wanted.as_of:
        mask &= catalog["dated"]
    if wanted.since:
        mask &= catalog["time"] >= int(wanted.since.timestamp())
    for end in filter(None, (wanted.until, wanted.as_of)):
        mask &= catalog["time"] <= int(end.timestamp())
    if categories := {category.casefold() for category in wanted.categories}:
        mask &= catalog.where("category", lambda label: label.casefold() in categories)
    if tags := {tag.casefold() for tag in wanted.tags}:
        mask &= catalog.where("tags", lambda label: tags.issubset(label.split(",")))
    if wanted.projects:
        mask &= catalog.labelled("project", *wanted.projects)
    if wanted.session:
        mask &= catalog.labelled("session", wanted.session)
    if wanted.scope:
        mask &= catalog.where("audience", lambda label: audience_of(label).scope == wanted.scope)
    return mask


def collapse(catalog: Catalog, mask: Mask) -> dict[int, int]:
    """Keep in `mask` only the newest of equal contents. Returns how many each of those stands for."""
    rows = newest_first(catalog, mask & catalog["repeated"])
    _, newest, counts = np.unique(catalog["content"][rows], return_index=True, return_counts=True)
    mask[rows] = False
    mask[rows[newest]] = True
    return dict(zip(rows[newest].tolist(), counts.tolist(), strict=True))


def newest_first(catalog: Catalog, mask: Mask, most: int | None = None) -> Rows:
    rows = np.flatnonzero(mask)
    if most and len(rows) > most:
        time = catalog["time"][rows]
        rows = rows[time >= np.partition(time, -most)[-most]]
    return catalog.in_order(rows)[::-1][:most]
