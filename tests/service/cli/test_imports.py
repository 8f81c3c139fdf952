import json

import pytest

from hmr.connection import Connection
from tests.hmr.importers.samples import EXPORT, FILES, as_lines, chatgpt, said, write
from tests.support.api import contents
from tests.support.cli import hmr


@pytest.fixture
def served(daemon):
    return daemon()


def stored(api):
    return sorted(contents(api.get("/memories", limit=1000)["memories"]))


def report(*arguments, expect=0):
    return json.loads(hmr("import", *map(str, arguments), "--json", expect=expect).stdout)


def test_every_format_comes_in_once_and_can_be_taken_back(served, tmp_path):
    served.save("Mine from before.")
    for format in FILES.keys() - {"HMR export"}:
        write(tmp_path / "all" / f"{format}.txt", FILES[format])
    first = report(tmp_path / "all")
    assert len(first["formats"]) == len(FILES) - 1
    assert first["imported"]["memories"] == len(stored(served)) - 1 == 23
    again = report(tmp_path / "all")
    assert (again["imported"]["memories"], again["skipped"], again["import_id"]) == (0, 23, None)
    assert f"{first['import_id']}\t" in hmr("import", "--list").stdout

    assert "Erase 23 memories from" in hmr("import", "--undo", typed="n\n", expect=1).stderr
    assert len(stored(served)) == 24
    assert "Erased 23 memories." in hmr("import", "--undo", typed="y\n").stdout
    assert stored(served) == ["Mine from before."]
    assert "no import" in hmr("import", "--undo", expect=1).stderr


def test_undo_takes_an_id(served, tmp_path):
    first = report(write(tmp_path / "a.md", "Figs"), "--project", "orchard")
    assert served.get("/memories")["memories"][0]["project"] == "orchard"
    report(write(tmp_path / "b.md", "Plums"))
    assert report("--undo", first["import_id"], "--yes")["memories"] == 1
    assert stored(served) == ["Plums"]


def test_what_the_assistant_said_is_no_fact_about_the_user(served, tmp_path):
    conversation = chatgpt(said("user", "I live in Porto."), said("assistant", "I live in Reykjavik."))
    report(write(tmp_path / "conversations.json", [conversation]))
    served.wait_until_synced()
    assert served.holding() == ["Porto"]


def test_a_dry_run_shows_masked_samples_and_keeps_nothing(served, tmp_path):
    path = write(tmp_path / "a.csv", "text,date\nMy password is hunter2hunter2 \x1b[2J,2026-03-05T12:00Z\nFigs,\n")
    shown = hmr("import", str(path), "--dry-run").output
    assert "Format: CSV." in shown
    assert "2026-03-05\t\tMy password is" in shown
    assert "Would import 2 memories." in shown
    assert "\x1b" not in shown
    assert "hunter2" not in shown + json.dumps(report(path, "--dry-run"))
    assert stored(served) == []


def test_bad_records_are_placed_whoever_finds_them(served, tmp_path, monkeypatch):
    monkeypatch.setattr("hmr.importers.transfer.LOT_RECORDS", 2)
    lines = as_lines({"text": f"Note {at}", "facts": [{"key": "pet"}] * (at == 3)} for at in range(5))
    result = hmr("import", str(write(tmp_path / "a.jsonl", f"{{oops\n\n{lines}")), expect=1)
    assert "a.jsonl, line 1: is not JSON" in result.stderr
    assert "a.jsonl, line 6: facts" in result.stderr
    assert "Imported 4 memories, 2 failed." in result.stdout


def test_an_interrupted_import_goes_on_as_the_same_import(served, tmp_path, monkeypatch):
    monkeypatch.setattr("hmr.importers.transfer.LOT_RECORDS", 2)
    path = write(tmp_path / "a.csv", "text\nOne\nTwo\nThree\n")
    send = Connection.send

    def interrupt_the_last(self, route, fields, body):
        if b"Three" in b"".join(body):
            raise KeyboardInterrupt
        return send(self, route, fields, body)

    with monkeypatch.context() as patched:
        patched.setattr(Connection, "send", interrupt_the_last)
        assert "Run the same command again" in hmr("import", str(path), expect=1).stderr
    assert "2 memories, unfinished" in hmr("import", "--list").stdout
    assert report(path)["skipped"] == 2
    assert [(each["memories"], each["finished"]) for each in report("--list")["imports"]] == [(3, True)]


def test_our_own_export_restores_what_was_erased(served, tmp_path):
    memory = served.save("The ferry leaves at six.")
    path = write(tmp_path / "backup.jsonl", served.http.get("/export").content)
    served.delete(memory)
    assert report(path)["formats"] == {"HMR export": 1}
    assert served.fresh(memory)["recorded_at"] == memory["recorded_at"]


def test_an_export_from_a_newer_release_is_refused(served, tmp_path):
    path = write(tmp_path / "backup.jsonl", as_lines([EXPORT[0] | {"version": 99}, *EXPORT[1:]]))
    assert "version" in hmr("import", str(path), expect=1).stderr
    assert stored(served) == []


def test_wrong_usage_and_a_stopped_daemon(tmp_path):
    path = str(write(tmp_path / "a.md", "Figs"))
    for arguments in ([], ["missing.md"], ["--list", path], ["--undo", "--dry-run"], [path, "--encoding", "hex"]):
        assert "Usage:" in hmr("import", *arguments, expect=2).stderr
    assert "No daemon is running" in hmr("import", path, expect=3).stderr


def test_private_text_is_left_out(daemon, tmp_path):
    api = daemon()
    (notes := tmp_path / "notes").mkdir()
    (notes / "a.md").write_text(
        "Kept one.\n\n<private>\n\n# Zebra\n\n- zebra\n</private>\n\nKept two. <private>zebra\n\nzebra"
    )
    (notes / "b.csv").write_text(
        "text,owner\nKept three.<private>zebra</private>,<private>zebra</private>\n<private>zebra</private>,x\n"
    )
    assert "never closed" in hmr("import", str(notes)).output
    assert sorted(each["content"] for each in api.get("/memories")["memories"]) == [
        "Kept one.",
        "Kept three.",
        "Kept two.",
    ]
    assert "zebra" not in api.http.get("/export").text.lower()
