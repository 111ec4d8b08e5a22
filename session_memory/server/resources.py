"""The `memory:/` resources: documents that a person attaches to a conversation."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import unquote

from mcp import types

from session_memory.domain import times
from session_memory.domain.errors import InputError, quoted
from session_memory.domain.filter import ALL_PROJECTS, Filter
from session_memory.domain.protocol import FRAME
from session_memory.domain.results import Session
from session_memory.tools import read, recent, status
from session_memory.tools.reply.budget import DOCUMENT_CHARS, Json, limit_within
from session_memory.tools.reply.listing import listing
from session_memory.tools.reply.markdown import markdown
from session_memory.tools.reply.shapes import event_json

if TYPE_CHECKING:
    from session_memory.memory import Memory

_MARKDOWN = "text/markdown"
_JSON = "application/json"
_MOST_SESSIONS = 100  # their lines then cost about as much as one tool's reply

RESOURCES = [
    types.Resource(uri="memory:/recent", name="recent", description="The last 24 hours", mime_type=_MARKDOWN),
    types.Resource(uri="memory:/stats", name="stats", description="As memory_status", mime_type=_JSON),
    types.Resource(uri="memory:/sessions", name="sessions", description="The latest sessions", mime_type=_MARKDOWN),
]
TEMPLATES = [
    types.ResourceTemplate(uri_template=template, name=name, description=description, mime_type=_MARKDOWN)
    for template, name, description in (
        ("memory:/{sessionId}", "session", "One session's events, turns and summaries"),
        ("memory:/days/{date}", "day", "One day's events"),
        ("memory:/topics/{name}", "topic", "One long-term note"),
    )
]


def read_resource(memory: "Memory", uri: str) -> types.ReadResourceResult:
    """Return the document at a URI, or raise `InputError` if there is none."""
    if uri == "memory:/stats":
        text = json.dumps(status.TOOL.call(memory, {}), ensure_ascii=False)
        contents = types.TextResourceContents(uri=uri, mime_type=_JSON, text=text)
    else:
        contents = types.TextResourceContents(uri=uri, mime_type=_MARKDOWN, text=_document(memory, uri))
    return types.ReadResourceResult(contents=[contents])


def timeline(memory: "Memory", wanted: Filter) -> Json:
    """List the events that pass a filter, oldest first. What does not fit a document is left out at the start."""
    with memory.view() as view:
        events = view.newest(replace(wanted, dated=True), limit_within(DOCUMENT_CHARS))
    reply = listing([event_json(event) for event in events], events.more, DOCUMENT_CHARS)
    reply["events"].reverse()
    return reply


def _document(memory: "Memory", uri: str) -> str:
    match [unquote(part) for part in uri.split("/")]:
        case ["memory:", "recent"]:
            reply = recent.TOOL.call(memory, {"project": ALL_PROJECTS, "maxChars": DOCUMENT_CHARS})
            return recent.TOOL.as_text(reply)
        case ["memory:", "sessions"]:
            return _sessions(memory)
        case ["memory:", "days", named]:
            day = times.moment("date", named).date()
            return markdown(timeline(memory, Filter.day(day)), recalled=True)
        case ["memory:", "topics", name] if name and memory.topics(name):
            reply = read.TOOL.call(memory, {"topics": name, "maxChars": DOCUMENT_CHARS})
            return read.TOOL.as_text(reply)
        case ["memory:", session] if session:
            reply = timeline(memory, Filter(session=session))
            if reply["events"]:
                return markdown(reply, recalled=True)
    raise InputError(f"There is no resource {quoted(uri)}. memory:/sessions and memory_read list what there is.")


def _sessions(memory: "Memory") -> str:
    with memory.view() as view:
        sessions = view.browsing.sessions(Filter(dated=True), _MOST_SESSIONS)
    lines = [FRAME, "", *map(_session_line, sessions)]
    if not sessions:
        lines.append("No sessions.")
    if sessions.more:
        lines.append(f"more: {sessions.more}")
    return "\n".join(lines)


def _session_line(session: Session) -> str:
    span = f"{session.first:%Y-%m-%d %H:%M} to {session.last:%Y-%m-%d %H:%M}"
    line = f"- {session.name}: {session.events} entries, {span}"
    projects = [origin.project for origin in session.origins if origin.project]
    return f"{line}, project {projects[0]}" if projects else line
