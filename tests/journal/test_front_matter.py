"""The YAML header of a file."""

import pytest

from session_memory.journal.front_matter import split_front_matter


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
