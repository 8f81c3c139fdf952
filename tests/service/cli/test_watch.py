import json
import shutil

import pytest

from tests.hmr.importers.samples import write
from tests.support.api import contents, until
from tests.support.cli import hmr


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr("hmr.operations.watch.QUIET_SECONDS", 0.05)
    monkeypatch.setattr("hmr.operations.watch.POLL_SECONDS", 0.1)


def holds(api, *texts):
    return until(lambda: set(contents(api.get("/memories", status="current")["memories"])) == set(texts))


def test_a_watched_folder_is_followed_across_a_restart_until_it_is_dropped(daemon, monkeypatch, tmp_path):
    # So that every file is synced within the tick in which it was written.
    monkeypatch.setattr("hmr.importers.sources.CLOCK_TICK_NS", 500_000_000)
    api, vault = daemon(), tmp_path / "vault"
    write(vault / "a.md", "Figs ripen in August")
    assert "Watching" in hmr("import", "--watch", str(vault), "--project", "garden").stdout
    write(vault / "a.md", "Figs ripen in September")
    write(vault / "new/b.md", "Plums need netting")
    assert holds(api, "Figs ripen in September", "Plums need netting")
    [watched] = json.loads(hmr("import", "--list", "--json").stdout)["watched"]
    assert (watched["path"], watched["project"], watched["problem"]) == (str(vault), "garden", None)

    # What was erased stays out while its file stays as it is, also after an upgrade.
    api.wait_until_synced()
    api.post("/forget", source="new/b.md", confirm=True)
    api.close()
    monkeypatch.setattr("hmr.importers.transfer.__version__", "99.0")
    write(vault / "a.md", "Figs ripen in October")
    api = daemon()
    assert holds(api, "Figs ripen in October")
    api.wait_until_synced()
    assert holds(api, "Figs ripen in October")

    hmr("import", "--unwatch", str(vault))
    until(lambda: not api.store._watcher._watches)
    assert api.get("/imports")["watched"] == []
    assert "is not watched" in hmr("import", "--unwatch", str(vault), expect=1).stderr


@pytest.mark.parametrize("watched", ["vault", "vault/a.md"])
def test_a_watched_path_that_goes_away_ends_nothing_and_is_followed_again(daemon, tmp_path, watched):
    api, vault = daemon(), tmp_path / "vault"
    write(vault / "a.md", "Figs ripen in August")
    hmr("import", "--watch", str(tmp_path / watched))
    api.wait_until_synced()
    shutil.rmtree(vault)
    until(lambda: "Nothing that came from it was ended" in (api.get("/imports")["watched"][0]["problem"] or ""))
    assert holds(api, "Figs ripen in August")
    for month in ("September", "October"):
        write(vault / ".draft", f"Figs ripen in {month}").replace(vault / "a.md")
        assert holds(api, f"Figs ripen in {month}")
    for take_away in (shutil.rmtree, lambda folder: folder.rename(tmp_path / "moved")):
        take_away(vault)
        for month in ("May", "June"):
            write(vault / "a.md", f"Figs ripen in {month}")
            assert holds(api, f"Figs ripen in {month}")
