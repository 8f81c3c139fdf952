import pytest

from tests.support.marks import likely_change


def settle(api, doubt, resolution, expect=200):
    return api.post(f"/questions/{doubt['id']}", expect, resolution=resolution)


def test_questions_come_before_likely_changes_a_page_at_a_time(api):
    likely_change(api, "Paint the shed red.", "Paint the shed blue.", project="garden")
    api.fact("home/city", "Leeds", tier="core")
    api.fact("home/city", "Porto")
    first = api.get("/review", limit=1)
    second = api.get("/review", limit=1, cursor=first["next_cursor"])
    [question], [likely] = first["doubts"], second["doubts"]
    assert (question["kind"], likely["kind"], second["next_cursor"]) == ("guarded", "likely_change", None)
    assert (likely["old"]["content"], likely["new"]["content"]) == ("Paint the shed red.", "Paint the shed blue.")
    assert api.get("/review", project="atlas")["doubts"] == [question]
    assert [each["id"] for each in api.get("/questions")["questions"]] == [question["id"]]


@pytest.mark.parametrize(
    ("resolution", "statuses"),
    [("replace", ["superseded", "current"]), ("keep_old", ["current", "archived"]), ("keep_both", ["current"] * 2)],
)
def test_a_likely_change_is_answered_once(api, resolution, statuses):
    likely_change(api, "Paint the shed red.", "Paint the shed blue.")
    [doubt] = api.get("/review")["doubts"]
    pair = settle(api, doubt, resolution)["memories"]
    assert ([each["status"] for each in pair], pair[0]["outdated_by"]) == (statuses, None)
    assert api.get("/review")["doubts"] == []
    settle(api, doubt, resolution, 404)


def test_an_answer_to_a_lapsed_doubt_changes_nothing(api):
    old, new = likely_change(api, "Paint the shed red.", "Paint the shed blue.")
    [doubt] = api.get("/review")["doubts"]
    api.patch(old, archived=True)
    settled = settle(api, doubt, "keep_old")
    assert (api.fresh(new)["status"], settled["undo_id"]) == ("current", None)
    assert "lapsed" in settled["warnings"][0]


def test_a_second_question_on_one_fact_is_put_against_what_holds_now(api):
    api.fact("home/city", "Leeds", immutable=True)
    for city in ("Porto", "Oslo"):
        api.fact("home/city", city)
    settle(api, api.get("/review")["doubts"][1], "replace")
    [doubt] = api.get("/review")["doubts"]
    assert (doubt["old"]["facts"][0]["value"], doubt["old"]["immutable"]) == ("Porto", True)
    assert settle(api, doubt, "keep_old")["outcome"] == "The old one holds. The new one is archived."
    assert api.holding() == ["Porto"]


def test_the_outcome_names_a_third_memory_that_has_overtaken_both(api):
    api.fact("home/city", "Leeds", tier="core")
    for city in ("Porto", "Oslo"):
        api.fact("home/city", city)
    outcomes = [settle(api, doubt, "replace")["outcome"] for doubt in api.get("/review")["doubts"]]
    assert outcomes[1].endswith("The new one was replaced by “The user's city (home): Oslo”.")
    assert api.holding() == ["Oslo"]


def test_what_replaces_a_core_memory_is_core(api):
    old, new = api.save("Paint the shed red.", tier="core"), api.save("Limewash everything.")
    api.post(f"/memories/{old['id']}/replace", by=new["id"], confirm=True)
    assert api.fresh(new)["tier"] == "core"
