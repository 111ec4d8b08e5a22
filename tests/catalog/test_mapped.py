"""Tables in a mapped file."""

import numpy as np

from session_memory.catalog import mapped
from session_memory.catalog.mapped import MappedFile


def test_changes_stay_in_their_process(tmp_path):
    path = tmp_path / "tables.map"
    text = np.arange(30_001).astype(np.uint8)
    flags = {"flag": np.zeros(3, bool), "pair": np.ones((3, 2), np.int8)}
    mapped.write(path, {"before": flags, "text": {"byte": text}, "after": flags}, {"note": "kept"})

    ours = MappedFile(path)
    for name in ("before", "after"):
        ours.tables[name].append(1, {"flag": True, "pair": [2, 3]})
    assert ours.read("text", 257, 260) == bytes([1, 2, 3])
    assert ours.tables["text"]["byte"].tolist() == text.tolist()
    for name in ("before", "after"):
        assert ours.tables[name]["flag"].tolist() == [False, False, False, True]
        assert ours.tables[name]["pair"].tolist() == [[1, 1], [1, 1], [1, 1], [2, 3]]

    theirs = MappedFile(path)
    assert len(theirs.tables["after"]) == 3 and theirs.notes == {"note": "kept"}
    assert not ours.is_replaced() and not ours.is_overwritten()
