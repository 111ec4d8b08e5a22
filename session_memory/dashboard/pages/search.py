"""The search form, and its hits."""

from session_memory.dashboard import lists
from session_memory.dashboard.answers import Given, WebPage
from session_memory.domain.errors import InputError
from session_memory.domain.results import Hit, Page
from session_memory.memory import Memory

_HITS = 25  # later ones seldom answer


def search(memory: Memory, given: Given) -> WebPage:
    """Show the search form, and its hits."""
    query = given.get("q", "").strip()
    offset = lists.offset(given)
    hits: Page[Hit] = Page()
    complaint = ""
    try:
        hits = memory.query(
            query,
            limit=_HITS,
            offset=offset,
            categories=given.get("category"),
            tags=given.get("tag"),
            project=given.get("project"),
            session=given.get("session"),
            since=given.get("since"),
            until=given.get("until"),
        )
    except InputError as error:  # shown beside the form, which keeps what was typed
        complaint = str(error)
    with memory.view() as view:
        choices = {field: view.browsing.commonest(field) for field in ("category", "tags", "project", "session")}
        rows = [lists.row_of(view, hit.event, hit, query) for hit in hits]
    span = lists.Span.at(offset, len(hits), hits.more)
    values = {"rows": rows, "span": span, "size": _HITS, "query": query, "problem": complaint, "choices": choices}
    return WebPage("search", values)
