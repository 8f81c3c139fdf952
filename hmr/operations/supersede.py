"""Sets what a memory states against what is known: `compare` before the transaction, and `apply` inside it."""

import json
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from hmr import __version__
from hmr.extraction.protocols import Extraction, Extractor, Judge, Note, Verdict
from hmr.extraction.statements import Statement, attribute_for, of_claim
from hmr.extraction.vocabulary import ATTRIBUTES, scope_of
from hmr.facts.ledger import Ledger, new_claim
from hmr.facts.periods import value_of
from hmr.facts.timeline import Timeline
from hmr.index.catalog import Keys, Mask, best
from hmr.index.embedding import Embedding
from hmr.index.search_index import SearchIndex
from hmr.index.vectors import NearestSearch, similarity
from hmr.models.network import Floats
from hmr.store import claims, memories, questions, queues
from hmr.store.claims import Claim, Link
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.text.names import fold
from hmr.text.words import terms
from hmr.times import DAY, FOREVER, local_day, start_of

# "I moved last month" is news, and beats what was said three weeks ago. "I moved in 2015" is history.
NEWS = 120 * DAY
NEIGHBOURS = 5
UNRELATED = 0.3
_SETS = ("scope", "value_terms", "topic", "former")
_ATTRIBUTES = {attribute.key: attribute for attribute in ATTRIBUTES}


@dataclass
class Said:
    row: MemoryRow
    claim: Claim
    statement: Statement

    @property
    def order(self) -> tuple[int, int]:
        is_news = self.claim.origin == "rules" and 0 < self.row.valid_from - self.claim.valid_from <= NEWS
        return self.row.valid_from if is_news else self.claim.valid_from, self.row.key or FOREVER


class Finding(NamedTuple):
    earlier: Said
    later: Said
    verdict: Verdict


class Comparison(NamedTuple):
    extraction: Extraction
    own: list[Said]
    findings: list[Finding]


class Comparer:
    def __init__(self, index: SearchIndex, embedding: Embedding, extractor: Extractor, judge: Judge[Statement]) -> None:
        self._index, self._embedding, self._extractor, self._judge = index, embedding, extractor, judge

    def compare(
        self,
        timeline: Timeline,
        row: MemoryRow,
        named: list[Claim],
        extraction: Extraction,
        vector: Floats | None,
        just_read: Collection[int] = (),
    ) -> Comparison | None:
        """None when there is nothing to store. A memory that is not stored yet has the key 0."""
        db = timeline.db
        if not (row.trusted and (named or extraction.statements)):
            return None
        if named:
            # A named fact meets others in its slot. Only extracted ones, and one attribute's other keys, are elsewhere.
            with_extracted = claims.any_extracted(db)
            stated = [each for each in named if with_extracted or attribute_for(each.name, each.namespace)]
            own = [Said(row, claim, of_claim(claim)) for claim in stated if claim.state == "accepted"]
        else:
            statements = [_as_the_user(timeline, each) for each in extraction.statements]
            own = [Said(row, _claim_for(timeline, row, each), each) for each in statements]
        near = self._neighbours(db, row, vector, own) if own else set()
        # One that is still unread will meet this one in its own turn.
        near -= {row.key} | queues.among(db, "rules", near).difference(just_read)
        others = [said for key in sorted(near) for said in self._said_in(db, key, all_named=not named)]
        pairs = [sorted(pair, key=lambda each: each.order) for pair in product(others, own) if _can_meet(*pair)]
        verdicts = self._judge.judge([(earlier.statement, later.statement) for earlier, later in pairs])
        findings = [
            Finding(pair[0], pair[1], verdict) for pair, verdict in zip(pairs, verdicts, strict=True) if verdict
        ]
        findings.sort(key=lambda finding: finding.later.order)
        return Comparison(extraction, own, findings) if findings or not named else None

    def nearest(self, vector: Floats, allowed: Mask, count: int, floor: float = UNRELATED) -> Keys:
        """Passages at least `floor` alike, nearest first. Hold the index's lock."""
        vectors, stored = self._index.vectors, self._embedding.stored
        keys = NearestSearch(vectors, vector).nearest(allowed, count)
        alike = similarity(vectors.cosines(vector, keys), stored.floor if stored else 0)
        return np.asarray(keys[np.argsort(-alike)][: np.count_nonzero(alike >= floor)])

    def peers(self, row: MemoryRow) -> Mask:
        """The passages that a memory can replace: it supersedes nothing outside its project. Hold the index's lock."""
        catalog = self._index.catalog
        allowed = catalog["trusted"] & catalog["listed"] & (catalog["memory"] != row.key)
        return np.asarray(
            allowed & (catalog.labelled("project", row.project) if row.project else catalog["project"] == 0)
        )

    def _neighbours(self, db: Database, row: MemoryRow, vector: Floats | None, own: list[Said]) -> set[int]:
        """The memories that it could contradict: by its rarest words, its slots and its meaning."""
        index = self._index
        found: set[int] = set()
        with index.lock:
            catalog, allowed = index.catalog, self.peers(row)
            for said in own[:NEIGHBOURS]:
                rarity = np.zeros(catalog.size, np.float32)
                for term in said.statement.scope | said.statement.former | said.statement.value_terms:
                    keys = index.keywords.postings(term).keys
                    rarity[keys] += 1 / np.log(len(keys) + 2)
                matched = np.flatnonzero(allowed & (rarity > 0))
                newest_of_the_best = best(matched, rarity[matched] + matched / catalog.size / 1000, NEIGHBOURS)
                found.update(catalog["memory"][newest_of_the_best].tolist())
                found.update(
                    claims.memories_stating_alike(db, said.claim._replace(kind=said.statement.kind), NEIGHBOURS)
                )
                found.update(other.memory for other in _latest_of_the_same_attribute(db, said.claim, said.statement))
            if vector is not None:
                found.update(catalog["memory"][self.nearest(vector, allowed, NEIGHBOURS)].tolist())
        return found

    def _said_in(self, db: Database, key: int, *, all_named: bool) -> Iterator[Said]:
        stated = [claim for claim in claims.of_memory(db, key) if claim.state == "accepted"]
        if stated := [
            each for each in stated if all_named or each.origin == "rules" or attribute_for(each.name, each.namespace)
        ]:
            row = memories.get(db, key)
            statements = self._statements_of(db, row) if any(claim.origin == "rules" for claim in stated) else []
            for claim in stated:
                sources = (each for each in statements if claim.origin == "rules" and is_source_of(each, claim))
                yield Said(row, claim, next(sources, None) or of_claim(claim))

    def _statements_of(self, db: Database, row: MemoryRow) -> list[Statement]:
        """From the store's cache if it has them: each new statement meets a dozen old ones."""
        if cached := memories.cached_statements(db, row.key, _stamp(row)):
            return [_unpacked(fields) for fields in json.loads(cached)]
        return self._extractor.extract(note_of(row)).statements


