"""The command that clients and services are given: absolute, and still there tomorrow."""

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
    if "${" in str(workspace) or not str(workspace).isprintable():
        raise InputError(f"workspace: {quoted(str(workspace))} has ${{ or a control character, which clients misread.")
    if workspace.exists() and not workspace.is_dir():
        raise InputError(f"workspace: {workspace} is a file. Name a folder.")
    if _is_throwaway(Path(sys.prefix)):
        raise InputError(
            f"This copy runs from {sys.prefix}, a cache or temporary folder that may be gone tomorrow. "
            f"Install it with `uv tool install {_source()}` (or `pipx install`), then run the installed command."
        )
    return [*_program(), "--workspace", str(workspace)]


def _program() -> list[str]:
    # The name that was typed is often a link that outlives upgrades, so it is not resolved.
    called = Path(sys.argv[0]).absolute()
    folders = [called.parent] if called.stem == "session-memory" and not _is_throwaway(called.parent) else []
    for folder in [*folders, Path(sysconfig.get_path("scripts"))]:
        if found := shutil.which(folder / ("session-memory.exe" if sys.platform == "win32" else "session-memory")):
            return [str(found)]
    # Without -P, Python would import from the folder that the client starts it in.
    return [sys.executable, "-P", "-m", "session_memory"]


def _is_throwaway(folder: Path) -> bool:
    folder = folder.resolve()
    # uv and pipx tag their caches. uv also tags every environment, so the folder's own tag means nothing.
    tagged = [up for up in folder.parents if (up / "CACHEDIR.TAG").exists() and not (up / "pyvenv.cfg").exists()]
    passing = [*tagged, platformdirs.user_cache_path().resolve(), Path(tempfile.gettempdir()).resolve()]
    # A home in the same folder goes when the command does.
    return any(folder.is_relative_to(up) and not Path.home().resolve().is_relative_to(up) for up in passing)


def _source() -> str:
    """Where this copy came from. Never the bare name: a package of that name in a registry is someone else's."""
    import importlib.metadata

    origin = json.loads(importlib.metadata.distribution("session-memory").read_text("direct_url.json") or "{}")
    if "url" not in origin:
        return "PATH_TO_THE_REPOSITORY"
    return shlex.quote(f"{origin['vcs_info']['vcs']}+{origin['url']}" if "vcs_info" in origin else origin["url"])
