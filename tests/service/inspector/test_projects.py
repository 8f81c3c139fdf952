from playwright.sync_api import expect

from tests.support.pages import click, listed, press, told


def test_projects_are_renamed_and_merged_and_one_with_only_tasks_is_in_the_menu(daemon, visit):
    api = daemon()
    api.save("Tiles are cached.", project="atlas")
    api.post("/save_state", goal="Weed", project="plot")
    page = visit(view="projects", project="plot")
    menu = page.locator("#project option")
    expect(menu).to_have_text(["All projects", "atlas", "plot"])
    expect(listed(page, "Projects")).to_have_count(2)
    press(page, "j", "j", "e")
    page.keyboard.type("atlas\n")
    expect(page.get_by_role("alert")).to_contain_text("merge them")
    page.get_by_label("New name").fill("garden")
    press(page, "Enter")
    told(page, "Renamed.")
    expect(menu).to_have_text(["All projects", "atlas", "garden"])
    page.get_by_role("button", name="Merge").last.click()
    page.get_by_label("Into").select_option("atlas")
    click(page, "Merge for good")
    expect(page.get_by_role("list", name="Projects")).to_contain_text("1 memory1 task")
    assert page.url.endswith("project=atlas")
