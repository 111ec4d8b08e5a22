import os
import plistlib

import pytest

from session_memory.clients.service import installed_service, service_for

CURSOR = ("--client", "cursor", "--yes")


@pytest.fixture
def daemon(cli, workspace):
    return lambda action, **options: cli("daemon", "--workspace", workspace, action, **options)


def test_the_life_of_a_systemd_unit(daemon, stand_in, workspace):
    calls = stand_in("systemctl")
    file = service_for(workspace).file
    launch = ["--user daemon-reload", f"--user enable {file.name}", f"--user restart {file.name}"]
    daemon("start")
    assert calls() == launch and daemon("status").out.startswith(f"Running for {workspace}.")
    daemon("start")
    assert calls() == []
    daemon("restart")
    assert calls() == launch
    daemon("stop")
    assert calls() == [f"--user disable --now {file.name}"] and daemon("status").out.startswith("Stopped")
    daemon("remove")
    assert calls() == [f"--user disable --now {file.name}", "--user daemon-reload"] and not file.exists()


def test_the_life_of_a_launchd_agent(daemon, stand_in, home, workspace):
    calls = stand_in("launchctl")
    daemon("start")
    (file,) = (home / "Library/LaunchAgents").iterdir()
    agent, domain = plistlib.loads(file.read_bytes()), f"gui/{os.getuid()}"
    target, log = f"{domain}/{agent['Label']}", str(service_for(workspace).log)
    assert agent["ProgramArguments"][1:] == ["--workspace", str(workspace), "daemon", "run", "--log", log]
    assert calls() == [f"enable {target}", f"bootstrap {domain} {file}"] and "Running" in daemon("status").out
    daemon("restart")
    assert calls() == [f"bootout {target}", f"enable {target}", f"bootstrap {domain} {file}"]
    daemon("stop")
    assert calls() == [f"disable {target}", f"bootout {target}"] and "Stopped" in daemon("status").out
    daemon("remove")
    assert calls() == [f"disable {target}"] and not file.exists()


def test_a_unit_quotes_its_workspace_and_holds_no_key(cli, stand_in, tmp_path, monkeypatch):
    stand_in("systemctl")
    monkeypatch.setenv("SESSION_MEMORY_LLM_KEY", "key-1")
    folder = tmp_path / '100% "$HOME"'
    cli("daemon", "start", "--workspace", folder)
    unit = service_for(folder).file.read_text(encoding="utf-8")
    assert 'ExecStart="/' in unit and f'"--workspace" "{tmp_path}/100%% \\"$$HOME\\"" "daemon" "run"' in unit
    assert f'Environment="PATH={tmp_path}/bin"' in unit and "key-1" not in unit


@pytest.mark.parametrize("action", ["stop", "status", "remove"])
def test_a_service_that_is_not_installed_is_said_to_be_so(daemon, stand_in, action):
    calls = stand_in("systemctl")
    assert daemon(action).out.startswith("Not installed") and calls() == []


def test_a_failed_start_gives_the_cause_and_leaves_no_unit(daemon, stand_in, programs, workspace):
    stand_in("systemctl")
    (programs / "systemctl.broken").touch()
    assert "Failed to connect to bus. Have your scheduler run" in daemon("start", check=False).err
    assert not installed_service(workspace)


def test_with_no_service_manager_nothing_is_changed(cli, daemon, home):
    assert "neither systemd nor launchd" in daemon("start", check=False).err
    assert "neither systemd nor launchd" in cli("setup", *CURSOR, "--daemon", check=False).err
    assert not any(home.iterdir())


def test_the_service_follows_the_workspace_and_goes_with_its_last_client(cli, stand_in, tmp_path):
    stand_in("systemctl")
    cli("setup", *CURSOR, "--client", "kiro", "--workspace", "a", "--daemon")
    cli("setup", "--workspace", "b", "--yes")
    assert not installed_service(tmp_path / "a")
    cli("remove", *CURSOR)
    assert installed_service(tmp_path / "b")
    cli("remove", "--yes")
    assert not installed_service(tmp_path / "b")


def test_a_rerun_leaves_the_service_as_it_is_unless_told(cli, daemon, stand_in, workspace):
    calls = stand_in("systemctl")
    cli("setup", *CURSOR, "--workspace", workspace, "--daemon")
    daemon("stop")
    calls()
    cli("setup", "--yes")
    assert calls() == [] and "Stopped" in daemon("status").out
    cli("setup", "--no-daemon", "--yes")
    assert not installed_service(workspace)


def test_remove_keeps_a_service_that_setup_did_not_install(cli, daemon, stand_in, workspace):
    stand_in("systemctl")
    daemon("start")
    cli("setup", *CURSOR, "--workspace", workspace, "--daemon")
    cli("remove", "--yes")
    assert installed_service(workspace)


def test_clients_are_connected_even_if_the_service_fails(cli, stand_in, programs, entry):
    stand_in("systemctl")
    (programs / "systemctl.broken").touch()
    assert "The clients are done, but not the background service" in cli("setup", *CURSOR, "--daemon", check=False).err
    assert entry()
    cli("remove", "--yes")
