"""The key under which an external store holds an entry's vectors.

It comes from the entry's id, its text and the fields that the store filters by. So all workspaces that have the entry
agree on it, and nothing that is stored under a key can go stale: an entry that changes gets another key.

Stores outlive versions of this program, so a change here has every entry embedded again.
"""

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.columns import text_key
from session_memory.catalog.table import Rows
from session_memory.domain.event import ID_LENGTH

Keys = NDArray[np.int64]  # none is negative

_FNV_PRIME = np.uint64(0x100000001B3)  # of the hash FNV-1a, which numpy can work out for a million rows at once
_FEW_ROWS = 1_000  # their ids are read one by one faster than the whole column is copied


def keys_of(catalog: Catalog, rows: Rows) -> Keys:
    """Return the key of each of these rows, which may be dead ones."""
    parts = catalog["meaning"][rows] ^ label_hashes(catalog, "audience", rows) ^ label_hashes(catalog, "kind", rows)
    keys = parts.view(np.uint64)
    for letters in _ids(catalog, rows).view(np.uint8).reshape(-1, ID_LENGTH).T:
        keys = (keys ^ letters) * _FNV_PRIME
    positive: Keys = (keys >> np.uint64(1)).astype(np.int64)
    return positive


def label_hashes(catalog: Catalog, column: str, rows: Rows) -> Keys:
    """Return a hash of each row's label. An audience's label names a person or a project, which a store is not told."""
    labels = list(catalog.labels[column])
    codes = catalog[column][rows]
    hashes = np.zeros(len(labels), np.int64)
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        hashes[code] = abs(text_key(labels[code]) >> 1)
    return hashes.take(codes)


def _ids(catalog: Catalog, rows: Rows) -> NDArray[np.bytes_]:
    if len(rows) > _FEW_ROWS:
        return catalog.ids.of(rows)
    return np.array([catalog.ids[row] for row in rows.tolist()], f"S{ID_LENGTH}")
