import re

import pytest

from service.web.routes import OPERATIONS

TYPES = ["concept", "project", "decision", "runtime", "task", "workflow", "agent_memory", "execution", "reflection"]


def test_a_client_of_the_original_works_unchanged(start):
    api = start(token="sesame")
    assert api.health().keys() >= {"status", "version", "embedding_provider", "total_memories", "synced"}
    api.http.headers["X-HMR-Token"] = "sesame"
    for kind in TYPES:
        saved = api.save(f"a {kind} note", memory_type=kind, title=None, tags=None, confidence=None, use_policy=False)
        assert (saved["id"][:4], saved["type"]) == ("mem_", kind)
        assert saved["title"] == saved["summary"] == f"a {kind} note"
    for strategy in (None, "semantic", "Temporal", "JIT", "hybrid", "graph", "unheard-of"):
        reply = api.recall("workflow", top_k=3, strategy=strategy)
        assert isinstance(reply["reasoning"], str)
        assert reply["memories"][0].keys() >= {"id", "type", "title", "content", "summary", "score"}
    assert api.post("/save_state", goal="Ship", plan=None, context=None)["runtime_id"].startswith("rt_")
    assert api.get("/restore_state").items() >= {"restored": True, "goal": "Ship", "plan": [], "context": {}}.items()
    assert api.call("POST", "/reindex").keys() >= {"reindexed", "memory_count", "embedding_provider", "message"}


def test_status(api):
    api.save("a note")
    status = api.get("/status")
    assert status["counts"]["memories"] == 1
    assert status["disk_bytes"] > 0
    assert status["fingerprint"] == {"provider": "fake", "model": "words", "dimension": 256}
    assert status["encryption"]["enabled"]


def test_the_schema_describes_every_route(api):
    response = api.http.get("/openapi.json")
    schema = response.json()
    assert all(schema["paths"][each.path][each.method.lower()]["summary"] for each in OPERATIONS)
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', response.text)) <= set(schema["components"]["schemas"])
    assert schema["components"]["schemas"]["Ingest"]["required"] == ["content"]


def test_llmem_forms(start):
    api = start(token="sesame")
    first = api.get("/v1/mems/save", ns="preferences", k="editor", v="vim", key="sesame")
    assert (first["status"], first["key"], first["value"], first["warnings"]) == ("saved", "editor", "vim", [])
    api.call("POST", "/v1/mems?key=sesame", json={"namespace": "preferences", "key": "editor", "value": "helix"})
    by_get = api.get("/v1/mems/search", q="editor", ns="preferences", key="sesame")
    by_post = api.call("POST", "/v1/mems/search", json={"query": "editor"}, headers={"X-API-Key": "sesame"})
    for reply in (by_get, by_post):
        assert reply["memories"][0]["facts"][0]["value"] == "helix"
        assert reply["faded_memories"][0]["facts"][0]["value"] == "vim"
        assert reply["questions_to_consider"] == reply["warnings"] == []
    api.get("/v1/mems/search", 401, q="editor", key="wrong")
    assert "key" in api.get("/v1/mems/save", 422, ns="a", v="b", key="sesame")["detail"]


@pytest.mark.parametrize("method", ["GET", "HEAD"])
def test_a_link_cannot_plant_a_memory(api, method):
    assert api.http.request(method, "/v1/mems/save?ns=a&k=b&v=c").status_code in (403, 405)
    assert api.holding() == []


def test_llmem_reports_a_pending_value(api):
    api.fact("identity/name", "Ines", tier="core")
    assert api.post("/v1/mems", namespace="identity", key="name", value="Bob")["status"] == "pending"
