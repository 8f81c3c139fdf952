import os
import time
from pathlib import Path

import pytest

from hmr import inputs
from hmr.operations import backup
from tests.support.api import contents, until
from tests.support.cli import hmr


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    monkeypatch.setattr(backup, "AFTER_START_SECONDS", 0)
    monkeypatch.setattr(backup, "LOOK_SECONDS", 0.01)


def backups(api):
    return [Path(path) for path in api.get("/status")["backups"]]


def test_one_backup_a_day_and_only_the_last_few(start):
    api = start(backups=2)
    for day in range(1, 4):
        api.save(f"Day {day}")
        until(lambda day=day: backups(api) and backups(api)[-1].name.startswith(f"{day:05}"))
        api.save(f"Later on day {day}")
        time.sleep(0.05)
        assert len(backups(api)) == min(day, 2)
        if day < 3:
            os.utime(backups(api)[-1], (0, time.time() - 25 * 3600))


def test_what_is_erased_leaves_the_daemon_s_own_backups(start, folder):
    api = start(encryption=False)
    old, new = api.save_all(["I live in Leeds.", "I moved to Marmaladeville."])
    [backup] = until(lambda: backups(api))
    assert b"Marmaladeville" in backup.read_bytes()
    api.delete(new)
    api.wait_until_synced()
    assert not any(b"marmaladevil" in path.read_bytes().lower() for path in folder.rglob("*") if path.is_file())
    api.close()
    hmr("restore", "--yes")
    assert contents(start().get("/memories", status="current")["memories"]) == [old["content"]]


def test_no_copy_of_an_erased_row_is_left_between_the_others(start, folder):
    api = start(encryption=False)
    lines = "".join(f'{{"content": "Marmaladeville {number} {"jam " * 50}"}}\n' for number in range(60))
    api.store.import_lines([lines.encode()], inputs.Import())
    manual = Path(api.post("/backup")["path"])
    manual.rename(manual.with_name("00000-daily.db"))
    api.post("/import/undo")
    api.wait_until_synced()
    assert not any(b"marmaladevil" in path.read_bytes().lower() for path in folder.rglob("*") if path.is_file())
