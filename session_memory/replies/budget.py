"""Fitting a reply into `maxChars` of compact JSON: shorten long contents first, and only then drop events."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

Json = dict[str, Any]

_SHORTEST = 160  # below this a content says too little to be worth its other fields
_LAST_RESORT = 20


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def size(value: object) -> int:
    return len(compact(value))


def list_size(items: Sequence[Json]) -> int:
    """What the items add to an empty list."""
    return sum(size(item) + 1 for item in items)


def fit(items: Sequence[Json], room: int, query: str = "") -> list[Json]:
    """The leading items that fit, all contents cut to one greatest length."""
    if sum(len(item["content"]) for item in items) <= room and list_size(items) <= room:
        return list(items)
    kept: list[_Shortenable] = []
    used = 0
    for item in items:
        each = _Shortenable(item, query)
        if (used := used + size(each.cut(_SHORTEST)) + 1) > room:
            break
        kept.append(each)
    least = _SHORTEST if kept else _LAST_RESORT
    kept = kept or [_Shortenable(item, query) for item in items[:1]]
    lengths = range(least, max(min(room, max((len(each.text) for each in kept), default=0)), least) + 1)
    fitting = bisect_right(lengths, room, key=lambda length: list_size([each.cut(length) for each in kept]))
    return [each.cut(lengths[fitting - 1]) for each in kept] if fitting else []


def shortened(item: Json, length: int, query: str = "") -> Json:
    return _Shortenable(item, query).cut(length)


class _Shortenable:
    def __init__(self, item: Json, query: str) -> None:
        self.text: str = item["content"]
        self._item, self._query = item, query
        self._anchor: int | None = None

    def cut(self, length: int) -> Json:
        if len(self.text) <= length + len(',"truncated":true'):
            return self._item
        if self._anchor is None:
            self._anchor = _best_match(self.text, self._query) if self._query else 0
        start = max(min(self._anchor - length // 4, len(self.text) - length), 0)
        end = start + length
        content = "…" * (start > 0) + self.text[start:end].strip() + "…" * (end < len(self.text))
        return self._item | {"content": content, "truncated": True}


def _best_match(text: str, query: str) -> int:
    """Where the query's words stand closest together; a word counts for less the more often the text has it."""
    from session_memory.domain.terms import matches

    if (exact := text.lower().find(query.lower())) >= 0:
        return exact
    found: dict[str, list[int]] = {}
    for start, end in matches(text, query):
        found.setdefault(text[start:end].casefold(), []).append(start)
    rarest = sorted(found.values(), key=len)[:20]

    def worth(anchor: int) -> float:
        near = (starts for starts in rarest if bisect_left(starts, anchor) < bisect_left(starts, anchor + 100))
        return sum(1 / len(starts) for starts in near)

    return max(sorted(start for starts in rarest for start in starts[:20]), key=worth, default=0)
