"""Deleting from the hub what was purged. Any machine that may write there does it, whenever such a record shows."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from session_memory.sync.agentcore.ledger import Known, Ledger
from session_memory.sync.agentcore.outline import Outline
from session_memory.sync.agentcore.reader import LATE_SECONDS
from session_memory.sync.agentcore.service import DeniedError, Record, Service


def purged_entries(ledger: Ledger) -> dict[str, Outline]:
    """Return the ids that were purged or fall with one, each with an outline that has its namespace and scope."""
    marked = [(id, marker) for marker in ledger.markers() for id in marker.retracts]
    held = ledger.entries({id for id, _ in marked})
    # A marker counts only in its target's namespace, or else any writer could purge anything.
    purged = {id: marker for id, marker in marked if id not in held or held[id].namespace == marker.namespace}
    newest = purged
    while newest:
        newest = {each.id: each for each in ledger.naming(newest) if each.id not in purged and falls_with(each, purged)}
        purged |= newest
    return purged


def falls_with(entry: Outline, purged: Mapping[str, Outline]) -> bool:
    """Say whether an entry rests on a purged one, or gives the reason why it was forgotten, which often repeats it."""
    has_reason = not entry.purged and not entry.is_textless
    ids = [*entry.cites, *(entry.retracts if has_reason else ())]
    sources = [purged[id] for id in ids if id in purged]
    # An entry may also cite what more people see.
    return any(each.namespace == entry.namespace or each.scope == "org" or entry.scope == "user" for each in sources)


def erase(service: Service, ledger: Ledger, litter: Sequence[Record], may_write: Callable[[str], bool]) -> int:
    """Delete the records that must go, and count those that we may delete and that are still there."""
    purged = purged_entries(ledger)
    records = ledger.records_of_entries(purged)
    doomed = [each for each in records if each.version.namespace == purged[each.version.entry].namespace]
    doomed += _outdated(ledger, purged)
    left = 0
    for record in {each.id: each for each in doomed}.values():
        if may_write(record.version.namespace) and not _delete(service, ledger, record):
            left += 1

    for each in litter:
        if may_write(each.namespace):
            with contextlib.suppress(DeniedError):
                service.delete(each.namespace, each.id)
                if known := ledger.record(each.id):
                    ledger.remove_record(known)
    return left


def _outdated(ledger: Ledger, purged: Mapping[str, Outline]) -> list[Known]:
    by_id = defaultdict(list)
    for outline in ledger.rivals():
        by_id[outline.id].append(outline)
    records = []
    for versions in by_id.values():
        for version in versions:
            if any(other.outdates(version, purged) for other in versions):
                records += ledger.records_of(version.version)
    return records


def _delete(service: Service, ledger: Ledger, record: Known) -> bool:
    try:
        was_found = service.delete(record.version.namespace, record.id)
    except DeniedError:
        return False
    is_too_new = not record.is_listed and time.time() < record.since + LATE_SECONDS
    if not was_found and is_too_new:
        return False
    ledger.remove_record(record)
    return True
