"""Reads when a clause began to hold, and whether it holds only for a day or two."""

from dataclasses import dataclass
from datetime import date

from hmr.language.dates import Days, find_dates
from hmr.language.words import Words
from hmr.understanding.changes import tells_of_a_change
from hmr.understanding.clauses import Clause
from hmr.understanding.grammar import CLAUSE


@dataclass
class Timing:
    since: Days | None = None
    passing: bool = False


def is_about_time(text: str, words: Words, today: date) -> bool:
    cued = any(CLAUSE[name].find(words) for name in ("not_standing", "passing_days", "changed", "since"))
    return (
        cued
        or words[0].low in ("for", "on", "in", "at")
        or bool(find_dates(text[words[0].start : words[-1].end], today))
    )


def take_timing(text: str, clause: Clause, today: date) -> Timing:
    """Takes out of the clause the dates that say when, and leaves those that are its value."""
    timing, words = Timing(), [*clause.subject, *clause.rest]
    if not words:
        return timing
    happened = clause.past and tells_of_a_change(clause)
    offset = min(word.start for word in words)
    for days, start, end in find_dates(text[offset : max(word.end for word in words)], today):
        inside = [at for at, word in enumerate(words) if offset + start < word.end and word.start < offset + end]
        if not inside:
            continue
        first, last = inside[0], inside[-1] + 1
        lead = next((n for n in (2, 1) if first >= n and CLAUSE["since"].length_at(words, first - n) == n), 0)
        before = words[first - 1].low if first else ""
        is_the_value = happened and before in ("to", "from")
        for_a_while = bool(CLAUSE["passing_days"].length_at(words, first)) or words[first].low in ("this", "next")
        # "I switched today" lasts. "Standup was moved today" may not.
        if lead or (happened and not is_the_value and not (clause.passive and for_a_while)):
            timing.since, clause.changed = days, True
            timing.passing |= days.start > today
            gone = words[first - (lead or before in ("in", "on", "at")) : last]
            clause.subject = [word for word in clause.subject if word not in gone]
            clause.rest = [word for word in clause.rest if word not in gone]
        elif for_a_while and not is_the_value and (clause.passive or not clause.past):
            timing.passing = True
    return timing
