import shutil

from playwright.sync_api import expect

from tests.hmr.importers.samples import write
from tests.support.api import contents, until
from tests.support.cli import hmr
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


def test_a_watched_path_shows_its_problem_and_its_last_sync_is_undone(daemon, visit, tmp_path, monkeypatch):
    monkeypatch.setattr("hmr.operations.watch.QUIET_SECONDS", 0.05)
    monkeypatch.setattr("hmr.operations.watch.POLL_SECONDS", 0.1)
    api, vault = daemon(), tmp_path / "vault"
    write(vault / "a.md", "Figs ripen in August")
    hmr("import", "--watch", str(vault), "--project", "garden")
    api.wait_until_synced()
    write(vault / ".draft", "Figs ripen in September").replace(vault / "a.md")
    until(lambda: api.found("figs") == ["Figs ripen in September"])
    shutil.rmtree(vault)
    until(lambda: "is missing" in (api.get("/imports")["watched"][0]["problem"] or ""))
    page = visit(view="imports")
    for text in (str(vault), "garden", "is missing"):
        expect(page.get_by_role("list", name="Watched paths")).to_contain_text(text)
    expect(page.locator(".row").first).to_contain_text("1 changed")
    press(page, "j", "f")
    click(page, "Erase them")
    told(page, "Erased 1 memory.")
    assert api.found("figs") == ["Figs ripen in August"]
