"""The vectors of a catalog's rows, where an external store holds them."""

from collections.abc import Mapping

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.table import Mask, Rows, Table, distinct, is_among
from session_memory.search.built_in import BuiltInVectors
from session_memory.search.external.keys import keys_of, label_hashes
from session_memory.search.external.ledger import Ledger
from session_memory.search.external.nearest import Question
from session_memory.search.external.parts import External
from session_memory.search.external.protocol import Among, Collection
from session_memory.search.external.reading import Reading
from session_memory.search.model import Vector
from session_memory.search.passage_table import PassageTable
from session_memory.search.vectors import Located, recalled_rows
from session_memory.system import capture

_COLUMNS = {
    "key": "i8",
    "audience": "i8",  # a hash
    "external": "?",  # its vectors belong in the store
    "held": "?",  # the store was seen to have them, or must not get them
    "asked": "?",  # this process has asked whether it does
}
# Only an owner of very many users sees more audiences, and then nearly all that there are.
_MOST_AUDIENCES = 100


class ExternalVectors:
    """A `VectorSource` that has at hand only what a `Reading` has fetched. Hold the catalog's lock for every call.

    The vectors of captured rows stay in `built_in`, unless the user's settings share captured text.

    Attributes:
        collection: Where the store keeps this model's vectors.
        built_in: The vectors that stay on this machine.
    """

    def __init__(self, external: External, catalog: Catalog, collection: Collection, built_in: BuiltInVectors) -> None:
        self.collection = collection
        self.built_in = built_in
        self._external = external
        self._catalog = catalog
        self._ledger = Ledger.of_model(external.folder, collection.model_key)
        self._rows = Table.empty(_COLUMNS)
        self._shares_captured = False
        self._lost: list[Rows] = []  # since `follow` was last called

    # As a `VectorSource`.

    def follow(self) -> Rows:
        """Take in the catalog's new rows. Return those not known to be held, and earlier ones that no longer are."""
        self.built_in.follow()
        self._follow_sharing()
        start = len(self._rows)
        found = [self._take_in(start)] if start < len(self._catalog) else []
        while self._external.lacking:
            is_lacking = is_among(self._rows["key"], self._external.lacking.pop())
            self.doubt(np.flatnonzero(is_lacking & self._rows["held"]))
        found += self._lost
        self._lost = []
        return distinct(np.concatenate(found)) if found else np.zeros(0, np.intp)

    def holds(self, rows: Rows) -> Mask:
        """Tell for each of these rows whether its vectors are where they belong."""
        return np.where(self._rows["external"][rows], self._rows["held"][rows], self.built_in.holds(rows))

    def at_hand(self, rows: Rows) -> Mask:
        """Tell for each of these rows whether this pass has its vectors. The others are fetched for the next."""
        return np.array([bool(data) for data in self._vectors(rows)], bool)

    def expected(self) -> Mask:
        """Mark all rows that may have vectors. Another server may have stored some that this one has not seen."""
        expected: Mask = self._rows["external"] | self.built_in.expected()
        return expected

    def load(self, rows: Rows) -> Rows:
        """Take what the cache has for the rows that stay on this machine, and return those that still lack vectors."""
        self.built_in.load(rows[~self._rows["external"][rows]])
        return rows[~self.holds(rows)]

    def keep(self, rows: Rows, embedded: Mapping[int, bytes]) -> None:
        """Take the vectors of the rows that stay on this machine. The others are the uploader's."""
        staying = rows[~self._rows["external"][rows]]
        meanings = set(self._catalog["meaning"][staying].tolist())
        if meanings:
            self.built_in.keep(staying, {key: data for key, data in embedded.items() if key in meanings})

    def locate(self, rows: Rows) -> Located:
        """Put the vectors of these rows in a table. Those that are not at hand are fetched for the next pass."""
        vectors = self._vectors(rows)
        table = PassageTable(self.collection.dimensions)
        table.append(b"".join(vectors))
        counts = np.array([len(data) // self.collection.dimensions for data in vectors], np.int32)
        return Located(table, np.cumsum(counts, dtype=np.int32) - counts, counts)

    def nearest(self, query: Vector, allowed: Mask, most: int) -> Rows:
        """Return the allowed rows of the closest passages, sorted. The store's come a pass after they are asked for."""
        external = allowed & self._rows["external"]
        rows = np.flatnonzero(external)
        if len(rows) > most:  # else all are candidates
            keys = self._rows["key"]
            found = self._reading().nearest(Question(query, most, self._among(rows), keys, np.packbits(external)))
            rows = rows[is_among(keys[rows], found)]
        self._vectors(rows)
        return distinct(np.append(rows, self.built_in.nearest(query, allowed & ~external, most)))

    # For the uploader.

    def belonging(self, rows: Rows) -> Rows:
        """Return those of some rows whose vectors belong in the store now."""
        self._follow_sharing()
        rows = rows[self._rows["external"][rows] & self._catalog["alive"][rows]]
        # The text of a purged entry may still be in a file, such as another agent's log.
        purged = self._catalog.graph.purged
        is_purged = np.array([self._catalog.ids[row] in purged for row in rows.tolist()], bool)
        self._rows["held"][rows[is_purged]] = True
        wanted: Rows = rows[~is_purged]
        return wanted

    def keys(self, rows: Rows) -> list[int]:
        """Return the key of each of these rows."""
        keys: list[int] = self._rows["key"][rows].tolist()
        return keys

    def held(self) -> Rows:
        """Return the live rows that the store is thought to hold."""
        return np.flatnonzero(self._rows["external"] & self._rows["held"] & self._catalog["alive"][: len(self._rows)])

    def unasked(self) -> Rows:
        """Return the live rows of which nothing says whether the store holds them."""
        is_known = self._rows["held"] | self._rows["asked"]
        return np.flatnonzero(self._rows["external"] & ~is_known & self._catalog["alive"][: len(self._rows)])

    def note(self, rows: Rows, held: set[int]) -> None:
        """Note which of these rows the store holds: those with one of the keys in `held`."""
        self._rows["asked"][rows] = True
        is_held = np.array([key in held for key in self.keys(rows)], bool)
        new = rows[is_held & ~self._rows["held"][rows]]
        self._rows["held"][new] = True
        self._ledger.add(self._rows["key"][new])

    def doubt(self, rows: Rows) -> None:
        """Note that the store may have lost these rows, so that it is asked about them again."""
        if not len(rows):
            return
        self._rows["held"][rows] = False
        self._rows["asked"][rows] = False
        self._ledger.remove(self._rows["key"][rows])
        self._lost.append(rows)

    def _take_in(self, start: int) -> Rows:
        catalog = self._catalog
        self._rows.append(len(catalog) - start, {})
        rows = recalled_rows(catalog, start)
        self._rows["key"][rows] = keys_of(catalog, rows)
        self._rows["audience"][rows] = label_hashes(catalog, "audience", rows)
        self._rows["external"][rows] = self._shares_captured | ~catalog["captured"][rows]
        if start == 0:  # of later rows, the store itself knows best
            self._rows["held"][rows] = is_among(self._rows["key"][rows], self._ledger.read())
        return rows[~self.holds(rows)]

    def _follow_sharing(self) -> None:
        """The user may change that setting while a server runs, and the captured rows then change sides."""
        is_captured = self._catalog["captured"]
        if not is_captured.any() or capture.is_shared() == self._shares_captured:
            return
        self._shares_captured = not self._shares_captured
        rows = recalled_rows(self._catalog, 0)
        rows = rows[is_captured[rows] & (rows < len(self._rows))]
        self._rows["external"][rows] = self._shares_captured
        self._lost.append(rows[~self.holds(rows)])

    def _among(self, rows: Rows) -> Among:
        kinds = list(self._catalog.labels["kind"])
        codes = np.flatnonzero(np.bincount(self._catalog["kind"][rows]))
        audiences = distinct(self._rows["audience"][rows]).tolist()
        return Among(audiences if len(audiences) <= _MOST_AUDIENCES else (), [kinds[code] for code in codes])

    def _vectors(self, rows: Rows) -> list[bytes]:
        is_external = self._rows["external"][rows]
        fetched = iter(self._reading().vectors(self.keys(rows[is_external])))
        staying = iter(self.built_in.packed(rows[~is_external]))
        return [next(fetched if each else staying) for each in is_external.tolist()]

    def _reading(self) -> Reading:
        """A view that is not part of a reading makes do with the recent vectors."""
        reading = self._external.reading or Reading(self._external.recent)
        reading.collection = self.collection
        return reading
