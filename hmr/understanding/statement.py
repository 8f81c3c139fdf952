"""One thing that a memory says is so, in the form in which two can be compared."""

import re
from dataclasses import dataclass

from hmr.language.dates import Days
from hmr.language.sentences import Span
from hmr.language.words import words_of
from hmr.store.claims import Claim
from hmr.understanding.grammar import ATTRIBUTE_NAMED, KINDS, NOUNS, Attribute, content_of, scope_of
from hmr.understanding.values import kind_of

VALUE_CHARS_READ = 200


@dataclass(frozen=True)
class Statement:
    subject: str
    key: str
    value: str
    relation: str
    kind: str | None
    scope: frozenset[str]
    """Whom and what it is about, however the sentence spread that over subject and phrases. Empty for the user."""
    value_terms: frozenset[str]
    attribute: Attribute | None = None
    topic: frozenset[str] = frozenset()
    former: frozenset[str] = frozenset()
    single: bool = False
    """Its own words show that the slot holds one value."""
    personal: bool = False
    one_of_several: bool = False
    definite: bool = False
    """Its value is one particular thing: "the billing service", not "a bike" or "shares"."""
    negated: bool = False
    changed: bool = False
    adding: bool = False
    since: Days | None = None
    span: Span = (0, 0)

    @property
    def ends_something(self) -> bool:
        return self.negated and self.changed


def of_claim(claim: Claim) -> Statement:
    """A fact that was named, so that it can meet extracted ones."""
    key = _spaced(claim.name)
    words = words_of(claim.value, 0, min(len(claim.value), VALUE_CHARS_READ))
    attribute, kind = attribute_for(key, claim.namespace), kind_of(words)
    if key in KINDS and kind in (None, "name"):
        kind = key
    about = frozenset() if attribute else scope_of(key) - scope_of(kind or "")
    return Statement(
        subject=claim.subject,
        key=claim.name,
        value=claim.value,
        relation="be",
        kind=kind,
        scope=scope_of(claim.subject) | about,
        value_terms=content_of(words),
        attribute=attribute,
        single=not claim.many,
    )


def attribute_for(key: str, namespace: str | None) -> Attribute | None:
    """`home/city` is where someone lives. `birth/city` is not."""
    key, namespace = _spaced(key), (namespace or "").casefold()
    attribute = ATTRIBUTE_NAMED.get(key)
    is_their_own = not namespace or namespace in NOUNS["personal_namespaces"] or " " in key
    return attribute if is_their_own else None


def _spaced(key: str) -> str:
    return " ".join(re.split(r"[\s_-]+", key.casefold()))
