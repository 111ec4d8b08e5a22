import json
import subprocess
from dataclasses import replace

import pytest

from session_memory import Memory
from session_memory.importers import export
from session_memory.importers.run import import_path
from session_memory.importers.source import Source
from tests.importers.samples import lines
from tests.support import contents, holders, rescan, text_of


def test_export_then_import_restores_the_memory(memory, run, write, tmp_path):
    old = memory.record("Decision", "Port 8443\n\n## \x1b\u202e", tags="api", importance=8, project="p", scope="org")
    new = memory.record("Decision", "Port 9443", supersedes=old.id)
    gone = memory.record("Context", "forgottenword")
    memory.save_session("Halfway", messages=[{"role": "user", "content": "Hello"}])
    write("MEMORY.md", "My own line\n")
    write("memory/notes.md", "Another agent's note\n")
    rescan(memory)
    memory.write_topic("ports", f"- Ask first [{new.id}]\n- forgottenword [{gone.id}]", description="Ports")
    memory.forget(gone.id, reason="forgottenword is wrong")
    exported = run("export").stdout
    path = tmp_path / "all.jsonl"
    path.write_text(exported, encoding="utf-8")
    assert "forgottenword" not in exported

    def view(memory):
        events = [hit.event for hit in memory.query()] + memory.read(old.id)
        fields = ("id", "content", "tags", "importance", "kind", "project", "scope", "supersedes", "superseded_by")
        return sorted([getattr(each, name) for name in fields] for each in events), memory.topics(), memory.overview()

    with Memory(tmp_path / "copy", background=False) as copy:
        assert import_path(copy, path, None, lambda *_: None).added
        assert import_path(copy, path, None, lambda *_: None).added == 0
        assert view(copy) == view(memory) and copy.read(old.id)[0].timestamp == old.timestamp


def test_an_export_cannot_write_outside_the_topics_or_replace_one(take, memory, workspace):
    memory.write_topic("mine", "My text")
    paths = ["../out.md", "topics/../out.md", "/out.md", ".memory-config.json", "topics/mine.md"]
    files = ({"type": "file", "path": path, "text": "theirs"} for path in paths)
    report = take("all.jsonl", lines({"type": "session-memory", "format": 1}, *files))
    assert (report.added, report.skipped.total()) == (0, 5) and holders(workspace, "theirs") == []


def records_of(run, *arguments):
    return [json.loads(line) for line in run(*arguments).stdout.splitlines()]


@pytest.fixture
def copy_of_atlas(run, tmp_path):
    """Export the project atlas, and give the text of the export and a workspace that has imported it."""
    with Memory(tmp_path / "copy", background=False) as copy:

        def copy_of_atlas():
            path = tmp_path / "atlas.jsonl"
            path.write_text(run("export", "--project", "atlas").stdout, encoding="utf-8")
            assert not import_path(copy, path, None, lambda *_: None).skipped
            return path.read_text(encoding="utf-8"), copy

        yield copy_of_atlas


def test_an_export_of_one_project_holds_no_other_text(memory, write, copy_of_atlas):
    ours = memory.record("Decision", "Maps are vector", project="atlas")
    theirs = memory.record("Decision", "borealis is secret", project="borealis")
    memory.record("User", "borealis is my favourite")
    memory.save_session(f"- Chose [{ours.id}]\n- borealis too [{theirs.id}]", project="atlas")
    memory.write_topic("maps", "- First draft", project="atlas")
    memory.write_topic("maps", f"- Vector [{ours.id}]\n- Like borealis [{theirs.id}]", project="atlas")
    memory.write_topic("whole", "All of borealis", description="borealis", cites=theirs.id, project="atlas")
    memory.write_topic("whole", "Again borealis", cites=theirs.id, project="atlas")
    memory.write_topic("borealis", "First", project="borealis")
    memory.write_topic("borealis", "Second", project="borealis")
    memory.write_topic("mixed", "Both atlas and borealis")
    write("topics/projects/atlas/team.md", "We meet on Mondays\n")
    write("topics/projects/borealis/team.md", "---\nproject: atlas\n---\nborealis meets on Fridays\n")
    write("MEMORY.md", "borealis pays\n")

    text, copy = copy_of_atlas()
    assert "borealis" not in text and "First draft" in text
    assert contents(copy.read(ours.id)) == ["Maps are vector"]
    assert {topic.name: topic.content for topic in copy.topics()} == {
        "maps": f"- Vector [{ours.id}]",
        "team": "We meet on Mondays",
        "whole": "",
    }


def test_what_is_gone_from_a_project_stays_gone_in_its_export(memory, copy_of_atlas):
    names = ("corrected", "forgotten", "purged", "moved", "erased")
    old = {name: memory.record("Decision", f"Old {name}", project="atlas") for name in names}
    memory.record("Decision", "New", supersedes=old["corrected"].id)
    memory.forget(old["forgotten"].id)
    memory.purge(old["purged"].id)
    moved = memory.record("Decision", "Now borealis", supersedes=old["moved"].id, project="borealis")
    memory.purge(memory.record("Decision", "Oops", supersedes=old["erased"].id, project="borealis").id)

    text, copy = copy_of_atlas()
    assert "borealis" not in text and "Old forgotten" not in text
    copy.merge(old.values())  # as an older export would bring them
    assert contents(copy.query()) == ["New"] and "Old purged" not in text_of(copy.workspace)
    assert copy.merge([moved]).added == 1


def test_a_correction_with_no_project_comes_along_with_its_own_correction(memory, copy_of_atlas):
    first = memory.record("Decision", "Port 1", project="atlas")
    second = replace(first, id="0" * 12, content="Port 2", project=None, supersedes=(first.id,))
    memory.merge([second, replace(second, id="1" * 12, content="Port 3", supersedes=(second.id,))])
    _, copy = copy_of_atlas()
    assert contents(copy.query()) == ["Port 3"]


def test_only_a_project_that_is_named_narrows_an_export(memory, run, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for project in (tmp_path.name, "borealis"):
        memory.record("Decision", "A plan", project=project)

    def projects(*arguments):
        return {record["project"] for record in records_of(run, *arguments) if record["type"] == "entry"}

    assert projects("export") == projects("export", "--project", "*") == {tmp_path.name, "borealis"}
    assert projects("--project", "borealis", "export") == {"borealis"}
    assert "nothing belongs to the project" in run("export", "--project", "boreal").stderr


def test_an_entry_is_handed_over_with_its_own_offset(tmp_path):
    entry = {"id": "0" * 12, "timestamp": "2026-01-05T23:30:00+05:30", "category": "Action", "content": "Late"}
    path = tmp_path / "all.jsonl"
    path.write_text(lines({"type": "entry", **entry}), encoding="utf-8")
    [event] = export.read(Source(path))
    assert event.timestamp.isoformat() == "2026-01-05T23:30:00+05:30"
