"""Extracts statements from plain English by rules, with the date on which each began to hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

from hmr.extraction import clauses
from hmr.extraction.clauses import WAS, Clause
from hmr.extraction.frames import Frame, begin_frame, change_frame, state_frame, tells_of_a_change
from hmr.extraction.protocols import Extraction, Note
from hmr.extraction.statements import Statement, as_employer, named
from hmr.extraction.vocabulary import (
    CLAUSE,
    SUBJECTS,
    VERBS,
    Word,
    Words,
    is_name,
    is_number,
    is_self,
    scope_of,
    tag,
    words_of,
)
from hmr.text.context import subject_of
from hmr.text.dates import Days, find_dates
from hmr.text.sentences import Span, sentences
from hmr.text.words import find_value, is_english

# People say what is true of them in a few sentences. Past this, it is a document.
MOST_CHARS = 4000
LONGEST_SENTENCE = 45
SMALL_TALK = 3
_QUOTES = ('"', "“", "”")
_DENYING = ("negating", "ended", "instead_of", "not_standing")
_BREAK = re.compile(r"[,;(—]\s?\D")
_MACHINES = ("assistant", "system", "tool", "ai")


class RuleExtractor:
    def extract(self, note: Note, known_keys: Sequence[str] = ()) -> Extraction:
        return _read(note.text[:MOST_CHARS], note.speaker, note.day, note.context or "")


@lru_cache(maxsize=128)
def _read(text: str, speaker: str | None, today: date, context: str) -> Extraction:
    if (speaker or "").casefold() in _MACHINES or "```" in text or not is_english(text):
        return Extraction(complete=False)
    # Under "Never" or "Maybe one day", a line states nothing.
    above = words_of(context, 0, len(context))
    if any(CLAUSE[cue].find(above) for cue in (*_DENYING, "unsettled_headings")):
        return Extraction(complete=False)
    me = speaker if speaker and speaker.casefold() not in ("user", "human", "me") else "user"
    reader = _Reader(text, me, today, subject_of(context))
    for span in sentences(text):
        reader.read_sentence(span)
    extraction = reader.extraction
    extraction.complete &= bool(extraction.statements) and len(text) < MOST_CHARS
    if not extraction.complete or len(extraction.statements) > 1 or _BREAK.search(text):
        # The rules are nearly always right about a note of one plain clause, and about the user's own attributes.
        kept = [each for each in extraction.statements if each.single or _is_about_the_user(each)]
        extraction = Extraction(kept, extraction.complete and kept == extraction.statements)
    return extraction


def _is_about_the_user(statement: Statement) -> bool:
    is_a_habit = statement.relation.split()[0] in VERBS["personal"] or statement.relation in VERBS["personal"]
    return statement.personal and not statement.scope - statement.topic and is_a_habit


def puts_in_doubt(old: str, new: str, value: str) -> bool:
    """Whether an edit that kept a value has set a denial, or another name or number, in the sentence with it."""
    before, after = (_words_around(text, value) for text in (old, new))
    known = {word.low for word in [*before, *words_of(value, 0, min(len(value), MOST_CHARS))]}
    added = [word for word in after if word.low not in known]
    denies = any(CLAUSE[cue].find(after) and not CLAUSE[cue].find(before) for cue in _DENYING)
    rivals = (
        word
        for word in added
        if is_number(word)
        or (word.text[0].isupper() and is_name(word) and (word.start > after[0].start or not tag(word)))
    )
    return bool(before) and (denies or any(rivals) or any(word.low in WAS for word in added))


def _words_around(text: str, value: str) -> list[Word]:
    if not (found := find_value(text, value)):
        return []
    offset = max(0, found.start() - MOST_CHARS // 10)
    near = text[offset : found.end() + MOST_CHARS // 10]
    return words_of(near, *next((span for span in sentences(near) if found.start() - offset < span[1]), (0, 0)))


class _Reader:
    def __init__(self, text: str, me: str, today: date, topic: str | None) -> None:
        self._text, self._me, self._today, self._topic = text, me, today, topic
        self._in_quotes = False
        self._last: Clause | None = None
        """The clause whose subject an "it" or a bare verb takes up."""
        self.extraction = Extraction()

    def read_sentence(self, span: Span) -> None:
        words = words_of(self._text, *span)
        marks = [at for at, word in enumerate(words) if word.low in _QUOTES]
        quotes_a_clause = (
            self._in_quotes or len(marks) % 2 or any(b - a > 4 for a, b in zip(marks[::2], marks[1::2], strict=True))
        )
        self._in_quotes ^= bool(len(marks) % 2)
        asserted = None if quotes_a_clause or len(words) > LONGEST_SENTENCE else clauses.asserted(words)
        before = len(self.extraction.statements)
        if asserted:
            self._read_parts([word for word in asserted[0] if word.low not in _QUOTES], span, correcting=asserted[1])
        else:
            self._last = None
        if len(self.extraction.statements) == before and len(words) > SMALL_TALK:
            self.extraction.complete = False

    def _read_parts(self, words: list[Word], span: Span, *, correcting: bool) -> None:
        parts = [part for part in clauses.split(words) if part]
        # In "just for today, standup is at 11", the opening phrase governs what follows.
        if len(parts) > 1 and not clauses.read_clause(parts[0]) and is_about_time(self._text, parts[0], self._today):
            parts[:2] = [[*parts[1], *parts[0]]]
        hypothetical = after_an_event = False
        for at, part in enumerate(parts):
            clause = clauses.read_clause(part)
            # In "I might quit and move to Denver", a bare verb shares the mood of the one before.
            hypothetical = bool(CLAUSE["not_standing"].find(part)) or (hypothetical and not (clause and clause.subject))
            if hypothetical:
                continue
            if clause is None:
                self.extraction.complete &= len(part) <= SMALL_TALK
                continue
            self._take_up_subject(clause, same_sentence=at > 0)
            clause.changed |= correcting or (after_an_event and not clause.past)
            after_an_event |= clause.past
            if not self._read_clause(clause, span) and not clause.past:
                self.extraction.complete = False
            self._last = clause if clause.subject else self._last

    def _take_up_subject(self, clause: Clause, *, same_sentence: bool) -> None:
        if self._last is None:
            return
        if (not clause.subject and same_sentence) or (
            len(clause.subject) == 1
            and clause.subject[0].low in SUBJECTS["inherited"]
            and not is_self(self._last.subject)
        ):
            clause.subject = self._last.subject

    def _read_clause(self, clause: Clause, span: Span) -> bool:
        """True if it made a statement."""
        timing = take_timing(self._text, clause, self._today)
        if timing.passing:
            return False
        frame, rest = begin_frame(clause)
        found = change_frame(frame, clause, rest) if tells_of_a_change(clause) else state_frame(frame, clause, rest)
        statement = found and self._named(found)
        if not (found and statement):
            return False
        stated, statement = self.extraction.statements, replace(statement, span=span, since=timing.since)
        if stated and _is_replaced_by(stated[-1], statement):
            statement = replace(statement, former=statement.former | stated.pop().value_terms)
            if found.relation == "join" and statement.kind == "name":
                statement = as_employer(statement)
        stated.append(statement)
        self.extraction.complete &= not found.says_more
        return True

    def _named(self, frame: Frame) -> Statement | None:
        """Under a heading, "Works at Acme" and "The port is 80" are about what the heading names."""
        topic, subject = self._topic, frame.subject
        if topic and not subject:
            return named(frame, self._text, topic)
        statement = named(frame, self._text, self._me)
        if not (topic and statement) or subject[0].low in ("i", "my", "we", "our") or tag(subject[0]) in ("", "NNP"):
            return statement
        whose = topic if statement.subject == self._me else f"{topic} {statement.subject}"
        return replace(statement, subject=whose, scope=statement.scope | scope_of(topic))


def _is_replaced_by(ending: Statement, statement: Statement) -> bool:
    """In "I left Fernway and joined Halcyon", the first half is what the second replaces."""
    same_breath = ending.span == statement.span and ending.subject == statement.subject
    return same_breath and ending.ends_something and statement.changed and not statement.negated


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
            if lead and words[first - lead].low != "since":
                days = _nearest(text[offset + start : offset + end], days, today)
            timing.since, clause.changed = days, True
            timing.passing |= days.start > today and not lead
            gone = words[first - (lead or before in ("in", "on", "at")) : last]
            clause.subject = [word for word in clause.subject if word not in gone]
            clause.rest = [word for word in clause.rest if word not in gone]
        elif for_a_while and not is_the_value and (clause.passive or not clause.past):
            timing.passing = True
    return timing


def _nearest(spelled: str, days: Days, today: date) -> Days:
    """Said on 30 November, "effective 1 December" is tomorrow, and "effective 1 November" has passed."""
    readings = [days, *(mention.days for mention in find_dates(spelled, today, ahead=True))]
    return min(readings, key=lambda each: abs(each.start - today))
