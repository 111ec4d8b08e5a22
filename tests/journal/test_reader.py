import subprocess
import sys
from datetime import UTC, datetime

import pytest

from session_memory.domain.event import Event
from session_memory.journal.entry import file_header, format_entry
from session_memory.journal.front_matter import split_front_matter
from session_memory.journal.reader import read_entries, read_statements

MODIFIED = datetime(2030, 1, 1, tzinfo=UTC)
DAY = "memories/2025-06-12.md"
SEALED = format_entry(Event("0123456789ab", datetime(2025, 6, 12, 18, tzinfo=UTC), "Action", "Locked up"))


def events(text, name=DAY):
    return [entry.event for entry in read_entries(name, text, MODIFIED)]


def timeline(text, name=DAY):
    return [(f"{event.timestamp:%H:%M}", event.content) for event in events(text, name)]


def statements(text):
    return [entry.event.content for entry in read_statements("topics/bees.md", text, MODIFIED)]


def test_typed_entry_owns_its_heading_and_tags():
    text = "\n## 2025-06-12 08:15:30\n- [decision] Buy oak\n  not pine\n- [Tags] wood,  Shed\n\n"
    [(event, lines)] = read_entries(DAY, text, MODIFIED)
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
    assert [(event.category, event.content, event.tags, lines) for event, lines in entries] == [
        ("Action", "Sawed", ("wood",), range(1, 2)),
        ("Idea", "Sand", ("wood",), range(2, 3)),
    ]


def test_each_of_several_tag_lists_is_for_the_bullets_above_it():
    text = "## 08:15\n- [Action] Sawed\n- [Tags] wood\n- [Action] Welded\n- [Tags] steel"
    assert [event.tags for event in events(text)] == [("wood",), ("steel",)]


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


@pytest.mark.parametrize(
    "inside", ["```md\n\n## 11:00 Not\n- 11:30 this\n```", "~~~~\n~~~\n## 11:00 Not\n~~~~", "<!--\n## 11:00 Not\n-->"]
)
def test_nothing_in_a_fence_or_comment_starts_an_entry(inside):
    assert timeline(f"## 09:00\n{inside}\nAfter") == [("09:00", f"{inside}\nAfter")]


@pytest.mark.parametrize("slip", ["```sh\n# 09:30 comment\nls", "```", "<!-- todo", "<pre>", "<details>\n<script>"])
@pytest.mark.parametrize("later", ["Nails", "```sh\npwd\n```", "```\npwd\n```", "<!-- fine -->"])
def test_whatever_is_left_open_ends_at_the_next_entry(slip, later):
    assert timeline(f"## 09:00\n{slip}\n\n## 10:00\n{later}\n") == [("09:00", slip), ("10:00", later)]


def test_torn_entry_hides_no_later_one():
    text = '## 2025-06-12 17:00:00\n- [Action] Half\n<!-- {"id":"01\n' + SEALED
    assert timeline(text) == [("17:00", 'Half\n<!-- {"id":"01'), ("18:00", "Locked up")]


def test_only_a_category_bullet_takes_the_time_of_the_sealed_entry_before_it():
    found = events(f"{SEALED}- [Action] Lost the key\n\nA stray remark", "RECENT_EVENTS.md")
    assert [(event.timestamp.hour, event.dated) for event in found] == [(18, True), (18, True), (0, False)]


def test_front_matter_gives_tags_to_notes_and_its_prose_can_be_found():
    found = events("---\ntags:\n  - '#wood'\n  - no\nsummary: A wet day\n---\n- Felt\n- [Action] Sawed")
    assert [(event.content, event.tags, event.dated) for event in found] == [
        ("summary: A wet day", ("wood", "no"), False),
        ("Felt", ("wood", "no"), True),
        ("Sawed", (), True),
    ]


def test_front_matter_values_stay_as_typed():
    lines = ["---", "content: no", "handler: 0123", "---", "Body"]
    assert split_front_matter(lines) == ({"content": "no", "handler": "0123"}, 4)


@pytest.mark.parametrize(
    "header",
    [
        "Just prose",
        "a: [b",
        "a: &x [1]\nb: [*x, *x]",
        "a: " + "[" * 5000,
        'a: "\\ud800"',
        "## 09:00\nRoof: done",
        "? [a]\n: b",
    ],
    ids=range(7),
)
def test_broken_front_matter_is_body(header):
    assert split_front_matter(f"---\n{header}\n---\nBody".split("\n")) == ({}, 0)


