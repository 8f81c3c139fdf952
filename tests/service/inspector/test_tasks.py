from playwright.sync_api import expect

from tests.support.pages import click, listed, press, told


def test_tasks_are_paged_searched_finished_and_deleted(daemon, visit):
    api = daemon()
    api.post("/save_state", goal="Weed the beds", plan=["Find the hoe"], project="garden")
    for number in range(20):
        api.post("/save_state", goal=f"Chore {number}")
    page = visit(view="tasks")
    tasks = listed(page, "Tasks")
    expect(tasks).to_have_count(20)
    click(page, "Older")
    expect(tasks).to_have_text(["Weed the beds"])
    page.get_by_label("Search the tasks").fill("hoe")
    expect(page.get_by_role("navigation", name="Pages")).to_have_count(0)
    press(page, "Escape", "j", "x")
    told(page, "Finished.")
    assert len(api.get("/states", status="finished")["states"]) == 1
    press(page, "u")
    expect(tasks).to_have_text(["Weed the beds"])
    assert api.get("/restore_state", project="garden")["plan"] == ["Find the hoe"]
    click(page, "Delete")
    click(page, "Delete for good")
    expect(page.get_by_text("No task matches")).to_be_visible()
    assert api.get("/states", query="hoe")["states"] == []
