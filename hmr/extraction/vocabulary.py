"""What the rules know of words: each one's part of speech, the lists in `statements.toml`, and the kinds of value."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from hmr.text.words import ENGLISH, lexicon, query_terms, terms, word_list

_PIECE = re.compile(r"""[,;()"“”!?]|[.:](?=\s|$)|(?:[^\s,;()"“”!?.:]|[.:](?!\s|$)|(?<=\d),(?=\d{3}))+""")
_CLITIC = re.compile(r"(?i)(?<=\w)(?:n['’]t|['’](?:s|m|re|ve|ll|d))$|(?<=s)['’]$")
_SHORT = {"'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'": "'s", "n't": "not"}
_STUMPS = {"ca": "can", "wo": "will"}
_NO_APOSTROPHE = re.compile(r"(?i)(i)(m|ve)|(do|does|did|is|are|ca|wo|has|have)(nt)|(can)(not)")


class Word(NamedTuple):
    text: str
    low: str
    start: int
    end: int


Words = Sequence[Word]


def words_of(text: str, start: int, end: int) -> list[Word]:
    """Contractions are spelled out, and punctuation stands alone."""
    found = []
    for piece in _PIECE.finditer(text, start, end):
        word, at = piece[0], piece.start()
        if clitic := _CLITIC.search(word):
            cut, tail = clitic.start(), clitic[0].lower().replace("’", "'")
        elif joined := _NO_APOSTROPHE.fullmatch(word):
            tail = joined[joined.lastindex or 0].lower()
            cut, tail = len(word) - len(tail), "not" if tail[0] == "n" else f"'{tail}"
        else:
            found.append(Word(word, word.lower().strip("`*") or word, at, piece.end()))
            continue
        head = word[:cut].lower()
        found.append(Word(word[:cut], _STUMPS.get(head, head), at, at + cut))
        found.append(Word(word[cut:], _SHORT.get(tail, tail), at + cut, piece.end()))
    return found


def spelled(words: Words, text: str) -> str:
    """As written, unless words between them were taken out."""
    whole = text[words[0].start : words[-1].end] if words else ""
    return whole if len(words_of(whole, 0, len(whole))) == len(words) else " ".join(word.text for word in words)


class Phrases:
    """A set of words and phrases to look for."""

    def __init__(self, listed: str | Iterable[str]) -> None:
        phrases = listed.split(",") if isinstance(listed, str) else listed
        self._all = {" ".join(phrase.split()) for phrase in phrases}
        self._by_first: dict[str, list[list[str]]] = {}
        for phrase in sorted(self._all, key=len, reverse=True):
            self._by_first.setdefault(phrase.split()[0], []).append(phrase.split())

    def __contains__(self, phrase: str) -> bool:
        return phrase in self._all

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def length_at(self, words: Words, at: int) -> int:
        """The number of words in the longest phrase that starts there, or 0."""
        for phrase in self._by_first.get(words[at].low, ()) if at < len(words) else ():
            if [word.low for word in words[at : at + len(phrase)]] == phrase:
                return len(phrase)
        return 0

    def find(self, words: Words) -> slice | None:
        for at, word in enumerate(words):
            if word.low in self._by_first and (length := self.length_at(words, at)):
                return slice(at, at + length)
        return None

    def remove(self, words: list[Word]) -> bool:
        """Take every occurrence out of the list. True if there was one."""
        before = len(words)
        while found := self.find(words):
            del words[found]
        return len(words) < before


def tag(word: Word) -> str:
    """Empty for a word that isn't ordinary English."""
    return lexicon().get(word.low, "")


def is_name(word: Word) -> bool:
    """Capitalised, or unknown in lower case, as "denver" is."""
    return word.low != "i" and word.text[0].isalpha() and (word.text[0].isupper() or tag(word) in ("", "NNP"))


_DATA = tomllib.loads(files("hmr.extraction").joinpath("statements.toml").read_text("utf-8"))


