from datetime import UTC, datetime

from session_memory.domain.event import Event
from session_memory.system.redaction import redacted_event


def test_keys_that_this_version_does_not_know_are_masked_too():
    said = "DB_PASSWORD=" + "hunter2"
    extra = {"note": said, "notes": ["plain", said, 3], "count": 3}
    event = Event("7k2m9x4qbd0e", datetime(2026, 3, 15, tzinfo=UTC), "Action", "Deployed", extra=extra)
    masked = "DB_PASSWORD=[REDACTED:password]"
    assert redacted_event(event).extra == {"note": masked, "notes": ["plain", masked, 3], "count": 3}


def test_secrets_under_other_keys_are_masked_at_any_depth_and_by_their_key():
    extra = {"a": {"b": ["DB_PASSWORD=hunter2x9"]}, "password": "hunter2x9!", "token": "color-blue-500"}
    event = Event("7k2m9x4qbd0e", datetime(2026, 3, 15, tzinfo=UTC), "Action", "Deployed", extra=extra)
    assert redacted_event(event).extra == {
        "a": {"b": ["DB_PASSWORD=[REDACTED:password]"]},
        "password": "[REDACTED:password]",
        "token": "color-blue-500",
    }
