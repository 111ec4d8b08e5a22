"""What one call needs from an external store. Ranking notes it under the catalog's lock, and it is fetched without."""

from collections import Counter
from functools import partial

import numpy as np

from session_memory.search.external import nearest
from session_memory.search.external.keys import Keys
from session_memory.search.external.link import Link
from session_memory.search.external.nearest import Question
from session_memory.search.external.protocol import Collection, VectorStore
from session_memory.search.external.recent import RecentVectors

_KEYS_A_FETCH = 256  # about a megabyte of JSON for each passage that an entry has

# A query's bytes, the number of passages wanted, and how often the same pass has asked for both before.
_Asked = tuple[bytes, int, int]


class Reading:
    """The vectors and the searches of one call, over all of its passes. It goes by keys, since rows may change.

    Attributes:
        collection: Where they are, once a pass has needed any.
    """

    def __init__(self, recent: RecentVectors) -> None:
        self.collection: Collection | None = None
        self._recent = recent
        self._vectors: dict[int, bytes] = {}  # empty for a key that the store lacks
        self._wanted: set[int] = set()
        self._questions: dict[_Asked, Question] = {}
        self._answers: dict[_Asked, Keys] = {}
        self._times_asked: Counter[tuple[bytes, int]] = Counter()

    @property
    def is_complete(self) -> bool:
        """Whether the last pass had all that it needed."""
        return not self._wanted and not self._questions

    def begin_pass(self) -> None:
        """Forget what the last pass wanted."""
        self._wanted = set()
        self._questions = {}
        self._times_asked.clear()

    def vectors(self, keys: list[int]) -> list[bytes]:
        """Return each key's vectors. They are empty if they are not at hand, and are then fetched for the next pass."""
        new = [key for key in keys if key not in self._vectors]
        self._vectors |= self._recent.get(new)
        self._wanted.update(key for key in new if key not in self._vectors)
        return [self._vectors.get(key, b"") for key in keys]

    def nearest(self, question: Question) -> Keys:
        """Return the keys that answer a question. There are none until it has been asked, for the next pass."""
        # Not by the allowed rows, which any write changes, or a busy server's passes would never agree.
        what = question.query.tobytes(), question.most
        asked = (*what, self._times_asked[what])
        self._times_asked[what] += 1
        if asked not in self._answers:
            self._questions[asked] = question
        return self._answers.get(asked, np.zeros(0, np.int64))

    def fetch(self, link: Link) -> Keys:
        """Get what the last pass wanted, and return the keys that the store lacks. Raises `VectorStoreError`."""
        assert self.collection
        for asked, question in self._questions.items():
            self._answers[asked] = nearest.answer(link, self.collection, question)
            self.vectors(self._answers[asked].tolist())
        wanted = sorted(self._wanted)
        for start in range(0, len(wanted), _KEYS_A_FETCH):
            self._vectors |= link.ask(partial(self._get, self.collection, wanted[start : start + _KEYS_A_FETCH]))
        lacking = [key for key in wanted if key not in self._vectors]
        self._vectors |= dict.fromkeys(lacking, b"")
        return np.array(lacking, np.int64)

    def _get(self, collection: Collection, keys: list[int], store: VectorStore) -> dict[int, bytes]:
        found = store.get(collection, keys)
        self._recent.put(found)  # here, so that an answer which comes too late still helps the next call
        return found