def _table(name: str) -> dict[str, Phrases]:
    return {key: Phrases(listed) for key, listed in _DATA[name].items() if isinstance(listed, str)}


SENTENCE, CLAUSE, SUBJECTS = _table("sentence"), _table("clause"), _table("subjects")
VERBS, NOUNS, KINDS, KIND_GROUPS = _table("verbs"), _table("nouns"), _table("kinds"), _table("kind_groups")
SYNONYMS: dict[str, str] = _DATA["verbs"]["synonyms"]
KIND_OF: dict[str, str] = {
    phrase.strip(): kind for kind, listed in reversed(_DATA["kinds"].items()) for phrase in listed.split(",")
}
ANY_KIND = Phrases(KIND_OF)


class Attribute(NamedTuple):
    key: str
    namespace: str
    nouns: list[str]
    relations: Phrases
    changes: Phrases


ATTRIBUTES = [
    Attribute(key, it["namespace"], it["nouns"].split(", "), Phrases(it["relations"]), Phrases(it.get("changes", "-")))
    for key, it in _DATA["attributes"].items()
]
ATTRIBUTE_NAMED = {noun: attribute for attribute in ATTRIBUTES for noun in attribute.nouns}

_IRREGULAR: dict[str, str] = {
    form: group.split()[0] for group in ENGLISH["word_forms"].split(",") for form in group.split()[1:]
}
_IRREGULAR |= {
    "has": "have",
    "had": "have",
    "does": "do",
    "did": "do",
    "goes": "go",
    "rose": "rise",
    "risen": "rise",
    "overtook": "overtake",
}
_KNOWN_VERBS = {
    verb.split()[0] for listed in _DATA["verbs"].values() if isinstance(listed, str) for verb in listed.split(",")
} | {*SYNONYMS, "marry", "employ", "engage", "settle"}
_GENERIC = frozenset(terms(_DATA["nouns"]["generic"]))
_FIGURES = {name: str(number) for number, name in enumerate(ENGLISH["numbers"].split())}
_STOP_WORDS = word_list("stop_words")
DETERMINERS = {"the", "a", "an", "my", "our", "his", "her", "their", "its", "'s", "this", "that"}


@lru_cache(maxsize=20_000)
def lemma(word: str) -> str:
    """A verb's plain form, if it is one that the lists know."""
    if word in _IRREGULAR or word in _KNOWN_VERBS:
        return _IRREGULAR.get(word, word)
    for ending in ("s", "es", "ed", "ing", "ies", "ied"):
        if word.endswith(ending):
            root = word.removesuffix(ending)
            for form in (root + "y",) if ending[:2] == "ie" else (root + "e", root, root[:-1]):
                if form in _KNOWN_VERBS:
                    return form
    return word.removesuffix("es" if word.endswith(("sses", "shes", "ches")) else "s")


def is_known_verb(word: Word) -> bool:
    return lemma(word.low) in _KNOWN_VERBS


def is_past(word: Word) -> bool:
    irregular = word.low in _IRREGULAR and not word.low.endswith("s") and is_known_verb(word)
    return irregular or tag(word) in ("VBD", "VBN") or (word.low.endswith("ed") and lemma(word.low) != word.low)


def content_of(words: Iterable[Word]) -> frozenset[str]:
    return frozenset(
        terms(
            " ".join(
                _FIGURES.get(word.low, word.low) for word in words if word.low not in _STOP_WORDS and word.low != "'s"
            )
        )
    )


@lru_cache(maxsize=2048)
def scope_of(text: str) -> frozenset[str]:
    """The terms that say what a phrase is about."""
    return frozenset(query_terms(f"{text} user")) - _GENERIC


