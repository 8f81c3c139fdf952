import pytest

from hmr.models import on_demand
from tests.support.api import until

pytestmark = pytest.mark.real

NOTES = [
    "My dog is called Rex.",
    "My sister lives in Paris.",
    "Staging runs on port 8443.",
    "My favourite colour is green.",
    "I am allergic to shellfish.",
    "Dana reports to Olu.",
    "I use Helix.",
]


@pytest.fixture
def api(start):
    api = start(real=True, reader=True)
    api.save_all(NOTES, occurred_at="2025")
    until(lambda: api.get("/status")["reader"]["state"] == "ready", 300)
    return api


def ask(api, question, **options):
    reply = api.post("/query", query=question, **options)
    assert bool(reply["answer"]) == bool(reply["citations"])
    for citation in reply["citations"]:
        assert (
            api.fresh({"id": citation["memory_id"]})["content"][citation["start"] : citation["end"]]
            == citation["quote"]
        )
    return reply["answer"]


def test_an_answer_is_an_exact_quote(api):
    questions = [
        "What is my dog's name?",
        "Where does my sister live?",
        "Which port does staging use?",
        "what's my favorite color",
        "What am I allergic to?",
        "Who is Dana's manager?",
        "Which editor do I use?",
    ]
    assert [ask(api, question) for question in questions] == NOTES


def test_a_near_miss_is_null(api):
    questions = [
        "What is my cat's name?",
        "How old is my dog?",
        "When is my dog's birthday?",
        "Where do I live?",
        "Where does my brother live?",
        "Which port does production use?",
        "What is my favourite film?",
        "Who is Priit's manager?",
        "Where does Dana live?",
        "What is the capital of Peru?",
    ]
    assert {question: answer for question in questions if (answer := ask(api, question))} == {}


def test_now_then_and_what_changed(api):
    old, new = "My preferred notification method is SMS.", "I switched to email for notifications."
    api.save(old, occurred_at="2026-01-10")
    api.save(new, occurred_at="2026-04-10")
    api.save_all(["Standup is at 9:30.", "Standup has been moved to 10:15."])
    assert ask(api, "How should I be notified?") == new
    assert ask(api, "What was my notification method in February 2026?") == old
    assert ask(api, "What was my notification method in 2024?") is None
    assert ask(api, "How should I be notified?", as_of="2026-02") == old
    assert ask(api, "What was my previous notification method?") == f"This no longer holds: {old}"
    for question in ("What changed in April 2026?", "What changed about notifications?"):
        assert ask(api, question) == f"On 2026-04-10, “{old}” gave way to “{new}”."
    assert "10:15" in ask(api, "What has changed?")
    assert ask(api, "What changed in 2019?") is None


def test_an_event_told_the_day_after(api):
    api.save("I collected the bicycle yesterday.", occurred_at="2024-03-13T10:00")
    assert ask(api, "What did I collect on 12 March 2024?") == "I collected the bicycle yesterday."


def test_an_unsettled_conflict_is_stated(api):
    api.save("I live in Seattle.", tier="core")
    api.save("I moved to Denver.")
    assert all(words in ask(api, "Where do I live?") for words in ("not settled", "Seattle", "Denver"))


def test_a_superseded_sentence_is_not_quoted(api):
    api.save("I live in Leeds. I work at Fernway.")
    api.save("I moved to Porto.")
    assert (ask(api, "Where do I live?"), ask(api, "Where do I work?")) == ("I moved to Porto.", "I work at Fernway.")


def test_the_wrong_person(api):
    api.save("I ran a charity race last Saturday, and it was so rewarding.", speaker="Ada", session="s")
    api.save("Well done! I spent the weekend on the sofa.", speaker="Bo", session="s")
    assert "charity race" in ask(api, "What kind of race did Ada run?")
    assert ask(api, "What kind of race did Bo run?") is None


def test_the_topic_outweighs_what_else_was_said_that_month(api):
    api.save("I live in Seattle.", occurred_at="2026-01-05")
    api.save_all(["I drive a Honda Civic.", "Had dinner with Marco yesterday."], occurred_at="2026-03-10")
    api.save("I moved to Denver.", occurred_at="2026-06-05")
    assert ask(api, "Where did I live in March 2026?") == "I live in Seattle."
    assert "Seattle" in ask(api, "Where did I live before Denver?")
    assert "2026-03-09" in ask(api, "When did I have dinner with Marco?")


def test_the_kind_of_answer_has_to_be_there(api):
    api.save_all(
        ["My passport expires in March 2029.", "My wife's birthday is 14 April.", "My cousin Anna lives in Lisbon."]
    )
    assert (ask(api, "What is my passport number?"), ask(api, "What is my wife's name?")) == (None, None)
    assert ask(api, "Where does my cousin live?") == "My cousin Anna lives in Lisbon."


@pytest.mark.parametrize(
    ("note", "question", "short"),
    [
        ("The NAS is at 192.168.1.20.", "What is the IP address of the NAS?", "192.168.1.20"),
        ("The schema changes need review by Tomas.", "What changes need review?", "schema"),
        ("Picked Kafka over SQS: we need replay.", "Why did we pick Kafka?", "Picked Kafka over SQS: we need replay."),
    ],
)
def test_the_short_answer_is_the_span_or_the_sentence_that_settles_it(api, note, question, short):
    api.save(note)
    reply = api.post("/query", query=question)
    assert (reply["answer"], reply["warnings"]) == (note, [])
    assert short in reply["short_answer"]
    assert len(reply["short_answer"]) < len(short) + 15


def test_a_list_has_each_item_that_holds_once(api):
    trips = ["Took a trip to Lisbon in March.", "Spent a week hiking in Norway.", "Went on a weekend trip to Ghent."]
    api.save_all([*trips, "I took a trip to Lisbon in March."])
    api.save("Took a trip to Mars.", valid_from="2020", valid_to="2021")
    reply = api.post("/query", query="Which trips did I take?")
    places = [reply["answer"].count(place) for place in ("Lisbon", "Norway", "Ghent", "Mars")]
    assert (places, len(reply["citations"]), reply["short_answer"]) == ([1, 1, 1, 0], 3, None)


def test_two_hops_cite_both_notes_and_stay_in_scope(api):
    bridge, last = "My manager is Priya Raman.", "Priya Raman lives in Leeds."
    api.save(bridge, occurred_at="2025")
    api.save(last, project="shop", occurred_at="2026-02")
    reply = api.post("/query", query="Where does my manager live?", project="shop")
    assert ([each["quote"] for each in reply["citations"]], reply["short_answer"]) == ([last, bridge], "Leeds")
    assert ask(api, "Where does my manager live?", project="garden") is None
    assert ask(api, "Where does my manager live?", as_of="2026-01") is None


def test_an_idle_reader_is_let_go_and_comes_back(api, monkeypatch):
    monkeypatch.setattr(on_demand, "IDLE_SECONDS", 1)
    for _ in range(2):
        assert api.post("/query", query="What is my dog's name?")["short_answer"] == "Rex"
        until(lambda: api.store._answerer._spans._network is None)


def test_without_the_reader_it_answers_and_says_so(start, tmp_path):
    (tmp_path / "not-a-folder").touch()
    api = start(reader=True, cache_path=tmp_path / "not-a-folder")
    api.save_all(NOTES)
    until(lambda: api.get("/status")["reader"]["state"] == "unavailable")
    reply = api.post("/query", query="What is my dog called?")
    assert (reply["answer"], reply["short_answer"]) == (NOTES[0], None)
    assert "HMR_CACHE_PATH" in reply["warnings"][0]
