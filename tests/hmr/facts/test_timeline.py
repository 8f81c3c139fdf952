from datetime import UTC, datetime

import pytest

from tests.support.api import contents, values


def now():
    return datetime.now(UTC).isoformat()


def periods(api, slot="home/city", **params):
    namespace, key = slot.split("/")
    found = api.get("/facts/history", namespace=namespace, key=key, **params)["facts"]
    return [(fact["value"], fact["valid_from"][:4], (fact["valid_to"] or "")[:4]) for fact in found]


def live(api, city, since, until=None, **fields):
    return api.fact("home/city", city, valid_from=f"{since}-06", valid_to=until and f"{until}-06", **fields)


def test_a_reversal_keeps_both_values(api):
    first = api.fact("taste/olives", "enjoys olives")
    second = api.fact("taste/olives", "cannot stand olives")
    assert [(old["id"], old["status"]) for old in second["superseded"]] == [(first["id"], "superseded")]
    history = api.get("/facts/history", namespace="taste", key="olives")["facts"]
    assert values(history) == ["enjoys olives", "cannot stand olives"]
    assert history[0]["valid_to"] == history[1]["valid_from"]
    assert api.holding() == api.holding(as_of=second["valid_from"]) == ["cannot stand olives"]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (2, 1, 0), (1, 2, 0)])
def test_a_value_that_returns_gets_a_new_period(api, order):
    moves = [("Leeds", 2019), ("Porto", 2021), ("Leeds", 2024)]
    for at in order:
        live(api, *moves[at])
    assert periods(api) == [("Leeds", "2019", "2021"), ("Porto", "2021", "2024"), ("Leeds", "2024", "")]
    assert [api.holding(as_of=year) for year in (2018, 2020, 2022, "")] == [[], ["Leeds"], ["Porto"], ["Leeds"]]


def test_a_future_value_waits_its_turn(api):
    live(api, "Leeds", 2019)
    assert live(api, "Porto", 2999)["status"] == "future"
    assert (api.holding(), api.holding(as_of=3000)) == (["Leeds"], ["Porto"])
    reply = api.recall("city")
    assert (len(reply["memories"]), reply["faded_memories"]) == (1, [])


def test_a_value_can_be_ended(api):
    live(api, "Leeds", 2019)
    assert api.fact("home/city", "Leeds", valid_to="2023-06")["status"] == "ended"
    assert periods(api) == [("Leeds", "2019", "2023")]
    assert api.holding() == api.found("city") == []
    assert {memory["status"] for memory in api.recall("city Leeds")["faded_memories"]} == {"ended"}


def test_only_a_value_with_a_stated_end_resumes(api):
    live(api, "Leeds", 2010, 2020)
    live(api, "Porto", 2012, 2013)
    live(api, "Oslo", 2020)
    live(api, "Rome", 2022, 2023)
    assert [value for value, *_ in periods(api)] == ["Leeds", "Porto", "Leeds", "Oslo", "Rome"]
    assert api.holding() == []
    reply = api.recall("city Leeds", as_of=2012)
    assert [contents(reply[part])[0][-5:] for part in ("memories", "faded_memories")] == ["Porto", "Leeds"]


def test_the_same_value_again_is_one_period(api):
    first = live(api, "Leeds", 2019)
    for again in (api.fact("home/city", "Leeds"), live(api, "leeds", 2021), live(api, "Leeds", 2019)):
        assert (again["id"], again["superseded"]) == (first["id"], [])
    assert periods(api) == [("Leeds", "2019", "")]
    live(api, "Porto", 2023)
    assert api.holding() == ["Leeds"], "it was said again today"


def test_saying_a_superseded_thing_again_brings_it_back(api):
    replies = [api.fact("home/city", city) for city in ("Leeds", "Porto", "Leeds")]
    assert len({reply["citation"]["memory_id"] for reply in replies}) == 3
    assert api.holding() == ["Leeds"]


