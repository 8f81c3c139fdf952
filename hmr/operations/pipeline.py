"""The one road for every write of a memory: a save, a batch, an edit, an import and a model's late result.

1. `draft_of` masks secrets and cuts passages, then come `extract` and `embed`. Nothing is locked.
2. `transaction` takes the writer's turn, compares the draft with what is known, and only then begins.
3. `store` writes the passages, and `understand` applies the comparison or queues the memory for `read_late`.
4. `queue_for_judge` leaves it for operations/judge.py, which applies its verdicts in transactions of their own.
"""

import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from hmr.errors import TextRefused
from hmr.extraction.protocols import Extraction, Extractor, Note
from hmr.facts import named_facts
from hmr.facts.ledger import Ledger, require_order
from hmr.facts.named_facts import Cited
from hmr.facts.timeline import Timeline
from hmr.index.embedding import Embedded, Embedding
from hmr.index.search_index import SearchIndex
from hmr.index.vectors import encode
from hmr.inputs import Described, Ingest, Patch, StatedFact
from hmr.operations import supersede
from hmr.operations.supersede import Comparer, Comparison, note_of
from hmr.records import Related
from hmr.store import claims, memories, passages, queues
from hmr.store.claims import Claim
from hmr.store.memories import CAPTURED, MemoryRow
from hmr.store.queues import Queue
from hmr.text.context import in_context
from hmr.text.dates import find_dates
from hmr.text.masking import Masker
from hmr.text.names import new_id, opening
from hmr.text.sentences import passage_spans
from hmr.text.words import is_english, terms, word_list
from hmr.times import FOREVER, local_day, to_datetime, to_moment
from hmr.transaction import Writer

# A caller waits for this many passages at most. Keywords find the rest until their vectors follow.
PASSAGES_PER_MEMORY = 16
PASSAGES_PER_CALL = 2000
MOST_RELATED = 3
RELATED_CHARS = 240
# A sentence that trips the rules must not cost the memory. It is queued, and the job that meets it reports it.
RULE_FAULTS = (LookupError, ValueError, ArithmeticError)

_TIMES = {"occurred_at", "valid_from", "valid_to"}
_NOT_FREE_TEXT = {"memory_type", "tier", *_TIMES}
_FIRST_PERSON = word_list("first_person")


@dataclass
class Draft:
    row: MemoryRow
    request: Ingest | None = None
    """None for a version of a memory that has its times already."""
    cited: list[Cited] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    pieces: list[passages.Passage] = field(default_factory=list)
    embedded: Embedded | None = None
    extraction: Extraction | None = None
    comparison: Comparison | None = None
    compared: bool = False
    bulk: bool = False
    """It came with many others, so it is judged behind everything else."""
    always_new: bool = False
    """Its caller has looked for repeats."""

    def as_said(self, timeline: Timeline) -> tuple[MemoryRow, list[Claim]]:
        """Its row and its named facts, if it were saved at the timeline's `as_of`."""
        if not (request := self.request):
            return self.row, []
        row = _timed(self.row, request, timeline.as_of)
        stated = [named_facts.claim_for(timeline, row, cited) for cited in self.cited]
        if stated and not request.valid_from:
            row = row._replace(valid_from=min(claim.valid_from for claim in stated))
        if stated and not request.valid_to:
            row = row._replace(valid_to=max(claim.valid_to for claim in stated))
        require_order(row.valid_from, row.valid_to)
        return row, stated


