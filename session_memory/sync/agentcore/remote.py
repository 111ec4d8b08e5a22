"""The `Remote` for a hub in AgentCore Memory. It answers from the ledger, which each poll brings up to date."""

import contextlib
import hashlib
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from session_memory.domain import arguments, times
from session_memory.domain.access import Audience
from session_memory.domain.amendment import AMENDMENT_KIND
from session_memory.domain.event import Event
from session_memory.sync.agentcore import erasing
from session_memory.sync.agentcore.ledger import Ledger, open_ledger
from session_memory.sync.agentcore.namespaces import Namespaces
from session_memory.sync.agentcore.outline import Outline
from session_memory.sync.agentcore.reader import Reader
from session_memory.sync.agentcore.service import Service
from session_memory.sync.agentcore.writer import Writer
from session_memory.sync.remote import Identity, Listed, Listing
from session_memory.system.settings import cache_folder, setting

_POLL = "SESSION_MEMORY_HUB_POLL"
_USUAL_POLL_SECONDS = 60  # a new record takes longer than this to be listed, and each poll may cost money
_POLL_RANGE = (1, 86_400)
_LEDGER_FORMAT = 1  # raise it when the ledger's tables or `Outline` change
_KEY_CHARS = 16
_STILL_THERE = "Purged text may still be on the hub: it is too new to delete, or IAM denies that. Sync again soon."
_NO_NOTE = (
    "Projects may be missing, since the hub has no note of yours yet. "
    "If this lasts, have its owner run `session-memory hub add-member` with credentials that may write."
)
_DENIED = "IAM denies listing {}. Have the policy of `session-memory hub add-member` attached."
_UNFILTERED = f"AgentCore does not filter by time, so every poll lists everything. Raise {_POLL} to make fewer calls."


