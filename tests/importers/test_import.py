import base64
import random
import shutil
import sys

import pytest
from freezegun import freeze_time

from session_memory import InputError
from session_memory.importers.run import import_path
from tests.importers.samples import CLAUDE, CODEX, GRAPH, NOTE, RELEASED_IDS, SAMPLES, SERVICE, lines, said
from tests.support import ROOT, contents, holders, text_of, words

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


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
        "a tool call, its output, or thinking": 2,
        "the client's own line": 3,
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
    [
        ("a,b\n1,2", "known ones: .*Codex transcript"),
        ("", "is empty"),
        ('[\n {"type": "user"}]', "a JSON array"),
        (GRAPH.encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_cannot_be_read_says_why(take, data, message):
    with pytest.raises(InputError, match=message):
        take("file", data)


def test_a_cut_off_file_keeps_what_came_before_and_fails(run, tmp_path):
    path = tmp_path / "cut.json"
    path.write_text(SERVICE[:-5], encoding="utf-8")
    done = run("import", path, check=False)
    assert done.returncode == 1 and "cut off" in done.stderr and "Added 1" in done.stdout


def test_an_import_does_not_bring_back_what_was_purged(take, memory, workspace, tmp_path):
    take("service.json", SERVICE)
    memory.purge(memory.query("celadon")[0].event.id)
    shutil.rmtree(tmp_path / "cache")
    assert take("service.json").added == 0 and "celadon" not in text_of(workspace)


def test_another_workspace_is_refused_with_the_way_to_do_it(memory):
    with pytest.raises(InputError, match="Run `export`"):
        import_path(memory, ROOT / "workspace-example", None, lambda *_: None)


def test_files_that_were_not_read_are_named_with_one_of_each_type_first(run, tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    (folder / "kiln.md").write_text(NOTE, encoding="utf-8")
    (folder / "zebra.txt").write_text("[2026-03-04 10:12] Pruned the quince", encoding="utf-8")
    for number in range(20):
        (folder / f"{number}.png").write_bytes(b"\x89PNG")
    [line] = [line for line in run("import", folder).stdout.splitlines() if line.startswith("Not read")]
    assert line.endswith("zebra.txt and 13 more")


@pytest.mark.parametrize(
    ("today", "config", "day"),
    [("2026-03-31", {}, "2026-03-01"), ("2026-01-06", {}, None), ("2026-03-31", {"retentionDays": 0}, None)],
)
def test_the_report_says_when_entries_go_to_pruned(take, configure, today, config, day):
    configure(**config)
    with freeze_time(today):
        assert take("chat.jsonl", CLAUDE).pruned_before == day
        assert take("chat.jsonl").pruned_before is None


def test_the_command_says_where_old_entries_go(run, tmp_path):
    path = tmp_path / "old.jsonl"
    path.write_text(CLAUDE.replace("2026", "2020"), encoding="utf-8")
    assert "go to pruned/" in run("import", path).stdout


PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + random.Random(1).randbytes(150_000)
ON_ONE_LINE = base64.b64encode(PICTURE).decode()
WRAPPED = base64.encodebytes(PICTURE).decode().strip()


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        pytest.param(f"![gap](data:image/png;base64,{ON_ONE_LINE})", "![gap]([image])", id="Markdown"),
        pytest.param(f'<img src="data:image/png;base64,{WRAPPED}">', '<img src="[image]">', id="wrapped"),
        pytest.param(f"data:application/pdf;name=a.pdf;base64,{ON_ONE_LINE}", "[file]", id="another file"),
        pytest.param(f"data:image/png;base64,{ON_ONE_LINE.replace('+', '%2B')}", "[image]", id="escaped"),
        pytest.param(ON_ONE_LINE, "[image]", id="bare"),
        pytest.param(WRAPPED, "[image]", id="bare and wrapped"),
        pytest.param("Use data:image/png;base64,AAAA here", "Use data:image/png;base64,AAAA here", id="an example"),
        pytest.param("A PNG starts with iVBORw0KGgo", "A PNG starts with iVBORw0KGgo", id="a mention"),
    ],
)
def test_a_pasted_image_is_not_stored(take, stored, text, kept):
    take("chat.jsonl", lines(said("user", f"See\n{text}\nThanks", timestamp="2026-01-05")))
    take("roof.md", f"---\ntitle: Roof\ncreated: 2026-01-06\n---\nSee\n{text}\nThanks")
    assert contents(stored()) == [f"user: See\n{kept}\nThanks", f"Roof: See\n{kept}\nThanks"]
