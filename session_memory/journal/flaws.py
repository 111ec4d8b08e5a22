"""What a person should be told about files that can be read, but may not say what they think."""

import re
from collections.abc import Sequence

from session_memory.journal.conflicts import has_conflict
from session_memory.journal.entry import Entry

# How Dropbox, Nextcloud, Syncthing and their like name the second version of a file that changed on two machines
_CONFLICT_COPY = re.compile(r"conflicted copy|[.]sync-conflict-\d|_conflict-\d|\((?:SF)?conflict\b", re.I)
_NOTE_ENDINGS = (".txt", ".text", ".markdown", ".org", ".rst")
_FILES_NAMED = 3  # enough to show which files are meant


def flaw_of(name: str, text: str, entries: Sequence[Entry]) -> str:
    """Return a warning about a file that was read, or "" if it needs none."""
    if has_conflict(text):
        return f"{name} holds git's conflict marks, and both versions are read. Resolve the conflict."
    if _CONFLICT_COPY.search(name):
        return f"{name} is a sync program's conflict copy. Move what only it holds to the real file, then delete it."
    for entry in entries:
        if entry.is_damaged:
            return f"{entry.event.source} is a damaged entry, which still counts. Repair its heading or its comment."
    return ""


def about_skipped(names: Sequence[str]) -> list[str]:
    """Return a warning if any of these files, which are not read, looks like somebody's notes."""
    notes = sorted(name for name in names if name.lower().endswith(_NOTE_ENDINGS) and name.isprintable())
    if not notes:
        return []
    named = ", ".join(notes[:_FILES_NAMED])
    if len(notes) > _FILES_NAMED:
        named += f" and {len(notes) - _FILES_NAMED} more"
    return [f"Only .md files are read, and not {named}. Rename to .md, or move away."]
