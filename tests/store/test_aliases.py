"""A stored correction, retraction or citation follows a hand-typed entry whose id has changed."""

import pytest

from session_memory import Memory
from tests.journal.foreign.logs import DAY
from tests.support import contents, rescan, text_of, words

NOTE = "## 09:00 Cellar\nThe spare key is behind the boiler.\nIt is brass.\n"
GROWN = {
    "at the end": f"{NOTE}Bring a torch.\n\nAnd boots.\n",
    "at the start": NOTE.replace("Cellar\n", "Cellar\nBring a torch.\n"),
    "in the middle": NOTE.replace("boiler.\n", "boiler.\nBring a torch.\n"),
}


@pytest.fixture
def note(memory, write):
    def note(text, name="memory/2100-03-15.md"):
        write(name, text)
        rescan(memory)
        return [hit.event for hit in memory.query("boiler", mode="keyword")]

    return note


@pytest.mark.parametrize("text", GROWN.values(), ids=GROWN)
@pytest.mark.parametrize("change", ["forget", "correct", "purge"])
def test_a_hidden_note_stays_hidden_when_it_grows(workspace, memory, note, change, text):
    (event,) = note(NOTE)
    if change == "correct":
        memory.record("Context", "The key is with the neighbour", supersedes=event.id)
    else:
        getattr(memory, change)(event.id)
    assert note(text) == []
    memory.index()
    with Memory(workspace, background=False) as from_snapshot:
        for each in (memory, from_snapshot):
            assert words(each, "boiler") == [] and each.warnings()[0].startswith("memory/2100-03-15.md:1 has grown")


def test_forgetting_the_grown_note_ends_the_warning(memory, note):
    memory.forget(note(NOTE)[0].id)
    note(GROWN["at the end"])
    memory.forget(memory.warnings()[0].split()[-1].rstrip("."))
    assert words(memory, "boiler") == [] and memory.warnings() == []


def test_other_notes_are_not_hidden_with_it(memory, note):
    memory.forget(note(NOTE)[0].id)
    later = GROWN["at the start"].replace("09:00", "10:00")
    assert len(note(f"{NOTE}\n{GROWN['at the end']}\n{later}")) == 2 and memory.warnings() == []


def test_a_statement_that_cites_the_shorter_note_falls_with_the_grown_one(memory, note):
    (short,) = note(NOTE)
    memory.write_topic("house", f"- We hide a key [{short.id}]\n- We rent")
    (grown,) = note(GROWN["at the end"])
    assert memory.warnings() == []
    memory.forget(grown.id)
    assert contents(memory.topics()) == ["- We rent"]
    memory.purge(grown.id)
    assert "We hide" not in text_of(memory.workspace)


def test_pruning_keeps_the_retraction_of_a_note_that_has_grown(memory, note, configure, write):
    (event,) = note(NOTE)
    seal = f'{{"id":"7k2m9x4qbd0e","offset":"+00:00","kind":"retraction","retracts":["{event.id}"]}}'
    write("memories/2020-01-05.md", f"## 2020-01-05 10:00:00\n- [Retraction] Forgotten\n<!-- {seal} -->\n")
    note(GROWN["at the end"])
    configure(retentionDays=1, prune="delete")
    assert memory.prune() == [] and words(memory, "boiler") == []


def test_a_grown_note_stays_corrected_in_an_export(memory, note, tmp_path):
    memory.record("Context", "The key is with the neighbour", supersedes=note(NOTE)[0].id)
    note(GROWN["at the end"])
    with memory.view() as view:
        entries = list(view.stored.journal())
    with Memory(tmp_path / "other", background=False) as other:
        other.merge(entries)
        assert words(other, "key") == ["The key is with the neighbour"]


def test_a_bullet_inside_an_entry_of_ours_stays_hidden_when_it_grows(workspace, memory, note):
    name = memory.record("Action", "Locked up").source.partition(":")[0]
    text = text_of(workspace, name).replace("<!--", "- [Idea] A key behind the boiler\n<!--")
    memory.forget(note(text, name)[0].id)
    assert note(text_of(workspace, name).replace("boiler\n", "boiler\n  and a torch\n"), name) == []


@pytest.mark.parametrize("change", ["forget", "purge"])
def test_a_note_that_is_read_differently_answers_to_its_first_id(memory, write, change):
    first_id = "1zecmhjfwn11"  # the first release took the ratio for a time
    write(DAY, "## Bleach diluted 1:20\nRinse.")
    rescan(memory)
    (event,) = memory.read(first_id)
    assert event.id != first_id and event.content == "Bleach diluted 1:20\nRinse."
    getattr(memory, change)(first_id)
    assert words(memory, "bleach") == [] and memory.warnings() == []


def test_what_the_first_release_forgot_stays_forgotten_with_no_warning(memory, write):
    seal = '{"id":"7k2m9x4qbd0e","offset":"+00:00","kind":"retraction","retracts":["1zecmhjfwn11"]}'
    write(DAY, "## Bleach diluted 1:20\nRinse.")
    write("memories/2025-06-13.md", f"## 2025-06-13 10:00:00\n- [Retraction] Forgotten\n<!-- {seal} -->\n")
    rescan(memory)
    assert words(memory, "bleach") == [] and memory.warnings() == []
