"""The word lists of `statements.toml`, ready to match."""

import tomllib
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

from hmr.index.terms import query_terms, terms
from hmr.language import ENGLISH, word_list
from hmr.language.words import Phrases, Word, tag

_DATA = tomllib.loads(files("hmr.language").joinpath("statements.toml").read_text("utf-8"))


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


def attribute_words(attribute: Attribute) -> str:
    return " ".join([*attribute.nouns, *attribute.relations])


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
