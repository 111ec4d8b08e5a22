"""What an external store of vectors must do. It is told keys, ids and labels, and never any text."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from session_memory.domain.errors import SessionMemoryError
from session_memory.search.model import Vector


class VectorStoreError(SessionMemoryError):
    """The store cannot be used. The message is in our own words, since a library's may repeat a key or a password."""


class Collection(NamedTuple):
    """The part of a store that holds one model's vectors."""

    model_key: str
    dimensions: int


class Embedded(NamedTuple):
    """One version of an entry, as a store gets it.

    Attributes:
        key: Stands for this version on every machine; keys.py works it out.
        id: The entry's id, by which a purge finds all of its versions.
        audience: A hash of who it is for.
        kind: What sort of entry it is.
        vectors: What `passages.embed` gave.
    """

    key: int
    id: str
    audience: int
    kind: str
    vectors: bytes


class Among(NamedTuple):
    """Narrows a search to the entries that have one of each field's values. An empty field lets all pass."""

    audiences: Sequence[int] = ()
    kinds: Sequence[str] = ()
    keys: Sequence[int] = ()


class Near(NamedTuple):
    """A passage that a search found: its cosine with the query, and its entry's key."""

    cosine: float
    key: int


class VectorStore(Protocol):
    """Holds vectors by key. Threads may share one, and its owner calls `close`.

    Every method but that raises `VectorStoreError`. A collection that is missing is made when it is next used.

    Attributes:
        is_remote: Whether it is reached over a network, and so may never answer.
    """

    is_remote: bool

    def held(self, collection: Collection, keys: Sequence[int]) -> set[int]:
        """Return those of the keys that have all of their vectors."""

    def get(self, collection: Collection, keys: Sequence[int]) -> dict[int, bytes]:
        """Return the vectors of those keys that have all of theirs, as they were put."""

    def put(self, collection: Collection, entries: Sequence[Embedded]) -> None:
        """Store vectors, so that the very next search finds them."""

    def nearest(self, collection: Collection, query: Vector, among: Among, most: int) -> list[Near]:
        """Return up to `most` passages, with the closest to a query first."""

    def delete(self, ids: Sequence[str], keys: Sequence[int]) -> None:
        """Delete every model's vectors of the entries that have one of these ids or keys."""

    def close(self) -> None:
        """Let go of its connections and files."""
