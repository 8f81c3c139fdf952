import time
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmr import times
from hmr.times import Clock, read_time, to_datetime, to_moment


@pytest.fixture(autouse=True)
def two_hours_east():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "EET-2")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-05T10:00:00Z", "2026-03-05T10:00"),
        ("2026-03-05t10:00:00z", "2026-03-05T10:00"),
        ("2026-03-05T10:00:00-05:00", "2026-03-05T15:00"),
        ("2026-03-05T10:00:00 01:00", "2026-03-05T09:00"),
        ("2026-03-05 10:00", "2026-03-05T08:00"),
        ("2026-03-05", "2026-03-04T22:00"),
        (" 2026/3/5 ", "2026-03-04T22:00"),
        ("5 March 2026", "2026-03-04T22:00"),
        ("Mar 5th, 2026 2:30 pm", "2026-03-05T12:30"),
        ("Thu, 05 Mar 2026 10:00:00 GMT", "2026-03-05T10:00"),
        ("25/03/2026", "2026-03-24T22:00"),
        ("03/25/2026", "2026-03-24T22:00"),
        ("March 2026", "2026-02-28T22:00"),
        ("2026-03", "2026-02-28T22:00"),
        (2026, "2025-12-31T22:00"),
        ("1789-04-30", "1789-04-29T22:00"),
    ],
)
def test_spellings(text, expected):
    assert read_time(text) == datetime.fromisoformat(expected + "Z")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("2026", "2026-12-31"), ("2024-02", "2024-02-29"), ("2026-03-05", "2026-03-05"), ("May 2026", "2026-05-31")],
)
def test_a_bare_date_can_mean_its_last_moment(text, expected):
    assert read_time(text, end=True) == datetime.fromisoformat(expected + "T21:59:59.999999Z")


@pytest.mark.parametrize(
    "text", ["03/04/2026", "Tue 03/04/2026", "03 04 2026", "3.4.2026", "03-04-26", "5 March 2026 10:00 IST"]
)
def test_ambiguity_is_refused(text):
    with pytest.raises(ValueError, match="ambiguous"):
        read_time(text)


@pytest.mark.parametrize(
    "text", ["", "soon", "Monday 2026", "5 March", "2026-02-30", "2026-13", "10:30", "0000", True, 1.5, []]
)
def test_nonsense_is_refused(text):
    with pytest.raises(ValueError, match="Write it like"):
        read_time(text)


@given(st.text("0123456789-:/+. TZMarchpe", max_size=30))
def test_any_text_is_a_time_or_a_value_error(text):
    try:
        when = read_time(text, end=True)
    except ValueError:
        return
    assert to_datetime(to_moment(when)) == when
    assert when.tzinfo is UTC


def test_the_clock_survives_being_set_back():
    ahead = to_moment(datetime.now(UTC)) + 10**9
    clock = Clock(ahead)
    assert ahead < clock.now() < clock.now()


def test_dates_before_1970_where_the_system_cannot_convert_them(monkeypatch):
    convert = times._system_offset

    def as_on_windows(when):
        if when.year < 1970:
            raise OSError(22, "Invalid argument")
        return convert(when)

    monkeypatch.setattr(times, "_system_offset", as_on_windows)
    birth = read_time("1964-02-29")
    assert birth == datetime(1964, 2, 28, 22, tzinfo=UTC)
    assert times.start_of(times.local_day(to_moment(birth)).toordinal()) == to_moment(birth)
