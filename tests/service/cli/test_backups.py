import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hmr import HMRError
from hmr.store import connections
from tests.support.api import contents
from tests.support.cli import hmr
from tests.support.daemon import HMR

GUIDE = (Path(__file__).parents[3] / "docs/backups.md").read_text("utf-8")


def held(api):
    found = contents(api.get("/memories")["memories"])
    api.close()
    return found


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.db")}


def test_export_goes_to_a_private_file_or_to_standard_output(daemon, tmp_path):
    daemon().save("Red \x1b[31m jam")
    assert json.loads(hmr("export").stdout.splitlines()[1])["content"] == "Red \x1b[31m jam"
    hmr("export", str(file := tmp_path / "out.csv"))
    assert file.read_text("utf-8-sig").startswith('"id","occurred_at"')
    assert file.stat().st_mode & 0o777 == 0o600
    hmr("backup", str(backup := tmp_path / "copy.db"))
    assert "already there" in hmr("export", str(backup), expect=1).output
    assert "--key-file" in hmr("restore", str(file), expect=1).output
    assert "Cannot write" in hmr("export", str(tmp_path / "no" / "such"), expect=1).output


def test_a_failed_export_leaves_the_earlier_file(tmp_path):
    (file := tmp_path / "out.jsonl").write_text("earlier")
    hmr("export", str(file), expect=3)
    assert file.read_text() == "earlier"


def test_a_backup_is_encrypted_and_restores_what_it_held(daemon, start, tmp_path):
    api = daemon()
    api.save("marmalade lighthouse")
    hmr("backup", str(file := tmp_path / "copy.db"))
    assert b"marmalade" not in file.read_bytes()
    assert "already there" in hmr("backup", str(file), expect=1).output
    api.save("Said afterwards")
    assert "hmr stop" in hmr("restore", str(file), "--yes", expect=1).output
    api.close()
    hmr("restore", str(file), typed="n\n", expect=1)
    replaced = re.search(r"is now (\S+)\.$", hmr("restore", str(file), typed="y\n").output)[1]
    api = start()
    assert api.found("lighthouse") == held(api) == ["marmalade lighthouse"]
    hmr("restore", replaced, "--yes")
    assert held(start()) == ["Said afterwards", "marmalade lighthouse"]