def note_of(row: MemoryRow) -> Note:
    return Note(row.content, row.speaker, local_day(row.occurred_at), row.context)


def says_only_its_facts(row: MemoryRow, extraction: Extraction) -> bool:
    """An old event stays true as an event, so it doesn't fade with the state that it began."""
    return extraction.complete and all(row.valid_from - _start(row, each) <= NEWS for each in extraction.statements)


def apply(ledger: Ledger, row: MemoryRow, comparison: Comparison) -> list[int]:
    """`row` is the memory as it has been stored. Returns the memories that it may have superseded."""
    _, own, findings = comparison
    named = {(each.slot, value_of(each)): each for each in claims.of_memory(ledger.db, row.key)}
    timeline = ledger.timeline()
    for said in own:
        said.row = row
        stored = named.get((said.claim.slot, value_of(said.claim)))
        said.claim = stored or _claim_for(timeline, row, said.statement)
    findings = [each for each in findings if each.earlier.claim.state == each.later.claim.state == "accepted"]
    if not named:
        _align(ledger, row, findings)
    sure = [
        each for each in findings if not ledger.is_overruled(each.later.claim, each.later.row, each.earlier.row.key)
    ]
    unseated = [] if named else _store(ledger, row, comparison, sure)
    unseated += [finding.earlier.row.key for finding in sure if _replace(ledger, finding)]
    return [key for key in dict.fromkeys(unseated) if key != row.key]


def _as_the_user(timeline: Timeline, statement: Statement) -> Statement:
    """What is said of the user by name is said of the user."""
    if statement.subject == "user" or timeline.subject(statement.subject) != "user":
        return statement
    return replace(statement, subject="user", scope=statement.scope - scope_of(statement.subject))


def _can_meet(one: Said, other: Said) -> bool:
    if "rules" in (one.claim.origin, other.claim.origin):
        return True
    single = not (one.claim.many or other.claim.many)
    return single and one.claim.slot != other.claim.slot and one.statement.attribute == other.statement.attribute


def _claim_for(timeline: Timeline, row: MemoryRow, statement: Statement) -> Claim:
    """It goes in the slot where named facts about the same thing already are."""
    claim = in_own_slot(timeline.as_of, row, statement)._replace(
        origin="rules",
        kind=statement.kind,
        many=not statement.single,
        valid_from=_start(row, statement),
        start=statement.span[0],
        quote=row.content[slice(*statement.span)],
    )
    if statement.single and (latest := next(_latest_of_the_same_attribute(timeline.db, claim, statement), None)):
        claim = _moved_beside(claim, latest)._replace(many=timeline.takes_many(latest.slot))
        said, known = set(terms(claim.value)), set(terms(latest.value))
        if said < known or (known < said and not statement.changed):
            claim = claim._replace(many=True)  # "Leeds" and "Leeds, England" are both true.
    return claim


def in_own_slot(now: int, row: MemoryRow, statement: Statement) -> Claim:
    namespace = statement.attribute.namespace if statement.attribute else row.namespace
    return new_claim(now, row, statement.subject, namespace, statement.key, statement.value)


