import re

from playwright.sync_api import expect

from hmr.search.ranking import WEIGHTS
from service.web.inspector import FILES
from tests.support.api import until
from tests.support.pages import listed, move_home, search


def test_every_signal_has_plain_words():
    worded = re.findall(r'^  (\w+): "', FILES["/inspector/signals.js"].read_text("utf-8"), re.MULTILINE)
    assert set(worded) == {
        "reranker",
        *(name for table in ("any", "fact", "request", "list") for name in WEIGHTS[table]),
    }


def test_search_explains_itself_and_promotes_nothing(daemon, visit):
    api = daemon()
    move_home(api)
    page = visit(view="search")
    with page.expect_response("**/recall") as recalled:
        search(page, "home city")
    expect(listed(page, "Results")).to_have_text([re.compile("Porto")])
    expect(listed(page, "Faded memories")).to_have_text([re.compile("Leeds")])
    expect(page.locator(".reasoning")).to_have_text("Searched by meaning and keywords.")
    page.get_by_text("Why it ranked here").last.click()
    expect(page.get_by_role("row", name="Matches the keywords").last).to_be_visible()
    # Only a recall that names no time counts towards promotion.
    assert recalled.value.json()["as_of"] is not None
    assert "city" not in page.url


def test_a_slow_reply_never_replaces_a_newer_one(daemon, visit):
    daemon().save_all(["Otters hold hands.", "Herons stand still."])
    held = []
    page = visit(view="search")
    page.route("**/recall", lambda route: held.append(route), times=1)
    with page.expect_request("**/recall"):
        search(page, "otters")
    until(lambda: page.title() and held)
    with page.expect_event("requestfailed"):
        search(page, "herons")
    held[0].continue_()
    expect(listed(page, "Results").first).to_have_text("Herons stand still.")


def test_a_question_gets_its_answer_and_citations(daemon, visit):
    daemon().save_all(["The boiler is serviced by Okafor Heating.", "Otters hold hands."])
    page = visit(view="search")
    search(page, "Who is the boiler serviced by?")
    answer = page.get_by_role("region", name="Answer")
    expect(listed(answer, "Citations")).to_have_text(["The boiler is serviced by Okafor Heating."])
    assert answer.bounding_box()["y"] < page.get_by_role("list", name="Results").bounding_box()["y"]
    listed(answer, "Citations").click()
    expect(page.locator("#detail .text")).to_contain_text("Okafor")
    search(page, "What is my cat called?")
    expect(answer).to_contain_text("Memory holds no answer")

    # A short answer takes the reader, which is too slow to load here.
    cited = {"memory_id": "mem_1", "quote": "Okafor does.", "context": "Repairs"}
    reply = {"answer": "Okafor does.", "short_answer": "Okafor", "citations": [cited], "warnings": []}
    page.route("**/query", lambda route: route.fulfill(json=reply))
    search(page, "Who mends it?")
    expect(answer).to_have_text("AnswerOkaforRepairsOkafor does.")
    search(page, "boiler")
    expect(answer).to_have_count(0)


def test_a_pin_and_a_successor_give_their_real_reasons(daemon, visit):
    api = daemon()
    api.save("Otters hold hands in the river, and herons stand by.", pinned=True)
    api.save("Otters hold hands.")
    api.save("Invoices go by email.", supersedes=api.save("Bills go by fax.")["id"])
    page = visit(view="search")
    why = page.locator(".ranked .why").first
    search(page, "otters hold hands")
    expect(why).to_contain_text("It is pinned")
    expect(why.locator("table")).to_have_count(0)
    search(page, "bills fax")
    expect(why).to_contain_text("It stands in for")
    expect(why.locator("table")).to_have_count(0)
    why.get_by_role("link").click()
    expect(page.locator("#detail .text")).to_have_text("Bills go by fax.")


def test_a_second_hop_names_its_bridge(daemon, visit):
    daemon().save_all(["My manager is Priya.", "On Tuesdays Priya works from Lisbon."])
    page = visit(view="search")
    search(page, "manager")
    expect(page.locator(".why").last).to_contain_text("Reached through “Priya”")
