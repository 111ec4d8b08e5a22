"""What the exchange needs of a hub, and what its owner does."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date
from typing import Any, NamedTuple, Protocol

from session_memory.domain.access import Member
from session_memory.domain.event import Event
from session_memory.team.tokens import Tokens

# In the `extra` of an entry that another tool put on the hub: the id of its record. It is never sent back.
FOREIGN_KEY = "hubRecord"


class Identity(NamedTuple):
    """Who the hub takes this machine for. Its owner is no member, and has no role or projects."""

    member: str | None = None
    role: str | None = None
    projects: Sequence[str] = ()  # those that they may read, as the hub spells them
    may_amend: bool = False  # whether the hub checks amendments, without which none is sent or fetched
    # Whether the hub checks each entry's author and links, and carries out purges. If not, each machine sees to the
    # links and purges, and may pass on what others wrote, as a team server must.
    checks_entries: bool = True
    epoch: str = ""  # changes when the hub may have lost entries while this connection stayed open


class Listed(NamedTuple):
    """One entry on the hub, without its text."""

    id: str
    wanted: bool  # whether a machine with these settings takes it
    changes: Sequence[str]  # the targets of an amendment, or of a private link: whoever holds one takes it too
    successor: str | None  # the one that an amendment gives its target
    is_private: bool
    is_stub: bool  # it was forgotten before it was sent, and so came without its text
    is_unchecked: bool  # it passes for an amendment, but the hub never checked its writer's right to it
    purge_marks: int = 0  # in a summary that another machine has cleared for the hub


class Listing(NamedTuple):
    """What is new on the hub."""

    entries: list[Listed]  # in the order of their arrival
    unlisted: list[str]  # ids that it holds too, such as what this member once sent and may no longer read
    cursor: str  # for asking what is new next time
    partial: Sequence[str] = ()  # ids of which it holds only a part, as after a push that was cut short


class Remote(Protocol):
    """One connection to a hub. A failure leaves the `with` block as one of our errors, and so does a long silence."""

    def turn(self) -> AbstractContextManager[None]:
        """Get ready for one exchange, which is the `with` block. Only `wait_for_news` is called outside it."""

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

    def carry_out_purges(self, summaries: Sequence[Event]) -> None:
        """Erase what the hub's purge markers name, given summaries as purges have left them on this machine.

        Only a hub that does not check entries is asked.
        """

    def has_entry_by(self, id: str, actor: str | None) -> bool:
        """Say whether the hub's entry with this id has this author."""

    def may_change(self, event: Event, id: str, held: Event | None) -> bool:
        """Say whether a fetched entry has the right to change the one with this id, which is `held` if it is here.

        Only a hub that does not check entries is asked.
        """

    def report(self) -> dict[str, Any]:
        """Return what `status` should show of this hub besides the usual, such as a `notice`."""

    def wait_for_news(self, seconds: float) -> bool:
        """Wait at most this long for word of a new entry, and say whether any came."""


class Admission(NamedTuple):
    """What comes of adding a member."""

    access: str  # their URL, or their IAM policy
    advice: str = ""  # what the owner has yet to do


class Admin(Protocol):
    """What a hub's owner looks after it with."""

    def init(self) -> str:
        """Make the hub ready, and say how it stands."""

    def add_member(self, member: Member) -> Admission:
        """Add a member, or give a known one another role and other projects."""

    def remove_member(self, name: str) -> None:
        """End a member's access. Their entries stay."""

    def tokens(self) -> Tokens | None:
        """Return the bearer tokens that all team servers on this hub accept, or None if it can hold none."""
