import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.web.bodies import MAX_BODY
from service.web.routes import OPERATIONS


def nested(depth):
    return '{"content": "x", "metadata": ' + '{"a": ' * (depth - 1) + "1" + "}" * depth


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", ["application/json", "application/x-www-form-urlencoded", "text/plain"])
def test_a_body_is_json_however_it_was_saved(api, encoding, kind):
    body = '\r\n{"content": "café"}\r\n'.encode(encoding)
    assert api.call("POST", "/ingest", content=body, headers={"Content-Type": kind})["content"] == "café"


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        ("content=x", 400, "not JSON"),
        ('{"content": "x"', 400, "not JSON"),
        ('{"content": "café"}'.encode("latin-1"), 400, "UTF-8"),
        ('{"content": "\\ud800"}', 400, "not JSON"),
        ('{"content": "x", "confidence": NaN}', 400, "not JSON"),
        ('{"content": "x", "metadata": {"a": 1e999}}', 422, "metadata"),
        ("[]", 422, "object"),
        ("", 422, "content"),
        ('{"content": " \\n"}', 422, "content"),
        ('{"content": 5}', 422, "content"),
        ('{"content": "x", "memory_type": "dream"}', 422, "memory_type"),
        ('{"content": "x", "confidence": 1.5}', 422, "confidence"),
        ('{"content": "x", "tags": [1]}', 422, "tags[0]"),
        ('{"content": "x", "occurred_at": "03/04/2026"}', 422, "occurred_at: '03/04/2026' is ambiguous"),
        ('{"content": "x", "valid_from": "2026", "valid_to": "2025"}', 422, "ends before it starts"),
        pytest.param(nested(65), 413, "64", id="deep"),
        pytest.param("[" * 100_000, 413, "64", id="very deep"),
        pytest.param(b" " * (MAX_BODY + 1), 413, "8 MiB", id="large"),
    ],
)
def test_bad_input_is_named_and_nothing_is_stored(api, body, status, named):
    assert named in api.call("POST", "/ingest", status, content=body)["detail"]
    assert api.health()["total_memories"] == 0


@pytest.mark.slow
def test_each_limit_just_below_and_just_above(api):
    api.call("POST", "/ingest", content=nested(64))
    api.call("POST", "/ingest", content=b'{"content": "y"}'.ljust(MAX_BODY))
    api.call("POST", "/ingest", 413, content=iter([b" " * MAX_BODY, b"{}"]))
    for extra, status in ((0, 200), (1, 413)):
        api.save("x" * (1_000_000 + extra), status)
        api.recall("x" * (20_000 + extra), status)
        api.post("/ingest_batch", status, items=[{"content": "z"}] * (1000 + extra))
    api.recall("x", top_k=200)
    assert "top_k" in api.recall("x", 422, top_k=201)["detail"]


def test_unknown_fields_are_named(api):
    assert api.save("x", colour="red", recorded_at="2001")["warnings"] == [
        "Ignored unknown fields: colour, recorded_at."
    ]
    assert "use_policy" in api.recall("x", use_policy=True)["warnings"][0]
    assert "colour" in api.post("/ingest_batch", items=[{"content": "y", "colour": 1}])["warnings"][0]


def test_unknown_routes_and_methods_use_the_error_shape(api):
    assert api.get("/nowhere", 404)["code"] == "not_found"
    assert "POST" in api.get("/ingest", 405)["detail"]


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.text(max_size=8)
    | st.sampled_from(["2020", "9999-12-31", "0001-01-02", "core", 10**30, -1, 0.5]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["key", "value", "content"]), inner),
    max_leaves=4,
)


@settings(max_examples=400)
@given(data=st.data())
@pytest.mark.slow
def test_no_request_gives_a_500(api, data):
    operation = data.draw(st.sampled_from([each for each in OPERATIONS if each.takes]))
    required = {name: "some text" for name, field in operation.takes.model_fields.items() if field.is_required()}
    fields = required | data.draw(
        st.dictionaries(st.sampled_from(list(operation.takes.model_fields)), VALUES, max_size=3)
    )
    path = operation.path.format(id=api.save("some text")["id"])
    sent = {"content": json.dumps(fields)} if operation.has_body else {"params": {k: str(v) for k, v in fields.items()}}
    assert api.http.request(operation.method, path, **sent).status_code in (200, 403, 404, 422, 423)
