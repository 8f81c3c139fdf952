import re

from playwright.sync_api import expect

from tests.support.api import contents
from tests.support.marks import likely_change, mark
from tests.support.pages import click, listed, press, told


def test_browsing_pages_and_filters(daemon, visit):
    api = daemon()
    api.save_all([f"Note {number}" for number in range(27)], project="atlas", namespace="notes")
    api.save("Tea, no sugar.", project="borealis", namespace="tastes", tier="core")
    page = visit(view="browse")
    memories = listed(page, "Memories")
    expect(memories).to_have_count(25)
    click(page, "Older")
    expect(memories).to_have_text(["Note 2", "Note 1", "Note 0"])
    page.get_by_label("Filter by words").fill("note 26")
    expect(memories).to_have_text(["Note 26"])
    page.get_by_label("Filter by words").clear()
    page.get_by_label("Tier").select_option("core")
    expect(memories).to_have_text(["Tea, no sugar."])
    page.get_by_label("Namespace").select_option("notes")
    expect(page.get_by_text("No memory matches")).to_be_visible()
    page.get_by_label("Tier").select_option("")
    expect(memories).to_have_count(25)
    page.locator("#project").select_option("borealis")
    expect(page.get_by_text("No memory matches")).to_be_visible()


def test_outdated_notes_show_their_successor_and_restatements_are_grouped(daemon, visit):
    api = daemon()
    mark(api, "restated", api.save("Keep it short."), api.save("Be brief."))
    likely_change(api, "Paint the shed red.", "Paint the shed blue.")
    page = visit(view="browse")
    expect(page.locator(".linked")).to_have_text("NewerPaint the shed blue.")
    expect(page.get_by_text("Said 2 times")).to_be_visible()
    expect(page.get_by_text("Keep it short.")).to_be_hidden()
    page.get_by_text("1 other wording").click()
    expect(page.get_by_text("Keep it short.")).to_be_visible()


def test_a_few_are_selected_by_key_and_changed(daemon, visit):
    api = daemon()
    api.save_all(["One", "Two", "Three"])
    page = visit(view="browse")
    expect(listed(page, "Memories")).to_have_count(3)
    press(page, "j", "x", "j", "x", "P")
    told(page, "Pinned 2 memories.")
    assert contents(api.get("/memories", pinned=True)["memories"]) == ["Three", "Two"]
    press(page, "X", "A")
    told(page, "Archived 3 memories.")
    assert api.found("one") == []
    press(page, "u")
    told(page, "Undone.")
    page.get_by_label("Select: One").check()
    click(page, "Move")
    page.get_by_label("To the project").fill("atlas")
    press(page, "Enter")
    told(page, "Moved 1 memory.")
    assert [(each["project"], each["status"]) for each in api.get("/memories")["memories"]][2] == ("atlas", "current")


def test_all_that_match_are_forgotten_and_the_general_ones_left_out(daemon, visit):
    api = daemon()
    api.save_all([f"Note {number}" for number in range(30)], project="atlas")
    api.save("Locked.", project="atlas", immutable=True)
    api.save("General.")
    page = visit(view="browse", project="atlas")
    expect(listed(page, "Memories").first).to_have_text("General.")
    page.get_by_label("Leave out general memories").check()
    expect(listed(page, "Memories").first).to_have_text("Locked.")
    click(page, "Select all that match")
    click(page, "Forget")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("Forget 30 memories.*1 immutable one is left alone"))
    click(page, "Forget for good")
    expect(listed(page, "Memories")).to_have_text(["Locked."])
    assert api.health()["total_memories"] == 2
