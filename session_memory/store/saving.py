"""What the end of a session leaves behind: a summary, the conversation's turns, or a digest of its events."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from session_memory.catalog.selection import Filter, collapse
from session_memory.catalog.table import Mask
from session_memory.domain import arguments, limits, times
from session_memory.domain.access import Audience
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.event import Event, derived_id, new_id
from session_memory.store.caller import Caller, project_name, session_name
from session_memory.store.lens import Lens
from session_memory.store.recording import append_new
from session_memory.store.store import Store
from session_memory.system.redaction import redacted_event

_DIGEST_CHARS = 1_000
_LINE_CHARS = 200


def save_session(
    store: Store, caller: Caller, summary: object, messages: object, session: object, project: object, client: object
) -> Event:
    text, said = arguments.text("summary", summary), _messages(messages)
    given = project_name(project)
    blank = Event(
        new_id(),
        times.now(),
        "Summary",
        "",
        kind="summary",
        session=session_name("session", session) or caller.session,
        project=given or caller.project,
        actor=caller.actor,
        client=arguments.label("client", client) or caller.client,
    )
    events = _turns(redacted_event(blank), said)
    if text:
        events.append(redacted_event(replace(blank, content=text, scope=caller.default_scope(blank.project))))
    if caller.member:
        caller.member.check_write(Audience("user", caller.actor))
    with store.writing(caller.member) as lens:
        return append_new(store, lens.catalog, events or [_digest(lens, redacted_event(blank), given)])[-1]


def digest_text(lens: Lens, mask: Mask) -> str:
    """The weightiest of these events in about 1,000 characters, oldest first, each citing its id."""
    catalog, total = lens.catalog, int(mask.sum())
    collapse(catalog, mask := mask.copy())
    rows = catalog.in_order(np.flatnonzero(mask))
    weight = catalog["importance"][rows] + 1.5 * catalog.labelled("category", "Decision", "User")[rows]
    lines, room = {}, _DIGEST_CHARS
    for position in np.lexsort((np.arange(len(rows)), weight))[::-1].tolist():
        event = lens.event(rows[position])
        said = " ".join(event.content[: 10 * _LINE_CHARS].split())
        line = f"- {event.category}: {said if len(said) <= _LINE_CHARS else said[:_LINE_CHARS] + '…'} [{event.id}]"
        if (room := room - len(line) - 1) < 0:
            break
        lines[position] = line
    title = f"{len(lines)} of {total} events:" if len(lines) < total else "Events:"
    return "\n".join([title, *(lines[position] for position in sorted(lines))])


def _digest(lens: Lens, blank: Event, project: str | None) -> Event:
    """It is private, since the events may differ in who sees them. It replaces the session's earlier digest."""
    catalog = lens.catalog
    mask = lens.select(Filter(("event",), session=blank.session, dated=True))
    if not mask.any():
        raise InputError(f"session: {quoted(blank.session)} has no events to digest. Give a summary or messages.")
    content = digest_text(lens, mask)
    rows = np.flatnonzero(lens.select(Filter(("summary",), session=blank.session)) & catalog["digest"])
    earlier = [event for event in map(catalog.event, rows) if event.actor == blank.actor]
    if same := [event for event in earlier if event.content == content]:
        return same[0]
    named = catalog.in_order(np.flatnonzero(mask & ~catalog.labelled("project", "")))
    project = project or (catalog.event(named[-1]).project if len(named) else blank.project)
    return replace(blank, content=content, project=project, digest=True, supersedes=tuple(each.id for each in earlier))


def _turns(blank: Event, said: list[str]) -> list[Event]:
    """A turn's id rests on all before it, so saving a conversation again adds only what was said since."""
    turns, id = [], derived_id("turn", blank.actor, blank.session)
    for content in said:
        id = derived_id(id, content)
        turns.append(redacted_event(replace(blank, id=id, category="Turn", kind="turn", content=content)))
    return turns


def _messages(given: object) -> list[str]:
    said = []
    for number, message in enumerate(arguments.items("messages", given, limits.MAX_BATCH)):
        name = f"messages[{number}]"
        if not isinstance(message, Mapping) or "content" not in message:
            raise InputError(f"{name}: {quoted(message)} is not a message. Give a role and content.")
        content = message["content"]
        if isinstance(content, list):  # the block form of the model APIs
            blocks = (block.get("text") if isinstance(block, Mapping) else block for block in content)
            content = "\n\n".join(filter(None, (arguments.text(f"{name}.content", block) for block in blocks)))
        if not (role := arguments.label(f"{name}.role", message.get("role"))):
            raise InputError(f"{name}.role: missing. Say who spoke, such as user or assistant.")
        if text := arguments.text(f"{name}.content", content):
            said.append(f"{role}: {text}")
    return said
