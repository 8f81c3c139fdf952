from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmr.text.dates import find_dates

WEDNESDAY = date(2025, 9, 10)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("I collected it yesterday", "2025-09-09", None),
        ("the day after tomorrow", "2025-09-12", None),
        ("on 12 March 2024", "2024-03-12", None),
        ("March 12th, 2024", "2024-03-12", None),
        ("logged 2024-03-12T10:00:00Z", "2024-03-12", None),
        ("due 25/12/2025", "2025-12-25", None),
        ("we met on 3 May", "2025-05-03", None),
        ("the review will be on 3 May", "2026-05-03", None),
        ("last Friday", "2025-09-05", None),
        ("I will call on Friday", "2025-09-12", None),
        ("Monday last week", "2025-09-01", None),
        ("three days ago", "2025-09-07", None),
        ("what did we order in April?", "2025-04-01", "2025-04-30"),
        ("in May", "2025-05-01", "2025-05-31"),
        ("last September", "2024-09-01", "2024-09-30"),
        ("next March", "2026-03-01", "2026-03-31"),
        ("last week", "2025-09-01", "2025-09-07"),
        ("last weekend", "2025-09-06", "2025-09-07"),
        ("last month", "2025-08-01", "2025-08-31"),
        ("since 2019", "2019-01-01", "2019-12-31"),
        ("summer 2022", "2022-06-01", "2022-08-31"),
        ("the last week of August 2023", "2023-08-25", "2023-08-31"),
        ("the week before 9 June 2023", "2023-06-02", "2023-06-08"),
        ("between August 11 and August 15 2023", "2023-08-11", "2023-08-15"),
        ("from 2014 to 2018", "2014-01-01", "2018-12-31"),
        ("Nov-Feb 2017", "2016-11-01", "2017-02-28"),
    ],
)
def test_dates(text, first, last):
    [(days, *_)] = find_dates(text, WEDNESDAY)
    assert (str(days.start), str(days.end - timedelta(1))) == (first, last or first)


@pytest.mark.parametrize(
    "text",
    [
        "which app uses port 2019?",
        "may I delete the cache?",
        "May 2 people come along?",
        "these 3 may fail, and this may break",
        "we march on",
        "version 4.12.3, or 2024.1.5",
        "OPS-2021",
        "it ran in 2048 ms",
        "03/04/2026",
        "31 February",
        "every Monday",
        "April's report is with June",
    ],
)
def test_what_is_not_a_date(text):
    assert find_dates(text, WEDNESDAY) == []


WORDS = "in last next the week of 29 31 feb may 2024 9999 0 days ago years - to before second summer q4 İ 999"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join), st.dates())
def test_any_text_on_any_day_gives_ordered_spans(text, today):
    found = find_dates(text, today)
    assert all(each.days.start < each.days.end and str(each.days) for each in found)
    edges = [0, *(edge for each in found for edge in each[1:]), len(text)]
    assert edges == sorted(edges)
