"""From a caller's arguments to entries in the journal: checked first, completed under the lock, then written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np

from session_memory.catalog.catalog import Catalog, text_key
from session_memory.domain import arguments, limits, times
from session_memory.domain.access import Audience, check_reach
from session_memory.domain.config import CONFIG_FILE, Config
from session_memory.domain.errors import InputError, SessionMemoryError, quoted
from session_memory.domain.event import SCOPES, Event, derived_id, new_id
from session_memory.store.caller import Caller, project_name, session_name
from session_memory.store.lens import Lens
from session_memory.store.store import Store
from session_memory.system.redaction import redacted, redacted_event
from session_memory.system.settings import setting


@dataclass(frozen=True)
class Draft:
    """A record's arguments, checked. What the caller left out is empty or None."""

    category: str
    content: str
    tags: tuple[str, ...]
    importance: int | None
    timestamp: datetime | None
    session: str | None
    project: str | None
    scope: str | None
    supersedes: tuple[str, ...]

    @classmethod
    def of(cls, config: Config, given: Mapping[str, Any]) -> "Draft":
        category = arguments.choice("category", given.get("category"), config.categories)
        if category is None:
            raise InputError(f"category: missing. Use one of {', '.join(config.categories)}.")
        importance, stamp = given.get("importance"), given.get("timestamp")
        timestamp = None if stamp in (None, "") else times.moment("timestamp", stamp)
        if timestamp and config.refuses(timestamp.date()):
            raise InputError(
                f"timestamp: {timestamp.date()} is older than retentionDays, so pruning would delete the event. "
                f'Raise retentionDays in {CONFIG_FILE}, or set prune to "move".'
            )
        return cls(
            category,
            redacted(arguments.required_text("content", given.get("content"))),
            arguments.tags(given.get("tags")),
            None if importance in (None, "") else arguments.whole_number("importance", importance, 5, 1, 10),
            timestamp,
            session_name("session", given.get("session")),
            project_name(given.get("project")),
            arguments.choice("scope", given.get("scope"), SCOPES),
            arguments.ids("supersedes", given.get("supersedes")),
        )


def drafts_of(config: Config, events: object) -> list[Draft]:
    drafts = []
    for number, given in enumerate(arguments.items("events", events, limits.MAX_BATCH)):
        if not isinstance(given, Mapping):
            raise InputError(f"events[{number}]: {quoted(given)} is not an object. Give a category and content.")
        try:
            drafts.append(Draft.of(config, given))
        except InputError as error:
            raise InputError(f"events[{number}].{error}") from None
    if not drafts:
        raise InputError("events: missing or empty. Give a list of objects, each with a category and content.")
    return drafts


def record(store: Store, caller: Caller, drafts: Sequence[Draft]) -> list[Event]:
    with store.writing(caller.member) as lens:
        events = []
        for number, draft in enumerate(drafts):
            try:
                events.append(_complete(lens, caller, draft))
            except SessionMemoryError as error:
                raise (type(error)(f"events[{number}].{error}") if len(drafts) > 1 else error) from None
        return append_new(store, lens.catalog, events)


def append_new(store: Store, catalog: Catalog, events: Sequence[Event]) -> list[Event]:
    """Write those whose ids are new, and return all as they are stored. Call inside `writing`."""
    new = {event.id: event for event in events if event.id not in catalog.row_of}
    store.append([event for event in new.values() if event.id not in catalog.standing.purged])
    catalog = store.index.catalog
    return [catalog.event(catalog.row_of[event.id]) if event.id in catalog.row_of else event for event in events]


def _complete(lens: Lens, caller: Caller, draft: Draft) -> Event:
    targets = [lens.require("supersedes", id) for id in draft.supersedes]
    if targets:
        old = targets[0]
        tags, importance, project = old.tags, old.importance, draft.project or old.project
    else:
        tags, importance = (), 5
        # Preferences travel between projects.
        travels = draft.category.casefold() == "user" and draft.scope != "project"
        project = draft.project or (None if travels else caller.project)
    scope = draft.scope or (targets[0].scope if targets else caller.default_scope(project))
    if scope == "project" and not (project := project or caller.project):
        raise InputError('project: missing, and scope "project" needs one. Name the project.')
    summary = targets[0] if targets and targets[0].kind == "summary" else None  # its correction takes its place
    event = Event(
        new_id(),
        draft.timestamp or times.now(),
        draft.category,
        draft.content,
        tags=draft.tags or tags,
        importance=draft.importance or importance,
        kind="summary" if summary else "event",
        session=draft.session or (summary.session if summary else caller.session),
        project=project,
        scope=scope,
        actor=caller.actor,
        client=caller.client,
        supersedes=draft.supersedes,
    )
    event = replace(redacted_event(replace(event, content="")), content=draft.content)
    if caller.member:
        caller.member.check_write(Audience.of(event))
        for target in targets:
            caller.member.check_correction(event, target)
    elif targets and setting("SESSION_MEMORY_HUB"):
        for target in targets:
            check_reach(event, target)
    return replace(event, id=_repeatable_id(lens.catalog, event, bool(draft.session))) if draft.timestamp else event


def _repeatable_id(catalog: Catalog, event: Event, with_session: bool) -> str:
    """The id of an equal stored event, else one that an equal record would get again, on any machine."""

    def essence(each: Event) -> tuple[object, ...]:
        said = (int(each.timestamp.timestamp()), each.category, each.content, sorted(each.tags), each.importance)
        return *said, each.project, each.scope, each.actor, each.supersedes, each.session if with_session else None

    rows = np.flatnonzero(catalog["content"] == text_key(event.content))
    for row in rows[catalog["first"][rows] & (catalog["time"][rows] == int(event.timestamp.timestamp()))]:
        if essence(stored := catalog.event(row)) == essence(event):
            return stored.id
    return derived_id(*essence(event))
