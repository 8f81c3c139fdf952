"""Keeps what the rules read in a memory. Each new statement meets a dozen old ones, and reading them again is slow."""

import json
import zlib
from typing import Any

from hmr import __version__
from hmr.extraction.rule_extractor import Reading, read
from hmr.extraction.statements import Statement
from hmr.extraction.vocabulary import ATTRIBUTES
from hmr.store.database import Database
from hmr.store.memories import MemoryRow
from hmr.times import local_day

_SETS = ("scope", "value_terms", "topic", "former")
_ATTRIBUTES = {attribute.key: attribute for attribute in ATTRIBUTES}


def reading_of(row: MemoryRow) -> Reading:
    return read(row.content, row.speaker, local_day(row.occurred_at))


def statements_of(db: Database, row: MemoryRow) -> list[Statement]:
    """Without their dates, which their claims have. Call it in a write."""
    # An edit, another time zone or another release's rules may read it otherwise.
    stamp = f"{__version__} {row.known_from} {local_day(row.occurred_at)} {zlib.crc32(row.content.encode())}"
    if not (kept := db.value("SELECT statements FROM readings WHERE memory = ? AND stamp = ?", [row.key, stamp])):
        kept = json.dumps([_packed(statement) for statement in reading_of(row).statements], default=sorted)
        db.run("INSERT OR REPLACE INTO readings VALUES (?, ?, ?)", [row.key, stamp, kept])
    return [_unpacked(fields) for fields in json.loads(kept)]


def _packed(statement: Statement) -> dict[str, Any]:
    fields = vars(statement) | {"since": None, "attribute": statement.attribute and statement.attribute.key}
    return {name: value for name, value in fields.items() if value or isinstance(value, str)}


def _unpacked(fields: dict[str, Any]) -> Statement:
    fields |= {name: frozenset(fields.get(name, ())) for name in _SETS}
    fields |= {"kind": fields.get("kind"), "span": tuple(fields["span"])}
    fields["attribute"] = _ATTRIBUTES.get(fields.get("attribute", ""))
    return Statement(**fields)