def test_a_correction_rewrites_the_truth_but_not_the_belief(api):
    live(api, "York", 2015)
    wrong = live(api, "Leads", 2019)
    before = now()
    right = api.fact("home/city", "Leeds", correction=True)
    assert values(right["superseded"]) == ["Leads"]
    assert periods(api) == [("York", "2015", "2019"), ("Leeds", "2019", "")]
    assert periods(api, known_at=before) == [("York", "2015", "2019"), ("Leads", "2019", "")]
    assert "Leads" not in str(api.recall("city Leads", as_of=2020))
    assert api.fresh({"id": wrong["citation"]["memory_id"]})["superseded_reason"] == "corrected"


def test_a_correction_can_move_a_start(api):
    live(api, "Leeds", 2015)
    live(api, "Porto", 2021)
    live(api, "Porto", 2020, correction=True)
    live(api, "Porto", 2022, correction=True)
    assert periods(api) == [("Leeds", "2015", "2022"), ("Porto", "2022", "")]


def test_a_slot_can_hold_many_values(api):
    for hobby in ("chess", "rowing"):
        api.fact("life/hobby", hobby, many=True, valid_from="2020")
    api.fact("life/hobby", "baking")
    api.fact("life/hobby", "chess", valid_to="2022")
    assert api.holding() == ["rowing", "baking"]
    assert "several values" in api.fact("life/hobby", "running", 422, correction=True)["detail"]
    assert values(api.fact("life/hobby", "sleep", many=False)["superseded"]) == ["rowing", "baking"]


def test_slots_ignore_case_and_separators_but_not_subjects(api):
    api.fact("Home Life/current_city", "Leeds")
    api.fact("home-life/CurrentCity", "Porto", subject="User")
    api.fact("home-life/current city", "Paris", subject="Ada")
    assert (api.holding(subject="user", key="current-city"), api.holding(subject="ada")) == (["Porto"], ["Paris"])


def test_a_project_s_value_hides_the_shared_one_only_there(api):
    api.fact("code/indent", "spaces")
    assert api.fact("code/indent", "tabs", project="kernel")["superseded"] == []
    assert (api.holding(project="kernel"), api.holding(project="site")) == (["tabs"], ["spaces"])
    assert [text.split()[-1] for text in api.found("indent", project="kernel")] == ["tabs"]
    assert [value for value, *_ in periods(api, "code/indent", project="kernel")] == ["tabs"]
    assert [value for value, *_ in periods(api, "code/indent")] == ["spaces"]


def test_replaced_text_is_only_faded(api):
    old = api.fact("billing/provider", "Acorn Pay", valid_from="2020-06")
    new = api.fact("billing/provider", "Birch Pay")
    api.fact("pets/cat", "Mog")
    api.fact("pets/cat", "Tib")
    reply = api.recall("who handles billing?")
    assert "Birch Pay" in reply["memories"][0]["content"]
    assert "Acorn" not in str(reply["memories"])
    [faded] = reply["faded_memories"]
    assert (faded["valid_from"], faded["valid_to"]) == (old["valid_from"], new["valid_from"])
    assert faded["superseded_by"] == new["citation"]["memory_id"]
    then = api.recall("who handles billing?", as_of="2021-03-05T00:00:00Z")
    assert (contents(then["memories"]), then["as_of"]) == ([old["citation"]["quote"]], "2021-03-05T00:00:00Z")


def test_a_memory_stays_while_any_of_its_facts_holds(api):
    text = "I live in Leeds. I work at Fernway."
    both = api.save(text, facts=[{"key": "city", "value": "Leeds"}, {"key": "employer", "value": "Fernway"}])
    for fact in both["facts"]:
        citation = fact["citation"]
        assert text[citation["start"] : citation["end"]] == citation["quote"] != text
    assert api.save("Porto now", facts=[{"key": "city", "value": "Porto"}])["superseded"] == []
    [hit] = [memory for memory in api.recall("work")["memories"] if memory["id"] == both["id"]]
    assert [fact["status"] for fact in hit["facts"]] == ["superseded", "current"]
    assert api.save("Halcyon now", facts=[{"key": "employer", "value": "Halcyon"}])["superseded"] == [both["id"]]
    assert text not in api.found("work")


