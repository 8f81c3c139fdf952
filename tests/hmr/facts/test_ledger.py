import pytest

from tests.support.api import contents


def name(api, value, **fields):
    return api.save(f"The name is {value}", facts=[{"key": "name", "value": value}], **fields)


@pytest.fixture(params=[{"tier": "core"}, {"immutable": True}], ids=["core", "immutable"])
def conflict(request, api):
    return name(api, "Ines", **request.param), name(api, "Bob")


def test_a_contradiction_waits(api, conflict):
    old, new = conflict
    [question] = new["questions_to_consider"]
    assert (new["status"], new["superseded"], question["memory_ids"]) == ("pending", [], [old["id"], new["id"]])
    assert all(value in question["text"] for value in ("Ines", "Bob"))
    assert name(api, "Bob")["id"] == new["id"]
    api.save("The boiler needs a service")
    assert api.holding(key="name") == ["Ines"]
    assert "The name is Bob" not in api.found("name")
    assert api.get("/questions")["questions"] == api.recall("name")["questions_to_consider"] == [question]
    assert api.recall("boiler service")["questions_to_consider"] == []


@pytest.mark.parametrize(
    ("resolution", "statuses", "holding"),
    [
        ("replace", ["superseded", "current"], ["Bob"]),
        ("keep_old", ["current", "archived"], ["Ines"]),
        ("KEEP_BOTH", ["current", "current"], ["Ines", "Bob"]),
    ],
)
def test_settling(api, conflict, resolution, statuses, holding):
    path = f"/questions/{conflict[1]['questions_to_consider'][0]['id']}"
    for _ in range(2):
        assert [memory["status"] for memory in api.post(path, resolution=resolution)["memories"]] == statuses
    assert api.holding() == holding
    assert sorted(api.found("name")) == sorted(f"The name is {value}" for value in holding)
    assert api.holding(known_at=conflict[1]["recorded_at"]) == ["Ines"]
    assert api.get("/questions")["questions"] == []
    api.post(path, 422, resolution="replace" if resolution == "keep_old" else "keep_old")


@pytest.mark.parametrize("asked_first", [False, True])
def test_confirm_replaces_a_core_value_and_the_new_one_is_core(api, asked_first):
    api.fact("me/name", "Ines", tier="core")
    if asked_first:
        api.fact("me/name", "Bob")
    assert api.fact("me/name", "Bob", confirm=True)["status"] == "current"
    assert api.get("/questions")["questions"] == []
    assert api.fact("me/name", "Cy")["status"] == "pending"


def test_confirm_does_not_replace_an_immutable_value(api):
    old = name(api, "Ines", immutable=True)
    assert name(api, "Bob", confirm=True)["status"] == "pending"
    api.save("Something else", 423, supersedes=old["id"])


def test_what_does_not_contradict_goes_through(api):
    api.fact("me/name", "Ines", tier="core", valid_from="2020")
    assert api.fact("me/name", "Nessa", valid_from="2010")["status"] == "superseded"
    assert api.fact("me/name", "Ines", valid_from="2022")["status"] == "current"
    assert api.fact("me/name", "Cy", correction=True)["status"] == "pending"


def test_replacing_a_core_memory_waits_too(api):
    old = api.save("I never fly", tier="core")
    new = api.save("I fly now", supersedes=old["id"])
    assert api.found("fly") == ["I never fly"]
    api.post(f"/questions/{new['questions_to_consider'][0]['id']}", resolution="replace")
    assert api.found("fly") == ["I fly now"]
    assert contents(api.recall("never fly")["faded_memories"]) == ["I never fly"]


def test_erasing_the_guard_frees_the_waiting_value(api):
    old, _ = name(api, "Ines", tier="core"), name(api, "Bob")
    api.delete(old)
    assert (api.holding(), api.found("name")) == (["Bob"], ["The name is Bob"])
    assert api.get("/questions")["questions"] == []


def test_an_edit_cannot_slip_past_the_guard(api):
    name(api, "Ines", tier="core")
    elsewhere, untrusted = name(api, "Bob", project="play"), name(api, "Cy", trusted=False)
    assert api.patch(elsewhere, project=None)["status"] == api.patch(untrusted, trusted=True)["status"] == "pending"
    assert api.holding() == ["Ines"]


@pytest.mark.parametrize(("resolution", "holding"), [("replace", ["Bob"]), ("keep_old", ["Ines"])])
def test_the_facts_of_a_waiting_memory_wait_with_it(api, resolution, holding):
    old = name(api, "Ines", tier="core")
    [question] = name(api, "Bob", supersedes=old["id"])["questions_to_consider"]
    assert api.holding() == ["Ines"]
    api.post(f"/questions/{question['id']}", resolution=resolution)
    assert (api.holding(), api.get("/questions")["questions"]) == (holding, [])


def test_keeping_both_leaves_the_guard_on(api, conflict):
    api.post(f"/questions/{conflict[1]['questions_to_consider'][0]['id']}", resolution="keep_both")
    assert name(api, "Cy")["status"] == "pending"


def test_a_project_supersedes_nothing_outside_it(api):
    shared = api.save("Use tabs everywhere")
    assert "outside" in api.save("Use spaces here", 422, project="site", supersedes=shared["id"])["detail"]
