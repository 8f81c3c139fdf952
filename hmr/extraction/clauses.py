"""Cuts a sentence into the clauses that assert something, and finds each one's subject, verb and mood."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from hmr.extraction.vocabulary import (
    CLAUSE,
    DETERMINERS,
    KINDS,
    NOUNS,
    SENTENCE,
    SUBJECTS,
    VERBS,
    Word,
    Words,
    is_known_verb,
    is_name,
    is_past,
    lemma,
    tag,
)

BE = {"am", "is", "are", "be", "been"}
WAS = {"was", "were"}
HAVE = {"have", "has"}
RULES = {"may", "can", "must", "should"}
AUXILIARIES = BE | WAS | HAVE | RULES | {"do", "does", "did", "had", "being", "got"}
_PRONOUNS = {"i", "we", "he", "she", "they", "it", "you"}
LONGEST_SUBJECT = 9


def verb_at(words: Words) -> int | None:
    """Where the verb or its first auxiliary stands. The surer ways of telling come first."""
    head = words[: LONGEST_SUBJECT + 1]
    for at, word in enumerate(head):
        if word.low in AUXILIARIES and not (at and word.text[0].isupper()):
            # In "I think the port is 80", the first verb after the pronoun is the main one.
            return 1 if head[0].low in _PRONOUNS and at > 1 and head[1].low not in ("never", "not") else at
        before_an_auxiliary = any(each.low in BE | WAS | HAVE for each in words[at + 1 : at + 3])
        if at and not before_an_auxiliary and _opens_a_predicate(words, at):
            return at
    if len(words) > 1 and (is_past(words[0]) or (is_known_verb(words[0]) and not any(w.low == ":" for w in head))):
        return 0
    for at in range(1, min(len(head), len(words) - 1)):
        if _must_be_the_verb(*words[at - 1 : at + 2]):
            return at
    # "My name's Ines".
    marks = [at for at, word in enumerate(head) if word.low == "'s"]
    return marks[-1] if marks and words[-1].low != "'s" and head[0].low in SUBJECTS["own"] else None


def is_main_verb(words: Words, at: int, auxiliaries: list[str]) -> bool:
    """Whether the word after the auxiliaries is a verb ("is hosted on") or the value ("is closed")."""
    word = words[at]
    if not auxiliaries:
        return True
    if not word.text[0].islower():
        return False
    if auxiliaries[-1] in HAVE | {"had"}:
        return is_past(word) and word.low != "got"
    if auxiliaries[-1] not in BE | WAS | {"got"}:
        return word.low not in DETERMINERS
    if not (is_past(word) or (word.low.endswith("ing") and (tag(word) == "VBG" or is_known_verb(word)))):
        return False
    if lemma(word.low) in VERBS["ruling"] or (
        lemma(word.low) in VERBS["abolishing"] and (auxiliaries[-1] != "is" or word is words[-1])
    ):
        return True
    return at + 1 < len(words) and (
        words[at + 1].low in NOUNS["prepositions"] or not is_past(word) or is_known_verb(word)
    )


def _opens_a_predicate(words: Words, at: int) -> bool:
    word, before = words[at], words[at - 1]
    following = words[at + 1].low if at + 1 < len(words) else ""
    if word.low == "'s":
        return before.low in _PRONOUNS or following in ("a", "an", "the", "been", "not", "at", "on", "in", "moved")
    if before.low in _PRONOUNS or before.low == "never":
        return word.low not in ("never", "not") and word.text[0].isalpha()
    if before.low in DETERMINERS or before.low in NOUNS["prepositions"] or not word.text[0].islower():
        return False
    inflected = lemma(word.low) != word.low
    # The clause may have opened with its verb: "fixed the failing tests", "prefers short answers".
    if at > 1 and is_past(words[0]) and words[1].low in DETERMINERS:
        return False
    if at == 1 and _is_bare_verb(before):
        return is_known_verb(word) and inflected and bool(following) and tag(before) != "VBZ"
    if is_past(word):
        return is_known_verb(word) or tag(word) == "VBD"
    if inflected and word.low.endswith("s"):
        return tag(word) == "VBZ" or (is_known_verb(word) and following not in ("", "of"))
    plural = (before.low.endswith("s") and tag(before) in ("NNS", "VBZ", "")) or before.low in ("staff", "team")
    return plural and (word.low in VERBS["standing"] or tag(word) in ("VB", "VBP"))


def _must_be_the_verb(before: Word, word: Word, after: Word) -> bool:
    """No list has every verb: in "my flight lands at six", only "lands" can be one."""
    before_a_phrase = after.low in NOUNS["prepositions"] or after.low in DETERMINERS
    after_a_noun = before.low not in DETERMINERS and not before.low[0].isdigit()
    return before_a_phrase and after_a_noun and (tag(word) == "NNS" or word.low in ("cut", "set"))


def _is_bare_verb(word: Word) -> bool:
    inflected = is_known_verb(word) and (tag(word) in ("VBZ", "VBD", "VBN") or word.low in ("works", "lives"))
    return inflected or word.low in ("use", "prefer", "call")


_AS_SPOKEN = {"he": "i", "she": "i", "they": "i", "his": "my", "her": "my", "their": "my"}


@dataclass
class Clause:
    subject: Words = ()
    auxiliaries: list[str] = field(default_factory=list)
    verb: Word | None = None
    """None when the verb is "be"."""
    rest: list[Word] = field(default_factory=list)
    negated: bool = False
    changed: bool = False
    adding: bool = False

    @property
    def passive(self) -> bool:
        return bool(self.verb and is_past(self.verb) and (BE | WAS | {"got"}).intersection(self.auxiliaries))

    @property
    def past(self) -> bool:
        if (WAS | {"did", "had"}).intersection(self.auxiliaries):
            return True
        if self.verb and self.verb.low in ("cut", "set", "put", "quit", "shut"):
            return not self.auxiliaries or bool(HAVE.intersection(self.auxiliaries))
        plain = bool(self.verb and self.verb.low in VERBS["standing"])
        return bool(self.verb and is_past(self.verb) and not plain and not BE.intersection(self.auxiliaries))

    @property
    def in_progress(self) -> bool:
        return bool(self.verb and self.verb.low.endswith("ing") and lemma(self.verb.low) != self.verb.low)


def asserted(words: list[Word]) -> tuple[list[Word], bool] | None:
    """The sentence without its preamble and full stop, and whether it corrects. None if it asserts nothing."""
    if length := SENTENCE["relaying"].length_at(words, 0):
        words = words[length + (words[length : length + 1] != [] and words[length].low == "that") :]
        words = [word._replace(low=_AS_SPOKEN.get(word.low, word.low)) for word in words[:1]] + words[1:]
    if any(word.low == "?" for word in words) or SENTENCE["unasserted"].find(words):
        return None
    correcting = False
    while words and (length := SENTENCE["preambles"].length_at(words, 0) or int(words[0].low in ",:-—*•")):
        following = words[length].low if length < len(words) else ""
        if (
            words[0].low in ("no", "policy", "rule", "note", "update", "news")
            and length == 1
            and following not in ",:-—"
        ):
            break
        correcting |= bool(SENTENCE["correcting"].length_at(words, 0))
        words = words[length:]
    words = [word for word in words if word.low not in ("!", ".", "...", "…")]
    # After an unknown label, as in "Sample input: my name is Jo", "I" may be anyone.
    if any(word.low == ":" and after.low in ("i", "my") for word, after in pairwise(words[:7])):
        return None
    opens_a_question = words and words[0].low in SENTENCE["question_openers"] and words[1:2] and words[1].low != "not"
    asks_for_something = SENTENCE["requests"].length_at(words, int(bool(words) and words[0].low == "please"))
    return None if not words or opens_a_question or asks_for_something else (words, correcting)


def split(words: list[Word]) -> Iterator[list[Word]]:
    """At a joiner or a comma, where what follows has a verb of its own."""
    start = 0
    for at, word in enumerate(words):
        if at > start and (word.low in SENTENCE["joiners"] or word.low in (",", ":")):
            following = _until_a_break(words[at + 1 :])
            if _starts_a_clause(following) and (word.low != "and" or verb_at(words[start:at]) is not None):
                yield [each for each in words[start:at] if each is not words[at - 1] or each.low != ","]
                start = at + 1
    yield words[start:]


def read_clause(words: list[Word]) -> Clause | None:
    words, clause = list(words), Clause()
    ended = CLAUSE["ended"].remove(words)
    clause.adding = bool(CLAUSE["adding"].find(words))
    clause.changed = _remove_cues(words) or ended or _says_new(words)
    at = verb_at(words)
    if at is None:
        return _without_a_verb(words, clause)
    clause.subject = [word for word in words[:at] if word.low not in (",", "never", "not")]
    clause.negated = ended or any(word.low in ("never", "not") for word in words[:at])
    while at < len(words) and (words[at].low in AUXILIARIES or words[at].low in ("not", "never", "'s")):
        if words[at].low in ("not", "never"):
            clause.negated = True
        else:
            clause.auxiliaries.append("is" if words[at].low == "'s" else words[at].low)
        at += 1
    if at < len(words) and is_main_verb(words, at, clause.auxiliaries):
        clause.verb, at = words[at], at + 1
    elif clause.auxiliaries[-1:] == ["got"] and KINDS["marital status"].length_at(words, at):
        clause.auxiliaries, clause.changed = ["is"], True
    elif clause.auxiliaries and clause.auxiliaries[-1] not in BE | WAS:
        clause.verb = words[at - 1]._replace(low=clause.auxiliaries.pop().replace("got", "have"))
    clause.rest = words[at:]
    if clause.rest and clause.rest[0].low == "no":
        clause.negated, clause.rest = True, clause.rest[1:]
    return clause


def _says_new(words: Words) -> bool:
    """As in "my new address", and not "in new york" or "a new hobby"."""
    return any(
        word.low == "new" and (at == 0 or words[at - 1].low in DETERMINERS - {"a"}) for at, word in enumerate(words)
    )


def _remove_cues(words: list[Word]) -> bool:
    """Adverbs can stand anywhere, so they go before the verb is looked for. Capitals protect names."""
    changed, at = False, 0
    while at < len(words):
        cue = 0 if CLAUSE["instead_of"].length_at(words, at) else CLAUSE["changed"].length_at(words, at)
        length = cue or CLAUSE["padding"].length_at(words, at) or int(words[at].low in ("also", "too"))
        after_a_determiner = at and words[at - 1].low in DETERMINERS
        prefers_over = words[at].low == "over" and any(lemma(word.low) in ("prefer", "take") for word in words[:at])
        if length and not (after_a_determiner or prefers_over or (at and words[at].text[0].isupper())):
            changed |= bool(cue)
            del words[at : at + length]
        else:
            at += 1
    return changed


def _without_a_verb(words: list[Word], clause: Clause) -> Clause | None:
    """Notes like "editor: helix" and "allergic to peanuts"."""
    for at, word in enumerate(words[1:5], 1):
        joined = word.low in (":", "=")
        # "Max upload size 25 MB" has a name and a unit. "Room 4" is only a label.
        measured = word.low[0].isdigit() and 1 < at < len(words) - 1
        if (joined or measured) and words[at - 1].low in NOUNS["attributes"]:
            clause.subject, clause.rest = words[:at], words[at + joined :]
            return clause
    if len(words) > 2 and f"{words[0].low} {words[1].low}" in VERBS["accumulating"]:
        clause.rest = words
        return clause
    return None


def _until_a_break(words: list[Word]) -> list[Word]:
    return words[: next((at for at, word in enumerate(words) if at and word.low in (",", ";", "and", "but")), None)]


def _starts_a_clause(words: list[Word]) -> bool:
    words = list(words)
    _remove_cues(words)
    CLAUSE["ended"].remove(words)
    if len(words) < 2 or words[0].low in SENTENCE["joiners"] or words[0].low == "not":
        return False
    at = verb_at(words)
    if at != 0:
        return at is not None
    acts_as_a_verb = tag(words[0])[:2] in ("VB", "MD") or words[1].low in DETERMINERS | set(NOUNS["prepositions"])
    return acts_as_a_verb and not is_name(words[0]) and not words[0].low.endswith("ing")
