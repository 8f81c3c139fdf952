"""Frames for clauses that tell of a change: what holds after it, and what held before."""

from dataclasses import replace

from hmr.language.words import Word, Words, is_name, tag
from hmr.understanding.clauses import Clause
from hmr.understanding.frames import BECOME, END, PARTICLES, Frame, Phrase, phrases, state_frame
from hmr.understanding.grammar import KINDS, VERBS, lemma
from hmr.understanding.subjects import is_self
from hmr.understanding.values import MEASURED, bare, kind_of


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
