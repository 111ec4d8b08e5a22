from datetime import UTC, datetime

from session_memory.domain.event import Event
from session_memory.system.redaction import redacted_event


def test_keys_that_this_version_does_not_know_are_masked_too():
    said = "DB_PASSWORD=" + "hunter2"
    extra = {"note": said, "notes": ["plain", said, 3], "count": 3}
    event = Event("7k2m9x4qbd0e", datetime(2026, 3, 15, tzinfo=UTC), "Action", "Deployed", extra=extra)
    masked = "DB_PASSWORD=[REDACTED:password]"
    assert redacted_event(event).extra == {"note": masked, "notes": ["plain", masked, 3], "count": 3}
