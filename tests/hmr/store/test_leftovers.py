"""Maintenance that dies at each of its changes to the folder."""

import shutil
from pathlib import Path

import pytest

from hmr import Settings
from hmr.store import maintenance

FILES = {"memory.db", "memory.db-wal", "memory.db-shm", "memory.hnsw", "lock", "owner", "backups"}


def restore(settings):
    maintenance.restore(settings, maintenance.check(settings, maintenance.newest_backup(settings)))


@pytest.mark.slow
@pytest.mark.parametrize(
    "work", [restore, lambda settings: maintenance.change_key(settings, None), maintenance.back_up]
)
def test_no_copy_stays_behind_and_nothing_is_lost(start, folder, tmp_path, monkeypatch, work):
    api = start()
    api.save("before the backup")
    api.post("/backup")
    api.save("only in the log")
    shutil.copytree(folder, crashed := tmp_path / "crashed")
    api.close()
    shutil.rmtree(folder)
    crashed.rename(folder)
    scenes = []

    def noting(change):
        def changed(*arguments, **options):
            scenes.append(shutil.copytree(folder, tmp_path / f"scene-{len(scenes)}"))
            return change(*arguments, **options)

        return changed

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink", "hardlink_to"):
            patch.setattr(Path, name, noting(getattr(Path, name)))
        work(Settings())
    assert len(scenes) > 2
    for scene in scenes:
        api = start(storage_path=scene)
        held = len(api.get("/memories")["memories"])
        api.close()
        assert {path.name for path in scene.iterdir()} <= FILES
        assert {path.name.rpartition(".")[2] for path in scene.glob("backups/*")} <= {"db", "db-wal"}
        replaced = [maintenance.check(Settings(), path).memories for path in scene.glob("backups/*-replaced.db")]
        assert (held, replaced) in [(2, []), (1, [2])]
