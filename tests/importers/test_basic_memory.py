import pytest

from tests.support import contents


@pytest.fixture
def note(take, stored):
    def note(body, header=""):
        take("hive.md", f"---\ntitle: Hive\n{header}---\n{body}\n")
        return [(event.content, event.tags) for event in stored()]

    return note


@pytest.mark.parametrize(
    ("body", "text", "tags"),
    [
        ("- [rule] Feed when\n  it is cold #food", "Hive: Feed when it is cold #food", ("rule", "food")),
        ("- [rule] Feed when\nit is cold", "Hive: Feed when it is cold", ("rule",)),
        ("1. [rule] Feed", "Hive: Feed", ("rule",)),
        ("-\t[q] Feed #a#b `see #c` #12", "Hive: Feed #a#b `see #c` #12", ("q", "a", "b")),
        ("- Feed #an\u0303o #हिन्दी.", "Hive: Feed #an\u0303o #हिन्दी.", ("an\u0303o", "हिन्दी")),
        ("- Feed #food", "Hive: Feed #food", ("food",)),
        ("- stands_in [[Orchard]]\n  (since May)", "Hive stands in Orchard (since May)", ()),
        ('- "stands in" [[Orchard]]', "Hive stands in Orchard", ()),
        ("Care\n====\nFeed", "Hive, Care: Feed", ()),
        ("## In C#\nFeed", "Hive, In C#: Feed", ()),
    ],
)
def test_a_note_is_read_as_markdown(note, body, text, tags):
    assert note(body) == [(text, tags)]


@pytest.mark.parametrize("box", [" ", "x", "X", "-", "/", ">", "?", "!", "00:04:11", "1:02.5 - 1:30", "12", "a (b)"])
def test_brackets_that_hold_no_category_stay_in_the_text(note, box):
    [(text, tags)] = note(f"- [{box}] Paint")
    assert text.endswith(f"[{box}] Paint") and tags == ()


@pytest.mark.parametrize("body", ["> - [rule] Quoted", "- [A link](https://example.org) here", "- Fixes #12"])
def test_what_only_looks_like_an_observation_is_prose(note, body):
    assert note(body) == [(f"Hive: {body}", ())]


def test_an_observation_ends_at_the_next_item_or_paragraph(note):
    found = note("- [a] One\n  - [b] Two\n    more\n\nProse")
    assert found == [("Hive: One", ("a",)), ("Hive: Two more", ("b",)), ("Hive: Prose", ())]


def test_two_observations_may_share_their_first_line(note):
    assert len(note("- [rule] Feed when\n  cold\n- [rule] Feed when\n  wet")) == 2


def test_an_observation_that_gains_a_line_replaces_its_shorter_self(note, memory):
    note("- [rule] Feed")
    note("- [rule] Feed\n  in spring")
    assert contents(memory.query()) == ["Hive: Feed in spring"]
    note("- [rule] Feed\n  in autumn")
    assert "Hive: Feed in autumn" in contents(memory.query())


def test_a_date_that_counts_from_today_leaves_a_note_undated(note, stored):
    note("Feed", "created: yesterday\n")
    assert [event.dated for event in stored()] == [False]
