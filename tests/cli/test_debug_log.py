import json

import pytest

from session_memory.system.settings import cache_folder, settings_file


@pytest.fixture
def damaged_cache(run, workspace):
    run("record", "Decision", "Ship on Tuesdays")
    run("index")
    (snapshot,) = cache_folder(workspace).glob("catalog-*")
    snapshot.write_bytes(b"")


def test_a_warning_is_one_line_and_its_traceback_goes_to_the_debug_log(run, damaged_cache, tmp_path):
    log = tmp_path / "debug.log"
    done = run("query", "ship", "--json", SESSION_MEMORY_DEBUG_LOG=str(log))
    assert json.loads(done.stdout)["events"][0]["content"] == "Ship on Tuesdays"
    (line,) = done.stderr.splitlines()
    assert line.startswith("session-memory: ") and "is damaged" in line and "EOFError" in line
    logged = log.read_text(encoding="utf-8")
    assert "WARNING session_memory.catalog.snapshot" in logged and "Traceback" in logged and "Tuesdays" not in logged


def test_the_users_settings_turn_it_on_for_a_hook(run, tmp_path):
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text(json.dumps({"SESSION_MEMORY_DEBUG_LOG": str(tmp_path / "debug.log")}), encoding="utf-8")
    run("hook", "claude-code", stdin="not JSON")
    assert "JSONDecodeError" in (tmp_path / "debug.log").read_text(encoding="utf-8")


def test_a_log_that_cannot_be_written_stops_nothing(run, tmp_path):
    done = run("record", "Action", "Tagged", SESSION_MEMORY_DEBUG_LOG=str(tmp_path / "missing/debug.log"))
    assert "Tagged" in done.stdout and "SESSION_MEMORY_DEBUG_LOG" in done.stderr and done.stderr.count("\n") == 1
