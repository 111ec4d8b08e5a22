"""A decision in a log keeps its date and its reasons."""

import pytest

from tests.journal.foreign.logs import events


def read(text):
    found = events(text, "memory/log.md")
    return [(f"{event.timestamp:%m-%d %H:%M}" if event.dated else None, event.content) for event in found]


@pytest.mark.parametrize(
    ("opener", "parts"),
    [
        ("", "\n\n## Rationale\n\n* Fast.\n\n## Implications\n\n* A fallback."),
        ("", "\n## Decision\nDo it.\n### Details\nSoon.\n## Rationale\n* Fast."),
        ("* ", "\n* Rationale: fast.\n* Reviewed by: Ana"),
        ("- ", "\n\n**Why:**\n\n- Fast\n- Small"),
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n", "\n\n---\n\n"])
def test_dated_line_and_its_parts_are_one_event(opener, parts, gap):
    text = f"{opener}[2025-03-04 10:12:00] - Use WebP{parts}{gap}{opener}[2025-03-06 16:40:00] - Queue{parts}"
    assert read(text) == [("03-04 10:12", f"Use WebP{parts}"), ("03-06 16:40", f"Queue{parts}")]


def test_every_piece_of_a_long_decision_says_what_was_decided():
    found = read("[2025-03-04 10:12] Use WebP\n## Rationale\n" + "* It is a good deal faster.\n" * 100)
    assert [(at, content[:9]) for at, content in found] == [("03-04 10:12", "Use WebP\n")] * 2


def test_context_makes_a_decision_only_in_a_decision_log():
    text = "[2025-03-04 10:12] Use WebP\n## Context\nSlow."
    assert read(text)[-1] == (None, "Context\nSlow.")
    assert read(f"# Decision Log\n{text}")[-1] == ("03-04 10:12", "Use WebP\n## Context\nSlow.")


@pytest.mark.parametrize("other", ["- Bought milk", "- [Idea] Bought milk", "## Errands\nBought milk"])
def test_decision_ends_at_what_is_no_part_of_it(other):
    decision, _ = read(f"- 2025-03-04 10:12 Use WebP\n- Rationale: fast\n{other}")
    assert decision == ("03-04 10:12", "Use WebP\n- Rationale: fast")


def test_heading_after_a_list_of_dated_bullets_belongs_to_none_of_them():
    found = read("- 2025-03-04 10:12 Use WebP\n- 2025-03-05 09:00 Queue\n## Rationale\nSpeed.")
    assert found[-1] == (None, "Rationale\nSpeed.")


@pytest.mark.parametrize(
    "form",
    [
        "- Date: {day}\n- Decision: {what}\n- Rationale: speed\n",
        "- **Decision:** {what}\n- **Date:** {day}\n- **Rationale:** speed\n",
        "**Date:** {day}\n**Decision:** {what}\n**Rationale:** speed\n",
        "## {day} - {what}\n## Context\nSpeed\n",
        "### ADR-1: {what}\n- Date: {day}\n- Decision: yes\n- Rationale: speed\n",
    ],
)
def test_decisions_in_a_row_keep_their_own_dates(form):
    first, second = read(form.format(day="2025-03-04", what="WebP") + "\n" + form.format(day="2025-03-06", what="CDN"))
    assert (first[0], second[0]) == ("03-04 00:00", "03-06 00:00")
    assert "WebP" in first[1]
    assert "CDN" in second[1]


def test_each_row_of_a_table_of_decisions_is_an_event():
    table = "| Decision | Date |\n|---|---|\n| WebP | 2025-03-04 |\n| CDN | soon |"
    assert read(table) == [
        ("03-04 00:00", "| Decision | Date |\n| WebP | 2025-03-04 |"),
        (None, "| Decision | Date |\n| CDN | soon |"),
    ]
    other = table.replace("Decision", "Task")
    assert read(other) == [(None, other)]
