"""The library's one public class."""

import threading
from collections.abc import Generator, Iterable
from contextlib import ExitStack
from functools import partial
from typing import Self

from hmr import inputs, records
from hmr.extraction.language_model import LanguageModel
from hmr.extraction.protocols import Extractor
from hmr.extraction.rule_extractor import RuleExtractor
from hmr.extraction.rule_judge import RuleJudge
from hmr.facts import lookup
from hmr.index import snapshot
from hmr.index.embedding import Embedding, stored_fingerprint
from hmr.index.search_index import SearchIndex
from hmr.jobs import Runner
from hmr.models.choice import choose_embedder
from hmr.models.embedder import Embedder
from hmr.models.network import READER
from hmr.models.on_demand import OnDemand
from hmr.operations import (
    activity,
    browse,
    consolidate,
    edit,
    erase,
    export,
    forget,
    preview,
    projects,
    review,
    save,
    sync,
    tasks,
)
from hmr.operations.answer import Answerer
from hmr.operations.backup import Backups
from hmr.operations.bulk import BulkEditor
from hmr.operations.embed import Indexer
from hmr.operations.extract_queued import QueuedExtraction
from hmr.operations.hooks import Hooks
from hmr.operations.imports import Importer
from hmr.operations.judge import Judging
from hmr.operations.mentions import Mentions
from hmr.operations.pipeline import Pipeline
from hmr.operations.recall import Searcher
from hmr.operations.reindex import Reindexer
from hmr.operations.status import Monitor
from hmr.operations.supersede import Comparer
from hmr.operations.undo import UndoLog
from hmr.operations.watch import Watcher
from hmr.search import briefing, listing
from hmr.settings import Settings
from hmr.store import imports, memories, synced
from hmr.store.connections import Connections
from hmr.store.folder import INDEX, SNAPSHOT, open_folder
from hmr.store.queues import Queue
from hmr.times import Clock
from hmr.transaction import Reader, Writer, last_change


