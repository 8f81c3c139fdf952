import os

import pytest

from tests.support.firefox import ENTER, ESCAPE, FIREFOX, Firefox


@pytest.mark.real
@pytest.mark.skipif(not FIREFOX, reason="needs firefox-esr or firefox on PATH")
def test_the_main_paths(daemon, home, cleanup):
    api = daemon()
    firefox = Firefox(home, cleanup)
    press, shows = firefox.press, firefox.shows
    firefox.visit(f"http://127.0.0.1:{os.environ['HMR_PORT']}/")
    shows("main", "Nothing is remembered yet")
    press("aThe boiler is serviced in May.")
    firefox.click("Save")
    shows(".card", "Saved by you, here")

    press(f"2/When is the boiler serviced?{ENTER}")
    shows(".citations", "serviced in May")
    press(f"{ESCAPE}j{ENTER}")
    shows("#detail .text", "boiler")
    press("e Always.")
    firefox.click("Save")
    shows("#detail .text", "Always.")

    api.fact("home/city", "Leeds", tier="core")
    api.fact("home/city", "Porto")
    api.post("/save_state", goal="Weed the beds")
    press("3")
    shows("ins", "Porto")
    press("r")
    shows("main", "Nothing to review")
    assert api.holding(key="city") == ["Porto"]
    press("u")
    shows("ins", "Porto")
    press("5")
    shows(".period.current", "Leeds")
    press("6")
    shows(".briefing", "Weed the beds")
    press("7")
    shows(".panel", "Weed the beds")
    press("jx")
    shows("main", "No tasks here")

    press("4")
    shows(".card", "boiler")
    press("*F")
    shows("dialog", "Forget 3 memories?")
    firefox.click("Forget for good")
    shows("main", "Nothing remembered yet")
    assert api.health()["total_memories"] == 0
