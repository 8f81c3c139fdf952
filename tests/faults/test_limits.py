"""Each stated limit, just below and just above, in a daemon with little memory and a client with little patience."""

import json
import sys

import psutil
import pytest

MEMORY_CAP = 1_500_000_000
SECONDS_CAP = 90
MIB = 1 << 20


def nested(depth):
    return '{"content": "deep", "metadata": ' + '{"a": ' * (depth - 1) + "1" + "}" * depth


def padded(size):
    return '{"content": "padded"}'.rjust(size)


def body(**fields):
    return json.dumps(fields)


LIMITS = {
    "body": ("/ingest", 8 * MIB, padded, 413),
    "content": ("/ingest", 1_000_000, lambda size: body(content=("Plums in jars. " * size)[:size]), 413),
    "one long word": ("/ingest", 1_000_000, lambda size: body(content="a1" * (size // 2) + "a" * (size % 2)), 413),
    "query": ("/recall", 20_000, lambda size: body(query=("1 May " * size)[:size]), 413),
    "question": ("/query", 20_000, lambda size: body(query=("Who is Bo? " * size)[:size]), 413),
    "batch": ("/ingest_batch", 1000, lambda size: body(items=[{"content": f"Jar {n}"} for n in range(size)]), 413),
    "facts": (
        "/ingest",
        1000,
        lambda n: body(content="x", facts=[{"key": f"k{i}", "value": 1} for i in range(n)]),
        413,
    ),
    "top_k": ("/recall", 200, lambda size: body(query="jar", top_k=size), 422),
    "depth": ("/ingest", 64, nested, 413),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process limits")
def test_every_limit(launch, model_server):
    daemon = launch(**model_server.environment).ready()
    psutil.Process(daemon.process.pid).rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    daemon.http.timeout = SECONDS_CAP
    for name, (path, limit, make, refusal) in LIMITS.items():
        statuses = [daemon.http.post(path, content=make(size)).status_code for size in (limit, limit + 1)]
        assert statuses == [200, refusal], name
    assert [daemon.http.get("/memories", params={"limit": size}).status_code for size in (1000, 1001)] == [200, 422]
    for limit, make in ((16 * MIB, padded), (64, nested)):
        assert [daemon.call("POST", "/import", content=make(size))["failed"] for size in (limit, limit + 1)] == [0, 1]
    endless = (b"x" * MIB for _ in range(200))
    assert "limit" in daemon.call("POST", "/import", content=endless)["errors"][0]["detail"]
    assert "Traceback" not in daemon.log
