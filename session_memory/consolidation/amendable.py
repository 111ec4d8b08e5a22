"""Which events consolidation may amend: never against a person's choice, and never where a hub would refuse it."""

from session_memory.domain.amendment import Amendment
from session_memory.domain.event import Event
from session_memory.store.stored import StoredEntries
from session_memory.system.settings import hub_url


def needs_cues(stored: StoredEntries, event: Event) -> bool:
    """Say whether an event may be given cues: it has none, and nobody has taken them away."""
    if event.cues or not _may_correct(event):
        return False
    return not any("cues" in amendment.fields for amendment in _amendments(stored, event))


def may_be_superseded(stored: StoredEntries, event: Event) -> bool:
    """Say whether an event may be given a successor. Whoever restored one has said that it holds."""
    if not _may_correct(event):
        return False
    return not any(amendment.undoes for amendment in _amendments(stored, event))


def _may_correct(event: Event) -> bool:
    """Only the hub knows its user's name and role, so this goes by what was written here, which bears no name."""
    return event.actor is None or not hub_url()


def _amendments(stored: StoredEntries, event: Event) -> list[Amendment]:
    resting_on_it = stored.with_derived([event.id]) - {event.id}
    entries = filter(None, map(stored.get, resting_on_it))
    amendments = filter(None, map(Amendment.of, entries))
    return [amendment for amendment in amendments if stored.current_id(amendment.target) == event.id]
