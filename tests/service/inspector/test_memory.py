import re

from playwright.sync_api import expect

from tests.support.pages import click, listed, move_home, press, search, told


def test_an_edit_starts_from_the_whole_text_and_sends_only_what_changed(daemon, visit):
    api = daemon()
    content = "Filler comes first.\r\n" * 700 + "Otters hold hands."
    memory = api.save(content, facts=[{"key": "habit", "value": "hands", "quote": "Otters hold hands"}])
    page = visit(view="timelines")
    page.locator(".period").click()
    expect(page.locator("#detail mark")).to_have_text(["Otters hold hands"])
    press(page, "2", "/")
    search(page, "otters")
    listed(page, "Results").click()
    click(page, "Edit")
    expect(page.get_by_role("textbox", name="Text", exact=True)).to_have_value(content.replace("\r", ""))
    page.get_by_label("Tags").fill("river, animals")
    with page.expect_request(lambda request: request.method == "PATCH") as sent:
        click(page, "Save")
    assert sent.value.post_data_json == {"tags": ["river", "animals"], "if_unchanged_since": memory["recorded_at"]}
    told(page, "Saved.")
    page.get_by_text("Last edited").click()
    expect(page.locator(".versions .meta")).to_have_text([re.compile("changed tags$"), re.compile("first saved$")])
    assert api.fresh(memory)["content"] == content


def opened(visit, memory):
    page = visit(memory=memory["id"])
    expect(page.locator("#detail .text")).to_be_visible()
    return page


def test_dates_and_facts_are_edited(daemon, visit):
    api = daemon()
    memory = move_home(api)
    page = opened(visit, memory)
    press(page, "e")
    page.get_by_label("Said on").fill("2021-06-10")
    page.get_by_label("Value").fill("Braga")
    page.get_by_label("From", exact=True).fill("2021-06-01")
    click(page, "Add a fact")
    press(page, *"mood", "Tab", *"glad", "Enter")
    told(page, "Saved.")
    assert api.fresh(memory)["occurred_at"].startswith(("2021-06-10", "2021-06-09"))
    assert (api.holding(key="city", as_of="2021-05-15"), sorted(api.holding())) == (["Leeds"], ["Braga", "glad"])
    for left in (["Braga"], []):
        click(page.locator("#detail"), "Edit")
        page.get_by_role("button", name="Remove the fact").last.click()
        click(page, "Save")
        expect(page.locator(".facts strong")).to_have_text(left)
    assert api.holding() == ["Leeds"]


def test_an_edit_made_meanwhile_is_a_conflict_with_both_texts(daemon, visit):
    api = daemon()
    memory = api.save("Standup is at nine.")
    page = opened(visit, memory)
    press(page, "e")
    page.get_by_role("textbox", name="Text", exact=True).fill("Standup is at ten.")
    api.patch(memory, content="Standup is at noon.")
    click(page, "Save")
    expect(page.get_by_role("alert").locator(".said")).to_have_text(["Standup is at noon.", "Standup is at ten."])
    assert api.fresh(memory)["content"] == "Standup is at noon."
    click(page, "Save")
    expect(page.locator("#detail .text")).to_have_text("Standup is at ten.")


def test_a_memory_is_ended_kept_and_replaced(daemon, visit):
    api = daemon()
    memory, other = api.save("Invoices travel by fax."), api.save("Invoices travel by email.")
    page = opened(visit, memory)
    press(page, "l")
    told(page, "It has ended.")
    assert api.fresh(memory)["status"] == "ended"
    press(page, "t")
    told(page, "It holds.")
    press(page, "s")
    page.get_by_role("radio", name="email").check()
    click(page, "Replace")
    told(page, "Replaced.")
    expect(page.locator("#detail .linked")).to_have_text("Replaced byInvoices travel by email.")
    assert api.fresh(memory)["superseded_by"] == other["id"]
    press(page, "p")
    told(page, "It is superseded, so the pin won't reach the agent.")
    press(page, "t")
    told(page, "It holds.")
    press(page, "s")
    page.keyboard.type("Invoices travel by pigeon.")
    click(page, "Replace")
    expect(page.locator("#detail .linked")).to_have_text("Replaced byInvoices travel by pigeon.")


def test_forgetting_cannot_be_cancelled_once_begun(daemon, visit):
    api = daemon()
    memory = api.save("Otters hold hands.")
    page = opened(visit, memory)
    press(page, "f")
    with api.store._writer.lock:
        click(page, "Forget for good")
        expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
        press(page, "Escape", "Escape", "Escape")
        expect(page.get_by_role("dialog")).to_contain_text("Working…")
    told(page, "Forgotten.")
    api.get(f"/memories/{memory['id']}", 404)


def test_an_earlier_version_is_shown_whole(daemon, visit):
    api = daemon()
    memory = api.save(long := "Filler comes first. " * 300 + "The end.")
    api.patch(memory, content="Short.")
    page = opened(visit, memory)
    page.get_by_text("Last edited").click()
    expect(page.locator(".versions .said")).to_have_text(["Short.", long])
