"""The inspector, in a real browser against the real app."""

import os
import re
import shutil
from types import SimpleNamespace
from urllib.parse import unquote, urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from hmr.search.ranking import WEIGHTS
from service.web.inspector import FILES
from tests.support.api import until
from tests.support.embedders import FakeEmbedder

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
TOKEN = "open-sésame"
MARKUP = '<script>document.title = "ran"</script><img src="/missing" onerror="document.title = `ran`">'
# Chromium logs every refused request, including those that the page expects and explains.
REFUSED = re.compile(r"Failed to load resource: .*(status of 40[19]|ERR_FAILED)")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Module scope, because Playwright keeps an event loop running in this thread until it stops."""
    if not BROWSER:
        pytest.skip("needs chromium, chromium-browser or google-chrome on PATH")
    home = str(tmp_path_factory.mktemp("browser"))
    environment = os.environ | {"HOME": home, "XDG_CONFIG_HOME": home, "XDG_CACHE_HOME": home}
    expect.set_options(timeout=20_000)  # Only a busy machine waits that long.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, env=environment, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def tab(browser):
    """Shared, because a new one takes most of a second. Each test's daemon is an origin of its own."""
    return browser.new_page(locale="en-GB")


@pytest.fixture
def visit(tab, cleanup):
    """Opens the inspector. The test then fails on any console error, policy violation or foreign request."""
    problems = []

    def visit(page=tab, *, width=1280, **place):
        origin = f"http://127.0.0.1:{os.environ['HMR_PORT']}/"
        cleanup.callback(page.unroute_all)
        cleanup.callback(page.goto, "about:blank")
        listeners = {
            "pageerror": lambda error: problems.append(str(error)),
            "console": lambda message: REFUSED.match(message.text) or problems.append(message.text),
            "request": lambda request: is_plain(request.url, origin) or problems.append(request.url),
        }
        for event, listener in listeners.items():
            page.on(event, listener)
            cleanup.callback(page.remove_listener, event, listener)
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(f"{origin}#{urlencode(place)}")
        return page

    yield visit
    assert problems == []


def is_plain(url, origin):
    return url.startswith(origin) and TOKEN not in unquote(url)


def search(page, query):
    page.get_by_label("Query").fill(query)
    page.keyboard.press("Enter")


def listed(page, name):
    return page.get_by_role("list", name=name, exact=True).locator(".said")


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def move_home(api):
    api.fact("home/city", "Leeds", valid_from="2019-02")
    fact = {"namespace": "home", "key": "city", "value": "Porto", "valid_from": "2021-05", "quote": "moved to Porto"}
    return api.save("🎉👩‍👩‍👧 We moved to Porto, a fine city.", facts=[fact])


def test_the_files_need_no_token_but_stay_behind_the_guard(start):
    api = start(token=TOKEN)
    for path in FILES:
        response = api.http.get(path)
        assert response.status_code == 200
        policy = response.headers["Content-Security-Policy"]
        assert "unsafe" not in policy
        for directive in ("default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'"):
            assert directive in policy
    assert api.http.get("/inspector/main.js").headers["Content-Type"] == "text/javascript; charset=utf-8"
    for headers in ({"Host": "example.com"}, {"Origin": "http://example.com"}, {"Sec-Fetch-Site": "cross-site"}):
        api.call("GET", "/", 403, headers=headers)
    for path in ("/memories", "/inspector/absent.js", "/inspector/%2e%2e/web/guard.py"):
        api.get(path, 401)


def test_every_signal_has_plain_words():
    worded = re.findall(r'^  (\w+): "', FILES["/inspector/signals.js"].read_text("utf-8"), re.MULTILINE)
    assert set(worded) == {*WEIGHTS["fact"], *WEIGHTS["advice"], "reranker"}


def test_search_explains_itself_and_promotes_nothing(daemon, visit):
    api = daemon()
    move_home(api)
    page = visit()
    with page.expect_response("**/recall") as recalled:
        search(page, "home city")
    expect(listed(page, "Results")).to_have_text([re.compile("Porto")])
    expect(listed(page, "Faded memories")).to_have_text([re.compile("Leeds")])
    expect(page.locator(".reasoning")).to_have_text("Searched by meaning and keywords.")
    expect(page.get_by_role("row", name="Matches the keywords")).to_be_visible()
    # Only a recall that names no time counts towards promotion.
    assert recalled.value.json()["as_of"] is not None
    assert "city" not in page.url


