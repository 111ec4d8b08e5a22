"""From a caller's arguments to entries in the journal: checked first, completed under the lock, then written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from session_memory.domain import arguments, limits, times
from session_memory.domain.access import Audience, check_reach
from session_memory.domain.config import CONFIG_FILE, Config
from session_memory.domain.errors import AccessError, InputError, SessionMemoryError, quoted
from session_memory.domain.event import SCOPES, Event, derived_id, new_id, unciting
from session_memory.store.caller import Caller, project_name, session_name
from session_memory.store.transaction import Transaction
from session_memory.store.view import View
from session_memory.system.redaction import redacted, redacted_event
from session_memory.system.settings import hub_url


@dataclass(frozen=True)
class Draft:
    """The arguments of `record`, checked, with the content masked. What the caller left out is empty or None."""

    category: str
    content: str
    unmasked: str = field(repr=False)  # never stored
    tags: tuple[str, ...]
    importance: int | None
    timestamp: datetime | None
    session: str | None
    project: str | None
    scope: str | None
    supersedes: tuple[str, ...]
    cues: tuple[str, ...]
    status: str | None
    files: tuple[str, ...]

    @classmethod
    def of(cls, config: Config, given: Mapping[str, Any]) -> "Draft":
        """Make a draft from a caller's arguments, and raise `InputError` if one is wrong."""
        category = _category(config, given.get("category"))
        status = arguments.status(given.get("status"))
        timestamp = _timestamp(config, given.get("timestamp"), outlasts_retention=status == "open")
        content = arguments.required_text("content", given.get("content"))
        return cls(
            category=category,
            timestamp=timestamp,
            content=redacted(content),
            unmasked=content,
            tags=arguments.tags(given.get("tags")),
            importance=arguments.importance(given.get("importance")),
            session=session_name("session", given.get("session")),
            project=project_name(given.get("project")),
            scope=arguments.choice("scope", given.get("scope"), SCOPES),
            supersedes=arguments.ids("supersedes", given.get("supersedes")),
            cues=arguments.cues(given.get("cues")),
            status=status,
            files=arguments.files(given.get("files")),
        )


def drafts_of(config: Config, events: object) -> list[Draft]:
    """Make drafts from the argument of `record_many`. An error names the item that is wrong."""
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


def record(transaction: Transaction, drafts: Sequence[Draft]) -> list[Event]:
    """Write all the drafts, or raise and write none. It returns the events as they are stored."""
    events = []
    for number, draft in enumerate(drafts):
        try:
            events.append(_event_of(transaction, draft))
        except SessionMemoryError as error:
            if len(drafts) == 1:
                raise
            raise type(error)(f"events[{number}].{error}") from None
    return list(map(transaction.view.projects.renamed, transaction.append(events)))


def _category(config: Config, given: object) -> str:
    category = arguments.choice("category", given, config.categories)
    if category is None:
        raise InputError(f"category: missing. Use one of {', '.join(config.categories)}.")
    return category


def _timestamp(config: Config, given: object, *, outlasts_retention: bool) -> datetime | None:
    if given in (None, ""):
        return None
    timestamp = times.moment("timestamp", given)
    if config.refuses(timestamp.date()) and not outlasts_retention:
        raise InputError(
            f"timestamp: {timestamp.date()} is older than retentionDays, so pruning would delete the event. "
            f'Raise retentionDays in {CONFIG_FILE}, or set prune to "move".'
        )
    return timestamp


def _event_of(transaction: Transaction, draft: Draft) -> Event:
    caller = transaction.caller
    targets = [transaction.view.require("supersedes", id) for id in draft.supersedes]
    event = _correction(caller, draft, targets[0]) if targets else _new_event(caller, draft)
    if caller.member and caller.member.is_user:  # before they are asked for a project, which would not help
        caller.member.check_write(Audience.of(event))
    if event.scope == "project" and not event.project:
        if not caller.project:
            raise InputError('project: missing, and scope "project" needs one. Name the project.')
        event = replace(event, project=caller.project)
    if draft.files:
        event = replace(event, files=caller.files(draft.files, event.project))
    # The content was masked before the lock was taken, since a long one takes a while.
    event = replace(redacted_event(event), content=draft.content)
    if event.kind == "summary":
        event = replace(event, content=unciting(event.content, transaction.view.may_cite))
    _check_rights(caller, event, targets)
    if draft.timestamp:
        event = replace(event, id=transaction.stored.unerased(_repeatable_id(transaction, event, draft)))
    return _with_repeats(transaction.view, event, targets)


