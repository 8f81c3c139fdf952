"""Finds the roles in a clause: who, in what relation, to what value, for what, and in place of what."""

from dataclasses import dataclass, field, replace

from hmr.extraction.clauses import HAVE, RULES, Clause
from hmr.extraction.vocabulary import (
    CLAUSE,
    KINDS,
    MEASURED,
    NOUNS,
    SUBJECTS,
    SYNONYMS,
    VERBS,
    Word,
    Words,
    bare,
    is_name,
    is_self,
    kind_of,
    lemma,
    tag,
)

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


class Roles:
    """The phrases after a verb, by preposition. The object's is the empty one."""

    def __init__(self, words: Words) -> None:
        self._parts = phrases([word for word in words if word.low not in PARTICLES])
        self._first = {part.preposition: part.words for part in reversed(self._parts)}

    def __getitem__(self, preposition: str) -> list[Word]:
        return self._first.get(preposition, [])

    def first_of(self, *prepositions: str) -> str | None:
        return next((each for each in prepositions if self[each]), None)

    def besides(self, *used: str) -> list[Phrase]:
        return [part for part in self._parts if not any(part.words is self[each] for each in used)]


def tells_of_a_change(clause: Clause) -> bool:
    if clause.verb is None or clause.negated:
        return False
    verb, lows = lemma(clause.verb.low), [word.low for word in clause.rest]
    if clause.past:
        # Whatever the verb, "from A to B" is a change, and so is setting something "to" a measure.
        to_a_measure = "to" in lows[1:] and kind_of(clause.rest[lows.index("to") + 1 :]) in MEASURED
        moves = ("from" in lows and "to" in lows) or to_a_measure
        listed = any(verb in VERBS[group] for group in ("changing", "swapping", "starting", "stopping"))
        return listed or (moves and verb not in VERBS["journeys"])
    if clause.passive and verb in VERBS["abolishing"]:
        return "been" in clause.auxiliaries or (verb == "cancel" and not clause.rest)
    return clause.passive and verb != "set" and (verb in VERBS["changing"] or verb in VERBS["swapping"])


def change_frame(frame: Frame, clause: Clause, rest: list[Word]) -> Frame | None:
    frame, verb = replace(frame, changed=True), frame.verb
    phrasal = bool(rest) and (rest[0].low in (*PARTICLES, "over") or (verb, rest[0].low) == ("trade", "in"))
    particle, rest = (rest[0].low, rest[1:]) if phrasal else ("", rest)
    if verb in ("give", "break") and particle != "up":
        return None
    stops = verb in VERBS["stopping"]
    if (stops or verb in ("start", "begin")) and rest and rest[0].low.endswith("ing") and rest[0].text[0].islower():
        habit = Clause(frame.subject, ["do"], rest[0]._replace(low=lemma(rest[0].low)), negated=stops, changed=True)
        return state_frame(replace(frame, verb=lemma(rest[0].low), negated=stops), habit, rest[1:])
    roles = Roles(rest)
    return (
        _succession(frame, roles, particle, passive=clause.passive)
        or _new_value(frame, roles)
        or (_beginning(frame, roles) if verb in VERBS["starting"] else None)
        or (_ending(frame, roles, passive=clause.passive) if stops else None)
    )


def _succession(frame: Frame, roles: Roles, particle: str, *, passive: bool) -> Frame | None:
    """One thing or person takes another's place."""
    verb, thing = frame.verb, roles[""]
    if (verb, particle) == ("take", "over") and (role := roles["as"] or thing):
        topic = roles.besides("", "as", "from")
        return replace(frame, subject=role, relation="be", value=frame.subject, former=roles["from"], topic=topic)
    if verb == "hand" and thing and roles["to"]:
        return replace(frame, subject=thing, relation="own by", value=roles["to"], former=frame.subject)
    if verb not in VERBS["swapping"]:
        return None
    if thing and [word.low for word in roles["in"][:2]] in (["favour", "of"], ["favor", "of"]):
        return replace(frame, relation=BECOME, value=roles["in"][2:], former=thing)
    joint = roles.first_of("with", "by") if verb == "replace" else roles.first_of("for", "with")
    if joint and (thing or passive):
        former = thing or frame.subject
        subject = frame.subject if thing and len(frame.subject) < 3 else ()
        return replace(
            frame, subject=subject, relation=BECOME, value=roles[joint], former=former, topic=roles.besides("", joint)
        )
    if verb in ("replace", "succeed", "overtake") and thing and not is_self(frame.subject):
        return replace(
            frame,
            subject=roles["as"],
            relation=BECOME,
            value=frame.subject,
            former=thing,
            topic=roles.besides("", "as"),
        )
    return None


