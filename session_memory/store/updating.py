"""From the arguments of `update` to amendments in the journal: checked first, judged under the lock, then written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from session_memory.domain import arguments
from session_memory.domain.access import Audience, Member
from session_memory.domain.amendment import AMENDMENT_KIND, Amendment, Fields, amended
from session_memory.domain.errors import AccessError, InputError, quoted
from session_memory.domain.event import RECALLED_KINDS, Event
from session_memory.domain.filter import ALL_PROJECTS
from session_memory.store.caller import Caller
from session_memory.store.recording import repeats_replaced
from session_memory.store.transaction import Transaction
from session_memory.system import capture
from session_memory.system.redaction import redacted, redacted_cue, redacted_event, redacted_path
from session_memory.system.settings import hub_url


@dataclass(frozen=True)
class Update:
    """What a caller wants changed, checked. All is masked but the files, which are first found in their repository."""

    fields: Fields
    successor: str | None = None
    restore: bool = False

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Update":
        """Make an update from the arguments of `Memory.update`, and raise `InputError` if one is wrong."""
        successors = arguments.ids("supersededBy", given.get("superseded_by"))
        if len(successors) > 1:
            raise InputError("supersededBy: takes one id, that of the event which holds now.")
        update = cls(_fields(given), next(iter(successors), None), arguments.flag("restore", given.get("restore")))
        if not (update.fields or update.successor or update.restore):
            raise InputError(
                "Nothing to change. Give supersededBy, status, tags, importance, project, cues, files or restore."
            )
        return update


def update(transaction: Transaction, ids: Sequence[str], wanted: Update) -> list[Event]:
    """Write an amendment for each event that changes, or raise and write none. Return the events as they then are."""
    targets = [_target(transaction, id, wanted) for id in ids]
    successor = transaction.view.require("supersededBy", wanted.successor) if wanted.successor else None
    if wanted.restore:
        _check_sources(transaction, targets)

    entries = {target.id: _entry(transaction, target, wanted, successor) for target in targets}
    if successor:
        repeats = [copy for target in targets for copy in repeats_replaced(transaction.view, target, successor)]
        for copy in repeats:
            if copy.id not in entries:
                entries[copy.id] = _entry(transaction, copy, Update({}, successor.id), successor)
    transaction.append(list(filter(None, entries.values())))
    if successor or wanted.restore:
        transaction.update_overview()

    found = map(transaction.view.get, dict.fromkeys(target.id for target in targets))
    return list(filter(None, found))  # an admin may restore what they cannot read


def add_cues(transaction: Transaction, cues: Mapping[str, Sequence[str]]) -> None:
    """Give events their own cues, by id, in one write, since the links are worked out anew after each."""
    entries = []
    for id, phrases in cues.items():
        wanted = Update.of({"cues": phrases})
        entries.append(_entry(transaction, _target(transaction, id, wanted), wanted, None))
    transaction.append(list(filter(None, entries)))


def entries_for(transaction: Transaction, targets: Sequence[Event], wanted: Update) -> list[Event]:
    """Return the amendments that would change the owner's events, and no repeats of them. It writes nothing."""
    successor = transaction.view.require("supersededBy", wanted.successor) if wanted.successor else None
    entries = [_entry(transaction, target, wanted, successor) for target in targets]
    return list(filter(None, entries))


def link_entry(transaction: Transaction, target: Event, undoes: Sequence[str], successor: str | None = None) -> Event:
    """Return an amendment that undoes just these entries, and may name a successor. It checks and writes nothing."""
    amendment = Amendment(target.id, transaction.stored.next_counter(target.id), {}, successor, undoes)
    return _as_entry(transaction.caller, amendment, target)


def _fields(given: Mapping[str, Any]) -> Fields:
    """A list replaces the old one, so an empty list is a change too."""
    fields: dict[str, object] = {}
    if given.get("tags") is not None:
        fields["tags"] = [redacted(tag) for tag in arguments.tags(given["tags"])]
    importance = arguments.importance(given.get("importance"))
    if importance:
        fields["importance"] = importance
    project = arguments.label("project", given.get("project"))
    if project:
        fields["project"] = None if project == ALL_PROJECTS else redacted(project)
    if given.get("cues") is not None:
        fields["cues"] = [redacted_cue(cue) for cue in arguments.cues(given["cues"])]
    if given.get("files") is not None:
        fields["files"] = list(arguments.files(given["files"]))
    status = arguments.status(given.get("status"))
    if status:
        fields["status"] = status
    return fields


def _target(transaction: Transaction, id: str, wanted: Update) -> Event:
    member = transaction.caller.member
    if wanted.restore:
        target = transaction.view.get(id) or _hidden_target(transaction, id, wanted)
    else:
        target = transaction.view.require("ids", id)
    if member:
        member.check_forget(target)
        if member.sees(Audience.of(target)):
            member.check_write(Audience.of(target))
    return target


