"""Ratios, scores and durations are no times, and times near such words still are."""

import pytest

from tests.journal.foreign.logs import timeline


@pytest.mark.parametrize(
    "heading",
    [
        "Bleach diluted 1:20 for the trays",
        "Bleach 1:20",
        "Fertiliser (1:50)",
        "Coffee brewed at 1:16",
        "1:20 bleach to water",
        "1:16 is the best ratio",
        "Slides exported in 16:10 widescreen",
        "16:10 widescreen export",
        "New monitor, 16:10",
        "Cropped to 16:10",
        "Rafters for a 10:12 roof",
        "Ran the loop in 24:30",
        "Ran the loop in 21:45",
        "Mortar mixed 3:10",
        "Gears are 4:10 on the rear axle",
        "漂白剂稀释 1:20",
    ],
)
def test_ratio_is_text(heading):
    assert timeline(f"## {heading}\nDone.") == [("00:00", f"{heading}\nDone.")]


@pytest.mark.parametrize(
    ("line", "at"),
    [
        ("## Call with the framer 9:10", "09:10"),
        ("## Lunch 12:30 with Ana", "12:30"),
        ("## Standup 9:30 ran long", "09:30"),
        ("## Call 3:30 with the bank", "03:30"),
        ("## Woke at 1:20", "01:20"),
        ("## Clocked in 8:30", "08:30"),
        ("## Stock as of 14:30", "14:30"),
        ("## Mixed the mortar 14:30", "14:30"),
        ("## Fixed the monitor at 16:10", "16:10"),
        ("## Bleach 1:20 pm", "13:20"),
        ("## Bleach 01:20", "01:20"),
        ("## Diluted 1:20 at 14:05", "14:05"),
        ("## Session 2025-06-12 1:20", "01:20"),
        ("- 1:20 Mixed the solution", "01:20"),
        ("- 1:20 went to bed", "01:20"),
        ("- 16:10 monitor alerts fired", "16:10"),
        ("## Roof\nTime: 1:20", "01:20"),
    ],
)
def test_time_is_still_a_time(line, at):
    assert timeline(line)[0][0] == at
