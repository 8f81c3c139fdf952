"""The routes, and the library's method behind each."""

from hmr.core import MemoryStore
from service.web import llmem
from service.web.operations import Download, Operation, Upload

OPERATIONS = [
    Operation("GET", "/health", MemoryStore.health),
    Operation("POST", "/ingest", MemoryStore.ingest),
    Operation("POST", "/recall", MemoryStore.recall),
    Operation("POST", "/save_state", MemoryStore.save_state),
    Operation("GET", "/restore_state", MemoryStore.restore_state),
    Operation("POST", "/reindex", MemoryStore.reindex),
    Operation("GET", "/status", MemoryStore.status),
    Operation("POST", "/ingest_batch", MemoryStore.ingest_batch),
    Operation("GET", "/states", MemoryStore.states),
    Operation("GET", "/memories", MemoryStore.memories),
    Operation("GET", "/memories/{id}", MemoryStore.get),
    Operation("PATCH", "/memories/{id}", MemoryStore.edit),
    Operation("DELETE", "/memories/{id}", MemoryStore.delete),
    Operation("GET", "/memories/{id}/history", MemoryStore.history),
    Operation("POST", "/facts", MemoryStore.save_fact),
    Operation("GET", "/facts", MemoryStore.facts),
    Operation("GET", "/facts/history", MemoryStore.fact_history),
    Operation("GET", "/changes", MemoryStore.changes),
    Operation("POST", "/query", MemoryStore.query),
    Operation("POST", "/memories/{id}/restore", MemoryStore.restore),
    Operation("GET", "/context", MemoryStore.context),
    Operation("GET", "/questions", MemoryStore.questions),
    Operation("POST", "/questions/{id}", MemoryStore.settle),
    Operation("POST", "/consolidate", MemoryStore.consolidate),
    Operation("POST", "/consolidate/undo", MemoryStore.undo_consolidation),
    Operation("GET", "/labels", MemoryStore.labels),
    Operation("GET", "/timelines", MemoryStore.timelines),
    Download("GET", "/export", MemoryStore.export),
    Upload("POST", "/import", MemoryStore.import_lines),
    Operation("GET", "/imports", MemoryStore.imports),
    Operation("POST", "/import/undo", MemoryStore.undo_import),
    Operation("POST", "/backup", MemoryStore.backup),
    Operation("GET", "/v1/mems/search", llmem.search),
    Operation("POST", "/v1/mems/search", llmem.search),
    Operation("POST", "/v1/mems", llmem.save),
    Operation("GET", "/v1/mems/save", llmem.save_by_get),
]
