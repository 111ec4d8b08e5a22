"""Which notes a list of tags is for."""

from tests.journal.foreign.logs import events


def test_each_of_several_tag_lists_is_for_the_bullets_above_it():
    text = "## 08:15\n- [Action] Sawed\n- [Tags] wood\n- [Action] Welded\n- [Tags] steel"
    assert [event.tags for event in events(text)] == [("wood",), ("steel",)]


def test_front_matter_gives_tags_to_notes_and_its_prose_can_be_found():
    found = events("---\ntags:\n  - '#wood'\n  - no\nsummary: A wet day\n---\n- Felt\n- [Action] Sawed")
    assert [(event.content, event.tags, event.dated) for event in found] == [
        ("summary: A wet day", ("wood", "no"), False),
        ("Felt", ("wood", "no"), True),
        ("Sawed", (), True),
    ]


def test_tag_lists_in_a_row_add_up_until_they_are_too_many():
    many = ", ".join(f"t{number}" for number in range(49))
    found = events(f"- [Action] Sawed\n- [Tags] a\n- [Tags] b\n- [Tags] {many}")
    assert [(event.content, event.tags) for event in found] == [("Sawed", ("a", "b")), (many, ())]
