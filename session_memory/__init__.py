"""Memory for agents, kept in an append-only Markdown journal. Start with `Memory`."""

import importlib
from typing import TYPE_CHECKING

from session_memory.domain.errors import AccessError, InputError, SessionMemoryError, StorageError
from session_memory.domain.event import Event
from session_memory.domain.results import Briefing, Hit, Project, Topic
from session_memory.learning.report import Learned

if TYPE_CHECKING:
    from session_memory.async_memory import AsyncMemory
    from session_memory.memory import Memory

__all__ = [
    "AccessError",
    "AsyncMemory",
    "Briefing",
    "Event",
    "Hit",
    "InputError",
    "Learned",
    "Memory",
    "Project",
    "SessionMemoryError",
    "StorageError",
    "Topic",
]
_LATE_MODULES = {"AsyncMemory": "session_memory.async_memory", "Memory": "session_memory.memory"}


def __getattr__(name: str) -> object:
    """Load `Memory` and `AsyncMemory` on first use, so that a server lists its tools before numpy is imported."""
    if name not in _LATE_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LATE_MODULES[name]), name)
