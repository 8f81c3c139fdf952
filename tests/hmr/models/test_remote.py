import numpy as np
import pytest

from hmr.errors import ModelUnavailable
from hmr.models.remote import OllamaEmbedder, OpenAIEmbedder
from tests.support.api import until
from tests.support.embedders import word_vector


@pytest.fixture(params=["ollama", "openai"])
def settings(request, model_server):
    if request.param == "ollama":
        return {"ollama_model": "nomic-embed-text", "ollama_host": model_server.url}
    return {"embed_url": f"{model_server.url}/v1/", "embed_model": "nomic-embed-text", "embed_key": "key-1"}


def test_saving_and_recalling(start, settings, model_server):
    api = start(real=True, **settings)
    api.save_all([f"note number{number}" for number in range(150)])
    assert api.found("number77")[0] == "note number77"
    assert api.health()["embedding_provider"] == ("ollama" if "ollama_model" in settings else "openai")
    sent = [text for _, _, body in model_server.requests for text in body["input"]]
    assert {"search_document: note number3", "search_query: number77"} <= set(sent)
    assert model_server.requests[0][1]["Authorization"] == ("Bearer key-1" if "embed_key" in settings else None)


@pytest.mark.parametrize("most", [1, 32])
def test_a_lot_that_is_too_large_is_split(model_server, most):
    model_server.most_texts, texts = most, [f"word{at}" for at in range(65)]
    embedder = OpenAIEmbedder("m", f"{model_server.url}/v1", None)
    assert np.allclose(embedder.embed(texts), [word_vector(text) for text in texts])
    model_server.requests.clear()
    embedder.embed(texts)
    assert max(len(body["input"]) for _, _, body in model_server.requests) <= most


@pytest.mark.parametrize(
    ("host", "address"),
    [("localhost", "localhost:11434"), ("[::1]", "[::1]:11434"), ("box:80", "box"), ("https://box/ollama", "box")],
)
def test_a_bare_ollama_host_has_ollama_s_port(host, address):
    assert OllamaEmbedder("m", host)._endpoint.name == f"The model server at {address}"


def test_openai_rows_are_put_in_order(model_server):
    vectors = OpenAIEmbedder("m", f"{model_server.url}/v1", None).embed(["one", "two"])
    assert np.allclose(vectors, [word_vector("one"), word_vector("two")])


@pytest.mark.parametrize(
    "outage",
    [
        "hang up",
        (404, {"error": "model not found"}, {}),
        (500, {"error": "marmalade"}, {}),
        (200, {"embeddings": [], "data": []}, {}),
        (200, b"<html>", {}),
    ],
)
@pytest.mark.slow
def test_an_outage_loses_nothing(start, settings, model_server, outage, caplog):
    api = start(real=True, **settings)
    model_server.outage = outage
    api.save("marmalade lighthouse")
    assert api.health()["status"] == "degraded"
    assert "keywords alone" in api.recall("marmalade")["reasoning"]
    assert api.found("marmalade") == ["marmalade lighthouse"]
    model_server.outage = None
    api.wait_until_synced()
    assert api.get("/status")["index"]["vectors"] == 1
    assert "marmalade" not in caplog.text


def test_a_reindex_without_its_embedder_changes_nothing(start, settings, model_server):
    api = start(real=True, **settings)
    api.save("a note")
    model_server.outage = 404, {"error": "model not found"}, {}
    assert "404" in api.post("/reindex", 503)["detail"]
    assert api.get("/status")["index"]["vectors"] == 1


@pytest.mark.parametrize("change", [{"salt": "new"}, {"width": 32}])
def test_a_model_swapped_while_serving_is_caught(start, settings, model_server, change):
    api = start(real=True, **settings)
    api.save("before the swap")
    vars(model_server).update(change)
    api.save("after the swap")
    api.recall("swap", 409)
    assert api.get("/status")["index"]["vectors"] == 1
    api.post("/reindex")
    assert api.found("after")[0] == "after the swap"


@pytest.mark.slow
def test_a_server_that_is_down_at_start(start, settings, model_server):
    model_server.outage = "hang up"
    api = start(real=True, wait=False, **settings)
    assert "running" in until(lambda: api.health().get("warning"))
    model_server.outage = None
    api.wait_until_synced()


@pytest.mark.parametrize(
    ("failure", "tries"),
    [
        ((503, {"error": "queue full"}, {}), 2),
        ((429, {"error": {"type": "rate_limit"}}, {"retry-after-ms": 10}), 2),
        ((429, {"error": {"type": "rate_limit"}}, {"Retry-After": 100}), 1),
        ((429, {"error": {"type": "insufficient_quota"}}, {}), 1),
        ((401, {"error": {"type": "invalid_api_key"}}, {}), 1),
        ((400, {"error": "bad input"}, {}), 1),
        ((200, b'{"embeddings": [[NaN, 1]]}', {}), 1),
        ((200, {"embeddings": [[1, 2], [3]]}, {}), 1),
    ],
)
def test_only_passing_failures_are_retried(model_server, failure, tries):
    model_server.scripted = [failure]
    embedder = OllamaEmbedder("m", model_server.url)
    if tries == 1:
        with pytest.raises(ModelUnavailable):
            embedder.embed(["text"])
    else:
        assert embedder.embed(["text"]).shape == (1, 256)
    assert len(model_server.requests) == tries


@pytest.mark.real
def test_an_openai_key_switches_nothing_on(start, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-1")
    assert start(real=True).health()["embedding_provider"] == "sentence_transformers"
