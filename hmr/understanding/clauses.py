"""Cuts a sentence into the clauses that assert something, and reads each one's subject, verb and mood."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from hmr.language.words import Word, Words, is_name, tag
from hmr.understanding.grammar import CLAUSE, KINDS, NOUNS, SENTENCE, VERBS, is_past, lemma
from hmr.understanding.verbs import AUXILIARIES, BE, DETERMINERS, HAVE, WAS, is_main_verb, verb_at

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
