"""Masking secrets in what is about to be written, unless the user switched that off."""

from dataclasses import replace

from session_memory.domain.event import Event
from session_memory.system.settings import setting


def redacted(text: str) -> str:
    from session_memory.domain.masking import mask  # compiling its patterns would slow down every reader's start

    masked = mask(text)
    return text if masked == text or (setting("SESSION_MEMORY_REDACT") or "").lower() == "off" else masked


def redacted_event(event: Event) -> Event:
    session, project, client = (name and redacted(name) for name in (event.session, event.project, event.client))
    tags = tuple(map(redacted, event.tags))
    return replace(event, content=redacted(event.content), tags=tags, session=session, project=project, client=client)
