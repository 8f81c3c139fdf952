"""Notes that 3.0.0 imported, and read without their headings. It took each colleague's employer for the user's."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hmr.importers.items import Options
from hmr.importers.transfer import Transfer
from tests.hmr.importers.samples import write

OLD = Path(__file__).with_name("notes_of_3_0_0")
TEAM = "# Team\n### Priya Raman\n- Works at Acme\n- Lives in York\n### Tomas Berg\n- Works at Globex\n"
FACTS = {("user", "Fernway"), ("Priya Raman", "Acme"), ("Priya Raman", "Leeds"), ("Tomas Berg", "Globex")}


def facts(api):
    api.wait_until_synced()
    return {(each["subject"], each["value"]) for each in api.get("/facts")["facts"] if each["status"] == "current"}


@pytest.mark.real
def test_in_its_store_they_gain_their_headings_and_follow_their_files(start, folder, tmp_path):
    folder.mkdir(exist_ok=True)
    with closing(sqlite3.connect(shutil.copy(OLD / "memory.db", folder))) as db, db:
        db.execute("UPDATE imports SET label = ?", [str(tmp_path / "vault")])
    api = start(real=True, encryption=False)
    assert facts(api) == FACTS
    [rule] = api.recall("May I run migrations against production?", top_k=1)["memories"]
    assert (rule["context"], rule["content"]) == ("Rules / Never", "Run migrations against production")

    write(tmp_path / "vault/team.md", TEAM)
    changes = Transfer(api.store, tmp_path / "vault", Options(), dry_run=False).run().changes
    assert (changes["added"], changes["changed"], changes["ended"]) == (0, 1, 4)
    assert facts(api) ^ FACTS == {("Priya Raman", "Leeds"), ("Priya Raman", "York")}


def test_in_its_export_they_gain_their_headings(api):
    assert Transfer(api.store, OLD / "export.jsonl", Options(), dry_run=False).run().errors == []
    assert facts(api) == FACTS
