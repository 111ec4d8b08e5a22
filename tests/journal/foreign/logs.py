"""Reading a text as the tests of hand-written logs do."""

from datetime import UTC, datetime

from session_memory.domain.event import Event
from session_memory.journal.entry import format_entry
from session_memory.journal.reader import read_entries

MODIFIED = datetime(2030, 1, 1, tzinfo=UTC)
DAY = "memories/2025-06-12.md"
SEALED = format_entry(Event("0123456789ab", datetime(2025, 6, 12, 18, tzinfo=UTC), "Action", "Locked up"))


def events(text, name=DAY):
    return [entry.event for entry in read_entries(name, text, MODIFIED)]


def timeline(text, name=DAY):
    """Return the time of day and the content of each event."""
    return [(f"{event.timestamp:%H:%M}", event.content) for event in events(text, name)]
