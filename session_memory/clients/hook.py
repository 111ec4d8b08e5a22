"""What Claude Code's hooks do: brief a new session, and keep something of one that ends."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from session_memory.domain import arguments, limits, times
from session_memory.domain.errors import InputError
from session_memory.domain.event import Event, derived_id, new_id
from session_memory.domain.filter import LISTED_KINDS, Filter
from session_memory.domain.printing import printable
from session_memory.memory import Memory
from session_memory.store.digest import digest_text
from session_memory.system.settings import cache_folder, read_object
from session_memory.tools import context, query
from session_memory.tools.reply.budget import DEFAULT_CHARS, Json
from session_memory.tools.tool import Tool

CLIENT = "claude-code"

_MOST_CHARS = 9_500  # past 10,000 the client shows the model only a preview
_SHRINK = 0.75  # of the budget, each time that the text is still over that
# Recall on a prompt is paid for at every turn, so it gives only a few hits that are surely related.
_PROMPT_RECALL = {"limit": 3, "minScore": 0.55}
_PROMPT_RECALL_CHARS = 2_000
_SHORTEST_PROMPT = 10  # characters; "yes" and "go on" ask for nothing
_LONGEST_PROMPT = 2_000  # the rest is usually pasted output
_UNKNOWN_LENGTH = timedelta(
    hours=6
)  # of a session whose start was not seen, as long as a server waits to begin a new one
_NOTES_KEPT = timedelta(days=30)  # a session may be resumed weeks later


def respond(memory: Memory, payload: Mapping[str, Any]) -> str:
    """Do what a hook's JSON asks for, and return any text for the model's context."""
    session = arguments.label("session_id", payload.get("session_id"))
    match payload.get("hook_event_name"):
        case "SessionStart":
            briefing = _recalled_text(memory, context.TOOL, {"maxChars": DEFAULT_CHARS})
            goes_on = payload.get("source") == "compact" and _start_note(memory, session).exists()
            if not goes_on:
                _note_start(memory, session)
            return briefing
        case "UserPromptSubmit":
            return _recall_for_prompt(memory, str(payload.get("prompt") or ""))
        case "PostCompact":
            _save_compaction(memory, session, str(payload.get("compact_summary") or ""))
        case "SessionEnd":
            _save_digest(memory, session)
    return ""


def _recall_for_prompt(memory: Memory, prompt: str) -> str:
    # A quotation in a prompt is not meant as a phrase that every hit must hold.
    text = re.sub('["“”„]', " ", prompt[:_LONGEST_PROMPT]).strip()
    is_slash_command = text.startswith("/")
    if len(text) < _SHORTEST_PROMPT or is_slash_command:
        return ""
    given = {"query": text, "maxChars": _PROMPT_RECALL_CHARS, **_PROMPT_RECALL}
    return _recalled_text(memory, query.TOOL, given)


def _recalled_text(memory: Memory, tool: Tool, given: Json) -> str:
    """A tool's reply as text that the client shows whole, or "" if it recalls nothing."""
    budget = given["maxChars"]
    while True:
        reply = tool.call(memory, given | {"maxChars": budget})
        if not tool.has_recalled(reply):
            return ""
        text = printable(tool.as_text(reply))
        if len(text) <= _MOST_CHARS:
            return text
        budget = int(budget * _SHRINK)


def _save_compaction(memory: Memory, session: str | None, compact_summary: str) -> None:
    """The client's text is the model's <analysis>, and then its <summary>."""
    _, _, after_analysis = compact_summary.rpartition("</analysis>")
    summary = re.sub("</?summary>", "", after_analysis).strip()
    if summary:
        memory.save_session(summary[: limits.MAX_CONTENT], session=session)


def _note_start(memory: Memory, session: str | None) -> None:
    """The hook's session id is not the server's, so a session's events are told by their time."""
    now = times.now()
    with memory.view() as view:
        earlier = view.newest_ids(_recorded_since(memory, now))  # in this same second

    path = _start_note(memory, session)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for old in path.parent.iterdir():
        if old.stat().st_mtime < (now - _NOTES_KEPT).timestamp():
            old.unlink(missing_ok=True)
    path.write_text(json.dumps({"began": now.isoformat(), "earlier": earlier}), encoding="utf-8")


def _save_digest(memory: Memory, session: str | None) -> None:
    """Quote what the session recorded, unless it left a summary itself."""
    try:
        note = read_object(_start_note(memory, session))
    except InputError:  # the hook was installed during the session, or the cache was deleted
        note = {}
    began = datetime.fromisoformat(note["began"]) if note else times.now() - _UNKNOWN_LENGTH

    with memory.transaction() as transaction:
        view = transaction.view
        recorded = _recorded_since(memory, began, without=note.get("earlier", ()))
        if not view.count(recorded) or view.count(replace(recorded, kinds=["summary"])):
            return
        digest = Event(
            id=new_id(),
            timestamp=times.now(),
            category="Summary",
            content=digest_text(view, recorded),
            kind="summary",
            session=session,
            project=memory.project,
            client=CLIENT,
            digest=True,
        )
        transaction.append([digest])


def _recorded_since(memory: Memory, began: datetime, without: Collection[str] = ()) -> Filter:
    return Filter(LISTED_KINDS, projects=[memory.project or ""], since=began, until=times.now(), without=without)


def _start_note(memory: Memory, session: str | None) -> Path:
    return cache_folder(memory.workspace) / "hooks" / f"{derived_id(session)}.json"
