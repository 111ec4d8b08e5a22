"""Odd characters read like plain ones."""

import pytest

from tests.journal.foreign.logs import events, timeline

LOG = """---
date: 12 June 2025
tags: wood shed
---
## 2:00 – 3:30 PM Tasting
Good.
\x20
## 9:15 AM Mixer
- [Code review] Wobbles
- 10:00 Fixed
"""


@pytest.mark.parametrize("space", "\xa0\u202f\u2009\u2003\u2007\u3000")
def test_odd_space_reads_like_a_plain_one(space):
    assert events(LOG.replace(" ", space), "memory/a.md") == events(LOG, "memory/a.md")


@pytest.mark.parametrize("sign", "\u200b\ufeff\u2060\u200e")
def test_sign_of_no_width_hides_no_heading(sign):
    assert timeline(f"## 09:00\nFelt\n{sign}## {sign}10:00\nNails") == [("09:00", "Felt"), ("10:00", "Nails")]


def test_sign_of_no_width_between_words_is_kept():
    assert events("ไป\u200bตลาด")[0].content == "ไป\u200bตลาด"


def test_accent_that_is_stored_apart_is_joined_to_its_letter():
    [event] = events("## 3. Ma\u0308rz 2025\n- [Ide\u0301e] Cafe\u0301", "memory/a.md")
    assert (f"{event.timestamp:%m-%d}", event.category, event.content) == ("03-03", "Id\xe9e", "Caf\xe9")


def test_colour_codes_of_a_terminal_are_left_out():
    assert timeline("- \x1b[1;32m09:00 Build passed\x1b[0m\0") == [("09:00", "Build passed")]
