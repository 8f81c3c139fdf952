"""A typed client for a running daemon, with the same methods as `MemoryStore`."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from hmr import inputs, records
from hmr.connection import Connection

Reply = TypeVar("Reply", bound=records.Record)


class Client:
    """The address and the token default to `HMR_HOST`, `HMR_PORT` and `HMR_TOKEN`."""

    def __init__(self, url: str | None = None, *, token: str | None = None, timeout: float | None = None) -> None:
        self._connection = Connection(url, token, timeout)

    def health(self) -> records.Health:
        return self._call(records.Health, "GET /health")

    def status(self) -> records.Report:
        return self._call(records.Report, "GET /status")

    def reindex(self) -> records.Reindexed:
        return self._call(records.Reindexed, "POST /reindex")

    def ingest(self, request: inputs.Ingest | str) -> records.Saved:
        return self._call(records.Saved, "POST /ingest", inputs.Ingest.of(request))

    def ingest_batch(self, request: inputs.IngestBatch) -> records.SavedBatch:
        return self._call(records.SavedBatch, "POST /ingest_batch", request)

    def recall(self, request: inputs.Recall | str) -> records.Recalled:
        return self._call(records.Recalled, "POST /recall", inputs.Recall.of(request))

    def query(self, request: inputs.Recall | str) -> records.Answer:
        return self._call(records.Answer, "POST /query", inputs.Recall.of(request))

    def context(self, request: inputs.Context) -> records.Briefing:
        return self._call(records.Briefing, "GET /context", request)

    def memories(self, request: inputs.ListMemories) -> records.Page:
        return self._call(records.Page, "GET /memories", request)

    def get(self, memory_id: str) -> records.Memory:
        return self._call(records.Memory, "GET /memories/{id}", None, memory_id)

    def history(self, memory_id: str) -> records.Versions:
        return self._call(records.Versions, "GET /memories/{id}/history", None, memory_id)

    def edit(self, memory_id: str, request: inputs.Patch) -> records.Edited:
        return self._call(records.Edited, "PATCH /memories/{id}", request, memory_id)

    def restore(self, memory_id: str) -> records.Ruled:
        return self._call(records.Ruled, "POST /memories/{id}/restore", None, memory_id)

    def replace(self, memory_id: str, request: inputs.Replace) -> records.Ruled:
        return self._call(records.Ruled, "POST /memories/{id}/replace", request, memory_id)

    def delete(self, memory_id: str) -> records.Deleted:
        return self._call(records.Deleted, "DELETE /memories/{id}", None, memory_id)

    def save_fact(self, request: inputs.SaveFact) -> records.SavedFact:
        return self._call(records.SavedFact, "POST /facts", request)

    def facts(self, request: inputs.FindFacts) -> records.Facts:
        return self._call(records.Facts, "GET /facts", request)

    def fact_history(self, request: inputs.FactHistory) -> records.Facts:
        return self._call(records.Facts, "GET /facts/history", request)

    def changes(self, request: inputs.FindChanges) -> records.Changes:
        return self._call(records.Changes, "GET /changes", request)

    def questions(self, request: inputs.FindQuestions) -> records.Questions:
        return self._call(records.Questions, "GET /questions", request)

    def settle(self, question_id: str, request: inputs.Settle) -> records.Settled:
        return self._call(records.Settled, "POST /questions/{id}", request, question_id)

    def consolidate(self, request: inputs.Consolidate) -> records.Consolidated:
        return self._call(records.Consolidated, "POST /consolidate", request)

    def undo_consolidation(self, request: inputs.Undo) -> records.Consolidated:
        return self._call(records.Consolidated, "POST /consolidate/undo", request)

    def save_state(self, request: inputs.SaveState) -> records.SavedState:
        return self._call(records.SavedState, "POST /save_state", request)

    def restore_state(self, request: inputs.RestoreState) -> records.Restored | records.NothingRestored:
        reply = self._connection.call("GET", "/restore_state", request.model_dump(mode="json"))
        return records.Restored(**reply) if reply["restored"] else records.NothingRestored()

    def states(self, request: inputs.ListStates) -> records.States:
        return self._call(records.States, "GET /states", request)

    def state_history(self, runtime_id: str) -> records.States:
        return self._call(records.States, "GET /states/{id}/history", None, runtime_id)

    def finish_state(self, runtime_id: str) -> records.State:
        return self._call(records.State, "POST /states/{id}/finish", None, runtime_id)

    def delete_state(self, runtime_id: str) -> records.DeletedState:
        return self._call(records.DeletedState, "DELETE /states/{id}", None, runtime_id)

    def projects(self) -> records.Projects:
        return self._call(records.Projects, "GET /projects")

    def identify_project(self, request: inputs.Repository) -> records.Identified:
        return self._call(records.Identified, "POST /projects/identify", request)

    def rename_project(self, request: inputs.RenameProject) -> records.Project:
        return self._call(records.Project, "POST /projects/rename", request)

    def merge_projects(self, request: inputs.MergeProjects) -> records.Project:
        return self._call(records.Project, "POST /projects/merge", request)

    def switch_hooks(self, request: inputs.SwitchHooks) -> records.Project:
        return self._call(records.Project, "POST /projects/hooks", request)

    def hook(self, request: inputs.HookEvent) -> records.Briefing:
        return self._call(records.Briefing, "POST /hook", request)

    def preview(self, request: inputs.FindPreview) -> records.Preview:
        return self._call(records.Preview, "POST /preview", request)

    def activity(self, request: inputs.FindActivity) -> records.Activity:
        return self._call(records.Activity, "GET /activity", request)

    def review(self, request: inputs.FindDoubts) -> records.Doubts:
        return self._call(records.Doubts, "GET /review", request)

    def links(self, memory_id: str) -> records.Links:
        return self._call(records.Links, "GET /memories/{id}/links", None, memory_id)

    def bulk(self, request: inputs.Bulk) -> records.BulkDone:
        return self._call(records.BulkDone, "POST /bulk", request)

    def undo(self, request: inputs.UndoChange) -> records.Undone:
        return self._call(records.Undone, "POST /undo", request)

    def labels(self, request: inputs.Viewpoint) -> records.Labels:
        return self._call(records.Labels, "GET /labels", request)

    def timelines(self, request: inputs.FindTimelines) -> records.Timelines:
        return self._call(records.Timelines, "GET /timelines", request)

    def export(self, request: inputs.Export) -> Iterator[bytes]:
        return self._connection.download("/export", request.model_dump())

    def import_lines(self, chunks: Iterable[bytes], request: inputs.Import) -> records.Imported:
        return records.Imported(**self._connection.send("/import", request.model_dump(), chunks))

    def known_files(self) -> records.KnownFiles:
        return self._call(records.KnownFiles, "GET /import/files")

    def sync_files(self, request: inputs.Sync) -> records.Synced:
        return self._call(records.Synced, "POST /import/sync", request)

    def imports(self) -> records.Imports:
        return self._call(records.Imports, "GET /imports")

    def undo_import(self, request: inputs.UndoImport) -> records.UndoneImport:
        return self._call(records.UndoneImport, "POST /import/undo", request)

    def forget(self, request: inputs.Forget) -> records.Forgotten:
        return self._call(records.Forgotten, "POST /forget", request)

    def backup(self, request: inputs.TakeBackup | None = None) -> records.Backup:
        return self._call(records.Backup, "POST /backup", request)

    def _call(self, shape: type[Reply], route: str, request: inputs.Input | None = None, id: str = "") -> Reply:
        method, path = route.split()
        fields = request.model_dump(mode="json", exclude_unset=True) if request else None
        return shape.model_validate(self._connection.call(method, path, fields, id))