def test_one_memory_can_replace_another(api):
    old = api.save("The VPN needs hardware keys", occurred_at="2024-01", facts=[{"key": "vpn", "value": "keys"}])
    new = api.save("Passkeys are fine now", occurred_at="2024-04", supersedes=old["id"])
    api.save_all([f"The VPN office {number}" for number in range(9)])
    assert new["superseded"] == [old["id"]]
    assert api.found("VPN hardware keys")[0] == "Passkeys are fine now"
    assert api.found("VPN hardware keys", as_of="2024-02") == ["The VPN needs hardware keys"]
    assert api.holding(key="vpn") == []
    assert [(each["old"]["id"], each["new"]["id"]) for each in api.get("/changes")["replaced"]] == [
        (old["id"], new["id"])
    ]


def test_the_past_as_it_was_known_survives_edits(api):
    note = api.save("The gate code is in the shed", namespace="garden", tags=["old"])
    before = now()
    shown = api.recall("shed", known_at=before, namespace="garden", tags="old")["memories"]
    api.patch(note, content="Ask the neighbour", namespace="street", tags=None)
    api.save("The shed is new", supersedes=note["id"], occurred_at="2020")
    after = api.recall("shed", known_at=before, namespace="garden", tags="old")["memories"]
    assert contents(shown) == ["The gate code is in the shed"]
    assert after == shown


def test_changes(api):
    live(api, "Leeds", 2019)
    live(api, "Porto", 2021, 2023)
    api.fact("code/indent", "tabs", project="kernel", valid_from="2021-08")

    def changes(**params):
        found = api.get("/changes", **params)["changes"]
        return [tuple(change[side] and change[side]["value"] for side in ("old", "new")) for change in found]

    assert changes(project="site") == [(None, "Leeds"), ("Leeds", "Porto"), ("Porto", None)]
    assert changes(since="2021", until="2021") == [("Leeds", "Porto"), (None, "tabs")]


def test_bad_periods_quotes_and_ids(api):
    assert "ends before it starts" in live(api, "Leeds", 2020, 2019, expect=422)["detail"]
    assert "valid_from" in api.fact("home/city", "Leeds", 422, valid_from="a while ago")["detail"]
    assert "as_of" in api.get("/facts", 422, as_of="03/04/2026")["detail"]
    assert "quote" in api.save("text", 422, facts=[{"key": "a", "value": "b", "quote": "other"}])["detail"]
    assert "mem_nope" in api.save("text", 404, supersedes="mem_nope")["detail"]
    api.post("/questions/q_nope", 404, resolution="replace")
    for method, path in (("GET", ""), ("PATCH", ""), ("DELETE", ""), ("GET", "/history")):
        api.call(method, f"/memories/mem_nope{path}", 404)
    assert api.health()["total_memories"] == 0


def test_replaying_a_history_adds_nothing(api):
    created = [live(api, city, year)["created"] for city, year in [("Leeds", 2019), ("Porto", 2021)] * 2]
    assert created == [True, True, False, False]


def test_a_stay_that_leaves_the_slot_empty_says_so(api):
    live(api, "Leeds", 2019)
    assert "does not resume" in live(api, "Paris", 2020, 2021)["warnings"][0]


def test_more_refusals(api):
    assert "since" in api.get("/changes", 422, since="2030", until="2020")["detail"]
    assert "value" in api.fact("a/b", "x" * 1_000_000, 413)["detail"]
    assert "trusted" in api.fact("a/b", "c", 422, trusted=False)["detail"]
