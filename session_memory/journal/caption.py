"""The line of small print that a rendered day file shows under an entry: its project, its links, and open work.

A caption only repeats what the seal says, and is never read back. It quotes no entry, so a purge has nothing to chase.
"""

import html
import posixpath
from collections.abc import Callable, Sequence
from urllib.parse import quote

from session_memory.domain import times
from session_memory.domain.amendment import Amendment
from session_memory.domain.event import PROJECT_KIND, Event, file_of
from session_memory.journal.days import DayFile

Lookup = Callable[[str], Event | None]  # gives the stored entry with an id

_MOST_NAMED = 3  # a correction replaces every repeat of a fact, and there may be hundreds


def caption_of(event: Event, file: str, lookup: Lookup | None = None) -> str:
    """Return the caption of an entry in a file as HTML, or "" if it needs none. With `lookup`, its ids are links."""
    parts = []
    if event.project and event.kind != PROJECT_KIND:
        parts.append(f"project {_escaped(event.project)}")
    if event.status == "open":
        parts.append("recorded as <b>open work</b>")  # the line stays when the work is done
    for verb, ids in _links_of(event).items():
        if ids:
            parts.append(f"{verb} {_named(ids, file, lookup)}")
    return f"<sub>{' · '.join(parts)}</sub>" if parts else ""


def _links_of(event: Event) -> dict[str, Sequence[str]]:
    if event.purged:  # nothing is left to look at
        return {}
    amendment = Amendment.of(event)
    if amendment is None:
        return {"replaces": event.supersedes, "forgets": event.retracts}
    return {"changes": [amendment.target], "now see": [amendment.successor] if amendment.successor else []}


def _named(ids: Sequence[str], file: str, lookup: Lookup | None) -> str:
    names = [_name(id, lookup(id) if lookup else None, file) for id in ids[:_MOST_NAMED]]
    more = f" and {len(ids) - _MOST_NAMED} more" if len(ids) > _MOST_NAMED else ""
    return ", ".join(names) + more


def _name(id: str, target: Event | None, file: str) -> str:
    # Captured files stay on this machine, and the name of any other file may itself be something to purge.
    if target is None or target.captured or not DayFile.parse(file_of(target)):
        return _escaped(id)
    path = posixpath.relpath(file_of(target), posixpath.dirname(file))
    anchor = f"{target.timestamp:%Y-%m-%d-%H%M%S}"  # as forges and editors name the entry's heading
    has_clock = target.dated and times.has_clock(target.timestamp)
    when = f"{target.timestamp:%Y-%m-%d %H:%M}" if has_clock else f"{target.timestamp:%Y-%m-%d}"
    return f"<a href='{quote(path)}#{anchor}'>{target.id} of {when}</a>"


def _escaped(text: str) -> str:
    """The caption stands in a JSON string, which would double a backslash."""
    return html.escape(text).replace("\\", "&#92;")
