"""What all amendments together say about each event. The order in which they arrived never matters."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from session_memory.domain.amendment import Amendment


class Amending(NamedTuple):
    """An amendment, with the time and id of its entry."""

    time: int
    id: str
    amendment: Amendment


class Amendments:
    """Merged field by field: the highest counter wins, then the latest time, then the highest id.

    `names_of` gives every id that the event with some id goes by, since a hand-typed entry's id follows its text.

    Attributes:
        fields: For each amended id, its new values.
        counters: For each amended id, the highest counter.
        links: For each id, the amendments that give it a successor and were not undone, with the one that counts last.
    """

    def __init__(self, entries: Iterable[Amending], names_of: Callable[[str], Iterable[str]]) -> None:
        self.fields: dict[str, dict[str, Any]] = {}
        self.counters: dict[str, int] = {}
        self.links: dict[str, list[Amending]] = {}
        self._undone: set[tuple[str, str]] = set()

        links: defaultdict[str, list[Amending]] = defaultdict(list)
        for each in sorted(entries, key=lambda each: (each.amendment.counter, each.time, each.id)):
            amendment = each.amendment
            for target in names_of(amendment.target):
                self.counters[target] = amendment.counter
                self._undone.update((entry, target) for entry in amendment.undoes)
                if amendment.fields:
                    self.fields.setdefault(target, {}).update(amendment.fields)
                if amendment.successor:
                    links[target].append(each)

        for target, candidates in links.items():
            standing = [each for each in candidates if not self.is_undone(each.id, target)]
            if standing:
                self.links[target] = standing

    def is_undone(self, entry: str, target: str) -> bool:
        """Say whether what an entry did to a target was undone by restoring that target."""
        return (entry, target) in self._undone
