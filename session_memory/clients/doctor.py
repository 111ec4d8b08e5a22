"""Start the server as each client would, and say what is wrong and how to fix it."""

import contextlib
import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from session_memory.clients import json_text, probe
from session_memory.clients.document import Document
from session_memory.clients.known import OUR_HOOK, Client, clients, workspace_in
from session_memory.clients.receipt import Receipt
from session_memory.clients.service import installed_service
from session_memory.domain.errors import SessionMemoryError

_FILLED_IN_BY_THE_CLIENT = re.compile(r'\$\{|"(bearer_token_env_var|env_http_headers)"')


class Finding(NamedTuple):
    level: str  # ok, note or problem
    subject: str
    text: str


def examine(workspace: Path) -> Iterator[Finding]:
    receipt, connected = Receipt.load(), False
    for client in clients().values():
        try:
            if (entry := client.saved_entry()) is not None:
                connected = True
                yield from _examine_entry(client, entry)
            elif client.name in receipt.clients:
                yield Finding("problem", client.name, f"The entry is gone from {client.config}. {_fix(client)}")
            elif client.is_installed:
                yield Finding("note", client.name, f"Installed, but not connected. {_fix(client)}")
        except SessionMemoryError as error:
            yield Finding("problem", client.name, str(error))
    if not connected:
        yield Finding("problem", "clients", "None is connected. Run `session-memory setup`.")
    workspaces = {folder for client in clients().values() if (folder := client.saved_workspace())}
    if len(workspaces) > 1:
        yield Finding("note", "clients", f"They do not share one memory: {', '.join(sorted(workspaces))}.")
    for folder in sorted({str(workspace), *workspaces}):
        if service := installed_service(Path(folder)):
            if service.is_running():
                yield Finding("ok", "daemon", f"Running for {folder}.")
            else:
                start = shlex.join(["session-memory", "--workspace", folder, "daemon", "start"])
                yield Finding("note", "daemon", f"Installed, but not running. See {service.log}, and run `{start}`.")


def _examine_entry(client: Client, entry: Any) -> Iterator[Finding]:
    if not _is_well_formed(client, entry):
        raise SessionMemoryError(f"The entry in {client.config} names no usable command or URL. {_fix(client)}")
    if entry.get("disabled") is True or entry.get("enabled") is False:
        raise SessionMemoryError(f"The entry in {client.config} is switched off. Switch it on in the client.")
    if not client.comments and not json_text.is_strict(Document(client.config).text):
        yield Finding("note", client.name, f"{client.config} has a comment or a trailing comma, which it may refuse.")
    if _FILLED_IN_BY_THE_CLIENT.search(json.dumps(entry, default=str)):
        yield Finding("note", client.name, "Not tried: the entry has variables that only the client can fill in.")
        return
    if "command" in entry:
        # A desktop app does not have the PATH that the user's shell builds.
        environment = os.environ | ({} if client.program else {"PATH": os.defpath}) | (entry.get("env") or {})
        if not shutil.which(entry["command"], path=environment.get("PATH")):
            raise SessionMemoryError(f"It will not find the command {entry['command']}. {_fix(client)}")
        status = probe.local_status(entry["command"], entry.get("args") or [], environment)
        place = workspace_in(entry.get("args")) or "its workspace"
    else:
        place = entry.get(client.url) or entry["url"]
        status = probe.remote_status(place, entry.get(client.headers) or {})
    yield Finding("ok", client.name, f"The server answers. Events in {place}: {status['events']}.")
    if status.get("index", {}).get("model") == "missing" and "command" in entry:
        yield Finding("note", client.name, "With no model, search goes by words alone. Run `session-memory index`.")
    for warning in status.get("warnings", []):
        yield Finding("note", client.name, str(warning))
    if client.hooks:
        _check_hooks(client, client.hooks)


def _is_well_formed(client: Client, entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    arguments, tables = entry.get("args") or [], [entry.get(key) or {} for key in ("env", client.headers)]
    if not isinstance(arguments, list) or not all(isinstance(table, dict) for table in tables):
        return False
    target = entry.get("command", entry.get(client.url) or entry.get("url"))
    return all(isinstance(word, str) for word in [target, *arguments, *tables[0].values(), *tables[1].values()])


def _check_hooks(client: Client, path: Path) -> None:
    for command in json_text.strings(Document(path).get(["hooks"])):
        words = []
        with contextlib.suppress(ValueError):
            words = shlex.split(command) if re.search(OUR_HOOK, command) else []
        if not words or re.search(r"[=$~]", words[0]):  # not ours, or a line that only a shell can read
            continue
        if not shutil.which(words[0]):
            raise SessionMemoryError(f"A hook in {path} runs {words[0]}, which is not there. {_fix(client)}")
        if len({workspace_in(words), client.saved_workspace()} - {None}) > 1:
            raise SessionMemoryError(f"A hook in {path} uses another workspace than the server. {_fix(client)}")


def _fix(client: Client) -> str:
    return f"Run `session-memory setup --client {client.name}`."
