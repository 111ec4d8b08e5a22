"""The clients, one row each, and what connecting one of them means."""

import itertools
import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from session_memory.clients.document import Document, Edit
from session_memory.clients.launcher import lasting_command
from session_memory.clients.receipt import Answers
from session_memory.domain.errors import InputError
from session_memory.domain.protocol import PROTOCOL

NAME = "session-memory"
# Ours however it was typed. Other products have a `hook claude-code` too.
OUR_HOOK = r"session[-_]memory.* hook claude-code"
READ_ONLY_TOOLS = ["memory_query", "session_getContext", "memory_getRecent", "memory_read", "memory_status"]

_HOOK_SECONDS = {"SessionStart": 30, "PostCompact": 30, "SessionEnd": 30, "UserPromptSubmit": 10}
# All that says how to reach a server. Each is set or cleared, since clients refuse a mixture of the two ways.
_LOCAL_KEYS = ["type", "command", "args"]
_REMOTE_KEYS = ["url", "httpUrl", "serverUrl", "headers", "http_headers", "env_http_headers", "bearer_token_env_var"]
_RULES_MARK = f"<!-- {NAME}: added by setup -->"
_RULES = f"{_RULES_MARK}\n## Memory\n\n{PROTOCOL}<!-- {NAME}: end -->\n"


@dataclass(frozen=True)
class Client:
    name: str
    folder: Path  # exists once the client has run
    config: Path
    program: str = ""  # on PATH, for a client that runs in a terminal and so has the shell's environment
    servers: str = "mcpServers"
    comments: bool = False  # whether it is known to read a config that has them
    local_type: str | None = None
    remote_type: str | None = None
    url: str = "url"  # empty if the config takes no URL with headers
    headers: str = "headers"
    rules: Path | None = None
    rules_header: str = ""
    hooks: Path | None = None
    approval: Literal["permissions", "autoApprove", "policy"] | None = None

    @property
    def entry(self) -> list[str]:
        return [self.servers, NAME]

    @property
    def is_installed(self) -> bool:
        return self.folder.is_dir() or self.config.exists() or bool(self.program and shutil.which(self.program))

    def saved_entry(self) -> Any:
        return Document(self.config).get(self.entry)

    def saved_workspace(self) -> str | None:
        """The one that its config names today, whoever wrote that."""
        try:
            entry = self.saved_entry()
        except InputError:
            return None
        return workspace_in(entry.get("args")) if isinstance(entry, dict) else None


def clients() -> dict[str, Client]:
    home, apps = Path.home(), _application_folder()
    claude, codex = _folder("CLAUDE_CONFIG_DIR", home / ".claude"), _folder("CODEX_HOME", home / ".codex")
    kiro, gemini, windsurf = home / ".kiro", home / ".gemini", home / ".codeium/windsurf"
    packaged = _folder("LOCALAPPDATA", home) / "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"
    desktop = packaged if packaged.is_dir() else apps / "Claude"
    cline = _folder("CLINE_DATA_DIR", home / ".cline/data")
    old_cline = apps / "Code/User/globalStorage/saoudrizwan.claude-dev"
    cline = old_cline if old_cline.is_dir() and not (cline / "settings").is_dir() else cline
    # fmt: off
    rows = [
        Client("claude-code", claude, _folder("CLAUDE_CONFIG_DIR", home) / ".claude.json", "claude",
               local_type="stdio", remote_type="http", rules=claude / f"rules/{NAME}.md",
               hooks=claude / "settings.json", approval="permissions"),
        Client("claude-desktop", desktop, desktop / "claude_desktop_config.json", url=""),
        Client("cursor", home / ".cursor", home / ".cursor/mcp.json"),
        Client("vscode", apps / "Code/User", apps / "Code/User/mcp.json", servers="servers", comments=True,
               local_type="stdio", remote_type="http", rules=home / f".copilot/instructions/{NAME}.instructions.md",
               rules_header='---\napplyTo: "**"\n---\n'),
        Client("cline", cline, _folder("CLINE_MCP_SETTINGS_PATH", cline / "settings/cline_mcp_settings.json"),
               remote_type="streamableHttp", rules=home / f"Documents/Cline/Rules/{NAME}.md", approval="autoApprove"),
        Client("kiro", kiro, kiro / "settings/mcp.json", rules=kiro / f"steering/{NAME}.md", approval="autoApprove"),
        # Codex needs no approval: it goes by the tools' read-only annotations.
        Client("codex", codex, codex / "config.toml", "codex", servers="mcp_servers", headers="http_headers",
               comments=True, rules=codex / "AGENTS.md"),
        Client("gemini", gemini, gemini / "settings.json", "gemini", url="httpUrl", rules=gemini / "GEMINI.md",
               comments=True, approval="policy"),
        Client("windsurf", windsurf, windsurf / "mcp_config.json", url="serverUrl",
               rules=windsurf / "memories/global_rules.md"),
    ]
    # fmt: on
    return {client.name: client for client in rows}


