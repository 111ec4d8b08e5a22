"""Finding in an external store the closest of the entries that one caller may get.

The store knows too little to tell which those are: it also has other workspaces' entries, forgotten ones and old
versions, and no field that an amendment can change. So its hits are checked here, and it is asked until enough pass.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.table import is_among
from session_memory.search.external.keys import Keys
from session_memory.search.external.link import Link
from session_memory.search.external.protocol import Among, Collection, Near
from session_memory.search.model import Vector

# The store is asked for this many times the hits that are wanted. They come without vectors, so they cost little.
_WIDTHS = (2, 20)
# If too few pass, it is told the keys that may, this many at a time. They take about 100 KB.
_KEYS_A_SEARCH = 5_000


class Question(NamedTuple):
    """A search that is left to make. It needs no catalog, which may change in the meantime.

    Attributes:
        query: What to be close to.
        most: How many passages are wanted.
        among: What the store can filter by.
        keys: Those of all rows.
        allowed: A bit for each of those, since one reading may have hundreds of questions.
    """

    query: Vector
    most: int
    among: Among
    keys: Keys
    allowed: NDArray[np.uint8]


def answer(link: Link, collection: Collection, question: Question) -> Keys:
    """Return the allowed keys of the closest passages. Raises `VectorStoreError`."""
    query, most = question.query, question.most
    allowed = question.keys[np.unpackbits(question.allowed, count=len(question.keys)).view(bool)]

    def search(among: Among, limit: int) -> list[Near]:
        return link.ask(lambda store: store.nearest(collection, query, among, limit))

    for width in _WIDTHS:
        hits = _keys_of(search(question.among, most * width))
        passing = hits[is_among(hits, allowed)]
        if len(passing) >= most or len(hits) < most * width:
            return passing[:most]
        if len(allowed) <= _KEYS_A_SEARCH:  # then naming them takes one request too, and is sure to do
            break

    found = []
    for start in range(0, len(allowed), _KEYS_A_SEARCH):
        found += search(Among(keys=allowed[start : start + _KEYS_A_SEARCH].tolist()), most)
    return _keys_of(sorted(found, reverse=True)[:most])


def _keys_of(hits: list[Near]) -> Keys:
    return np.array([hit.key for hit in hits], np.int64)
