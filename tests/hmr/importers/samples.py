"""Small files of each format, made from invented text, and a way to read them."""

import json
import sqlite3
import zipfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from hmr.importers.items import LeftOut, Notice, Options, Problem
from hmr.importers.reader import Line, Reader

NOON = 1_772_712_000  # 2026-03-05T12:00:00Z
STAMP = "2026-03-05T12:00:00Z"
# What each host wrote in the history test of tests/hosts, with paths changed, and its own prompts and long lists cut.
HISTORIES = Path(__file__).with_name("histories")


def read(path, **options):
    with Reader(path, Options(**options)) as reader:
        items = list(reader)
    records = [json.loads(item.encoded) for item in items if isinstance(item, Line)]
    return SimpleNamespace(
        formats=list(reader.formats),
        left_out=reader.files_left_out,
        reasons=sum((Counter({item.reason: item.times}) for item in items if isinstance(item, LeftOut)), Counter()),
        folders={item.folder for item in items if isinstance(item, Line)},
        records=records,
        contents=[record.get("content") for record in records],
        problems=[": ".join(item) for item in items if isinstance(item, Problem)],
        notices=[": ".join(item) for item in items if isinstance(item, Notice)],
    )


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=1)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def pack(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return path


def history(host, path, *changes):
    """Writes a host's real history. `changes` are statements to run on a database."""
    (sample,) = HISTORIES.glob(f"{host}.*")
    if sample.suffix != ".sql":
        return write(path, sample.read_bytes())
    with closing(sqlite3.connect(write(path, b""))) as database:
        database.executescript(";".join(["PRAGMA synchronous = OFF", sample.read_text("utf-8"), *changes]))
    return path


def said(role, *parts, kind="text", time=NOON, **extra):
    return {"author": {"role": role}, "create_time": time, "content": {"content_type": kind, "parts": parts}, **extra}


def chatgpt(*messages, id="c1", title="Bees"):
    mapping = {"n0": {"message": None, "parent": None}}
    mapping |= {f"n{at}": {"message": each, "parent": f"n{at - 1}"} for at, each in enumerate(messages, 1)}
    return {"id": id, "title": title, "create_time": NOON, "mapping": mapping, "current_node": f"n{len(messages)}"}


def claude_message(id, parent, sender, text, minute=0):
    blocks = [{"type": "thinking", "thinking": "Let me see."}, {"type": "text", "text": text}]
    fields = {"uuid": id, "parent_message_uuid": parent, "sender": sender, "text": f"Let me see. {text}"}
    return fields | {"content": blocks, "created_at": f"2026-03-05T12:{minute:02}:00Z"}


def claude(*messages):
    return {"uuid": "k1", "name": "Kilns", "created_at": "2026-03-05T11:00:00Z", "chat_messages": messages}


def claude_export(folder):
    """Writes an export in parts, and gives its manifest."""
    file = {"path": "/people/ines.md", "content": "- Lives in Porto", "updated_at": STAMP}
    memories = {"account_uuid": "u1", "conversations_memory": "Fires pots.", "memory_files": [file]}
    parts = {
        "light_metadata-000.zip": {"users.json": json.dumps([{"uuid": "u1", "description": "Not a memory"}])},
        "conversations-000.zip": {"conversations.json": FILES["Claude export"]},
        "memories-000.zip": {"memories/u1.json": json.dumps(memories)},
    }
    listed = [{"filename": name, "export_url": "https://claude.example/1"} for name in parts]
    manifest = write(folder / "manifest-1.json", {"instructions": "Download each.", "data_files": listed})
    for name, members in parts.items():
        pack(folder / name, members)
    return manifest


def event(id, parent, kind, content, **extra):
    fields = {"type": kind, "uuid": id, "parentUuid": parent, "sessionId": "s1", "timestamp": "2026-03-05T12:00:00Z"}
    return fields | {"message": {"role": kind, "content": content}, **extra}


def codex(role, *texts):
    message = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text} for text in texts]}
    return {"timestamp": STAMP, "type": "response_item", "payload": message}


def gemini(id, kind, text, **extra):
    return {"id": id, "timestamp": STAMP, "type": kind, "content": [{"text": text}], **extra}


