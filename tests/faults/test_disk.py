"""A disk that is full, read-only or damaged."""

import os
import random
import shutil
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from hmr import HMRError, Settings
from hmr.errors import Damaged
from hmr.store import connections, keys, memories
from tests.support.api import contents
from tests.support.cli import hmr
from tests.support.daemon import HMR

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process limits")


def fill_and_recover(daemon, fill, make_room):
    first = daemon.save("The boiler is serviced each autumn")
    fill()
    saved = []
    while (response := daemon.http.post("/ingest", json={"content": f"Crate {len(saved)} " * 200})).is_success:
        saved.append(response.json()["id"])
        assert len(saved) < 500
    assert (response.status_code, response.json()["code"]) == (507, "disk_full"), response.text
    daemon.post("/ingest_batch", 507, items=[{"content": f"Jar {number} " * 200} for number in range(20)])
    daemon.call("POST", "/import", 507, content='{"content": "%s"}' % ("Jar " * 5000))
    assert daemon.found("boiler")[0] == first["content"]
    assert b'"record":"end"' in daemon.http.get("/export").content
    make_room()
    saved.append(daemon.save("There is room again")["id"])
    assert {memory["id"] for memory in daemon.get("/memories", limit=1000)["memories"]} == {first["id"], *saved}
    daemon.wait_until_synced()
    daemon.stop()
    assert "Traceback" not in daemon.log


@linux_only
def test_a_file_that_may_not_grow(launch, model_server):
    daemon = launch(**model_server.environment).ready()
    limit = psutil.Process(daemon.process.pid).rlimit
    never = psutil.RLIM_INFINITY
    fill_and_recover(
        daemon, lambda: limit(psutil.RLIMIT_FSIZE, (500_000, never)), lambda: limit(psutil.RLIMIT_FSIZE, (never, never))
    )


@linux_only
def test_a_full_disk(launch, model_server, folder):
    """The daemon gets a small file system in a mount namespace of its own."""
    alone = ["unshare", "--user", "--map-root-user", "--mount"]
    folder.mkdir()
    mount = ["sh", "-c", 'mount -t tmpfs -o size=4m none "$0" && exec "$@"', str(folder)]
    if not shutil.which("unshare") or subprocess.run([*alone, *mount, "true"], capture_output=True).returncode:
        pytest.skip("this system gives no private mounts")
    daemon = launch(command=[*alone, *mount, *HMR, "serve"], **model_server.environment).ready()
    ballast = Path(f"/proc/{daemon.process.pid}/root{folder}/ballast")

    def fill():
        with pytest.raises(OSError, match="No space"):
            ballast.write_bytes(bytes(5_000_000))
        daemon.post("/backup", 507)

    fill_and_recover(daemon, fill, ballast.unlink)


@linux_only
def test_a_read_only_folder(launch, model_server, folder, cleanup):
    # Root writes anywhere, unless it gives that power up.
    mortal = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * (os.geteuid() == 0)
    options = {"command": [*mortal, *HMR, "serve"], **model_server.environment}
    daemon = launch(**options).ready()
    cleanup.callback(folder.chmod, 0o700)
    folder.chmod(0o500)
    daemon.save("Open files can still be written")
    assert "Permission denied" in daemon.post("/backup", 503)["detail"]
    daemon.stop()
    for path in folder.iterdir():
        path.chmod(0o400)
    assert f"Cannot use {folder}" in launch(**options).refusal()
    for path in (folder, *folder.iterdir()):
        path.chmod(0o700)
    assert launch(**options).ready().found("files") == ["Open files can still be written"]


@pytest.mark.parametrize("crashed", [False, True])
def test_a_damaged_database_is_reported_left_untouched_and_restored(start, folder, tmp_path, length, crashed):
    api = start()
    notes = contents(api.save_all([f"Noor keeps {number} jars. {'Plums. ' * 30}" for number in range(30)]))
    api.wait_until_synced()
    api.post("/backup")
    api.post("/save_state", goal="In the log only")
    if crashed:
        shutil.copytree(folder, tmp_path / "sound")
    api.close()
    if not crashed:
        shutil.copytree(folder, tmp_path / "sound")
    sound, database, met = (tmp_path / "sound/memory.db").read_bytes(), folder / "memory.db", 0
    pages = len(sound) // 4096
    for page in random.Random(3).sample(range(pages), pages):
        if met == length(3, pages):
            break
        shutil.rmtree(folder)
        shutil.copytree(tmp_path / "sound", folder)
        database.write_bytes(with_a_bad_page(sound, page))
        if (report := report_of_damage(start, database)) is None:
            continue  # A free page, or one that the log replaces.
        met += 1
        assert "damaged" in report and "hmr restore" in report
        hmr("restore", "--yes")
        api = start()
        assert contents(api.get("/memories")["memories"]) == notes[::-1]
        api.close()
    assert met >= 3


def with_a_bad_page(sound, page):
    return sound[: page * 4096 + 50] + bytes(100) + sound[page * 4096 + 150 :]


def test_no_bad_page_is_read_or_copied_as_zeros(start, folder, tmp_path):
    api = start()
    texts = contents(api.save_all(["Plüms. " * 2000, "Zeros of its own" + "\0" * 5000]))
    api.wait_until_synced()
    api.close()
    database, copy, key = folder / "memory.db", tmp_path / "copy.db", keys.read_key(Settings().key_file)

    def read(path):
        with closing(connections.connect(path, key, "mode=ro")) as db, db.explained():
            return [row.content for row in memories.every(db)]

    assert read(database) == texts
    sound, refused = database.read_bytes(), 0
    for page in range(1, len(sound) // 4096):
        database.write_bytes(with_a_bad_page(sound, page))
        with suppress(Damaged):
            assert read(database) == texts
        try:
            connections.copy(database, key, copy, key)
        except Damaged:
            refused += 1
        else:
            assert read(copy) == texts
    assert refused


def report_of_damage(start, database):
    """From the request that meets the damage on, the file must not change."""
    before, report = database.read_bytes(), None
    try:
        api = start()
    except HMRError as error:
        report = str(error)
    else:
        for route in ("POST /recall?query=plums", "GET /facts", "GET /status", "POST /backup", "GET /export"):
            before = before if report else database.read_bytes()
            assert api.http.request(*route.split()).status_code in (200, 503)
            report = api.health().get("warning")
        if report:
            assert api.save("Not on a damaged file", 503)["code"] == "damaged"
        api.close()
    assert not report or database.read_bytes() == before
    return report


def test_a_missing_database_is_not_replaced_by_an_empty_one(start, folder):
    (api := start()).save("Jam")
    api.post("/backup")
    api.close()
    (folder / "memory.db").unlink()
    with pytest.raises(HMRError, match="hmr restore"):
        start()
    hmr("restore")
    assert start().found("jam") == ["Jam"]
