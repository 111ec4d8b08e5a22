"""Importing again what the first release imported.

`first_release/export.jsonl` is what that release exported after importing `first_release/files`. Never edit either.
"""

import json
from pathlib import Path

import pytest

from session_memory.importers.run import import_path
from tests.support import contents, words

FOLDER = Path(__file__).parent / "first_release"
RECORDS = [json.loads(line) for line in (FOLDER / "export.jsonl").read_text(encoding="utf-8").splitlines()]
TEXTS = {record["id"]: record["content"] for record in RECORDS if record["type"] == "entry"}
MISSED = ["user: Leave the schedule", "user: /plan move recipes"]


@pytest.fixture
def again(memory, stored):
    """Start from the first release's entries. Calling it imports the files, and gives the texts that are new."""
    import_path(memory, FOLDER / "export.jsonl", None, lambda *_: None)

    def again():
        before = {event.id for event in stored()}
        import_path(memory, FOLDER / "files", None, lambda *_: None)
        return [event.content for event in stored() if event.id not in before and event.kind != "retraction"]

    return again


def test_only_what_was_missed_is_added_and_only_what_was_taken_back_goes(again, memory):
    assert again() == MISSED
    assert sorted(TEXTS[id] for id in TEXTS if not memory.read(id)) == ["assistant: Cooing.", "user: Ship by pigeon"]
    assert again() == []


@pytest.mark.parametrize("id", TEXTS, ids=lambda id: TEXTS[id][:30])
def test_what_was_purged_stays_purged(again, memory, id):
    memory.purge(id)
    assert again() == MISSED


@pytest.mark.parametrize("how", ["forgotten", "corrected", "purged"])
def test_an_observation_that_is_gone_stays_gone_when_its_note_grows(again, take, memory, how):
    [id] = [id for id, text in TEXTS.items() if "syrup" in text]
    if how == "corrected":
        memory.record("Decision", "Never feed", supersedes=id)
    else:
        (memory.forget if how == "forgotten" else memory.purge)(id)
    note = (FOLDER / "files" / "hive.md").read_text(encoding="utf-8")
    take("hive.md", note.replace("Bought used.", "Bought used in May."))
    assert words(memory, "syrup") == [] and words(memory, "May")


def test_a_cut_observation_is_replaced_by_the_whole_once_its_note_changes(again, take, memory):
    note = (FOLDER / "files" / "hive.md").read_text(encoding="utf-8")
    take("hive.md", note.replace("Bought used.", "Bought used in May."))
    assert contents(memory.query("syrup", mode="exact")) == ["Hive: Feed syrup when the stores are light #feeding"]