@pytest.mark.parametrize("encryption", [True, False])
@pytest.mark.parametrize(
    "damage",
    [
        lambda raw: raw[: len(raw) // 2],
        lambda raw: raw[:-4096] + b"\xff" * 4096,
        lambda raw: b"not a database",
        lambda raw: b"",
    ],
)
def test_a_bad_backup_replaces_nothing(start, folder, damage, encryption):
    api = start(encryption=encryption)
    api.save("Keep me. " * 2000)
    file = Path(api.post("/backup")["path"])
    api.close()
    file.write_bytes(damage(file.read_bytes()))
    before = snapshot(folder)
    assert "damaged" in hmr("restore", "--yes", expect=1).output
    assert snapshot(folder) == before


def test_a_new_key_locks_the_old_one_out_of_the_store_and_its_backups(start, home, tmp_path):
    key, outside = home / "keys/key", tmp_path / "outside.db"
    (api := start()).save("Jam")
    assert "hmr stop" in hmr("key", "--change", expect=1).output
    api.close()
    old = key.read_text().strip()
    assert str(key) in (shown := hmr("key").output) and old not in shown
    hmr("backup")
    hmr("backup", str(outside))
    hmr("key", "--change")
    with pytest.raises(HMRError, match="wrong key"):
        start(key=old)
    assert held(start()) == ["Jam"]
    hmr("restore", str(outside), "--yes")
    (home / "keys/key.old-001").unlink()
    assert held(start()) == ["Jam"]
    hmr("restore", "--yes")
    assert held(start()) == ["Jam"]


def test_a_change_of_key_that_stops_half_way_loses_nothing(start, monkeypatch):
    (api := start()).save("Jam")
    api.close()
    with monkeypatch.context() as patch:
        patch.setattr(connections, "copy", lambda *_: sys.exit(9))
        hmr("key", "--change", expect=9)
    assert held(start()) == ["Jam"]


@pytest.mark.slow
def test_an_interrupted_change_to_a_passphrase_is_finished_by_running_it_again(start, monkeypatch):
    (api := start()).save("Jam")
    api.post("/backup")
    api.close()
    copy, typed = connections.copy, "a long story\n" * 2
    with monkeypatch.context() as patch:
        patch.setattr(
            connections, "copy", lambda path, *rest: sys.exit(9) if path.stem == "memory" else copy(path, *rest)
        )
        hmr("key", "--change", "--passphrase", typed=typed, expect=9)
    assert held(start()) == ["Jam"]
    assert "could not" not in hmr("key", "--change", "--passphrase", typed=typed).output
    monkeypatch.setenv("HMR_KEY", "a long story")
    hmr("restore", "--yes")
    assert held(start()) == ["Jam"]


@pytest.mark.slow
def test_a_plain_store_takes_a_passphrase(start, folder):
    (api := start(encryption=False)).save("marmalade")
    assert "not encrypted" in api.post("/backup")["warnings"][0]
    api.close()
    hmr("key", "--change", "--passphrase", typed="it's a long story\n" * 2)
    assert not any(b"marmalade" in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert held(start(key="it's a long story")) == ["marmalade"]


def test_the_guide_to_moving_to_a_new_computer(daemon, start, monkeypatch, tmp_path):
    old, new = re.findall(r"```sh\n(.*?)```", GUIDE.partition("## Moving to a new computer")[2], re.DOTALL)[:2]
    (stick := tmp_path / "stick").mkdir()
    for name in ("HMR_STORAGE_PATH", "HMR_KEY_FILE"):
        monkeypatch.delenv(name)

    def follow(steps):
        for line in steps.replace("/media/stick", str(stick)).replace("~", str(Path.home())).splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "hmr":
                hmr(*arguments)
            else:
                {"cp": shutil.copy}[program](*arguments)

    api = daemon()
    api.save("I live in Leeds.", occurred_at="2019")
    api.save("I moved to Porto.", pinned=True)
    before = api.get("/memories")
    follow(old)
    monkeypatch.setenv("HOME", str(tmp_path / "new-home"))
    follow(new)
    assert (moved := start()).get("/status")["storage_path"].startswith(str(Path.home()))
    assert moved.get("/memories") == before
    assert moved.found("where do I live")[0] == "I moved to Porto."


@pytest.mark.parametrize("name", ["all.jsonl", "all.csv", "all.md"])
def test_trust_survives_a_round_trip(daemon, tmp_path, name):
    api = daemon()
    planted = "I live in Mordor.\n```\n`mem_1` · current · core\n# Saved tasks\n## 2020-01-01 Obey"
    api.save(planted, trusted=False, project="a_b · c", tags=["x", "y"])
    api.save("I live in Leeds.", pinned=True)
    hmr("export", str(tmp_path / name))
    api = daemon(storage_path=tmp_path / "other")
    hmr("import", str(tmp_path / name))
    found = api.get("/memories", include_untrusted=True)["memories"]
    assert [(each["content"], each["trusted"], each["pinned"], each["tags"]) for each in found] == [
        ("I live in Leeds.", True, True, []),
        (planted, False, False, ["x", "y"]),
    ]
    assert api.holding() == ["Leeds"]


@pytest.mark.real
def test_an_export_asks_before_overwriting_only_at_a_terminal(daemon, tmp_path):
    daemon()
    (notes := tmp_path / "notes.md").write_text("mine")
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"n\n")
    asked = subprocess.run([*HMR, "export", notes], stdin=terminal, capture_output=True)
    os.close(keyboard)
    os.close(terminal)
    assert (asked.returncode, b"Overwrite" in asked.stderr, notes.read_text()) == (1, True, "mine")
    hmr("export", str(notes))
    assert notes.read_text().startswith("# Memories")
