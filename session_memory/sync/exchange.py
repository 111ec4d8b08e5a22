"""Bringing a workspace and the hub to the union of their entries.

A connection starts by comparing all ids, so nothing here can go stale: not by a lost cache, a restored database or a
new project. After that it asks only for what is new.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from session_memory.domain import times
from session_memory.domain.amendment import AMENDMENT_KIND
from session_memory.domain.errors import BusyError, SessionMemoryError
from session_memory.domain.event import Event
from session_memory.memory import Memory
from session_memory.store.merging import TOO_OLD
from session_memory.store.stored import Bookmark
from session_memory.sync import hubs, incoming, outgoing, summaries
from session_memory.sync.remote import FOREIGN_KEY, Identity, Listed, Remote
from session_memory.system import reports
from session_memory.system.settings import setting

# A report goes into the reply of `memory_status`, so it is kept short.
_MOST_REPORTED = 20
_LONGEST_ERROR = 300
_OLD_HUB = "Updates and restores do not travel through this hub yet. Have its owner run `session-memory hub init`."


@dataclass
class SyncResult:
    """What came of one exchange."""

    pushed: int = 0
    pulled: int = 0
    refused: dict[str, str] = field(default_factory=dict)  # by id, why; all that the hub still refuses
    unreadable: int = 0  # entries on the hub that are not valid
    newly_refused: bool = False  # whether the user has yet to hear of one of the refusals
    notice: str | None = None  # what the user should do, though nothing failed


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
        with self._remote.turn():
            last_report = reports.read_report(self._memory.workspace, reports.HUB)
            identity = self._remote.identify()
            if identity != self._identity:  # a new project brings its history, and a new role may lift a refusal
                self._start_as(identity)

            missing = self._list_missing()
            try:
                self._push(result)
            except BusyError:  # a hub that takes no more just now still has something to give
                self._take_in(missing, result)
                raise
            self._take_in(missing, result)
            if result.pulled and (self._at_home or self._stubs):  # another machine may have restored what they wait for
                self._push(result)
            self._report(result, last_report)
        return result

    def _start_as(self, identity: Identity) -> None:
        self._identity = identity
        self._cursor: str | None = None  # how far the hub has been listed
        self._bookmark: Bookmark | None = None  # how far the workspace has been sent
        self._on_hub: set[str] = set()
        self._refused: dict[str, str] = {}
        self._waiting: set[str] = set()  # for the hub to be ready for them
        self._at_home: set[str] = set()  # forgotten, or about something that is not on the hub; a restore ends that
        self._stubs: set[str] = set()  # on the hub without their text
        self._purges = 0  # how many ids were purged here when the summaries were last looked through

    def _list_missing(self) -> list[str]:
        """The ids that are new on the hub and wanted here, in the order of their arrival."""
        with self._memory.view(refresh=False) as view:
            config = view.config
        deletes_old_days = config.prune == "delete" and config.retention_days
        oldest = config.oldest_day() if deletes_old_days else None
        is_first = self._cursor is None
        listing = self._remote.list_entries(self._cursor, oldest=oldest, private=self._private)
        self._cursor = listing.cursor
        self._on_hub.update(listing.unlisted)
        self._on_hub.update(entry.id for entry in listing.entries)
        self._stubs.difference_update(entry.id for entry in listing.entries)
        self._stubs.update(entry.id for entry in listing.entries if entry.is_stub)
        self._erase_unchecked(listing.entries)
        if not self._identity.checks_entries:  # erased with no marker, they are missing, and come anew
            self._erase(summaries.less_cleared(self._memory, self._remote, listing.entries))

        with self._memory.view() as view:
            self._on_hub.update(filter(view.stored.is_purged, listing.partial))  # so that their markers go
            missing = incoming.missing(view.stored, listing.entries, private=self._private)
            lacks_successor = incoming.lacks_successor(view.stored, listing.entries, missing)
        if lacks_successor and not is_first:  # an earlier listing had it, when it was not wanted
            self._cursor = None
            return self._list_missing()
        return missing

    def _erase_unchecked(self, entries: Sequence[Listed]) -> None:
        """A version without amendments fetched any that a member put on the hub by hand, and here they would count."""
        with self._memory.view() as view:
            held = [view.stored.get(entry.id) for entry in entries if entry.is_unchecked]
        amendments = [entry for entry in held if entry and entry.kind == AMENDMENT_KIND]
        self._erase([entry for entry in amendments if self._remote.has_entry_by(entry.id, entry.actor)])

    def _push(self, result: SyncResult) -> None:
        identity = self._identity
        if identity.may_amend and self._stubs:
            self._fill_stubs(result)  # before the amendments that restore them
        with self._memory.view() as view:
            unsent = view.stored.shareable(
                private=self._private, after=self._bookmark, also=self._waiting | self._at_home, without=self._on_hub
            )
            own = outgoing.ours_to_send(unsent, identity)
            if not identity.checks_entries:
                self._on_hub |= outgoing.held_elsewhere(view, own)
            events = outgoing.as_sent(view, own, self._on_hub)
            self._bookmark = view.stored.bookmark()
            self._at_home = {event.id for event in own} - {event.id for event in events}
            self._waiting = {event.id for event in events if outgoing.must_wait(view, event, self._on_hub, identity)}
            if not identity.may_amend:
                self._waiting.update(event.id for event in events if outgoing.needs_amendments(view, event))
            self._refused = {id: why for id, why in self._refused.items() if not view.withholds(id)}

        count_before = len(self._on_hub)
        for batch in outgoing.batches([event for event in events if event.id not in self._waiting]):
            self._push_batch(batch)
        result.pushed += len(self._on_hub) - count_before

    def _fill_stubs(self, result: SyncResult) -> None:
        """Send the text of the events that went to the hub without it, and have been restored since."""
        with self._memory.view() as view:
            textless = view.stored.stubs()
            restored = [view.stored.get(id) for id in self._stubs - textless.keys() if not view.is_forgotten(id)]
        for event in outgoing.ours_to_send(filter(None, restored), self._identity):
            self._stubs.remove(event.id)  # one try for each connection
            if (self._private or event.scope != "user") and self._remote.fill_stub(event):
                result.pushed += 1

    def _push_batch(self, batch: Sequence[Event]) -> None:
        events = {}
        private_links = {}
        for event in batch:
            sent = outgoing.for_hub(event, self._on_hub)
            if event.kind == AMENDMENT_KIND and not self._waiting.isdisjoint(outgoing.named_by(event)):
                self._waiting.add(event.id)
            elif sent is None:
                self._at_home.add(event.id)
            else:
                events[event.id] = sent
                private_links[event.id] = [id for id in event.supersedes if id not in self._on_hub]
        refused = self._remote.push(list(events.values()), private_links)
        self._refused |= refused
        self._on_hub.update(events.keys() - refused.keys())

    def _take_in(self, missing: Sequence[str], result: SyncResult) -> None:
        """Fetch entries, and carry out all purges, both here and on the hub."""
        self._finish_purges()
        if missing:
            self._pull(missing, result)
        if not self._identity.checks_entries:
            self._remote.carry_out_purges(self._summaries_after_purges())

    def _summaries_after_purges(self) -> list[Event]:
        """Our summaries as purges have left them, if a purge or a summary has come since the last time."""
        with self._memory.view() as view:
            purges = len(view.stored.purged_ids())
            is_one_refused = any(each and each.purged for each in map(view.stored.get, self._refused))
        if not purges or purges == self._purges:
            return []
        found = summaries.after_purges(self._memory, self._on_hub)
        self._purges = purges
        if is_one_refused:  # it holds only here, and must not change what others wrote
            return [each for each in found if each.actor in (None, self._identity.member)]
        return found

    def _pull(self, ids: Sequence[str], result: SyncResult) -> None:
        purge_markers: list[str] = []
        with self._memory.view(refresh=False) as view:
            stubs = view.stored.stubs()

        def readable_events() -> Iterator[Event]:
            for event in self._remote.fetch(ids):
                if event is None:
                    result.unreadable += 1
                    continue
                if event.purged:
                    purge_markers.append(event.id)
                if event.kind == "summary":
                    self._purges = 0
                genuine = self._without_forged_links(event)
                if genuine and not self._has_impostor(stubs.get(event.id)):
                    yield self._with_earlier_texts(genuine)
                else:
                    result.unreadable += 1

        merged = self._memory.merge(readable_events())
        result.pulled = merged.added
        result.unreadable += sum(reason != TOO_OLD for _, reason in merged.refused)
        if purge_markers:
            self._finish_purges()

    def _with_earlier_texts(self, event: Event) -> Event:
        if self._identity.checks_entries or FOREIGN_KEY not in event.extra:
            return event
        with self._memory.view(refresh=False) as view:
            return incoming.with_earlier_texts(view.stored, event)

    def _without_forged_links(self, event: Event) -> Event | None:
        """Whoever knows the id of a private event could put one of their own under it, and then retract or amend that.

        Where the hub checks no links, they could simply name it. An amendment that names such an id is dropped whole.
        """
        ids = outgoing.named_by(event)
        if not ids:
            return event
        with self._memory.view(refresh=False) as view:
            named = {id: view.stored.get(id) for id in ids}

        forged = {id for id, entry in named.items() if self._is_forged(event, id, entry)}
        if not forged:
            return event
        if event.kind == AMENDMENT_KIND:
            return None
        supersedes = tuple(id for id in event.supersedes if id not in forged)
        retracts = tuple(id for id in event.retracts if id not in forged)
        return replace(event, supersedes=supersedes, retracts=retracts)

    def _is_forged(self, event: Event, id: str, held: Event | None) -> bool:
        """Say whether a fetched entry has no right to name this id, which is that of `held` if it is here."""
        if self._identity.checks_entries:
            return event.actor != self._identity.member and self._has_impostor(held)
        return not self._remote.may_change(event, id, held)

    def _has_impostor(self, entry: Event | None) -> bool:
        """Say whether the hub's entry with the id of a private one here is somebody else's."""
        if entry is None or entry.scope != "user":
            return False
        authors = {entry.actor, entry.actor or self._identity.member}  # with none, it is ours or the hub's owner's
        return not any(self._remote.has_entry_by(entry.id, author) for author in authors)

    def _finish_purges(self) -> None:
        """Worked out from the files, so that a purge that was cut short is taken up again."""
        with self._memory.view() as view:
            still_here = list(filter(None, map(view.stored.get, view.stored.purged_ids())))
        shared = []
        for event in still_here:
            amended = event.cites if event.kind == AMENDMENT_KIND else ()  # it may have come later, as through git
            if not self._on_hub.isdisjoint((event.id, *amended)):
                shared.append(event)
        self._erase(shared)

    def _erase(self, events: Sequence[Event]) -> None:
        # Other agents' logs are never written, so a purge of one of their entries is as finished as it gets.
        ids = [event.id for event in events if not event.source.startswith("memory/")]
        if ids:
            with self._memory.transaction() as transaction:
                transaction.erase(ids)

    def _report(self, result: SyncResult, last_report: dict[str, Any]) -> None:
        named = dict(sorted(self._refused.items())[:_MOST_REPORTED])
        has_grown = len(self._refused) > last_report.get("waiting", 0)
        names_another = bool(named.keys() - last_report.get("refused", {}).keys())
        result.refused = dict(self._refused)
        result.newly_refused = has_grown or names_another

        waiting = len(self._refused) + len(self._waiting)
        report: dict[str, Any] = {"lastSync": times.now().isoformat(), "waiting": waiting}
        if named:
            report["refused"] = named
        if not self._identity.may_amend:
            report["notice"] = _OLD_HUB
        report |= self._remote.report()
        result.notice = report.get("notice")
        reports.write_report(self._memory.workspace, reports.HUB, report)


def sync_once(memory: Memory, url: str) -> SyncResult:
    """Connect, run one exchange and disconnect. A failure is raised, and noted for `status` too."""
    try:
        with hubs.connect(url, memory.workspace) as remote:
            return Exchange(memory, remote).run()
    except SessionMemoryError as error:
        report_error(memory.workspace, error)
        raise


def report_error(workspace: Path, error: Exception) -> None:
    """Add a failure to the last report, where `status` shows it until an exchange succeeds."""
    report = reports.read_report(workspace, reports.HUB)
    report["error"] = str(error)[:_LONGEST_ERROR]
    reports.write_report(workspace, reports.HUB, report)
