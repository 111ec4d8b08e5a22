"""The user's own settings and folders: all that a workspace is not trusted to name."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import platformdirs

from session_memory.domain.errors import InputError

# Set for a model's command. If that is an agent with this memory, its hooks and its server then start nothing.
CONSOLIDATING = "SESSION_MEMORY_CONSOLIDATING"


def config_folder() -> Path:
    return platformdirs.user_config_path("session-memory", appauthor=False)


def settings_file() -> Path:
    return config_folder() / "settings.json"


def setting(name: str) -> str | None:
    """The environment variable `name`, else that key of the user's settings.json."""
    if value := os.environ.get(name):
        return value
    path = settings_file()
    value = read_object(path).get(name) if path.is_file() else None
    if not isinstance(value, str | None):
        raise InputError(f'{path}: {name} takes a string, such as "1".')
    return value or None


def workspace_key(workspace: Path) -> str:
    """Names what the user's own folders keep about one workspace."""
    return hashlib.sha256(os.fsencode(workspace.resolve())).hexdigest()[:16]


def cache_folder(workspace: Path) -> Path:
    chosen = os.environ.get("SESSION_MEMORY_CACHE")
    root = Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("session-memory", appauthor=False)
    return root.absolute() / workspace_key(workspace)


def find_workspace(given: str | os.PathLike[str] | None = None, config: Path | None = None) -> Path:
    """Never something found in the current folder, which may be a stranger's repository."""
    if chosen := given or os.environ.get("SESSION_MEMORY_WORKSPACE"):
        return Path(chosen).expanduser().resolve()
    if config is None:
        return (Path.home() / ".session-memory").resolve()
    config = config.expanduser()
    named = read_object(config).get("workspace")
    if not isinstance(named, str) or not named:
        raise InputError(f'{config}: workspace takes a folder, such as "./workspace".')
    return (config.parent / Path(named).expanduser()).resolve()


def read_object(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        found = json.loads(data) if data.strip() else {}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(found, dict):
        raise InputError(f"{path} takes a JSON object, such as {{}}.")
    return found
