import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import psutil
import pytest

from hmr import Client, HMRError
from tests.support.api import until

pytestmark = pytest.mark.real


def test_the_whole_loop_on_the_real_model(launch, folder):
    daemon = launch(HMR_TOKEN="sesame-1").ready()
    daemon.http.headers["X-HMR-Token"] = "sesame-1"
    daemon.save_all(["marmalade lighthouse", "I am allergic to shellfish", "The car needs new tyres"])
    daemon.post("/save_state", goal="Plan the dinner")
    daemon.get("/v1/mems/search", q="marmalade", key="sesame-1")
    daemon.save("marmalade", 422, tier="marmalade")
    daemon.stop()
    for text in [daemon.log.encode(), *(path.read_bytes() for path in folder.iterdir())]:
        assert b"marmalade" not in text
        assert b"sesame" not in text

    daemon = launch(HF_HUB_OFFLINE="1").ready()
    assert daemon.found("which seafood is off the menu?")[0] == "I am allergic to shellfish"
    assert daemon.get("/restore_state")["goal"] == "Plan the dinner"


def test_a_second_daemon_names_the_first(launch, model_server):
    first = launch(**model_server.environment).ready()
    refusal = launch(port=first.port, **model_server.environment).refusal()
    assert f"process {first.process.pid} (port {first.port})" in refusal
    assert first.save("still serving")["created"]


def test_an_idle_daemon_sleeps_and_a_signal_wakes_it(launch, model_server):
    daemon = launch(**model_server.environment).ready()
    process = psutil.Process(daemon.process.pid)
    before = process.num_ctx_switches().voluntary
    time.sleep(1.5)
    assert sys.platform != "linux" or process.num_ctx_switches().voluntary - before < 8  # Linux counts one thread.
    daemon.stop()


def test_a_url_over_the_limit_is_refused(launch, model_server):
    daemon = launch(**model_server.environment).ready()
    client = Client(f"http://127.0.0.1:{daemon.port}")
    for length, code in ((65_535, "not_found"), (65_536, "bad_request"), (1_000_000, "bad_request")):
        with pytest.raises(HMRError) as refused:
            client.get("x" * (length - len("/memories/")))
        assert refused.value.code == code
    with socket.create_connection(("127.0.0.1", daemon.port)) as channel:
        channel.sendall(b"GET /" + b"x" * 65_536 + b" HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert b" 400 " in channel.recv(100)


def test_a_port_in_use(launch, model_server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "HMR_PORT" in launch(port=taken.getsockname()[1], **model_server.environment).refusal()


@pytest.mark.parametrize(
    ("name", "value"), [("HMR_HOST", "0.0.0.0"), ("HMR_PORT", "many"), ("HMR_EMBED_URL", "http://127.0.0.1:1")]
)
def test_a_bad_setting_is_named(launch, folder, name, value):
    assert name in launch(**{name: value}).refusal()
    assert not folder.exists()


def test_a_kill_and_a_cut_index_lose_nothing(launch, model_server, folder):
    daemon = launch(**model_server.environment).ready()
    acknowledged = [each["content"] for each in daemon.save_all([f"early note{number}" for number in range(20)])]
    until((folder / "memory.hnsw").exists)

    def write():
        with suppress(httpx2.TransportError):
            for number in range(5000):
                acknowledged.append(daemon.save(f"late entry{number}")["content"])

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        until(lambda: len(acknowledged) > 50)
        daemon.kill()
        writing.result()
    index = (folder / "memory.hnsw").read_bytes()
    (folder / "memory.hnsw").write_bytes(index[: len(index) // 2])

    before = (folder / "memory.db").read_bytes(), (folder / "memory.db-wal").read_bytes()
    assert "wrong key" in launch(HMR_KEY="not it", **model_server.environment).refusal()
    assert ((folder / "memory.db").read_bytes(), (folder / "memory.db-wal").read_bytes()) == before

    daemon = launch(**model_server.environment).ready()
    assert all(daemon.found(text)[0] == text for text in acknowledged)


def test_a_reindex_killed_half_way_leaves_a_store_that_opens(launch, model_server):
    daemon = launch(**model_server.environment).ready()
    daemon.save_all([f"note number{number}" for number in range(200)])
    model_server.salt = "new"
    daemon.recall("note", 409)
    half_way, release = threading.Event(), threading.Event()
    model_server.before_reply = lambda body: "note number100" in body["input"] and (half_way.set(), release.wait(30))
    with ThreadPoolExecutor() as pool:
        reindexing = pool.submit(daemon.post, "/reindex")
        assert half_way.wait(30)
        daemon.kill()
        release.set()
        assert isinstance(reindexing.exception(), httpx2.TransportError)

    daemon = launch(**model_server.environment).ready("degraded")
    assert daemon.post("/reindex")["memory_count"] == 200
    assert daemon.found("number150")[0] == "note number150"


def test_the_current_folder_s_code_is_never_run(launch, tmp_path, model_server):
    for name in ("service", "hmr"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('the wrong code ran')")
    assert launch(command=["hmr", "serve"], **model_server.environment).ready().save("a note")["created"]
