"""Finds the roles in a clause: who, in what relation, to what value, for what, and in place of what."""

from dataclasses import dataclass, field, replace

from hmr.language.words import Word, Words, tag
from hmr.understanding.clauses import Clause
from hmr.understanding.grammar import CLAUSE, KINDS, NOUNS, SUBJECTS, SYNONYMS, VERBS, lemma
from hmr.understanding.subjects import is_self
from hmr.understanding.values import MEASURED, kind_of
from hmr.understanding.verbs import HAVE, RULES

# The relations of a change that names no attribute, and of something that has stopped.
BECOME = "become"
END = "end"
PARTICLES = ("up", "down", "out", "off", "forward", "away")


@dataclass
class Phrase:
    preposition: str
    words: list[Word]


@dataclass
class Frame:
    subject: Words
    verb: str
    relation: str = ""
    value: Words = ()
    topic: list[Phrase] = field(default_factory=list)
    former: Words = ()
    negated: bool = False
    changed: bool = False
    adding: bool = False

    @property
    def says_more(self) -> bool:
        """In "I live in Leeds with my two cats", the cats outlast the city."""
        return any(part.preposition == "with" and part.words[0].low in SUBJECTS["own"] for part in self.topic)


def begin_frame(clause: Clause) -> tuple[Frame, list[Word]]:
    """What every frame has, and the words after the verb that are still to be placed."""
    rest, former = _without_former(clause.rest)
    verb = lemma(clause.verb.low) if clause.verb else "be"
    changed = clause.changed or (bool(former) and verb != "prefer")
    return Frame(
        clause.subject, verb, former=former, negated=clause.negated, changed=changed, adding=clause.adding
    ), rest


def phrases(words: Words) -> list[Phrase]:
    """The object, if there is one, and then each prepositional phrase, up to an afterthought."""
    found = [Phrase("", [])]
    for at, word in enumerate(words):
        if word.low in NOUNS["prepositions"] and word.text[0].islower() and at + 1 < len(words):
            found.append(Phrase(word.low, []))
        elif word.low == "," and not found[-1].words:
            break
        elif word.low not in ("(", ")") and (word.low != "," or at + 1 < len(words)):
            found[-1].words.append(word)
    return [phrase for phrase in found if phrase.words]


def state_frame(frame: Frame, clause: Clause, rest: list[Word]) -> Frame | None:
    """A clause that says how things are."""
    if not _is_standing(frame.verb, clause):
        return None
    verb, negated = frame.verb, frame.negated
    if (meant := SYNONYMS.get(verb)) and (verb != "stand" or negated):
        verb, negated = meant.removeprefix("not "), negated != meant.startswith("not ")
    if verb == "be" and len(rest) > 2 and rest[1].low in NOUNS["prepositions"] and _takes_a_preposition(rest[0]):
        verb, rest = rest[0].low, rest[1:]
    if len(rest) > 1 and (rest[0].low in ("me", "us") or (rest[0].low in PARTICLES and verb != "be")):
        rest = rest[1:]
    if verb == "be" and len(rest) > 1 and kind_of(rest[:1]) == "switch" and rest[1].low in NOUNS["prepositions"]:
        parts = [Phrase("", rest[:1]), *phrases(rest[1:])]
    else:
        parts = phrases(rest)
    if not parts:
        # In "I don't smoke", the verb is all there is.
        habit = verb in VERBS["standing"] or (verb == "allow" and clause.passive)
        return (
            replace(frame, relation="do", value=[clause.verb] if clause.verb else [], negated=negated)
            if habit
            else None
        )
    value = parts[0] if negated else _what_can_change(verb, parts)
    topic = [part for part in parts if part is not value]
    return replace(
        frame, relation=f"{verb} {value.preposition}".strip(), value=value.words, topic=topic, negated=negated
    )


def _is_standing(verb: str, clause: Clause) -> bool:
    if clause.past:
        # "I have lived here since May" still holds.
        return bool(HAVE.intersection(clause.auxiliaries)) and clause.changed and verb in ("live", "work", "use")
    if clause.verb is None:
        return True
    if verb in VERBS["passing"] and not clause.passive:
        return False
    if clause.in_progress:
        return verb not in VERBS["changing"] and (verb in VERBS["lasting_in_progress"] or clause.changed)
    if modal := RULES.intersection(clause.auxiliaries):
        # "Guests may park" is a rule. "Dana may move" is a guess.
        of_a_group = bool(clause.subject) and (clause.subject[-1].low.endswith("s") or clause.subject[0].low == "the")
        return verb not in VERBS["changing"] and bool(of_a_group or clause.negated or modal & {"must", "can"})
    if not clause.subject and clause.verb.low == verb:
        return verb in ("use", "prefer", "call") or (verb in VERBS["standing"] and (clause.negated or clause.changed))
    if is_self(clause.subject) and any(kind_of(part.words) in KINDS for part in phrases(clause.rest)):
        return True  # "We lint with Ruff": whatever the verb, naming a tool tells of a habit.
    habitual = clause.verb.low.endswith("s") or clause.passive or bool(clause.auxiliaries)
    return verb in VERBS["standing"] or verb in SYNONYMS or habitual or (clause.changed and tag(clause.verb)[:1] == "V")


def _takes_a_preposition(word: Word) -> bool:
    return tag(word)[:2] in ("JJ", "VB") and kind_of([word]) is None


def _what_can_change(verb: str, parts: list[Phrase]) -> Phrase:
    """In "keep logs for 30 days" it is the measure, and in "format code with Black" the tool."""
    if kind_of(parts[0].words) not in (None, "name") or verb in ("work", "live", "report", "like"):
        return parts[0]
    measured = next((part for part in reversed(parts) if kind_of(part.words) in MEASURED), None)
    is_means = (
        len(parts) > 1 and not parts[0].preposition and parts[1].preposition in ("with", "on", "in", "via", "from")
    )
    if not measured and is_means and kind_of(parts[0].words) is None and kind_of(parts[1].words):
        return parts[1]
    return measured or parts[0]


def _without_former(words: list[Word]) -> tuple[list[Word], Words]:
    for at, word in enumerate(words):
        after_a_break = at > 0 and words[at - 1].low in (",", "(", "and")
        contrast = (after_a_break and word.low in ("not", "was", "replacing")) or (word.low == "over" and at > 0)
        if length := CLAUSE["instead_of"].length_at(words, at) or int(contrast):
            former, *after = phrases(words[at + length :]) or [Phrase("", [])]
            tail = words[words.index(after[0].words[0]) - 1 :] if after else []
            return words[: at - after_a_break] + tail, former.words
    return words, ()
