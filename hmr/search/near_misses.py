"""Tells a memory that answers a question from one that is merely on its topic."""

import re
from collections.abc import Iterable
from itertools import takewhile

from hmr.extraction.statements import attribute_for
from hmr.extraction.vocabulary import (
    KINDS,
    NOUNS,
    SUBJECTS,
    Word,
    Words,
    attribute_words,
    content_of,
    is_name,
    is_number,
    tag,
    words_of,
)
from hmr.records import Hit
from hmr.search.query import Query, forms_of
from hmr.text.dates import find_dates
from hmr.text.words import is_english, terms

_COUNTING = re.compile(r"(?i)\bhow (?:many|much|old|far|big|tall)\b|\bnumber\W*$")
_NAMING = re.compile(r"(?i)\b(?:name|called)\W*$")
_READ = 1000
_ONE_REMARK = 60


def is_near_miss(query: Query, hit: Hit, context: Iterable[Hit]) -> bool:
    """`context` is what the hit leans on: the memory that it replaced, or other turns of its conversation."""
    own = _vocabulary(hit)
    known = own.union(*map(_vocabulary, context))
    if not all(_is_known(term, known) for term in query.names):
        return True
    if not (query.english and is_english(hit.content)):
        return False
    words = words_of(query.text, 0, min(len(query.text), _READ))
    if hit.session and (len(hit.content) > _ONE_REMARK or not hit.facts):
        # People paraphrase freely in conversation, so only what the user calls theirs has to be there.
        return any(not _is_known(term, own) for term in _owned(words))
    asked = set(query.terms) - query.names - query.date_terms - set(terms(" ".join(NOUNS["asked_for"])))
    if asked and not any(_is_known(term, known) for term in asked) and (query.names or hit.score < 0.6):
        return True
    missing = any(not _is_known(term, known) for term in _things(words) - query.date_terms)
    return missing or _is_about_another(query, words, hit) or _lacks_the_kind_of_answer(query, hit)


def gives_the_attribute(query: Query, hit: Hit) -> bool:
    """It may share no word with the question: "where do I live?" and "I moved to Porto"."""
    attributes = (attribute_for(fact.key, fact.namespace) for fact in hit.facts)
    return any(set(terms(attribute_words(each))).intersection(query.terms) for each in attributes if each)


def _vocabulary(hit: Hit) -> set[str]:
    """Its terms, and those that it implies: "vim" implies "editor", and a city implies "live"."""
    words = words_of(hit.content, 0, min(len(hit.content), _READ))
    parts = [hit.content, hit.title, hit.namespace, hit.speaker, hit.project, *hit.tags]
    parts += [kind for kind, members in KINDS.items() if members.find(words)]
    for fact in hit.facts:
        attribute = attribute_for(fact.key, fact.namespace)
        parts += [fact.subject, fact.namespace, fact.key, attribute and attribute_words(attribute)]
    return set(terms(" ".join(filter(None, parts))))


def _is_known(term: str, known: set[str]) -> bool:
    """A shared root counts: "notified" and "notification"."""
    rooted = len(term) >= 5 and term.isalpha() and any(len(each) >= 5 and each[:5] == term[:5] for each in known)
    return rooted or not known.isdisjoint(forms_of(term))


def _is_a_thing(word: Word) -> bool:
    nounish = tag(word)[:2] in ("NN", "") or (tag(word) == "VBG" and word.low in NOUNS["verbal_nouns"])
    return nounish and word.text[0].isalpha() and word.low not in NOUNS["asked_for"]


def _owned(words: Words) -> frozenset[str]:
    """The noun after "my"."""
    heads = [words[at + 1] for at, word in enumerate(words[:-1]) if word.low in SUBJECTS["own"]]
    return content_of(word for word in heads if _is_a_thing(word))


def _things(words: Words) -> frozenset[str]:
    """The nouns that the question takes as given. In "which city", the noun is the unknown."""
    unknown: list[Word] = []
    for at, word in enumerate(words):
        if word.low in ("what", "which", "many", "much"):
            unknown += takewhile(lambda each: tag(each)[:2] in ("NN", "JJ", "") and each.low != "'s", words[at + 1 :])
    # After "do I", the last noun-like word is the verb.
    verbs = [
        word
        for word in words
        if word.low in NOUNS["also_verbs"]
        and any(each.low in ("do", "does", "did", "who", "should", "can") for each in words)
    ]
    return content_of(word for word in words if _is_a_thing(word) and word not in unknown and word not in verbs)


def _is_about_another(query: Query, words: Words, hit: Hit) -> bool:
    """Asked where I live, it knows where my sister does."""
    if not hit.facts or not any(word.low in ("i", "user") or word.low == "my" for word in words):
        return False
    people = [
        fact
        for fact in hit.facts
        if fact.subject.split()[-1] in NOUNS["people"]
        or (fact.subject.istitle() and fact.namespace in ("location", "work"))
    ]
    return len(people) == len(hit.facts) and not (query.names | _things(words)) & set(terms(hit.content))


def _lacks_the_kind_of_answer(query: Query, hit: Hit) -> bool:
    text = hit.content[:_READ]
    for _, start, end in reversed(find_dates(text, query.today)):
        text = text[:start] + text[end:]
    words = words_of(text, 0, len(text))
    if _NAMING.search(query.text):
        return (
            not any(is_name(word) for word in words[1:])
            and not {"name", "call"} & set(terms(text))
            and not (words and tag(words[0]) in ("", "NNP"))
        )
    if _COUNTING.search(query.text):
        return not any(is_number(word) or word.low in ("a", "an", "no", "free") for word in words)
    return False
