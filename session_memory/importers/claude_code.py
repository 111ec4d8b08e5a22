"""Imports Claude Code's transcripts, `~/.claude/projects/FOLDER/SESSION.jsonl`.

A line on which something was said looks like this, with `sessionId`, `timestamp` and `cwd` beside:

    {"type": "user", "uuid": "u1", "message": {"role": "user", "content": "Which port?"}}

It becomes the turn "user: Which port?".
"""

import re
from collections.abc import Iterator

from session_memory.domain.event import Event, derived_id
from session_memory.importers.source import Item, Json, Skipped, Source
from session_memory.importers.values import inner, moment, project_at, text_of

NAME = "Claude Code transcript"

_TELLING_KEYS = ("sessionId", "parentUuid", "leafUuid", "snapshot")

# The start of a line that the client writes as the user's: "<command-name>/plan" or "[Request interrupted by user]".
_INJECTED_LINE = re.compile(
    r"\s*(?:<(?:command-(?:name|message)|local-command-\w+|bash-\w+|task-notification)>|\[Request interrupted)"
)
# What the client adds to the user's words: "<ide_selection>x = 1</ide_selection>". Left open, it runs to the end.
_INJECTED_PART = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?(?:</\1>|\Z)", re.S)


def recognises(source: Source) -> bool:
    """Tell whether one of the file's first lines has the keys that Claude Code writes."""
    return any(_is_transcript_line(record) for record in source.sample)


def read(source: Source) -> Iterator[Item]:
    """Yield a turn for each thing that the user or the agent said, and a summary for each compaction."""
    # Not every line has these, so each holds until a later line gives another.
    session = source.path.stem
    when = None
    project = None

    for record in source.records():
        if isinstance(record, Skipped):
            yield record
            continue

        session = str(record.get("sessionId") or session)
        when = moment(record.get("timestamp")) or when
        # Only the first folder counts: the agent may change folders as it works.
        folder = record.get("cwd")
        if not project and isinstance(folder, str):
            project = project_at(folder)

        text = _said(record)
        if isinstance(text, Skipped):
            yield text
            continue

        is_summary = bool(record.get("isCompactSummary"))
        yield Event(
            # From the line's own values, so that a transcript that has grown gives its old turns the same ids.
            id=derived_id("claude-code", record.get("uuid") or session, record.get("timestamp"), text),
            timestamp=when or source.modified,
            dated=when is not None,
            category="Summary" if is_summary else "Turn",
            content=text if is_summary else f"{record['type']}: {text}",
            kind="summary" if is_summary else "turn",
            session=session,
            project=project,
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
    role = record.get("type")
    if record.get("isSidechain"):
        return Skipped("a subagent's line")
    if role not in ("user", "assistant") or record.get("isMeta") or record.get("isApiErrorMessage"):
        return Skipped("the client's own line")

    message = inner(record, "message")
    text = text_of(message.get("content"), "text")
    if role == "user":
        text = _typed_by_user(text)
    if not text:
        return Skipped("a tool call, its output, or thinking")
    return text


def _typed_by_user(text: str) -> str:
    """Return the text of a user's line without what the client put there, which may be all of it."""
    typed = _INJECTED_PART.sub("", text).strip()
    if _INJECTED_LINE.match(typed):
        return ""
    return typed
