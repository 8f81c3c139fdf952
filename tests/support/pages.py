"""Steps that the inspector's tests share."""

from playwright.sync_api import expect

TOKEN = "open-sésame"


def search(page, query):
    page.get_by_label("Query").fill(query)
    page.keyboard.press("Enter")


def listed(page, name):
    return page.get_by_role("list", name=name, exact=True).locator(".said")


def click(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def told(page, text):
    """Waits for a write's message, and for the page to have been read again."""
    expect(page.locator("#toast")).to_contain_text(text)
    expect(page.locator("[aria-busy], dialog[open]")).to_have_count(0)


def move_home(api):
    api.fact("home/city", "Leeds", valid_from="2019-02")
    fact = {"namespace": "home", "key": "city", "value": "Porto", "valid_from": "2021-05", "quote": "moved to Porto"}
    return api.save("🎉👩‍👩‍👧 We moved to Porto, a fine city.", facts=[fact])