_NUMBER_WORDS = {
    *ENGLISH["numbers"].split(),
    *ENGLISH["ordinals"].split(),
    "thirty",
    "forty",
    "fifty",
    "sixty",
    "ninety",
}
_MONTHS = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in ENGLISH["months"].split())
_SHAPES = {
    "email": r"\w@\w+[\w.-]*\.\w",
    "url": r"^https?://|^\w[\w-]*(?:\.[\w-]+)*\.(?:com|org|net|io|dev|app|internal|local|example|test)\b",
    "day": rf"\b(?:{'|'.join(ENGLISH['weekdays'].split())}|weekday|weekend)s?\b",
    "time": r"\b\d\d?:\d\d|\b\d\d?(?:\.\d\d)? ?[ap]\.?m\b|\b(?:noon|midnight|o'clock)\b",
    "date": rf"\b(?:{_MONTHS})\b(?: \d|$)|\d(?:st|nd|rd|th)? (?:of )?(?:{_MONTHS})\b"
    r"|\b\d{4}-\d\d-\d\d|^q[1-4]\b|^\d\d?(?:st|nd|rd|th)(?: of|$)",
    "age": r"years?[ -]old\b",
    "frequency": r"^(?:once|twice|\w+ times) (?:a|per) ",
    "amount": r"[$€£¥]\d|\d ?(?:k )?(?:dollars|euros?|pounds|usd|eur|gbp)\b",
    "path": r"^[~.]?/\w",
}
_SHAPE_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _SHAPES.items()}
MEASURED = {*_SHAPES, "number", "duration", "address"}


def is_number(word: Word) -> bool:
    return word.low in _NUMBER_WORDS or word.low.lstrip("v#+$€£")[:1].isdigit()


def bare(words: Words) -> Words:
    """Without its leading article."""
    return words[1:] if len(words) > 1 and words[0].low in DETERMINERS else words


def kind_of(words: Words) -> str | None:
    if not words:
        return None
    # "A Siamese" describes. "Milo" names.
    indefinite, words = len(words) > 1 and words[0].low in ("a", "an"), bare(words)
    text, last = " ".join(word.low for word in words), words[-1].low
    for kind, pattern in _SHAPE_PATTERNS.items():
        if pattern.search(text):
            return kind
    numbered = any(map(is_number, words))
    if len(words) > 1 and last in NOUNS["streets"] and (numbered or is_name(words[0])):
        return "address"
    if numbered and any(re.sub(r"^\w+-|^[\d.]+|(?<=..)s$", "", word.low) in NOUNS["durations"] for word in words[:2]):
        return "duration"
    if last in NOUNS["frequencies"] and not numbered:
        return "frequency"
    if len(words) > 1 and last in NOUNS["exclusive_heads"] and last not in ("mode", "theme"):
        return last
    if found := ANY_KIND.find(words):
        kind = KIND_OF[" ".join(word.low for word in words[found])]
        # "A red cross volunteer" is not a colour.
        describes = kind in KIND_GROUPS["adjectives"] and len(words) - found.stop > (kind != "color")
        if not describes and len(words) - (found.stop - found.start) <= (
            0 if kind in KIND_GROUPS["whole_value"] else 2
        ):
            return kind
    if numbered:
        return "number"
    return (
        "name"
        if not indefinite and all(is_name(word) or word.low in ("of", "&", "de", "van", ",") for word in words)
        else None
    )


def is_a_remark(words: Words) -> bool:
    """True of "great" and "on holiday", which describe a thing, and not of "Priit" or "helix", which identify it."""
    first = words[0]
    if first.text[0].isupper() or first.low == "the":
        return False
    if first.low in ("a", "an") or first.low in NOUNS["prepositions"]:
        return True
    return tag(first)[:2] in ("RB", "VB", "DT", "PR", "IN", "WD", "WP", "WR", "RP") or tag(words[-1])[:2] in (
        "JJ",
        "RB",
    )


def is_self(words: Words) -> bool:
    """A note with no subject, like "lives in Leeds", is about the user too."""
    return not words or " ".join(word.low for word in words) in SUBJECTS["self"]
