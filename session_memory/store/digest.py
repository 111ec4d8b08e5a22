"""A digest: a summary of a session that quotes its main events, for when nobody wrote one."""

from collections.abc import Sequence

from session_memory.domain.event import Event

_DIGEST_CHARS = 1_000  # it must fit the last session's share of a briefing
_LINE_CHARS = 200  # so that at least a few events fit
_READ_CHARS = 10 * _LINE_CHARS  # enough to fill a line once white space is folded
# Choices and preferences matter to the next session more than other events that are one point more important.
_LASTING_CATEGORIES = ("Decision", "User")
_LASTING_BONUS = 1.5


def digest_text(events: Sequence[Event]) -> str:
    """Quote the weightiest of these events in about 1,000 characters, each with its id. Give them oldest first."""
    # Of events that say the same, the last one counts.
    last_place = {event.content: place for place, event in enumerate(events)}
    weightiest_first = sorted(last_place.values(), key=lambda place: (weight(events[place]), place), reverse=True)

    lines = {}
    room = _DIGEST_CHARS
    for place in weightiest_first:
        line = _line(events[place])
        room -= len(line) + 1
        if room < 0:
            break
        lines[place] = line

    title = f"{len(lines)} of {len(events)} events:" if len(lines) < len(events) else "Events:"
    return "\n".join([title, *(lines[place] for place in sorted(lines))])


def weight(event: Event) -> float:
    """Say how much an event deserves a place where only some can be quoted."""
    bonus = _LASTING_BONUS if event.category in _LASTING_CATEGORIES else 0
    return event.importance + bonus


def _line(event: Event) -> str:
    said = " ".join(event.content[:_READ_CHARS].split())
    if len(said) > _LINE_CHARS:
        said = said[:_LINE_CHARS] + "…"
    return f"- {event.category}: {said} [{event.id}]"
