"""The catalog and its follower's positions in one file, so that a new process reads only what changed since."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from session_memory.catalog import ids, mapped
from session_memory.catalog.aliases import Aliases
from session_memory.catalog.catalog import Catalog
from session_memory.catalog.columns import COLUMNS, LABELS, text_key
from session_memory.catalog.links import Links
from session_memory.catalog.mapped import Columns, MappedFile
from session_memory.catalog.records import Records
from session_memory.catalog.table import NO_ROW, Rows
from session_memory.journal.follower import Follower, Position
from session_memory.journal.workspace import Workspace

_VERSION = 9  # raise it when the reader or the columns change


class Packed(NamedTuple):
    """A copy of all that a snapshot holds, which can be written while the catalog changes."""

    tables: dict[str, Columns]
    ids: NDArray[np.bytes_]
    notes: dict[str, Any]


def find(folder: Path) -> MappedFile:
    """Open the snapshot in a cache folder. It holds nothing if there is none."""
    return MappedFile(_path(folder))


def load(saved: MappedFile, workspace: Workspace) -> Catalog:
    """Return the catalog of a snapshot, or else an empty one, which its first refresh fills."""
    if not saved.tables:
        return Catalog(Follower(workspace, {}))
    tables, notes = saved.tables, saved.notes
    positions = {}
    for name, (signature, *rest) in notes["positions"].items():
        positions[name] = Position(tuple(signature) if signature else None, *rest)

    catalog = Catalog(Follower(workspace, positions), tables["columns"], ids.Ids(tables["ids"]))
    catalog.records = Records(saved)
    catalog.aliases = Aliases(tables["aliases"])
    for name in LABELS:
        catalog.labels[name] = {label: code for code, label in enumerate(notes["labels"][name])}
    catalog.links = {row: Links.from_json(links) for row, links in notes["links"]}
    catalog.amended = dict(notes["amended"])
    catalog.read_links()
    catalog.read_projects()
    return catalog


def pack(catalog: Catalog) -> Packed:
    """Copy what a snapshot needs. Only live rows and their labels go in, since erased text must leave no trace."""
    rows = np.flatnonzero(catalog["alive"])
    columns = {name: catalog[name][rows] for name in COLUMNS}
    new_numbers = np.append(np.cumsum(catalog["alive"]) - 1, NO_ROW)  # `NO_ROW` picks the last
    for name in ("before", "after"):
        columns[name] = new_numbers[columns[name]].astype(COLUMNS[name])
    labels = {}
    for name in LABELS:
        labels[name], columns[name] = _used_labels(list(catalog.labels[name]), columns[name])

    tables: dict[str, Columns] = {"columns": columns, **catalog.records.tables(rows)}
    tables["aliases"] = catalog.aliases.columns(catalog["alive"])
    notes = {
        "labels": labels,
        "positions": dict(catalog.follower.positions),
        "links": _renumbered(catalog.links, new_numbers),
        "amended": _renumbered(catalog.amended, new_numbers),
    }
    return Packed(tables, catalog.ids.of(rows), notes)


def write(folder: Path, packed: Packed) -> None:
    """Put a packed snapshot in a cache folder, in place of those of earlier versions. Hold the cache's lock."""
    mapped.write(_path(folder), {**packed.tables, "ids": ids.columns_of(packed.ids)}, packed.notes)
    for version in range(_VERSION):
        for path in folder.glob(f"catalog-{version}-*"):
            path.unlink(missing_ok=True)


def delete(folder: Path) -> None:
    """Delete every snapshot in a cache folder, of any version or time zone, and any that is half written."""
    for path in folder.glob("*catalog-*"):
        path.unlink(missing_ok=True)


def _used_labels(labels: list[str], codes: NDArray[np.int32]) -> tuple[list[str], NDArray[np.int32]]:
    """Return the labels that a column uses, and the column with their new codes."""
    is_used = np.zeros(len(labels), bool)
    is_used[0] = True
    is_used[codes] = True
    new_codes = (np.cumsum(is_used) - 1).astype(codes.dtype)
    return [labels[code] for code in np.flatnonzero(is_used).tolist()], new_codes[codes]


def _renumbered(by_row: Mapping[int, object], new_numbers: Rows) -> list[tuple[int, object]]:
    return list(zip(new_numbers[list(by_row)].tolist(), by_row.values(), strict=True))


def _path(folder: Path) -> Path:
    # A hand-typed time has no offset, so what it means depends on the reader's zone.
    zone = text_key(repr((time.tzname, time.timezone, time.altzone))) & 0xFFFF
    return folder / f"catalog-{_VERSION}-{zone:04x}.map"
