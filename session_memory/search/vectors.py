"""Each row's passages as vectors, and how close they are to a query."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.table import Mask, Rows, Scores, Table, runs
from session_memory.domain.event import RECALLED_KINDS
from session_memory.search.model import Model
from session_memory.search.vector_cache import VectorCache

Vector = NDArray[np.float32]

_PASSAGE_CHARS = 450
# To some models all texts are much alike. These show how much, for a journal too small to show it.
_ANYTHING = (
    "The ferry leaves at dawn.",
    "She tuned the old violin.",
    "Granite weathers slowly.",
    "Add two eggs and stir.",
    "The jury was dismissed.",
    "Owls hunt by sound.",
    "Inflation fell again.",
    "He scored in extra time.",
)
_SENTENCE = re.compile(r"[^\n]{1,450}?(?:[.!?](?=\s)|[。！？]|$)|[^\n]{1,450}(?=\s)|[^\n]{1,450}", re.M)


def passages(text: str) -> list[str]:
    """Whole sentences, as many as the model reads well at once. A repeated sentence adds nothing."""
    if len(text) <= _PASSAGE_CHARS:
        return [text]
    found = [""]
    for sentence in dict.fromkeys(map(str.strip, _SENTENCE.findall(text))):
        if found[-1] and len(found[-1]) + len(sentence) > _PASSAGE_CHARS:
            found.append("")
        found[-1] = f"{found[-1]} {sentence}".strip()
    return found


def embed(model: Model, text: str) -> bytes:
    """A byte a dimension: a quarter of the memory, and no loss that ranking shows."""
    vectors = model.passages(passages(text))
    return bytes(np.round(vectors * 127 / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8).tobytes())


class Vectors:
    def __init__(self, folder: Path, catalog: Catalog, model: Model) -> None:
        self.model, self.cache = model, VectorCache.of_model(folder, model.key)
        self._catalog = catalog
        self._baseline: Vector = model.passages(_ANYTHING).mean(axis=0)
        self._width = len(self._baseline)
        self._words = [f"signs{number}" for number in range(self._width // 64)]
        self._rows = Table({"first": np.zeros(0, np.intp), "count": np.zeros(0, np.intp)})
        kinds = {"scale": "f4", "row": "i8"} | dict.fromkeys(self._words, "u8")
        columns = {name: np.zeros(0, kind) for name, kind in kinds.items()}
        self._passages = Table(columns | {"vector": np.zeros((0, self._width), np.int8)})
        self._origin: Vector = np.zeros(self._width, np.float32)
        self._signed_at = 0

    def follow(self) -> Rows:
        """Take in new rows, and return those that no process has embedded."""
        start = len(self._rows)
        self._rows.append(len(self._catalog) - start, {})
        return self.load(self.missing(start))

    def missing(self, start: int = 0) -> Rows:
        known = slice(start, len(self._rows))
        kinds = [self._catalog.labels["kind"].get(kind, -1) for kind in RECALLED_KINDS]
        rows = start + np.flatnonzero((self._rows["count"][known] == 0) & self._catalog["alive"][known])
        return rows[np.isin(self._catalog["kind"][rows], kinds, kind="sort")]

    def load(self, rows: Rows) -> Rows:
        """Take what the cache has for these rows, and return the rest."""
        for start in range(0, len(rows), 5_000):
            some = rows[start : start + 5_000]
            self.add(some, self.cache.get(self._catalog["content"][some].tolist()))
        return rows.compress(self._rows["count"][rows] == 0)

    def add(self, rows: Rows, embedded: Mapping[int, bytes]) -> None:
        rows = rows[self._rows["count"][rows] == 0]
        blobs = [embedded.get(key, b"") for key in self._catalog["content"][rows].tolist()]
        blobs = [blob if isinstance(blob, bytes) and len(blob) % self._width == 0 else b"" for blob in blobs]
        counts = np.array([len(blob) // self._width for blob in blobs], np.intp)
        start = len(self._passages)
        self._rows["first"][rows], self._rows["count"][rows] = start + np.cumsum(counts) - counts, counts
        vectors = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, self._width)
        scale = 1 / np.maximum(np.linalg.norm(vectors.astype(np.float32), axis=1), 1)
        self._passages.append(len(vectors), {"vector": vectors, "scale": scale, "row": np.repeat(rows, counts)})
        self._sign(start)

    def embedded_all(self, rows: Rows) -> bool:
        return bool(self._rows["count"][rows].all())

    def of(self, rows: Rows) -> Vector:
        """The first passage of each of these embedded rows."""
        return self._unit(self._rows["first"][rows])

    def nearest(self, query: Vector, allowed: Mask, most: int) -> Rows:
        """Likely neighbours, by the share of signs that agree: 1 ms for 100,000, where exact cosines take 10."""
        usable = np.flatnonzero(allowed.take(self._passages["row"]))
        if len(usable) > most:
            distance = np.zeros(len(self._passages), np.uint16)
            for name, word in zip(self._words, self._signs(query[None])[0], strict=True):
                distance += np.bitwise_count(self._passages[name] ^ word)
            usable = usable[np.argpartition(distance.take(usable), most)[:most]]
        return np.unique(self._passages["row"][usable])

    def cosines(self, query: Vector, rows: Rows) -> Scores:
        """Of each row's best passage; 0 for a row that is not embedded."""
        found = np.zeros(len(rows), np.float32)
        counts = self._rows["count"][rows]
        if counts.any():
            cosine = self._unit(runs(self._rows["first"][rows], counts)) @ query
            found[counts > 0] = np.maximum.reduceat(cosine, (np.cumsum(counts) - counts)[counts > 0])
        return found

    def centre(self, among: Mask) -> Vector:
        """What these rows have in common. A few rows say little about that, so it is drawn to the baseline."""
        rows = np.flatnonzero(among & (self._rows["count"] > 0))
        sample = rows[:: len(rows) // 200 + 1]
        centre: Vector = (self.of(sample).sum(axis=0) + 20 * self._baseline) / (len(sample) + 20)
        return centre

    def likeness(self, row: int, others: Rows, centre: Vector) -> Scores:
        """How alike embedded rows are, once what all rows share is taken away."""
        apart = self.of(np.append(others, row)) - centre
        apart /= np.linalg.norm(apart, axis=1, keepdims=True) + 1e-6
        found: Scores = apart[:-1] @ apart[-1]
        return found

    def _unit(self, passages: Rows | slice) -> Vector:
        vectors: Vector = self._passages["vector"][passages].astype(np.float32)
        vectors *= self._passages["scale"][passages, None]
        return vectors

    def _sign(self, start: int) -> None:
        total = len(self._passages)
        if total > 4 * self._signed_at:  # signs tell most when taken from the middle of the vectors
            self._origin = self._unit(slice(None, None, total // 1_000 + 1)).mean(axis=0)
            self._signed_at, start = total, 0
        for low in range(start, total, 5_000):
            some = slice(low, low + 5_000)
            for name, word in zip(self._words, self._signs(self._unit(some)).T, strict=True):
                self._passages[name][some] = word

    def _signs(self, vectors: Vector) -> NDArray[np.uint64]:
        return np.packbits((vectors > self._origin)[:, : 64 * len(self._words)], axis=1).view(np.uint64)
