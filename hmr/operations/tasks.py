"""A task's life: saved, continued, found, finished and erased."""

import json
from itertools import islice

from hmr.inputs import ListStates, RestoreState, SaveState
from hmr.operations.erase import clear_traces, erase_from_backups
from hmr.records import DeletedState, NothingRestored, Restored, SavedState, State, States
from hmr.store import imports, states
from hmr.store.database import Database
from hmr.text.masking import Masker
from hmr.text.words import query_terms, terms
from hmr.times import to_moment
from hmr.transaction import Reader, Writer

_SAID = {"goal", "plan", "context"}


def save(writer: Writer, request: SaveState) -> SavedState:
    masker = Masker()
    state = request.model_copy(update=masker.fields(request.model_dump(include={*_SAID, "project"})))
    warnings = request.notices() + masker.warnings
    with writer.transaction() as ledger:
        db = ledger.db
        if request.runtime_id and not _SAID & request.model_fields_set:
            states.find(db, request.runtime_id)  # With only an id, there is nothing to make a new task from.
        if continued := states.key_of(db, request.runtime_id):
            was = states.get(db, continued)
            state = state.model_copy(update={name: getattr(was, name) for name in _SAID - request.model_fields_set})
        else:
            warnings += ["runtime_id: no task has that id, so it was ignored."] if request.runtime_id else []
            continued = next(iter(_open_with_goal(db, state)), None)
        if continued:
            states.advance(db, continued, state, ledger.now)
            imports.release_state(db, continued)
        saved = states.get(db, continued or states.add(db, state, ledger.now))
    return SavedState(**dict(saved), created=not continued, warnings=warnings)


def restore(reader: Reader, request: RestoreState) -> Restored | NothingRestored:
    with reader.snapshot() as timeline:
        db, named = timeline.db, request.runtime_id
        state = states.get(db, states.find(db, named)) if named else states.to_resume(db, request.project)
    return Restored(**dict(state)) if state else NothingRestored()


def page(reader: Reader, request: ListStates) -> States:
    saved_at, _, key = (request.cursor or "").rpartition("-")
    wanted = set(query_terms(request.query or ""))
    with reader.snapshot() as timeline:
        every = states.newest(timeline.db, request.project, request.status, (int(saved_at), int(key)) if key else None)
        found = list(islice((each for each in every if not wanted or wanted <= _terms(each[1])), request.limit + 1))
    shown = found[: request.limit]
    cursor = f"{to_moment(shown[-1][1].saved_at)}-{shown[-1][0]}" if len(found) > len(shown) else None
    return States(states=[state for _, state in shown], next_cursor=cursor, warnings=request.notices())


def history(reader: Reader, runtime_id: str) -> States:
    with reader.snapshot() as timeline:
        key = states.find(timeline.db, runtime_id)
        return States(states=[*states.earlier(timeline.db, key), states.get(timeline.db, key)])


def finish(writer: Writer, runtime_id: str) -> State:
    with writer.transaction() as ledger:
        db = ledger.db
        key = states.find(db, runtime_id)
        if states.finish(db, key, ledger.now):
            # In a store from 3.0.0 each save is a task of its own, and the one before would be offered next.
            for other in _open_with_goal(db, states.get(db, key)):
                states.finish(db, other, ledger.now)
        return states.get(db, key)


def erase(writer: Writer, runtime_id: str) -> DeletedState:
    with writer.transaction() as ledger:
        state = states.get(ledger.db, states.find(ledger.db, runtime_id))
        states.erase(ledger.db, runtime_id)
        erase_from_backups(ledger, [runtime_id])
    return DeletedState(**dict(state), warnings=clear_traces(writer))


def _open_with_goal(db: Database, state: State | SaveState) -> list[int]:
    wanted = states.goal_of(state.goal)
    return [key for key, *_, goal in states.open_goals(db, state.project) if wanted and goal == wanted]


def _terms(state: State) -> set[str]:
    context = json.dumps(state.context, ensure_ascii=False).replace("\\n", " ")
    return set(terms(" ".join([state.goal or "", *state.plan, context])))
