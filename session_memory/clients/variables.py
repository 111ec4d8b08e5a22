"""The environment variables that Codex and Gemini CLI keep from a server, unless its entry names them.

A hook gets them all, so without these a hook and the server could use different settings, caches and models. Only
names are written, never values.
"""

import os
import re
from typing import Any

from session_memory.clients.config_file import Edit, FileEdit, saved_value, unless_set
from session_memory.clients.known import Client
from session_memory.clients.receipt import Receipt

# Gemini CLI withholds a variable whose name has KEY or PRIVATE in it, or whose value is a URL with a password. It
# passes the rest, and they must not be named: one that is unset would arrive empty, and an empty HF_HOME means the
# current folder. To our own settings, empty is the same as unset.
_SECRET_SETTINGS = [
    "SESSION_MEMORY_EMBEDDINGS_KEY",
    "SESSION_MEMORY_EMBEDDINGS_URL",
    "SESSION_MEMORY_HUB",
    "SESSION_MEMORY_HUB_PRIVATE",
    "SESSION_MEMORY_LLM_KEY",
    "SESSION_MEMORY_LLM_URL",
    "SESSION_MEMORY_QDRANT",
    "SESSION_MEMORY_QDRANT_KEY",
]
_OTHER_SETTINGS = [
    "SESSION_MEMORY_ACTOR",
    "SESSION_MEMORY_CACHE",
    "SESSION_MEMORY_CAPTURE",
    "SESSION_MEMORY_CAPTURE_EXCEPT",
    "SESSION_MEMORY_CONSOLIDATING",
    "SESSION_MEMORY_DEBUG_LOG",
    "SESSION_MEMORY_EMBEDDINGS",
    "SESSION_MEMORY_HUB_POLL",
    "SESSION_MEMORY_HUB_TIMEOUT",
    "SESSION_MEMORY_LLM_COMMAND",
    "SESSION_MEMORY_LLM_MODEL",
    "SESSION_MEMORY_LLM_TIMEOUT",
    "SESSION_MEMORY_ORG",
    "SESSION_MEMORY_REDACT",
    "SESSION_MEMORY_SESSION",
    "SESSION_MEMORY_SHARED_PROJECTS",
    "SESSION_MEMORY_SHARE_CAPTURED",
]
_FOLDERS = ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "HF_HOME", "HF_HUB_CACHE"]
# Whether and where the search model is fetched, and how endpoints are reached.
_PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"]
_NETWORK = ["HF_ENDPOINT", "HF_HUB_OFFLINE", "SSL_CERT_FILE", *_PROXIES, *map(str.lower, _PROXIES)]
# Where boto3 finds a login and the service. The keys themselves are not passed on to a server that seldom needs them.
_AWS = ["AWS_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_ENDPOINT_URL", "AWS_CA_BUNDLE"]

# Codex passes only basics such as HOME and PATH. It leaves out a named variable that is unset.
_WITHHELD_BY_CODEX = [*sorted(_SECRET_SETTINGS + _OTHER_SETTINGS), *_FOLDERS, *_NETWORK, *_AWS]

# A value in Gemini CLI's `env` that is just one variable: `$NAME` or `${NAME}`.
_REFERENCE = re.compile(r"\$(\w+)|\$\{(\w+)\}")


def variable_edits(client: Client) -> list[FileEdit]:
    """Return the edits that make a client pass on what it would withhold. The user's own variables stay."""
    if client.name == "codex":
        return [_codex_edit(client)]
    edits = []
    if client.name == "gemini":
        for name in _SECRET_SETTINGS:
            edits += unless_set(client.config, [*client.entry_keys, "env", name], f"${{{name}}}")
    return edits


def written_out(client: Client, receipt: Receipt) -> list[str]:
    """Return the settings that have a value in Gemini CLI's config, where setup wrote only their names.

    `gemini mcp add` saves every entry with its variables filled in, keys and passwords included.
    """
    record = receipt.files.get(str(client.config))
    if client.name != "gemini" or record is None:
        return []
    named = [done.edit.keys for done in record.done if done.edit.keys[-1] in _SECRET_SETTINGS]
    values = {keys[-1]: saved_value(client.config, keys) for keys in named}
    return [name for name, value in values.items() if value and not _REFERENCE.fullmatch(str(value))]


def filled_in(client: Client, value: Any) -> Any:
    """Return a value of an entry's `env` as the server gets it, if it is of the form that setup writes."""
    if client.name != "gemini" or not isinstance(value, str):
        return value
    match = _REFERENCE.fullmatch(value)
    if match is None:
        return value
    return os.environ.get(match[1] or match[2], "")


def _codex_edit(client: Client) -> FileEdit:
    """One edit for the whole list, since each parses the config anew and Codex's grows with every project."""
    keys = [*client.entry_keys, "env_vars"]
    saved = saved_value(client.config, keys)
    listed = saved if isinstance(saved, list) else []
    missing = [name for name in _WITHHELD_BY_CODEX if name not in listed]
    return FileEdit(client.config, Edit("value", keys, listed + missing))
