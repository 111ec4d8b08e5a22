"""What Claude Code's hooks do: brief a new session, and keep something of one that ends."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from session_memory.catalog.selection import Filter
from session_memory.catalog.table import Mask
from session_memory.domain import arguments, limits, times
from session_memory.domain.errors import InputError
from session_memory.domain.event import Event, derived_id, new_id
from session_memory.memory import Memory
from session_memory.replies import recall
from session_memory.replies.budget import Json
from session_memory.replies.markdown import markdown
from session_memory.store.lens import Lens
from session_memory.store.recent_view import NEWS_KINDS
from session_memory.store.saving import digest_text
from session_memory.system.settings import read_object

CLIENT = "claude-code"

_MOST_CHARS = 9_500  # past 10,000 the client shows the model only a preview
_UNKNOWN_LENGTH = timedelta(hours=6)  # of a session whose start was not seen
_NOTES_KEPT = timedelta(days=30)


def respond(memory: Memory, payload: Mapping[str, Any], spell: Callable[[str], str]) -> str:
    """Returns the text for the model's context, if any, as `spell` will print it."""
    session = arguments.label("session_id", payload.get("session_id"))
    match payload.get("hook_event_name"):
        case "SessionStart":
            text = _within_limit(lambda chars: recall.context(memory, max_chars=chars), recall.DEFAULT_CHARS, spell)
            if payload.get("source") != "compact" or not _start_note(memory, session).exists():
                _note_start(memory, session)
            return text
        case "UserPromptSubmit":
            # A quotation in a prompt is not meant as a phrase that every hit must hold.
            prompt = re.sub('["“”„]', " ", str(payload.get("prompt") or "")[:2_000]).strip()
            if len(prompt) >= 10 and not prompt.startswith("/"):
                options: Json = {"query": prompt, "limit": 3, "min_score": 0.55}
                return _within_limit(lambda chars: recall.query(memory, max_chars=chars, **options), 2_000, spell)
        case "PostCompact":
            text = str(payload.get("compact_summary") or "").rpartition("</analysis>")[2]
            if text := re.sub("</?summary>", "", text).strip():
                memory.save_session(text[: limits.MAX_CONTENT], session=session)
        case "SessionEnd":
            _save_digest(memory, session)
    return ""


def _within_limit(reply_of: Callable[[int], Json], chars: int, spell: Callable[[str], str]) -> str:
    while True:
        reply = reply_of(chars)
        if not any(value for name, value in reply.items() if name not in ("warnings", "more")):
            return ""
        if len(text := spell(markdown(reply, recalled=True))) <= _MOST_CHARS:
            return text
        chars = chars * 3 // 4


def _note_start(memory: Memory, session: str | None) -> None:
    """The hook's session id is not the server's, so a session's events are told by their time."""
    now, path = times.now(), _start_note(memory, session)
    with memory._reading() as lens:
        earlier = [event.id for event in lens.events(_since(lens, memory, now).nonzero()[0])]
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for old in path.parent.iterdir():
        if old.stat().st_mtime < (now - _NOTES_KEPT).timestamp():
            old.unlink(missing_ok=True)
    path.write_text(json.dumps({"began": now.isoformat(), "earlier": earlier}), encoding="utf-8")


def _save_digest(memory: Memory, session: str | None) -> None:
    try:
        note = read_object(_start_note(memory, session))
    except InputError:
        note = {}
    began = datetime.fromisoformat(note["began"]) if note else times.now() - _UNKNOWN_LENGTH
    with memory._store.writing() as lens:
        catalog, mask = lens.catalog, _since(lens, memory, began)
        mask[[catalog.row_of[id] for id in note.get("earlier", ()) if id in catalog.row_of]] = False
        if mask.any() and not (mask & catalog.labelled("kind", "summary")).any():
            about: dict[str, Any] = {"session": session, "project": memory.project, "client": CLIENT, "digest": True}
            digest = Event(new_id(), times.now(), "Summary", digest_text(lens, mask), kind="summary", **about)
            memory._store.append([digest])


def _since(lens: Lens, memory: Memory, began: datetime) -> Mask:
    return lens.select(Filter(NEWS_KINDS, projects=[memory.project or ""], since=began, until=times.now()))


def _start_note(memory: Memory, session: str | None) -> Path:
    return memory._store.index.folder / "hooks" / f"{derived_id(session)}.json"
