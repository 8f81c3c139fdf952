"""Reads a query: its terms, its dates, whom it is about and what kind of thing it asks."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from hmr.search.intents import Intent, intent_of
from hmr.text.dates import Days, find_dates
from hmr.text.words import ENGLISH, is_english, is_identifier, is_plainly_english, query_terms, terms, word_list

MOST_TERMS = 64
MOST_DATES = 4

_GENERAL = word_list("stop_words") | word_list("broad_words") | {"s"}
_ABOUT_NOTHING = set(terms(f"{ENGLISH['stop_words']} {ENGLISH['topicless_words']}"))
_ABOUT_THE_USER = {"user", "me", "myself", "i", "person", "know", "remember", "everything"}
_FORMS = {form: tuple(set(group)) for group in map(terms, ENGLISH["word_forms"].split(",")) for form in group}
_SAYS = {name: re.compile(pattern, re.I | re.X * ("\n" in pattern)) for name, pattern in ENGLISH["queries"].items()}
# A capital inside a sentence, a digit or a joint marks a name or an identifier.
_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w+|(?<!\S)(?=\S{0,40}?(?:\d|\w[_/.]\w))\S+")
# Such as `ECONNREFUSED` and `TypeError`, which have no joint to tell them by.
_CONSTANT = re.compile(r"\b(?:[A-Z]{6,40}|[A-Za-z]{2,40}[a-z][A-Z][a-z]\w{0,40})\b")
ROLES = ("user", "assistant")


class Query(NamedTuple):
    text: str
    to_embed: str
    terms: list[str]
    names: set[str]
    """The terms that are names or identifiers."""
    identifiers: set[str]
    speaker: str | None
    dates: list[Days]
    date_terms: set[str]
    today: date
    looks_back: bool
    english: bool
    plainly_english: bool
    asks_when: bool
    intent: Intent
    broad: bool

    @property
    def is_request(self) -> bool:
        return self.intent.request > 0.5

    @property
    def topic(self) -> set[str]:
        """The terms that say what it is about. "What happened on Friday?" has none."""
        return set(self.terms) - self.date_terms - _ABOUT_NOTHING


def read_query(text: str, today: date, speakers: Sequence[str]) -> Query:
    words = set(re.findall(r"\w+", text.casefold()))
    wanted = query_terms(text)
    if len(wanted) > MOST_TERMS:
        # A long prompt puts its question at one end or the other.
        wanted = wanted[: MOST_TERMS // 2] + wanted[-MOST_TERMS // 2 :]
    mentions = find_dates(text, today)[:MOST_DATES]
    of_dates = {term for mention in mentions for term in terms(text[mention.start : mention.end])}
    speaker, english = _speaker_in(text, words, speakers), is_english(text)
    looks_back = bool(_SAYS["looking_back"].search(text))
    constants = [] if text.isupper() else query_terms(" ".join(_CONSTANT.findall(text)))
    return Query(
        text=text,
        to_embed=_in_first_person(text, speaker) if speaker and speaker.casefold() not in ROLES and english else text,
        terms=wanted,
        names=set(terms(" ".join(_NAME.findall(text)))) - of_dates,
        identifiers={*filter(is_identifier, wanted), *constants},
        speaker=speaker,
        dates=[mention.days for mention in mentions],
        date_terms=of_dates,
        today=today,
        looks_back=looks_back,
        english=english,
        plainly_english=is_plainly_english(text),
        asks_when=bool(_SAYS["when"].search(text)),
        intent=intent_of(text) if english else Intent(fact=1),
        broad=words <= _GENERAL and bool(words & _ABOUT_THE_USER),
    )


def possible_speakers(text: str, speakers: Sequence[str]) -> list[str]:
    """The roles, and the speakers whose names are in the text."""
    lowered = text.casefold()
    return [name for name in speakers if name.casefold() in ROLES or (name and name.casefold() in lowered)]


def forms_of(term: str) -> tuple[str, ...]:
    return _FORMS.get(term, (term,))


def _speaker_in(text: str, words: set[str], speakers: Sequence[str]) -> str | None:
    """The one speaker that the query is about, if there is just one."""
    roles = {name.casefold(): name for name in speakers if name.casefold() in ROLES}
    named = [name for name in speakers if name.casefold() not in ROLES and _mention(name).search(text)]
    if named:
        return named[0] if len(named) == 1 else None
    if _SAYS["assistant_said"].search(text) or "assistant" in words:
        return roles.get("assistant")
    return roles.get("user") if words & {"i", "my", "me", "user"} else None


def _mention(name: str) -> re.Pattern[str]:
    # A name that is also a common word, like Will, counts only with its capital.
    flags = re.NOFLAG if name.casefold() in _GENERAL | {"may", "mark", "bill"} else re.IGNORECASE
    return re.compile(rf"(?<!\w){re.escape(name)}(['’]s)?(?!\w)", flags)


def _in_first_person(text: str, speaker: str) -> str:
    """People say "I" of themselves. Their name is what the others say."""
    return _mention(speaker).sub(lambda found: "my" if found[1] else "I", text)
