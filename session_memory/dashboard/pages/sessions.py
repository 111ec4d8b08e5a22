"""The list of sessions, and one session as a conversation."""

from dataclasses import replace

from session_memory.dashboard import lists
from session_memory.dashboard.answers import Address, Given, WebPage, in_project
from session_memory.domain import arguments
from session_memory.domain.filter import Filter
from session_memory.domain.recap import opening_request
from session_memory.memory import Memory
from session_memory.store.view import View

_SESSIONS = 50  # on a page; finding each one's subject takes a few passes over the journal
_OPENING_TURNS = 12  # after a greeting and a question or two, the task has been set
_MOST_FILES = 100  # more would bury the conversation, and each turn lists its own


def sessions(memory: Memory, given: Given) -> WebPage:
    """List the sessions by what they were about. Those of a single command have a list of their own."""
    wanted = replace(in_project(given), dated=True).with_history()
    offset = lists.offset(given)
    with memory.view() as view:
        found = view.browsing.sessions(wanted, _SESSIONS, offset, single=bool(given.get("single")))
        values = {
            "sessions": [(each, _subject(view, each.name)) for each in found],
            "singles": view.browsing.count_single_commands(wanted),
            "span": lists.Span.at(offset, len(found), found.more),
            "size": _SESSIONS,
        }
    return WebPage("sessions", values)


def session(memory: Memory, given: Given) -> WebPage:
    """Show one session's turns, events and summaries in their order, and the files that they name."""
    name = arguments.required_text("name", given.get("name"))
    wanted = Filter(session=name).with_history()
    with memory.view() as view:
        rows, span = lists.timeline(view, wanted, given)
        files = view.browsing.files(wanted, _MOST_FILES)
        values = {"rows": rows, "span": span, "files": files, "subject": _subject(view, name)}
    return WebPage("session", values, address=Address("/session", {"name": name, **span.pinned}))


def _subject(view: View, name: str) -> str:
    """What a session was about: its written summary, or else what it was asked, or else its weightiest event."""
    entries = Filter(session=name)
    summaries = (each for each in view.events(replace(entries, kinds=("summary",))) if not each.digest)
    summary = next(summaries, None)
    if summary:
        return lists.preview(summary.content)
    request = opening_request(view.browsing.oldest(replace(entries, kinds=("turn",)), _OPENING_TURNS))
    if request:
        return lists.preview(request)
    weightiest = next(view.weightiest(entries), None)
    return lists.preview(weightiest.content) if weightiest else name