def _start(row: MemoryRow, statement: Statement) -> int:
    """The date that the sentence gives, unless the caller gave one."""
    if statement.since and row.valid_from == row.occurred_at:
        start = start_of(statement.since.start.toordinal())
        return start if start < row.valid_to else row.valid_from
    return row.valid_from


def _moved_beside(claim: Claim, other: Claim) -> Claim:
    return claim._replace(
        slot=other.slot, subject=other.subject, namespace=other.namespace, name=other.name, many=False
    )


def is_source_of(statement: Statement, claim: Claim) -> bool:
    return statement.span[0] == claim.start and statement.value.casefold() in claim.value.casefold()


def _latest_of_the_same_attribute(db: Database, claim: Claim, statement: Statement) -> Iterator[Claim]:
    """In each slot that has it."""
    attribute = statement.attribute
    names = {fold(name) for name in attribute.nouns} if attribute else {fold(statement.key)}
    for slot in claims.slots_named(db, claim.subject, names, claim.project):
        latest = claims.latest_in(db, slot)
        if latest and (slot == claim.slot or (attribute and of_claim(latest).attribute == attribute)):
            yield latest


def _align(ledger: Ledger, row: MemoryRow, findings: list[Finding]) -> None:
    """Puts each change in the slot of what it changes, and after it."""
    for earlier, later, _ in findings:
        new, other = (later, earlier) if later.row is row else (earlier, later)
        if not (other.claim.many or new.statement.single or new.statement.negated or other.statement.negated):
            # "I switched to email" names no attribute, so it joins the history of the one that it changes.
            new.claim = _moved_beside(new.claim, other.claim)
        if later.claim.valid_from <= earlier.claim.valid_from < later.row.valid_from:
            _start_when_said(ledger, later, stored=later.row is not row)


def _store(ledger: Ledger, row: MemoryRow, comparison: Comparison, sure: list[Finding]) -> list[int]:
    """Add the extracted claims. Returns the memories whose claims they closed by sharing a slot."""
    memories.set_follows_facts(ledger.db, row.key, says_only_its_facts(row, comparison.extraction))
    waits = any(
        later.row is row and earlier.row.guarded and not _share_a_slot(earlier, later) for earlier, later, _ in sure
    )
    closed: list[Claim] = []
    if packed := [_packed(said.statement) for said in comparison.own]:
        memories.cache_statements(ledger.db, row.key, _stamp(row), json.dumps(packed, default=sorted))
    for said in comparison.own:
        if waits:
            ledger.add(said.claim._replace(state="pending"))
        else:
            closed += ledger.admit(ledger.within_rulings(said.claim, row))
    return [claim.memory for claim in closed]


def _start_when_said(ledger: Ledger, said: Said, *, stored: bool) -> None:
    said.claim = said.claim._replace(valid_from=said.row.valid_from)
    if stored:
        for claim in claims.of_memory(ledger.db, said.row.key):
            if claim.id == said.claim.id:
                ledger.revise(claim, valid_from=said.row.valid_from)


def _share_a_slot(earlier: Said, later: Said) -> bool:
    return earlier.claim.slot == later.claim.slot and not later.claim.many


def _replace(ledger: Ledger, finding: Finding) -> bool:
    earlier, later, verdict = finding
    if _share_a_slot(earlier, later):
        return False
    at = max(later.claim.valid_from, earlier.claim.valid_from)
    for period in ledger.slot(earlier.claim.slot).periods_of(earlier.claim):
        if at < period.valid_to:
            # Every earlier telling of the same value ends with it.
            for claim in period.claims:
                if claim.valid_from <= at and claim.memory != later.row.key:
                    _link(ledger, claim, later.row, at, claims.citing(verdict.reason, later.claim, claim))
            return True
    return False


def _link(ledger: Ledger, claim: Claim, new: MemoryRow, at: int, reason: str) -> None:
    guarded = memories.get(ledger.db, claim.memory).guarded
    ledger.add(Link(0, claim.memory, new.key, at, guarded, reason, claim.id))
    if guarded and not any(each.old == claim.memory for each in questions.about(ledger.db, [new.key])):
        questions.add(ledger.db, "guarded", claim.memory, new.key, None, ledger.now)


def _stamp(row: MemoryRow) -> str:
    """An edit, another time zone or another release's rules may read a memory otherwise."""
    return f"{__version__} {row.known_from} {local_day(row.occurred_at)} {zlib.crc32(row.content.encode())}"


def _packed(statement: Statement) -> dict[str, Any]:
    """Without its date, which its claim has."""
    fields = vars(statement) | {"since": None, "attribute": statement.attribute and statement.attribute.key}
    return {name: value for name, value in fields.items() if value or isinstance(value, str)}


def _unpacked(fields: dict[str, Any]) -> Statement:
    fields |= {name: frozenset(fields.get(name, ())) for name in _SETS}
    fields |= {"kind": fields.get("kind"), "span": tuple(fields["span"])}
    fields["attribute"] = _ATTRIBUTES.get(fields.get("attribute", ""))
    return Statement(**fields)
