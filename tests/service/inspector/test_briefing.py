import re

from playwright.sync_api import expect

from tests.support.pages import click, listed, press, told


def test_a_line_is_pinned_or_dropped_and_a_prompt_saves_nothing(daemon, visit):
    api = daemon()
    api.post("/save_state", goal="Ship the cache", project="atlas")
    rule = api.save("Always run make check before a commit.", project="atlas")
    trap = api.save("The tile tests fail unless TZ is UTC.", project="atlas")
    page = visit(view="briefing", project="atlas")
    start = page.get_by_role("list", name="At the start")
    expect(start).to_contain_text("Ship the cache")
    click(start.get_by_role("listitem").filter(has_text="make check"), "Pin")
    expect(start).to_contain_text(re.compile("Pinned memories:[^:]*make check"))
    assert api.fresh(rule)["pinned"]

    page.get_by_label("Prompt", exact=True).fill("Remember that the tile tests fail unless TZ is UTC")
    press(page, "Enter")
    expect(listed(page, "At this prompt")).to_have_text([re.compile("tile tests")])
    expect(page.locator("main .notice")).to_contain_text("would also save")
    press(page, "Escape", "j", "x")
    told(page, "Archived.")
    expect(start).not_to_contain_text("tile tests")
    assert (api.fresh(trap)["status"], api.health()["total_memories"]) == ("archived", 2)
