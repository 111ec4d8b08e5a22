"""Sending entries as records, each part once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from session_memory.domain.access import Audience, Member
from session_memory.domain.amendment import Amendment
from session_memory.domain.event import Event, targets_of
from session_memory.sync.agentcore import erasing, mapping
from session_memory.sync.agentcore.ledger import Ledger
from session_memory.sync.agentcore.namespaces import Namespaces
from session_memory.sync.agentcore.outline import Outline
from session_memory.sync.agentcore.service import DeniedError, Draft, Service
from session_memory.sync.outgoing import named_by

_NOT_TO_ORG = "scope: only an admin may write to org"
_NOT_TO_PROJECT = "project: only its members may write to it"


class _Parcel(NamedTuple):
    event: Event
    outline: Outline
    drafts: list[Draft]


class Writer:
    """Writes to the hub during one exchange. `member` is what `hub add-member` has noted, if anything."""

    def __init__(self, service: Service, ledger: Ledger, names: Namespaces, member: Member | None) -> None:
        self._service = service
        self._ledger = ledger
        self._names = names
        self._member = member

    def may_write(self, namespace: str) -> bool:
        """Say whether it is worth trying. Without a note on this member, only IAM knows."""
        return self._member is None or namespace in self._names.writable_by(self._member)

    def send(self, events: Sequence[Event]) -> dict[str, str]:
        """Send those of some entries that the hub lacks, and return by id why any were refused."""
        held = self._ledger.entries({id for event in events for id in (event.id, *named_by(event))})
        purged = erasing.purged_entries(self._ledger)
        refused = {}
        parcels = []
        for parcel in self._parcels([event for event in events if event.id not in held and event.id not in purged]):
            if reason := self._objection(parcel.event, parcel.outline.namespace, held):
                refused[parcel.event.id] = reason
            elif not erasing.falls_with(parcel.outline, purged):
                parcels.append(parcel)
        return refused | self._create(parcels)

    def outdate(self, events: Sequence[Event]) -> int:
        """Send those of some entries that outdate the hub's version of them, and count them."""
        held = self._ledger.entries([event.id for event in events])
        purged = erasing.purged_entries(self._ledger)
        parcels = []
        for parcel in self._parcels([event for event in events if event.id in held]):
            if parcel.outline.outdates(held[parcel.event.id], purged) and self.may_write(parcel.outline.namespace):
                parcels.append(parcel)
        return len(parcels) - len(self._create(parcels))

    def _parcels(self, events: Sequence[Event]) -> list[_Parcel]:
        parcels = []
        for order, event in enumerate(events, mapping.order_now()):
            version, drafts = mapping.drafts_of(event, self._names.holding(Audience.of(event)), order)
            parcels.append(_Parcel(event, Outline.of(event, version, order), drafts))
        return parcels

    def _objection(self, event: Event, namespace: str, held: Mapping[str, Outline]) -> str | None:
        """Keep to the rules that PostgreSQL enforces. That stops an agent's mistake, and nobody who means to."""
        member = self._member
        if member is None:
            return None
        if member.role == "reader":
            return "role: a reader may not write"
        if not self.may_write(namespace):
            return _NOT_TO_ORG if event.scope == "org" else _NOT_TO_PROJECT
        if member.role == "admin" or event.actor != member.name:  # a team server has checked its own members
            return None

        def is_anothers(id: str) -> bool:
            return id in held and held[id].actor != member.name and not held[id].version.is_foreign

        amendment = Amendment.of(event)
        if any(map(is_anothers, [amendment.target] if amendment else targets_of(event))):
            return "only its author or an admin may correct or forget an event"
        undone = filter(is_anothers, amendment.undoes if amendment else ())
        if any(held[id].kind == "retraction" and not held[id].purged for id in undone):
            return "restore: only an admin may restore what an admin forgot"
        return None

    def _create(self, parcels: Sequence[_Parcel]) -> dict[str, str]:
        """IAM judges a call by its namespace, so each has calls of its own."""
        by_namespace = defaultdict(list)
        for parcel in parcels:
            by_namespace[parcel.outline.namespace].append(parcel)
        refused: dict[str, str] = {}
        for namespace, some in by_namespace.items():
            try:
                refused |= self._create_in(namespace, some)
            except DeniedError:
                refused |= {parcel.event.id: f"scope: IAM denies writing to {namespace}" for parcel in some}
        return refused

    def _create_in(self, namespace: str, parcels: Sequence[_Parcel]) -> dict[str, str]:
        outlines = {parcel.event.id: parcel.outline for parcel in parcels}
        drafts = []
        for parcel in parcels:
            sent = {record.part for record in self._ledger.records_of(parcel.outline.version)}
            drafts += [draft for number, draft in enumerate(parcel.drafts, 1) if number not in sent]

        refused = {}
        for outcomes in self._service.create(namespace, drafts):
            for draft, record_id, reason in outcomes:
                part = mapping.part_described(draft.metadata, namespace)
                if record_id is None:
                    refused[part.version.entry] = reason
                    continue
                self._ledger.add_record(record_id, part, is_listed=False)
                if len({record.part for record in self._ledger.records_of(part.version)}) == part.parts:
                    self._ledger.add_outline(outlines[part.version.entry])
            self._ledger.save()
        return refused
