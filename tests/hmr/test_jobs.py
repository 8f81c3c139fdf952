import json
import logging

import pytest

from hmr import jobs
from hmr.extraction.rule_extractor import RuleExtractor
from tests.support.api import until
from tests.support.cli import hmr


@pytest.fixture
def refusing(model_server, monkeypatch):
    """The server answers 500 to a request with any of the words in this list."""
    words, answer = ["poison"], model_server.answer
    monkeypatch.setattr(jobs, "ITEM_PAUSES", (1.0, 1.0))
    model_server.answer = lambda path, body: (
        (400, {}, {}) if any(word in json.dumps(body) for word in words) else answer(path, body)
    )
    return words


def set_aside(api):
    return [(each["job"], each["memory_id"]) for each in api.get("/status")["set_aside"]]


@pytest.mark.slow
def test_one_text_that_the_embedder_refuses_holds_up_no_other(daemon, model_server, refusing):
    api = daemon(real=True, ollama_model="mock", ollama_host=model_server.url)
    saved = api.save_all([*(f"note {number}" for number in range(9)), "poison ivy"])
    until(lambda: api.get("/status")["index"]["vectors"] == 9 and set_aside(api) == [("embed", saved[-1]["id"])])
    api.wait_until_synced()
    assert api.health()["status"] == "ok"
    assert saved[-1]["id"] in hmr("doctor", expect=1).output
    recalled = api.recall("poison")
    assert (recalled["memories"][0]["id"], "takes other text" in recalled["warnings"][0]) == (saved[-1]["id"], True)
    api.post("/reindex")
    until(lambda: api.get("/status")["index"]["vectors"] == 9)
    refusing.clear()
    until(lambda: api.get("/status")["index"]["vectors"] == 10 and not set_aside(api))


def test_one_text_that_the_language_model_refuses_holds_up_no_other(start, model_server, refusing):
    fact = {"subject": "shed", "namespace": None, "key": "paint", "value": "teal", "quote": "teal", "many": False}
    model_server.says["extract"] = {"facts": [fact]}
    api = start(llm_url=f"{model_server.url}/v1", llm_model="mock")
    bad, _ = api.save_all(["poison ivy", "shed: teal"])
    until(lambda: api.holding() == ["teal"])
    assert set_aside(api) == [("model", bad["id"])]
    api.delete(bad)
    assert set_aside(api) == []


def test_a_sentence_that_trips_the_rules_is_saved_set_aside_and_read_after_a_restart(start, monkeypatch, caplog):
    real = RuleExtractor.extract
    with monkeypatch.context() as patched:
        patched.setattr(
            RuleExtractor, "extract", lambda self, note, *_: {}[note.text] if "Oslo" in note.text else real(self, note)
        )
        api = start()
        bad = api.save("I live in Oslo.")
        api.save_all(["My editor is vim.", *(f"filler {number}" for number in range(60))])
        api.wait_until_synced()
        [failure] = api.get("/status")["set_aside"]
        assert (failure["memory_id"], "Oslo" in failure["problem"], api.holding()) == (bad["id"], False, ["vim"])
        api.close()
    assert [record.levelno for record in caplog.records].count(logging.ERROR) == 1
    caplog.clear()
    api = start()
    api.wait_until_synced()
    assert (sorted(api.holding()), set_aside(api)) == (["Oslo", "vim"], [])


def test_health_has_a_code_beside_its_warning(start, model_server):
    api = start()
    api.save("Jam")
    assert "code" not in api.health()
    api.close()
    model_server.outage = (400, {}, {})
    api = start(real=True, wait=False, ollama_model="mock", ollama_host=model_server.url)
    assert api.health()["code"] == "index_mismatch"
    model_server.outage = None
    api.post("/reindex")
    model_server.outage = (400, {}, {})
    api.recall("Jam")
    assert api.health()["code"] == "model_unavailable"
