import re

from playwright.sync_api import expect

from tests.support.pages import click, listed, press, told


def test_an_empty_store_says_how_to_begin_and_takes_a_memory(daemon, visit):
    api = daemon()
    page = visit()
    expect(page.locator("main")).to_contain_text("hmr setup")
    click(page, "Add a memory")
    page.keyboard.type("I take tea black.")
    press(page, "Control+Enter")
    expect(listed(page, "Today")).to_have_text(["I take tea black."])
    expect(page.locator(".told")).to_contain_text("Saved by you, here")
    assert api.found("tea") == ["I take tea black."]


def test_changes_name_their_agent_and_can_be_undone(daemon, visit):
    api = daemon()
    old = api.save("I live in Leeds.", occurred_at="2020")
    api.save("I moved to Porto.", metadata={"agent": "codex"})
    page = visit()
    newest = page.locator(".card").first
    expect(newest).to_contain_text(re.compile("Saved by codex.*I moved to Porto.*ReplacedI live in Leeds"))
    press(page, "j", "t")
    told(page, "It holds.")
    assert api.fresh(old)["status"] == "current"
    press(page, "u")
    told(page, "Undone.")
    assert api.fresh(old)["status"] == "superseded"
    click(newest, "Undo the save")
    click(page, "Forget for good")
    expect(listed(page, "Today")).to_have_text(["I live in Leeds."])
    assert api.holding() == ["Leeds"]
