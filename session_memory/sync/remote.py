"""What the exchange needs of a hub."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple, Protocol

from session_memory.domain.event import Event


class Identity(NamedTuple):
    """Who the hub takes this machine for. Its owner is no member, and has none of these."""

    member: str | None = None
    role: str | None = None
    projects: Sequence[str] = ()


class Listed(NamedTuple):
    """One entry on the hub, without its text."""

    id: str
    wanted: bool  # whether a machine with these settings takes it
    changes: Sequence[str]  # for a private correction or retraction, its targets: whoever holds one takes it too


class Listing(NamedTuple):
    """What is new on the hub."""

    entries: list[Listed]  # in the order of their arrival
    own_ids: list[str]  # in a first listing: what this member once sent, even if they may no longer read it
    cursor: str  # for asking what is new next time


class Remote(Protocol):
    """One connection to a hub. A failure leaves the `with` block as one of our errors, and so does a long silence."""

    def identify(self) -> Identity:
        """Ask who this machine is now, since the hub's owner may change that at any time."""

    def list_entries(self, cursor: str | None, *, oldest: date | None, private: bool) -> Listing:
        """List what this machine may read: all of it, or what came since an earlier listing's cursor.

        Entries from before `oldest` are not wanted, and nor are private ones unless `private` is set.
        """

    def fetch(self, ids: Sequence[str]) -> Iterator[Event | None]:
        """Give these entries in the order of their arrival, with None for each that cannot be read."""

    def push(self, events: Sequence[Event], private_links: Mapping[str, Sequence[str]]) -> dict[str, str]:
        """Add a batch of entries, and return by id why any were refused.

        `private_links` names, by id, what an entry supersedes that the hub lacks. Only its author gets those back.
        """

    def has_entry_by(self, id: str, actor: str | None) -> bool:
        """Say whether the hub's entry with this id has this author."""

    def wait_for_news(self, seconds: float) -> bool:
        """Wait at most this long for word of a new entry, and say whether any came."""
