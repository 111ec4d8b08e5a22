"""The long-term notes."""

from session_memory.dashboard import lists
from session_memory.dashboard.answers import Given, WebPage, in_project, missing
from session_memory.memory import Memory


def topics(memory: Memory, given: Given) -> WebPage:
    """List the topics."""
    projects = in_project(given).projects
    found = [each for each in memory.topics() if not projects or each.project in projects]
    return WebPage("topics", {"topics": found})


def topic(memory: Memory, given: Given) -> WebPage:
    """Show one topic, with the events that it cites."""
    found = next((each for each in memory.topics() if each.source == given.get("file")), None)
    if not found:
        return missing(memory, given)
    with memory.view() as view:
        cited = lists.rows_of(view, view.cited_by(found.source)[: lists.PAGE_ROWS])
    return WebPage("topic", {"topic": found, "cited": cited})
