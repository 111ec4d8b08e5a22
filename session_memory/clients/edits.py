"""What connecting a client puts in its files: the server's entry, hooks, rules and approvals."""

import json
import shlex
from pathlib import Path
from typing import Any

from session_memory.clients.config_file import Edit, FileEdit
from session_memory.clients.known import READ_ONLY_TOOLS, SERVER_NAME, Client
from session_memory.clients.launcher import lasting_command
from session_memory.clients.receipt import Answers
from session_memory.domain.protocol import PROTOCOL

# Matches our hook however it was typed, such as `python -m session_memory --workspace /m hook claude-code`.
# Other products have a `hook claude-code` too.
OUR_HOOK = r"session[-_]memory.* hook claude-code"

# How long the client waits for a hook. The user waits for the recall hook on every prompt, so it gets less time.
_SESSION_HOOK_SECONDS = 30
_RECALL_HOOK_SECONDS = 10
_SESSION_EVENTS = ["SessionStart", "PostCompact", "SessionEnd"]

# Every key that says how to reach a server. Each is set or cleared, since clients refuse a mixture of the two ways.
_LOCAL_KEYS = ["type", "command", "args"]
_REMOTE_KEYS = ["url", "httpUrl", "serverUrl", "headers", "http_headers", "env_http_headers", "bearer_token_env_var"]
# A user may add these to a local entry. They mean nothing beside a URL.
_PROCESS_KEYS = ["env", "env_vars", "cwd"]

_RULES_MARK = f"<!-- {SERVER_NAME}: added by setup -->"
_RULES = f"{_RULES_MARK}\n## Memory\n\n{PROTOCOL}<!-- {SERVER_NAME}: end -->\n"

_POLICY_MARK = f'mcpName = "{SERVER_NAME}"'


def edits_for(client: Client, answers: Answers, shared_projects: str) -> list[FileEdit]:
    """Return every edit that connects a client as the answers say. No file is changed."""
    edits = []
    if answers.url:
        entry = _remote_entry(client, answers, shared_projects)
    else:
        command = lasting_command(Path(answers.workspace))
        entry = _local_entry(client, command)
        if client.hooks and answers.hooks:
            edits += _hooks(client.hooks, command, recall=answers.recall)
    edits.append(FileEdit(client.config, Edit("value", client.entry_keys, entry, secret=answers.token)))
    if client.rules and answers.rules:
        edits.append(FileEdit(client.rules, Edit("text", [], client.rules_header + _RULES, mark=_RULES_MARK)))
    if answers.approve:
        edits += _approvals(client)
    return edits


def _local_entry(client: Client, command: list[str]) -> dict[str, Any]:
    entry: dict[str, Any] = dict.fromkeys(_LOCAL_KEYS + _REMOTE_KEYS)
    entry["type"] = client.local_type
    entry["command"] = command[0]
    entry["args"] = command[1:]
    return entry


def _remote_entry(client: Client, answers: Answers, shared_projects: str) -> dict[str, Any]:
    headers = {}
    if answers.token:
        headers["Authorization"] = f"Bearer {answers.token}"
    if shared_projects:
        headers["X-Session-Memory-Shared-Projects"] = shared_projects
    entry: dict[str, Any] = dict.fromkeys(_LOCAL_KEYS + _REMOTE_KEYS + _PROCESS_KEYS)
    entry["type"] = client.remote_type
    entry[client.url_key] = answers.url
    entry[client.headers_key] = headers or None
    return entry


def _hooks(path: Path, command: list[str], *, recall: bool) -> list[FileEdit]:
    timeouts = dict.fromkeys(_SESSION_EVENTS, _SESSION_HOOK_SECONDS)
    if recall:
        timeouts["UserPromptSubmit"] = _RECALL_HOOK_SECONDS
    command_line = shlex.join([*command, "hook", "claude-code"])
    edits = []
    for event, seconds in timeouts.items():
        hook = {"type": "command", "command": command_line, "timeout": seconds}
        edits.append(FileEdit(path, Edit("item", ["hooks", event], {"hooks": [hook]}, mark=OUR_HOOK)))
    return edits


def _approvals(client: Client) -> list[FileEdit]:
    """Return the edits that let a client run the read-only tools without asking."""
    match client.approval:
        case "permissions":
            path = client.folder / "settings.json"
            names = [f"mcp__{SERVER_NAME}__{tool}" for tool in READ_ONLY_TOOLS]
            return [FileEdit(path, Edit("item", ["permissions", "allow"], name)) for name in names]
        case "autoApprove":
            keys = [*client.entry_keys, "autoApprove"]
            return [FileEdit(client.config, Edit("item", keys, tool)) for tool in READ_ONLY_TOOLS]
        case "policy":
            path = client.folder / f"policies/{SERVER_NAME}.toml"
            tools = json.dumps(READ_ONLY_TOOLS)
            rule = f'[[rule]]\n{_POLICY_MARK}\ntoolName = {tools}\ndecision = "allow"\npriority = 100\n'
            return [FileEdit(path, Edit("text", [], rule, mark=_POLICY_MARK))]
        case None:
            return []
