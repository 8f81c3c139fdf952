import threading

import pytest

NOTE = "Swapped the hatchback last spring, so these days you'll spot me in a Volvo."


def fact(value, quote):
    return {"subject": "user", "namespace": None, "key": "car", "value": value, "quote": quote, "many": False}


@pytest.fixture
def with_model(start, model_server):
    return lambda: start(llm_url=f"{model_server.url}/v1", llm_model="mock", llm_key="key-1")


def test_only_what_the_source_bears_out_is_kept(with_model, model_server):
    model_server.says["extract"] = {"facts": [fact("Audi", "I drive an Audi"), fact("Saab", NOTE), fact("Volvo", NOTE)]}
    api = with_model()
    api.save(NOTE)
    api.save("Not for the model's eyes", trusted=False)
    api.wait_until_synced()
    assert [(each["value"], each["origin"]) for each in api.get("/facts")["facts"]] == [("Volvo", "model")]
    assert len(model_server.requests) == 1


@pytest.mark.parametrize("content", [None, '{"facts": [{"subj', "[]", {"facts": [fact("", "")]}])
def test_a_malformed_reply_loses_nothing(with_model, model_server, content):
    model_server.says = {"extract": content, "answer": content}
    api = with_model()
    api.save("I live in Leeds.")
    api.wait_until_synced()
    assert api.holding() == ["Leeds"]
    assert api.post("/query", query="Where do I live?")["answer"] == "I live in Leeds."


OPTIONS = {"temperature": 0, "reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}


@pytest.mark.parametrize("unknown", [(), ("chat_template_kwargs",), ("temperature", "reasoning_effort"), (*OPTIONS,)])
def test_a_server_gets_the_options_that_it_takes(with_model, model_server, unknown):
    model_server.unknown, model_server.says["extract"] = unknown, {"facts": [fact("Volvo", NOTE)]}
    api = with_model()
    for text in (NOTE, "Another note"):
        api.save(text)
        api.wait_until_synced()
    assert (api.holding(), len(model_server.requests)) == (["Volvo"], len(unknown) + 2)
    sent = {name: value for name, value in model_server.requests[-1][2].items() if name in OPTIONS}
    assert sent == {name: value for name, value in OPTIONS.items() if name not in unknown}


def test_a_slow_model_delays_no_save(with_model, model_server):
    release = threading.Event()
    model_server.before_reply = lambda _: release.wait(30)
    api = with_model()
    api.save_all(["I live in Leeds.", NOTE])
    api.save("I moved to Porto.")
    assert (api.holding(key="current_city"), api.health()["synced"]) == (["Porto"], False)
    release.set()
    api.wait_until_synced()


def test_an_absent_model_catches_up_later(with_model, model_server):
    model_server.outage = 404, {"error": "no such model"}, {}
    api = with_model()
    api.save_all([NOTE, "I live in Leeds."])
    api.wait_until_synced()
    reply = api.post("/query", query="Where do I live?")
    assert (reply["answer"], "quotes alone" in reply["warnings"][0]) == ("I live in Leeds.", True)
    api.close()
    model_server.outage, model_server.says = None, {"extract": {"facts": [fact("Volvo", NOTE)]}}
    api = with_model()
    api.wait_until_synced()
    assert api.holding(key="car") == ["Volvo"]


@pytest.mark.parametrize(("quote", "answer"), [("live in Leeds", "In Leeds."), ("live in York", "I live in Leeds.")])
def test_a_phrased_answer_needs_true_quotes(with_model, model_server, quote, answer):
    model_server.says["answer"] = {"answer": "In Leeds.", "quotes": [quote]}
    api = with_model()
    api.save("I live in Leeds.")
    reply = api.post("/query", query="Where do I live?")
    assert (reply["answer"], reply["citations"][0]["quote"]) == (answer, "I live in Leeds.")


def test_an_edited_memory_is_read_again(with_model, model_server):
    fact = {"subject": "shed", "namespace": None, "key": "paint", "value": "teal", "quote": "teal", "many": False}
    model_server.says["extract"] = {"facts": [fact]}
    api = with_model()
    memory = api.save("shed: teal")
    api.wait_until_synced()
    api.patch(memory, content="shed, outside: teal")
    api.wait_until_synced()
    assert api.holding() == ["teal"]