def openclaw(id, parent, role, content, **extra):
    message = {"role": role, "content": content, **extra}
    return {"type": "message", "id": id, "parentId": parent, "timestamp": STAMP, "message": message}


def observation(id, text, **extra):
    fields = {"sync_id": id, "session_id": "s1", "type": "decision", "title": "Hull", "content": text}
    return fields | {"project": "ferry", "scope": "project", "created_at": "2026-03-05 12:00:00", **extra}


def engram(*observations, **lists):
    session = {"id": "s1", "project": "ferry", "directory": "/srv/ferry", "started_at": "2026-03-05 11:00:00"}
    export = {"version": "0.2.0", "exported_at": "2026-03-06 09:00:00", "sessions": [session]}
    return export | {"observations": observations, "prompts": None, **lists}


def mem0(text, **extra):
    return {"id": "m1", "memory": text, "user_id": "ines", "created_at": "2026-03-05T04:00:00-08:00", **extra}


def original(text, **extra):
    fields = {"id": "mem_1", "type": "decision", "title": "Decision 12:00", "content": text, "semantic_summary": "…"}
    return fields | {"confidence": 1.0, "created_at": "2026-03-05T12:00:00", "embedding": [0.5, 0.25], **extra}


EXPORT = [
    {"record": "header", "format": "hmr-export", "version": 1},
    {"record": "memory", "content": "The ferry leaves at six.", "title": None, "tags": []},
    {"record": "end"},
]
CODEX_HEADER = {"timestamp": STAMP, "type": "session_meta", "payload": {"id": "x1", "cwd": "/srv/ferry"}}
GEMINI_HEADER = {"sessionId": "g1", "projectHash": "4a5f", "startTime": STAMP}
OPENCLAW_HEADER = {"type": "session", "id": "o1", "timestamp": STAMP, "cwd": "/srv/ferry"}
GRAPH = [
    {"type": "entity", "name": "Ines_Vale", "entityType": "person", "observations": ["Keeps bees"]},
    {"type": "relation", "from": "Ines_Vale", "to": "Orchard_Co", "relationType": "works_at"},
]
FILES = {
    "ChatGPT export": json.dumps([chatgpt(said("user", "I keep bees."), said("assistant", "How many?"))], indent=1),
    "Claude export": json.dumps(
        [
            claude(
                claude_message("a", "root", "human", "My kiln is new."), claude_message("b", "a", "assistant", "Good.")
            )
        ]
    ),
    "Claude Code transcript": as_lines(
        [event("a", None, "user", "Rename it."), event("b", "a", "assistant", [{"type": "text", "text": "Done."}])]
    ),
    "Codex transcript": as_lines([CODEX_HEADER, codex("user", "Paint the bow."), codex("assistant", "Painted.")]),
    "Gemini CLI transcript": as_lines(
        [GEMINI_HEADER, gemini("a", "user", "Coil the rope."), gemini("b", "gemini", "Coiled.")]
    ),
    "OpenClaw transcript": as_lines(
        [OPENCLAW_HEADER, openclaw("a", None, "user", "Book the dock."), openclaw("b", "a", "assistant", "Booked.")]
    ),
    "engram export": json.dumps(engram(observation("obs-1", "The hull is steel.")), indent=1),
    "mem0": json.dumps({"results": [mem0("Likes figs", expiration_date="2030-01-31", metadata={"tags": ["food"]})]}),
    "MCP memory graph": as_lines(GRAPH),
    "original HMR store": json.dumps(original("We chose oak."), indent=1),
    "HMR export": as_lines(EXPORT),
    "JSON records": as_lines(
        [{"text": "Tea at four.", "date": "25/03/2026", "tags": "a, b"}, {"text": "Hi", "role": "ai", "date": NOON}]
    ),
    "CSV": 'Text,Date,Confidence,Pinned\n"Tea, at four",25/03/2026,0.5,yes\nJam,03/04/2026 10:00,1,no\n',
    "notes": "---\ntags: [a, b]\ndate: 2026-03-05\n---\n# Shed\n\n- Oil the hinge\n\nRun:\n\n```\nmake\n```\n",
}
