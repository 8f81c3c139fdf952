"""Decides by rules whether a later statement replaces an earlier one. Doubtful cases are the trained judge's."""

from collections.abc import Sequence

from hmr.extraction.frames import BECOME, END
from hmr.extraction.protocols import Verdict
from hmr.extraction.statements import Statement
from hmr.extraction.vocabulary import KIND_GROUPS, KINDS, MEASURED, NOUNS, VERBS, scope_of
from hmr.store import reasons

_WHEN = ("day", "time", "date")


class RuleJudge:
    def judge(self, pairs: Sequence[tuple[Statement, Statement]]) -> list[Verdict | None]:
        return [_verdict(old, new) for old, new in pairs]


def _verdict(old: Statement, new: Statement) -> Verdict | None:
    """None when nothing in the words sets them against each other."""
    if new.adding:
        return None
    if _names_as_former(old, new):
        return Verdict("replaces", reasons.FORMER)
    if _takes_charge(old, new):
        return Verdict("replaces", reasons.IN_CHARGE)
    if old.negated != new.negated:
        sure, reason = _denial(old, new), reasons.OPPOSITE
    elif old.negated or _about_different_things(old, new) or _same_value(old, new):
        return None
    else:
        sure = _attribute_rivalry(old, new) if old.attribute or new.attribute else _rivalry(old, new)
        reason = reasons.RIVAL
    return Verdict("replaces", reason) if sure and (new.changed or not (old.one_of_several or old.adding)) else None


def _about_different_things(old: Statement, new: Statement) -> bool:
    """Each names something that the other doesn't, or they are about different people."""
    if not (old.scope <= new.scope or new.scope <= old.scope):
        return True
    subjects = old.scope - old.topic, new.scope - new.topic
    of_people = (old.personal and new.personal) or not all(subjects)
    return old.scope != new.scope and subjects[0] != subjects[1] and of_people


def _names_as_former(old: Statement, new: Statement) -> bool:
    if not new.former or old.negated or _same_value(old, new):
        return False
    if new.former == old.scope and new.scope and new.scope <= old.value_terms | scope_of(old.relation):
        return True  # "Ada handed billing to Bo", after "Ada owns billing".
    if not (new.former <= old.value_terms or old.value_terms <= new.former) or old.relation in VERBS["surviving"]:
        return False
    if new.key == "name" or (new.relation == BECOME and not new.scope and not old.personal and not old.attribute):
        return True
    if new.attribute and old.attribute != new.attribute and not old.relation.startswith("be"):
        return False
    purposes_clash = old.topic and new.topic and not old.topic & new.topic
    share_a_thing = bool(old.scope & new.scope) and not purposes_clash and not old.personal
    return share_a_thing or not _about_different_things(old, new)


def _takes_charge(old: Statement, new: Statement) -> bool:
    """As in "Raj now owns billing", after "Lena owns billing"."""
    alike = (old.relation, old.value_terms, old.topic) == (new.relation, new.value_terms, new.topic)
    of_one_thing = alike and old.relation in VERBS["in_charge"] and old.definite and not (old.negated or new.negated)
    return of_one_thing and new.changed and old.scope != new.scope


def _denial(old: Statement, new: Statement) -> bool:
    denial, claim = (new, old) if new.negated else (old, new)
    within = denial.scope <= claim.scope and not _about_different_things(denial, claim)
    if denial.relation == END:
        if not denial.scope and scope_of(denial.value) == claim.scope != frozenset() and not claim.personal:
            return new.negated  # The thing itself is gone.
        ended = scope_of(denial.value)
        covers = bool(ended) and ended <= claim.value_terms | claim.scope and claim.relation not in VERBS["surviving"]
        return covers and within and new.negated
    # "No coffee" denies "black coffee every morning". "No coffee after six" doesn't deny "coffee".
    if _same_verb(denial, claim) and denial.scope | denial.value_terms == claim.scope | claim.value_terms:
        return True
    if not within:
        return False
    if denial.relation == "do":
        covers = denial.value_terms <= scope_of(claim.relation) | claim.value_terms
    else:
        alike = _same_relation(denial, claim) or (claim.relation in ("be", BECOME) and denial.relation == "use")
        covers = alike and denial.value_terms <= claim.value_terms
    # "I drink decaf" may be the exception to "I don't drink coffee".
    exact = old.scope == new.scope and old.value_terms == new.value_terms
    return covers and (new.negated or new.changed or exact)


def _attribute_rivalry(old: Statement, new: Statement) -> bool:
    if old.scope != new.scope:
        return False
    if old.attribute == new.attribute:
        return new.single and (old.single or new.changed)
    key = next(each.attribute.key for each in (old, new) if each.attribute)
    relations = {old.relation, new.relation}
    if key == "job_title" and new.changed and relations <= {"be", BECOME, "work as"} and not (old.kind or new.kind):
        return new.attribute is not None or bool(old.value_terms & new.value_terms)
    return False


