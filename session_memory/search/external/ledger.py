"""The keys that an external store was seen to hold, so that a new process need not ask about every entry."""

import logging
from pathlib import Path

import numpy as np

from session_memory.catalog.columns import name_key
from session_memory.catalog.table import distinct, is_among
from session_memory.search.external.keys import Keys
from session_memory.system.files import replace_cached

_KEY = np.dtype("<i8")
# Each process on the workspace adds what it sees, so keys repeat. The file is tidied once it has this many of each.
_MOST_COPIES = 2

_log = logging.getLogger(__name__)


class Ledger:
    """A file of keys, which all processes on a workspace share without a lock.

    It is only a hint. A key that it loses is asked about again, and one too many is noticed when a search needs it.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    @classmethod
    def of_model(cls, folder: Path, model_key: str) -> "Ledger":
        """Return the ledger that a folder keeps for one model."""
        return cls(folder / f"{name_key(model_key)}.keys")

    @classmethod
    def all_in(cls, folder: Path) -> list["Ledger"]:
        """Return the ledgers of all models that were used."""
        return [cls(path) for path in folder.glob("*.keys")]

    def read(self) -> Keys:
        """Return the keys, sorted."""
        try:
            data = self._path.read_bytes()
        except OSError:
            return np.zeros(0, np.int64)
        written = np.frombuffer(data, _KEY, len(data) // _KEY.itemsize)
        keys = distinct(written[written >= 0])
        is_torn = len(data) % _KEY.itemsize > 0
        if is_torn or len(written) > _MOST_COPIES * len(keys):
            self._replace(keys)
        return keys

    def add(self, keys: Keys) -> None:
        """Note that the store holds these."""
        if not len(keys):
            return
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(keys.astype(_KEY).tobytes())
        except OSError as error:
            _log.debug("%s was not written: %s", self._path, error)

    def remove(self, keys: Keys) -> None:
        """Note that the store may not hold these."""
        known = self.read()
        is_removed = is_among(known, keys)
        if is_removed.any():
            self._replace(known[~is_removed])

    def _replace(self, keys: Keys) -> None:
        try:
            replace_cached(self._path, keys.astype(_KEY).tobytes())
        except OSError as error:
            _log.debug("%s was not replaced: %s", self._path, error)
