"""Looks for a word everywhere that a store could show it or keep it."""

import json
from pathlib import Path

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from hmr import Settings

PAGE, RESERVED, SALT = 4096, 80, 16
LOG_HEAD, FRAME_HEAD = 32, 24


def decrypted(path):
    """Every page of a database and its log, the free ones too. SQLCipher ends each with its IV and its checksum."""
    key, raw = algorithms.AES(bytes.fromhex(Settings().key_file.read_text())), path.read_bytes()
    pages = [raw[max(at, SALT) : at + PAGE] for at in range(0, len(raw), PAGE)]
    log = log.read_bytes() if (log := Path(f"{path}-wal")).exists() else b""
    pages += [log[at : at + PAGE] for at in range(LOG_HEAD + FRAME_HEAD, len(log) - PAGE + 1, FRAME_HEAD + PAGE)]
    plain = b"".join(
        Cipher(key, modes.CBC(page[-RESERVED:][:16])).decryptor().update(page[:-RESERVED]) for page in pages
    )
    assert b"CREATE TABLE memories" in plain
    return plain


def replies(api, moments=()):
    everything = {"include_untrusted": True, "limit": 1000}
    found = {path: api.get(path) for path in ("/questions", "/changes", "/imports", "/projects", "/status")}
    found |= {path: api.get(path, limit=1000) for path in ("/activity", "/review")}
    found["/states"] = api.get("/states", limit=1000)
    for view in [{}, *({"known_at": moment} for moment in moments)]:
        for path in ("/memories", "/facts", "/timelines", "/labels"):
            found[f"{path} {view}"] = api.get(path, **everything, **view)
    for memory in found["/memories {}"]["memories"]:
        found[memory["id"]] = api.get(f"/memories/{memory['id']}/history")
    for task in found["/states"]["states"]:
        found[task["runtime_id"]] = api.get(f"/states/{task['runtime_id']}/history")
    found["/context"] = api.get("/context", max_chars=100_000)
    found["/recall"] = api.recall("what do we use now", top_k=200, include_untrusted=True)
    found["/query"] = api.post("/query", query="What changed?")
    found["/consolidate"] = api.post("/consolidate", dry_run=True)
    exports = {form: api.http.get("/export", params={"format": form}).text for form in ("jsonl", "csv", "markdown")}
    return {place: json.dumps(reply) for place, reply in found.items()} | exports


def traces(api, folder, words, moments=()):
    """The places that have any of these words."""
    api.wait_until_synced()
    places = {"pages": decrypted(folder / "memory.db").decode("latin-1")} | replies(api, moments)
    return [(place, word) for place, text in places.items() for word in words if word.lower() in text.lower()]
