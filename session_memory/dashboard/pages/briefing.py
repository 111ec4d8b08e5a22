"""What an agent is told at the start of a session."""

from session_memory.dashboard.answers import Given, WebPage
from session_memory.domain.filter import ALL_PROJECTS
from session_memory.memory import Memory
from session_memory.tools import context as context_tool
from session_memory.tools.reply import budget


def briefing(memory: Memory, given: Given) -> WebPage:
    """Show the briefing exactly as an agent would get it, by default one that works in the dashboard's folder."""
    project = given.get("project") or memory.project or ALL_PROJECTS
    reply = context_tool.TOOL.call(memory, {"project": project})
    values = {
        "text": context_tool.TOOL.as_text(reply),
        "json": budget.compact(reply),
        "budget": budget.DEFAULT_CHARS,
        "project": project,
    }
    return WebPage("context", values)
