"""What kind of thing a value is. Two values can be rivals only if they are of one kind."""

import re

from hmr.language import ENGLISH
from hmr.language.words import Word, Words, is_name, tag
from hmr.understanding.grammar import ANY_KIND, KIND_GROUPS, KIND_OF, NOUNS
from hmr.understanding.verbs import DETERMINERS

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
