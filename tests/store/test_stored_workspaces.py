"""tests/format1 is frozen: every later release must open it as it is. The example must answer the README."""

import json
import re
import shutil

from session_memory import Memory
from session_memory.consolidation.extractive import Extractive
from session_memory.consolidation.run import consolidate
from tests.support import ROOT, contents, words


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name[0] != "."}


def test_format_1_opens_whole(workspace, new_york):
    shutil.copytree(ROOT / "tests/format1", workspace)
    expected = json.loads((ROOT / "tests/format1.json").read_text(encoding="utf-8"))
    with Memory(workspace, background=False) as memory:
        for id, fields in expected["events"].items():
            (event,) = memory.read(id)
            assert json.loads(json.dumps({name: getattr(event, name) for name in fields}, default=str)) == fields
        assert memory.read(expected["gone"]) == [] and memory.warnings() == []
        assert words(memory, "deploy") == ["Deploy on Tuesdays"]
        assert {topic.source: topic.content for topic in memory.topics()} == expected["topics"]
        assert memory.context().last_session.content == "Next: the uploader"
        assert consolidate(memory, Extractive()).entries == 0


def test_the_readmes_first_query_is_answered_and_changes_no_file(workspace, run):
    shutil.copytree(ROOT / "workspace-example", workspace)
    question = re.search(r'workspace-example query "(.+?)"', (ROOT / "README.md").read_text(encoding="utf-8"))[1]
    before, ignored = files(workspace), (workspace / ".gitignore").read_bytes()
    assert contents(json.loads(run("query", question, "--json").stdout)["events"])[0].startswith("Chose PostgreSQL")
    for command in ("index", "context", "prune", "consolidate"):
        run(command)
    assert files(workspace) == before and (workspace / ".gitignore").read_bytes() == ignored
