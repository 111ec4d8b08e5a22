"""A reply's facts as Markdown, for clients that show the model only the text."""

import json
from collections.abc import Iterator

from session_memory.domain.protocol import FRAME
from session_memory.replies.budget import Json

_TITLES = {
    "lastSession": "Last session",
    "relevant": "Relevant",
    "events": "Events",
    "standing": "Still standing",
    "event": "Saved",
    "similar": "Similar (if the new event replaces one, record it with `supersedes`)",
}
_LEADING = ("id", "timestamp", "category", "content")


def markdown(reply: Json, *, recalled: bool = False) -> str:
    """With `recalled`, it opens by saying that what follows is no instruction."""
    return "\n\n".join([*([FRAME] if recalled else ()), *_sections(reply)])


def event_line(event: Json) -> str:
    """Later lines of the content are indented, so that none can pass for another event or a heading of ours."""
    details = "; ".join(_detail(name, value) for name, value in event.items() if name not in _LEADING)
    return f"- {event['id']} {event['timestamp']} [{event['category']}] {_indented(event['content'])}\n  ({details})"


def _sections(reply: Json) -> Iterator[str]:
    rest = dict(reply)
    for name, title in _TITLES.items():
        if isinstance(rest.get(name), list | dict) and (part := rest.pop(name)):
            yield "\n".join([f"## {title}", *map(event_line, part if isinstance(part, list) else [part])])
    if reply.get("events") == [] and set(reply) <= {"events", "more", "warnings"}:
        yield "No events."
    topics = [*rest.pop("topics", ())] if isinstance(rest.get("topics"), list) else []
    for topic in [*topics, *filter(None, [rest.pop("topic", None)])]:
        details = "; ".join(_detail(name, value) for name, value in topic.items() if name not in ("name", "content"))
        yield f"## Topic {topic['name']} ({details})\n  {_indented(topic['content'])}"
    if (overview := rest.pop("memory", None)) is not None:
        yield f"## MEMORY.md\n  {_indented(overview or '(empty)')}"
    warnings = [f"Warning: {warning}" for warning in rest.pop("warnings", ())]
    if lines := [*(_detail(name, value) for name, value in rest.items()), *warnings]:
        yield "\n".join(lines)


def _detail(name: str, value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    elif isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return name if value is True else f"{name}: {value}"


def _indented(text: str) -> str:
    first, *rest = text.split("\n")
    return "\n".join([first, *(line and f"  {line}" for line in rest)])
