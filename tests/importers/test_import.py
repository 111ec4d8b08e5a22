import csv
import json
import shutil
import sys

import pytest

from session_memory import InputError, Memory
from session_memory.importers.run import import_path
from session_memory.importers.source import Source
from tests.support import ROOT, contents, holders, rescan, text_of, words

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

WHEN = "2026-01-05T10:00:00Z"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def said(role, content, **more):
    return {"type": role, "uuid": json.dumps(content), "message": {"role": role, "content": content}, **more}


CLAUDE = lines(
    {"type": "file-history-snapshot", "snapshot": {}},
    said("user", "Which port?<system-reminder>noise</system-reminder>", sessionId="s1", cwd="/p/kiln", timestamp=WHEN),
    said("assistant", [{"type": "thinking", "thinking": "noise"}, {"type": "tool_use", "input": {"x": "noise"}}]),
    said("user", [{"type": "tool_result", "content": "noise"}]),
    said("assistant", [{"type": "text", "text": "8123."}]),
    said("user", "<local-command-stdout>noise</local-command-stdout>"),
    said("user", "noise 1", isMeta=True),
    said("assistant", "noise 2", isSidechain=True),
    said("user", "Port is 8123.", isCompactSummary=True),
)
CODEX = lines(
    {"timestamp": WHEN, "type": "session_meta", "payload": {"id": "s1", "cwd": "C:\\p\\kiln"}},
    {"type": "response_item", "payload": {"type": "message", "role": "user", "content": [{"text": "noise"}]}},
    {"type": "event_msg", "payload": {"type": "user_message", "message": "Which port?"}},
    *(
        {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind, "content": [block]}}}
        for kind, block in (
            ("UserMessage", {"type": "text", "text": "Which port?"}),
            ("AgentMessage", {"type": "Text", "text": "8123."}),
        )
    ),
)
GRAPH = lines(
    {"type": "entity", "name": "Kiln", "entityType": "device", "observations": ["Fires at 1240 °C"]},
    {"type": "entity", "name": "Studio", "entityType": "place", "observations": []},
    {"type": "relation", "from": "Kiln", "to": "Studio", "relationType": "stands_in"},
)
SERVICE = json.dumps(
    {
        "export_metadata": {},
        "memories": [{"content": "Glaze is celadon", "tags": "clay,art", "created_at": 1767607200.5}],
    },
    indent=2,
)
NOTE = """---
title: Kiln
permalink: notes/kiln
created: 2026-01-05
---
# Kiln
Bought used.

## Care
- [ ] Order shelves
```
- [code] not an observation
```
- [decision] Fire on Sundays #schedule
- stands_in [[Studio]]
"""
SAMPLES = {
    "chat.jsonl": (CLAUDE, ["user: Which port?", "assistant: 8123.", "Port is 8123."]),
    "rollout.jsonl": (CODEX, ["user: Which port?", "assistant: 8123."]),
    "memory.json": (GRAPH, ["Kiln: Fires at 1240 °C", "Studio: place", "Kiln stands in Studio"]),
    "service.txt": (SERVICE, ["Glaze is celadon"]),
    "kiln.md": (
        NOTE,
        [
            "Kiln: Fire on Sundays #schedule",
            "Kiln stands in Studio",
            "Kiln: Bought used.",
            "Kiln, Care: - [ ] Order shelves\n```\n- [code] not an observation\n```",
        ],
    ),
}
# Users' journals hold ids made this way. If one changes, their next import stores everything a second time.
RELEASED_IDS = {
    "chat.jsonl": {"gfn43bfy2mkx", "djd96czx9ne4", "a96zv5v3x2jf"},
    "rollout.jsonl": {"rhe0b2k8jejf", "rywmnqn26ftq"},
    "memory.json": {"9cx9j026b7qv", "1hh24pdzs5c3", "4sw1112mh4be"},
    "service.txt": {"v2z2909zjjfx"},
    "kiln.md": {"zpvdcea73sa7", "3jjcn63c5vvf", "h9kx135mtepr", "qvyz2vqjhr24"},
}


