"""What the import contracts in pyproject.toml cannot see."""

import ast
import re
import sys
from pathlib import Path

from hmr import inputs

ROOT = Path(__file__).parent.parent
SQL = re.compile(r"\b(SELECT .+ FROM|INSERT (OR \w+ )?INTO|UPDATE \w+ SET|DELETE FROM|PRAGMA )", re.DOTALL)


def test_all_sql_for_our_database_is_in_the_store():
    with_sql = {
        path.relative_to(ROOT).as_posix()
        for package in ("hmr", "service")
        for path in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value)
    }
    readers_of_other_programs = {f"hmr/importers/{name}.py" for name in ("databases", "openclaw", "opencode")}
    assert {path for path in with_sql if not path.startswith("hmr/store/")} == readers_of_other_programs


def test_a_save_that_replaces_a_fact_runs_through_few_files(api):
    old, files = api.store.ingest("I live in Leeds."), set()
    sys.setprofile(lambda frame, *_: files.add(Path(frame.f_code.co_filename)))
    try:
        saved = api.store.ingest(inputs.Ingest(content="I moved to Porto last week."))
    finally:
        sys.setprofile(None)
    assert saved.superseded == [old.id]
    library = sorted(path.relative_to(ROOT).as_posix() for path in files if path.is_relative_to(ROOT / "hmr"))
    assert 20 < len(library) <= 35, library
