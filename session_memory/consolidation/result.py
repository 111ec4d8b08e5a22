"""What a run of consolidation did, for whoever prints or logs it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from session_memory.consolidation.pairs import Pair


class Link(NamedTuple):
    """A pair whose older event was superseded. `hidden` has that event's id, and those of its repeats."""

    pair: Pair
    hidden: list[str]


@dataclass
class RunResult:
    """What a run did, or in a dry run would do."""

    method: str
    entries: int = 0
    facts: list[str] = field(default_factory=list)
    cues: dict[str, list[str]] = field(default_factory=dict)  # by the id of the event that they were added to
    links: list[Link] = field(default_factory=list)
    changes: dict[str, tuple[str, str]] = field(default_factory=dict)  # by file: our text before and after
    errors: list[str] = field(default_factory=list)

    @property
    def has_news(self) -> bool:
        """Whether the run changed something, or failed to."""
        return bool(self.entries or self.cues or self.links or self.changes or self.errors)

    @property
    def superseded(self) -> set[str]:
        """The ids of the events that its links hide."""
        return {id for link in self.links for id in link.hidden}

    def summary(self) -> dict[str, object]:
        """Return the counts and the last error, as `--json` and `status` show them."""
        summary: dict[str, object] = {
            "by": self.method,
            "entries": self.entries,
            "facts": len(self.facts),
            "topics": len(self.changes),
            "cued": len(self.cues),
            "links": len(self.links),
        }
        if self.errors:
            summary["error"] = self.errors[-1]
        return summary

    def add_change(self, path: str, before: str, after: str) -> None:
        """Note a topic's new text. Of several changes to one file, the first text and the last are kept."""
        if before == after:
            return
        if path in self.changes:
            before, _ = self.changes[path]
        self.changes[path] = (before, after)
