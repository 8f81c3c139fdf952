"""Puts the lines of an export back, with their ids and both clocks. Each returns whether it added anything."""

from typing import Any

from hmr.errors import BadInput
from hmr.facts import named_facts
from hmr.facts.ledger import Ledger
from hmr.operations.pipeline import Draft, Pipeline, is_found_otherwise
from hmr.store import actions, claims, export_lines, imports, marks, memories, questions, reasons, repositories, states
from hmr.store.claims import Claim, Link
from hmr.store.database import Database
from hmr.text.words import find_value
from hmr.times import FOREVER, moment_or, to_moment


def has(db: Database, line: export_lines.Version) -> bool:
    return line.known_from in memories.version_times(db, line.id)[max(0, line.version - 1) :]


def version(pipeline: Pipeline, line: export_lines.Version, draft: Draft, ledger: Ledger, run: int) -> bool:
    if has(ledger.db, line):
        return False
    if old := memories.with_id(ledger.db, line.id):
        if line.previous != old.known_from or line.known_from < old.known_from:
            raise BadInput(f"{line.id} was edited here as well, and stays as it is. Copy what you want from this line.")
        row = draft.row._replace(key=old.key)
        memories.revise(ledger.db, old, row)
        ledger.touched.add(row.key)
    else:
        row = ledger.add_memory(draft.row)
        imports.note(ledger.db, run, "memory", row.key, bytes.fromhex(line.import_digest or "") or None)
    if not old or is_found_otherwise(old, row):
        pipeline.store(ledger, draft, row)
    return True


def history(line: export_lines.History, ledger: Ledger, run: int) -> bool:
    db = ledger.db
    if isinstance(line, export_lines.FactLine):
        return _believe(ledger, _claim(db, line), line)
    if isinstance(line, export_lines.LinkLine):
        link = Link(0, *_pair(db, line), line.at, line.pending, line.reason, line.claim)
        return _believe(ledger, link._replace(reason=reasons.to_store(db, link)), line)
    if isinstance(line, export_lines.QuestionLine):
        question = questions.QuestionRow(line.id, line.kind, *_pair(db, line), line.claim, line.resolution)
        return questions.put(db, question, line.known_from, line.known_to)
    if isinstance(line, export_lines.EarlierState):
        key, saved_at = states.find(db, line.runtime_id), to_moment(line.saved_at)
        return saved_at < to_moment(states.get(db, key).saved_at) and states.add_earlier(db, key, line, saved_at)
    if isinstance(line, export_lines.RepositoryLine):
        return _repository(db, line)
    memory = _key(db, line.memory)
    if isinstance(line, export_lines.MarkLine):
        if (line.by is None) != (line.kind == "confirmed") or line.by == line.memory:
            raise BadInput("by: it names a later memory, and is null only for a confirmation.")
        ledger.touched.add(memory)
        return marks.add(db, line.kind, memory, _key(db, line.by) if line.by else None, line.known_from, line.known_to)
    if isinstance(line, export_lines.Mention):
        return memories.add_mention(db, memory, line.day.toordinal())
    # These two are work in hand. For a memory that was here before, it may have been done since.
    if not imports.brought(db, run, memory):
        return False
    if isinstance(line, export_lines.Unread):
        ledger.enqueue(line.reader, memory)
        return True
    return actions.add(db, line.run, line.action, memory, line.question)


def has_state(db: Database, line: export_lines.StateLine) -> bool:
    """Whether the task is here, and the line has no later news of it."""
    if not (key := states.key_of(db, line.runtime_id)):
        return False
    here = states.get(db, key)
    finished_since = line.saved_at == here.saved_at and line.finished_at and not here.finished_at
    return not (finished_since or (line.saved_at and line.saved_at > here.saved_at))


def state(line: export_lines.StateLine, digest: bytes, ledger: Ledger, run: int) -> bool:
    db = ledger.db
    if imports.has(db, digest) or has_state(db, line):
        return False
    ledger.tick()
    saved_at = moment_or(line.saved_at, ledger.now)
    if not (key := states.key_of(db, line.runtime_id)):
        imports.note(db, run, "state", key := states.add(db, line, saved_at, line.runtime_id), digest)
    elif line.saved_at != states.get(db, key).saved_at:
        states.advance(db, key, line, saved_at)
    if line.finished_at:
        states.finish(db, key, to_moment(line.finished_at))
    return True


def _repository(db: Database, line: export_lines.RepositoryLine) -> bool:
    """One that is known here keeps the name that it has here."""
    same = line.path, line.remote, line.first_commit
    if any((each.path, each.remote, each.first_commit) == same for each in repositories.every(db)):
        return False
    repositories.put(db, repositories.Checkout(key=None, **line.model_dump(exclude={"record"})))
    return True


def _claim(db: Database, line: export_lines.FactLine) -> Claim:
    key = _key(db, line.memory)
    if line.memory_known_from not in memories.version_times(db, line.memory):
        raise BadInput(f"This fact belongs to a version of {line.memory} that is not in this store.")
    memory = memories.get(db, key, line.known_to - 1)
    start, quote = line.start, line.quote
    if memory.content[start : start + len(quote)] != quote:  # The words were edited, or a secret has been masked.
        if not find_value(memory.content, line.value):
            raise BadInput(f"{line.memory} doesn't have the words that this fact quotes.")
        start, quote = named_facts.cite(memory.content, line.value, None)
    own = {
        "key": 0,
        "name": line.key,
        "memory": memory.key,
        "corrected_by": _key(db, line.corrected_by) if line.corrected_by else None,
        "slot": claims.slot_of(line.subject, line.namespace, line.key, line.project),
        "start": start,
        "quote": quote,
    }
    fields: dict[str, Any] = dict(line) | own
    return Claim(*(fields[name] for name in Claim._fields))


def _believe(ledger: Ledger, record: Claim | Link, line: export_lines.Believed) -> bool:
    if overlapping := claims.overlapping(ledger.db, record, line.known_from, line.known_to):
        key, since, until = overlapping
        # Unless an earlier export brought it and it has been closed since, it is here already.
        if not (since == line.known_from and line.known_to < until == FOREVER):
            return False
    elif line.known_to == FOREVER:
        ledger.add(record, known_from=line.known_from)
        return True
    ledger.watch(record)
    key = key if overlapping else claims.add(ledger.db, record, line.known_from)
    claims.close(ledger.db, record._replace(key=key), line.known_to)
    return True


def _pair(db: Database, line: export_lines.LinkLine | export_lines.QuestionLine) -> tuple[int, int]:
    if line.old == line.new:
        raise BadInput("old and new are the same memory.")
    return _key(db, line.old), _key(db, line.new)


def _key(db: Database, memory_id: str) -> int:
    if row := memories.with_id(db, memory_id):
        return row.key
    raise BadInput(f"It refers to {memory_id}, which no earlier line brought in.")