def _with_repeats(view: View, correction: Event, targets: list[Event]) -> Event:
    """A reply shows repeats of a fact as one event, so a correction of that one replaces them all."""
    ids = [*correction.supersedes, *(target.id for target in targets)]
    for target in targets:
        ids += [copy.id for copy in repeats_replaced(view, target, correction)]
    return replace(correction, supersedes=tuple(dict.fromkeys(ids))[: limits.MAX_BATCH])


def repeats_replaced(view: View, old: Event, successor: Event) -> list[Event]:
    """Return the current events that state the same fact as `old`, and so are superseded along with it."""
    # Each time that something was done is a happening of its own, which may well stay true.
    if old.kind != "event" or old.category.casefold() == "action":
        return []
    copies = view.oldest_first(view.copies([old.id]))
    earlier = [copy for copy in copies if copy.timestamp <= successor.timestamp]  # later, it held again
    return [copy for copy in earlier if _subject(copy) == _subject(old) and copy.id != successor.id]


def _subject(event: Event) -> tuple[object, ...]:
    """What must be equal too for two events with one content to be the same fact."""
    tags = set(map(arguments.caseless, event.tags))
    return event.kind, event.category.casefold(), tags, event.project, event.scope, event.actor


def _new_event(caller: Caller, draft: Draft) -> Event:
    """The draft with the caller's defaults filled in, and as yet no content."""
    project = draft.project
    is_preference = draft.category.casefold() == "user" and draft.scope != "project"
    if not project and not is_preference:  # preferences travel between projects
        project = caller.project
    return Event(
        id=new_id(),
        timestamp=draft.timestamp or times.now(),
        category=draft.category,
        content="",
        tags=draft.tags,
        importance=draft.importance or limits.USUAL_IMPORTANCE,
        session=draft.session or caller.session,
        project=project,
        scope=draft.scope or caller.default_scope(project),
        actor=caller.actor,
        client=caller.client,
        cues=draft.cues,
        status=draft.status,
    )


def _correction(caller: Caller, draft: Draft, old: Event) -> Event:
    """What the draft leaves out is taken from the event that it corrects."""
    event = replace(
        _new_event(caller, draft),
        tags=draft.tags or (() if old.captured else old.tags),  # those must stay on this machine
        files=() if old.captured else old.files,
        importance=draft.importance or old.importance,
        project=draft.project or old.project,
        scope=draft.scope or old.scope,
        supersedes=draft.supersedes,
    )
    if old.kind == "summary":  # the correction takes its place as that session's summary
        return replace(event, kind="summary", session=draft.session or old.session)
    return event


def _check_rights(caller: Caller, event: Event, targets: list[Event]) -> None:
    if caller.member:
        caller.member.check_write(Audience.of(event))
        for target in targets:
            caller.member.check_correction(event, target)
        return
    for target in targets:
        if Audience.of(target).is_user:  # they would lose the old fact, and never see the new one
            raise AccessError(f"supersedes: {target.id} is a user's event. Correct it through for_user.")
        if hub_url():  # through a hub, the owner's events have other readers too
            check_reach(event, target)


def _repeatable_id(transaction: Transaction, event: Event, draft: Draft) -> str:
    """The id of an equal stored event, else one that an equal record would get again, on any machine."""
    stored = transaction.stored
    renamed = transaction.view.projects.renamed
    with_session = bool(draft.session)
    if draft.unmasked != draft.content:  # it may have been recorded, and forgotten, before its secret was recognised
        in_clear = derived_id(*_identity(replace(event, content=draft.unmasked), with_session))
        if in_clear in stored or stored.is_purged(in_clear):
            return in_clear
    for twin in stored.twins(event):
        if _identity(renamed(twin), with_session) == _identity(renamed(event), with_session):
            return twin.id
    for name in transaction.view.projects.names_of(event.project) if event.project else ():
        former_id = derived_id(*_identity(replace(event, project=name), with_session))
        if stored.is_purged(former_id):
            return former_id
    return derived_id(*_identity(event, with_session))


def _identity(event: Event, with_session: bool) -> tuple[object, ...]:
    """What makes two records the same one. Stored ids are derived from it, so it must never change."""
    return (
        int(event.timestamp.timestamp()),
        event.category,
        event.content,
        sorted(event.tags),
        event.importance,
        event.project,
        event.scope,
        event.actor,
        event.supersedes,
        event.session if with_session else None,
    )
