"""The project that a folder belongs to."""

import re
import subprocess
from pathlib import Path


def project_of(folder: Path) -> str | None:
    """The git repository's name: that of its origin, else its main worktree, so that all its copies agree."""
    common = _git(folder, "rev-parse", "--git-common-dir")
    if not common:
        return None
    place = _git(folder, "config", "--local", "remote.origin.url") or str((folder / common).resolve())
    name = re.split(r"[/\\:]", place.rstrip("/\\").removesuffix(".git").rstrip("/\\"))[-1]
    return name if name and name.isprintable() else None


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=10,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""
