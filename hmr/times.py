"""Times. Inside the library a moment is a whole number of microseconds since 1970, UTC."""

import re
import threading
import time
from datetime import UTC, date, datetime, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TICK = timedelta(microseconds=1)
DAY = 86_400_000_000
FOREVER = 2**62

_ISO_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", re.ASCII)
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)[-/. ](\d\d?)[-/. ](\d{4}|\d\d)\b(?!:)", re.ASCII)
# In a query string, the plus sign of an offset arrives as a space.
_LOST_PLUS = re.compile(r"(T\d\d:\d\d[\d:.]*) (\d\d:?\d\d)$")
_NAMED_ZONE = re.compile(r"\b(?!UTC|GMT)(?:[A-Z]{1,3}[SDE]T|MSK|WAT|EAT|CAT|SGT|HKT|[ECMP]T)\b|(?:UTC|GMT) ?[+-]")
_ADVICE = "Write it like 2026-03-05, 2026-03-05T14:30:00Z or 5 March 2026"


def to_moment(when: datetime) -> int:
    return (when - EPOCH) // TICK


def to_datetime(moment: int) -> datetime:
    return EPOCH + moment * TICK


def end_to_datetime(moment: int) -> datetime | None:
    return None if moment >= FOREVER else to_datetime(moment)


def moment_or(when: datetime | None, default: int) -> int:
    return default if when is None else to_moment(when)


def local_day(moment: int) -> date:
    when = to_datetime(moment)
    try:
        return (when + _local_offset(when)).date()
    except OverflowError:  # The calendar's first or last day.
        return when.date()


def start_of(day: int) -> int:
    """The first moment of a day, given as an ordinal, in the daemon's zone."""
    return to_moment(_in_utc(datetime.fromordinal(min(max(day, 3), date.max.toordinal() - 2))))


def _in_utc(when: datetime) -> datetime:
    """A time with no zone is in the daemon's."""
    return when.astimezone(UTC) if when.tzinfo else (when - _local_offset(when)).replace(tzinfo=UTC)


def _local_offset(when: datetime) -> timedelta:
    try:
        return _system_offset(when)
    except (OverflowError, OSError, ValueError):  # Windows knows only the years 1970 to 3000. 1972 has every date.
        return _system_offset(when.replace(year=1972))


def _system_offset(when: datetime) -> timedelta:
    local = when.astimezone()
    return (local.utcoffset() or timedelta()) if when.tzinfo else when.replace(tzinfo=UTC) - local


def read_time(value: object, *, end: bool = False) -> datetime:
    """Read a caller's time. A bare day, month or year is its first moment, or with `end` its last."""
    if isinstance(value, datetime):
        value = value.isoformat()
    if not isinstance(value, str | int | date) or len(text := str(value).strip()) > 80:
        raise ValueError(f"not a time. {_ADVICE}")
    try:
        start, length = _read_period(text)
        if end and length:
            return _in_utc(start + length) - TICK
        return _in_utc(start)
    except _Ambiguous:
        raise
    except (ValueError, ArithmeticError, OSError):
        raise ValueError(f"cannot read {text!r} as a time. {_ADVICE}") from None


class _Ambiguous(ValueError):
    pass


def _read_period(text: str) -> tuple[datetime, relativedelta | None]:
    if found := _ISO_DATE.fullmatch(text):
        year, month, day = found.groups()
        start = datetime.combine(date(int(year), int(month or 1), int(day or 1)), datetime.min.time())
        return start, _length(bool(month), bool(day))
    text = _LOST_PLUS.sub(r"\1+\2", text)
    try:
        exact = datetime.fromisoformat(text.upper())
    except ValueError:
        return _read_spelling(text)
    return exact, _length(True, True) if len(text) <= len("2026-W10-4") else None


def _read_spelling(text: str) -> tuple[datetime, relativedelta | None]:
    if found := _YEAR_LAST.search(text):
        first, second = int(found[1]), int(found[2])
        if first != second and max(first, second) <= 12:
            raise _Ambiguous(f"{text!r} is ambiguous: the day or the month could come first. {_ADVICE}")
    if _NAMED_ZONE.search(text):
        raise _Ambiguous(f"the zone in {text!r} is ambiguous: give it as an offset, like +01:00")
    if not re.search(r"(?<![\d:+])\d{4}(?!\d)", text):
        raise _Ambiguous(f"cannot read {text!r} as a time: it has no four-digit year. {_ADVICE}")
    # dateutil fills gaps from a default, so two defaults show which parts the text really gave.
    defaults = datetime.fromisoformat("2000-01-01T00"), datetime.fromisoformat("2004-03-03T01")
    one, other = (parser.parse(text, default=default, tzinfos=_offset_only) for default in defaults)
    has_month, has_day, has_hour = one.month == other.month, one.day == other.day, one.hour == other.hour
    if one.year != other.year or has_day > has_month or has_hour > has_day or (not has_day and one.day != 1):
        raise ValueError(text)
    return one, None if has_hour else _length(has_month, has_day)


def _offset_only(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError(name)
    return offset


def _length(has_month: bool, has_day: bool) -> relativedelta:
    if has_day:
        return relativedelta(days=1)
    return relativedelta(months=1) if has_month else relativedelta(years=1)


class Clock:
    """Never repeats and never runs backwards, so nothing is ever recorded into a past already shown."""

    def __init__(self, last: int = 0) -> None:
        self._last = last
        self._lock = threading.Lock()

    def reach(self, moment: int) -> None:
        with self._lock:
            self._last = max(self._last, moment)

    def now(self) -> int:
        with self._lock:
            self._last = max(self._last + 1, time.time_ns() // 1000)
            return self._last
