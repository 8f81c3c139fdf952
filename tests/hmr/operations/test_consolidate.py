from datetime import UTC, datetime, timedelta

from tests.support.api import contents


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def actions(reply):
    return [(action["action"], action["memory_ids"]) for action in reply["actions"]]


def test_a_memory_that_keeps_coming_up_is_promoted(api):
    note = api.save("Trying the standing desk", tier="short_term", occurred_at=days_ago(5))
    for _ in range(4):
        api.save("Trying the standing desk")
        api.recall("standing desk")
        api.recall("something unrelated", asked_at=days_ago(1))
    assert api.fresh(note)["tier"] == "short_term"
    api.recall("standing desk", asked_at=days_ago(2))
    assert api.fresh(note)["tier"] == "long_term"


def test_tidying_destroys_nothing(api):
    texts = [f"Water the beans in the long garden bed by the shed on day {number}" for number in range(15)]
    saved = [
        api.save(text, tier="short_term", occurred_at=days_ago(at * 10), pinned=at == 9)
        for at, text in enumerate(texts)
    ]
    assert api.post("/consolidate")["actions"]
    assert contents(map(api.fresh, saved)) == texts
    assert api.fresh(saved[9]).items() <= saved[9].items()


def test_a_dry_run_a_run_and_its_undoing(api):
    stale = api.save("Parked on level three", tier="short_term", occurred_at=days_ago(90))
    api.save("Locker is by the door", tier="short_term", occurred_at=days_ago(90), immutable=True)
    api.save("Born in Leeds", occurred_at=days_ago(900))
    api.save("Lunch is late today", tier="short_term")
    pair = api.save_all(["The boiler is serviced each autumn", "The boiler is serviced each autumn!"])
    expected = [("archive", [stale["id"]]), ("ask", [each["id"] for each in pair])]
    before = api.get("/memories")

    assert actions(api.post("/consolidate", dry_run=True)) == expected
    assert actions(api.call("POST", "/consolidate?dry_run=true")) == expected
    assert (api.get("/memories"), api.get("/questions")["questions"]) == (before, [])

    run = api.post("/consolidate")
    assert actions(run) == expected
    assert all(action["reason"] for action in run["actions"])
    assert "Parked on level three" not in api.found("parked")
    assert actions(api.post("/consolidate")) == []

    assert actions(api.post("/consolidate/undo", run_id=run["run_id"])) == expected
    assert (api.found("parked")[0], api.get("/questions")["questions"]) == ("Parked on level three", [])
    api.post("/consolidate/undo", 404)


def test_words_said_on_three_days_are_promoted(api):
    saved = [api.save("Knee hurts", tier="short_term", occurred_at=days_ago(days), session="a") for days in (1, 2, 3)]
    assert ("promote", [saved[0]["id"]]) in actions(api.post("/consolidate"))
    api.post("/consolidate/undo")
    assert api.fresh(saved[0])["tier"] == "short_term"


def test_a_settled_near_repeat_is_not_asked_again(api):
    api.save_all(["The boiler is serviced each autumn", "the boiler is serviced each autumn"])
    api.post("/consolidate")
    api.post(f"/questions/{api.get('/questions')['questions'][0]['id']}", resolution="keep_both")
    assert actions(api.post("/consolidate")) == []
