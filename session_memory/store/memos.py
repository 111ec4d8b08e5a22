"""What is worked out from a catalog once, and then kept up to date for as long as that catalog is in use."""

import itertools
import weakref
from collections.abc import Callable
from typing import Generic, TypeVar

from session_memory.catalog.catalog import Catalog

_Memo = TypeVar("_Memo")


class PerCatalog(Generic[_Memo]):
    """Gives each catalog a memo of its own. A memo must not hold on to its catalog, or neither would ever be freed."""

    def __init__(self, make: Callable[[], _Memo]) -> None:
        self._make = make
        self._memos: weakref.WeakKeyDictionary[Catalog, _Memo] = weakref.WeakKeyDictionary()

    def of(self, catalog: Catalog) -> _Memo:
        """Return a catalog's memo. Hold the catalog's lock while using it."""
        if catalog not in self._memos:
            self._memos[catalog] = self._make()
        return self._memos[catalog]


def labels_after(catalog: Catalog, column: str, count: int) -> list[str]:
    """Return a column's labels after the first `count`, in the order of their codes. Labels are only ever added."""
    labels = catalog.labels[column]
    newest_first = itertools.islice(reversed(labels), len(labels) - count)
    return list(newest_first)[::-1]
