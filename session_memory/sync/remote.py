"""What the exchange needs of a hub."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple, Protocol

from session_memory.domain.event import Event


class Identity(NamedTuple):
    """Who the hub takes this machine for. Its owner is no member, and has no role or projects."""

    member: str | None = None
    role: str | None = None
    projects: Sequence[str] = ()
    may_amend: bool = False  # whether the hub checks amendments, without which none is sent or fetched


class Listed(NamedTuple):
    """One entry on the hub, without its text."""

    id: str
    wanted: bool  # whether a machine with these settings takes it
    changes: Sequence[str]  # the targets of an amendment, or of a private link: whoever holds one takes it too
    successor: str | None  # the one that an amendment gives its target
    is_private: bool
    is_stub: bool  # it was forgotten before it was sent, and so came without its text
    is_unchecked: bool  # it passes for an amendment, but the hub never checked its writer's right to it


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

        Entries from before `oldest` are not wanted, and nor are private ones unless `private` is set. An
        amendment is never wanted for its own sake, and one that is unchecked changes nothing.
        """

    def fetch(self, ids: Sequence[str]) -> Iterator[Event | None]:
        """Give these entries in the order of their arrival, with None for each that cannot be read."""

    def push(self, events: Sequence[Event], private_links: Mapping[str, Sequence[str]]) -> dict[str, str]:
        """Add a batch of entries, and return by id why any were refused.

        `private_links` names, by id, what an entry supersedes that the hub lacks. Only its author gets those back.
        """

    def fill_stub(self, event: Event) -> bool:
        """Give a stub its text, tags and cues, and say whether the hub took them. It does so only from their author."""

    def has_entry_by(self, id: str, actor: str | None) -> bool:
        """Say whether the hub's entry with this id has this author."""

    def wait_for_news(self, seconds: float) -> bool:
        """Wait at most this long for word of a new entry, and say whether any came."""
