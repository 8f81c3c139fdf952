"""Claims (what a memory says of a slot) and links (one memory replacing another)."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from hmr.store.database import Database
from hmr.text.names import fold
from hmr.times import FOREVER

ClaimState = Literal["accepted", "pending", "rejected", "corrected", "untrusted"]
SEPARATOR = "\x1f"


class Claim(NamedTuple):
    key: int
    id: str
    memory: int
    recorded_at: int
    state: ClaimState
    origin: Literal["named", "rules", "model"]
    kind: str | None
    corrects: bool
    corrected_by: int | None
    slot: str
    project: str | None
    subject: str
    namespace: str | None
    name: str
    value: str
    many: bool
    valid_from: int
    valid_to: int
    start: int
    quote: str


class Link(NamedTuple):
    key: int
    old: int
    new: int
    at: int
    pending: bool
    reason: str
    """One of those in reasons.py."""
    claim: str | None = None
    """The id of the one claim replaced, or None for the whole memory."""


_KNOWN = "known_from <= :known AND :known < known_to"
_CLAIMS = f"SELECT {', '.join(Claim._fields)} FROM claims"
_LINKS = f"SELECT {', '.join(Link._fields)} FROM links"
# The latest moment at which an open row is still known.
NOW = FOREVER - 1


def citing(reason: str, new: Claim, old: Claim | None = None) -> str:
    """Points one of the reasons in reasons.py at these claims."""
    return reason.replace("{old.", f"{{{(old or new).id}.").replace("{new.", f"{{{new.id}.")


def slot_of(subject: str, namespace: str | None, name: str, project: str | None) -> str:
    return SEPARATOR.join(map(fold, (subject, namespace, name, project)))


def in_project(slot: str, project: str | None) -> str:
    return slot.rpartition(SEPARATOR)[0] + SEPARATOR + fold(project)


def slots(db: Database, subject: str | None = None) -> list[str]:
    if not subject:
        return db.column("SELECT DISTINCT slot FROM claims ORDER BY slot")
    bounds = fold(subject) + SEPARATOR, fold(subject) + chr(ord(SEPARATOR) + 1)
    return db.column("SELECT DISTINCT slot FROM claims WHERE slot >= ? AND slot < ? ORDER BY slot", bounds)


def slots_changing(db: Database, since: int, until: int) -> list[str]:
    """A period can only begin or end where a claim does, or where a link cuts one."""
    sql = """SELECT slot FROM claims WHERE valid_from BETWEEN ?1 AND ?2 OR valid_to BETWEEN ?1 AND ?2
             UNION SELECT slot FROM links CROSS JOIN claims ON memory = old WHERE at BETWEEN ?1 AND ?2 ORDER BY slot"""
    return db.column(sql, [since, until])


def latest_slots(db: Database, before: int, known_at: int, words: str | None) -> Iterator[tuple[int, str]]:
    """Each slot with the key of its newest claim, newest first. With `words`, those whose name or a value has them."""
    sql = f"""SELECT max(key) AS latest, slot FROM claims WHERE state = 'accepted' AND {_KNOWN} GROUP BY slot
              HAVING latest < :before
              AND (:words IS NULL OR instr(slot, :folded) OR max(instr(lower(value), lower(:words))))
              ORDER BY latest DESC"""
    given = {"before": before, "known": known_at, "words": words or None, "folded": fold(words)}
    return iter(db.rows(sql, given))


def in_slot(db: Database, slot: str, known_at: int = NOW) -> list[Claim]:
    return _claims(db, "slot", slot, known_at)


def takes_many(db: Database, slot: str) -> bool:
    """Whether the slot's latest value was one of many, and none of those is core or immutable."""
    live = f"slot = ?1 AND state = 'accepted' AND known_to = {FOREVER}"
    guarded = f"""SELECT 1 FROM claims CROSS JOIN memories m ON m.key = memory
                  WHERE {live} AND many AND (m.tier = 'core' OR m.immutable)"""
    latest = f"SELECT many FROM claims WHERE {live} AND origin != 'rules' ORDER BY valid_from DESC, key DESC LIMIT 1"
    return bool(db.value(latest, [slot])) and not db.value(guarded, [slot])


