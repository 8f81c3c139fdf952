import json
import re

from playwright.sync_api import expect

from service.web.inspector import FILES
from tests.hmr.importers.samples import write
from tests.support.cli import hmr
from tests.support.marks import likely_change, mark
from tests.support.pages import TOKEN, listed, press, search

MARKUP = '<script>document.title = "ran"</script><img src="/missing" onerror="document.title = `ran`">'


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


def test_hostile_text_is_only_text_and_fits_a_narrow_window(daemon, visit):
    api = daemon()
    content = f"שלום \u202e{MARKUP} {'x' * 200} 😀😀 أعيش في عمّان الآن"
    labels = dict.fromkeys(["title", "project", "namespace", "source", "speaker", "tags"], MARKUP)
    fact = {"key": MARKUP, "value": "عمّان", "quote": "أعيش في عمّان"}
    memory = api.save(content, facts=[fact], metadata={MARKUP: MARKUP}, **labels)
    api.post("/save_state", goal=MARKUP, plan=[MARKUP], context={MARKUP: MARKUP})
    likely_change(api, f"{MARKUP} one", f"{MARKUP} two", pinned=True, metadata={"agent": MARKUP})
    api.call("POST", "/import", params={"label": MARKUP}, content=json.dumps({"content": MARKUP}))
    page = visit(width=360, view="browse", memory=memory["id"])
    expect(page.locator("#detail .text")).to_have_text(content)
    expect(page.locator("#detail mark")).to_have_text(["أعيش في عمّان"])
    overflowing = "[...document.querySelectorAll('html, main, aside')].some((e) => e.scrollWidth > e.clientWidth)"
    assert not page.evaluate(overflowing)
    page.keyboard.press("Escape")
    for view in ("Recent", "Review", "Timelines", "Browse", "Briefing", "Tasks", "Projects", "Imports"):
        page.locator("#views").get_by_role("link", name=view).click()
        expect(page.locator("main .region").last).to_contain_text("<script>")
        assert page.locator("main script, main img").count() == 0
        assert not page.evaluate(overflowing), view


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
    keys.press("Control+Enter")
    expect(page.locator("#detail .text")).to_have_text("Otters hold hands. Asleep.")

    keys.press("f")
    keys.press("Enter")  # Cancel has the focus.
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert api.fresh(memory)["pinned"]
    for key in ("f", "Tab", "Enter"):
        keys.press(key)
    expect(page.get_by_text("Nothing recalled")).to_be_visible()
    api.get(f"/memories/{memory['id']}", 404)


def test_the_headings_above_a_line_show_wherever_it_does(daemon, visit, tmp_path):
    api = daemon()
    write(tmp_path / "rules.md", "# Never\n\n- Deploy on Fridays.\n- Edit a released migration.")
    hmr("import", str(tmp_path / "rules.md"), "--global")
    mark(api, "outdated", *api.get("/memories")["memories"][::-1])
    page = visit()
    for key, count in (("1", 4), ("3", 2), ("4", 3)):
        press(page, key)
        expect(page.locator("main .context")).to_have_text([re.compile("Never$")] * count)
        expect(page.locator("main .card strong")).to_have_count(0)
    press(page, "j", "Enter")
    expect(page.locator("#detail .context")).to_contain_text(["Never"] * 2)


def test_no_view_loads_more_than_a_page(daemon, visit, cleanup):
    api = daemon()
    api.save_all([f"Note {number}" for number in range(300)])
    api.wait_until_synced()
    page, replies = visit(view="search"), []
    page.on("response", keep := lambda response: replies.append(response))
    cleanup.callback(page.remove_listener, "response", keep)
    for key in "134578902":
        press(page, key)
        expect(page.locator("[aria-busy]")).to_have_count(0)
    search(page, "note")
    expect(listed(page, "Results")).to_have_count(5)
    lists = [each for each in replies if re.search("/(activity|memories|recall)", each.url)]
    assert sorted(each.text().count('"content":') for each in lists) == [5, 25, 25]
