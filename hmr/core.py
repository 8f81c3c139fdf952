"""The library's one public class."""

from collections.abc import Generator, Iterable
from contextlib import ExitStack
from itertools import islice
from typing import Self

from hmr import inputs, records
from hmr.extraction.language_model import LanguageModel
from hmr.facts import answers, lookup
from hmr.index.embedding import Embedding, stored_fingerprint
from hmr.index.search_index import SearchIndex
from hmr.models.choice import choose_embedder
from hmr.models.embedder import Embedder
from hmr.models.on_demand import OnDemand
from hmr.operations import consolidate, edit, erase, export, save
from hmr.operations.answer import Answerer
from hmr.operations.backup import Keeper
from hmr.operations.imports import Importer
from hmr.operations.reindex import Reindexer
from hmr.operations.status import Monitor
from hmr.search import briefing, listing
from hmr.search.searcher import Searcher
from hmr.settings import Settings
from hmr.store import imports, memories, questions, states
from hmr.store.folder import DATABASE, INDEX, open_folder
from hmr.text.masking import Masker
from hmr.understanding.backlog import Backlog
from hmr.workspace import Workspace


class MemoryStore:
    """A store, opened for this process alone. Safe to share between threads.

    The embedder loads in the background. Until it has, saves work and recall uses keywords.
    """

    def __init__(self, settings: Settings | None = None, *, embedder: Embedder | None = None) -> None:
        self.settings = settings = settings or Settings()
        embedder = embedder or choose_embedder(settings)
        with ExitStack() as stack:
            db, key = stack.enter_context(open_folder(settings))
            with db.reading():
                fingerprint = stored_fingerprint(db)
                index = SearchIndex(db, settings.storage_path / INDEX, fingerprint.dimension if fingerprint else 1)
                embedding = Embedding(db, index, embedder)
                self._workspace = Workspace(db, index, embedding)
            self._key, self._pace = key, db.pace
            self._keeper = Keeper(self._workspace, settings, key)
            reranker = OnDemand("reranker", settings.rerank_model, settings.cache_path)
            self._reindexer = Reindexer(db, embedding)
            self._searcher = Searcher(self._workspace, reranker)
            model = LanguageModel(settings) if settings.llm_url else None
            self._answerer = Answerer(self._workspace, self._searcher, model)
            self._backlog = Backlog(self._workspace, model)
            self._monitor = Monitor(
                self._workspace, self._reindexer, reranker, self._backlog, settings.storage_path, key
            )
            for part in (index, embedding, self._keeper):
                part.worker.start()
                stack.callback(part.close)
            self._backlog.start()
            stack.callback(self._backlog.close)
            self._open = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._open.close()

    def wait_for_embedder(self) -> None:
        """Returns once the embedder has loaded, or raises why it cannot."""
        self._workspace.embedding.connect()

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
        with self._pace.serving():
            return save.save(self._workspace, self._backlog, [inputs.Ingest.of(request)])[0]

    def ingest_batch(self, request: inputs.IngestBatch) -> records.SavedBatch:
        """Save several memories, all or nothing."""
        results = save.save(self._workspace, self._backlog, request.items, numbered=True)
        warnings = dict.fromkeys(warning for result in results for warning in result.warnings)
        return records.SavedBatch(results=results, warnings=[*request.notices(), *warnings])

    def recall(self, request: inputs.Recall | str) -> records.Recalled:
        """Find the memories that hold at the time asked about, best first."""
        with self._pace.serving():
            return self._searcher.recall(inputs.Recall.of(request))

    def query(self, request: inputs.Recall | str) -> records.Answer:
        """Answer a question with exact quotes, or with None when memory doesn't hold an answer."""
        with self._pace.serving():
            return self._answerer.answer(inputs.Recall.of(request))

    def context(self, request: inputs.Context) -> records.Briefing:
        """A short briefing for the start of a conversation."""
        with self._workspace.read(inputs.Viewpoint(project=request.project)) as timeline:
            return briefing.brief(self._workspace.index.catalog, timeline, request)

    def memories(self, request: inputs.ListMemories) -> records.Page:
        """List memories, newest first."""
        with self._workspace.read(request) as timeline:
            return listing.page(self._workspace.index.catalog, timeline, request)

    def labels(self, request: inputs.Viewpoint) -> records.Labels:
        """The projects, namespaces and tiers in use, most used first."""
        with self._workspace.read(request) as timeline:
            return listing.labels(self._workspace.index.catalog, timeline, request)

    def get(self, memory_id: str) -> records.Memory:
        """Read one memory whole."""
        with self._workspace.read() as timeline:
            return timeline.memory(memories.find(timeline.db, memory_id))

    def history(self, memory_id: str) -> records.Versions:
        """Every version of a memory, oldest first."""
        with self._workspace.read() as timeline:
            return records.Versions(versions=timeline.versions(memories.find(timeline.db, memory_id)))

    def edit(self, memory_id: str, request: inputs.Patch) -> records.Edited:
        """Change the fields named, keeping the earlier version."""
        return edit.edit(self._workspace, memory_id, request)

    def restore(self, memory_id: str) -> records.Edited:
        """Undo the supersession of a memory."""
        return edit.restore(self._workspace, memory_id)

    def delete(self, memory_id: str) -> records.Deleted:
        """Erase a memory, its versions and its facts for good."""
        reply = erase.erase(self._workspace, memory_id)
        self._keeper.worker.wake()
        return reply

    def save_fact(self, request: inputs.SaveFact) -> records.SavedFact:
        """Give a slot a value, closing the period of the one before."""
        with self._pace.serving():
            return save.save_fact(self._workspace, request)

    def facts(self, request: inputs.FindFacts) -> records.Facts:
        """The facts that hold at the time asked about."""
        with self._workspace.read(request) as timeline:
            return records.Facts(facts=lookup.holding(timeline, request), warnings=request.notices())

    def fact_history(self, request: inputs.FactHistory) -> records.Facts:
        """Every period of one slot, in order."""
        with self._workspace.read(request) as timeline:
            return records.Facts(facts=lookup.history(timeline, request), warnings=request.notices())

    def timelines(self, request: inputs.FindTimelines) -> records.Timelines:
        """Each slot's values over time, the latest to change first."""
        with self._workspace.read(request) as timeline:
            return lookup.timelines(timeline, request)

    def changes(self, request: inputs.FindChanges) -> records.Changes:
        """What began, ended or was replaced between two times."""
        with self._workspace.read() as timeline:
            return lookup.changes(timeline, request)

    def questions(self, request: inputs.FindQuestions) -> records.Questions:
        """The open questions, oldest first. With a limit, the newest that many."""
        with self._workspace.read() as timeline:
            worded = list(islice(answers.unsettled(timeline, request.project), request.limit))[::-1]
            return records.Questions(questions=worded, warnings=request.notices())

    def settle(self, question_id: str, request: inputs.Settle) -> records.Settled:
        """Carry out the user's answer to a question."""
        with self._workspace.write() as ledger:
            question = questions.find(ledger.db, question_id)
            answers.settle(ledger, question, request.resolution)
            timeline = ledger.timeline()
            pair = [timeline.memory(timeline.row(key)) for key in (question.old, question.new)]
            return records.Settled(memories=pair, warnings=request.notices())

    def consolidate(self, request: inputs.Consolidate) -> records.Consolidated:
        """Promote, archive, and ask about near-repeats."""
        return consolidate.consolidate(self._workspace, request)

    def undo_consolidation(self, request: inputs.Undo) -> records.Consolidated:
        """Take back a consolidation, by default the last."""
        return consolidate.undo(self._workspace, request)

    def save_state(self, request: inputs.SaveState) -> records.SavedState:
        """Save a paused task."""
        masker = Masker()
        masked = request.model_copy(update=masker.mask(request.model_dump(include=set(inputs.SaveState.model_fields))))
        with self._workspace.write() as ledger:
            state = states.get(ledger.db, states.add(ledger.db, masked, ledger.now))
        return records.SavedState(**dict(state), warnings=request.notices() + masker.warnings)

    def restore_state(self, request: inputs.RestoreState) -> records.Restored | records.NothingRestored:
        """The task to resume. Reading it doesn't use it up."""
        with self._workspace.read() as timeline:
            db = timeline.db
            state = states.find(db, request.runtime_id) if request.runtime_id else states.to_resume(db, request.project)
        return records.Restored(**dict(state)) if state else records.NothingRestored()

    def states(self, request: inputs.ListStates) -> records.States:
        """Saved tasks, newest first."""
        with self._workspace.read() as timeline:
            found = states.newest(timeline.db, request.project, request.limit)
        return records.States(states=found, warnings=request.notices())

    def export(self, request: inputs.Export) -> Generator[bytes, None, None]:
        """The whole store, as it stands now, in chunks."""
        return export.export(self._workspace, self.settings.storage_path / DATABASE, self._key, request.format)

    def import_lines(self, chunks: Iterable[bytes], request: inputs.Import) -> records.Imported:
        """Bring in JSON Lines: an export, or one memory a line. An open binary file will do for `chunks`."""
        return Importer(self._workspace, self._backlog, request).run(chunks)

    def imports(self) -> records.Imports:
        """The imports that can be taken back, newest first."""
        with self._workspace.read() as timeline:
            return records.Imports(imports=imports.newest(timeline.db))

    def undo_import(self, request: inputs.UndoImport) -> records.UndoneImport:
        """Erase what an import brought in, by default the last."""
        try:
            return erase.undo(self._workspace, request)
        finally:
            self._keeper.worker.wake()

    def backup(self) -> records.Backup:
        """Write a consistent copy, under the store's key, into its folder of backups."""
        return self._keeper.take()
