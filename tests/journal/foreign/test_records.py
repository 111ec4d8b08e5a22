"""Every section of a decision record keeps the record's title and date."""

import pytest

from tests.journal.foreign.logs import events

PARTS = "\n\n## Context\n\nPeaks.\n\n## Decision\n\nAdopt it.\n\n### Consequences\n\nMore to patch.\n"


def read(text, name="memory/adr/0007-queue.md"):
    return [(f"{event.timestamp:%m-%d}" if event.dated else None, event.content) for event in events(text, name)]


@pytest.mark.parametrize(
    "head",
    [
        "# 7. Use a queue\n\nDate: 2025-02-11\n\n## Status\n\nAccepted",
        "---\nstatus: accepted\ndate: 2025-02-11\n---\n# Use a queue",
        "---\ntitle: Use a queue\ndate: 2025-02-11\n---",
        "# Use a queue\n\n- Status: accepted\n- Deciders: Ana\n- Date: 2025-02-11\n- Tags: orders",
        "# Use a queue\n" + "* Consulted: Ana\n" * 7 + "* Date: 2025-02-11",
        "# Use a queue\n\n| Field | Value |\n|---|---|\n| **Status** | Accepted |\n| **Date** | 2025-02-11 |",
        "# Use a queue\n\n| Status | Date | Review |\n|---|---|---|\n| Accepted | 2025-02-11 | 2025-09-01 |",
        "# Use a queue\n**Status:** Accepted | **Date:** 2025-02-11",
        "# Use a queue by 2025-06-01\n> Decision date: 2025-02-11",
        "# Use a queue\n\n## Status\n\nAccepted on 11 February 2025",
        "# Use a queue\n\n## Status\n\nAccepted\n\nDate: 2025-02-11",
        "# Use a queue\n\n" + "**Consulted**: Ana\n\n" * 4 + "**Date**: 2025-02-11",
        "# Use a queue\n\n## Date\n\n2025-02-11",
        "# Use a queue\nDate: 2025-02-11\n## Rollout on 2025-06-01\nSlowly.",
    ],
)
def test_templates(head):
    found = read(head + PARTS)
    assert [day for day, _ in found[-3:]] == ["02-11"] * 3
    assert {day for day, _ in found} <= {"02-11", None}
    assert [content.count("Use a queue") for _, content in found] == [1] * len(found)


def test_parts_at_the_level_of_the_title():
    assert read("# Use a queue\nDate: 2025-02-11\n# Decision\nAdopt it.")[-1] == (
        "02-11",
        "Use a queue\nDecision\nAdopt it.",
    )


def test_own_date_overrides_the_name_of_the_file():
    found = read("# Use a queue\n- Date: 2025-02-11" + PARTS, "memory/20250101-use-a-queue.md")
    assert {day for day, _ in found} == {"02-11"}


@pytest.mark.parametrize("status", ["Superseded on 2025-06-01", "Accepted, to be reviewed on 2025-06-01"])
def test_what_happens_later_is_not_the_date(status):
    assert {day for day, _ in read(f"# Use a queue\n## Status\n{status}{PARTS}")} == {None}


def test_addition_keeps_its_own_date():
    assert read(f"# Use a queue\nDate: 2025-02-11{PARTS}## Update on 2025-07-01\nIt works.")[-1][0] == "07-01"


def test_records_in_one_file_share_nothing():
    text = "## ADR-1: Queue\nDate: 2025-02-11\n### Context\nPeaks.\n## ADR-2: CDN\nA draft.\n### Context\nPhotos."
    assert read(text)[1::2] == [("02-11", "ADR-1: Queue\nContext\nPeaks."), (None, "ADR-2: CDN\nContext\nPhotos.")]


def test_other_documents_are_no_records():
    assert read("# Shed\n| Job | Roof |\n|---|---|\n| Date | 2025-02-11 |\n## Status\nLeaks.\n## Context\nOld.")[
        -1
    ] == (None, "Context\nOld.")
