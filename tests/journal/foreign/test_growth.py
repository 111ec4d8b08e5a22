"""A note that has grown knows the ids that it had."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from session_memory.domain.event import derived_id
from session_memory.journal.foreign.ids import Draft, DraftIds, Setting
from session_memory.journal.reader import read_entries, read_statements
from tests.journal.foreign.logs import DAY, MODIFIED


def knows(before, after, read=read_entries):
    """Tell, for each entry after a change, whether it knows the id of the only entry before it."""
    [old] = read(DAY, before, MODIFIED)
    return [old.event.id in entry.shorter_ids for entry in read(DAY, after, MODIFIED)]


@pytest.mark.parametrize(
    "body",
    [
        "Key.\nTorch.\nOne",
        "Key.\nTorch.\nOne\n\n- Two\n- Three",
        "One\n\nTwo\nKey.\nTorch.",
        "Key.\nOne\nTorch.",
        "Key.\n\nOne\nTwo\n\nTorch.",
        "Key.\n- One\n  - Two\nTorch.",
        "Key.\nTorch. And one more.",
        "Key.\nTorch, and one more.",
    ],
)
@pytest.mark.parametrize("heading", ["## 09:00 Cellar", "## Cellar", "09:00 Cellar"])
def test_section_that_grew(heading, body):
    assert knows(f"{heading}\nKey.\nTorch.", f"{heading}\n{body}") == [True]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## 09:00 Hid the key", "## 09:00 Hid the key\nUnder the mat."),
        ("## 09:00 [Action] Hid the key", "## 09:00 [Action] Hid the key\n- [Idea] A safe"),
        ("- [Action] Hid the key", "- [Action] Hid the key\n  under the mat"),
        ("- 09:00 Hid the key", "- 09:00 Hid the key (under the mat)"),
        ("- 09:00 Hid the key", "- 09:00 Hid the key and the card"),
        ("The code is 4821.", "The code is 4821. Tell nobody."),
        ("- Hid the key", "- Cellar\n  - Hid the key"),
        ("Hid the key", "09:00 Cellar\nHid the key"),
        ("- 09:00 Use WebP", "- 09:00 Use WebP\n- Rationale: fast"),
    ],
)
def test_one_line_that_grew(before, after):
    assert knows(before, after) == [True]


def test_statement_that_grew():
    assert knows("## Key\n- Under the mat", "## Key\n- Under the mat\n  at the back\n- Lost", read_statements) == [
        True,
        False,
    ]


@pytest.mark.parametrize("between", ["### Gear", "- 10:00 Went down\n", "\n---\n"])
def test_line_that_parts_a_note(between):
    found = knows("## 09:00 Cellar\n- Key.\n- Torch.", f"## 09:00 Cellar\n- Key.\n{between}\n- Torch.")
    assert (found[0], found[-1]) == (True, True)


@pytest.mark.parametrize(
    "after", ["## 09:00 Cellar\nLamp.\nOil.", "## 10:00 Cellar\nKey.\nOil.", "## 09:00 Loft\nKey."]
)
def test_another_note_is_no_growth(after):
    assert knows("## 09:00 Cellar\nKey.", after) == [False]


@pytest.mark.parametrize("form", ["{}", "- {}", "{}\n"])
@pytest.mark.parametrize("length", [28, 32, 90])
@pytest.mark.parametrize(("place", "count"), [(0, 1), (0, 40), (9, 1), (None, 1), (None, 40)])
def test_every_piece_that_holds_the_text_of_an_earlier_piece_knows_it(form, length, place, count):
    lines = [form.format(f"old{number}x " + "word " * (9 + number % 7) + "end") for number in range(length)]
    added = [form.format(f"new{number}x " + "word " * 40 + "end") for number in range(count)]
    place = length if place is None else place
    before = read_entries(DAY, "\n".join(["## 09:00 Cellar", *lines]), MODIFIED)
    after = read_entries(DAY, "\n".join(["## 09:00 Cellar", *lines[:place], *added, *lines[place:]]), MODIFIED)
    for old in before:
        words = {word for word in old.event.content.split() if word.startswith("old")}
        holders = [entry for entry in after if words.intersection(entry.event.content.split())]
        assert {old.event.id in (entry.event.id, *entry.shorter_ids) for entry in holders} == {True}


def test_sentence_that_cuts_a_note():
    note = "## 09:00 Cellar\n" + "The key is behind the boiler.\n" * 65 + "Bring a torch."
    assert knows(note, f"{note} The light down there has been broken since the flood.") == [True, True]


def test_repeat_that_grew():
    _, old = read_entries(DAY, "- Tea\n- Tea", MODIFIED)
    _, new = read_entries(DAY, "- Tea\n- Tea\n  with Ana", MODIFIED)
    assert old.event.id in new.shorter_ids


def test_note_that_grew_knows_its_shorter_id_from_the_first_release():
    [entry] = read_entries(DAY, "## Bleach diluted 1:20\nRinse.\nTwice.", MODIFIED)
    assert "1zecmhjfwn11" in entry.shorter_ids


def test_number_of_ids_is_linear():
    assert read_entries(DAY, "- 09:00 Fed the hens", MODIFIED)[0].shorter_ids == ()
    [entry] = read_entries(DAY, "## Cellar\n" + "\n".join(f"Line {number}" for number in range(100)), MODIFIED)
    assert len(entry.shorter_ids) <= 3 * 100


@given(st.text(), st.text(), st.text() | st.text('ab \n\t\xa0\x1c\u2028"\\'))
def test_id_of_a_text_is_derived_from_its_words(place, category, text):
    setting = Setting(place, "2025-06-12", category)
    assert setting.id(text) == derived_id(place, "2025-06-12", category, text.split())


@given(st.text(), st.text(), st.lists(st.text(), min_size=4, max_size=4))
def test_id_of_a_draft_is_the_id_of_its_words(place, heading, lines):
    setting = Setting(place, "2025-06-12", "Note")
    ids = DraftIds(setting, heading, lines)
    assert ids.id(Draft(1, 3)) == derived_id(*setting, " ".join([heading, *lines[1:3]]).split())
    assert ids.id(Draft(0, 4, range(1, 3))) == derived_id(*setting, " ".join([heading, lines[0], lines[3]]).split())
