"""Takes a whole import back."""

from hmr.inputs import UndoImport
from hmr.pace import in_background
from hmr.records import UndoneImport
from hmr.store import erased, imports, memories
from hmr.workspace import Workspace
from hmr.writing import erasing

LOT = 16


@in_background()
def undo(workspace: Workspace, request: UndoImport) -> UndoneImport:
    """It goes a few memories a commit. If it is interrupted, calling it again finishes it."""
    db, count = workspace.db, 0
    with workspace.read():
        run = imports.find(db, request.import_id)
        import_id = str(imports.id_of(db, run))
    while True:
        db.pace.give_way()
        with workspace.write() as ledger:
            if not (keys := imports.erasable(db, run, LOT)):
                states = imports.erase_states(db, run)
                erased.add(db, states)
                kept = imports.size(db, run)
                imports.remove(db, run)
                break
            for key in keys:
                erasing.remove(ledger, memories.get(db, key))
        count += len(keys)
    warnings = [f"{kept} of its memories were made immutable afterwards, and stay."] if kept else []
    warnings += request.notices() + erasing.clear_traces(db)
    return UndoneImport(import_id=import_id, memories=count, states=len(states), warnings=warnings)
