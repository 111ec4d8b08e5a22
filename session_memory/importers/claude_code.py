"""Imports Claude Code's transcripts, `~/.claude/projects/FOLDER/SESSION.jsonl`.

A line on which something was said looks like this, with `sessionId`, `timestamp` and `cwd` beside:

    {"type": "user", "uuid": "u1", "message": {"role": "user", "content": "Which port?"}}

It becomes the turn "user: Which port?". `claude_code_user.py` knows the other places where a user's words stand.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from session_memory.domain.event import Event, derived_id
from session_memory.importers import claude_code_user
from session_memory.importers.conversation import CLIENTS_LINE, OUR_EXCHANGE, SUBAGENTS_LINE, is_our_prompt
from session_memory.importers.source import Item, Json, Skipped, Source
from session_memory.importers.values import inner, moment, project_at, text_of

NAME = "Claude Code transcript"

_TELLING_KEYS = ("sessionId", "parentUuid", "leafUuid", "snapshot")
# The model of a reply that the client made up, such as "No response requested."
_NO_MODEL = "<synthetic>"
# It is part of the recipe for ids, so it must never change. What is stored is decided elsewhere.
_LEFT_OUT_OF_ID = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?(?:</\1>|\Z)", re.S)


def recognises(source: Source) -> bool:
    """Tell whether one of the file's first lines has the keys that Claude Code writes."""
    return any(_is_transcript_line(record) for record in source.sample)


def read(source: Source) -> Iterator[Item]:
    """Yield a turn for each thing that the user or the agent said, and a summary for each compaction."""
    transcript = Transcript(session=source.path.stem, modified=source.modified)
    for record in source.records():
        yield record if isinstance(record, Skipped) else transcript.read(record)


@dataclass
class Transcript:
    """Reads a transcript line by line. Not every line names its session, time and folder, so it remembers them."""

    session: str
    modified: datetime
    when: datetime | None = None
    project: str | None = None
    follows_our_prompt: bool = False

    def read(self, record: Json) -> Event | Skipped:
        """Return the turn or summary on the next line, or why there is none."""
        self.session = str(record.get("sessionId") or self.session)
        self.when = moment(record.get("timestamp")) or self.when
        # Only the first folder counts: the agent may change folders as it works.
        folder = record.get("cwd")
        if not self.project and isinstance(folder, str):
            self.project = project_at(folder)

        role = "assistant" if record.get("type") == "assistant" else "user"
        text = _said(record)
        if isinstance(text, Skipped):
            return text
        is_summary = bool(record.get("isCompactSummary"))
        if role == "user" and not is_summary:
            self.follows_our_prompt = is_our_prompt(text)
        if self.follows_our_prompt:
            return OUR_EXCHANGE

        return Event(
            id=_id(record, self.session, text),
            timestamp=self.when or self.modified,
            dated=self.when is not None,
            category="Summary" if is_summary else "Turn",
            content=text if is_summary else f"{role}: {text}",
            kind="summary" if is_summary else "turn",
            session=self.session,
            project=self.project,
            client="claude-code",
        )


def _is_transcript_line(record: Json) -> bool:
    if "type" not in record:
        return False
    if "uuid" in record and "message" in record:
        return True
    return any(key in record for key in _TELLING_KEYS)


def _said(record: Json) -> str | Skipped:
    """Return what the user or the agent said on this line, or why it is no part of the conversation."""
    if record.get("isSidechain"):
        return SUBAGENTS_LINE
    message = inner(record, "message")
    if record.get("isMeta") or record.get("isApiErrorMessage") or message.get("model") == _NO_MODEL:
        return CLIENTS_LINE

    if record.get("type") == "assistant":
        text = text_of(message.get("content"), "text")
    else:
        text = claude_code_user.words(record)
    if text:
        return text
    is_message = record.get("type") in ("user", "assistant")
    if is_message and not text_of(message.get("content"), "text"):
        return Skipped("a tool call, its output, or thinking")
    return CLIENTS_LINE


def _id(record: Json, session: str, said: str) -> str:
    """Make the id from the line's own values, so that it holds when the file grows, or we read more of the line."""
    text = text_of(inner(record, "message").get("content"), "text")
    if record.get("type") == "user":
        text = _LEFT_OUT_OF_ID.sub("", text).strip()
    if not text and not record.get("uuid"):  # nothing else would tell two such lines apart
        text = said
    return derived_id("claude-code", record.get("uuid") or session, record.get("timestamp"), text)
