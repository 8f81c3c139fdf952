from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support.pages import click, move_home


def test_the_date_moves_the_timeline_and_a_value_shows_its_words(daemon, visit):
    move_home(daemon())
    page = visit(view="timelines")
    holding = page.locator(".period.current")
    expect(holding).to_have_text(["Porto"])
    leeds, porto = (each.bounding_box() for each in page.locator(".period").all())
    assert leeds["x"] + leeds["width"] == pytest.approx(porto["x"], abs=1)
    holding.click()
    expect(page.locator("#detail mark")).to_have_text(["moved to Porto"])

    page.get_by_label("As of").fill("2021-04-30")
    expect(holding).to_have_text(["Leeds"])
    page.get_by_role("slider").press("ArrowRight")
    expect(holding).to_have_text(["Porto"])
    expect(page.get_by_label("As of")).to_have_value("2021-05-01")

    page.get_by_label("What we believed then").check()
    expect(page.get_by_text("Nothing was known then")).to_be_visible()
    expect(page.locator("#detail")).to_contain_text("On 1 May 2021 this had not been saved yet.")
    click(page, "Back to now")
    expect(holding).to_have_text(["Porto"])


def test_what_was_believed_shows_the_wording_of_that_day(daemon, visit, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("hmr.times.time", SimpleNamespace(time_ns=lambda: 1_700_000_000 * 10**9))  # November 2023
        api = daemon()
        memory = api.save("Home is Leeds.", facts=[{"key": "city", "value": "Leeds", "quote": "Leeds"}])
    api.patch(memory, content="My home is really York.", facts=[{"key": "city", "value": "York", "quote": "York"}])
    page = visit(view="timelines", day="2024-01-01", memory=memory["id"])
    expect(page.locator("#detail mark")).to_have_text(["York"])
    page.get_by_label("What we believed then").check()
    expect(page.locator(".period")).to_have_text(["Leeds"])
    expect(page.locator("#detail .text")).to_have_text("Home is Leeds.")
    expect(page.locator("#detail mark")).to_have_text(["Leeds"])


@pytest.mark.parametrize(("zone", "first_day", "day_before"), [("Etc/GMT+12", 30, 29), ("Etc/GMT-14", 31, 30)])
def test_as_of_agrees_with_the_dates_shown_in_any_zone(daemon, visit, browser, cleanup, zone, first_day, day_before):
    api = daemon()
    api.fact("home/city", "Leeds", valid_from="2019-02")
    api.fact("home/city", "Porto", valid_from="2021-05-31T09:00Z" if first_day == 30 else "2021-05-30T11:00Z")
    page = cleanup.enter_context(browser.new_page(locale="en-GB", timezone_id=zone))
    visit(page, view="timelines", day=f"2021-05-{first_day}")
    holding = page.locator(".period.current")
    expect(holding).to_have_attribute("aria-label", f"Porto, from {first_day} May 2021, current")
    page.get_by_label("As of").fill(f"2021-05-{day_before}")
    expect(holding).to_have_text(["Leeds"])
