"""Events and topics as JSON. A field is left out when it would tell the reader nothing."""

from session_memory.domain.event import Event
from session_memory.replies.budget import Json
from session_memory.store.finding import Hit
from session_memory.store.topics import Topic


def event_json(event: Event, *, repeats: int = 1, whole: bool = False) -> Json:
    """With `whole`, for a reply about this one event, it also has the fields that a list can do without."""
    optional = {
        "tags": list(event.tags),
        "importance": event.importance if whole or event.importance != 5 else None,
        "kind": event.kind if event.kind != "event" else None,
        "session": event.session,
        "project": event.project,
        "scope": event.scope if event.scope != "user" or (whole and event.actor) else None,
        "actor": event.actor,
        "client": event.client if whole else None,
        "supersedes": list(event.supersedes),
        "supersededBy": event.superseded_by,
        "repeats": repeats if repeats > 1 else None,
    }
    return {
        "id": event.id,
        "timestamp": event.timestamp.isoformat(timespec="seconds"),
        "category": event.category,
        "content": event.content,
        "source": event.source,
    } | {name: value for name, value in optional.items() if value}


def hit_json(hit: Hit, *, scored: bool = True) -> Json:
    # Rounded down, so that a score that shows as 0.5 passes a minScore of 0.5.
    return event_json(hit.event, repeats=hit.repeats) | ({"score": int(hit.score * 100) / 100} if scored else {})


def topic_json(topic: Topic) -> Json:
    optional = {"description": topic.description, "project": topic.project, "source": topic.source}
    return {"name": topic.name, "content": topic.content} | {name: value for name, value in optional.items() if value}