def edits_for(client: Client, answers: Answers, shared_projects: str) -> Iterator[tuple[Path, Edit]]:
    entry: dict[str, Any] = dict.fromkeys(_LOCAL_KEYS + _REMOTE_KEYS)
    if answers.url:
        headers = {"Authorization": f"Bearer {answers.token}"} if answers.token else {}
        headers |= {"X-Session-Memory-Shared-Projects": shared_projects} if shared_projects else {}
        entry |= dict.fromkeys(["env", "env_vars", "cwd"])
        entry |= {"type": client.remote_type, client.url: answers.url, client.headers: headers or None}
    else:
        command = lasting_command(Path(answers.workspace))
        entry |= {"type": client.local_type, "command": command[0], "args": command[1:]}
        if client.hooks and answers.hooks:
            line = shlex.join([*command, "hook", "claude-code"])
            for event, seconds in _HOOK_SECONDS.items():
                if answers.recall or event != "UserPromptSubmit":
                    hook = {"type": "command", "command": line, "timeout": seconds}
                    yield client.hooks, Edit("item", ["hooks", event], {"hooks": [hook]}, mark=OUR_HOOK)
    yield client.config, Edit("value", client.entry, entry, secret=answers.token)
    if client.rules and answers.rules:
        yield client.rules, Edit("text", [], client.rules_header + _RULES, mark=_RULES_MARK)
    if answers.approve:
        yield from _approvals(client)


def workspace_in(words: Any) -> str | None:
    """The folder after `--workspace` in a command, unless it depends on the client's folder or variables."""
    for flag, word in itertools.pairwise(words if isinstance(words, list) else []):
        if flag == "--workspace" and os.path.isabs(folder := os.path.expanduser(str(word))) and "${" not in folder:
            return os.path.realpath(folder)
    return None


def _approvals(client: Client) -> Iterator[tuple[Path, Edit]]:
    if client.approval == "policy":
        mark = f'mcpName = "{NAME}"'
        rule = f'[[rule]]\n{mark}\ntoolName = {json.dumps(READ_ONLY_TOOLS)}\ndecision = "allow"\npriority = 100\n'
        yield client.folder / f"policies/{NAME}.toml", Edit("text", [], rule, mark=mark)
    for tool in READ_ONLY_TOOLS:
        if client.approval == "permissions":
            yield client.folder / "settings.json", Edit("item", ["permissions", "allow"], f"mcp__{NAME}__{tool}")
        elif client.approval == "autoApprove":
            yield client.config, Edit("item", [*client.entry, "autoApprove"], tool)


def _application_folder() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    if sys.platform == "win32":
        return _folder("APPDATA", Path.home() / "AppData/Roaming")
    return _folder("XDG_CONFIG_HOME", Path.home() / ".config")


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()
