from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from session_memory.search.periods import named_period

NOW = datetime(2026, 3, 18, 15, tzinfo=ZoneInfo("America/New_York"))  # a Wednesday


def in_new_york(text):
    return datetime.fromisoformat(text).replace(tzinfo=NOW.tzinfo)


@pytest.mark.parametrize(
    ("words", "start", "end"),
    [
        ("yesterday", "2026-03-17", "2026-03-18"),
        ("last night", "2026-03-17 18:00", "2026-03-18 06:00"),
        ("on Friday", "2026-03-13", "2026-03-14"),
        ("last weekend", "2026-03-14", "2026-03-16"),
        ("two months ago", "2026-01-01", "2026-02-01"),
        ("in the last 3 days", "2026-03-15", "2026-03-19"),
        ("on May 3rd, 2023", "2023-05-03", "2023-05-04"),
        ("in the last week of May 2023", "2023-05-25", "2023-06-01"),
        ("Q1 2026", "2026-01-01", "2026-04-01"),
        ("between 3 May and 9 May 2023", "2023-05-03", "2023-05-10"),
        ("since 2026-02", "2026-02-01", "2026-03-19"),
    ],
)
def test_period_is_read_and_taken_out_of_the_query(words, start, end):
    period = named_period(f"Deploys {words}", NOW)
    assert period.spans == ((in_new_york(start), in_new_york(end)),)
    assert period.rest == "Deploys"


def test_month_without_a_year_is_each_of_the_last_ten():
    period = named_period("in March", NOW)
    years = [start.year for start, _ in period.spans]
    assert years == list(range(2026, 2016, -1))


@pytest.mark.parametrize("query", ["this may fail", "ask April", "port 2023", "on Fridays", "03/04/2026", "2026-13-40"])
def test_lookalikes_are_not_periods(query):
    assert named_period(query, NOW) is None
