"""Reading a `memory:/` resource."""

import json
from urllib.parse import unquote

from mcp import types

from session_memory.catalog.selection import Filter
from session_memory.domain import times
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.protocol import FRAME
from session_memory.memory import Memory
from session_memory.replies import recall
from session_memory.replies.markdown import markdown
from session_memory.store import history
from session_memory.store.recent_view import NEWS_KINDS

_MOST_SESSIONS = 100


def read_resource(memory: Memory, uri: str) -> types.ReadResourceResult:
    if uri == "memory:/stats":
        kind, text = "application/json", json.dumps(recall.status(memory), ensure_ascii=False)
    else:
        kind, text = "text/markdown", _markdown(memory, uri)
    return types.ReadResourceResult(contents=[types.TextResourceContents(uri=uri, mime_type=kind, text=text)])


def _markdown(memory: Memory, uri: str) -> str:
    match [unquote(part) for part in uri.split("/")]:
        case ["memory:", "recent"]:
            return markdown(recall.recent(memory, project="*", max_chars=recall.DOCUMENT_CHARS), recalled=True)
        case ["memory:", "sessions"]:
            return _sessions(memory)
        case ["memory:", "days", named]:
            day = times.moment("date", named).date()
            wanted = Filter(NEWS_KINDS, since=times.start_of(day), until=times.end_of(day))
            return markdown(recall.timeline(memory, wanted), recalled=True)
        case ["memory:", "topics", name] if name and memory.topics(name):
            return markdown(recall.read(memory, topics=name, max_chars=recall.DOCUMENT_CHARS), recalled=True)
        case ["memory:", session] if session and (reply := recall.timeline(memory, Filter(session=session)))["events"]:
            return markdown(reply, recalled=True)
    raise InputError(f"There is no resource {quoted(uri)}. memory:/sessions and memory_read list what there is.")


def _sessions(memory: Memory) -> str:
    with memory._reading() as lens:
        sessions = history.sessions(lens, _MOST_SESSIONS)
    lines = [
        f"- {each.name}: {each.events} entries, {each.first:%Y-%m-%d %H:%M} to {each.last:%Y-%m-%d %H:%M}"
        + (f", project {each.project}" if each.project else "")
        for each in sessions
    ]
    return "\n".join([FRAME, "", *(lines or ["No sessions."]), *([f"more: {sessions.more}"] if sessions.more else ())])
