"""How much an event deserves a place where only some can be quoted, as in a digest or a topic."""

from session_memory.domain.event import Event

# Choices and preferences matter later on more than other events that are one point more important.
FAVOURED_CATEGORIES = ("Decision", "User")
FAVOURED_BONUS = 1.5


def weight(event: Event) -> float:
    """Return an event's importance, plus the bonus of its category."""
    bonus = FAVOURED_BONUS if event.category in FAVOURED_CATEGORIES else 0
    return event.importance + bonus
