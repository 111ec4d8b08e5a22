"""The catalog and the follower's positions in one file, so that a new process reads only what changed since."""

import io
import json
import time
from pathlib import Path
from typing import Any

import numpy as np

from session_memory.catalog.catalog import COLUMNS, LABELS, Catalog, text_key
from session_memory.catalog.links import Links
from session_memory.catalog.table import Table
from session_memory.journal.follower import Position

_VERSION = 1  # raise it when the reader or the columns change


def snapshot_path(folder: Path) -> Path:
    # A hand-typed time has no offset, so what it means depends on the reader's zone.
    return folder / f"catalog-{_VERSION}-{text_key(repr((time.tzname, time.timezone, time.altzone))) & 0xFFFF:04x}.npz"


def pack(catalog: Catalog, positions: dict[str, Position]) -> bytes:
    """Only live rows and their labels go in: erased text must leave no trace."""
    rows = np.flatnonzero(catalog["alive"])
    arrays: dict[str, Any] = {name: catalog[name][rows] for name in COLUMNS}
    labels = {}
    for name in LABELS:
        used, known = np.union1d([0], arrays[name]), list(catalog.labels[name])
        labels[name] = [known[code] for code in used]
        arrays[name] = np.searchsorted(used, arrays[name]).astype(COLUMNS[name])
    head = {
        "labels": labels,
        "positions": positions,
        "ids": [catalog.ids[row] for row in rows.tolist()],
        "links": [(int(np.searchsorted(rows, row)), links) for row, links in catalog.links.items()],
    }
    lines = b"\n".join([json.dumps(head).encode(), *(catalog.records[row] for row in rows.tolist())])
    packed = io.BytesIO()
    np.savez(packed, lines=np.frombuffer(lines, np.uint8), **{f"{name}_column": each for name, each in arrays.items()})
    return packed.getvalue()


def load(path: Path) -> tuple[Catalog, dict[str, Position]]:
    """An empty catalog when the file is missing or fails its checksums; following the files refills it."""
    catalog = Catalog()
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            catalog.table = Table({name: arrays[f"{name}_column"] for name in COLUMNS})
            first, *catalog.records = arrays["lines"].tobytes().split(b"\n")
        head = json.loads(first)
    except Exception:  # zipfile and numpy raise many kinds for a damaged file
        return Catalog(), {}
    catalog.ids = head["ids"]
    catalog.labels = {name: {label: code for code, label in enumerate(head["labels"][name])} for name in LABELS}
    catalog.links = {row: Links(*links) for row, links in head["links"]}
    catalog.connect(0, catalog["alive"])
    return catalog, {name: Position(seen and tuple(seen), *rest) for name, (seen, *rest) in head["positions"].items()}
