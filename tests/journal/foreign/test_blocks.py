"""Fences, comments and torn entries hide nothing that follows them."""

import pytest

from tests.journal.foreign.logs import SEALED, events, timeline


@pytest.mark.parametrize(
    "inside", ["```md\n\n## 11:00 Not\n- 11:30 this\n```", "~~~~\n~~~\n## 11:00 Not\n~~~~", "<!--\n## 11:00 Not\n-->"]
)
def test_nothing_in_a_fence_or_comment_starts_an_entry(inside):
    assert timeline(f"## 09:00\n{inside}\nAfter") == [("09:00", f"{inside}\nAfter")]


@pytest.mark.parametrize("slip", ["```sh\n# 09:30 comment\nls", "```", "<!-- todo", "<pre>", "<details>\n<script>"])
@pytest.mark.parametrize("later", ["Nails", "```sh\npwd\n```", "```\npwd\n```", "<!-- fine -->"])
def test_whatever_is_left_open_ends_at_the_next_entry(slip, later):
    assert timeline(f"## 09:00\n{slip}\n\n## 10:00\n{later}\n") == [("09:00", slip), ("10:00", later)]


@pytest.mark.parametrize(("ending", "added"), [("", []), ("\n\n> Quoted", [("> Quoted", "8")])])
def test_paragraphs_are_the_same_beside_other_markdown(ending, added):
    text = f"# 2025-06-12\nFed the hens\nand the goat\n\n\n[gate] is oiled{ending}"
    found = [(event.content, event.source.rpartition(":")[2]) for event in events(text)]
    assert found == [("Fed the hens\nand the goat", "2"), ("[gate] is oiled", "6"), *added]


def test_torn_entry_hides_no_later_one():
    text = '## 2025-06-12 17:00:00\n- [Action] Half\n<!-- {"id":"01\n' + SEALED
    assert timeline(text) == [("17:00", 'Half\n<!-- {"id":"01'), ("18:00", "Locked up")]
