"""The shortcuts over whole columns give what the plain way would."""

import numpy as np
import pytest

from session_memory.catalog.table import distinct, highest, is_among

CHANCE = np.random.default_rng(1)
COLUMNS = {
    "spread": CHANCE.random(20_000),
    "many equals": CHANCE.integers(0, 4, 20_000),
    "mostly zero": CHANCE.random(20_000) * (CHANCE.random(20_000) < 0.004),
    "high only where the sample looks": np.where(np.arange(20_000) % 31, 1, np.arange(20_000)),
    "none": np.zeros(0),
}


@pytest.mark.parametrize("values", COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize("most", [1, 8, 200, 30_000])
def test_highest_keeps_the_best_above_zero_and_of_equals_the_later(values, most):
    best_last = [place for place in np.argsort(values, kind="stable").tolist() if values[place] > 0]
    assert sorted(highest(values, most).tolist()) == sorted(best_last[-most:])


@pytest.mark.parametrize("wanted", [[], [7], [7, 7, -3], list(range(-50, 2_000, 9))])
def test_is_among_marks_just_the_wanted_values(wanted):
    values = np.arange(-10, 1_000)
    assert values[is_among(values, wanted)].tolist() == sorted(set(wanted) & set(values.tolist()))


@pytest.mark.parametrize(("rows", "expected"), [([], []), ([4], [4]), ([9, 2, 9, 0, 2], [0, 2, 9])])
def test_distinct_sorts_and_drops_repeats(rows, expected):
    assert distinct(np.array(rows, np.intp)).tolist() == expected