def _hidden_target(transaction: Transaction, id: str, wanted: Update) -> Event:
    """Return an event that the caller cannot see but may restore. Every refusal is in the same words."""
    stored = transaction.stored
    member = transaction.caller.member
    target = stored.amended(stored.current_id(id))
    is_forgotten = target and target.kind in RECALLED_KINDS and transaction.view.is_forgotten(target.id)
    if target and is_forgotten and not stored.is_purged(target.id):
        retractions = stored.retractions(target.id)
        if member is None or _may_restore(member, target, retractions, wanted):
            return target
    raise InputError(f"ids: there is no event {quoted(id)} that you can restore. A purged one is gone for good.")


def _may_restore(member: Member, target: Event, retractions: list[Event], wanted: Update) -> bool:
    if target.captured and not capture.is_shared():
        return False
    is_readable = member.sees(Audience.of(target))
    if member.role == "admin":  # who may forget what they cannot read, and so take that back, but no more
        return is_readable or not (wanted.fields or wanted.successor)
    # Only an admin can have forgotten somebody else's event.
    return is_readable and all(entry.actor == member.name for entry in (target, *retractions))


def _check_sources(transaction: Transaction, targets: list[Event]) -> None:
    """An event that rests on a forgotten one would stay hidden."""
    restored = {target.id for target in targets}
    for target in targets:
        for id in set(target.cites) - restored:
            if transaction.view.is_forgotten(id):
                raise InputError(f"ids: {target.id} rests on {id}, which is forgotten. Restore that one.")


def _entry(transaction: Transaction, target: Event, wanted: Update, successor: Event | None) -> Event | None:
    """Return the amendment's entry, or None if the event is as wanted already."""
    stored = transaction.stored
    if target.scope == "project" and wanted.fields.get("project", target.project) != target.project:
        raise AccessError(f"project: {target.id} is shared with its project, so a move would change who sees it.")
    if successor:
        _check_link(transaction, target, successor)

    fields = _with_stored_files(transaction.caller, wanted.fields, target)
    undoes = []
    if wanted.restore:
        undoes = [*(entry.id for entry in stored.retractions(target.id)), *stored.superseding(target.id)]
    is_new_link = successor and (undoes or target.superseded_by != successor.id)
    amendment = Amendment(
        target=target.id,
        counter=stored.next_counter(target.id),
        fields={name: value for name, value in fields.items() if amended(target, {name: value}) != target},
        successor=successor.id if successor and is_new_link else None,
        undoes=undoes,
    )
    if amendment.is_empty:
        return None
    return _as_entry(transaction.caller, amendment, stored.get(target.id) or target)


def _with_stored_files(caller: Caller, fields: Fields, target: Event) -> Fields:
    if "files" not in fields:
        return fields
    files = caller.files(tuple(fields["files"]), fields.get("project", target.project))
    return {**fields, "files": list(map(redacted_path, files))}


def _check_link(transaction: Transaction, old: Event, successor: Event) -> None:
    if transaction.stored.leads_to(successor.id, old.id):
        if successor.id == old.id:
            raise InputError(f"supersededBy: {old.id} cannot supersede itself. Give the id of the newer event.")
        raise InputError(
            f"supersededBy: {successor.id} is itself superseded by {old.id}, so that would make a loop. "
            f"Restore {successor.id} first."
        )
    if not _reaches(transaction.caller, successor, old):
        raise AccessError(
            f"supersededBy: not everyone who sees {old.id} sees {successor.id}. "
            "Record the new fact with supersedes, which gives it the same readers."
        )


def _reaches(caller: Caller, successor: Event, old: Event) -> bool:
    """Say whether everyone who sees the old event sees its successor, which the caller is known to see."""
    if successor.captured and not old.captured:
        return False
    if successor.scope == "org" or Audience.of(successor) == Audience.of(old):
        return True
    if Audience.of(old).is_user or Audience.of(successor).is_user:
        return False
    if old.scope != "user":
        return False
    # On a hub's machine, the private events are all its user's, though only those from elsewhere bear their name.
    return old.actor == caller.actor or (caller.member is None and bool(hub_url()))


def _as_entry(caller: Caller, amendment: Amendment, target: Event) -> Event:
    """It rests on its target, so that it is hidden and purged with it. Its cues may tell what a captured one says."""
    entry = caller.entry_about(target, kind=AMENDMENT_KIND, category="Amendment", content=amendment.sentence())
    return redacted_event(replace(entry, cites=(target.id,), extra=amendment.stored(), captured=target.captured))
