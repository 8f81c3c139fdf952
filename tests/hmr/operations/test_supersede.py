import itertools
import json
from datetime import datetime
from pathlib import Path

import pytest

from tests.support.api import contents, values

CHANGES = [
    ("My preferred notification method is SMS.", "I switched to email for notifications."),
    ("I live in Seattle.", "I moved to Denver last month."),
    ("User prefers spaces for indentation.", "User prefers tabs now."),
    ("Acme is on the Enterprise plan.", "Finance downgraded Acme to the Team plan."),
    ("We use Postgres for the billing service.", "The billing service migrated from Postgres to SQLite."),
    ("I work at Fernway.", "I left Fernway and joined Halcyon Labs."),
    ("User wants short answers.", "User now wants detailed answers."),
    ("Lena owns the payments service.", "Raj now owns the payments service."),
    ("Standup is at 9:30.", "Standup has been moved to 10:15."),
    ("I drink coffee every morning.", "I don't drink coffee any more."),
    ("The project is called Nightjar.", "Nightjar was renamed to Lantern."),
]


def statuses(api, *memories):
    return [api.fresh(memory)["status"] for memory in memories]


@pytest.mark.parametrize(("first", "second"), CHANGES)
@pytest.mark.parametrize("arrival", ["in order", "reversed", "in a batch"])
def test_a_change_supersedes_and_can_be_undone(api, first, second, arrival):
    items = [{"content": first, "occurred_at": "2026-03-06"}, {"content": second, "occurred_at": "2026-03-20"}]
    if arrival == "in a batch":
        old, new = api.post("/ingest_batch", items=items)["results"]
    elif arrival == "reversed":
        new, old = (api.post("/ingest", **item) for item in reversed(items))
    else:
        old, new = (api.post("/ingest", **item) for item in items)
    assert arrival == "reversed" or new["superseded"] == [old["id"]]
    faded = api.fresh(old)
    assert (faded["status"], faded["superseded_by"]) == ("superseded", new["id"])
    assert faded["superseded_reason"]
    assert (api.found(first), api.found(first, as_of="2026-03-10")) == ([second], [first])
    api.post(f"/memories/{old['id']}/restore")
    assert statuses(api, old, new) == ["current", "current"]


@pytest.mark.slow
def test_no_compatible_pair_is_superseded(api):
    lines = (Path(__file__).parents[3] / "benchmarks/data/changes.jsonl").read_text("utf-8").splitlines()
    pairs = [(pair["first"], pair["second"]) for pair in map(json.loads, lines) if not pair["replaces"]]
    pairs += [
        ("I live in Seattle.", "I moved to Denver in 2010."),
        ("I live in Leeds, England.", "I live in Leeds."),
        ("I live in Madrid.", "I live in Spain."),
        ("My car is a Honda.", "My car is five years old."),
        ("I like hiking.", "I like swimming now."),
        ("User prefers spaces for indentation.", "User prefers tea now."),
        ("I work as a nurse.", "I also work as a tutor."),
        ("I live in Leeds.", "I moved to Gmail."),
        ("I live in Leeds.", "I moved to Marketing."),
        ("My wife is Elena.", "My wife is a Buddhist."),
        ("My cat is Milo.", "My cat is a Siamese now."),
        ("Our customer is Acme.", "Our new customer is Globex."),
        ("My name is Sam.", "Sample input: my name is John Doe."),
        ("The app works on iOS.", "The app now works on Android."),
        ("Ravi manages Ana.", "Ravi now manages Ben."),
        ("Lena owns a bike.", "Raj now owns a bike."),
        ("Mijn auto is rood.", "Mijn auto is snel."),
        ("I have three sisters.", "I have 3 sisters."),
    ]
    for number, pair in enumerate(pairs):
        api.save_all(pair, project=str(number))
    assert contents(api.get("/memories", status="superseded")["memories"]) == []


def test_only_the_changed_thing_fades(api):
    texts = ["Noor leads the design team", "Noor plays the cello", "Noor now leads the data team"]
    assert statuses(api, *[api.save(text) for text in texts]) == ["superseded", "current", "current"]


def test_a_memory_that_says_more_stays(api):
    old = api.save("I live in Leeds. The peanut allergy is severe enough to need an injector at hand.")
    new = api.save("I moved to Porto.")
    assert (api.fresh(old)["status"], api.fresh(old)["facts"][0]["status"]) == ("current", "superseded")
    assert api.fresh(old)["outdated_by"] == new["id"]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_times_matter_and_the_arrival_does_not(api, order):
    texts = ["I use vim.", "I switched to Helix.", "I use Zed now."]
    for at in order:
        api.save(texts[at], occurred_at=f"202{at}-06")
    assert [api.found("editor I use", as_of=f"202{at}-12") for at in range(3)] == [[text] for text in texts]


@pytest.mark.parametrize("slot", ["location/current_city", "home/city"])
def test_extracted_and_named_facts_meet(api, slot):
    api.fact(slot, "Seattle")
    api.fact("birth/city", "Leeds")
    api.save("I moved to Denver")
    namespace, key = slot.split("/")
    assert values(api.get("/facts/history", namespace=namespace, key=key)["facts"]) == ["Seattle", "Denver"]
    api.fact("profile/residence", "Oslo")
    assert sorted(api.holding()) == ["Leeds", "Oslo"]


def test_named_facts_trust_and_projects_limit_extraction(api):
    api.save("I live in Seattle.")
    api.save("I live in Denver.", facts=[{"key": "mood", "value": "good"}])
    api.save("I live in Mars.", trusted=False)
    api.save("I live in Narnia.", project="novel")
    assert sorted(api.holding(project="other")) == ["Seattle", "good"]


