import json

import pytest

from tests.support.api import contents, until
from tests.support.cli import hmr
from tests.support.traces import decrypted, traces


def bring_in(api, *lines):
    text = "\n".join(json.dumps({"content": line} if isinstance(line, str) else line) for line in lines)
    return api.call("POST", "/import", content=text)


def left(api):
    return set(contents(api.get("/memories", include_untrusted=True, limit=1000)["memories"]))


@pytest.fixture
def filled(daemon):
    api = daemon()
    api.save("old", occurred_at="2015")
    api.save("garden", project="Garden", trusted=False)
    api.save("locked", project="garden", immutable=True)
    api.save("mail", source="mail")
    api.save("turn", session="7", speaker="user")
    api.save("second", supersedes=api.save("first", project="kernel")["id"])
    api.post("/save_state", goal="Weed", project="garden")
    api.import_id = bring_in(api, "imported")["import_id"]
    return api


@pytest.mark.parametrize(
    ("filters", "gone", "tasks"),
    [
        ({"project": "GARDEN"}, ["garden"], 1),
        ({"source": "mail"}, ["mail"], 0),
        ({"session": 7}, ["turn"], 0),
        ({"status": "superseded"}, ["first"], 0),
        ({"before": "2016"}, ["old"], 0),
        ({"import_id": None}, ["imported"], 0),
        ({"project": "garden", "before": "2016"}, [], 0),
        ({"project": "nowhere"}, [], 0),
    ],
)
def test_it_counts_first_and_erases_only_what_matches(filled, filters, gone, tasks):
    api, before = filled, left(filled)
    filters = {name: value or api.import_id for name, value in filters.items()}
    shown = api.post("/forget", **filters)
    assert (shown["erased"], contents(shown["samples"]), shown["states"], left(api)) == (False, gone, tasks, before)
    done = api.post("/forget", **filters, confirm=True)
    assert (done["memories"], done["spared"], left(api)) == (len(gone), tasks, before - set(gone))
    assert len(api.get("/states")["states"]) == 1 - tasks


@pytest.mark.parametrize(
    "filters",
    [{}, {"project": " ", "before": "2030"}, {"sesion": "7", "before": "2030"}, {"before": "2030", "at_most": 2}],
)
def test_a_slip_erases_nothing(filled, filters):
    before = left(filled)
    filled.post("/forget", 422, **filters, confirm=True)
    assert left(filled) == before


def test_the_command_shows_before_it_asks(filled):
    assert "1 memory and 1 saved state. Another 1" in hmr("forget", "--project", "garden", typed="n\n", expect=1).output
    hmr("forget", "--older-than", "1000", "--dry-run", "--yes")
    hmr("forget", expect=2)
    hmr("forget", "--project", "", "--older-than", "0", "--yes", expect=1)
    assert {"old", "garden"} <= left(filled)
    assert "Erased 1 memory." in hmr("forget", "--older-than", "1000", typed="y\n").output
    assert "old" not in left(filled)


@pytest.mark.slow
def test_the_disk_space_comes_back(api, folder):
    def size():
        api.wait_until_synced()
        return sum(path.stat().st_size for path in folder.glob("memory.db*"))

    api.save("The ferry leaves at nine")
    api.save_all([f"Crate {number} holds {'plums ' * 300}" for number in range(300)], source="crates")
    full = size()
    assert api.post("/forget", source="crates", confirm=True)["memories"] == 300
    assert (size() < full / 4, api.found("ferry")) == (True, ["The ferry leaves at nine"])


def test_undo_takes_back_only_its_own_work(api):
    home = api.save("I live in Leeds.")
    lines = ["I moved to Porto.", "saved again", "pinned", "edited", "untouched"]
    bring_in(api, *lines)
    memories = {memory["content"]: memory for memory in api.get("/memories")["memories"]}
    api.save("saved again")
    api.patch(memories["pinned"], pinned=True)
    api.patch(memories["edited"], content="reworded")
    assert (api.fresh(home)["status"], bring_in(api, *lines)["skipped"]) == ("superseded", 5)
    undone = api.post("/import/undo")
    assert (undone["memories"], undone["warnings"][0][:22]) == (2, "3 of its memories stay")
    assert (left(api), api.holding()) == ({"I live in Leeds.", "saved again", "pinned", "reworded"}, ["Leeds"])


def test_undo_does_not_reach_past_an_import_that_was_emptied(api):
    bring_in(api, "first")
    bring_in(api, "second")
    api.delete(api.get("/memories")["memories"][0])
    assert (api.post("/import/undo")["memories"], left(api)) == (0, {"first"})


def test_a_forgotten_project_loses_its_name_and_checkouts_in_the_backups_too(daemon, folder):
    api = daemon()
    checkout = {"name": "hazelnut", "path": "/clients/walnut/hazelnut", "remote": "example.org/pecan/hazelnut"}
    api.call("POST", "/projects/identify", json=checkout | {"first_commit": "a1"})
    api.save("Ship on Fridays", project="hazelnut", source="mail")
    api.store._backups.take("daily")
    api.post("/forget", project="hazelnut", source="mail", confirm=True)
    assert traces(api, folder, ["walnut"])
    assert "checked out are forgotten" in hmr("forget", "--project", "Hazelnut", typed="y\n").output
    assert traces(api, folder, ["hazelnut", "walnut", "pecan"]) == []
    until(lambda: [b"hazelnut" in decrypted(path) for path in folder.glob("backups/*.db")] == [False])


@pytest.mark.parametrize("hooks", [True, False])
def test_a_project_stays_known_for_its_immutable_memories_or_to_keep_its_hooks_off(api, hooks):
    api.call("POST", "/projects/identify", json={"name": "bed", "path": "/bed", "first_commit": "a1"})
    api.post("/projects/hooks", project="bed", hooks=hooks)
    api.save("Water at dusk", project="bed", immutable=hooks)
    api.post("/forget", project="bed", confirm=True)
    assert [(each["hooks"], len(each["repositories"])) for each in api.get("/projects")["projects"]] == [(hooks, 1)]
