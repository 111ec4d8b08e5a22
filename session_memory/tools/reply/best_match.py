"""Which part of a long text to show for a query."""

from bisect import bisect_left

from session_memory.domain.terms import matches

# These two bound the work on a text of any length.
_MOST_WORDS = 20
_MOST_PLACES = 20  # tried for each word
_NEAR_CHARS = 100  # words this close together still fit the shortest excerpt


def best_match(text: str, query: str) -> int:
    """Return where the query's words stand closest together. A word counts for less the more often the text has it."""
    exact = text.lower().find(query.lower())
    if exact >= 0:
        return exact

    places_by_word: dict[str, list[int]] = {}
    for start, end in matches(text, query):
        places_by_word.setdefault(text[start:end].casefold(), []).append(start)
    rarest = sorted(places_by_word.values(), key=len)[:_MOST_WORDS]

    def worth(start: int) -> float:
        near = [places for places in rarest if _any_between(places, start, start + _NEAR_CHARS)]
        return sum(1 / len(places) for places in near)

    starts = sorted(place for places in rarest for place in places[:_MOST_PLACES])
    return max(starts, key=worth, default=0)


def _any_between(places: list[int], start: int, end: int) -> bool:
    return bisect_left(places, start) < bisect_left(places, end)
