"""Taking in entries that already have ids: the one way in for import, sync and facts that a model derived."""

import contextlib
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from session_memory.domain import arguments, limits, times
from session_memory.domain.amendment import AMENDMENT_KIND, Amendment
from session_memory.domain.config import Config, is_category
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.event import ID, PROJECT_KIND, SCOPES, Event, file_of, targets_of
from session_memory.journal import batches, writer
from session_memory.journal.caption import caption_of
from session_memory.journal.conflicts import has_conflict
from session_memory.journal.days import LASTING_FOLDERS, DayFile
from session_memory.journal.entry import format_entry, split_lines, without_caption
from session_memory.journal.workspace import Workspace
from session_memory.store.cache import Cache
from session_memory.store.stored import StoredEntries
from session_memory.system.redaction import redacted_event

TOO_OLD = "older than retentionDays"

_MAX_STORED = 2 * limits.MAX_CONTENT  # masks and a turn's role make an entry longer than what was recorded
_MAX_CITES = 10 * limits.MAX_BATCH  # a derived entry may cite more than one call can name
_CHUNK_CHARS = 1_000_000  # written under one hold of the lock, so that other writers get their turn
_ENTRY_CHARS = 300  # about what an entry's heading and comment add to its content


@dataclass
class Merged:
    """What came of a merge."""

    added: int = 0  # with no note of which repository a project is, here or below
    known: int = 0  # already stored, or purged
    masked: int = 0  # of those added
    amendments: int = 0  # of those added
    known_amendments: int = 0  # of those known
    forgotten: list[str] = field(default_factory=list)  # the ids of those known that stay forgotten
    purged: int = 0  # of those known
    linked: bool = False  # whether one of those added corrects, amends or retracts another
    refused: list[tuple[str, str]] = field(default_factory=list)  # the id, and why
    batch: str | None = None  # the name by which all that was added can be taken back


class _Checked(NamedTuple):
    event: Event
    was_masked: bool


def merge(
    workspace: Workspace, cache: Cache, events: Iterable[Event], *, command: str = "", dry_run: bool = False
) -> Merged:
    """Write the valid entries that are new. It leaves the catalog behind, so a stream of any length fits in memory.

    With the name of a `command`, they are noted as one batch. A `dry_run` counts the same, and writes nothing.
    """
    batch = batches.new_name(command) if command else None
    merged = Merged()
    with contextlib.closing(_KnownIds(cache)) as known:
        for chunk in _chunks(events, merged):
            config = workspace.config()
            if dry_run:
                rest = _fill_stubs(workspace, chunk, known, merged, dry_run=True)
                known.take_in(_new_entries(rest, known, config, merged))
                continue
            with workspace.lock():
                known.follow()
                rest = _fill_stubs(workspace, chunk, known, merged)
                new = _new_entries(rest, known, config, merged)
                ids = [event.id for event in new if event.kind != PROJECT_KIND]
                if ids and batch:
                    batches.note(workspace, batch, ids)
                    merged.batch = batch
                if new:
                    writer.append(workspace, new, known.follower.positions, known.earlier)
    return merged


