"""Makes a statement from a frame or a named fact: its slot, and the terms by which it is compared with others."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from hmr.extraction.frames import BECOME, END, Frame, Phrase
from hmr.extraction.vocabulary import (
    ATTRIBUTE_NAMED,
    ATTRIBUTES,
    KIND_GROUPS,
    KINDS,
    MEASURED,
    NOUNS,
    SUBJECTS,
    VERBS,
    Attribute,
    Words,
    bare,
    content_of,
    is_a_remark,
    is_name,
    is_number,
    is_self,
    kind_of,
    scope_of,
    spelled,
    tag,
    words_of,
)
from hmr.store.claims import Claim
from hmr.text.dates import Days
from hmr.text.sentences import Span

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
    namespace: str | None = None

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


class Subject(NamedTuple):
    """In "Dana's manager", Dana is the owner and the manager is the thing. Either can be missing."""

    owner: str | None
    thing: Words

    def name(self, text: str) -> str:
        thing = spelled(self.thing, text)
        return f"{self.owner}'s {thing}" if self.owner and thing else self.owner or thing

    @property
    def head(self) -> str:
        return self.thing[-1].low if self.thing else ""

    @property
    def noun(self) -> str:
        """The thing, less the words that only say that there is one: "my preferred shell" is a shell."""
        words = [word.low.replace("favourite", "favorite").replace("colour", "color") for word in self.thing]
        return " ".join(word for word in words if word not in NOUNS["singling"] or word == "favorite") or self.head

    @property
    def singled(self) -> bool:
        return any(word.low in NOUNS["singling"] for word in self.thing[:-1])

    @property
    def is_a_person(self) -> bool:
        if not self.thing or self.head in NOUNS["people"]:
            return True
        unknown = all(tag(word) in ("", "NNP") and word.text.isalpha() for word in self.thing)
        return unknown and len(self.thing) <= 2 and self.thing[0].text.istitle()


def read_subject(words: Words, text: str, me: str) -> Subject:
    lows = [word.low for word in words]
    if is_self(words):
        return Subject(me, ())
    if lows[0] in SUBJECTS["own"] and "'s" not in lows:
        # "My sister Ada" is Ada.
        names_them = len(words) > 2 and lows[-2] in NOUNS["several"] and is_name(words[-1])
        return Subject(None, words[-1:]) if names_them else Subject(me, words[1:])
    for at in reversed(range(1, len(words) - 1)):
        if lows[at] == "'s":
            return Subject(read_subject(words[:at], text, me).name(text), words[at + 1 :])
        if lows[at] in ("of", "for") and lows[at - 1] in NOUNS["attributes"]:
            return Subject(read_subject(words[at + 1 :], text, me).name(text), bare(words[:at]))
    return Subject(None, bare(words))


LONGEST_PHRASE = 5
# The subject of a fact that is nobody's in particular, like "the deadline".
GENERAL = "general"


def named(frame: Frame, text: str, me: str) -> Statement | None:
    if not _is_definite_enough(frame):
        return None
    frame = _upright(frame)
    subject, kind, value = read_subject(frame.subject, text, me), kind_of(frame.value), bare(frame.value)
    several = False
    if _gives_an_attribute(frame, subject, kind):
        statement = _attribute_statement(frame, subject, kind, text)
    elif frame.relation == "be" and not _is_a_lasting_description(frame, subject, kind):
        return None
    else:
        statement = _relation_statement(frame, subject, kind, text)
        several = subject.head in NOUNS["several"]
    if not (statement.single or _is_a_known_relation(frame, kind)):
        return None
    prefix = "not_" if frame.negated else "other_" if frame.adding and statement.single else ""
    is_a_list = any(word.low in ("and", "or") for word in value)
    is_a_mass_noun = kind is None and len(frame.value) == 1 and tag(value[0]) != "NNS"
    return replace(
        statement,
        key=prefix + statement.key,
        single=statement.single and not (frame.negated or frame.adding or several or is_a_list),
        one_of_several=several,
        definite=frame.value[0].low in ("the", "our") or is_a_mass_noun,
        former=content_of(bare(frame.former)),
        negated=frame.negated,
        changed=frame.changed,
        adding=frame.adding or (several and subject.thing[0].low == "new"),
    )


def as_employer(statement: Statement) -> Statement:
    """One can join a club, but to leave one place and join another is to change jobs."""
    employer = ATTRIBUTE_NAMED["employer"]
    return replace(statement, key=employer.key, attribute=employer, relation="work at", single=True)


def _is_definite_enough(frame: Frame) -> bool:
    """A fact needs a subject and a value that mean something outside the conversation, and aren't clauses."""
    subject, value = frame.subject, bare(frame.value)
    if not value or value[0].low in (",", "and"):
        return False
    if subject and subject[0].low in NOUNS["prepositions"]:
        return False
    if any(words and words[0].low in SUBJECTS["vague"] for words in (subject, value)):
        return False
    if any(word.low in SUBJECTS["opening_a_clause"] for word in [*subject[1:], *value]):
        return False
    parts = [bare(subject), value, *(bare(part.words) for part in frame.topic)]
    if len(frame.topic) > 1 + (frame.verb in ("live", "work")) or not all(map(_is_a_short_phrase, parts)):
        return False
    return bool(content_of(value) or kind_of(value)) and not any(word.low in (":", "(") for word in subject)


