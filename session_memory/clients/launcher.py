"""The command that clients and services are given: absolute, and still there tomorrow."""

import importlib.metadata
import json
import shlex
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

import platformdirs

from session_memory.domain.errors import InputError, quoted


def lasting_command(workspace: Path) -> list[str]:
    """Return the words of a command that runs this installation on a workspace.

    Raises InputError if clients could not use the workspace, or if the installation is in a folder that may vanish.
    """
    check_workspace(workspace)
    check_installation()
    return [*_program(), "--workspace", str(workspace)]


def check_workspace(workspace: Path) -> None:
    """Raise InputError if the path is a file, or has characters that clients misread."""
    path = str(workspace)
    if "${" in path or not path.isprintable():
        raise InputError(f"workspace: {quoted(path)} has ${{ or a control character, which clients misread.")
    if workspace.exists() and not workspace.is_dir():
        raise InputError(f"workspace: {workspace} is a file. Name a folder.")


def check_installation() -> None:
    """Raise InputError if this copy runs from a cache or a temporary folder, as it does under `uvx`."""
    if _is_temporary(Path(sys.prefix)):
        raise InputError(
            f"This copy runs from {sys.prefix}, a cache or temporary folder that may be gone tomorrow. "
            f"Install it with `uv tool install {_origin()}` (or `pipx install`), then run the installed command."
        )


def _program() -> list[str]:
    folders = []
    # The name that was typed is often a link that outlives upgrades, so it comes first and is not resolved.
    typed = Path(sys.argv[0]).absolute()
    if typed.stem == "session-memory" and not _is_temporary(typed.parent):
        folders.append(typed.parent)
    folders.append(Path(sysconfig.get_path("scripts")))

    name = "session-memory.exe" if sys.platform == "win32" else "session-memory"
    for folder in folders:
        found = shutil.which(folder / name)
        if found:
            return [str(found)]
    # Without -P, Python would import from the folder that the client starts it in.
    return [sys.executable, "-P", "-m", "session_memory"]


def _is_temporary(folder: Path) -> bool:
    """Return whether a folder lies in a cache or in the system's temporary folder."""
    folder = folder.resolve()
    roots = [parent for parent in folder.parents if _is_tagged_cache(parent)]
    roots.append(platformdirs.user_cache_path().resolve())
    roots.append(Path(tempfile.gettempdir()).resolve())
    # A home in the same root goes when the command does, so no config would outlive the command.
    home = Path.home().resolve()
    return any(folder.is_relative_to(root) and not home.is_relative_to(root) for root in roots)


def _is_tagged_cache(folder: Path) -> bool:
    # uv and pipx tag their caches. uv also tags every environment, so an environment's own tag means nothing.
    return (folder / "CACHEDIR.TAG").exists() and not (folder / "pyvenv.cfg").exists()


def _origin() -> str:
    """Return where this copy came from, as an argument for an installer."""
    recorded = importlib.metadata.distribution("session-memory").read_text("direct_url.json")
    origin = json.loads(recorded or "{}")
    if "url" not in origin:
        # Never the bare name: a package of that name in a registry is someone else's.
        return "PATH_TO_THE_REPOSITORY"
    url = origin["url"]
    if "vcs_info" in origin:
        url = f"{origin['vcs_info']['vcs']}+{url}"
    return shlex.quote(url)