class _KnownIds:
    """The catalog's ids, and in a temporary database those written since, by us or by another process."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        with cache.lock:
            self._in_catalog = cache.catalog.row_of
            self.purged = set(cache.catalog.graph.purged)
            self.forgotten = cache.catalog.graph.forgotten
            self.stubs = StoredEntries(cache).stubs()
            self.lasting = StoredEntries(cache).successors()
            self.follower = cache.catalog.follower.fork()
        self.too_old: set[str] = set()
        self._written_since = sqlite3.connect("")
        self._written_since.execute("CREATE TABLE ids (id TEXT PRIMARY KEY) WITHOUT ROWID")

    def __contains__(self, id: str) -> bool:
        with self._cache.lock:
            if id in self._in_catalog:
                return True
        return self._written_since.execute("SELECT 1 FROM ids WHERE id = ?", [id]).fetchone() is not None

    def earlier(self, id: str) -> Event | None:
        """Return an entry that was here before the merge."""
        with self._cache.lock:
            return StoredEntries(self._cache).get(id)

    def follow(self) -> None:
        """Take in what was written since the last look."""
        for change in self.follower.changes():
            self.take_in(change.events)

    def take_in(self, events: list[Event]) -> None:
        """Count these entries as written."""
        self._written_since.executemany("INSERT OR IGNORE INTO ids VALUES (?)", [(event.id,) for event in events])
        self.purged |= _purged_by(events)

    def close(self) -> None:
        """Delete the temporary database."""
        self._written_since.close()


def _purged_by(events: Iterable[Event]) -> set[str]:
    return {id for event in events if event.purged for id in event.retracts}


def _fill_stubs(
    workspace: Workspace, chunk: list[_Checked], known: _KnownIds, merged: Merged, *, dry_run: bool = False
) -> list[_Checked]:
    """Give the stubs that are here their text, and return the rest of the chunk."""
    rest = []
    for checked in chunk:
        stub = known.stubs.get(checked.event.id)
        if stub and stub.id not in known.purged and _fill_stub(workspace, stub, checked.event, dry_run=dry_run):
            merged.added += 1
            merged.masked += checked.was_masked
        else:
            rest.append(checked)
    return rest


def _fill_stub(workspace: Workspace, stub: Event, whole: Event, *, dry_run: bool) -> bool:
    """Write an event's text into its stub, and say whether that was done. A stub holds no text that could be lost."""
    name = file_of(stub)
    is_same_event = (whole.kind, whole.scope, whole.timestamp) == (stub.kind, stub.scope, stub.timestamp)
    is_ours = DayFile.parse(name) and not name.startswith("memory/")  # other agents' logs are never written
    if whole.content == stub.content or not is_same_event or not is_ours or workspace.merge_in_progress():
        return False
    text = "\n".join(split_lines(workspace.read_text(name)))
    stored = _as_written(stub, text)
    if not stored or has_conflict(text):  # a person has been at it
        return False
    filled = replace(stub, content=whole.content, tags=whole.tags, cues=whole.cues, extra=whole.extra)
    filled = replace(filled, status=whole.status, files=whole.files)
    if not dry_run:
        workspace.replace(name, text.replace(stored, format_entry(filled, caption_of(filled, name))))
    return True


def _as_written(stub: Event, text: str) -> str | None:
    """Return a stub's lines in a file's text, with whatever caption they have, if they are as we wrote them."""
    bare = format_entry(stub)
    candidates = re.findall(re.escape(bare.removesuffix("} -->\n")) + ".*\n", text)
    return next((each for each in candidates if without_caption(each) == bare), None)


def _new_entries(chunk: list[_Checked], known: _KnownIds, config: Config, merged: Merged) -> list[Event]:
    """Pick the entries to write, and count the others in `merged`."""
    events = [event for event, _ in chunk]
    purged_here = _purged_by(events)
    known.lasting |= _lasting_successors(events, known, config) | _open_work(events)
    new: dict[str, Event] = {}
    for event, was_masked in chunk:
        is_amendment = event.kind == AMENDMENT_KIND
        amended = event.cites if is_amendment else ()  # which it is purged with
        is_purged = any(id in purged_here or id in known.purged for id in (event.id, *amended))
        if is_purged or event.id in new or event.id in known:
            _count_known(merged, event, is_purged=is_purged, is_forgotten=event.id in known.forgotten)
            continue
        # A correction, an amendment or a retraction lasts as long as its target.
        targets = (*targets_of(event), *amended)
        lasts = event.purged or event.id in known.lasting or any(id in known or id in new for id in targets)
        is_too_old = config.refuses(event.timestamp.date()) or not known.too_old.isdisjoint(amended)
        if is_too_old and not lasts and event.kind not in LASTING_FOLDERS:
            merged.refused.append((event.id, TOO_OLD))
            known.too_old.add(event.id)
            continue
        new[event.id] = event
        merged.added += event.kind != PROJECT_KIND
        merged.amendments += is_amendment
        merged.masked += was_masked
        if targets:
            merged.linked = True
    return list(new.values())


