import json
import os
import subprocess

import pytest

from tests.support import COMMAND, contents

TERMINAL = {"TTY_COMPATIBLE": "1", "TERM": "xterm-256color", "COLUMNS": "200"}


def test_a_person_records_corrects_and_forgets(run):
    old = json.loads(run("record", "decision", "-", "--tag", "ops", "--json", stdin="\ufeffShip on Monday\r\n").stdout)
    assert old["event"]["content"] == "Ship on Monday"
    new = json.loads(run("record", "Decision", "Ship on Friday", "--supersedes", old["event"]["id"], "--json").stdout)
    assert contents(json.loads(run("query", "ship", "--json").stdout)["events"]) == ["Ship on Friday"]
    run("forget", new["event"]["id"])
    assert run("recent").stdout == "Nothing found.\n" and run("status").stdout.split()[:2] == ["events", "0"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("record", "Mood", "x"),
        ("query", "--since", "soon"),
        ("log", "03/04/2026"),
        ("import", "missing"),
        ("sync",),
        ("x",),
    ],
)
def test_an_error_is_one_line(run, arguments):
    done = run(*arguments, check=False)
    assert done.returncode and done.stdout == "" and done.stderr.count("\n") == 1


def test_the_workspace_may_come_from_a_config_file_or_follow_the_command(tmp_path, home):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/config.json").write_text('{"workspace": "notes"}', encoding="utf-8")
    for options in (["--config", "sub/config.json"], ["--workspace", "~/mine"], []):
        subprocess.run([*COMMAND, "record", "Action", "x", *options], check=True, capture_output=True)
    assert all(
        (each / "memories").is_dir() for each in (tmp_path / "sub/notes", home / "mine", home / ".session-memory")
    )


def test_log_shows_one_day_oldest_first_with_its_source(run, memory, configure):
    configure(retentionDays=0)
    memory.record("Action", "Later", timestamp="2026-03-15T15:00")
    event = memory.record("Decision", "Earlier\nand more", tags="ops", timestamp="2026-03-15T09:30")
    memory.record("Action", "Next day", timestamp="2026-03-16T09:00")
    assert run("log", "2026-03-15", "--tag", "ops").stdout.splitlines() == [
        "Sunday 2026-03-15",
        "09:30  Decision  Earlier",
        "                 and more",
        f"                 {event.id}  #ops  {os.path.join('workspace', 'memories', '2026-03-15.md')}:10",
    ]
    since = json.loads(run("log", "--since", "2026-03-15", "--json").stdout)["events"]
    assert contents(since) == ["Earlier\nand more", "Later", "Next day"]


def test_log_marks_a_replaced_event_for_a_reader_and_hides_it_from_a_program(run, memory):
    old = memory.record("Decision", "Thursdays", timestamp="2026-03-15T09:30", status="open")
    new = memory.record("Decision", "Mondays", supersedes=old.id)
    lines = run("log", "2026-03-15").stdout.splitlines()
    assert lines[1:3] == ["09:30  Decision  (replaced) Thursdays", "                 Now: Mondays"]
    assert f"supersededBy {new.id}" in lines[3]
    assert json.loads(run("log", "2026-03-15", "--json").stdout)["events"] == []
    assert "Thursdays" not in run("log", "--status", "open").stdout


def test_an_entry_with_no_time_is_printed_with_none(run, write):
    write("memory/2026-03-15.md", "- Oiled the gate\n")
    write("memory/ideas.md", "Paint the fence\n")
    assert run("log", "2026-03-15").stdout.splitlines()[1] == "       Note      Oiled the gate"
    assert run("query", "gate").stdout.startswith("2026-03-15        Note      Oiled the gate")
    assert run("query", "fence").stdout.startswith("undated           Note      Paint the fence")
    assert "\nUndated\n       Note      Paint the fence" in run("query").stdout


def test_log_follows(memory, start):
    memory.record("Action", "First", session="s")
    log = start("log", "--follow", "--json", "--session", "s")
    assert contents(json.loads(log.stdout.readline())["events"]) == ["First"]
    memory.record("Action", "Second", session="s")
    assert contents(json.loads(log.stdout.readline())["events"]) == ["Second"]


def test_a_terminal_gets_colour_highlights_and_links_unless_no_color_is_set(run, memory):
    memory.record("Decision", "We deploy on Tuesdays")
    shown = run("query", "deploying", **TERMINAL).stdout
    assert "\x1b[1;35mDecision" in shown and "\x1b[1;4mdeploy\x1b[0m" in shown and ";file://" in shown
    assert "\x1b" not in run("query", "deploying", NO_COLOR="1", **TERMINAL).stdout + run("query", "deploying").stdout


@pytest.mark.parametrize(
    "command", [("log",), ("recent",), ("query", "red"), ("context",), ("export",), ("log", "--json")]
)
def test_recorded_text_cannot_drive_the_terminal(run, memory, command):
    memory.record("Action", "[red]x[/red] \x1b]0;title\x07 \x9b2J")
    shown = run(*command, NO_COLOR="1", **TERMINAL).stdout
    assert "[red]x[/red]" in shown and not set(shown) & set("\x1b\x07\x9b")


def test_the_shell_completes_commands(run):
    env = {"_SESSION_MEMORY_COMPLETE": "bash_complete", "COMP_WORDS": "session-memory con", "COMP_CWORD": "1"}
    assert run(**env).stdout.split() == ["plain,context", "plain,consolidate"]
