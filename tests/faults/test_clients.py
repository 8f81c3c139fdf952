"""Clients that hang up, stall, or come all at once; a clock that is set back; an embedder that goes away."""

import gc
import json
import os
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import psutil

from hmr import times
from hmr.store.database import Database
from service.web import bodies
from tests.support.api import until

CLIENTS = 16
KEPT = 40


def half_a_request(port, path):
    channel = socket.create_connection(("127.0.0.1", port), 30)
    channel.sendall(f'POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{{"content": "Ha'.encode())
    return channel


def test_clients_that_stall_or_hang_up_cost_nothing(launch, model_server):
    daemon = launch(**model_server.environment).ready()
    daemon.save_all([f"Crate {number} " * 3000 for number in range(10)])
    daemon.wait_until_synced()
    handles = (process := psutil.Process(daemon.process.pid)).num_fds()
    with ExitStack() as stalled:
        for path in ["/ingest", "/import"] * 45:  # More of each than the daemon has threads.
            stalled.enter_context(half_a_request(daemon.port, path))
        for _ in range(3):
            reader = stalled.enter_context(socket.create_connection(("127.0.0.1", daemon.port)))
            reader.sendall(b"GET /export HTTP/1.1\r\nHost: localhost\r\n\r\n")
            reader.recv(1)
        memory = daemon.save("Still served")
        assert daemon.found("served")[0] == "Still served"
    # SQLite keeps a closed reader's handle for the next one.
    until(lambda: process.num_fds() <= handles + 5)
    assert (daemon.delete(memory)["warnings"], daemon.health()["total_memories"]) == ([], 10)
    assert "Traceback" not in daemon.log


def test_exports_and_backups_leave_no_connection_behind(api):
    def connections():
        gc.collect()
        return sum(type(each) is Database for each in gc.get_objects())

    api.fresh(api.save("Jam"))  # A read leaves one connection in the pool, for the next.
    before = connections()
    assert b"Jam" in api.http.get("/export").content
    api.post("/backup")
    assert connections() <= before


def test_a_stalled_body_is_given_up_on(daemon, monkeypatch):
    monkeypatch.setattr(bodies, "STALL_SECONDS", 0.05)
    daemon()
    for path in ("/ingest", "/import"):
        with half_a_request(int(os.environ["HMR_PORT"]), path) as channel:
            assert b" 400 " in channel.recv(100)


def test_a_clock_that_is_set_back(start, monkeypatch):
    api = start()
    old = api.fact("home/city", "Leeds")
    now = time.time_ns
    monkeypatch.setattr(times.time, "time_ns", lambda: now() - 400 * 86_400 * 10**9)
    for city in ("Porto", "Oslo"):
        new = api.fact("home/city", city)
        api.post("/save_state", goal=city)
        assert (api.holding(), api.get("/restore_state")["goal"]) == ([city], city)
        assert api.holding(known_at=old["recorded_at"]) == [old["value"]]
        api.close()
        api, old = start(), new


def test_an_embedder_that_comes_and_goes(start, model_server, length):
    api, chance = start(real=True, ollama_model="mock", ollama_host=model_server.url), random.Random(4)
    for round in range(length(2, 10)):
        model_server.outage = chance.choice(["hang up", (500, {"error": "out of memory"}, {}), (200, b"<html>", {})])
        memory = api.save(f"Parcel zq{round}x came")
        assert api.recall(f"zq{round}x")["memories"][0]["id"] == memory["id"]
        assert api.health()["status"] == "degraded"
        model_server.outage = None
        api.wait_until_synced()
        assert api.get("/status")["index"]["vectors"] == round + 1


def work(daemon, number, stop):
    """Returns what it has left in the store, and how many requests it made. Any refusal fails."""
    chance, mine, steps = random.Random(number), {}, 0
    cities = ["Leeds", "Porto", "Oslo", "Kyoto"]
    while not stop.is_set():
        steps += 1
        words, project = f"Parcel zq{number}x{steps} went to {chance.choice(cities)}", f"p{number % 4}"
        step, saved = chance.random(), []
        if len(mine) > KEPT:
            del mine[daemon.delete({"id": next(iter(mine))})["id"]]
        elif step < 0.15:
            saved = [daemon.save(words, project=project, tier=chance.choice(["long_term", "short_term"]))]
        elif step < 0.2:
            saved = [daemon.save(f"Guest{number} moved to {chance.choice(cities)}. {words}")]
        elif step < 0.25:
            saved = [daemon.save(words, facts=[{"key": "depot", "value": chance.choice(cities)}])]
        elif step < 0.27:
            saved = daemon.save_all([f"{words}, box {box}" for box in range(5)], session=words)
        elif step < 0.32 and mine:
            saved = [daemon.patch({"id": chance.choice(list(mine))}, content=words)]
        elif step < 0.33:
            assert json.loads(daemon.http.get("/export").content.splitlines()[-1]) == {"record": "end"}
        elif step < 0.335:
            daemon.post("/consolidate", dry_run=True)
        elif step < 0.5:
            daemon.get(chance.choice(["/context", "/facts", "/memories", "/timelines", "/status", "/questions"]))
        else:
            options = chance.choice([{}, {"project": project}, {"as_of": "2020"}])
            daemon.post(chance.choice(["/recall", "/recall", "/query"]), query=f"Where did {words[:14]} go?", **options)
        mine |= {memory["id"]: memory["content"] for memory in saved}
    return mine, steps


def test_many_clients_at_once(launch, length):
    daemon, stop, samples = launch().ready(), threading.Event(), []
    process = psutil.Process(daemon.process.pid)
    with ThreadPoolExecutor(CLIENTS) as pool:
        running = [pool.submit(work, daemon, number, stop) for number in range(CLIENTS)]
        for _ in range(length(15, 3000)):
            time.sleep(0.2)
            samples.append((process.memory_info().rss / 1e6, process.num_fds()))
        stop.set()
        results = [each.result() for each in running]
    listed = daemon.get("/memories", limit=1000)["memories"]
    assert {each["id"]: each["content"] for each in listed} == {
        id: text for mine, _ in results for id, text in mine.items()
    }
    assert len(daemon.holding(key="depot")) <= 1
    assert "Traceback" not in daemon.log
    fifths = [np.median(part, axis=0) for part in np.array_split(np.array(samples), 5)]
    print(f"\n{sum(steps for _, steps in results):,} requests; MB and handles by fifths:", *np.round(fifths))
    if length(False, True):  # A short run is over before the caches are warm.
        assert (fifths[4] <= fifths[1] * 1.1 + [0, 3]).all()