@pytest.mark.parametrize(("first", "second"), [CHANGES[1], CHANGES[8]])
def test_a_core_memory_is_asked_about_not_replaced(api, first, second):
    old, new = api.save(first, tier="core"), api.save(second)
    assert statuses(api, old, new) == ["current", "pending"]
    api.post(f"/questions/{new['questions_to_consider'][0]['id']}", resolution="replace")
    assert statuses(api, old, new) == ["superseded", "current"]


@pytest.mark.parametrize(
    "texts",
    [
        ("Ticket OPS-2210 bumped libbar to 3.1.4", "Ticket OPS-2201 bumped libbar to 3.4.1"),
        ("I live in Lyon.", "Moved to Turborepo last week."),
        ("I live in Lyon.", "We moved to Turborepo."),
        ("I live in Ashford.", "I joined Ashford Mills."),
    ],
)
def test_what_only_looks_like_a_change(api, texts):
    assert statuses(api, *map(api.save, texts)) == ["current", "current"]
    assert api.get("/questions")["questions"] == []


def test_another_key_for_one_attribute_ends_the_first_and_names_it(api):
    api.post("/facts", key="city", value="Lyon")
    [warning] = api.fact("personal/home_city", "Ghent")["warnings"]
    assert ("'city'" in warning, api.holding(), api.holding(key="home_city")) == (True, ["Ghent"], ["Ghent"])
    assert api.fact("birth/city", "Leeds")["warnings"] == []
    api.post("/facts", key="editor", value="vim")
    assert "'editor'" in api.fact("tools/editor", "Zed")["warnings"][0]


def test_one_person_is_one_subject(api):
    for text in ("My name is Ilka Brandt.", "The user works at Fenwick Mills.", "Ilka now works at Dray Optics."):
        api.save(text)
    api.save("Ilka Novak works at Corrow.")
    assert api.holding(subject="user", key="employer") == ["Dray Optics"]
    assert "I work at Fenwick Mills." not in api.found("Where do I work?")
    assert api.post("/query", query="Where do I work?")["answer"] == "Ilka now works at Dray Optics."
    for subject, desk in (("I", "4"), ("Ilka Brandt", "5"), ("the user", "6")):
        api.fact("office/desk", desk, subject=subject)
    assert api.holding(key="desk") == api.holding(subject="Ilka", key="desk") == ["6"]


@pytest.mark.parametrize("said", ["2026-11-30", "2026-12-09"])
def test_an_effective_date_is_the_nearest_one(api, said):
    [fact] = api.save("The rent is 940 euros, effective 1 December.", occurred_at=said)["facts"]
    assert (fact["value"], str(datetime.fromisoformat(fact["valid_from"]).astimezone().date())) == (
        "940 euros",
        "2026-12-01",
    )


@pytest.mark.parametrize(("first", "second"), [CHANGES[1], CHANGES[8]])
def test_a_restore_outlasts_an_edit_of_the_successor(api, first, second):
    old, new = api.save(first), api.save(second)
    api.post(f"/memories/{old['id']}/restore")
    api.patch(new, content=f"Update: {second}")
    api.save(f"By the way, {second}")
    assert (statuses(api, old, new), api.fresh(old)["outdated_by"]) == (["current", "current"], None)


def test_a_save_lists_its_neighbours_and_the_caller_can_retire_one(api):
    old, *_ = map(api.save, ["Deploys go out from the blue laptop", "Plums ripen late"])
    api.save("Deploys go out from the red laptop too", project="other")
    new = api.save("Deploys go out from the pipeline and no laptop")
    assert [(each["id"], each["content"]) for each in new["related"]] == [(old["id"], old["content"])]
    again = api.save(new["content"], supersedes=old["id"])
    assert (again["id"], again["superseded"], again["related"]) == (new["id"], [old["id"]], [])
    api.post(f"/memories/{new['id']}/replace", 422, by=old["id"])
    api.post(f"/memories/{new['id']}/replace", 422, by=new["id"])
    api.post(f"/memories/{old['id']}/restore")
    assert api.post(f"/memories/{old['id']}/replace", by=new["id"])["superseded_by"] == new["id"]


@pytest.mark.parametrize(("first", "second"), [CHANGES[1], CHANGES[8]])
def test_editing_or_erasing_the_change_takes_it_back(api, first, second):
    old, new = api.save(first), api.save(second)
    api.patch(new, content="Nice weather today")
    assert statuses(api, old) == ["current"]
    api.patch(new, content=second)
    assert statuses(api, old) == ["superseded"]
    api.delete(new)
    assert statuses(api, old) == ["current"]


def test_a_large_batch_is_read_even_across_a_restart(start):
    api = start()
    api.store._jobs.stop()
    api.save_all(["I live in Seattle.", *(f"filler {number}" for number in range(60)), "I moved to Denver."])
    assert (api.health()["synced"], api.holding()) == (False, [])
    api.close()
    api = start()
    api.wait_until_synced()
    assert api.holding() == ["Denver"]


def test_the_newer_of_two_alike_comes_first(real_api):
    real_api.save("Lantern was developed by Corrow Systems.", occurred_at="2026-02")
    real_api.save("Lantern was developed by Halcyon.", occurred_at="2026-01")
    assert real_api.found("Who developed Lantern?", top_k=1) == ["Lantern was developed by Corrow Systems."]
