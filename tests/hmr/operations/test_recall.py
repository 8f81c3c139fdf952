import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmr.search.packing import allowances
from tests.support.api import contents

NOTES = [
    "The car needs new tyres before winter",
    "I can't eat gluten, it makes me ill",
    "Standup is at half past nine",
    "My sister Ada plays the cello",
    "Staging runs on port 8443",
    "The boiler is serviced each autumn",
]


def test_yesterday_counts_from_the_day_it_was_said(real_api):
    api = real_api
    api.save_all(NOTES)
    api.save("I painted the fence yesterday", occurred_at="2024-03-12T10:00")
    api.save("I collected the bicycle yesterday", occurred_at="2024-03-13T10:00")
    api.save("I went to the dentist yesterday", occurred_at="2024-05-13T10:00")
    api.save("I baked bread yesterday")
    reply = api.recall("what did I do on 12 March 2024?")
    assert reply["memories"][0]["content"] == "I collected the bicycle yesterday"
    assert "2024-03-12" in reply["reasoning"]
    assert api.found("what happened last week?", asked_at="2024-05-15")[0] == "I went to the dentist yesterday"


@pytest.mark.parametrize(
    ("query", "understood"),
    [
        ("which app uses port 2019?", None),
        ("what did we order in April?", "April 2025"),
        ("may I delete the cache?", None),
    ],
)
def test_the_reasoning_names_only_real_dates(api, query, understood):
    reasoning = api.recall(query, asked_at="2025-09-10")["reasoning"]
    assert understood in reasoning if understood else "date" not in reasoning


def test_a_reply_is_found_by_its_question(real_api):
    chat = ["Nice weather for it.", "Where did you go for your honeymoon?", "Lisbon, and we loved it.", "Lucky you!"]
    for number, text in enumerate([*NOTES, *chat]):
        real_api.save(text, session="chat", speaker=("Ada", "Bo")[number % 2])
    assert real_api.found("Where was Ada's honeymoon?")[0] == "Lisbon, and we loved it."


def test_a_note_is_not_buried_by_turns(real_api):
    real_api.save_all(["How was the drive?", "The car was fine", "The car park was full"], session="s", speaker="user")
    real_api.save_all(NOTES)
    assert real_api.found("what does my car need?")[0] == NOTES[0]


def test_a_request_brings_what_bears_on_it_and_keeps_its_exact_words(real_api):
    errors = ["ECONNRESET goes away with keep-alive off", "ECONNREFUSED means that the tunnel is down"]
    real_api.save_all([*NOTES, *errors, "OPS-7713 needs a restart", "OPS-7731 needs a rollback"])
    for request in ("Can you recommend a good pasta dish?", "book dinner for Friday"):
        assert real_api.found(request)[0] == NOTES[1]
    assert real_api.found("How should I fix OPS-7731?")[0] == "OPS-7731 needs a rollback"
    assert real_api.found("how can I get rid of ECONNREFUSED")[0] == errors[1]


def test_a_date_or_a_pin_makes_nothing_relevant(real_api):
    real_api.save("Never force-push to main.", pinned=True, occurred_at="2026-03-02")
    real_api.save("Took a trip to Lisbon.", occurred_at="2026-04-02")
    trip, rule = real_api.recall("Which trips did I take this year?", asked_at="2026-09-01")["memories"]
    assert (trip["content"], trip["score"] > 0.6, rule["score"] < 0.4) == ("Took a trip to Lisbon.", True, True)


def test_explain_shows_the_path_of_a_second_hop(real_api):
    real_api.save_all(NOTES)
    bridge = real_api.save("My manager is Priya.")
    real_api.save("Priya moved to Leeds.")
    both = real_api.recall("Where does my manager live?", explain=True, top_k=2)["memories"]
    [second] = [each for each in both if each["id"] != bridge["id"]]
    assert (second["content"], second["via"]) == ("Priya moved to Leeds.", {"memory_id": bridge["id"], "name": "Priya"})