def slots_named(db: Database, subject: str, names: Collection[str], project: str | None) -> list[str]:
    """A subject's slots with one of these folded keys, in any namespace. It makes one index lookup a namespace."""
    found, after, last = [], fold(subject) + SEPARATOR, fold(subject) + chr(ord(SEPARATOR) + 1)
    while slot := db.value("SELECT min(slot) FROM claims WHERE slot >= ? AND slot < ?", [after, last]):
        prefix = SEPARATOR.join(slot.split(SEPARATOR)[:2])
        wanted = [SEPARATOR.join([prefix, name, fold(project)]) for name in sorted(names)]
        found += db.column(f"SELECT DISTINCT slot FROM claims WHERE slot IN ({', '.join('?' * len(wanted))})", wanted)
        after = prefix + chr(ord(SEPARATOR) + 1)
    return found


def latest_in(db: Database, slot: str) -> Claim | None:
    sql = f"{_CLAIMS} WHERE slot = ? AND state = 'accepted' AND known_to = ? ORDER BY valid_from DESC LIMIT 1"
    return next((Claim(*row) for row in db.rows(sql, [slot, FOREVER])), None)


def memories_stating_alike(db: Database, claim: Claim, limit: int) -> list[int]:
    """The latest to give this slot a value, or this subject a value of this kind."""
    same_kind = "SELECT memory FROM claims WHERE kind = ? AND subject = ? AND project IS ? ORDER BY key DESC LIMIT ?"
    same_slot = "SELECT memory FROM claims WHERE slot = ? ORDER BY valid_from DESC LIMIT ?"
    return db.column(same_kind, [claim.kind, claim.subject, claim.project, limit]) + db.column(
        same_slot, [claim.slot, limit]
    )


def memories_with_an_end(db: Database) -> list[int]:
    """Those that were ever given an end, and those in a slot with a value that was."""
    return db.column(f"""SELECT key FROM memories WHERE valid_to < {FOREVER} UNION SELECT memory FROM versions
        UNION SELECT memory FROM claims WHERE slot IN (SELECT slot FROM claims WHERE valid_to < {FOREVER})""")


def memories_with_a_rival(db: Database) -> list[int]:
    """Those that were ever replaced, and those in a slot where one value can displace another."""
    return db.column("""SELECT old FROM links UNION SELECT memory FROM claims WHERE slot IN (
        SELECT slot FROM claims GROUP BY slot HAVING count(*) > 1 AND max(NOT many OR corrects)
        UNION SELECT slot FROM links CROSS JOIN claims ON memory = old)""")


def count(db: Database) -> int:
    return db.table("claims").count_where("known_to = ? AND state = 'accepted'", [FOREVER])