def _is_a_short_phrase(words: Words) -> bool:
    """A longer one, or one with a verb or an article inside, is usually a clause that was cut in the wrong place."""
    inside = (word for word in words[1:] if word.text[0].islower())
    misplaced = any(tag(word) in ("MD", "PRP", "PRP$", "VBZ", "VBD", "DT") for word in inside)
    return len(words) <= LONGEST_PHRASE and not misplaced


def _is_a_known_relation(frame: Frame, kind: str | None) -> bool:
    """Whether the verb names something that can change. Any other says too little to be a slot."""
    if not frame.subject and (frame.relation == END or frame.relation in VERBS["exclusive"]):
        return False  # In "dropped the banner" and "runs on PHP", the subject that is left out is not the user.
    # Of a tool or a taste, a phrase says what it is for. Elsewhere it is too often part of the value.
    if kind not in KINDS and any(part.preposition not in ("for", "") for part in frame.topic):
        return False
    if kind is None and frame.verb in ("be", "have", "take") and not is_self(frame.subject):
        return False
    if frame.relation == BECOME:
        return bool(frame.former) or kind not in (None, "name")
    if any(
        frame.relation in VERBS[group]
        for group in ("accumulating", "exclusive", "replaceable", "once_a_day", "in_charge")
    ):
        return True
    return frame.relation == END or (kind not in (None, "name") and frame.verb in VERBS["standing"])


def _upright(frame: Frame) -> Frame:
    """Turns "Priit is my manager" into "my manager is Priit"."""
    value, named_first = frame.value, bool(frame.subject) and all(map(is_name, frame.subject))
    possessed = value[0].low in ("my", "our", "the") or any(word.low == "'s" for word in value)
    if frame.relation in ("be", BECOME) and named_first and possessed and len(value) > 1:
        head = next((value[at - 1] for at, word in enumerate(value) if word.low == "of"), value[-1]).low
        if head in ATTRIBUTE_NAMED or (head in NOUNS["attributes"] and head not in NOUNS["exclusive_heads"]):
            return replace(frame, subject=value, value=frame.subject, relation="be")
    return frame


def _gives_an_attribute(frame: Frame, subject: Subject, kind: str | None) -> bool:
    """Whether "my X is V" gives X's value, rather than describing X."""
    head, thing = subject.head, subject.thing
    if frame.relation not in ("be", BECOME) or not thing:
        return False
    if head in NOUNS["several"] and not any(word.low.startswith(("fav", "main", "primary")) for word in thing):
        return False
    listed = head in NOUNS["attributes"] or head in KINDS or subject.noun in ATTRIBUTE_NAMED
    # "The log level is WARN": what else could a name say of a thing?
    identified = (
        kind == "name" and frame.relation == "be" and len(thing) > 1 and not (subject.is_a_person or frame.topic)
    )
    if not (listed or identified or subject.singled):
        return False
    if kind in MEASURED:
        return head not in NOUNS["unmeasured"]
    if kind and kind in KIND_GROUPS["describing"]:
        return head in NOUNS["qualities"] or (subject.singled and thing[0].low != "new")
    return (
        kind == "name" or kind in KINDS or not is_a_remark(frame.value) or (subject.singled and _is_a_sort(frame.value))
    )


def _is_a_lasting_description(frame: Frame, subject: Subject, kind: str | None) -> bool:
    """True of "I am a nurse" and "the flag is off", and not of "I am tired" or "the view is lovely"."""
    if kind not in (None, "length", "tone") or (frame.changed and subject.thing):
        return True
    return _is_a_sort(frame.value) and len(frame.value) <= (3 if subject.thing else 4)


