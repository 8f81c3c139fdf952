"""Replies about imports, erasure, backups and the state of the store."""

from datetime import datetime
from typing import Literal

from hmr.records.memories import Record, Related, Warned, when_set


class LineError(Record):
    line: int
    detail: str


class Imported(Warned):
    import_id: str | None
    dry_run: bool
    imported: dict[str, int]
    skipped: int
    failed: int
    errors: list[LineError]


class KnownFile(Record):
    path: str | None
    stamp: str | None
    intact: bool
    pieces: int


class KnownFiles(Record):
    files: dict[str, KnownFile]
    """By a digest of the path."""


class PieceChange(Record):
    change: Literal["added", "changed", "ended", "kept"]
    path: str
    content: str


class Synced(Imported):
    """An error's `line` counts the pieces of all the files, from 1."""

    changes: dict[str, int]
    samples: list[PieceChange]
    renamed: dict[str, str]
    """For a file that has taken over the pieces of a missing one, that one's path."""


class Watched(Record):
    path: str
    project: str | None
    synced_at: datetime | None
    problem: str | None


class ImportRun(Record):
    id: str
    label: str | None
    started_at: datetime
    finished: bool
    memories: int
    states: int
    changed: int = 0
    ended: int = 0


class Imports(Record):
    imports: list[ImportRun]
    watched: list[Watched] = []


class UndoneImport(Warned):
    import_id: str
    memories: int
    states: int
    restored: int = 0


class Forgotten(Warned):
    erased: bool
    memories: int
    states: int
    checkouts: int
    """The paths and remotes by which a project was known. They go with the whole project."""
    spared: int
    """The immutable memories that match too."""
    samples: list[Related]


class Backup(Warned):
    path: str
    bytes: int
    encrypted: bool


class Progress(Record):
    done: int
    total: int


HealthCode = Literal["damaged", "index_mismatch", "model_unavailable"]


class Health(Record):
    status: Literal["starting", "ok", "degraded"]
    version: str
    embedding_provider: str
    embedding_model: str
    total_memories: int
    synced: bool
    warning: str | None = when_set()
    code: HealthCode | None = when_set()
    reindex: Progress | None = when_set()


class Reindexed(Warned):
    reindexed: bool = True
    memory_count: int
    embedding_provider: str
    message: str


class SetAside(Record):
    """Background work that failed and will be tried again: for one memory, or without `memory_id` the whole job."""

    job: str
    memory_id: str | None
    problem: str
    attempts: int
    retry_at: datetime


class ModelStatus(Record):
    state: Literal["loading", "ready", "unavailable", "off"]
    detail: str


class Report(Health):
    pid: int
    storage_path: str
    counts: dict[str, int]
    disk_bytes: int
    fingerprint: dict[str, str | int] | None
    index: dict[str, int]
    encryption: dict[str, str | bool | None]
    background: dict[str, int]
    backups: list[str]
    set_aside: list[SetAside] = []
    judge: ModelStatus | None = None
    reader: ModelStatus | None = None
    advice: str | None = when_set()
