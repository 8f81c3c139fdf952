"""Finds the dates that a text names, counting relative ones from a given day.

dateparser's search takes milliseconds a sentence and sees dates in ports, versions and "may";
`benchmarks.dates` compares the two.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from hmr.text.words import ENGLISH, word_list


class Days(NamedTuple):
    """Half-open: `end` is the first day after."""

    start: date
    end: date

    def __str__(self) -> str:
        last = self.end - timedelta(1)
        if self.start.day == 1 and self.end == self.start + _UNITS["month"]:
            return f"{_MONTH_NAMES[self.start.month - 1].title()} {self.start.year} ({self.start} to {last})"
        return str(last) if last == self.start else f"{self.start} to {last}"


class Mention(NamedTuple):
    days: Days
    start: int
    end: int


class Setting(NamedTuple):
    today: date
    ahead: bool
    """The sentence looks forward, so "on Friday" is the next one."""


def _any(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_MONTH_NAMES = ENGLISH["months"].split()
_MONTHS = {name[:n]: at for at, name in enumerate(_MONTH_NAMES, 1) for n in (3, 9)} | {"sept": 9}
_WEEKDAYS = {name: at for at, name in enumerate(ENGLISH["weekdays"].split())}
_SHORT_WEEKDAYS = {name[:n]: at for name, at in _WEEKDAYS.items() for n in (3, 4, 5, 9)}
_ORDINALS = {name: at for at, name in enumerate(ENGLISH["ordinals"].split(), 1)}
_NUMBERS = {name: at for at, name in enumerate(ENGLISH["numbers"].split())} | ENGLISH["vague_numbers"]
_UNITS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_PARTS = {
    "MONTH": rf"(?P<month>{_any(_MONTHS)})\b\.?",
    "DAY": rf"(?P<day>\d\d?(?:st|nd|rd|th)?|{_any(_ORDINALS)})\b(?![:.]\d|%| ?[ap]m\b)",
    "YEAR": r"(?P<year>(?:1[6-9]|2[01])\d\d)\b(?![.:,/]\d)",
    "COUNT": rf"(?P<count>\d{{1,3}}|{_any(_NUMBERS)})",
    "UNIT": rf"(?P<unit>{_any(_UNITS)})s?",
    "WAY": rf"(?P<way>{_any(ENGLISH['directions'])})",
    "SEASON": rf"(?P<season>{_any(ENGLISH['seasons'])})",
    "CUE": rf"(?:{_any(word_list('date_cues'))})",
}
_FUTURE, _PAST = word_list("future_cues"), word_list("past_cues")
_JOINER = re.compile(r" ?(?:-|–|to|until|till|through|and) ?")
_BESIDE = re.compile(
    rf"\b(?:{_PARTS['COUNT']} )?(?P<unit>day|week|weekend|month)s? (?P<side>before|after|from|of) (?:the )?$"
)

Found = dict[str, str | None]
Reader = Callable[[Found, Setting], Days]
_RULES: list[tuple[tuple[str, ...], re.Pattern[str], Reader]] = []
_DIGITS = tuple("0123456789")
_MONTH_HINTS = tuple(name[:3] for name in _MONTH_NAMES)


def find_dates(text: str, today: date, *, ahead: bool = False) -> list[Mention]:
    """In order of appearance. Where two readings overlap, the longer wins. With `ahead`, "1 May" is the next one."""
    # Lowering must not change the length, or the offsets would drift.
    text = text.replace("İ", "I").lower()
    words = set(re.findall(r"[a-z]+|\d", text))
    setting = Setting(today, ahead=ahead or (bool(words & _FUTURE or "going to" in text) and not words & _PAST))
    kept: list[Mention] = []
    for mention in sorted(_readings(text, words, setting), key=lambda each: (each.start, -each.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
        elif mention.end - mention.start > kept[-1].end - kept[-1].start:
            kept[-1] = mention
    return list(_joined(text, kept))


def _readings(text: str, words: set[str], setting: Setting) -> Iterator[Mention]:
    hints = words | {word[:3] for word in words if word in _MONTHS}
    for needed, pattern, read in _RULES:
        if hints.isdisjoint(needed):
            continue
        for found in pattern.finditer(text):
            with suppress(ValueError, OverflowError):  # 31 February, or a year that no calendar has.
                days = _shifted(read(found.groupdict(), setting), text[max(0, found.start() - 32) : found.start()])
                yield Mention(days, *found.span("it" if "it" in pattern.groupindex else 0))


def _shifted(days: Days, before: str) -> Days:
    """Reads "the week before 9 June", "two days after today" and "the week of 10 April"."""
    if not (found := _BESIDE.search(before)):
        return days
    length = _UNITS.get(found["unit"], _UNITS["week"])
    if found["side"] == "of":
        return _containing(days.start, "week") if found["unit"] == "week" and days == _span(days.start, "day") else days
    if found["count"] and found["count"] != "a":
        step = length * _number(found["count"]) * (-1 if found["side"] == "before" else 1)
        return Days(days.start + step, days.end + step)
    return Days(days.start - length, days.start) if found["side"] == "before" else Days(days.end, days.end + length)


def _joined(text: str, mentions: list[Mention]) -> Iterator[Mention]:
    """Reads "3 May to 9 May 2023" as one stretch, in the year that its end names."""
    at = 0
    while at < len(mentions):
        first, last = mentions[at], mentions[min(at + 1, len(mentions) - 1)]
        joiner = _JOINER.fullmatch(text, first.end, last.start) if last is not first else None
        at += 1
        if joiner and ("and" not in joiner[0] or "between" in text[max(0, first.start - 12) : first.end]):
            start = first.days.start
            if not re.search(r"\d{4}", text[first.start : first.end]) and abs(last.days.start.year - start.year):
                start += relativedelta(year=last.days.start.year)
                start -= relativedelta(years=start >= last.days.end and start.year > 1)
            if start < last.days.end:
                first, at = Mention(Days(start, last.days.end), first.start, last.end), at + 1
        yield first


def _rule(needs: Iterable[str], *patterns: str) -> Callable[[Reader], Reader]:
    """Patterns are tried only on a text that holds one of the words in `needs`."""

    def register(read: Reader) -> Reader:
        for pattern in patterns:
            expanded = re.sub(r"[A-Z]{3,}", lambda name: _PARTS[name[0]], pattern)
            _RULES.append((tuple(needs), re.compile(rf"(?<![\w.:/#]){expanded}(?!\w)"), read))
        return read

    return register


def _span(start: date, unit: str, count: int = 1) -> Days:
    return Days(start, start + _UNITS[unit] * count)


def _containing(day: date, unit: str) -> Days:
    starts = {
        "week": day - timedelta(day.weekday()),
        "month": day.replace(day=1),
        "quarter": date(day.year, day.month - (day.month - 1) % 3, 1),
        "year": date(day.year, 1, 1),
    }
    return _span(starts.get(unit, day), unit)


def _number(text: str | None) -> int:
    word = text or ""
    return int(_NUMBERS.get(word) or _ORDINALS.get(word) or word.rstrip("stndrh"))


def _way(found: Found) -> int | None:
    way: int | None = ENGLISH["directions"].get(found.get("way"))
    return way


def _yearly(found: Found, setting: Setting, in_year: Callable[[int], Days]) -> Days:
    """Something that comes round every year: in the year named, else the one that the sentence means."""
    today, way = setting.today, _way(found)
    if year := found.get("year"):
        return in_year(int(year))
    if year_way := found.get("year_way"):
        return in_year(today.year + ENGLISH["directions"][year_way])
    options = []
    for each in range(today.year - 4, today.year + 5):
        with suppress(ValueError):
            options.append(in_year(each))
    past = [days for days in options if (days.end if way == -1 else days.start) <= today]
    coming = [days for days in options if (days.start if way == 1 else days.end) > today]
    if not (past and coming):
        raise ValueError("no such day")
    if way == 0:
        return past[-1] if today < past[-1].end else in_year(today.year)
    return coming[0] if way == 1 or (way is None and setting.ahead) else past[-1]


_OF_YEAR = rf"(?: ?,? ?(?:of |in )?(?:YEAR|(?P<year_way>{_any(ENGLISH['directions'])}) year))"


@_rule(
    ENGLISH["relative_days"].keys() | {"night", "morning", "afternoon", "evening"},
    rf"(?P<word>{_any(ENGLISH['relative_days'])})",
)
def _relative_day(found: Found, setting: Setting) -> Days:
    return _span(setting.today + timedelta(ENGLISH["relative_days"][found["word"]]), "day")


@_rule(_DIGITS, r"YEAR-(?P<m>\d\d?)-(?P<d>\d\d?)(?:t[\d:.]+z?)?", r"(?P<year>(?:19|20)\d\d)/(?P<m>\d\d?)/(?P<d>\d\d?)")
def _year_first(found: Found, _: Setting) -> Days:
    return _span(date(_number(found["year"]), _number(found["m"]), _number(found["d"])), "day")


@_rule(
    _DIGITS, r"(?P<a>\d\d?)[/.-](?P<b>\d\d?)[/.-]YEAR", r"(?:on|since|until|by) (?P<it>(?P<a>\d\d?)/(?P<b>\d\d?))(?!/)"
)
def _in_figures(found: Found, setting: Setting) -> Days:
    month, day = sorted((_number(found["a"]), _number(found["b"])))
    if month != day <= 12:
        raise ValueError("the day or the month could come first")
    return _yearly(found, setting, lambda year: _span(date(year, month, day), "day"))


@_rule(
    _MONTH_HINTS,
    rf"DAY(?: of | |-|/)?MONTH(?<! may)(?:-(?=\d))?{_OF_YEAR}?",
    rf"MONTH(?:[ /-]|, (?=\d+[a-z]))?(?:the )?(?<!may )DAY"
    rf"(?: ?(?:-|–|to) ?(?P<last>\d\d?)(?:st|nd|rd|th)?\b)?{_OF_YEAR}?",
    # "May" is a verb too: "these 3 may fail", "may 2 people come?"
    rf"DAY (?:of )?(?P<month>may)(?:{_OF_YEAR}|(?<=of may)|(?<=[a-z] may)|(?![ ](?!at |to |and )\w))",
    rf"(?P<month>may) DAY(?:{_OF_YEAR}|(?<=[a-z])|(?![ ](?!at |to |and )\w))",
    r"(?:on|since|until|by) (?P<it>(?P<month>may) DAY)",
    r"(?:on|since|until|by) (?P<it>DAY (?P<month>may))",
)
def _day_of_month(found: Found, setting: Setting) -> Days:
    month, day = _MONTHS[str(found["month"])], _number(found["day"])
    length = max(_number(found.get("last") or "0") - day, 0) + 1
    return _yearly(found, setting, lambda year: _span(date(year, month, day), "day", length))


@_rule(_MONTH_HINTS, rf"(?:the )?(?P<nth>{_any(list(_ORDINALS)[:4])}|last) week(?:end)? (?:of|in) MONTH{_OF_YEAR}?")
def _week_of_month(found: Found, setting: Setting) -> Days:
    month = _month(found, setting)
    start = (
        month.end - timedelta(7) if found["nth"] == "last" else month.start + timedelta(7 * _number(found["nth"]) - 7)
    )
    return _span(start, "week")


@_rule(
    _MONTH_HINTS,
    rf"MONTH{_OF_YEAR}",
    r"YEAR MONTH(?<! may)",
    r"(?:CUE[ -]|WAY )(?!may (?:be|have|not|also|need|take|i (?:ask|have))\b)"
    r"(?P<it>MONTH)(?!(?<=this may) \w|['’]s)",
)
def _month(found: Found, setting: Setting) -> Days:
    return _yearly(found, setting, lambda year: _span(date(year, _MONTHS[str(found["month"])], 1), "month"))


@_rule(_MONTH_HINTS, rf"(?P<first>{_any(_MONTHS)})(?: ?[-–] ?| (?:to|and|through|until) )MONTH{_OF_YEAR}?(?! \d)")
def _months(found: Found, setting: Setting) -> Days:
    last = _month(found, setting)
    return Days(last.start - relativedelta(months=(last.start.month - _MONTHS[str(found["first"])]) % 12), last.end)


@_rule(_DIGITS, r"(?:from|between|in|during) (?P<it>(?P<first>(?:19|20)\d\d) ?(?:[-–~]|to|and|until) ?YEAR)")
def _years(found: Found, _: Setting) -> Days:
    first, last = sorted((_number(found["first"]), _number(found["year"])))
    return _span(date(first, 1, 1), "year", last - first + 1)


@_rule(_DIGITS, r"YEAR-(?P<m>0[1-9]|1[0-2])(?![\d-])")
def _month_in_figures(found: Found, _: Setting) -> Days:
    return _span(date(_number(found["year"]), _number(found["m"]), 1), "month")


@_rule(ENGLISH["seasons"], rf"SEASON{_OF_YEAR}", r"WAY SEASON", r"(?:in|during|over) the (?P<it>SEASON)(?! of)")
def _season(found: Found, setting: Setting) -> Days:
    return _yearly(found, setting, lambda year: _span(date(year, ENGLISH["seasons"][found["season"]], 1), "month", 3))


@_rule(_DIGITS, r"q(?P<nth>[1-4]) (?:of )?YEAR")
def _quarter(found: Found, _: Setting) -> Days:
    return _span(date(_number(found["year"]), 3 * _number(found["nth"]) - 2, 1), "quarter")


@_rule(_DIGITS, rf"(?:CUE|year)(?<!for)[ -](?P<it>YEAR)(?!-\d| (?:{_any(word_list('units'))})\b)")
def _year(found: Found, _: Setting) -> Days:
    return _span(date(_number(found["year"]), 1, 1), "year")


@_rule(
    _UNITS,
    r"(?<!the )WAY (?P<unit>week|month|quarter|year)(?! of\b)",
    r"(?:earlier|later) in the (?P<unit>week|month|year)",
    r"the WAY(?<!last)(?<!past) (?P<unit>week|month|quarter|year)(?! of\b)",
)
def _calendar_unit(found: Found, setting: Setting) -> Days:
    unit = str(found["unit"])
    return _containing(setting.today + _UNITS[unit] * (_way(found) or 0), unit)


@_rule(["weekend"], r"WAY weekend", r"(?:over|on|at) the (?P<it>weekend)(?! of\b| before| after)")
def _weekend(found: Found, setting: Setting) -> Days:
    way = _way(found)
    if way is None:
        way = 0 if setting.ahead or setting.today.weekday() >= 5 else -1
    return _span(_containing(setting.today, "week").start + timedelta(5 + 7 * way), "day", 2)


@_rule(
    _SHORT_WEEKDAYS,
    rf"WAY (?P<weekday>{_any(_SHORT_WEEKDAYS)})(?! of\b)",
    rf"(?<!every )(?<!each )(?<!\ba )(?P<weekday>{_any(_WEEKDAYS)})(?!,? (?:the )?(?:\d|{_any(_MONTHS)})|,? \w+ week)",
    rf"(?P<weekday>{_any(_WEEKDAYS)}),? (?:of )?(?P<week>last|this|next) week",
    rf"(?P<week>last|this|next) week,? (?:on )?(?P<weekday>{_any(_WEEKDAYS)})",
)
def _weekday(found: Found, setting: Setting) -> Days:
    today, weekday, way = setting.today, _SHORT_WEEKDAYS[str(found["weekday"])], _way(found)
    if week := found.get("week"):
        offset = weekday - today.weekday() + 7 * ENGLISH["directions"][week]
    elif way == -1:
        offset = -((today.weekday() - weekday - 1) % 7 + 1)
    elif way is not None:
        offset = weekday - today.weekday() + 7 * (way == 1 and (found["way"] == "next" or weekday <= today.weekday()))
    else:
        offset = (weekday - today.weekday()) % 7 if setting.ahead else -((today.weekday() - weekday) % 7)
    return _span(today + timedelta(offset), "day")


_PLURAL_UNITS = [*_UNITS, *(f"{unit}s" for unit in _UNITS)]


@_rule(
    _PLURAL_UNITS,
    r"COUNT UNIT (?P<back>ago|back|earlier)",
    r"COUNT UNIT (?:from (?:now|today)|later)",
    r"in COUNT UNIT(?! ago)",
)
def _counted(found: Found, setting: Setting) -> Days:
    """A phrase like "two months ago" is as loose as its unit, so it covers half a unit either side."""
    unit = str(found["unit"])
    day = setting.today + _UNITS[unit] * _number(found["count"]) * (-1 if found.get("back") else 1)
    slack = timedelta({"day": 0, "week": 3, "month": 15, "quarter": 45, "year": 182}[unit])
    return Days(day - slack, day + slack + timedelta(1))


@_rule(_PLURAL_UNITS, r"WAY COUNT UNIT", r"the (?P<way>last|past) (?P<unit>week|month|year)(?! of\b)")
def _stretch(found: Found, setting: Setting) -> Days:
    length, tomorrow = _UNITS[str(found["unit"])] * _number(found.get("count") or "1"), setting.today + timedelta(1)
    return Days(tomorrow, tomorrow + length) if _way(found) == 1 else Days(setting.today - length, tomorrow)


def without_dates(text: str, today: date) -> str:
    """The text whole, if nothing else would be left."""
    rest = text
    for _, start, end in reversed(find_dates(text, today)):
        rest = re.sub(r"(?i)\b(?:back )?(?:in|on|at|during|as of)$", "", rest[:start].rstrip()).rstrip() + rest[end:]
    return rest.strip() if any(map(str.isalnum, rest)) else text
