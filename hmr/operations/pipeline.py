"""Gets a memory ready to store. This is the slow part of a write, so it happens outside the store's lock."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from hmr.index.embedding import Embedded, Embedding
from hmr.index.splitting import split
from hmr.index.vectors import encode
from hmr.inputs import Described, Ingest, Patch, StatedFact
from hmr.models.embedder import Floats
from hmr.store import passages
from hmr.store.memories import MemoryRow
from hmr.text.masking import Masker
from hmr.text.names import new_id
from hmr.times import FOREVER, to_moment
from hmr.workspace import Workspace

# A caller waits for this many passages at most. Keywords find the rest until their vectors follow.
PASSAGES_PER_MEMORY = 16
PASSAGES_PER_CALL = 2000

_TIMES = {"occurred_at", "valid_from", "valid_to"}
_NOT_FREE_TEXT = {"memory_type", "tier", *_TIMES}


@dataclass
class Draft:
    row: MemoryRow
    warnings: list[str]
    pieces: list[passages.Passage] = field(init=False)
    embedded: Embedded | None = None

    def __post_init__(self) -> None:
        self.pieces = split(self.row)

    def first_vector(self, embedding: Embedding) -> Floats | None:
        return self.embedded.vectors[0] if self.embedded and embedding.fits(self.embedded) else None


def _columns(request: Described, names: Sequence[str], masker: Masker) -> dict[str, Any]:
    """These fields of a request as a row holds them, with secrets masked."""
    given = {name: getattr(request, name) for name in names}
    texts = {name: value for name, value in given.items() if value and name not in _NOT_FREE_TEXT}
    found: dict[str, Any] = given | dict(zip(texts, masker.mask(list(texts.values())), strict=True))
    for name in found.keys() & _TIMES:
        found[name] = found[name] and to_moment(found[name])
    if "tags" in found:
        found["tags"] = json.dumps(list(dict.fromkeys(tag for tag in found["tags"] if tag.strip())))
    if "metadata" in found:
        found["metadata"] = json.dumps(found["metadata"])
    if "memory_type" in found:
        found["type"] = found.pop("memory_type")
    return found


def masked(request: Ingest | Patch, names: Sequence[str], masker: Masker) -> tuple[dict[str, Any], list[StatedFact]]:
    """The request's columns and its facts, masked together: either can show that the other holds a secret."""
    for fact in request.facts:
        masker.learn(fact.value, fact.key, fact.namespace)
    fields = _columns(request, names, masker)
    facts = []
    for fact in request.facts:
        safe = masker.mask(fact.model_dump(include={"subject", "namespace", "key", "value", "quote"}))
        if fact.quote and fact.quote in (request.content or "") and safe["quote"] not in fields["content"]:
            safe["quote"] = None  # It cut through a secret.
        facts.append(fact.model_copy(update=safe))
    return fields, facts


def draft_of(request: Ingest, now: int) -> tuple[Draft, Ingest]:
    """Also returns the request with its facts masked."""
    masker = Masker()
    fields, facts = masked(request, [*Described.model_fields, "content"], masker)
    row = MemoryRow(
        key=0, id=new_id("mem"), archived=False, follows_facts=bool(facts), recorded_at=now, known_from=now, **fields
    )
    draft = Draft(timed(row, request, now), request.notices() + masker.warnings)
    return draft, request.model_copy(update={"facts": facts})


def timed(row: MemoryRow, request: Ingest, now: int) -> MemoryRow:
    occurred_at = row.occurred_at if request.occurred_at else now
    return row._replace(
        recorded_at=now,
        known_from=now,
        occurred_at=occurred_at,
        valid_from=row.valid_from if request.valid_from else occurred_at,
        valid_to=row.valid_to if request.valid_to else FOREVER,
    )


def is_found_otherwise(old: MemoryRow, new: MemoryRow) -> bool:
    """Whether a new version needs passages of its own."""
    return old.differs(new, ("content", "title", "summary", "tags", "namespace", "occurred_at"))


def embed(embedding: Embedding, drafts: Sequence[Draft], *, hurry: bool = True) -> None:
    share = min(PASSAGES_PER_MEMORY, max(1, PASSAGES_PER_CALL // max(len(drafts), 1)))
    texts = [[passages.text_to_embed(draft.row, *piece[:2]) for piece in draft.pieces[:share]] for draft in drafts]
    if embedded := embedding.documents([text for own in texts for text in own], hurry=hurry):
        at = 0
        for draft, own in zip(drafts, texts, strict=True):
            draft.embedded = embedded._replace(vectors=embedded.vectors[at : at + len(own)])
            at += len(own)


def store_passages(workspace: Workspace, draft: Draft, row: MemoryRow) -> None:
    embedding = workspace.embedding
    keys = passages.add(workspace.db, row, draft.pieces)
    codes = encode(draft.embedded.vectors) if draft.embedded and embedding.fits(draft.embedded) else []
    passages.put_vectors(workspace.db, "vectors", zip(keys, codes, strict=False))
    if len(codes) < len(keys):
        embedding.worker.wake()
    if embedding.mismatch:
        draft.warnings.append(f"Saved, but recall is blocked. {embedding.mismatch_warning}")
    elif not codes:
        draft.warnings.append("Saved. The embedder is not ready, so only keywords find this until it is.")
