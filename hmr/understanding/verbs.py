"""Finds a clause's verb, from word lists and each word's usual tag."""

from hmr.language.words import Word, Words, tag
from hmr.understanding.grammar import NOUNS, SUBJECTS, VERBS, is_known_verb, is_past, lemma

BE = {"am", "is", "are", "be", "been"}
WAS = {"was", "were"}
HAVE = {"have", "has"}
RULES = {"may", "can", "must", "should"}
AUXILIARIES = BE | WAS | HAVE | RULES | {"do", "does", "did", "had", "being", "got"}
DETERMINERS = {"the", "a", "an", "my", "our", "his", "her", "their", "its", "'s", "this", "that"}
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
