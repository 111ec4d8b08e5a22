"""Taking in entries that already have ids: the one way in for import, sync and derived facts."""

import contextlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from session_memory.domain import arguments, limits, times
from session_memory.domain.config import is_category
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.event import ID, SCOPES, Event
from session_memory.journal import writer
from session_memory.store.store import Store
from session_memory.store.topics import write_overview
from session_memory.system.redaction import redacted_event

# A stored entry may be longer than what was recorded: masks and a turn's role add to it.
_MAX_STORED = 2 * limits.MAX_CONTENT
_MAX_LINKS = 10 * limits.MAX_BATCH
_CHUNK_CHARS = 1_000_000  # written under one hold of the lock
_FEW = 2_000
TOO_OLD = "older than retentionDays"


@dataclass
class Merged:
    added: int = 0
    known: int = 0  # already stored, or purged
    masked: int = 0  # of those added
    refused: list[tuple[str, str]] = field(default_factory=list)  # the id, and why


def merge(store: Store, events: Iterable[Event]) -> Merged:
    """Takes a stream of any length in constant memory, so a long one is left for the next call to index."""
    merged, workspace, links = Merged(), store.workspace, False
    with contextlib.closing(_StoredIds(store)) as stored:
        for chunk in _chunks(events, merged):
            config, new = workspace.config(), dict[str, Event]()
            erased = {id for event, _ in chunk if event.purged for id in event.retracts}
            with workspace.lock():
                stored.follow()
                for event, masked in chunk:
                    # A correction or a retraction lasts as long as its target.
                    targets = (*event.supersedes, *event.retracts)
                    lasts = event.purged or any(stored.has(id) or id in new for id in targets)
                    if event.id in new or event.id in erased or event.id in stored.purged or stored.has(event.id):
                        merged.known += 1
                    elif config.refuses(event.timestamp.date()) and not lasts:
                        merged.refused.append((event.id, TOO_OLD))
                    else:
                        new[event.id], links = event, links or bool(targets)
                        merged.masked += masked
                if new:
                    writer.append(workspace, list(new.values()), stored.follower.positions)
            merged.added += len(new)
    if 0 < merged.added <= _FEW:
        with store.writing():  # which brings RECENT_EVENTS.md up to date
            if links:
                write_overview(store)
    return merged


class _StoredIds:
    """The catalog's ids, and in a temporary database those written since, by us or by another process."""

    def __init__(self, store: Store) -> None:
        with store.reading() as lens:
            self._row_of, self.purged = lens.catalog.row_of, set(lens.catalog.standing.purged)
            self.follower = store.index.follower.fork()
        self._since = sqlite3.connect("")
        self._since.execute("CREATE TABLE ids (id TEXT PRIMARY KEY) WITHOUT ROWID")

    def follow(self) -> None:
        for change in self.follower.changes():
            self._since.executemany("INSERT OR IGNORE INTO ids VALUES (?)", ((each.id,) for each in change.events))
            self.purged.update(id for event in change.events if event.purged for id in event.retracts)

    def has(self, id: str) -> bool:
        return id in self._row_of or bool(self._since.execute("SELECT 1 FROM ids WHERE id = ?", [id]).fetchone())

    def close(self) -> None:
        self._since.close()


def _chunks(events: Iterable[Event], merged: Merged) -> Iterator[list[tuple[Event, bool]]]:
    """The valid entries, each with whether a secret was masked in it."""
    chunk, size = [], 0
    for event in events:
        try:
            safe = redacted_event(valid := _checked(event))
        except InputError as error:
            merged.refused.append((str(event.id), str(error)))
            continue
        chunk.append((safe, safe != valid))
        if (size := size + len(safe.content) + 300) >= _CHUNK_CHARS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _checked(event: Event) -> Event:
    """Nothing in the result can break out of its entry."""
    if not isinstance(event.id, str) or not ID.fullmatch(event.id):
        raise InputError(f"id: {quoted(event.id)} is not an event's id.")
    if not is_category(event.category):
        raise InputError(f"category: {quoted(event.category)} is not a category.")
    if event.scope not in SCOPES:
        raise InputError(f"scope: {quoted(event.scope)} is not one of {', '.join(SCOPES)}.")
    try:
        extra = dict(event.extra)
        if len(json.dumps(extra, ensure_ascii=False).encode()) > limits.MAX_CONTENT:
            raise ValueError
    except (TypeError, ValueError, RecursionError):
        raise InputError("extra: takes a small JSON object.") from None
    return replace(
        event,
        timestamp=times.moment("timestamp", event.timestamp),
        content=arguments.required_text("content", event.content, _MAX_STORED),
        tags=arguments.tags(event.tags),
        importance=arguments.whole_number("importance", event.importance, 5, 1, 10),
        kind=arguments.label("kind", event.kind) or "event",
        session=arguments.label("session", event.session),
        project=arguments.label("project", event.project),
        actor=arguments.label("actor", event.actor),
        client=arguments.label("client", event.client),
        topic=arguments.label("topic", event.topic),
        supersedes=arguments.ids("supersedes", event.supersedes),
        retracts=arguments.ids("retracts", event.retracts),
        cites=arguments.labels("cites", event.cites, _MAX_LINKS),
        digest=event.digest is True,
        purged=event.purged is True,
        dated=event.dated is not False,
        extra=extra,
    )