def test_a_slow_reply_never_replaces_a_newer_one(daemon, visit):
    daemon().save_all(["Otters hold hands.", "Herons stand still."])
    held = []
    page = visit()
    page.route("**/recall", lambda route: held.append(route), times=1)
    with page.expect_request("**/recall"):
        search(page, "otters")
    until(lambda: page.title() and held)
    with page.expect_event("requestfailed"):
        search(page, "herons")
    held[0].continue_()
    expect(listed(page, "Results").first).to_have_text("Herons stand still.")


def test_a_mismatched_index_shows_its_remedy(start, daemon, visit):
    first = start()
    first.save("Otters hold hands.")
    first.close()
    api = daemon(embedder=FakeEmbedder("other", salt="other"))
    page = visit()
    search(page, "otters")
    expect(page.get_by_role("alert")).to_contain_text(api.recall("otters", 409)["detail"])
    click(page, "Rebuild the index")
    expect(listed(page, "Results")).to_have_text(["Otters hold hands."])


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


def test_hostile_text_is_only_text_and_fits_a_narrow_window(daemon, visit):
    api = daemon()
    content = f"שלום \u202e{MARKUP} {'x' * 200} 😀😀 أعيش في عمّان الآن"
    labels = dict.fromkeys(["title", "project", "namespace", "source", "speaker", "tags"], MARKUP)
    fact = {"key": MARKUP, "value": "عمّان", "quote": "أعيش في عمّان"}
    memory = api.save(content, facts=[fact], metadata={MARKUP: MARKUP}, **labels)
    api.post("/save_state", goal=MARKUP, plan=[MARKUP], context={MARKUP: MARKUP})
    page = visit(width=360, view="browse", memory=memory["id"])
    expect(page.locator("#detail .text")).to_have_text(content)
    expect(page.locator("#detail mark")).to_have_text(["أعيش في عمّان"])
    overflowing = "[...document.querySelectorAll('html, main, aside')].some((e) => e.scrollWidth > e.clientWidth)"
    assert not page.evaluate(overflowing)
    page.keyboard.press("Escape")
    for view in ("Search", "Timelines", "Browse", "States"):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator("main .region")).to_contain_text("<script>")
        assert page.locator("main script, main img").count() == 0
        assert not page.evaluate(overflowing), view


def test_an_edit_starts_from_the_whole_text_and_sends_only_what_changed(daemon, visit):
    api = daemon()
    content = "Filler comes first.\r\n" * 700 + "Otters hold hands."
    memory = api.save(content, facts=[{"key": "habit", "value": "hands", "quote": "Otters hold hands"}])
    page = visit(view="timelines")
    page.locator(".period").click()
    expect(page.locator("#detail mark")).to_have_text(["Otters hold hands"])
    page.keyboard.press("/")
    search(page, "otters")
    listed(page, "Results").click()
    click(page, "Edit")
    expect(page.get_by_role("textbox", name="Text", exact=True)).to_have_value(content.replace("\r", ""))
    page.get_by_label("Tags").fill("river, animals")
    with page.expect_request(lambda request: request.method == "PATCH") as sent:
        click(page, "Save")
    assert sent.value.post_data_json == {"tags": ["river", "animals"]}
    page.get_by_text("Last edited").click()
    expect(page.locator(".versions .meta")).to_have_text([re.compile("changed tags$"), re.compile("first saved$")])
    assert api.fresh(memory)["content"] == content