class AgentCoreRemote:
    """One member's way to the hub. sync/remote.py says what each method promises."""

    # These are there during a turn.
    _ledger: Ledger
    _reader: Reader
    _writer: Writer

    def __init__(self, service: Service, names: Namespaces, ledger_path: Path, poll_seconds: float) -> None:
        self._service = service
        self._names = names
        self._ledger_path = ledger_path
        self._poll_seconds = poll_seconds
        self._polled_at = 0.0
        self._still_there = 0

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Take the ledger, and poll unless this or another process of the workspace has just done so."""
        with open_ledger(self._ledger_path) as self._ledger:
            self._reader = Reader(self._service, self._ledger, self._names)
            if self._is_due(self._reader.polled_at):
                self._service.retries = 0
                self._reader.poll()
            self._polled_at = self._reader.polled_at
            self._writer = Writer(self._service, self._ledger, self._names, self._reader.member)
            try:
                yield
            finally:
                del self._reader  # it holds the texts that were listed

    def identify(self) -> Identity:
        """The name is what the user has set, since IAM ties no name to a record."""
        member = self._reader.member
        return Identity(
            member=self._names.actor,
            role=member.role if member else None,
            projects=self._reader.readable,
            may_amend=True,
            checks_entries=False,
            epoch=self._ledger.epoch,
        )

    def list_entries(self, cursor: str | None, *, oldest: date | None, private: bool) -> Listing:
        """List from the ledger. The cursor is a position in it."""
        ledger = self._ledger
        found = ledger.entries_after(int(cursor or 0))
        if cursor:  # records show in any order, so an amendment may have come before its target
            found |= ledger.entries({each.id for each in ledger.naming(found)})
        purged = erasing.purged_entries(ledger)
        readable = self._reader.readable

        entries = []
        unlisted = list(purged)
        for outline in sorted(found.values(), key=lambda each: each.order):
            if outline.id in purged or not outline.namespace.startswith(readable):
                unlisted.append(outline.id)
            else:
                entries.append(_listed(outline, oldest, private))
        partial = [version.entry for version in ledger.incomplete()]
        return Listing(entries, unlisted, str(ledger.last_position()), partial)

    def fetch(self, ids: Sequence[str]) -> Iterator[Event | None]:
        """Read entries, most of which the poll has brought along."""
        outlines = self._ledger.entries(ids)
        return self._reader.entries([outlines[id] for id in ids if id in outlines])

    def push(self, events: Sequence[Event], private_links: Mapping[str, Sequence[str]]) -> dict[str, str]:
        """Create the entries' records. Private links go along, since every reader checks links for itself."""
        return self._writer.send([self._signed(event) for event in events])

    def fill_stub(self, event: Event) -> bool:
        """Send the whole entry as another version, which outdates the stub."""
        return self._writer.outdate([self._signed(event)]) > 0

    def carry_out_purges(self, summaries: Sequence[Event]) -> None:
        """Send the summaries that are cleared further here, and only then delete what was purged or outdated."""
        if summaries:
            self._writer.outdate([self._signed(event) for event in summaries])
        self._still_there = erasing.erase(self._service, self._ledger, self._reader.litter, self._writer.may_write)

    def has_entry_by(self, id: str, actor: str | None) -> bool:
        """Only this member's own namespace proves an author."""
        return actor == self._names.actor and self._namespace_of(id) == self._names.own

    def may_change(self, event: Event, id: str, held: Event | None) -> bool:
        """The right to write to a namespace is the right to change what is in it."""
        names = self._names
        origin = names.holding(Audience.of(event))
        target = names.holding(Audience.of(held)) if held else self._namespace_of(id)
        if origin in (names.own, target) or target is None:
            return True
        if event.kind == AMENDMENT_KIND:
            return id not in event.cites  # it changes nothing but its target
        if id in event.retracts:
            return False
        # A correction may be for more readers than what it corrects.
        return event.actor == names.actor if target == names.own else origin == names.shared

    def report(self) -> dict[str, Any]:
        """Give the time of the last poll, since an exchange in between hears nothing new, and what is outstanding."""
        counts = {
            "unlisted": self._ledger.count_unlisted(),
            "incomplete": len(self._ledger.incomplete()),
            "erasing": self._still_there,
            "retries": self._service.retries,
        }
        report: dict[str, Any] = {name: count for name, count in counts.items() if count}
        report["lastSync"] = times.file_time(self._reader.polled_at).isoformat()
        notices = [_STILL_THERE] if self._still_there else []
        if denied := self._reader.denied:
            notices.append(_DENIED.format(denied[0]) if self._reader.member else _NO_NOTE)
        if self._reader.is_unfiltered:
            notices.append(_UNFILTERED)
        if notices:
            report["notice"] = " ".join(notices)
        return report

    def wait_for_news(self, seconds: float) -> bool:
        """AgentCore sends no word, so this says whether a poll is due."""
        time.sleep(seconds)
        return self._is_due(self._polled_at)

    def _namespace_of(self, id: str) -> str | None:
        outline = self._ledger.entries([id]).get(id)
        return outline.namespace if outline else None

    def _is_due(self, polled_at: float) -> bool:
        return not 0 <= time.time() - polled_at < self._poll_seconds

    def _signed(self, event: Event) -> Event:
        return replace(event, actor=event.actor or self._names.actor)


@contextlib.contextmanager
def open_remote(arn: str, workspace: Path, *, listen: bool) -> Iterator[AgentCoreRemote]:
    """Give a workspace's way to a memory, for the length of the block. Without `listen`, every exchange polls."""
    names = Namespaces.from_settings()
    seconds = arguments.whole_number(_POLL, setting(_POLL), _USUAL_POLL_SECONDS, *_POLL_RANGE)
    key = hashlib.sha256(f"{arn} {names.org} {names.actor}".encode()).hexdigest()[:_KEY_CHARS]
    path = cache_folder(workspace) / f"agentcore-{key}.{_LEDGER_FORMAT}.db"
    with contextlib.closing(Service(arn)) as service:
        yield AgentCoreRemote(service, names, path, seconds if listen else 0)


def _listed(outline: Outline, oldest: date | None, private: bool) -> Listed:
    """An old change is taken only with its target. Another tool's private record comes unasked, as nothing leaves."""
    links = [*outline.supersedes, *outline.retracts]
    is_private = outline.scope == "user" and not outline.version.is_foreign
    is_recent = oldest is None or outline.day >= oldest.isoformat()
    is_amendment = outline.kind == AMENDMENT_KIND
    changes: Sequence[str] = ()
    if is_amendment:
        changes = outline.cites
    elif private or not is_private or outline.kind == "retraction":
        changes = links
    return Listed(
        id=outline.id,
        wanted=not is_amendment and (is_recent or outline.purged) and (private or not is_private),
        changes=changes,
        successor=outline.successor,
        is_private=is_private,
        is_stub=outline.is_stub,
        is_unchecked=False,
        purge_marks=outline.purge_marks,
    )
