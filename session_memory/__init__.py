"""Memory for agents, kept in an append-only Markdown journal. docs/library.md describes what is exported here."""

import importlib
from typing import TYPE_CHECKING

from session_memory.domain.errors import AccessError, InputError, SessionMemoryError, StorageError
from session_memory.domain.event import Event

if TYPE_CHECKING:
    from session_memory.memory import Memory
    from session_memory.store.briefing import Briefing
    from session_memory.store.finding import Hit
    from session_memory.store.topics import Topic

__all__ = [
    "AccessError",
    "Briefing",
    "Event",
    "Hit",
    "InputError",
    "Memory",
    "SessionMemoryError",
    "StorageError",
    "Topic",
]


def __getattr__(name: str) -> object:
    """The rest loads on first use, so that a server lists its tools before numpy is imported."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("session_memory.memory"), name)
