"""Listing a member's namespaces into the ledger, and reading entries."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from session_memory.domain.access import Member
from session_memory.domain.event import Event
from session_memory.sync.agentcore import mapping
from session_memory.sync.agentcore.ledger import Ledger
from session_memory.sync.agentcore.mapping import Part, Version
from session_memory.sync.agentcore.namespaces import Namespaces, segment
from session_memory.sync.agentcore.outline import Outline
from session_memory.sync.agentcore.service import AT_ONCE, DeniedError, Record, Service, no_access

# A new record is reported to take a minute or two to be listed. AWS refuses a clock that is five minutes off.
LATE_SECONDS = 15 * 60
_WHOLE_LISTING_SECONDS = 24 * 60 * 60  # only a whole listing shows what was deleted, or came later still

# The ledger's notes. It also has one under the name of each place: when that was last listed, and last as a whole.
_POLLED = "polled"
_READABLE = "readable"
_DENIED = "denied"
_MEMBER = "member"
_CAN_FILTER = "canFilter"
_UNFILTERED = "unfiltered"


class Reader:
    """Reads the hub during one exchange. A *place* is a namespace, or the path of all projects.

    Attributes:
        litter: The records that a listing showed to be of no use, such as a second copy of a part.
    """

    def __init__(self, service: Service, ledger: Ledger, names: Namespaces) -> None:
        self.litter: list[Record] = []
        self._service = service
        self._ledger = ledger
        self._names = names
        self._at_hand: dict[str, Record] = {}  # by id; a listing brings the text, which the ledger must not keep

    @property
    def polled_at(self) -> float:
        """When any process of this workspace last began a poll that it finished."""
        return float(self._ledger.note(_POLLED) or 0)

    @property
    def readable(self) -> tuple[str, ...]:
        """The places that the last poll listed."""
        return tuple(self._ledger.note(_READABLE) or ())

    @property
    def denied(self) -> list[str]:
        """The places that IAM kept from the last poll."""
        return list(self._ledger.note(_DENIED) or ())

    @property
    def is_unfiltered(self) -> bool:
        """Whether the last poll cost more calls than it should, since the service did not filter by time."""
        return bool(self._ledger.note(_UNFILTERED))

    @property
    def member(self) -> Member | None:
        """This member's role and projects, if `hub add-member` has noted them."""
        noted = self._ledger.note(_MEMBER)
        return Member.of(self._names.actor, noted["role"], noted["projects"]) if noted else None

    def poll(self) -> None:
        """Bring the ledger up to date with all that this member may read."""
        began = time.time()
        names = self._names
        self._ledger.set_note(_UNFILTERED, False)
        for place in (names.own, names.shared):  # the first has the member's note
            if not self._try_to_list(place):
                raise no_access(place)
        member = self.member
        places = names.projects_of(member) if member else [names.all_projects]
        denied = [place for place in places if not self._try_to_list(place)]
        if denied == [names.all_projects]:  # then those at least that we have been let into before
            places = [each for each in self._ledger.count_by_namespace() if each.startswith(names.all_projects)]
            denied += [place for place in places if not self._try_to_list(place)]
        self._ledger.set_note(_READABLE, [names.own, names.shared, *(each for each in places if each not in denied)])
        self._ledger.set_note(_DENIED, denied)
        self._ledger.set_note(_POLLED, began)
        self._ledger.save()

    def entries(self, outlines: Sequence[Outline]) -> Iterator[Event | None]:
        """Give some entries, with None for each that cannot be read."""
        self._list_again_if_cheaper(outlines)
        for outline in outlines:
            yield self._entry(outline.version)

    def _try_to_list(self, place: str) -> bool:
        try:
            self._list(place)
        except DeniedError:
            return False
        return True

    def _list(self, place: str) -> None:
        began = time.time()
        listed_at, whole_at = self._ledger.note(place) or (0, 0)
        is_recent = listed_at <= began < whole_at + _WHOLE_LISTING_SECONDS
        # A service that does not stamp its records would match none of them, and say nothing.
        is_whole = not (is_recent and self._ledger.note(_CAN_FILTER))
        since = None if is_whole else datetime.fromtimestamp(listed_at - LATE_SECONDS, UTC)

        seen: set[str] = set()
        copies: dict[tuple[Version, int, int], str] = {}
        incomplete = set(self._ledger.incomplete())
        to_read: dict[Version, int] = {}
        for record in self._service.records(place, is_path=place == self._names.all_projects, since=since):
            if record.id in seen or not self._is_in(place, record):
                continue
            if not seen and record.is_stamped:
                self._ledger.set_note(_CAN_FILTER, True)
            seen.add(record.id)
            if mapping.NOTE_KEY in record.metadata:
                self._take_note(record)
                continue
            part = mapping.part_of(record)
            self._look_for_copy(record, part, copies)
            if self._take_part(record, part) or part.version in incomplete:
                self._at_hand[record.id] = record
                to_read[part.version] = part.order

        for version, order in to_read.items():
            if not self._ledger.outline(version) and (event := self._entry(version)):
                self._ledger.add_outline(Outline.of(event, version, order))
        if is_recent and len(seen) > AT_ONCE and (is_whole or self._service.refuses_filter):
            self._ledger.set_note(_UNFILTERED, True)
        if is_whole:
            self._drop_unseen(place, seen, began)
        self._ledger.set_note(place, [began, began if is_whole else whole_at])

    def _is_in(self, place: str, record: Record) -> bool:
        """A listing may also give the namespaces below the one that was asked for."""
        return record.namespace.startswith(place) and self._names.audience_of(record.namespace) is not None

    def _take_note(self, record: Record) -> None:
        if record.namespace != self._names.own:  # others may write anywhere else
            return
        if record.metadata[mapping.NOTE_KEY] == mapping.PROBE_NOTE:
            self.litter.append(record)
        elif record.metadata[mapping.NOTE_KEY] == mapping.MEMBER_NOTE and (found := mapping.member_in(record)):
            order, member = found
            noted = self._ledger.note(_MEMBER)
            if member.name == self._names.actor and (not noted or order > noted["order"]):
                self._ledger.set_note(_MEMBER, {"order": order, "role": member.role, "projects": [*member.projects]})

    def _look_for_copy(self, record: Record, part: Part, copies: dict[tuple[Version, int, int], str]) -> None:
        """Of two equal records, every machine keeps that with the lower id, so that no two delete each other's."""
        key = part.version, part.number, hash(record.text)
        other = copies.setdefault(key, record.id)
        if other != record.id:
            copies[key] = min(other, record.id)
            self.litter.append(record._replace(id=max(other, record.id)))

    def _take_part(self, record: Record, part: Part) -> bool:
        """Note a listed record, and say whether it is new, or has been changed by another tool."""
        known = self._ledger.record(record.id)
        if known and known.version == part.version:
            if not known.is_listed or known.missed_at:
                self._ledger.mark_listed(record.id)
            return False
        if known:
            self._ledger.remove_record(known)
        self._ledger.add_record(record.id, part, is_listed=True)
        return True

    def _drop_unseen(self, place: str, seen: set[str], began: float) -> None:
        """A record counts as lost only once it has had its time to show, and so has the marker of a purge of it."""
        gone = []
        for record in self._ledger.records_under(place):
            if record.id in seen:
                continue
            if record.missed_at is None:
                self._ledger.mark_missed(record.id, began)
            elif record.missed_at < began - LATE_SECONDS:
                gone.append(record)
        if sum(map(self._ledger.remove_record, gone)):
            self._ledger.start_epoch()

    def _entry(self, version: Version) -> Event | None:
        known = self._ledger.records_of(version)
        numbers = {each.part for each in known}
        if not known or len(numbers) < known[0].parts:
            return None
        parts = {each.part: self._at_hand[each.id] for each in known if each.id in self._at_hand}
        for each in known:
            if each.part not in parts and (record := self._service.get(version.namespace, each.id)):
                parts[each.part] = record
        if len(parts) < len(numbers) or any(mapping.part_of(each).version != version for each in parts.values()):
            return None
        event = mapping.entry_of(version, [parts[number] for number in sorted(parts)], self._names)
        return self._in_members_project(event) if event and version.is_foreign else event

    def _in_members_project(self, event: Event) -> Event:
        """Another tool's record may give its project only as the namespace spells it."""
        member = self.member
        if event.scope != "project" or member is None or event.project in member.projects:
            return event
        spelt_alike = (name for name in sorted(member.projects) if segment(name) == segment(event.project or ""))
        return replace(event, project=next(spelt_alike, event.project))

    def _list_again_if_cheaper(self, outlines: Sequence[Outline]) -> None:
        """Entries that an earlier exchange listed cost a call each, and a page of a hundred costs one too."""
        versions = {outline.version for outline in outlines}
        records = self._ledger.records_of_entries([outline.id for outline in outlines])
        lacking = {each.id: each.version for each in records if each.version in versions}
        lacking = {id: version for id, version in lacking.items() if id not in self._at_hand}
        if not lacking:
            return
        sizes = self._ledger.count_by_namespace()
        for namespace, count in Counter(version.namespace for version in lacking.values()).items():
            if count > 1 + sizes[namespace] // AT_ONCE:
                self._at_hand |= {each.id: each for each in self._service.records(namespace) if each.id in lacking}