def _rivalry(old: Statement, new: Statement) -> bool:
    """Two values for what may be one attribute."""
    same_relation, same_scope = _same_relation(old, new), old.scope == new.scope
    if same_scope and old.single and new.single and old.key == new.key:
        return True
    if _differ_only_in_number(old, new) and same_scope and old.scope and old.kind not in _WHEN:
        return same_relation or new.relation == BECOME
    is_a_school = old.relation in ("go to", "attend") and old.kind == new.kind == "name"
    if is_a_school and same_scope and old.scope and new.changed:
        return same_relation or new.relation == BECOME
    if _accumulates(old) or _accumulates(new):
        exclusive_kind = old.kind in KINDS and old.kind == new.kind and old.kind not in KIND_GROUPS["side_by_side"]
        return exclusive_kind and same_relation and same_scope and new.changed and old.relation == "want"
    related = same_relation or BECOME in (old.relation, new.relation) or old.single or new.single
    if _same_kind(old, new) and (related or (new.changed and old.kind != "name")):
        if not new.changed:
            return same_scope and _plain_rivalry(old, new)
        if same_scope and old.relation == "work on" and str(old.kind) in KIND_GROUPS["side_by_side"]:
            return False
        if same_scope:
            return old.kind != "name" or (_takes_one(old) and (same_relation or bool(old.scope)))
        return _only_names_it_more_fully(old, new)
    if new.changed and same_scope and _takes_one(old) and (same_relation or (new.relation == BECOME and old.scope)):
        if old.kind and new.kind and "name" not in (old.kind, new.kind):
            return False
        exclusive = same_relation and old.relation in VERBS["exclusive"] and not old.relation.startswith(("be", "live"))
        return old.single or exclusive or bool(old.value_terms & new.value_terms) or bool(same_relation and old.topic)
    return False


def _only_names_it_more_fully(old: Statement, new: Statement) -> bool:
    """As "ticket 4471" does "4471". A longer scope may also be a narrower purpose."""
    if new.scope and new.scope < old.scope:
        return old.kind != "name" or old.relation in VERBS["exclusive"]
    return bool(old.scope) and not new.topic - old.scope and old.kind in KINDS


def _plain_rivalry(old: Statement, new: Statement) -> bool:
    """The same words but for the value, and nothing says that it changed."""
    kind, relation = old.kind or "", old.relation
    exclusive = relation in VERBS["exclusive"]
    if " ".join(sorted(each.value.casefold() for each in (old, new))) in KIND_GROUPS["compatible"]:
        return False
    if (old.single and new.single) or kind in KIND_GROUPS["exclusive"]:
        return True
    if kind in MEASURED or _differ_only_in_number(old, new):
        # A person can go to the gym on Mondays and on Thursdays.
        return not (new.personal and kind in _WHEN) or relation in VERBS["once_a_day"]
    if kind in NOUNS["exclusive_heads"]:
        return exclusive
    if kind in KINDS:
        if relation in ("prefer", "be") or (relation == "use" and new.topic) or (exclusive and not new.personal):
            return True
        return not (new.personal or kind in KIND_GROUPS["side_by_side"])
    if exclusive or (relation in ("use", "prefer") and new.topic):
        return exclusive and not (new.personal and relation.startswith("be"))
    return False


def _same_value(old: Statement, new: Statement) -> bool:
    """One may only say more: "Leeds" and "Leeds, England"."""
    if _numbers(old) and _numbers(new) and _numbers(old) != _numbers(new):
        return False
    return new.value_terms <= old.value_terms or (old.value_terms < new.value_terms and not new.changed)


def _same_relation(old: Statement, new: Statement) -> bool:
    if old.relation == new.relation or (old.attribute and old.attribute == new.attribute):
        return True
    directed = any(each.relation.split()[-1] in ("after", "before", "from", "to") for each in (old, new))
    return _same_verb(old, new) and not directed and (old.kind in MEASURED or old.kind in KINDS)


def _same_verb(old: Statement, new: Statement) -> bool:
    return old.relation.split()[0] == new.relation.split()[0]


def _same_kind(old: Statement, new: Statement) -> bool:
    kinds = {old.kind, new.kind}
    if len(kinds) == 1:
        return old.kind is not None
    # "Moved to 10" leaves the unit to be understood.
    return new.changed and (
        ("number" in kinds and kinds <= MEASURED - {"day", "email", "url"}) or kinds == {"day", "date"}
    )


def _differ_only_in_number(old: Statement, new: Statement) -> bool:
    return bool(_numbers(old) and _numbers(new)) and old.value_terms - _numbers(old) == new.value_terms - _numbers(new)


def _numbers(statement: Statement) -> frozenset[str]:
    return frozenset(term for term in statement.value_terms if term[0].isdigit() or term in NOUNS["counts"])


def _accumulates(statement: Statement) -> bool:
    sends_somewhere = statement.relation == "go to" and not statement.personal
    return statement.relation in VERBS["accumulating"] and not sends_somewhere


def _takes_one(statement: Statement) -> bool:
    return statement.single or statement.relation in VERBS["replaceable"] or statement.relation in VERBS["exclusive"]
