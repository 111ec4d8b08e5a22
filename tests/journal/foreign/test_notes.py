"""Which hand-written text becomes one event, and with what category and time."""

from datetime import UTC, datetime

import pytest

from session_memory.domain.event import Event
from session_memory.journal.reader import read_entries
from tests.journal.foreign.logs import DAY, MODIFIED, SEALED, events, timeline


def test_typed_entry_owns_its_heading_and_tags():
    text = "\n## 2025-06-12 08:15:30\n- [decision] Buy oak\n  not pine\n- [Tags] wood,  Shed\n\n"
    [(event, lines, *_)] = read_entries(DAY, text, MODIFIED)
    assert event == Event(
        event.id,
        datetime(2025, 6, 12, 8, 15, 30, tzinfo=UTC),
        "Decision",
        "Buy oak\nnot pine",
        f"{DAY}:2",
        ("wood", "Shed"),
    )
    assert lines == range(1, 5)


def test_category_bullets_under_one_heading_are_separate_and_own_only_their_lines():
    entries = read_entries(DAY, "## 2025-06-12 08:15\n- [Action] Sawed\n- [Idea] Sand\n- [Tags] wood", MODIFIED)
    assert [(event.category, event.content, event.tags, lines) for event, lines, *_ in entries] == [
        ("Action", "Sawed", ("wood",), range(1, 2)),
        ("Idea", "Sand", ("wood",), range(2, 3)),
    ]


@pytest.mark.parametrize("text", ["- 08:15 [Idea] Sand it", "## 08:15 [Idea] Sand it", "- **[Idea]** Sand it"])
def test_other_places_for_a_category(text):
    assert [(event.category, event.content) for event in events(text)] == [("Idea", "Sand it")]


@pytest.mark.parametrize(
    "words", ["[x] Done", "[ ] Open", "[/] Half", "[Docs](a.md) moved", "[[Shed]] roof", "[1] Ibid", "[SHED-12] Roof"]
)
def test_boxes_links_and_tickets_are_no_categories(words):
    assert [(event.category, event.content) for event in events(f"- {words}")] == [("Note", words)]


def test_section_is_one_event_and_a_subsection_takes_its_time():
    text = "# 2025-06-12\n## 09:00 Roof\nFelt laid.\n\n- Nails short\n### Next\nBuy nails.\n## Ideas\nA skylight."
    assert timeline(text) == [
        ("09:00", "Roof\nFelt laid.\n\n- Nails short"),
        ("09:00", "Next\nBuy nails."),
        ("00:00", "Ideas\nA skylight."),
    ]


def test_bullets_and_paragraphs_under_no_subject_are_separate():
    assert [event.content for event in events("# Shed\n- Felt\n  - two rolls\n- Nails\n\nIt rained\nall day.")] == [
        "Shed\nFelt\n- two rolls",
        "Nails",
        "It rained\nall day.",
    ]


def test_heading_without_text_of_its_own_is_quoted_by_all_below_it():
    assert timeline("## Shed\n### Roof\n- 09:00 Felt\n- 10:00 Nails") == [
        ("09:00", "Shed\nRoof\nFelt"),
        ("10:00", "Shed\nRoof\nNails"),
    ]


def test_empty_section_can_be_found_but_only_a_timed_one_happened():
    assert [(event.content, event.dated) for event in events("## Gratitude\n## 09:00 Rang the roofer")] == [
        ("Gratitude", False),
        ("Rang the roofer", True),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "09:00 Felt\n10:00 Nails",
        "1. 09:00 Felt\n2. 10:00 Nails",
        "> 09:00 Felt\n> 10:00 Nails",
        "- 09:00 Felt\n\t- 10:00 Nails",
        "  - 09:00 Felt\n  - 10:00 Nails",
        "09:00\n-----\nFelt\n\n10:00\n-----\nNails",
        "**09:00**\n\nFelt\n\n---\n\n**10:00**\n\nNails",
        "\ufeff## 09:00 \r\nFelt\r\n## 10:00 ##\r\nNails  ",
    ],
)
def test_layouts_of_two_timed_notes(text):
    assert timeline(text) == [("09:00", "Felt"), ("10:00", "Nails")]


def test_timed_line_keeps_the_paragraphs_after_it():
    text = "[2025-06-12 09:00] Roof.\nFelt laid.\n\nIt rained.\n\n[2025-06-13 10:00] Door."
    assert timeline(text, "memory/journal.md") == [("09:00", "Roof.\nFelt laid.\n\nIt rained."), ("10:00", "Door.")]


@pytest.mark.parametrize(
    "text", ["## 2025-06-13\n## 10:00 Door", "- 2025-06-13\n  - 10:00 Door", "2025-06-13\n10:00 Door"]
)
def test_time_takes_the_latest_day_above_it(text):
    assert events(text, "memory/shed.md")[-1].timestamp == datetime(2025, 6, 13, 10, tzinfo=UTC)


def test_time_field_dates_its_section():
    assert timeline("## Roof\n- **Time**: 2:30 PM\n- Felt laid") == [
        ("14:30", "Roof\n- **Time**: 2:30 PM\n- Felt laid")
    ]


def test_only_a_category_bullet_takes_the_time_of_the_sealed_entry_before_it():
    found = events(f"{SEALED}- [Action] Lost the key\n\nA stray remark", "RECENT_EVENTS.md")
    assert [(event.timestamp.hour, event.dated) for event in found] == [(18, True), (18, True), (0, False)]


@pytest.mark.parametrize("gap", [" ", "\n", "\n\n", "\n- "])
def test_long_text_is_cut_into_pieces_that_keep_time_and_heading(gap):
    words = [f"word{number}" for number in range(3000)]
    found = events("## 09:00 Roof\n" + gap.join(words))
    assert max(len(event.content) for event in found) < 2_600
    assert {(event.timestamp.hour, event.content[:5]) for event in found} == {(9, "Roof\n")}
    text = " ".join(event.content for event in found)
    assert [word for word in text.split() if word.startswith("word")] == words


@pytest.mark.parametrize("text", ["- [Wood] \xa0", "- [Tags] wood\n- ", "## 09:00 [Wood] Shed\n- [Action] Sawed"])
def test_bracketed_word_with_nothing_to_label_stays_text(text):
    assert "wood" in events(text)[0].content.lower()


def test_trailing_blanks_and_crlf_change_nothing():
    text = "---\ntags: [wood]\n---\n## 09:00 Roof\nFelt\n\n```\nls\n```\n- [Action] Sawed\n  twice\n- [Tags] oak\n"
    assert events(text.replace("\n", " \t\r\n")) == events(text)