def test_the_keyboard_alone_finds_pins_edits_and_forgets(daemon, visit):
    api = daemon()
    memory = api.save("Otters hold hands.")
    page = visit(view="health")
    keys = page.keyboard
    expect(page.locator(".figures")).to_contain_text("Memories1")
    keys.press("/")
    keys.type("otters\n")
    expect(listed(page, "Results")).to_have_count(1)
    for key in ("Escape", "j", "Enter"):
        keys.press(key)
    expect(page.locator("#detail .text")).to_be_visible()
    keys.press("Escape")
    expect(page.locator(".card > a")).to_be_focused()
    keys.press("Enter")
    expect(page.locator("#detail .text")).to_be_visible()
    for key in ("Tab", "Tab", "Enter"):
        keys.press(key)
    expect(page.get_by_role("button", name="Unpin")).to_be_focused()

    keys.press("e")
    keys.press("Control+End")
    keys.type(" Asleep.")
    keys.press("Escape")
    expect(page.get_by_role("alert")).to_contain_text("unsaved changes")
    keys.press("Tab")
    keys.press("Enter")
    expect(page.locator("#detail .text")).to_have_text("Otters hold hands. Asleep.")

    keys.press("f")
    keys.press("Enter")  # Cancel has the focus.
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert api.fresh(memory)["pinned"]
    for key in ("f", "Tab", "Enter"):
        keys.press(key)
    expect(page.get_by_text("Nothing recalled")).to_be_visible()
    api.get(f"/memories/{memory['id']}", 404)


def test_browsing_pages_and_filters(daemon, visit):
    api = daemon()
    api.save_all([f"Note {number}" for number in range(27)], project="atlas", namespace="notes")
    api.save("Tea, no sugar.", project="borealis", namespace="tastes", tier="core")
    page = visit(view="browse")
    memories = listed(page, "Memories")
    expect(memories).to_have_count(25)
    click(page, "Older")
    expect(memories).to_have_text(["Note 2", "Note 1", "Note 0"])
    page.get_by_label("Tier").select_option("core")
    expect(memories).to_have_text(["Tea, no sugar."])
    page.get_by_label("Namespace").select_option("notes")
    expect(page.get_by_text("No memory matches")).to_be_visible()
    page.get_by_label("Tier").select_option("")
    expect(memories).to_have_count(25)
    page.get_by_label("Project").select_option("borealis")
    expect(page.get_by_text("No memory matches")).to_be_visible()


def test_a_question_is_settled(daemon, visit):
    api = daemon()
    api.fact("health/allergy", "peanuts", tier="core")
    api.fact("health/allergy", "shellfish")
    page = visit(view="questions")
    expect(page.locator("#waiting")).to_have_text("1")
    click(page, "Use the new")
    expect(page.get_by_text("Nothing to settle")).to_be_visible()
    expect(page.locator("#waiting")).to_be_empty()
    assert api.holding() == ["shellfish"]


def test_the_token_is_asked_for_and_kept_for_the_tab(daemon, visit):
    daemon(token=TOKEN).store.ingest("Otters hold hands.")
    page = visit(view="browse")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That token was refused.")).to_be_visible()
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(listed(page, "Memories")).to_have_text(["Otters hold hands."])
    page.reload()
    expect(listed(page, "Memories")).to_have_text(["Otters hold hands."])
    assert page.evaluate("[Object.values(sessionStorage), localStorage.length]") == [[TOKEN], 0]
    assert page.url.endswith("/#view=browse")


def test_a_hidden_tab_asks_nothing_and_a_lost_daemon_is_reported(daemon, visit, browser, cleanup):
    daemon()
    page = cleanup.enter_context(browser.new_page())  # A fake clock cannot be taken out again.
    page.clock.install()
    visit(page, view="health")
    expect(page.locator(".figures")).to_be_visible()
    # A headless tab is never really hidden.
    page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true, configurable: true });
        const real = fetch;
        window.asked = 0;
        window.fetch = (...request) => (window.asked++, real(...request));
    }""")
    page.clock.run_for(60_000)
    assert page.evaluate("asked") == 0
    page.route(re.compile("/(health|status)"), lambda route: route.abort())
    page.evaluate("delete document.hidden")
    page.clock.run_for(10_000)
    expect(page.locator("#pulse")).to_have_text("Not answering")
    expect(page.get_by_role("alert")).to_contain_text("hmr serve")
    page.unroute_all()
    click(page, "Try again")
    expect(page.locator(".figures")).to_be_visible()
