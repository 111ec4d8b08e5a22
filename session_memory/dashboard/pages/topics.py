"""The long-term notes."""

from session_memory.dashboard import lists
from session_memory.dashboard.answers import Given, WebPage, in_project, missing
from session_memory.memory import Memory
from session_memory.store.topics import topic_at


def topics(memory: Memory, given: Given) -> WebPage:
    """List the topics."""
    projects = in_project(given).projects
    found = [each for each in memory.topics() if not projects or each.project in projects]
    return WebPage("topics", {"topics": found})


def topic(memory: Memory, given: Given) -> WebPage:
    """Show one topic, with the events that it cites."""
    with memory.view() as view:
        found = topic_at(view.with_users(), given.get("file", ""))  # a search may lead to a user's
        cited = lists.rows_of(view, view.cited_by(found.source)[: lists.PAGE_ROWS]) if found else []
    if not found:
        return missing(memory, given)
    return WebPage("topic", {"topic": found, "cited": cited})
