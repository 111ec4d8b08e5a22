import codecs
import shutil
import sys

import pytest

from session_memory.clients.known import clients
from session_memory.system.settings import config_folder, settings_file

EVERY = [word for name in clients() for word in ("--client", name)]
ALL_ON = ("--approve", "--recall", "--shared-projects", "kiln", "--yes")
FORMS = {
    "clean": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "trailing blanks": lambda text: text.replace("\n", "  \n").encode() + b"\n\n",
    "empty": lambda text: b"",
}
FILES = {
    ".claude.json": '{\n\t"numStartups": 3,\n\t"mcpServers": {}\n}\n',
    ".claude/settings.json": '{"permissions": {"allow": ["mcp__session-memory__memory_read"]}}\n',
    ".gemini/settings.json": '{\n  // mine\n  "mcpServers": {\n    "é": {"command": "x"}, // why\n  },\n}\n',
    ".codex/config.toml": '# mine\n[mcp_servers.other]\ncommand = "x"\n\n# about this\n[tui]\ntheme = "dark"\n',
    ".codex/AGENTS.md": "# Mine\n\nBe brief.\n",
}


def test_remove_leaves_an_empty_home_empty(cli, snapshot):
    cli("setup", *EVERY, *ALL_ON)
    cli("remove", "--yes")
    assert snapshot() == {} and not settings_file().exists() and not (config_folder() / "setup.json").exists()


@pytest.mark.parametrize("form", FORMS)
def test_remove_gives_back_every_byte(cli, put, snapshot, form):
    for name, text in FILES.items():
        put(name, FORMS[form](text))
    before = snapshot()
    cli("setup", *ALL_ON)
    assert all(clients()[name].saved_workspace() for name in ("claude-code", "gemini", "codex"))
    cli("setup", "--workspace", "elsewhere", "--no-recall", "--yes")
    cli("remove", "--yes")
    assert snapshot() == before


@pytest.mark.parametrize("form", ["clean", "crlf", "bom"])
def test_remove_keeps_what_was_changed_since(cli, put, form):
    paths = [put(name, FORMS[form](text)) for name, text in FILES.items()]
    cli("setup", *ALL_ON)
    shutil.rmtree(config_folder() / "backups")

    def changed(data):  # this raises the hooks' timeouts too
        return data.replace(b"ine", b"ine too").replace(b'": 3', b'": 4')

    for path in paths:
        path.write_bytes(changed(path.read_bytes()))
    cli("remove", "--yes")
    assert [path.read_bytes() for path in paths] == [changed(FORMS[form](text)) for text in FILES.values()]


def test_remove_puts_back_the_entry_that_setup_replaced(cli, put, read):
    theirs = {"mcpServers": {"session-memory": {"url": "https://a.example/mcp", "timeout": 5}}}
    put(".cursor/mcp.json", theirs)
    cli("setup", "--yes")
    put(".cursor/mcp.json", read(".cursor/mcp.json") | {"theme": "dark"})
    assert "cursor keeps an entry" in cli("remove", "--yes").out
    assert read(".cursor/mcp.json") == theirs | {"theme": "dark"}


def test_remove_keeps_rules_that_the_user_rewrote_and_says_so(cli, home):
    cli("setup", "--client", "codex", "--yes")
    path = home / ".codex/AGENTS.md"
    rewritten = path.read_bytes().replace(b"Before you stop", b"At the end")
    path.write_bytes(rewritten)
    assert "was changed after setup, so it stays" in cli("remove", "--yes").out
    assert path.read_bytes() == rewritten


def test_remove_does_not_bring_back_a_deleted_file(cli, put):
    path = put(".cursor/mcp.json", {"theme": "dark"})
    cli("setup", "--yes")
    path.unlink()
    cli("remove", "--yes")
    assert not path.exists()


def test_remove_can_be_rerun_once_a_broken_file_is_mended(cli, home, put):
    cli("setup", "--client", "cursor", "--yes")
    good = (home / ".cursor/mcp.json").read_bytes()
    path = put(".cursor/mcp.json", good[:-5])
    assert "not valid JSON" in cli("remove", "--yes", check=False).err
    assert path.read_bytes() == good[:-5]
    path.write_bytes(good)
    cli("remove", "--yes")
    assert not path.exists()


def test_remove_of_one_client_keeps_the_others_and_the_memories(cli, home, entry, write, workspace):
    day = write("memories/2026-03-15.md", "Ship on Tuesdays")
    cli("setup", "--client", "cursor", "--client", "kiro", "--workspace", workspace, "--yes")
    assert f"Your memories stay in {workspace}." in cli("remove", "--client", "kiro", "--yes").out
    assert entry() and day.exists() and not (home / ".kiro").exists()


def test_remove_asks_first(cli, entry):
    cli("setup", "--client", "cursor", "--yes")
    cli("remove", typed="n\n", check=False)
    assert "Add --yes" in cli("remove", check=False).err
    assert '-    "session-memory": {' in cli("remove", "--dry-run").out
    assert entry()


@pytest.mark.parametrize("command", [("setup", "--client", "cursor"), ("remove",)])
def test_setup_and_remove_do_not_load_the_mcp_sdk(run, command):
    imports = run(*command, "--yes", PYTHONPROFILEIMPORTTIME="1").stderr
    names = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in names and "mcp" not in names


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_one_rules_file_linked_from_two_clients_gets_the_rules_once(cli, home, put):
    real = put(".codex/AGENTS.md", "Be brief.\n")
    (home / ".gemini").mkdir()
    (home / ".gemini/GEMINI.md").symlink_to(real)
    cli("setup", "--yes")
    assert real.read_bytes().count(b"## Memory") == 1
    cli("remove", "--yes")
    assert real.read_bytes() == b"Be brief.\n" and (home / ".gemini/GEMINI.md").is_symlink()
