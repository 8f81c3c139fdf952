"""The git checkouts that belong to each project, and a project's name wherever it is stored."""

import json
from collections import Counter
from typing import NamedTuple

from hmr.store import claims, memories
from hmr.store.database import Database
from hmr.text.names import fold


class Checkout(NamedTuple):
    """What isn't known of it is ''."""

    key: int | None
    project: str
    hooks: bool
    name: str
    """Of its folder."""
    path: str
    inode: str
    """Of its git folder. It tells a repository from a later one at the same path."""
    remote: str
    first_commit: str

    @property
    def id(self) -> str:
        return f"checkout_{self.key}"


def every(db: Database) -> list[Checkout]:
    """In the order first seen."""
    found = db.rows(f"SELECT {', '.join(Checkout._fields)} FROM repositories ORDER BY key")
    return [Checkout(key, project, bool(hooks), *rest) for key, project, hooks, *rest in found]


def put(db: Database, checkout: Checkout) -> None:
    db.table("repositories").insert(checkout._asdict(), replace=True)


def erase(db: Database, ids: list[str]) -> None:
    """By `Checkout.id`. Other ids are ignored, and so is a backup from before there were checkouts."""
    db.table("repositories").delete_where("'checkout_' || key IN (SELECT value FROM json_each(?))", [json.dumps(ids)])


def counts(db: Database, table: str) -> Counter[str]:
    """How many rows of `memories` or `states` have each spelling of a project."""
    return Counter(dict(db.rows(f"SELECT project, count(*) FROM {table} WHERE project NOT NULL GROUP BY project")))


def spellings(db: Database, project: str) -> list[str]:
    """Every way in which it is written, earlier versions of memories included."""
    sql = """SELECT project FROM memories UNION SELECT project FROM states UNION SELECT project FROM repositories
             UNION SELECT fields ->> 'project' FROM versions"""
    return [name for name in db.column(sql) if name and fold(name) == fold(project)]


def claims_in(db: Database, names: list[str]) -> list[claims.Claim]:
    """Those of the past too."""
    sql = f"SELECT {', '.join(claims.Claim._fields)} FROM claims WHERE project IN (SELECT value FROM json_each(?))"
    return [claims.Claim(*row) for row in db.rows(sql, [json.dumps(names)])]


def relabel(db: Database, names: list[str], to: str) -> list[int]:
    """Not an edit: it is as if the project had always had this name. Returns the memories that it changed."""
    among, given = "IN (SELECT value FROM json_each(?2))", [to, json.dumps(names)]
    for claim in claims_in(db, names):
        slot = claims.in_project(claim.slot, to)
        db.run("UPDATE claims SET project = ?, slot = ? WHERE key = ?", [to, slot, claim.key])
    db.run(f"UPDATE repositories SET project = ?1 WHERE project {among}", given)
    db.run(f"UPDATE states SET project = ?1, scope = ?3 WHERE project {among}", [*given, fold(to)])
    db.run(f"UPDATE versions SET fields = json_set(fields, '$.project', ?1) WHERE fields ->> 'project' {among}", given)
    keys = db.column(f"UPDATE memories SET project = ?1 WHERE project {among} RETURNING key", given)
    for key in keys:
        db.run("UPDATE memories SET digest = ? WHERE key = ?", [memories.get(db, key).digest, key])
    return keys