def _count_known(merged: Merged, event: Event, *, is_purged: bool, is_forgotten: bool) -> None:
    if event.kind == PROJECT_KIND:
        return
    merged.known += 1
    if event.kind == AMENDMENT_KIND:
        merged.known_amendments += 1
    elif is_purged:
        merged.purged += 1
    elif is_forgotten:
        merged.forgotten.append(event.id)


def _lasting_successors(events: list[Event], known: _KnownIds, config: Config) -> set[str]:
    """A successor lasts as long as the event that it replaces, but comes before the amendment that says so."""
    recent = {event.id for event in events if not config.refuses(event.timestamp.date())}
    successors = set()
    for amendment in filter(None, map(Amendment.of, events)):
        if amendment.successor and (amendment.target in recent or amendment.target in known):
            successors.add(amendment.successor)
    return successors


def _open_work(events: list[Event]) -> set[str]:
    """Work that is left to do outlasts retention, whether it was recorded as open or opened later."""
    opened = {each.target for each in map(Amendment.of, events) if each and each.fields.get("status") == "open"}
    return opened | {event.id for event in events if event.status == "open"}


def _chunks(events: Iterable[Event], merged: Merged) -> Iterator[list[_Checked]]:
    """Give the valid entries, masked, and note the others in `merged`."""
    chunk = []
    size = 0
    for event in events:
        try:
            valid = checked_entry(event)
            masked = redacted_event(valid)
        except InputError as error:
            merged.refused.append((str(event.id), str(error)))
            continue
        chunk.append(_Checked(masked, was_masked=masked != valid))
        size += len(masked.content) + _ENTRY_CHARS
        if size >= _CHUNK_CHARS:
            yield chunk
            chunk = []
            size = 0
    if chunk:
        yield chunk


def checked_entry(event: Event) -> Event:
    """Check every field, so that nothing in the result can break out of its entry. Raises `InputError`."""
    if not isinstance(event.id, str) or not ID.fullmatch(event.id):
        raise InputError(f"id: {quoted(event.id)} is not an event's id.")
    if not is_category(event.category):
        raise InputError(f"category: {quoted(event.category)} is not a category.")
    if event.scope not in SCOPES:
        raise InputError(f"scope: {quoted(event.scope)} is not one of {', '.join(SCOPES)}.")
    return replace(
        event,
        extra=_valid_extra(event),
        timestamp=_valid_time(event.timestamp),
        content=arguments.required_text("content", event.content, _MAX_STORED),
        tags=arguments.tags(event.tags),
        cues=arguments.cues(event.cues),
        status=arguments.status(event.status),
        files=arguments.files(event.files),
        captured=event.captured is True,
        importance=arguments.whole_number("importance", event.importance, limits.USUAL_IMPORTANCE, *limits.IMPORTANCE),
        kind=arguments.label("kind", event.kind) or "event",
        session=arguments.label("session", event.session),
        project=arguments.label("project", event.project),
        actor=arguments.label("actor", event.actor),
        client=arguments.label("client", event.client),
        topic=arguments.label("topic", event.topic),
        supersedes=arguments.ids("supersedes", event.supersedes),
        retracts=arguments.ids("retracts", event.retracts),
        cites=arguments.labels("cites", event.cites, _MAX_CITES),
        digest=event.digest is True,
        purged=event.purged is True,
        dated=event.dated is not False,
    )


def _valid_time(timestamp: datetime) -> datetime:
    """It keeps its offset, which says what the clock showed, and on which day, where the entry was written."""
    local = times.moment("timestamp", timestamp)
    return local.astimezone(getattr(timestamp, "tzinfo", None))


def _valid_extra(event: Event) -> dict[str, Any]:
    problem = "extra: takes a small JSON object."
    try:
        extra = dict(event.extra)
        size = len(json.dumps(extra, ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError):
        raise InputError(problem) from None
    if size > limits.MAX_CONTENT:
        raise InputError(problem)
    return extra
