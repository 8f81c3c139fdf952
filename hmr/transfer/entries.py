"""Gets one line of an import ready to write. This is the slow part, so it happens outside the store's lock."""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from pydantic import BaseModel

from hmr.errors import BadInput
from hmr.facts.ledger import Ledger
from hmr.inputs import Ingest
from hmr.parsing import json_object
from hmr.store import imports, states
from hmr.text.masking import Masker
from hmr.times import DAY, FOREVER, moment_or
from hmr.transfer import lines, restoring
from hmr.understanding.backlog import Backlog
from hmr.workspace import Workspace
from hmr.writing import drafts, saving
from hmr.writing.drafts import Draft

_CLOCKED = ("recorded_at", "known_from", "known_to")
# A fact's quote is left out: it has to match its memory, which is masked.
_FREE_TEXT = (
    *("content", "title", "summary", "tags", "metadata", "namespace", "project", "source", "speaker", "session"),
    *("subject", "key", "value", "reason", "goal", "plan", "context"),
)


class Entry(NamedTuple):
    counts_as: str
    write: Callable[[Ledger, int], bool]
    """Takes the import's key, and returns whether anything was added."""
    draft: Draft | None = None
    known_from: int | None = None


class Entries:
    def __init__(self, workspace: Workspace, backlog: Backlog, *, dry_run: bool) -> None:
        self._workspace, self._backlog, self._dry_run = workspace, backlog, dry_run
        self._seen_in_dry_run: set[bytes] = set()
        self.warnings: list[str] = []
        self.queued: list[int] = []
        """The memories written so far that wait to be read for facts."""

    def parse(self, text: str) -> BaseModel:
        fields = json_object(text, "line")
        if "record" in fields:  # A plain memory is masked as any save is.
            fields |= self._masked(fields)
        return lines.read_line(fields)

    def prepare(self, line: Any) -> Entry | None:
        """None for what is here already. Finding that out now saves embedding it."""
        self._check_clock(line)
        db = self._workspace.db
        if isinstance(line, lines.Note):
            return self._note(line)
        if isinstance(line, lines.StateLine):
            digest = _digest("state", line, set(lines.StateLine.model_fields))
            with db.reading():
                known = self._has(digest) or states.exists(db, line.runtime_id)
            return None if known else Entry("states", partial(_write_state, line, digest))
        if isinstance(line, lines.Version):
            with db.reading():
                if restoring.has(db, line):
                    return None
            draft, kind = Draft(line.row(), []), "history" if line.version > 1 else "memories"
            return Entry(kind, partial(restoring.version, self._workspace, line, draft), draft, line.known_from)
        return Entry("history", partial(restoring.history, line))

    def _note(self, line: lines.Note) -> Entry | None:
        draft, request = drafts.draft_of(line, self._workspace.clock.now())
        draft.row = draft.row._replace(archived=line.archived)
        self.warnings += draft.warnings
        digest = _digest(draft.row.digest.hex(), request, {"occurred_at", "valid_from", "valid_to", "facts"})
        with self._workspace.db.reading():
            known = self._has(digest) or saving.is_repeat(self._workspace, draft, request)
        return None if known else Entry("memories", partial(self._write_note, draft, request, digest), draft)

    def _write_note(self, draft: Draft, request: Ingest, digest: bytes, ledger: Ledger, run: int) -> bool:
        if imports.has(ledger.db, digest):
            return False
        outcome = saving.save_one(self._workspace, ledger, draft, request, again=False)
        if outcome.created:
            imports.note(ledger.db, run, "memory", outcome.key, digest)
            if not draft.row.archived:
                self._backlog.add(outcome.key, has_facts=bool(request.facts))
                self.queued.append(outcome.key)
        return outcome.created

    def _masked(self, fields: dict[str, Any]) -> dict[str, Any]:
        masker, texts = Masker(), {name: fields[name] for name in _FREE_TEXT if name in fields}
        if fields.get("origin") == "named" and all(isinstance(texts.get(name), str) for name in ("key", "value")):
            masker.learn(texts["value"], texts["key"])
        safe = dict(zip(texts, masker.mask(list(texts.values())), strict=True))
        self.warnings += masker.warnings
        return safe

    def _has(self, digest: bytes) -> bool:
        seen = digest in self._seen_in_dry_run
        if self._dry_run:
            self._seen_in_dry_run.add(digest)
        return seen or imports.has(self._workspace.db, digest)

    def _check_clock(self, line: BaseModel) -> None:
        """Whatever this store learns next must come after what it takes over."""
        clock = self._workspace.clock
        moments = [getattr(line, name, 0) for name in _CLOCKED] if isinstance(line, lines.Line) else []
        moments += [moment_or(line.saved_at, 0)] if isinstance(line, lines.StateLine) else []
        latest = max((moment for moment in moments if moment < FOREVER), default=0)
        if latest > clock.now() + DAY:
            raise BadInput("It was recorded in the future. Check this machine's clock.")
        if not self._dry_run:
            clock.reach(latest)


def _write_state(line: lines.StateLine, digest: bytes, ledger: Ledger, run: int) -> bool:
    if imports.has(ledger.db, digest) or states.exists(ledger.db, line.runtime_id):
        return False
    ledger.tick()
    key = states.add(ledger.db, line, moment_or(line.saved_at, ledger.now), line.runtime_id)
    imports.note(ledger.db, run, "state", key, digest)
    return True


def _digest(words: str, request: BaseModel, names: set[str]) -> bytes:
    """Of what the line itself says, so it stays equal after the memory has been edited or superseded."""
    said = request.model_dump(mode="json", include=names, exclude_defaults=True)
    return hashlib.sha256(json.dumps([words, said], sort_keys=True).encode()).digest()[:16]