def test_id_is_pinned_because_stored_retractions_name_it():
    assert events("## 2025-06-12 08:15\n- [Action] Sawed")[0].id == "875pasqm2naq"


def test_id_survives_pruning_another_zone_and_lines_added_around_it(set_zone):
    entry = "## 2025-06-12 08:15\n- [Action] Sawed\n"
    [before] = events(entry)
    set_zone("Asia/Tokyo")
    for name in ("pruned/2025-06-12.2.md", "RECENT_EVENTS.md"):
        assert events(f"## 2025-06-12 07:00\nWoke\n\n{entry}- [Action] Sanded\n", name)[1].id == before.id


def test_equal_texts_have_different_ids():
    found = [*events("- Tea\n- Tea"), *events("- Tea", "memory/a.md"), *events("- Tea", "memory/b.md")]
    assert len({event.id for event in found}) == 4


@pytest.mark.parametrize("gap", [" ", "\n", "\n\n", "\n- "])
def test_long_text_is_cut_into_pieces_that_keep_time_and_heading(gap):
    words = [f"word{number}" for number in range(3000)]
    found = events("## 09:00 Roof\n" + gap.join(words))
    assert max(len(event.content) for event in found) < 2_600
    assert {(event.timestamp.hour, event.content[:5]) for event in found} == {(9, "Roof\n")}
    assert [word for event in found for word in event.content.split() if word.startswith("word")] == words


def test_statements_are_undated_and_quote_their_heading():
    text = "---\nname: bees\n---\n## Hives\n- 2025-06-12 10:00 Split one\n- Two left\n  - both calm"
    text += "\n\nRun:\n```\nweigh\n```"
    entries = read_statements("topics/bees.md", text, MODIFIED)
    assert [(event.content, lines) for event, lines in entries] == [
        ("Hives\n2025-06-12 10:00 Split one", range(4, 5)),
        ("Hives\nTwo left\n- both calm", range(5, 7)),
        ("Hives\nRun:\n```\nweigh\n```", range(8, 12)),
    ]
    assert {(event.timestamp, event.dated) for event, _ in entries} == {(MODIFIED, False)}


def test_markers_yield_nothing_and_nothing_reaches_across_them():
    text = "# Mine\n<!-- session-memory begin -->\n```\nOurs\n<!-- session-memory end -->\nMine too"
    assert statements(text) == ["Mine", "```\nOurs", "Mine too"]


def test_seal_in_a_topic_gives_no_id():
    assert "0123456789ab" not in [entry.event.id for entry in read_statements("topics/a.md", SEALED, MODIFIED)]


def test_statement_is_never_parted_from_its_citation():
    long = "honey " * 1000 + "[0123456789ab]"
    assert statements(f"- {long}\n- [abcdefghjkmn] Wax") == [long, "[abcdefghjkmn] Wax"]


def test_own_entries_are_read_without_the_parsers():
    text = f"{file_header(MODIFIED.date())}\n{SEALED}"
    code = (
        "import sys; from session_memory.journal.reader import read_entries as read;"
        f"print(len(read('a.md', {text!r}, None)), *{{'markdown_it', 'yaml', 'frontmatter'}} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8").stdout == "1\n"


@pytest.mark.parametrize("text", ["- [Wood] \xa0", "- [Tags] wood\n- ", "## 09:00 [Wood] Shed\n- [Action] Sawed"])
def test_bracketed_word_with_nothing_to_label_stays_text(text):
    assert "wood" in events(text)[0].content.lower()


def test_tag_lists_in_a_row_add_up_until_they_are_too_many():
    many = ", ".join(f"t{number}" for number in range(49))
    found = events(f"- [Action] Sawed\n- [Tags] a\n- [Tags] b\n- [Tags] {many}")
    assert [(event.content, event.tags) for event in found] == [("Sawed", ("a", "b")), (many, ())]


def test_trailing_blanks_and_crlf_change_nothing():
    text = "---\ntags: [wood]\n---\n## 09:00 Roof\nFelt\n\n```\nls\n```\n- [Action] Sawed\n  twice\n- [Tags] oak\n"
    assert events(text.replace("\n", " \t\r\n")) == events(text)
