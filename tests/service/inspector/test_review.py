from playwright.sync_api import expect

from tests.support.marks import likely_change
from tests.support.pages import click, press, told


def test_questions_and_likely_changes_are_one_queue_with_a_key_for_each_answer(daemon, visit):
    api = daemon()
    old, _ = likely_change(api, "Deploys go by hand on Fridays.", "Deploys go by pipeline on Fridays.")
    api.fact("health/allergy", "peanuts", tier="core")
    api.fact("health/allergy", "shellfish")
    page = visit(view="review")
    marked = page.locator("del, ins")
    expect(page.locator("#waiting")).to_have_text("2")
    expect(marked).to_have_text(["peanuts", "shellfish"])
    press(page, "r")
    expect(marked).to_have_text(["hand", "pipeline"])
    press(page, "b")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    expect(page.locator("#waiting")).to_be_empty()
    assert (api.holding(key="allergy"), api.fresh(old)["outdated_by"]) == (["shellfish"], None)

    for words in (["hand", "pipeline"], ["peanuts", "shellfish"]):
        press(page, "u")
        expect(marked).to_have_text(words)
    press(page, "o")
    told(page, "The old one holds. The new one is archived.")
    assert api.holding(key="allergy") == ["peanuts"]


def test_a_double_click_or_a_held_key_settles_one(daemon, visit):
    api = daemon()
    for number in range(3):
        likely_change(api, f"Paint shed {number} red.", f"Paint shed {number} blue.")
    page = visit(view="review")
    page.get_by_role("button", name="Keep both").hover()
    # The second click comes only when the next pair is under the pointer.
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator(".doubt")).to_contain_text("1 of 2")
    for _ in range(3):
        page.keyboard.down("b")
        expect(page.locator(".doubt")).to_contain_text("1 of 1")
    page.keyboard.up("b")
    press(page, "4")
    expect(page.get_by_text("May be outdated")).to_have_count(1)
    assert len(api.get("/review")["doubts"]) == 1


def test_the_second_question_on_one_fact_tells_the_true_outcome(daemon, visit):
    api = daemon()
    api.fact("home/city", "Leeds", tier="core")
    for city in ("Porto", "Oslo"):
        api.fact("home/city", city)
    page = visit(view="review")
    for city in ("Oslo", "Porto"):
        expect(page.locator("ins")).to_have_text(city)
        press(page, "r")
    told(page, "The new one was replaced by “The user's city (home): Oslo”.")
    assert api.holding() == ["Oslo"]


def test_replacing_an_immutable_memory_takes_a_second_step_and_keeps_the_lock(daemon, visit):
    api = daemon()
    api.fact("health/allergy", "peanuts", immutable=True)
    api.fact("health/allergy", "shellfish")
    page = visit(view="review")
    click(page, "Use the new")
    expect(page.get_by_role("dialog")).to_contain_text("Replace an immutable memory?")
    assert api.holding() == ["peanuts"]
    click(page, "Replace it")
    told(page, "The old one was replaced by the new one. The new one holds.")
    assert api.fact("health/allergy", "eggs", confirm=True)["status"] == "pending"
