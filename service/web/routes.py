"""The routes, and the library's method behind each."""

from hmr.core import MemoryStore
from service.web import llmem
from service.web.operations import Download, Operation, Upload

OPERATIONS = [
    Operation("GET", "/health", MemoryStore.health),
    Operation("POST", "/ingest", MemoryStore.ingest, writes=True),
    Operation("POST", "/recall", MemoryStore.recall),
    Operation("POST", "/save_state", MemoryStore.save_state, writes=True),
    Operation("GET", "/restore_state", MemoryStore.restore_state),
    Operation("POST", "/reindex", MemoryStore.reindex, writes=True),
    Operation("GET", "/status", MemoryStore.status),
    Operation("POST", "/ingest_batch", MemoryStore.ingest_batch, writes=True),
    Operation("GET", "/states", MemoryStore.states),
    Operation("GET", "/memories", MemoryStore.memories),
    Operation("GET", "/memories/{id}", MemoryStore.get),
    Operation("PATCH", "/memories/{id}", MemoryStore.edit, writes=True),
    Operation("DELETE", "/memories/{id}", MemoryStore.delete, writes=True),
    Operation("GET", "/memories/{id}/history", MemoryStore.history),
    Operation("POST", "/facts", MemoryStore.save_fact, writes=True),
    Operation("GET", "/facts", MemoryStore.facts),
    Operation("GET", "/facts/history", MemoryStore.fact_history),
    Operation("GET", "/changes", MemoryStore.changes),
    Operation("POST", "/query", MemoryStore.query),
    Operation("POST", "/memories/{id}/restore", MemoryStore.restore, writes=True),
    Operation("GET", "/context", MemoryStore.context),
    Operation("GET", "/questions", MemoryStore.questions),
    Operation("POST", "/questions/{id}", MemoryStore.settle, writes=True),
    Operation("POST", "/consolidate", MemoryStore.consolidate, writes=True),
    Operation("POST", "/consolidate/undo", MemoryStore.undo_consolidation, writes=True),
    Operation("GET", "/labels", MemoryStore.labels),
    Operation("GET", "/timelines", MemoryStore.timelines),
    Download("GET", "/export", MemoryStore.export),
    Upload("POST", "/import", MemoryStore.import_lines),
    Operation("GET", "/imports", MemoryStore.imports),
    Operation("POST", "/import/undo", MemoryStore.undo_import, writes=True),
    Operation("POST", "/backup", MemoryStore.backup, writes=True),
    Operation("GET", "/v1/mems/search", llmem.search),
    Operation("POST", "/v1/mems/search", llmem.search),
    Operation("POST", "/v1/mems", llmem.save, writes=True),
    Operation("GET", "/v1/mems/save", llmem.save_by_get, writes=True),
]
