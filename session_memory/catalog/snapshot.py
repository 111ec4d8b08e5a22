"""The catalog and its follower's positions in one file, so that a new process reads only what changed since."""

import contextlib
import io
import json
import logging
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from session_memory.catalog.aliases import ALIAS_COLUMNS, Aliases
from session_memory.catalog.catalog import Catalog
from session_memory.catalog.columns import COLUMNS, LABELS, text_key
from session_memory.catalog.links import Links
from session_memory.catalog.table import Rows, Table
from session_memory.journal.follower import Follower, Position
from session_memory.journal.workspace import Workspace
from session_memory.system.files import replace_file

_VERSION = 7  # raise it when the reader or the columns change
_log = logging.getLogger(__name__)


def load(folder: Path, workspace: Workspace) -> Catalog:
    """Return the catalog that was saved in a cache folder, or else an empty one, which its first refresh fills."""
    path = _path(folder)
    try:
        file = path.open("rb")
    except OSError as error:
        _log.debug("There is no saved catalog to start from: %s", error)
        return Catalog(Follower(workspace, {}))
    try:
        with file:
            catalog = _unpack(_read_arrays(file), workspace)
    except Exception as error:  # noqa: BLE001 - zipfile, numpy and json raise many kinds for a damaged file
        # Only the error's kind is logged, since its message may quote the file, and with it recorded text.
        _log.warning("%s is damaged (%s), so the journal is read again.", path, type(error).__name__)
        with contextlib.suppress(OSError):  # then the next start only says the same
            path.unlink()
        return Catalog(Follower(workspace, {}))
    _log.debug("Loaded %d entries from %s.", len(catalog), path)
    return catalog


def pack(catalog: Catalog) -> bytes:
    """Return a snapshot's bytes. Only live rows and their labels go in, since erased text must leave no trace."""
    rows = np.flatnonzero(catalog["alive"])
    columns = {name: catalog[name][rows] for name in COLUMNS}
    labels = {}
    for name in LABELS:
        all_labels = list(catalog.labels[name])
        used_codes = np.union1d([0], columns[name])
        labels[name] = [all_labels[code] for code in used_codes]
        columns[name] = np.searchsorted(used_codes, columns[name]).astype(COLUMNS[name])
    head = {
        "labels": labels,
        "positions": catalog.follower.positions,
        "ids": [catalog.ids[row] for row in rows.tolist()],
        "links": _renumbered(catalog.links, rows),
        "amended": _renumbered(catalog.amended, rows),
    }
    records = [catalog.records[row] for row in rows.tolist()]
    lines = b"\n".join([json.dumps(head).encode(), *records])

    arrays: dict[str, Any] = {f"{name}_column": column for name, column in columns.items()}
    arrays |= {f"{name}_alias": column for name, column in catalog.aliases.columns(catalog["alive"]).items()}
    packed = io.BytesIO()
    np.savez(packed, lines=np.frombuffer(lines, np.uint8), **arrays)
    return packed.getvalue()


def write(folder: Path, packed: bytes) -> None:
    """Put a packed snapshot in a cache folder, in place of those of earlier versions. Hold the cache's lock."""
    replace_file(_path(folder), packed, durable=False)
    for version in range(_VERSION):
        for path in folder.glob(f"catalog-{version}-*"):
            path.unlink(missing_ok=True)


def delete(folder: Path) -> None:
    """Delete every snapshot in a cache folder, of any version or time zone, and any that is half written."""
    for path in folder.glob("*catalog-*"):
        path.unlink(missing_ok=True)


def _renumbered(by_row: Mapping[int, object], kept: Rows) -> list[tuple[int, object]]:
    """Pair each value with the number that its row has once only the `kept` rows are left."""
    numbers = np.searchsorted(kept, list(by_row)).tolist()
    return list(zip(numbers, by_row.values(), strict=True))


def _path(folder: Path) -> Path:
    # A hand-typed time has no offset, so what it means depends on the reader's zone.
    zone = text_key(repr((time.tzname, time.timezone, time.altzone))) & 0xFFFF
    return folder / f"catalog-{_VERSION}-{zone:04x}.npz"


def _read_arrays(file: BinaryIO) -> dict[str, Any]:
    with np.load(file) as archive:
        arrays = {name: archive[f"{name}_column"] for name in COLUMNS}
        arrays["aliases"] = {name: archive[f"{name}_alias"] for name in ALIAS_COLUMNS}
        arrays["lines"] = archive["lines"].tobytes()
    return arrays


def _unpack(arrays: dict[str, Any], workspace: Workspace) -> Catalog:
    first_line, *records = arrays.pop("lines").split(b"\n")
    head = json.loads(first_line)
    positions = {}
    for name, (signature, *rest) in head["positions"].items():
        positions[name] = Position(tuple(signature) if signature else None, *rest)

    catalog = Catalog(Follower(workspace, positions))
    catalog.aliases = Aliases(arrays.pop("aliases"))
    catalog.table = Table(arrays)
    catalog.records = records
    catalog.ids = head["ids"]
    for name in LABELS:
        catalog.labels[name] = {label: code for code, label in enumerate(head["labels"][name])}
    catalog.links = {row: Links.from_json(links) for row, links in head["links"]}
    catalog.amended = dict(head["amended"])
    catalog.link_rows(0, catalog["alive"])
    catalog.read_projects()
    return catalog
