"""Claude Code's transcripts: `~/.claude/projects/FOLDER/SESSION.jsonl`."""

import re
from collections.abc import Iterator

from session_memory.domain.event import Event, derived_id
from session_memory.importers.source import Item, Skipped, Source, inner, moment, project_at, text_of

NAME = "Claude Code transcript"

# The client writes these as the user's lines.
_INJECTED = re.compile(
    r"\s*(?:<(?:command-(?:name|message)|local-command-\w+|bash-\w+|task-notification)>|\[Request interrupted)"
)
_ASIDE = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?(?:</\1>|\Z)", re.S)


def recognises(source: Source) -> bool:
    marks = ("sessionId", "parentUuid", "leafUuid", "snapshot")
    return any(
        "type" in each and (any(mark in each for mark in marks) or {"uuid", "message"} <= each.keys())
        for each in source.sample
    )


def read(source: Source) -> Iterator[Item]:
    session, project, when = source.path.stem, None, None
    for record in source.records():
        if isinstance(record, Skipped):
            yield record
            continue
        session, when = str(record.get("sessionId") or session), moment(record.get("timestamp")) or when
        if not project and isinstance(folder := record.get("cwd"), str):
            project = project_at(folder)  # the first one: the agent may change folders as it works
        role, text = record.get("type"), text_of(inner(record, "message").get("content"), "text")
        text = _ASIDE.sub("", text).strip() if role == "user" else text
        if record.get("isSidechain"):
            yield Skipped("a subagent's line")
        elif role not in ("user", "assistant") or record.get("isMeta") or record.get("isApiErrorMessage"):
            yield Skipped("the client's own line")
        elif not text or (role == "user" and _INJECTED.match(text)):
            yield Skipped("a tool call, its output, or thinking")
        else:
            summary = bool(record.get("isCompactSummary"))
            yield Event(
                derived_id("claude-code", record.get("uuid") or session, record.get("timestamp"), text),
                when or source.modified,
                "Summary" if summary else "Turn",
                text if summary else f"{role}: {text}",
                kind="summary" if summary else "turn",
                session=session,
                project=project,
                client="claude-code",
                dated=when is not None,
            )
