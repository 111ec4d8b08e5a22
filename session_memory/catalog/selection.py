"""Picking rows by a filter, and putting them in order."""

import posixpath

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.columns import audience_label, audience_of, paths_of
from session_memory.catalog.table import Mask, Rows
from session_memory.domain import paths
from session_memory.domain.arguments import caseless
from session_memory.domain.event import RECALLED_KINDS
from session_memory.domain.filter import Filter


def select(catalog: Catalog, among: Mask, wanted: Filter) -> Mask:
    """Mark those of the rows in `among` that pass the filter."""
    mask = among & catalog.labelled("kind", *wanted.kinds)
    if not wanted.with_superseded:
        mask[_superseded_rows(catalog, wanted)] = False
    elif not wanted.with_old_digests:
        superseded = catalog.graph.superseded_rows
        is_digest = catalog["digest"][superseded]
        mask[superseded[is_digest]] = False
    if wanted.projects:
        mask &= _in_projects(catalog, among, wanted)
    if wanted.without:
        mask[catalog.rows_of(wanted.without)] = False
    _narrow_by_time(catalog, mask, wanted)
    _narrow_by_labels(catalog, mask, wanted)
    return mask


def drop_repeats(catalog: Catalog, mask: Mask) -> dict[int, int]:
    """Keep in `mask` only the newest of equal contents, and return how many each of those rows stands for."""
    rows = newest_first(catalog, mask & catalog["repeated"])
    _, newest, counts = np.unique(catalog["content"][rows], return_index=True, return_counts=True)
    mask[rows] = False
    mask[rows[newest]] = True
    return dict(zip(rows[newest].tolist(), counts.tolist(), strict=True))


def count_repeats(catalog: Catalog, mask: Mask, rows: Rows) -> dict[int, int]:
    """Return, for those of the rows that may have copies, how many rows in `mask` have their content."""
    repeated = rows[catalog["repeated"][rows]]
    if not len(repeated):
        return {}
    contents = np.sort(catalog["content"][mask & catalog["repeated"]])
    wanted = catalog["content"][repeated]
    counts = np.searchsorted(contents, wanted, "right") - np.searchsorted(contents, wanted)
    return dict(zip(repeated.tolist(), counts.tolist(), strict=True))


def newest_first(catalog: Catalog, mask: Mask, most: int | None = None) -> Rows:
    """Return the marked rows, newest first: all, or the `most` newest."""
    rows = np.flatnonzero(mask)
    if most and len(rows) > most:  # cutting first is much cheaper than sorting all
        time = catalog["time"][rows]
        oldest_kept = np.partition(time, -most)[-most]
        rows = rows[time >= oldest_kept]
    return catalog.in_order(rows)[::-1][:most]


def undated_last(catalog: Catalog, mask: Mask, most: int) -> Rows:
    """Return up to `most` dated rows, newest first, and then up to as many undated ones."""
    dated = newest_first(catalog, mask & catalog["dated"], most)
    undated = newest_first(catalog, mask & ~catalog["dated"], most)
    return np.concatenate([dated, undated])


def about_user(catalog: Catalog) -> Mask:
    """Mark the rows that hold a preference of the user's, or a fact about them."""
    return catalog.where("category", lambda name: name.casefold() == "user")


def _in_projects(catalog: Catalog, among: Mask, wanted: Filter) -> Mask:
    mask = catalog.in_projects(*wanted.projects)
    if wanted.any_case and not (mask & among & catalog.labelled("kind", *RECALLED_KINDS)).any():
        typed = set(map(caseless, wanted.projects))
        names = {*catalog.labels["project"], *catalog.projects.names()}
        mask = catalog.in_projects(*(name for name in names if caseless(name) in typed))
    if wanted.with_preferences:
        mask |= catalog.labelled("project", "") & about_user(catalog)
    return mask


def _bare_tags(label: str) -> set[str]:
    """A tag is shown as "#ops", so people type it that way too. A lone "#" stays, since "" stands for no tag."""
    return {tag.removeprefix("#") or tag for tag in caseless(label).split(",")}


def _about_file(catalog: Catalog, wanted: str) -> Mask:
    if wanted == ".":  # the whole repository
        return catalog.where("paths", lambda label: bool(paths_of(label)[0]))
    last_name = posixpath.basename(wanted)

    def is_about(label: str) -> bool:
        if last_name not in label:  # which is much cheaper, and settles most
            return False
        listed, named = paths_of(label)
        return paths.is_listed(wanted, listed) or paths.is_named(wanted, named)

    return catalog.where("paths", is_about)


def _superseded_rows(catalog: Catalog, wanted: Filter) -> Rows:
    graph = catalog.graph
    if wanted.as_of:
        return graph.superseded_rows[graph.superseded_since <= wanted.as_of.timestamp()]
    return graph.superseded_rows


def _narrow_by_time(catalog: Catalog, mask: Mask, wanted: Filter) -> None:
    if wanted.dated or wanted.since or wanted.until or wanted.as_of:
        mask &= catalog["dated"]
    if wanted.since:
        mask &= catalog["time"] >= int(wanted.since.timestamp())
    for end in (wanted.until, wanted.as_of):
        if end:
            mask &= catalog["time"] <= int(end.timestamp())


def _narrow_by_labels(catalog: Catalog, mask: Mask, wanted: Filter) -> None:
    if wanted.categories:
        categories = set(map(caseless, wanted.categories))
        mask &= catalog.where("category", lambda label: caseless(label) in categories)
    if wanted.tags:
        tags = _bare_tags(",".join(wanted.tags))
        mask &= catalog.where("tags", lambda label: tags <= _bare_tags(label))
    if wanted.has_project:
        mask &= ~catalog.labelled("project", "")
    if wanted.session is not None:
        mask &= catalog.labelled("session", wanted.session)
    if wanted.scope:
        mask &= catalog.where("audience", lambda label: audience_of(label).scope == wanted.scope)
    if wanted.status:
        mask &= catalog.labelled("status", wanted.status)
    if wanted.file:
        mask &= _about_file(catalog, wanted.file)
    if wanted.captured is not None:
        mask &= catalog["captured"] == wanted.captured
    if wanted.audience:
        mask &= catalog.labelled("audience", audience_label(wanted.audience))