@pytest.fixture
def take(memory, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()

    def take(name=".", data=None):
        if data is not None:
            (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return import_path(memory, folder / name, None, lambda *_: None)

    return take


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_is_recognised_and_a_windows_copy_adds_nothing(take, memory, name):
    text, expected = SAMPLES[name]
    assert take(name, text).added == len(expected)
    again = take(name, "\ufeff" + text.replace("\n", "\r\n").rstrip())
    assert (again.added, again.known) == (0, len(expected))
    assert sorted(contents(memory.query())) == sorted(expected)


@pytest.mark.parametrize("name", SAMPLES)
def test_ids_stay_as_they_were_released(take, memory, name):
    text, _ = SAMPLES[name]
    take(name, text)
    assert {hit.event.id for hit in memory.query()} == RELEASED_IDS[name]


@pytest.mark.parametrize("data", [CLAUDE, CODEX])
def test_a_transcript_keeps_its_date_session_and_project(take, memory, data):
    take("t.jsonl.zst", zstd.compress(data.encode()))
    found = {(hit.event.timestamp.isoformat(), hit.event.session, hit.event.project) for hit in memory.query()}
    assert found == {("2026-01-05T10:00:00+00:00", "s1", "kiln")}


def test_what_is_skipped_is_counted_by_reason(take):
    assert take("chat.jsonl", CLAUDE + '{"cut').skipped == {
        "a tool call, its output, or thinking": 3,
        "the client's own line": 2,
        "a subagent's line": 1,
        "a line that is not a JSON object": 1,
    }


def test_a_transcript_that_grew_adds_only_the_new_turns(take):
    take("chat.jsonl", CLAUDE)
    assert take("chat.jsonl", CLAUDE + lines(said("user", "Thanks"))).added == 1


def test_undated_facts_are_in_no_recent_list(take, memory):
    take("memory.jsonl", GRAPH)
    assert memory.recent() == [] and words(memory, "1240")


def test_a_folder_may_mix_formats(take, tmp_path):
    for name, text in {"a.jsonl": CODEX, "kiln.md": NOTE, "plain.md": "Just prose", "x.csv": "a,b"}.items():
        (tmp_path / "in" / name).write_text(text, encoding="utf-8")
    report = take()
    assert report.formats == {"Codex transcript": 1, "basic-memory note": 2}
    assert (report.added, report.skipped["a file of no known format"]) == (7, 1)


def test_secrets_are_masked_and_a_long_turn_is_split(take, memory, workspace):
    token = "ghp_" + "a1B2" * 9
    report = take("chat.jsonl", lines(said("user", f"use {token}"), said("user", "word " * 50_000 + "finale")))
    assert (report.added, report.masked) == (4, 1) and holders(workspace, token) == [] and words(memory, "finale")


@pytest.mark.parametrize(
    ("data", "message"),
    [("a,b\n1,2", "known ones: .*Codex transcript"), ("", "known ones"), (GRAPH.encode("utf-16"), "not UTF-8")],
)
def test_what_cannot_be_read_says_why(take, data, message):
    with pytest.raises(InputError, match=message):
        take("file", data)


def test_a_cut_off_file_keeps_what_came_before_and_fails(run, tmp_path):
    path = tmp_path / "cut.json"
    path.write_text(SERVICE[:-5], encoding="utf-8")
    done = run("import", path, check=False)
    assert done.returncode == 1 and "cut off" in done.stderr and "Added 1" in done.stdout


def turns(start, stop):
    return lines(*(said("user", f"Turn {number}") for number in range(start, stop))).encode()


def cut_short(readable, lost):
    """Return a Zstandard frame that is cut in its second block, so that only the first can be unpacked."""
    compressor = zstd.ZstdCompressor()
    first = compressor.compress(readable, compressor.FLUSH_BLOCK)
    second = compressor.compress(lost, compressor.FLUSH_FRAME)
    return first + second[:-5]


def test_every_frame_of_a_compressed_file_is_imported(take):
    report = take("t.jsonl.zst", zstd.compress(turns(0, 3)) + zstd.compress(turns(3, 5)))
    assert (report.added, report.failures) == (5, [])


@pytest.mark.parametrize(
    "data", [b"", zstd.compress(turns(0, 3))[:-5], turns(0, 3)], ids=["empty", "cut in its only block", "not Zstandard"]
)
def test_a_compressed_file_with_nothing_to_unpack_is_refused(take, data):
    with pytest.raises(InputError, match="is not a whole Zstandard file"):
        take("t.jsonl.zst", data)


@pytest.mark.parametrize(
    ("data", "kept"),
    [
        pytest.param(cut_short(turns(0, 3), turns(3, 5)), 3, id="small"),
        pytest.param(cut_short(turns(0, 300), turns(300, 305)), 300, id="large"),
        pytest.param(cut_short(turns(0, 3).rstrip(), turns(3, 5)), 3, id="before a newline"),
        pytest.param(zstd.compress(turns(0, 3)) + zstd.compress(turns(3, 5))[:-5], 3, id="in its second frame"),
    ],
)
def test_a_compressed_file_that_is_cut_short_keeps_what_came_before_and_fails(take, data, kept):
    report = take("t.jsonl.zst", data)
    assert report.added == kept
    [failure] = report.failures
    assert failure.endswith("t.jsonl.zst is not a whole Zstandard file.")


def test_a_compressed_json_export_that_is_cut_short_keeps_what_came_before_and_fails(take):
    text = SERVICE.encode()
    report = take("service.json.zst", cut_short(text[:-5], text[-5:]))
    assert report.added == 1
    [failure] = report.failures
    assert "cut off" in failure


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


def test_an_import_does_not_bring_back_what_was_purged(take, memory, workspace, tmp_path):
    take("service.json", SERVICE)
    memory.purge(memory.query("celadon")[0].event.id)
    shutil.rmtree(tmp_path / "cache")
    assert take("service.json").added == 0 and "celadon" not in text_of(workspace)


def test_an_export_cannot_write_outside_the_topics_or_replace_one(take, memory, workspace):
    memory.write_topic("mine", "My text")
    paths = ["../out.md", "topics/../out.md", "/out.md", ".memory-config.json", "topics/mine.md"]
    files = ({"type": "file", "path": path, "text": "theirs"} for path in paths)
    report = take("all.jsonl", lines({"type": "session-memory", "format": 1}, *files))
    assert (report.added, report.skipped.total()) == (0, 5) and holders(workspace, "theirs") == []


def test_another_workspace_is_refused_with_the_way_to_do_it(memory):
    with pytest.raises(InputError, match="Run `export`"):
        import_path(memory, ROOT / "workspace-example", None, lambda *_: None)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_are_the_same_however_the_file_was_saved(tmp_path, line_end):
    path = tmp_path / "notes.csv"
    path.write_bytes('\ufeffdate,text\n2026-01-05,"Two\nlines"\n'.replace("\n", line_end).encode())
    assert list(csv.reader(Source(path).lines())) == [["date", "text"], ["2026-01-05", "Two\nlines"]]