def any_extracted(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM claims WHERE origin = 'rules' LIMIT 1"))


def recent_keys(db: Database, project: str | None, limit: int) -> list[str]:
    sql = """SELECT coalesce(namespace, '') || '/' || name FROM claims
             WHERE NOT many AND coalesce(project = ?, project IS NULL) ORDER BY key DESC LIMIT ?"""
    return list(dict.fromkeys(db.column(sql, [project, limit])))


def of_memory(db: Database, memory: int, known_at: int = NOW) -> list[Claim]:
    return _claims(db, "memory", memory, known_at)


def ever_of(db: Database, memory: int) -> list[Claim]:
    """Those that are no longer believed too."""
    return [Claim(*row) for row in db.rows(f"{_CLAIMS} WHERE memory = ? ORDER BY key", [memory])]


def ever_in(db: Database, slot: str) -> list[Claim]:
    return [Claim(*row) for row in db.rows(f"{_CLAIMS} WHERE slot = ? ORDER BY key", [slot])]


def with_id(db: Database, claim_id: str, memory: int, other: int) -> Claim | None:
    """As it last stood, in either of two memories."""
    sql = f"{_CLAIMS} WHERE memory IN (?, ?) AND id = ? ORDER BY key DESC LIMIT 1"
    return next((Claim(*row) for row in db.rows(sql, [memory, other, claim_id])), None)


def relabel(db: Database, slot: str, like: Claim) -> None:
    """Not an edit: it is as if the slot had always had the names of `like`."""
    sql = "UPDATE claims SET slot = ?, subject = ?, namespace = ?, name = ? WHERE slot = ?"
    db.run(sql, [like.slot, like.subject, like.namespace, like.name, slot])


def corrected_by(db: Database, memory: int) -> list[Claim]:
    return _claims(db, "corrected_by", memory, NOW)


def links_of(db: Database, memory: int, known_at: int = NOW) -> list[Link]:
    """Links at either end of a memory, earliest first."""
    sql = f"{_LINKS} WHERE (old = :memory OR new = :memory) AND {_KNOWN} ORDER BY at, key"
    return [Link(*row) for row in db.rows(sql, {"memory": memory, "known": known_at})]


def links_between(db: Database, since: int, until: int) -> list[Link]:
    sql = f"{_LINKS} WHERE at BETWEEN ? AND ? AND known_to = ? AND NOT pending ORDER BY at, key"
    return [Link(*row) for row in db.rows(sql, [since, until, FOREVER])]


def replacements_in(db: Database, slot: str, known_at: int = NOW) -> dict[str, int]:
    """When each claim in this slot was replaced, alone or with its whole memory."""
    sql = """SELECT c.id, min(l.at) FROM claims c CROSS JOIN links l ON l.old = c.memory
             WHERE c.slot = :slot AND coalesce(l.claim, c.id) = c.id AND NOT l.pending
             AND l.known_from <= :known AND :known < l.known_to GROUP BY c.id"""
    return dict(db.rows(sql, {"slot": slot, "known": known_at}))


def add(db: Database, row: Claim | Link, now: int) -> int:
    return db.insert(_table_of(row), row._asdict() | {"key": None, "known_from": now, "known_to": FOREVER})


def close(db: Database, row: Claim | Link, now: int) -> None:
    db.run(f"UPDATE {_table_of(row)} SET known_to = ? WHERE key = ?", [now, row.key])


def overlapping(db: Database, row: Claim | Link, known_from: int, known_to: int) -> tuple[int, int, int] | None:
    """The key, `known_from` and `known_to` of the same claim or link, if it was believed at any time between these."""
    same = "memory = :memory AND id = :id"
    if isinstance(row, Link):
        same = "old = :old AND new = :new AND claim IS :claim AND at = :at"
    sql = f"""SELECT key, known_from, known_to FROM {_table_of(row)}
              WHERE {same} AND known_from < :known_to AND :known_from < known_to"""
    return next(iter(db.rows(sql, row._asdict() | {"known_from": known_from, "known_to": known_to})), None)


def hand_on_corrections(db: Database, memory: int) -> None:
    """Before a memory is erased: what it corrected is right again, unless it was itself corrected."""
    heir = next((claim.corrected_by for claim in of_memory(db, memory) if claim.corrected_by), None)
    state = "corrected" if heir else "accepted"
    db.run("UPDATE claims SET state = ?, corrected_by = ? WHERE corrected_by = ?", [state, heir, memory])


def _table_of(row: Claim | Link) -> str:
    return "claims" if isinstance(row, Claim) else "links"


def _claims(db: Database, column: str, value: str | int, known_at: int) -> list[Claim]:
    sql = f"{_CLAIMS} WHERE {column} = :value AND {_KNOWN} ORDER BY recorded_at, key"
    return [Claim(*row) for row in db.rows(sql, {"value": value, "known": known_at})]
