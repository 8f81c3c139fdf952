"""What an import did, summed over its requests, with secrets masked."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from hmr.importers.reader import Line
from hmr.records import Imported, Synced
from hmr.text.context import context_of, in_context
from hmr.text.masking import Masker
from hmr.text.names import opening

SAMPLES = 5
SAMPLE_LENGTH = 200
# A file can hold a million bad records. Only the first are listed; the rest are counted.
MOST_LISTED = 100


class Report:
    def __init__(self, *, dry_run: bool) -> None:
        self.dry_run = dry_run
        self.import_id: str | None = None
        self.files_left_out = self.skipped = self.failed = 0
        self.formats: Counter[str] = Counter()
        self.imported = Counter(memories=0, states=0, history=0)
        self.changes = Counter(added=0, changed=0, ended=0, kept=0)
        self.left_out: Counter[str] = Counter()
        self.projects: dict[str, str] = {}
        """Each project that lines went to, and why. An empty name is no project."""
        self.renamed: dict[str, str] = {}
        self.errors: list[dict[str, str]] = []
        self.warnings: list[str] = []
        self.samples: list[dict[str, Any]] = []
        self.changed_pieces: list[dict[str, str]] = []

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "samples" or self.dry_run}

    def add(self, reply: Imported, lines: Sequence[Line]) -> None:
        self.import_id = reply.import_id or self.import_id
        self.skipped += reply.skipped
        self.imported.update(reply.imported)
        for error in reply.errors:
            self.fail(lines[error.line - 1].place, error.detail)
        self.failed += reply.failed - len(reply.errors)
        for warning in reply.warnings:
            self.warn(warning)
        if isinstance(reply, Synced):
            self.changes.update(reply.changes)
            self.renamed |= reply.renamed
            self.changed_pieces += [each.model_dump() for each in reply.samples][
                : MOST_LISTED - len(self.changed_pieces)
            ]
        else:
            self.changes["added"] += reply.imported["memories"]
        if self.dry_run:
            refused = {error.line for error in reply.errors}
            self._sample([line for number, line in enumerate(lines, 1) if number not in refused])

    def fail(self, place: str, detail: str) -> None:
        self.failed += 1
        if len(self.errors) < MOST_LISTED:
            self.errors.append(Masker().mask({"place": place, "detail": detail}))

    def warn(self, text: str) -> None:
        if len(self.warnings) < MOST_LISTED and (masked := Masker().mask(text)) not in self.warnings:
            self.warnings.append(masked)

    def _sample(self, lines: list[Line]) -> None:
        spoken = [line for line in lines if line.fields.get("content") or line.fields.get("goal")]
        for line in spoken[: SAMPLES - len(self.samples)]:
            # Masked whole and cut afterwards, so that half a secret never shows.
            fields = Masker().mask(line.fields)
            text = opening(str(fields.get("content") or fields.get("goal")), SAMPLE_LENGTH)
            context = context_of(fields["source"], fields["title"]) if line.is_piece else None
            sample = {"place": Masker().mask(line.place), "content": in_context(context, text)}
            self.samples.append(sample | {name: fields.get(name) for name in ("occurred_at", "speaker", "source")})
