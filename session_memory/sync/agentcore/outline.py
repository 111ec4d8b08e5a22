"""What the ledger knows of an entry: all that syncing decides by, and none of its text."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from session_memory.domain.amendment import Amendment
from session_memory.domain.event import PURGED_TEXT, STUB_TEXT, Event, cited_ids
from session_memory.sync.agentcore.mapping import Version

# When one id is in several namespaces, it belongs to that with the fewest writers.
_SCOPES_BY_TRUST = ("user", "org", "project")


class Outline(NamedTuple):
    """One whole and valid version of an entry. The fields without a comment are those of its `Event`."""

    id: str
    namespace: str
    digest: str
    order: int  # when it was sent
    kind: str
    actor: str | None
    scope: str
    project: str | None
    day: str  # of its timestamp
    supersedes: Sequence[str]
    retracts: Sequence[str]
    cites: Sequence[str]
    successor: str | None  # the one that an amendment gives its target
    purged: bool
    is_textless: bool  # it is a stub, or a retraction without a reason
    mentions: Sequence[str]  # the ids that the lines of a summary cite
    purge_marks: int  # in a summary, where purges have taken quotations out
    size: int  # of a summary, without the marks that purges leave. Each purge lowers it.

    @classmethod
    def of(cls, event: Event, version: Version, order: int) -> "Outline":
        """Return an entry's outline."""
        amendment = Amendment.of(event)
        summary = event.content if event.kind == "summary" else ""
        return cls(
            id=event.id,
            namespace=version.namespace,
            digest=version.digest,
            order=order,
            kind=event.kind,
            actor=event.actor,
            scope=event.scope,
            project=event.project,
            day=event.timestamp.date().isoformat(),
            supersedes=event.supersedes,
            retracts=event.retracts,
            cites=event.cites,
            successor=amendment.successor if amendment else None,
            purged=event.purged,
            is_textless=event.content == STUB_TEXT,
            mentions=cited_ids(summary),
            purge_marks=summary.count(PURGED_TEXT),
            size=len(summary.replace(PURGED_TEXT, "")),
        )

    @property
    def version(self) -> Version:
        """The version that this is the outline of."""
        return Version(self.id, self.namespace, self.digest)

    @property
    def is_stub(self) -> bool:
        """Whether it was forgotten before it was sent, and so came without its text."""
        return self.is_textless and self.kind != "retraction"

    @property
    def named(self) -> set[str]:
        """The ids of all entries that it changes, rests on or leads to."""
        return {*self.supersedes, *self.retracts, *self.cites, *filter(None, [self.successor])}

    def rank(self) -> tuple[int, bool, int, int, str]:
        """Order the versions of one id, such that every machine takes the same: the lowest."""
        return _SCOPES_BY_TRUST.index(self.scope), self.is_stub, self.size, self.order, self.digest

    def outdates(self, other: "Outline", purged: Collection[str]) -> bool:
        """Say whether this takes the place of another version: as a stub's text, or as a summary cleared further."""
        if self.namespace != other.namespace or self.is_stub:
            return False
        has_lost_line = any(id in purged and id not in self.mentions for id in other.mentions)
        is_cleared = self.purge_marks > 0 or has_lost_line
        return other.is_stub or (is_cleared and self.size < other.size)
