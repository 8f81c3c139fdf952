import signal

import pytest
from playwright.sync_api import expect

from tests.support.api import until
from tests.support.pages import click, listed, press, search, told


def test_the_index_is_rebuilt_once_a_remote_embedder_is_back(start, daemon, visit, model_server, monkeypatch):
    first = start()
    first.save("Otters hold hands.")
    first.close()
    for name, value in model_server.environment.items():
        monkeypatch.setenv(name, value)
    api = daemon(real=True)
    page = visit(view="search")
    search(page, "otters")
    expect(page.get_by_role("alert")).to_contain_text(api.recall("otters", 409)["detail"])
    model_server.outage = "hang up"
    with page.expect_response("**/reindex") as failed:
        click(page, "Rebuild the index")
    told(page, failed.value.json()["detail"])
    expect(page.locator("#pulse")).to_have_text("Degraded")
    model_server.outage = None
    click(page, "Rebuild the index")
    expect(listed(page, "Results")).to_have_text(["Otters hold hands."])
    expect(page.locator("#pulse")).to_have_text("1 memory")


@pytest.fixture
def timed_page(browser, cleanup):
    """A page of its own, because a fake clock cannot be taken out again."""
    page = cleanup.enter_context(browser.new_page())
    page.clock.install()
    return page


def test_a_hidden_tab_asks_nothing(daemon, visit, timed_page):
    daemon()
    page = visit(timed_page, view="health")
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
    page.evaluate("delete document.hidden; document.dispatchEvent(new Event('visibilitychange'))")
    assert page.evaluate("asked") > 0


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs a way to suspend a process")
def test_a_suspended_or_restarted_daemon_is_shown_and_the_views_recover(
    launch, model_server, visit, timed_page, monkeypatch
):
    daemon = launch(**model_server.environment).ready()
    monkeypatch.setenv("HMR_PORT", str(daemon.port))
    daemon.save("Otters hold hands.")
    page = visit(timed_page)

    def pulse_becomes(text):
        until(lambda: page.clock.run_for(1000) or page.locator("#pulse").inner_text() == text)

    pulse_becomes("1 memory")
    daemon.process.send_signal(signal.SIGSTOP)
    pulse_becomes("Not answering")
    expect(page.locator("#down")).to_be_visible()
    press(page, "4")
    daemon.process.send_signal(signal.SIGCONT)
    pulse_becomes("1 memory")
    expect(listed(page, "Memories")).to_have_text(["Otters hold hands."])

    daemon.kill()
    press(page, "1")
    expect(page.get_by_role("alert")).to_contain_text("hmr serve")
    launch(port=daemon.port, **model_server.environment).ready()
    pulse_becomes("1 memory")
    expect(listed(page, "Today")).to_have_text(["Otters hold hands."])
    expect(page.locator("#down")).to_be_hidden()
