"""Dates and times as people spell them."""

from datetime import UTC, datetime

import pytest

from session_memory.journal.reader import read_entries
from tests.journal.foreign.logs import MODIFIED

DAY = "memory/2025-06-12.md"


def last(text, name=DAY):
    return read_entries(name, text, MODIFIED)[-1].event


@pytest.mark.parametrize(
    ("heading", "at"),
    [
        ("7:05 Swim", "07:05:00+00:00"),
        ("Swim 7:05", "07:05:00+00:00"),
        ("Swim at 19:05:30", "19:05:30+00:00"),
        ("[19:05] Swim", "19:05:00+00:00"),
        ("**19:05** Swim", "19:05:00+00:00"),
        ("🏊 Swim (~7:05 PM)", "19:05:00+00:00"),
        ("7:05pm: Swim", "19:05:00+00:00"),
        ("7:05\u202fp.m. Swim", "19:05:00+00:00"),
        ("7.05pm Swim", "19:05:00+00:00"),
        ("Swim, 7pm", "19:00:00+00:00"),
        ("12:10 AM Swim", "00:10:00+00:00"),
        ("12:10 PM Swim", "12:10:00+00:00"),
        ("19h05 Piscine", "19:05:00+00:00"),
        ("19.05 Uhr Schwimmen", "19:05:00+00:00"),
        ("下午7:05 游泳", "19:05:00+00:00"),
        ("游泳19：05", "19:05:00+00:00"),
        ("19時05分 水泳", "19:05:00+00:00"),
        ("09:00-10:00 Swim", "09:00:00+00:00"),
        ("09:00:00-10:00:00 Swim", "09:00:00+00:00"),
        ("Swim (2:00 – 3:30 PM)", "14:00:00+00:00"),
        ("Swim 11:00 to 1:00 pm", "11:00:00+00:00"),
        ("Swim 2-3pm", "14:00:00+00:00"),
        ("Swim 19:05Z", "19:05:00+00:00"),
        ("Swim 7:05 PM PDT", "19:05:00-07:00"),
        ("Swim 7:05 PM ET", "19:05:00-04:00"),
        ("19:05 (UTC+8) Swim", "19:05:00+08:00"),
        ("19:05 GMT+5:30 Swim", "19:05:00+05:30"),
        ("19:05 Europe/Lisbon Swim", "19:05:00+01:00"),
        ("19:05 CST Swim", "19:05:00+00:00"),
        ("2025-06-12T19:05:30.250-03:00", "19:05:30-03:00"),
        ("2025-06-12T19:05-03:00", "19:05:00-03:00"),
        ("2025-06-12 19:05:30 -0300", "19:05:30-03:00"),
        ("1:1 with the coach at 15:20", "15:20:00+00:00"),
        ("Call with John 3:16", "03:16:00+00:00"),
        ("John 14:30", "00:00:00+00:00"),
    ],
)
def test_time_anywhere_in_a_heading(heading, at):
    assert last(f"## {heading}\nTwenty lengths.").timestamp.isoformat() == f"2025-06-12T{at}"


@pytest.mark.parametrize(
    "words",
    [
        "1:1 with the coach",
        "3:2 ratio",
        "16:10 aspect ratio",
        "1:50 scale model",
        "Diluted at a ratio of 1:20",
        "John 3:16",
        "Reading Psalm 23:10",
        "localhost:8080 is down",
        "Proxy 10.0.0.12:22",
        "Mapped 22:2222",
        "Error in main.py:12:34",
        "MAC 00:11:22:33:44:55",
        "25:61 on the clock",
        "1h30 of scales",
        "3 amplifiers",
        "Version 12.30",
    ],
)
@pytest.mark.parametrize("form", ["## {}\nMore.", "- {}"])
def test_what_only_looks_like_a_time_is_text(form, words):
    event = last(form.format(words))
    assert event.timestamp == datetime(2025, 6, 12, tzinfo=UTC)
    assert event.content.startswith(words)


