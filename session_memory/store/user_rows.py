"""Which rows belong to an application's users. Each row and each user is looked at once, however often it is asked."""

import numpy as np

from session_memory.catalog.catalog import Catalog
from session_memory.catalog.columns import audience_of
from session_memory.catalog.table import Mask, Table
from session_memory.store.memos import PerCatalog, labels_after


class _Marks:
    """Whether it is a user's: for each code of the column `audience`, and for each row, whose code never changes."""

    def __init__(self) -> None:
        self.codes = Table({"is_users": np.zeros(0, bool)})
        self.rows = Table({"is_users": np.zeros(0, bool)})


_MARKS = PerCatalog(_Marks)


def of_users(catalog: Catalog) -> Mask:
    """Mark the rows that are for one of an application's users. The mask is shared, so do not change it."""
    marks = _MARKS.of(catalog)
    labels = labels_after(catalog, "audience", len(marks.codes))
    marks.codes.append(len(labels), {"is_users": [audience_of(label).is_user for label in labels]})
    codes = catalog["audience"][len(marks.rows) :]
    marks.rows.append(len(codes), {"is_users": marks.codes["is_users"][codes]})
    return marks.rows["is_users"]


def count_users(catalog: Catalog) -> int:
    """Count the users who have an entry, or a topic with any text."""
    codes = catalog["audience"][of_users(catalog) & catalog["alive"]]
    return int(np.count_nonzero(np.bincount(codes)))
