"""Parses times in imported files: whatever `read_time` takes, Unix times, spreadsheet days and 03/04/2026."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from hmr.importers.items import BadFile
from hmr.times import EPOCH, read_time

_NUMERIC_DATE = re.compile(r"(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d{4}|\d\d)(?![\d:])(.*)", re.ASCII)
_COUNT = re.compile(r"\d{1,19}(?:[.,]\d+)?(?:[eE]\+?\d\d?)?", re.ASCII)
_COMPACT = re.compile(r"(?:19|20)\d{10}(?:\d\d)?", re.ASCII)
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_ADVICE = "Add --date-order dmy or --date-order mdy"


def when(value: object, order: str | None = None) -> str | None:
    """The time in UTC, or None for a blank. Without an offset it is local."""
    if value is None or not (text := " ".join(str(value).split())):
        return None
    if _COUNT.fullmatch(text) and not _COMPACT.fullmatch(text) and (counted := _from_count(text)):
        return counted.isoformat()
    return read_time(_year_first(text, order)).isoformat()


def when_in_utc(value: object) -> str | None:
    """For programs that write UTC without saying so."""
    # fromisoformat would take 1700100300000 for a day in the year 1700.
    if _COUNT.fullmatch(text := str(value).strip()):
        return when(text)
    try:
        stated = datetime.fromisoformat(text)
    except ValueError:
        return when(value)
    return when(stated.replace(tzinfo=stated.tzinfo or UTC))


def order_of(values: Iterable[tuple[str, object]]) -> str | None:
    """Whether the day or the month comes first, from every (place, time) of a file."""
    orders: set[str] = set()
    doubt = None
    for place, value in values:
        if not isinstance(value, str) or not (found := _NUMERIC_DATE.fullmatch(value.strip())):
            continue
        first, second = int(found[1]), int(found[2])
        if len(found[3]) == 2:
            raise BadFile(f"{value[:40]!r} has a two-digit year. {_ADVICE}, or ymd if the year comes first.", place)
        if min(first, second) <= 12 < max(first, second) <= 31:
            orders.add("dmy" if first > 12 else "mdy")
        elif first != second and max(first, second) <= 12:
            doubt = doubt or BadFile(f"in {value[:40]!r} the day or the month could come first. {_ADVICE}.", place)
    if len(orders) == 1:
        return orders.pop()
    if doubt:
        raise doubt
    return None


def _from_count(text: str) -> datetime | None:
    count = float(text.replace(",", "."))
    if 20_000 <= count < 80_000:
        return read_time(_SPREADSHEET_EPOCH + timedelta(seconds=round(count * 86_400)))
    # Seconds, milliseconds, microseconds and nanoseconds don't overlap between 1973 and 2286.
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= count / per_second < 1e10:
            return EPOCH + timedelta(seconds=count / per_second)
    return None


def _year_first(text: str, order: str | None) -> str:
    if not order or not (found := _NUMERIC_DATE.fullmatch(text)):
        return text
    parts = dict(zip(order, map(int, found.groups()[:3]), strict=True))
    year = parts["y"] if parts["y"] > 99 else parts["y"] + (2000 if parts["y"] < 69 else 1900)
    return f"{year}-{parts['m']:02}-{parts['d']:02}{found[4]}"
