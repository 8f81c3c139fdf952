"""Runs one peer on one store, inside the peers' environment. Reads and rewrites FOLDER/job.json."""

import asyncio
import json
import os
import sys
import time
from pathlib import Path

import psutil

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def mem0(folder):
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
    from mem0 import Memory

    memory = Memory.from_config(
        {
            "embedder": {"provider": "huggingface", "config": {"model": MODEL}},
            "vector_store": {"provider": "qdrant", "config": {"path": f"{folder}/q", "embedding_model_dims": 384}},
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": f"{folder}/history.db",
        }
    )
    return (
        lambda text: memory.add(text, user_id="u", infer=False),
        lambda query: [hit["memory"] for hit in memory.search(query, filters={"user_id": "u"}, top_k=10)["results"]],
    )


def mcp_memory_service(folder):
    os.environ.update(MCP_MEMORY_USE_ONNX="0", MCP_MEMORY_BASE_DIR=folder)
    for feature in ("SEMANTIC_DEDUP", "QUALITY_SYSTEM", "MDNS", "BACKUP"):
        os.environ[f"MCP_{feature}_ENABLED"] = "false"
    from mcp_memory_service.services.memory_service import MemoryService
    from mcp_memory_service.storage.sqlite_vec import SqliteVecMemoryStorage

    run = asyncio.new_event_loop().run_until_complete
    storage = SqliteVecMemoryStorage(f"{folder}/memory.db", embedding_model=MODEL)
    run(storage.initialize())
    service = MemoryService(storage)
    return (
        lambda text: run(service.store_memory(text)),
        lambda query: [hit.memory.content for hit in run(storage.retrieve_hybrid(query, n_results=10))],
    )


def timed(action, inputs):
    results, seconds = [], []
    for each in inputs:
        began = time.perf_counter()
        results.append(action(each))
        seconds.append(time.perf_counter() - began)
    return results, seconds


def main(peer, folder):
    path = Path(folder, "job.json")
    job = json.loads(path.read_text())
    save, recall = {"mem0": mem0, "mcp-memory-service": mcp_memory_service}[peer](folder)
    _, saves = timed(save, job["texts"])
    found, recalls = timed(recall, job["queries"])
    places = {text.strip(): at for at, text in reversed(list(enumerate(job["texts"])))}
    positions = [[places.get(text.strip(), -1) for text in texts] for texts in found]
    resident = psutil.Process().memory_info().rss
    path.write_text(
        json.dumps({"found": positions, "save_seconds": saves, "recall_seconds": recalls, "resident": resident})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
