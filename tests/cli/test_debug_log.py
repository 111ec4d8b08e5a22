import json

import pytest

from session_memory.system.settings import cache_folder, settings_file
from tests.support import posix_only


@pytest.fixture
def damaged_cache(run, workspace):
    run("record", "Decision", "Ship on Tuesdays")
    run("index")
    (snapshot,) = cache_folder(workspace).glob("catalog-*")
    snapshot.write_bytes(b"")


def test_a_warning_is_one_line_and_the_debug_log_has_more(run, damaged_cache, tmp_path):
    log = tmp_path / "debug.log"
    done = run("query", "ship", "--json", SESSION_MEMORY_DEBUG_LOG=str(log))
    assert json.loads(done.stdout)["events"][0]["content"] == "Ship on Tuesdays"
    (line,) = done.stderr.splitlines()
    assert line.startswith("session-memory: ") and "is damaged" in line
    assert run("index", SESSION_MEMORY_DEBUG_LOG=str(log)).stderr == ""
    logged = log.read_text(encoding="utf-8")
    assert "WARNING session_memory.catalog.mapped" in logged and "DEBUG" in logged and "Tuesdays" not in logged


def test_the_users_settings_turn_it_on_for_a_hook(run, tmp_path):
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text(json.dumps({"SESSION_MEMORY_DEBUG_LOG": str(tmp_path / "debug.log")}), encoding="utf-8")
    run("hook", "claude-code", stdin="not JSON")
    logged = (tmp_path / "debug.log").read_text(encoding="utf-8")
    assert "Traceback" in logged and "JSONDecodeError" in logged


@posix_only
def test_only_its_owner_can_read_it(run, tmp_path):
    run("status", SESSION_MEMORY_DEBUG_LOG=str(tmp_path / "debug.log"))
    assert (tmp_path / "debug.log").stat().st_mode & 0o777 == 0o600


@posix_only
def test_settings_that_cannot_be_looked_at_do_not_fail_a_hook(run):
    done = run("hook", "claude-code", stdin="{}", XDG_CONFIG_HOME="/" + "x" * 5_000)
    assert done.returncode == 0


def test_a_broken_installation_does_not_fail_a_hook(run, tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError('numpy is broken')", encoding="utf-8")
    done = run("hook", "claude-code", stdin='{"hook_event_name": "SessionStart"}', PYTHONPATH=str(tmp_path))
    assert done.stderr == "session-memory: hook: numpy is broken\n"


def test_a_log_that_cannot_be_written_stops_nothing(run, tmp_path):
    done = run("record", "Action", "Tagged", SESSION_MEMORY_DEBUG_LOG=str(tmp_path / "missing/debug.log"))
    assert "Tagged" in done.stdout and "SESSION_MEMORY_DEBUG_LOG" in done.stderr and done.stderr.count("\n") == 1