@pytest.mark.parametrize(
    ("line", "content"),
    [
        ("- 16:45 Oiled the gate", "Oiled the gate"),
        ("- 16:45: oiled the gate", "oiled the gate"),
        ("* [16:45] oiled the gate", "oiled the gate"),
        ("+ (4:45 pm) Oiled the gate", "Oiled the gate"),
        ("- **16:45** — Oiled the gate", "Oiled the gate"),
        ("- **16:45:** Oiled the gate", "Oiled the gate"),
        ("- **[16:45 UTC]** Oiled the gate", "Oiled the gate"),
        ("- `16:45` | Oiled the gate", "Oiled the gate"),
        ("- 16:45 **Oiled** the gate", "**Oiled** the gate"),
        ("3. 16:45 Oiled the gate", "Oiled the gate"),
        ("> 16:45 Oiled the gate", "Oiled the gate"),
        ("16:45 - Oiled the gate", "Oiled the gate"),
        ("- ### 16:45 Oiled the gate", "Oiled the gate"),
        ("[2025-06-12 04:45:00 PM] Oiled the gate", "Oiled the gate"),
        ("- **16:45 Gate** oiled", "**16:45 Gate** oiled"),
        ("- 16:45-17:00 Oiled the gate", "16:45-17:00 Oiled the gate"),
        ("- 16:45 is too late", "16:45 is too late"),
        ("- ❌ 16:45 Oiling", "❌ 16:45 Oiling"),
        ("- [x] 16:45 Oil the gate", "[x] 16:45 Oil the gate"),
        ("- DONE 16:45 Oil the gate", "DONE 16:45 Oil the gate"),
    ],
)
def test_time_that_opens_a_line_leaves_the_text_only_where_nothing_breaks(line, content):
    event = last(line)
    assert (event.timestamp, event.content) == (datetime(2025, 6, 12, 16, 45, tzinfo=UTC), content)


@pytest.mark.parametrize(
    "heading",
    [
        "## 2024-08-23",
        "## 2024/8/23 (Fri)",
        "## [[2024-08-23]]",
        "## Friday, August 23rd, 2024",
        "## Aug. 23 2024",
        "## 23 August 2024",
        "## 23\xa0August\xa02024",
        "## 23-Aug-2024",
        "## 23. August 2024",
        "## 23 de agosto de 2024",
        "## 23.08.2024",
        "## 08/23/2024",
        "## 23/08/2024",
        "## 2024年8月23日",
        "## 2024년 8월 23일",
        "## [1.4.0] - 2024-08-23\n### Fixed",
        "# August 2024\n## Aug 23",
        "2024-08-23\n==========",
        "**August 23, 2024**",
        "2024-08-23",
        "<h2>2024-08-23</h2>",
        "# Gate\n**Date:** 2024-08-23\n## Work",
        "---\ndate: 2024-08-23\n---",
        "---\ncreated: 2020-01-01\n---\n## Repair 2024-08-23",
        "---\ntitle: a: b\ndate: 2024-08-23\n---\n## Work",
    ],
)
def test_spellings_of_a_date(heading):
    event = last(f"{heading}\n- Oiled the gate", "memory/garden.md")
    assert (event.timestamp, event.dated) == (datetime(2024, 8, 23, tzinfo=UTC), True)


@pytest.mark.parametrize("heading", ["03/04/2024", "2024-02-30", "10:30 Gate", "March 3"])
def test_what_makes_no_certain_date_stays_in_the_text(heading):
    event = last(f"## {heading}\nOiled.", "memory/garden.md")
    assert (event.timestamp, event.dated, event.content) == (MODIFIED, False, f"{heading}\nOiled.")


@pytest.mark.parametrize(
    ("name", "at"),
    [
        ("2024-08-23-gate.md", "00:00"),
        ("2024_08_23.md", "00:00"),
        ("20240823.md", "00:00"),
        ("2024/08/23.md", "00:00"),
        ("2024/08-23.md", "00:00"),
        ("2024-08-23/gate.md", "00:00"),
        ("2020-01-01/2024-08-23.md", "00:00"),
        ("2024-08-23.12.md", "00:00"),
        ("Aug 23rd, 2024.md", "00:00"),
        ("2024-08-23-1645.md", "16:45"),
        ("202408231645.md", "16:45"),
    ],
)
def test_date_from_the_path(name, at):
    assert last("Oiled the gate", f"memory/{name}").timestamp.isoformat() == f"2024-08-23T{at}:00+00:00"


@pytest.mark.parametrize(
    "text",
    [
        "## Plan for 2025-07-01\nPaint.",
        "## Review of the 2024-11-02 flood\nPaint.",
        "## Dentist on 2025-07-01 10:00\nBring the card.",
        "- 2025-07-01: the lease ends",
        "- Meet at 10:30 tomorrow",
        "We agreed to meet at\n10:30 by the gate.",
        "| when | what |\n|---|---|\n| 10:30 | opening |",
    ],
)
def test_date_or_time_that_is_only_mentioned_dates_nothing(text):
    assert last(text).timestamp == datetime(2025, 6, 12, tzinfo=UTC)


def test_time_without_a_zone_is_local(new_york):
    assert last("- 16:45 Oiled the gate").timestamp.isoformat() == "2025-06-12T16:45:00-04:00"
