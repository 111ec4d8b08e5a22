"""Cues and amendments in an export, and what `import` makes of them."""

import itertools
import json
from datetime import date, timedelta

import pytest

from session_memory import Memory
from session_memory.importers import export
from session_memory.importers.run import import_path
from tests.importers.samples import lines
from tests.support import contents, holders, rescan


@pytest.fixture
def exported(memory, tmp_path):
    """Export the memory, or one project of it, to a new file."""
    numbers = itertools.count()

    def exported(project=None):
        path = tmp_path / f"export{next(numbers)}.jsonl"
        path.write_text(lines(*export.records(memory, project)), encoding="utf-8")
        return path

    return exported


@pytest.fixture
def copy(tmp_path):
    with Memory(tmp_path / "copy", background=False) as copy:
        yield copy


def load(memory, path):
    return import_path(memory, path, None, lambda *_: None)


def test_cues_and_amendments_come_back_and_are_counted_apart(memory, exported, copy):
    old = memory.record("Decision", "Port 1", cues=["which socket"])
    new = memory.record("Decision", "Port 2")
    memory.update(old.id, superseded_by=new.id)
    memory.forget(new.id)
    memory.update(new.id, restore=True, tags=["net"], importance=9, project="atlas", cues=["listening"])

    first, again = load(copy, exported()), load(copy, exported())
    assert [(each.added, each.amendments, each.known) for each in (first, again)] == [(3, 2, 0), (0, 0, 3)]
    was, holds = copy.read(old.id)[0], copy.read(new.id)[0]
    assert (was.cues, was.superseded_by) == (("which socket",), new.id)
    assert (holds.tags, holds.importance, holds.project, holds.cues) == (("net",), 9, "atlas", ("listening",))


@pytest.mark.parametrize("project", [None, "atlas"])
def test_a_forgotten_event_lends_no_cue_or_amendment_until_it_is_restored(memory, exported, copy, project):
    old = memory.record("Decision", "Port 1", project="atlas")
    ids = [memory.record("Decision", "Port 2", cues=["quokka"], supersedes=old.id).id]
    ids.append(memory.record("Decision", "Host A", cues=["quokka"], project="atlas").id)
    memory.update(ids, tags=["wombat"])
    memory.forget(ids)
    load(copy, exported(project))
    assert holders(copy.workspace, "quokka") == holders(copy.workspace, "wombat") == []

    memory.update(ids, restore=True)
    load(copy, exported(project))
    assert sorted(contents(copy.query())) == ["Host A", "Port 2"]
    assert {(each.cues, each.tags) for each in copy.read(ids)} == {(("quokka",), ("wombat",))}


def test_an_older_export_brings_back_no_amendment_of_a_purged_event(memory, exported):
    event = memory.record("Decision", "Port 1", cues=["quokka"])
    memory.update(event.id, tags=["quokka"])
    older = exported()
    memory.purge(event.id)
    report = load(memory, older)
    assert (report.added, report.amendments, report.known) == (0, 0, 1) and holders(memory.workspace, "quokka") == []


def test_an_amendment_is_as_old_as_its_event(memory, exported, copy):
    (copy.workspace / ".memory-config.json").write_text(json.dumps({"retentionDays": 5, "prune": "delete"}), "utf-8")
    memory.update(memory.record("Decision", "Port 1", timestamp="20d").id, cues=["quokka"])
    assert load(copy, exported()).amendments == 0 and holders(copy.workspace, "quokka") == []


def test_an_amendment_follows_a_hand_typed_entry_that_has_grown(memory, write, exported, copy):
    day = date.today() - timedelta(days=1)
    typed = f"## {day} 10:30:00\n- [Decision] Buy oak\n"
    write(f"memories/{day}.md", typed)
    rescan(memory)
    memory.update(memory.query()[0].event.id, importance=9)
    write(f"memories/{day}.md", typed + "  from the sawmill\n")
    rescan(memory)
    load(copy, exported())
    assert [(hit.event.content, hit.event.importance) for hit in copy.query()] == [("Buy oak\nfrom the sawmill", 9)]


def test_a_projects_export_follows_moves_and_names_no_other_project(memory, exported, copy):
    came = memory.record("Decision", "Came", project="borealis")
    memory.update(came.id, project="cygnus")
    memory.update(came.id, project="borealis", importance=9)
    memory.forget(came.id)
    memory.update(came.id, project="atlas", restore=True)
    left = memory.record("Decision", "quokka", project="atlas")
    memory.forget(left.id)
    memory.update(left.id, project="borealis", cues=["quokka"], restore=True)
    memory.save_session(f"- It came [{came.id}]\n- A quokka left [{left.id}]", project="atlas")

    path = exported("atlas")
    assert not any(word in path.read_text(encoding="utf-8") for word in ("borealis", "cygnus", "quokka", left.id))
    load(copy, path)
    assert [(each.project, each.importance) for each in copy.read(came.id)] == [("atlas", 9)]
    load(copy, exported())
    assert [copy.read(each.id)[0].project for each in (came, left)] == ["atlas", "borealis"]


def test_a_successor_comes_along_unless_it_is_another_projects(memory, exported, copy):
    for text, project in (("quokka", "borealis"), ("For all projects", None)):
        old = memory.record("Decision", f"Before {len(text)}", project="atlas")
        memory.update(old.id, superseded_by=memory.record("Decision", text, project=project).id)
    load(copy, exported("atlas"))
    assert contents(copy.query()) == ["For all projects"] and holders(copy.workspace, "quokka") == []


def test_a_restore_also_undoes_the_marker_for_another_projects_correction(memory, exported, copy):
    old = memory.record("Decision", "Port 1", project="atlas")
    memory.record("Decision", "Port 2", project="borealis", supersedes=old.id)
    load(copy, exported("atlas"))
    assert copy.query() == []
    memory.update(old.id, restore=True)
    load(copy, exported("atlas"))
    assert contents(copy.query()) == ["Port 1"]
