"""The inspector's tests drive a real browser against the real app."""

import os
import re
import shutil
from urllib.parse import unquote, urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.pages import TOKEN

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
# Chromium logs every refused request, including those that the page expects and explains.
REFUSED = re.compile(r"Failed to load resource: .*(status of (40[149]|412|422|503)|net::ERR_)")


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    """Not the whole session, because Playwright keeps an event loop running in this thread until it stops."""
    if not BROWSER:
        pytest.skip("needs chromium, chromium-browser or google-chrome on PATH")
    home = str(tmp_path_factory.mktemp("browser"))
    environment = os.environ | {"HOME": home, "XDG_CONFIG_HOME": home, "XDG_CACHE_HOME": home}
    expect.set_options(timeout=20_000)  # Only a busy machine waits that long.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, env=environment, args=["--disable-gpu"])


@pytest.fixture(scope="package")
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
