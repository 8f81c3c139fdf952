import re

from playwright.sync_api import expect

from tests.support.api import contents
from tests.support.pages import click, listed, press, told


def test_an_import_is_listed_browsed_and_undone(daemon, visit):
    api = daemon()
    api.save("Mine.")
    api.call("POST", "/import?label=notes.md", content='{"content": "Theirs."}')
    page = visit(view="imports")
    page.get_by_role("link", name="1 memory").click()
    expect(listed(page, "Memories")).to_have_text(["Theirs."])
    press(page, "9")
    click(page, "Undo")
    click(page, "Erase them")
    told(page, "Erased 1 memory.")
    assert contents(api.get("/memories")["memories"]) == ["Mine."]


def test_watched_paths_are_listed_with_their_problems(daemon, visit, tab):
    daemon()
    run = {"id": "imp_1", "label": "notes", "started_at": "2026-03-05T12:00Z", "finished": True, "memories": 4}
    watched = {"path": "/notes", "project": "atlas", "synced_at": None, "problem": "The folder is gone."}
    reply = {"imports": [run | {"states": 0, "changed": 2, "ended": 1}], "watched": [watched]}
    tab.route(re.compile(r"/imports\?"), lambda route: route.fulfill(json=reply))
    page = visit(view="imports")
    expect(page.get_by_role("list", name="Imports")).to_contain_text("2 changed1 ended")
    expect(page.get_by_role("list", name="Watched paths")).to_have_text("/notesNot read yetatlasThe folder is gone.")
    expect(page.locator("main")).to_contain_text("hmr import --watch")
