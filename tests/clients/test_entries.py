"""What single clients need beyond a command: tools on the first turn, variables, and files in other places."""

import re
import tomllib
from pathlib import Path

import pytest

import session_memory
from session_memory.clients.known import clients
from session_memory.clients.launcher import lasting_command

CODEX = ("--client", "codex", "--yes")
GEMINI = ("--client", "gemini", "--yes")
OPENCODE = ("--client", "opencode", "--yes")
GRACE = "mcp_optional_startup_grace_ms"


@pytest.fixture
def codex(home):
    return lambda: tomllib.loads((home / ".codex/config.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize(("theirs", "after"), [(None, 10_000), (500, 10_000), (30_000, 30_000), (0, 0)])
def test_codex_waits_for_the_server_no_less_than_it_did(cli, put, codex, theirs, after):
    before = f"{GRACE} = {theirs}\n" if theirs is not None else ""
    path = put(".codex/config.toml", before)
    cli("setup", *CODEX)
    assert codex()[GRACE] == after and "required" not in codex()["mcp_servers"]["session-memory"]
    path.write_bytes(path.read_bytes() + b"\n[tui]\nx = 1\n")
    cli("remove", "--yes")
    assert codex() == tomllib.loads(before) | {"tui": {"x": 1}}


def test_a_new_top_level_key_parts_no_comment_from_its_table(cli, put):
    path = put(".codex/config.toml", "#:schema codex.json\n# about this\n[tui]\n")
    cli("setup", *CODEX)
    assert path.read_text(encoding="utf-8").startswith(f"#:schema codex.json\n{GRACE} = 10000\n# about this\n[tui]\n")


def test_a_user_who_wants_the_tools_deferred_keeps_them_so(cli, put, entry):
    cli("setup", "--client", "claude-code", "--yes")
    put(".claude.json", {"mcpServers": {"session-memory": entry(".claude.json") | {"alwaysLoad": False}}})
    cli("setup", "--yes")
    assert entry(".claude.json")["alwaysLoad"] is False


def test_codex_is_told_of_every_setting_that_a_server_reads(cli):
    sources = [path.read_text(encoding="utf-8") for path in Path(session_memory.__file__).parent.rglob("*.py")]
    settings = set(re.findall(r'"(SESSION_MEMORY_[A-Z_]+)"', "".join(sources)))
    cli("setup", *CODEX)
    passed = set(clients()["codex"].saved_entry()["env_vars"])
    # Only `setup` reads the token, and the entry names the workspace.
    assert settings - passed == {"SESSION_MEMORY_TOKEN", "SESSION_MEMORY_WORKSPACE"}
    assert {"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "HF_HOME"} <= passed


def test_variables_are_passed_by_name_and_never_by_value(cli, home, entry, monkeypatch):
    monkeypatch.setenv("SESSION_MEMORY_LLM_KEY", "hunter2")
    cli("setup", *CODEX, *GEMINI)
    variables = entry(".gemini/settings.json")["env"]
    assert variables["SESSION_MEMORY_LLM_KEY"] == "${SESSION_MEMORY_LLM_KEY}"
    assert not any(b"hunter2" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    # Gemini CLI passes these anyway, and would turn an unset one into an empty one, which means something.
    assert variables.keys().isdisjoint(["HF_HOME", "XDG_CACHE_HOME", "SESSION_MEMORY_CONSOLIDATING"])


@pytest.mark.parametrize(
    "text",
    [
        '[mcp_servers.session-memory]\ncommand = "x"\nenv_vars = ["MINE"]\nenv = { A = "b" }\n',
        '[mcp_servers.session-memory]\ncommand = "x"\nenv_vars = [\n  "MINE", # why\n]\n'
        '[mcp_servers.session-memory.env]\nA = "b"\n',
        '[mcp_servers]\nsession-memory = { command = "x", env_vars = ["MINE"], env = { A = "b" } }\n',
    ],
)
def test_the_users_own_variables_in_codex_stay(cli, put, codex, text):
    path = put(".codex/config.toml", text)
    cli("setup", *CODEX)
    entry = codex()["mcp_servers"]["session-memory"]
    assert entry["env_vars"][:2] == ["MINE", "SESSION_MEMORY_ACTOR"] and entry["env"] == {"A": "b"}
    path.write_bytes(path.read_bytes() + b"\n[tui]\nx = 1\n")
    cli("remove", "--yes")
    assert codex() == tomllib.loads(text) | {"tui": {"x": 1}}
    assert path.read_text(encoding="utf-8").count("# why") == text.count("# why")


def test_a_variable_that_the_user_adds_later_outlives_a_rerun(cli, home):
    cli("setup", *CODEX)
    path = home / ".codex/config.toml"
    path.write_bytes(path.read_bytes().replace(b"env_vars = [", b'env_vars = ["MINE", '))
    assert "Nothing to change." in cli("setup", "--yes").out
    cli("remove", "--yes")
    assert not path.exists()


def test_the_users_own_variables_in_gemini_stay_and_are_not_shown(cli, put, entry):
    theirs = {"SESSION_MEMORY_LLM_KEY": "hunter2", "TZ": "UTC"}
    put(".gemini/settings.json", {"mcpServers": {"session-memory": {"command": "x", "env": theirs}}})
    assert "hunter2" not in cli("setup", "--client", "gemini", "--dry-run").out
    cli("setup", *GEMINI)
    assert theirs.items() < entry(".gemini/settings.json")["env"].items()


def test_gemini_is_found_where_its_variable_says(cli, home, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "work"))
    cli("setup", *GEMINI, "--approve")
    assert sorted(path.name for path in (tmp_path / "work/.gemini").iterdir()) == [
        "GEMINI.md",
        "policies",
        "settings.json",
    ]
    assert not (home / ".gemini").exists()


def test_the_rules_go_to_the_file_that_codex_reads(cli, home, put):
    override = put(".codex/AGENTS.override.md", "\n")
    cli("setup", *CODEX, "--no-hooks")
    assert b"## Memory" in (home / ".codex/AGENTS.md").read_bytes() and override.read_bytes() == b"\n"
    override.write_bytes(b"Be brief.\n")
    assert f"It reads {override}, which lacks our rules" in cli("doctor").out
    cli("setup", "--yes")
    assert b"## Memory" in override.read_bytes() and not (home / ".codex/AGENTS.md").exists()
    cli("remove", "--yes")
    assert override.read_bytes() == b"Be brief.\n"


def test_opencode_gets_an_entry_and_rules_that_displace_no_others(cli, read, tmp_path, workspace, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    folder = tmp_path / "config/opencode"
    cli("setup", *OPENCODE, "--workspace", workspace)
    config = read(folder / "opencode.json")
    assert config["mcp"] == {"session-memory": {"type": "local", "command": lasting_command(workspace)}}
    assert config["instructions"] == [str(folder / "session-memory.md")]
    assert sorted(path.name for path in folder.iterdir()) == ["opencode.json", "session-memory.md"]
    assert cli("doctor").out == f"ok       opencode: The server answers. Events in {workspace}: 0.\n"


def test_opencode_with_two_configs_keeps_its_instructions(cli, put, read, snapshot):
    put(".config/opencode/opencode.json", {"instructions": ["mine.md"]})
    commented = put(".config/opencode/opencode.jsonc", '{\n  // mine\n  "theme": "dark",\n}\n')
    before = snapshot()
    cli("setup", *OPENCODE)
    assert b'"mcp"' in commented.read_bytes() and b"instructions" not in commented.read_bytes()
    assert read(".config/opencode/opencode.json") == {"instructions": ["mine.md", str(clients()["opencode"].rules)]}
    cli("remove", "--yes")
    assert snapshot() == before


def test_the_entry_stays_in_its_file_when_opencode_gets_a_second_config(cli, put):
    cli("setup", *OPENCODE)
    put(".config/opencode/opencode.jsonc", "{}")
    assert "Nothing to change." in cli("setup", "--yes").out