def test_a_score_tells_a_hit_from_nothing(real_api):
    real_api.save_all(NOTES)
    for query in ("when is standup?", "which port does staging use?", "who plays an instrument?"):
        assert len(real_api.found(query, min_score=0.4)) == 1
    abroad = (
        "Wie hoch ist die Zugspitze?",
        "¿Cuál es la capital de Perú?",
        "富士山の高さは？",
        "Где находится Байкал?",
    )
    for query in ("what is the capital of Peru?", "write a haiku about rain", "zxqv", *abroad):
        assert real_api.found(query, min_score=0.4) == []
        assert len(real_api.found(query)) == 5


def test_explain_gives_the_shares_that_set_the_order(api):
    api.save_all(NOTES)
    found = api.recall("staging port", explain=True)["memories"]
    totals = [sum(memory["explain"].values()) for memory in found]
    assert totals == sorted(totals, reverse=True)
    assert min(found[0]["explain"]["keywords"], found[0]["explain"]["meaning"]) > 0
    assert "explain" not in api.recall("staging port")["memories"][0]


@pytest.mark.parametrize("budget", [12_000, 200, 60])
def test_one_sentence_at_the_end_of_a_long_note(real_api, budget):
    text = "The committee went over the quarterly figures at some length. " * 400 + "The spare key is under the gnome."
    real_api.save_all([*NOTES, text])
    found = real_api.recall("where is the spare key?", max_chars=budget)["memories"]
    assert "The spare key is under the gnome." in found[0]["content"]
    assert found[0]["truncated"]
    assert text[found[0]["start"] : found[0]["end"]] == found[0]["content"]
    assert sum(map(len, contents(found))) <= budget


def test_one_long_memory_does_not_fill_the_list(api):
    api.save_all(["The ferry leaves at nine. " * 4000, *(f"ferry note {number}" for number in range(10))])
    assert len(api.found("The ferry leaves at nine", top_k=8)) == 8


@given(st.lists(st.integers(1, 3000), max_size=12), st.integers(1, 5000))
def test_allowances_fit_the_budget(lengths, budget):
    shares = allowances(lengths, budget)
    assert sum(shares) <= budget
    assert all(0 < share <= length for share, length in zip(shares, lengths, strict=False))
    assert shares == lengths or sum(lengths) > budget


@pytest.mark.real
def test_deep_recall_uses_the_cross_encoder(real_api):
    real_api.save_all(NOTES)
    real_api.recall("warm up", effort="deep")
    real_api.wait_until_synced(240)
    reply = real_api.recall("when is the boiler looked at?", effort="DEEP", explain=True)
    assert (reply["memories"][0]["content"], reply["warnings"]) == (NOTES[5], [])
    assert reply["memories"][0]["explain"]["reranker"] > reply["memories"][1]["explain"]["reranker"]
    assert "English" in real_api.recall("Wann ist das Treffen mit dem Team?", effort="deep")["warnings"][0]


def test_deep_falls_back_and_says_so(start, tmp_path):
    (tmp_path / "not-a-folder").touch()
    api = start(cache_path=tmp_path / "not-a-folder")
    api.save_all(NOTES)
    reply = api.recall("boiler", effort="deep")
    assert contents(reply["memories"]) == api.found("boiler")
    assert "fell back to fast" in reply["reasoning"]
    assert "HMR_CACHE_PATH" in reply["warnings"][0]


def test_a_speaker_in_another_project_sways_nothing(api):
    api.save("Rust builds need the nightly toolchain.", project="engine")
    before = api.recall("How does Rust build?", project="engine")
    api.save("Morning!", speaker="Rust", project="novel")
    after = api.recall("How does Rust build?", project="engine")
    assert (after["reasoning"], after["memories"]) == (before["reasoning"], before["memories"])
    assert "favoured what Rust said" in api.recall("How does Rust build?", project="novel")["reasoning"]