class MemoryStore:
    """A store, opened for this process alone. Safe to share between threads.

    The embedder loads in the background. Until it has, saves work and recall uses keywords.
    """

    def __init__(self, settings: Settings | None = None, *, embedder: Embedder | None = None) -> None:
        self.settings = settings = settings or Settings()
        embedder = embedder or choose_embedder(settings)
        with ExitStack() as stack:
            self._assemble(stack.enter_context(open_folder(settings)), embedder, stack)
            self._open = stack.pop_all()

    def _assemble(self, connections: Connections, embedder: Embedder, stack: ExitStack) -> None:
        """Hands each part what it uses, and starts the background jobs."""
        settings, db = self.settings, connections.searcher
        self._jobs = jobs = Runner()
        with db.explained():
            stored = stored_fingerprint(db)
            saved = snapshot.take(connections.writer, settings.storage_path / SNAPSHOT)
            index = SearchIndex(db, settings.storage_path / INDEX, stored.dimension if stored else 1, saved)
            self._index = index
            self._reader = reader = Reader(connections, index, Clock(last_change(db, index)))
        self._writer = writer = Writer(connections, index, reader, jobs.wake)
        self._embedding = embedding = Embedding(
            embedder, stored, index.has_vectors, partial(jobs.wake, "embed"), jobs.give_way
        )
        reranker = OnDemand("reranker", settings.rerank_model, settings.cache_path, partial(jobs.wake, "reranker"))
        model = LanguageModel(settings) if settings.llm_url else None
        rules = RuleExtractor()
        extractors: dict[Queue, Extractor] = {"rules": rules, "model": model} if model else {"rules": rules}

        comparer = Comparer(index, embedding, rules, RuleJudge())
        self._pipeline = Pipeline(writer, index, embedding, extractors, comparer, jobs.give_way, judged=settings.judge)
        self._indexer = indexer = Indexer(reader, writer, index, embedding, jobs)
        self._judging = judging = Judging(settings, reader, writer, index, embedding, indexer, comparer, jobs)
        mentions = Mentions(writer, partial(jobs.wake, "mentions"))
        self._searcher = Searcher(reader, index, embedding, reranker, mentions, judging, jobs)
        wake = partial(jobs.wake, "reader")
        spans = OnDemand("reader", READER, settings.cache_path, wake, judging.is_fetched) if settings.reader else None
        self._answerer = answerer = Answerer(reader, index.catalog, self._searcher, spans, model, jobs)
        self._hooks = Hooks(reader, index, self._searcher, self._pipeline, self._brief)
        self._undos = UndoLog(writer)
        self._bulk = BulkEditor(reader, writer, index.catalog, self._pipeline, self._undos, jobs.give_way)
        self._reindexer = Reindexer(writer, indexer, embedding, jobs.give_way)
        self._backups = Backups(connections, reader, writer, index, settings.backups)
        queued = QueuedExtraction(reader, self._pipeline, index, embedding, indexer, jobs)
        self._syncing = threading.Lock()
        self._watcher = watcher = Watcher(self, settings.storage_path, partial(jobs.wake, "watch"))
        self._monitor = Monitor(
            connections,
            reader,
            index,
            embedding,
            jobs,
            indexer,
            self._reindexer,
            queued,
            reranker,
            judging,
            answerer,
            watcher,
        )

        stack.callback(writer.close)
        stack.callback(jobs.stop)
        stack.callback(watcher.stop)
        jobs.start(
            {
                "embed": indexer.step,
                "graph": index.tend_graph,
                "rules": queued.rules_step,
                "reranker": reranker.step,
                "pieces": partial(sync.read_old_pieces, reader, self._pipeline, jobs),
                "watch": watcher.step,
                "mentions": mentions.write,
                "backups": self._backups.step,
                "expiry": partial(erase.expire_captured, reader, writer),
                "log": writer.tend_log,
                **({"model": queued.model_step} if model else {}),
                **({"judge": judging.step} if settings.judge else {}),
                **({"reader": spans.step} if spans else {}),
            }
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._open.close()

    def wait_for_embedder(self) -> None:
        """Returns once the embedder has loaded, or raises why it cannot."""
        self._indexer.connect()

    def health(self) -> records.Health:
        """Whether the store is ready, and the remedy if it is not."""
        return self._monitor.health()

    def status(self) -> records.Report:
        """Counts, disk use, fingerprint, index, encryption and background work."""
        return self._monitor.report()

    def reindex(self) -> records.Reindexed:
        """Embed everything again with the present embedder."""
        self._reindexer.run()
        health = self.health()
        return records.Reindexed(
            memory_count=health.total_memories,
            embedding_provider=health.embedding_provider,
            message=f"The index was rebuilt with {health.embedding_model}.",
        )

    def ingest(self, request: inputs.Ingest | str) -> records.Saved:
        """Save a memory. It is on disk, and can be recalled, when this returns."""
        with self._jobs.serving():
            return save.save(self._pipeline, inputs.Ingest.of(request))

    def ingest_batch(self, request: inputs.IngestBatch) -> records.SavedBatch:
        """Save several memories, all or nothing."""
        with self._jobs.serving():
            results = save.save_batch(self._pipeline, request.items)
        warnings = dict.fromkeys(warning for result in results for warning in result.warnings)
        return records.SavedBatch(results=results, warnings=[*request.notices(), *warnings])

    def recall(self, request: inputs.Recall | str) -> records.Recalled:
        """Find the memories that hold at the time asked about, best first."""
        return self._searcher.find(inputs.Recall.of(request)).reply

    def query(self, request: inputs.Recall | str) -> records.Answer:
        """Answer a question with exact quotes, or with None when memory doesn't hold an answer."""
        return self._answerer.answer(inputs.Recall.of(request))

    def context(self, request: inputs.Context) -> records.Briefing:
        """A briefing for the start of a conversation."""
        text, rows = self._brief(request)
        return records.Briefing(text=text, memory_ids=[row.id for row in rows], warnings=request.notices())

    def _brief(self, request: inputs.Context) -> briefing.Brief:
        with self._jobs.serving(), self._reader.view(inputs.Viewpoint(project=request.project)) as timeline:
            return briefing.brief(self._index, self._embedding, timeline, request)

    def memories(self, request: inputs.ListMemories) -> records.Page:
        """List memories, newest first."""
        with self._reader.view(request) as timeline:
            return browse.page(self._index.catalog, timeline, request)

    def activity(self, request: inputs.FindActivity) -> records.Activity:
        """What was saved and replaced lately, newest first."""
        with self._reader.view() as timeline:
            return activity.page(self._index.catalog, timeline, request)

    def labels(self, request: inputs.Viewpoint) -> records.Labels:
        """The projects, namespaces and tiers in use, most used first."""
        with self._reader.view(request) as timeline:
            return listing.labels(self._index.catalog, timeline, request)

    def get(self, memory_id: str) -> records.Memory:
        """Read one memory whole."""
        with self._reader.snapshot() as timeline:
            return timeline.memory(memories.find(timeline.db, memory_id))

    def history(self, memory_id: str) -> records.Versions:
        """Every version of a memory, oldest first."""
        with self._reader.snapshot() as timeline:
            return records.Versions(versions=timeline.versions(memories.find(timeline.db, memory_id)))

    def links(self, memory_id: str) -> records.Links:
        """A memory's successor, those that it replaced, and its restatements."""
        with self._reader.snapshot() as timeline:
            return browse.links(timeline, memories.find(timeline.db, memory_id).key)

    def edit(self, memory_id: str, request: inputs.Patch) -> records.Edited:
        """Change the fields named, keeping the earlier version."""
        with self._jobs.serving():
            return edit.edit(self._reader, self._pipeline, memory_id, request)

    def restore(self, memory_id: str) -> records.Ruled:
        """Rule that a memory is still true: undo its supersession, and take off any mark."""
        return edit.restore(self._writer, self._undos, memory_id)

    def replace(self, memory_id: str, request: inputs.Replace) -> records.Ruled:
        """Retire a memory in favour of another that is already stored."""
        return edit.replace(self._writer, self._undos, memory_id, request)

    def delete(self, memory_id: str) -> records.Deleted:
        """Erase a memory, its versions and its facts for good."""
        return erase.erase(self._writer, memory_id)

    def forget(self, request: inputs.Forget) -> records.Forgotten:
        """Count what matches the filters. With `confirm`, erase it for good."""
        return forget.forget(self._reader, self._writer, self._jobs.give_way, request)

    def bulk(self, request: inputs.Bulk) -> records.BulkDone:
        """Count some memories. With `confirm`, forget, archive, pin or move them."""
        return self._bulk.run(request)

    def undo(self, request: inputs.UndoChange) -> records.Undone:
        """Take back the change whose reply had this `undo_id`."""
        return self._undos.undo(request)

    def save_fact(self, request: inputs.SaveFact) -> records.SavedFact:
        """Give a slot a value, closing the period of the one before."""
        with self._jobs.serving():
            return save.save_fact(self._pipeline, request)

    def facts(self, request: inputs.FindFacts) -> records.Facts:
        """The facts that hold at the time asked about."""
        with self._reader.snapshot(request) as timeline:
            return records.Facts(facts=lookup.holding(timeline, request), warnings=request.notices())

    def fact_history(self, request: inputs.FactHistory) -> records.Facts:
        """Every period of one slot, in order."""
        with self._reader.snapshot(request) as timeline:
            return records.Facts(facts=lookup.history(timeline, request), warnings=request.notices())

    def timelines(self, request: inputs.FindTimelines) -> records.Timelines:
        """Each slot's values over time, the latest to change first."""
        with self._reader.snapshot(request) as timeline:
            return lookup.timelines(timeline, request)

    def changes(self, request: inputs.FindChanges) -> records.Changes:
        """What began, ended or was replaced between two times."""
        with self._reader.snapshot() as timeline:
            return lookup.changes(timeline, request)

    def questions(self, request: inputs.FindQuestions) -> records.Questions:
        """The open questions, oldest first. With a limit, the newest that many."""
        return review.open_questions(self._reader, request)

    def review(self, request: inputs.FindDoubts) -> records.Doubts:
        """The open questions, then the judge's likely changes, each with its two memories."""
        return review.page(self._reader, request)

    def settle(self, question_id: str, request: inputs.Settle) -> records.Settled:
        """Carry out the user's answer to a question."""
        return review.settle(self._writer, self._undos, question_id, request)

    def consolidate(self, request: inputs.Consolidate) -> records.Consolidated:
        """Promote, archive, and ask about near-repeats. Or, with `judge`, look for outdated notes."""
        if request.judge:
            return consolidate.judge_stored(self._writer, self._judging, request)
        return consolidate.consolidate(self._reader, self._writer, self._index, request)

    def undo_consolidation(self, request: inputs.Undo) -> records.Consolidated:
        """Take back a consolidation, by default the last."""
        return consolidate.undo(self._writer, request)

    def save_state(self, request: inputs.SaveState) -> records.SavedState:
        """Save a paused task. Its id, or the goal of an open task, continues that task."""
        return tasks.save(self._writer, request)

    def restore_state(self, request: inputs.RestoreState) -> records.Restored | records.NothingRestored:
        """The task to resume. Reading it doesn't use it up."""
        return tasks.restore(self._reader, request)

    def states(self, request: inputs.ListStates) -> records.States:
        """List or search the tasks, newest first."""
        return tasks.page(self._reader, request)

    def state_history(self, runtime_id: str) -> records.States:
        """Every state that a task was saved in, oldest first."""
        return tasks.history(self._reader, runtime_id)

    def finish_state(self, runtime_id: str) -> records.State:
        """Close a task, so that it is no longer offered."""
        return tasks.finish(self._writer, runtime_id)

    def delete_state(self, runtime_id: str) -> records.DeletedState:
        """Erase a task and its earlier states for good."""
        return tasks.erase(self._writer, runtime_id)

    def projects(self) -> records.Projects:
        """The projects, largest first, with their repositories."""
        with self._reader.snapshot() as timeline:
            return records.Projects(projects=list(projects.listed(timeline.db).values()))

    def identify_project(self, request: inputs.Repository) -> records.Identified:
        """The project of a git repository. A new one claims its folder's name, if that is free."""
        return projects.identify(self._reader, self._writer, request)

    def rename_project(self, request: inputs.RenameProject) -> records.Project:
        """Give a project another name, with all its history."""
        return projects.rename(self._writer, request)

    def merge_projects(self, request: inputs.MergeProjects) -> records.Project:
        """Move a project's memories, tasks and repositories into another."""
        return projects.merge(self._writer, request)

    def switch_hooks(self, request: inputs.SwitchHooks) -> records.Project:
        """Stop or start the hooks in a project's repositories."""
        return projects.switch_hooks(self._writer, request)

    def hook(self, request: inputs.HookEvent) -> records.Briefing:
        """What to tell an agent at a conversation's start, at a prompt or at a turn's end."""
        return self._hooks.answer(request)

    def preview(self, request: inputs.FindPreview) -> records.Preview:
        """What the hooks would tell an agent at the start, or at a prompt. It changes nothing."""
        return preview.preview(self._reader, self._hooks, request)

    def export(self, request: inputs.Export) -> Generator[bytes, None, None]:
        """The whole store, as it stands now, in chunks."""
        return export.export(self._reader, self._writer, self._jobs.give_way, request.format)

    def import_lines(self, chunks: Iterable[bytes], request: inputs.Import) -> records.Imported:
        """Bring in JSON Lines: an export, or one memory a line. An open binary file will do for `chunks`."""
        return Importer(self._reader, self._pipeline, request).run(chunks)

    def known_files(self) -> records.KnownFiles:
        """The files that imports have read, and how each stood then."""
        with self._reader.snapshot() as timeline:
            return records.KnownFiles(files=synced.known(timeline.db))

    def sync_files(self, request: inputs.Sync) -> records.Synced:
        """Make the store follow these notes: add what is new, replace what was edited, and end what is gone."""
        with self._syncing:
            return sync.Syncer(self._reader, self._pipeline, request).sync()

    def imports(self) -> records.Imports:
        """The imports that can be taken back, newest first, and the watched paths."""
        with self._reader.snapshot() as timeline:
            return records.Imports(imports=imports.newest(timeline.db), watched=self._watcher.listed())

    def undo_import(self, request: inputs.UndoImport) -> records.UndoneImport:
        """Erase what an import brought in, by default the last, unless the user has since made it their own."""
        with self._syncing:
            return forget.undo_import(self._reader, self._pipeline, request)

    def backup(self, request: inputs.TakeBackup | None = None) -> records.Backup:
        """Write a consistent copy, under the store's key, into its folder of backups."""
        return self._backups.take(alone=bool(request and request.replace_all))
