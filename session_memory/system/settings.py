"""The user's own settings and folders: all that a workspace is not trusted to name."""

import functools
import hashlib
import json
import os
from pathlib import Path
from typing import Any

import platformdirs

from session_memory.domain import arguments
from session_memory.domain.errors import InputError

# Set for a model's command. If that is an agent with this memory, its hooks and its server then start nothing.
CONSOLIDATING = "SESSION_MEMORY_CONSOLIDATING"
HUB_TIMEOUT = "SESSION_MEMORY_HUB_TIMEOUT"

_APPLICATION = "session-memory"
_WORKSPACE_KEY_LENGTH = 16  # existing token files and caches are found by it, so it cannot change
_USUAL_HUB_SECONDS = 10  # a hub that sleeps when idle needs a few to wake, and no statement of ours takes as many
_HUB_SECONDS_RANGE = (2, 3_600)  # psycopg allows a connection no less


def config_folder() -> Path:
    """Return the folder of the user's own settings. It may not exist yet."""
    return platformdirs.user_config_path(_APPLICATION, appauthor=False)


def settings_file() -> Path:
    """Return the path of the user's settings.json. It may not exist yet."""
    return config_folder() / "settings.json"


def setting(name: str) -> str | None:
    """Return the environment variable `name`, else that key of settings.json, else None. Empty counts as unset."""
    from_environment = os.environ.get(name)
    if from_environment:
        return from_environment
    path = settings_file()
    if not path.is_file():
        return None
    from_file = read_object(path).get(name)
    if from_file is None or from_file == "":
        return None
    if not isinstance(from_file, str):
        raise InputError(f'{path}: {name} takes a string, such as "1".')
    return from_file


def hub_url() -> str | None:
    """Return the hub's URL or ARN, if the user has set one."""
    return setting("SESSION_MEMORY_HUB")


def hub_seconds() -> int:
    """Return how long a silent hub is waited for."""
    return arguments.whole_number(HUB_TIMEOUT, setting(HUB_TIMEOUT), _USUAL_HUB_SECONDS, *_HUB_SECONDS_RANGE)


def workspace_key(workspace: Path) -> str:
    """Return the name under which the user's own folders keep things about a workspace: a hash of its real path."""
    return _key_of(workspace.absolute())


@functools.lru_cache  # every call asks several times, and finding the real path is slow
def _key_of(workspace: Path) -> str:
    real_path = os.fsencode(workspace.resolve())
    return hashlib.sha256(real_path).hexdigest()[:_WORKSPACE_KEY_LENGTH]


def cache_folder(workspace: Path) -> Path:
    """Return the folder for a workspace's derived data, under SESSION_MEMORY_CACHE or else the user's cache."""
    chosen = os.environ.get("SESSION_MEMORY_CACHE")
    root = Path(chosen).expanduser() if chosen else platformdirs.user_cache_path(_APPLICATION, appauthor=False)
    return root.absolute() / workspace_key(workspace)


def state_folder(workspace: Path) -> Path:
    """Return the folder for what is known of a workspace's use and cannot be derived again. It may not exist yet."""
    return platformdirs.user_state_path(_APPLICATION, appauthor=False) / "sessions" / workspace_key(workspace)


def find_workspace(given: str | os.PathLike[str] | None = None, config: Path | None = None) -> Path:
    """Return the first of `given`, SESSION_MEMORY_WORKSPACE, the folder that `config` names, and ~/.session-memory.

    It is never something found in the current folder, which may be a stranger's repository.
    """
    for chosen in (given, os.environ.get("SESSION_MEMORY_WORKSPACE")):
        if chosen:
            return Path(chosen).expanduser().resolve()
    if config is not None:
        return _workspace_named_in(config.expanduser())
    return (Path.home() / ".session-memory").resolve()


def read_object(path: Path) -> dict[str, Any]:
    """Return the JSON object in a file, or raise InputError. An empty file counts as an empty object."""
    try:
        data = path.read_bytes()
        document = json.loads(data) if data.strip() else {}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise InputError(f"{path} takes a JSON object, such as {{}}.")
    return document


def _workspace_named_in(config: Path) -> Path:
    named = read_object(config).get("workspace")
    if not isinstance(named, str) or not named:
        raise InputError(f'{config}: workspace takes a folder, such as "./workspace".')
    return (config.parent / Path(named).expanduser()).resolve()
