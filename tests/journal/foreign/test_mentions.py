"""A date that is only mentioned dates nothing."""

import pytest

from tests.journal.foreign.logs import events


def times(text, name):
    return [f"{event.timestamp:%m-%d %H:%M}" if event.dated else None for event in events(text, name)]


@pytest.mark.parametrize(
    ("heading", "at"),
    [
        ("14:00 Review of the 2025-02-09 blackout", "14:00"),
        ("14:00 Booked the inspector for 2025-08-04", "14:00"),
        ("14:00 Booked the inspector for June 13", "14:00"),
        ("14:00 Postmortem: 2025-02-09", "14:00"),
        ("14:00 - 2025-02-09 blackout", "14:00"),
        ("Review of the 2025-02-09 blackout (14:00)", "14:00"),
        ("Review of the 2025-02-09 03:00 blackout", "00:00"),
        ("Dentist on 2025-06-13 10:00", "00:00"),
    ],
)
def test_mention_in_a_days_log_moves_neither_its_entry_nor_the_next(heading, at):
    text = f"## {heading}\nDone.\n## 16:30 Stock\nNine crates."
    assert times(text, "memory/2025-06-12.md") == [f"06-12 {at}", "06-12 16:30"]
    assert events(text)[0].content.endswith(heading.removeprefix("14:00 ") + "\nDone.")


@pytest.mark.parametrize(
    "text",
    [
        "## Review of the 2025-02-09 blackout\nA fuse.",
        "## Taxes due 2025-08-04\nAsk Ana.",
        "## Launch moved to August 4, 2025\nTell Ana.",
        "## 14:00 Booked the inspector for 2025-08-04\nDone.",
        "- 2025-08-04 is the deadline",
        "---\ntitle: Finish by 2025-08-04\n---\nPaint.",
    ],
)
def test_mention_gives_no_date_to_an_undated_file(text):
    assert set(times(text, "memory/shed.md")) == {None}


def test_appointment_in_a_field_stays_with_its_entry():
    assert times("## 14:00 Inspector\n- When: 2025-08-04 10:00", "memory/2025-06-12.md") == ["06-12 14:00"]


@pytest.mark.parametrize(
    ("heading", "name", "at"),
    [
        ("Notes for 2025-06-10", "shed", "06-10 00:00"),
        ("Meeting on 2025-06-10 at 14:00", "shed", "06-10 14:00"),
        ("14:00 Standup (2025-06-10)", "shed", "06-10 14:00"),
        ("Session 2025-06-10 14:00", "2025-06-12", "06-10 14:00"),
        ("14:00, 2025-06-10 Standup", "2025-06-12", "06-10 14:00"),
        ("00:30 Late fix (2025-06-13)", "2025-06-12", "06-13 00:30"),
    ],
)
def test_day_of_writing_is_no_mention(heading, name, at):
    assert times(f"## {heading}\nDone.", f"memory/{name}.md") == [at]