def _is_a_sort(value: Words) -> bool:
    return value[0].low in ("a", "an") and tag(value[-1])[:2] in ("NN", "")


def _attribute_statement(frame: Frame, subject: Subject, kind: str | None, text: str) -> Statement:
    owner, noun, thing = subject.owner or GENERAL, subject.noun, subject.thing
    if not subject.owner and len(thing) > 1 and thing[-2].low not in NOUNS["singling"]:
        # "The staging port" is the port of staging.
        owner, noun = spelled([word for word in thing[:-1] if word.low not in NOUNS["singling"]], text), subject.head
    attribute = None if frame.topic else ATTRIBUTE_NAMED.get(noun)
    attribute = attribute if attribute and _suits(attribute, kind) else None
    if kind in (None, "name"):
        kind = next((each for each in (noun, subject.head) if each in KINDS), kind)
    topic = frozenset() if attribute else scope_of(f"{noun} {_words_in(frame.topic)}") - scope_of(kind or "")
    plural = tag(thing[-1]) == "NNS" and noun not in NOUNS["attributes"]
    statement = _statement(frame, owner, _key(noun, frame.topic), kind, attribute, topic, text)
    return replace(statement, relation="be", single=not plural)


def _relation_statement(frame: Frame, subject: Subject, kind: str | None, text: str) -> Statement:
    attribute, relation = _attribute_of(frame, kind, subject.is_a_person), frame.relation
    # "As a data engineer" and "with my wife" are details of where one works or lives, not a different slot.
    parts = [part for part in frame.topic if not (attribute and part.preposition in ("as", "with", "in", "near"))]
    if attribute and parts and relation != BECOME and attribute.key != "job_title":
        attribute = None
    # In "port 8080" and "three kids", the noun says what is counted.
    counted = [word.low for word in bare(frame.value) if kind == "number" and not is_number(word) and len(word.low) > 2]
    topic = scope_of(" ".join([*counted, "" if attribute else _words_in(parts)])) - scope_of(kind or "")
    label = {BECOME: "is", "be": "is", END: "have"}.get(relation, relation)
    if label == "is" and kind and kind != "name":
        label = kind
    key = _key(" ".join(dict.fromkeys([label, *counted])), parts)
    statement = _statement(frame, subject.name(text), key, kind, attribute, topic, text)
    return replace(statement, single=bool(attribute), personal=subject.is_a_person)


def _statement(
    frame: Frame, who: str, key: str, kind: str | None, attribute: Attribute | None, topic: frozenset[str], text: str
) -> Statement:
    value = bare(frame.value)
    return Statement(
        subject=who,
        key=attribute.key if attribute else key,
        value=spelled(value, text),
        relation=frame.relation,
        kind=kind,
        scope=(scope_of(who) - {GENERAL}) | topic,
        value_terms=content_of(value) or frozenset([value[0].low]),
        attribute=attribute,
        topic=topic,
    )


def _attribute_of(frame: Frame, kind: str | None, personal: bool) -> Attribute | None:
    if frame.relation == BECOME and frame.verb in ("move", "relocate") and kind == "address" and personal:
        return ATTRIBUTE_NAMED["address"]
    could_be_a_place = all(word.text.replace("-", "").isalpha() or word.low == "," for word in frame.value)
    # "Moved to Turborepo" and "we moved to Turborepo" are how teams speak of their tools.
    changes = frame.relation == BECOME and not (
        frame.verb == "move" and [each.low for each in frame.subject] in ([], ["we"])
    )
    for attribute in ATTRIBUTES:
        said = frame.relation in attribute.relations or (changes and frame.verb in attribute.changes)
        if said and _suits(attribute, kind) and (could_be_a_place or attribute.key != "current_city"):
            return attribute if personal or attribute.key in ("name", "manager") else None
    return None


def _suits(attribute: Attribute, kind: str | None) -> bool:
    if attribute.key == "address":
        return kind == "address"
    if kind is None:
        return attribute.key in ("name", "job_title")
    # One can work at Slack, and be called Ruby.
    is_also_a_name = kind in KINDS and kind not in KIND_GROUPS["whole_value"]
    return kind == "name" or (is_also_a_name and attribute.key not in ("current_city", "job_title"))


def _words_in(parts: list[Phrase]) -> str:
    return " ".join(word.low for part in parts for word in part.words)


def _key(label: str, parts: list[Phrase]) -> str:
    phrases = (" ".join([part.preposition, *(word.low for word in bare(part.words))]) for part in parts)
    return "_".join(" ".join([label, *phrases]).split())