class Pipeline:
    """`extractors` has the rules, and the language model if there is one."""

    def __init__(
        self,
        writer: Writer,
        index: SearchIndex,
        embedding: Embedding,
        extractors: Mapping[Queue, Extractor],
        comparer: Comparer,
        give_way: Callable[[], None],
        *,
        judged: bool,
    ) -> None:
        self._judged = judged
        self.writer, self._index, self._embedding = writer, index, embedding
        self.extractors, self._comparer, self.give_way = extractors, comparer, give_way

    def extract(self, draft: Draft) -> None:
        """A memory with named facts says what its caller says it does."""
        with suppress(*RULE_FAULTS):
            readable = draft.row.trusted and not (draft.cited or draft.row.is_captured)
            draft.extraction = (
                self.extractors["rules"].extract(note_of(draft.row)) if readable else Extraction(complete=False)
            )

    def embed(self, drafts: Sequence[Draft], *, hurry: bool = True) -> None:
        share = min(PASSAGES_PER_MEMORY, max(1, PASSAGES_PER_CALL // max(len(drafts), 1)))
        texts = [[passages.text_to_embed(draft.row, *piece[:2]) for piece in draft.pieces[:share]] for draft in drafts]
        try:
            embedded = self._embedding.documents([text for own in texts for text in own], hurry=hurry)
        except TextRefused:
            return  # The background job finds out which text it was.
        at = 0
        for draft, own in zip(drafts, texts, strict=True):
            draft.embedded = embedded and embedded._replace(vectors=embedded.vectors[at : at + len(own)])
            at += len(own)

    @contextmanager
    def transaction(self, draft: Draft) -> Iterator[Ledger]:
        """For one draft. Several in one transaction can meet each other only after it, in `read_late`."""
        with self.writer.turn() as timeline:
            if draft.extraction:
                embedded = draft.embedded
                vector = embedded.vectors[0] if embedded and self._embedding.fits(embedded) else None
                with suppress(*RULE_FAULTS):
                    draft.comparison = self._comparer.compare(
                        timeline, *draft.as_said(timeline), draft.extraction, vector
                    )
                    draft.compared = True
            with self.writer.transaction() as ledger:
                yield ledger

    def store(self, ledger: Ledger, draft: Draft, row: MemoryRow) -> None:
        embedding = self._embedding
        keys = passages.add(ledger.db, row, draft.pieces)
        ledger.touched.add(row.key)
        codes = encode(draft.embedded.vectors) if draft.embedded and embedding.fits(draft.embedded) else []
        passages.put_vectors(ledger.db, "vectors", zip(keys, codes, strict=False))
        if len(codes) < len(keys):
            ledger.jobs_to_wake.add("embed")
        if embedding.mismatch:
            draft.warnings.append(f"Saved, but recall is blocked. {embedding.mismatch_warning}")
        elif not codes:
            draft.warnings.append("Saved. The embedder is not ready, so only keywords find this until it is.")

    def understand(self, ledger: Ledger, draft: Draft, key: int) -> list[int]:
        """Returns the memories that it may have superseded."""
        if "model" in self.extractors and not (draft.cited or draft.row.is_captured):
            ledger.enqueue("model", key)
        if draft.compared and not draft.comparison:
            return []
        if draft.comparison:
            with suppress(*RULE_FAULTS), ledger.savepoint():
                return supersede.apply(ledger, memories.get(ledger.db, key), draft.comparison)
        ledger.enqueue("rules", key)
        return []

    def queue_for_judge(self, ledger: Ledger, draft: Draft, key: int) -> None:
        if self._judged and is_judged(draft.row):
            ledger.enqueue("judge_bulk" if draft.bulk else "judge", key)

    def related(self, timeline: Timeline, draft: Draft, row: MemoryRow) -> list[Related]:
        """The nearest memories that still hold, for the caller to judge."""
        if not (row.trusted and draft.embedded and self._embedding.fits(draft.embedded)):
            return []
        catalog, now = self._index.catalog, timeline.as_of
        with self._index.lock:
            holding = self._comparer.peers(row) & (catalog["known_to"] > now) & (now < catalog["holds_to"])
            holding &= ~catalog.tagged(CAPTURED)
            nearest = self._comparer.nearest(draft.embedded.vectors[0], holding, 3 * MOST_RELATED)
            rows = map(timeline.row, dict.fromkeys(catalog["memory"][nearest].tolist()))
        return [
            glimpse(each)
            for each in islice((each for each in rows if timeline.standing(each).status == "current"), MOST_RELATED)
        ]

    def read_late(self, queue: Queue, extracted: Mapping[int, tuple[Note, Extraction]]) -> dict[int, list[int]]:
        """Takes memories off a queue, with what was extracted from them. Returns what each may have superseded.

        One that was edited meanwhile stays queued. Those with nothing to store share the next one's commit.
        """
        waiting, unseated = deque(extracted.items()), {}
        while waiting:
            self.give_way()
            with self.writer.turn() as timeline:
                db, done, comparison = timeline.db, [], None
                while waiting and not comparison:
                    key, (note, extraction) = waiting.popleft()
                    if queues.among(db, queue, [key]) and note_of(row := memories.get(db, key)) == note:
                        done.append(key)
                        comparison = self._compare_late(timeline, queue, row, extraction, done)
                with self.writer.transaction() as ledger:
                    for key in done:
                        queues.remove(db, queue, key)
                    if comparison and queue == "model":
                        named_facts.add_missing(ledger, row, _cited(row, comparison.extraction))
                    elif comparison:
                        unseated[row.key] = supersede.apply(ledger, row, comparison)
        return unseated

    def _compare_late(
        self, timeline: Timeline, queue: Queue, row: MemoryRow, extraction: Extraction, just_read: list[int]
    ) -> Comparison | None:
        if queue == "model":  # Its facts meet others in their slots, as named ones do.
            return Comparison(extraction, [], []) if row.trusted and extraction.statements else None
        named = claims.of_memory(timeline.db, row.key)
        return self._comparer.compare(timeline, row, named, extraction, self._index.first_vector(row.key), just_read)


def glimpse(row: MemoryRow) -> Related:
    content = in_context(row.context, opening(row.content, RELATED_CHARS))
    return Related(id=row.id, content=content, occurred_at=to_datetime(row.occurred_at))


def is_judged(row: MemoryRow) -> bool:
    """An old turn of a conversation is history, whatever was said later. The judge reads only English."""
    return bool(row.trusted) and not (row.is_turn or row.archived) and is_english(row.content[:1000])


def draft_of(request: Ingest, now: int, *, corrects: bool = False) -> Draft:
    masker = Masker()
    fields, facts = masked(request, [*Described.model_fields, "content"], masker)
    row = MemoryRow(
        key=0, id=new_id("mem"), archived=False, follows_facts=bool(facts), recorded_at=now, known_from=now, **fields
    )
    row = _timed(row, request, now)
    cited = named_facts.cite_all(row.content, facts, corrects=corrects) if facts else []
    safe = request.model_copy(update={"facts": facts})
    return Draft(row, safe, cited, request.notices() + masker.warnings, split(row))


def masked(request: Ingest | Patch, names: Sequence[str], masker: Masker) -> tuple[dict[str, Any], list[StatedFact]]:
    """The request's columns and its facts, masked together: either can show that the other holds a secret."""
    for fact in request.facts:
        masker.learn(fact.value, fact.key, fact.namespace)
    fields = _columns(request, names, masker)
    facts = []
    for fact in request.facts:
        safe = masker.fields(fact.model_dump(include={"subject", "namespace", "key", "value", "quote"}))
        if fact.quote and fact.quote in (request.content or "") and safe["quote"] not in fields["content"]:
            safe["quote"] = None  # It cut through a secret.
        facts.append(fact.model_copy(update=safe))
    return fields, facts


def split(row: MemoryRow) -> list[passages.Passage]:
    """Each passage is found by its context too, and the first by the memory's labels."""
    context = terms(row.context or "")
    labels = [None if row.context else row.title, row.summary, row.namespace, *json.loads(row.tags)]
    label_terms = terms(" ".join(filter(None, labels)))
    spans = passage_spans(row.content)
    found: list[passages.Passage] = []
    for start, end in spans:
        own = terms(text := row.content[start:end])
        named = dict.fromkeys(mention.days for mention in find_dates(text, local_day(row.occurred_at)))
        days = [day.toordinal() for days in named for day in days] + [0] * 4
        asks, personal = "?" in text or "？" in text, not _FIRST_PERSON.isdisjoint(own) or not is_english(text)
        words = " ".join(own + context + ([] if found else label_terms))
        found.append(
            passages.Passage(
                start, end, len(own), len(spans) == 1, asks, personal, days[0], days[1], days[2], days[3], words
            )
        )
    return found


def is_found_otherwise(old: MemoryRow, new: MemoryRow) -> bool:
    """Whether a new version needs passages of its own."""
    return old.differs(new, ("content", "context", "title", "summary", "tags", "namespace", "occurred_at"))


def _columns(request: Described, names: Sequence[str], masker: Masker) -> dict[str, Any]:
    """These fields of a request as a row holds them, with secrets masked."""
    given = {name: getattr(request, name) for name in names}
    texts = {name: value for name, value in given.items() if value and name not in _NOT_FREE_TEXT}
    found: dict[str, Any] = given | masker.fields(texts)
    for name in found.keys() & _TIMES:
        found[name] = found[name] and to_moment(found[name])
    if "tags" in found:
        found["tags"] = json.dumps(list(dict.fromkeys(tag for tag in found["tags"] if tag.strip())))
    if "metadata" in found:
        found["metadata"] = json.dumps(found["metadata"])
    if "memory_type" in found:
        found["type"] = found.pop("memory_type")
    return found


def _timed(row: MemoryRow, request: Ingest, now: int) -> MemoryRow:
    occurred_at = row.occurred_at if request.occurred_at else now
    return row._replace(
        recorded_at=now,
        known_from=now,
        occurred_at=occurred_at,
        valid_from=row.valid_from if request.valid_from else occurred_at,
        valid_to=row.valid_to if request.valid_to else FOREVER,
    )


def _cited(row: MemoryRow, extraction: Extraction) -> list[Cited]:
    facts = (
        (
            StatedFact(
                subject=each.subject, namespace=each.namespace, key=each.key, value=each.value, many=not each.single
            ),
            each.span,
        )
        for each in extraction.statements
    )
    return [Cited(fact, start, row.content[start:end]) for fact, (start, end) in facts]