def _new_value(frame: Frame, roles: Roles) -> Frame | None:
    """Reads "standup moved to 10", "I changed my editor to Helix" and "she became a manager"."""
    verb = frame.verb
    target = roles.first_of("to", "into", "onto", "as") or ("" if verb in ("become", "turn", "go", "rename") else None)
    if (
        target is None
        or not roles[target]
        or verb in VERBS["starting"]
        or (verb in VERBS["stopping"] and verb != "drop")
    ):
        return None
    thing, kind = roles[""] if target else [], kind_of(roles[target])
    if verb not in VERBS["changing"] or verb in VERBS["changing_a_measure"]:
        # "I went to Paris" and "I pushed to main" change nothing.
        is_an_outing = verb == "go" and is_self(frame.subject) and bool(target)
        if is_an_outing or not (kind in MEASURED or roles["from"] or (kind in KINDS and (thing or not target))):
            return None
    if thing and any(letter.isdigit() for word in frame.subject for letter in word.text):
        return None  # "Ticket 4471 bumped the limit to 5" is a record of what that ticket did.
    if thing and thing[0].low in ("his", "her", "their", "its") and frame.subject:
        thing = [*frame.subject, thing[0]._replace(text="'s", low="'s"), *thing[1:]]
    # In "switched jobs to…" the object only names the attribute.
    is_a_label = len(thing) == 1 and tag(thing[0]) == "NNS" and verb in ("switch", "change")
    subject = frame.subject if is_a_label or not thing else thing
    former = roles["from"] or frame.former or (subject if verb in ("rename", "rebrand") else ())
    topic = roles.besides("", "from", target) + ([Phrase("", thing)] if is_a_label else [])
    return replace(frame, subject=subject, relation=BECOME, value=roles[target], former=former, topic=topic)


def _beginning(frame: Frame, roles: Roles) -> Frame | None:
    thing = roles[""]
    if (employer := roles["at"] or roles["with"]) and (_is_a_job(thing) or (frame.verb == "start" and not thing)):
        return replace(frame, relation="work at", value=employer)
    if frame.verb == "join" and thing:
        return replace(frame, relation="work at" if roles["as"] else "join", value=thing)
    return None


def _ending(frame: Frame, roles: Roles, *, passive: bool) -> Frame | None:
    verb, thing = frame.verb, roles[""]
    if passive and verb in VERBS["abolishing"]:
        return replace(frame, subject=(), relation=END, value=frame.subject, negated=True) if frame.subject else None
    ended = roles["at"] if _is_a_job(thing) else thing or roles["from"] or roles["with"] or roles["on"]
    if not ended or (verb in ("leave", "resign", "break") and not is_name(bare(ended)[0])):
        return None
    if verb == "leave" and kind_of(roles["for"]) == "name":
        return replace(frame, relation="join", value=roles["for"], former=ended)
    # "I left Ada at the station" ends nothing.
    if verb in ("leave", "drop", "stop") and roles.besides("") and not _is_a_job(thing):
        return None
    return replace(
        frame, relation=END, value=ended, negated=True, topic=roles.besides("", "at", "from", "with", "on", "to")
    )


def _is_a_job(words: Words) -> bool:
    return bool(words) and words[-1].low in ("job", "role", "position")
