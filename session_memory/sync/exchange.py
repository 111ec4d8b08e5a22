"""Bringing a workspace and the hub to the union of their entries.

A connection starts by comparing all ids, so no saved state can go stale: not by a lost cache, a restored database or a
new project. After that it asks only for what is new.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from session_memory.domain import times
from session_memory.domain.errors import SessionMemoryError
from session_memory.domain.event import Event, targets_of
from session_memory.memory import Memory
from session_memory.store.merging import TOO_OLD
from session_memory.store.stored import Bookmark
from session_memory.sync import hubs, outgoing
from session_memory.sync.remote import Identity, Remote
from session_memory.system import reports
from session_memory.system.settings import setting

# A report goes into the reply of `memory_status`, so it is kept short.
_MOST_REPORTED = 20
_LONGEST_ERROR = 300


@dataclass
class SyncResult:
    """What came of one exchange."""

    pushed: int = 0
    pulled: int = 0
    refused: dict[str, str] = field(default_factory=dict)  # by id, why; all that the hub still refuses
    unreadable: int = 0  # entries on the hub that are not valid
    newly_refused: bool = False  # whether the user has yet to hear of one of the refusals


class Exchange:
    """One workspace's state on one connection."""

    def __init__(self, memory: Memory, remote: Remote) -> None:
        self._memory = memory
        self._remote = remote
        self._private = (setting("SESSION_MEMORY_HUB_PRIVATE") or "").lower() in ("1", "true", "yes", "on")
        self._start_as(Identity())

    def has_news(self) -> bool:
        """Say whether the workspace has changed since the last run looked for something to send."""
        with self._memory.view(refresh=False) as view:
            return view.stored.has_changed(self._bookmark)

    def run(self) -> SyncResult:
        """Send what the hub lacks, fetch what the workspace lacks, and leave a report for `status`."""
        result = SyncResult()
        last_report = reports.read_report(self._memory.workspace, reports.HUB)
        identity = self._remote.identify()
        if identity != self._identity:  # a new project brings its history, and a new role may lift a refusal
            self._start_as(identity)

        missing = self._list_missing()
        self._push(result)
        self._finish_purges()
        if missing:
            self._pull(missing, result)
        self._report(result, last_report)
        return result

    def _start_as(self, identity: Identity) -> None:
        self._identity = identity
        self._cursor: str | None = None  # how far the hub has been listed
        self._bookmark: Bookmark | None = None  # how far the workspace has been sent
        self._on_hub: set[str] = set()
        self._refused: dict[str, str] = {}
        self._waiting: set[str] = set()

    def _list_missing(self) -> list[str]:
        """The ids that are new on the hub and wanted here, in the order of their arrival."""
        with self._memory.view(refresh=False) as view:
            config = view.config
        deletes_old_days = config.prune == "delete" and config.retention_days
        oldest = config.oldest_day() if deletes_old_days else None
        listing = self._remote.list_entries(self._cursor, oldest=oldest, private=self._private)
        self._cursor = listing.cursor
        self._on_hub.update(listing.own_ids)
        self._on_hub.update(entry.id for entry in listing.entries)

        missing: dict[str, None] = {}  # a set that keeps its order
        with self._memory.view() as view:
            stored = view.stored
            for id, wanted, changes in listing.entries:
                changes_ours = any(target in stored or target in missing for target in changes)
                if (wanted or changes_ours) and id not in stored and not stored.is_purged(id):
                    missing[id] = None
        return list(missing)

    def _push(self, result: SyncResult) -> None:
        member = self._identity.member
        with self._memory.view() as view:
            unsent = view.stored.shareable(
                private=self._private, after=self._bookmark, also=self._waiting, without=self._on_hub
            )
            events = outgoing.as_sent(view, unsent, self._on_hub, member)
            self._bookmark = view.stored.bookmark()
            self._waiting = {event.id for event in events if outgoing.must_wait(view, event, self._on_hub, member)}
            self._refused = {id: why for id, why in self._refused.items() if not view.withholds(id)}

        count_before = len(self._on_hub)
        for batch in outgoing.batches([event for event in events if event.id not in self._waiting]):
            self._push_batch(batch)
        result.pushed = len(self._on_hub) - count_before

    def _push_batch(self, batch: Sequence[Event]) -> None:
        # What never left needs no taking back.
        events = {event.id: event for event in batch if self._on_hub.issuperset(event.retracts)}
        private_links = {}
        for event in events.values():
            private_links[event.id] = [id for id in event.supersedes if id not in self._on_hub]
        refused = self._remote.push(list(events.values()), private_links)
        self._refused |= refused
        self._on_hub.update(events.keys() - refused.keys())

    def _pull(self, ids: Sequence[str], result: SyncResult) -> None:
        purge_markers: list[str] = []

        def readable_events() -> Iterator[Event]:
            for event in self._remote.fetch(ids):
                if event is None:
                    result.unreadable += 1
                    continue
                if event.purged:
                    purge_markers.append(event.id)
                yield self._without_forged_links(event)

        merged = self._memory.merge(readable_events())
        result.pulled = merged.added
        result.unreadable += sum(reason != TOO_OLD for _, reason in merged.refused)
        if purge_markers:
            self._finish_purges()

    def _without_forged_links(self, event: Event) -> Event:
        """Whoever knows the id of a private event could put one of their own under it, and then retract that."""
        member = self._identity.member
        ids = targets_of(event)
        if not ids or event.actor == member:
            return event
        with self._memory.view(refresh=False) as view:
            targets = [view.stored.get(id) for id in ids]

        forged = set()
        for target in filter(None, targets):
            if target.scope == "user" and not self._remote.has_entry_by(target.id, target.actor or member):
                forged.add(target.id)
        supersedes = tuple(id for id in event.supersedes if id not in forged)
        retracts = tuple(id for id in event.retracts if id not in forged)
        return replace(event, supersedes=supersedes, retracts=retracts)

    def _finish_purges(self) -> None:
        """Worked out from the files, so that a purge that was cut short is taken up again."""
        with self._memory.view() as view:
            still_here = filter(None, map(view.stored.get, view.stored.purged_ids() & self._on_hub))
            # Other agents' logs are never written, so a purge of one of their entries is as finished as it gets.
            ids = [event.id for event in still_here if not event.source.startswith("memory/")]
        if ids:
            with self._memory.transaction() as transaction:
                transaction.erase(ids)

    def _report(self, result: SyncResult, last_report: dict[str, Any]) -> None:
        named = dict(sorted(self._refused.items())[:_MOST_REPORTED])
        has_grown = len(self._refused) > last_report.get("waiting", 0)
        names_another = bool(named.keys() - last_report.get("refused", {}).keys())
        result.refused = dict(self._refused)
        result.newly_refused = has_grown or names_another

        report = {"lastSync": times.now().isoformat(), "waiting": len(self._refused) + len(self._waiting)}
        if named:
            report["refused"] = named
        reports.write_report(self._memory.workspace, reports.HUB, report)


def sync_once(memory: Memory, url: str) -> SyncResult:
    """Connect, run one exchange and disconnect. A failure is raised, and noted for `status` too."""
    try:
        with hubs.connect(url) as remote:
            return Exchange(memory, remote).run()
    except SessionMemoryError as error:
        report_error(memory.workspace, error)
        raise


def report_error(workspace: Path, error: Exception) -> None:
    """Add a failure to the last report, where `status` shows it until an exchange succeeds."""
    report = reports.read_report(workspace, reports.HUB)
    report["error"] = str(error)[:_LONGEST_ERROR]
    reports.write_report(workspace, reports.HUB, report)
