import json
import os
import subprocess
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from hmr.connection import Connection
from service.agents import compact
from service.agents.stdio import LISTING
from service.agents.tools import listing
from tests.support.api import contents, values
from tests.support.cli import hmr
from tests.support.daemon import HMR
from tests.support.embedders import FakeEmbedder


@asynccontextmanager
async def over_http(headers=None, **options):
    async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
        url = f"http://127.0.0.1:{os.environ['HMR_PORT']}/mcp"
        async with Client(streamable_http_client(url, http_client=http), **options) as client:
            yield client


def over_stdio(cwd=None, **options):
    return Client(
        StdioServerParameters(command=HMR[0], args=[*HMR[1:], "mcp"], env=dict(os.environ), cwd=cwd), **options
    )


async def use(client, tool, **arguments):
    result = await client.call_tool(f"memory_{tool}", arguments)
    assert not result.is_error, result.content[0].text
    return json.loads(result.content[0].text) if tool != "briefing" else result.content[0].text


@pytest.mark.parametrize(
    ("connect", "options"),
    [(over_http, {}), (over_http, {"mode": "legacy"}), pytest.param(over_stdio, {}, marks=pytest.mark.real)],
)
def test_every_tool(daemon, connect, options):
    daemon()

    async def run():
        async with connect(**options) as client:
            tools = (await client.list_tools()).tools
            assert len(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])) < 10_000
            assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["memory_forget"]
            old = await use(client, "save", content="I live in Leeds.", tier="core", occurred_at="2020")
            new = await use(client, "save", content="I moved to Porto.")
            await use(client, "settle", id=new["questions_to_consider"][0]["id"], resolution="replace")
            recalled = await use(client, "recall", query="I live in")
            assert [contents(recalled[part]) for part in ("memories", "faded_memories")] == [
                ["I moved to Porto."],
                ["I live in Leeds."],
            ]
            assert (await use(client, "ask", query="Where do I live?", as_of="2021"))["answer"] == "I live in Leeds."
            assert len((await use(client, "facts", key="current_city", history=True))["facts"]) == 2
            assert (await use(client, "pin", id=new["id"]))["pinned"]
            await use(client, "save_state", goal="Ship it")
            assert (await use(client, "restore_state"))["goal"] == "Ship it"
            [task] = (await use(client, "tasks", query="ship"))["states"]
            assert len((await use(client, "tasks", history_of=task["runtime_id"]))["states"]) == 1
            assert (await use(client, "finish_task", runtime_id=task["runtime_id"]))["finished_at"]
            assert (await use(client, "forget", id=task["runtime_id"]))["deleted"]
            assert (await use(client, "save", content="Be brief", memory_type="preference"))["scope"] == "all projects"
            assert contents((await use(client, "list", memory_type="preference"))["memories"]) == ["Be brief"]
            assert "preference" in json.dumps(tools[0].input_schema["properties"]["memory_type"])
            assert "Porto" in await use(client, "briefing")
            assert (await use(client, "forget", id=old["id"]))["deleted"]
            for tool, arguments, advice in (
                ("pin", {"id": "a/../b"}, ""),
                ("forget", {"id": "x"}, "find its id"),
                ("save", {"content": " "}, "content"),
            ):
                failed = await client.call_tool(f"memory_{tool}", arguments)
                assert failed.is_error
                assert advice in failed.content[0].text

    anyio.run(run)


def test_a_long_list_of_facts_is_cut_and_says_so(daemon, monkeypatch):
    monkeypatch.setattr(compact, "MOST_FACTS", 2)
    api = daemon()
    for year, city in enumerate(["Leeds", "Porto", "Oslo"], 2020):
        api.fact("home/city", city, valid_from=str(year))
        api.fact(f"trips/{year}", city)
    assert api.holding(limit=2) == ["Oslo", "Leeds"]

    async def run():
        async with over_http() as client:
            return await use(client, "facts"), await use(client, "facts", key="city", history=True)

    listed, history = anyio.run(run)
    assert (values(listed["facts"]), values(history["facts"])) == (["Oslo", "Leeds"], ["Porto", "Oslo"])
    assert "first 2" in listed["warnings"][0] and "latest 2" in history["warnings"][0]


@pytest.mark.real
def test_two_agents_at_once_lose_nothing(daemon):
    api = daemon()

    async def save(connect):
        async with connect() as client:
            for number in range(25):
                await use(client, "save", content=f"note {number} from {connect.__name__}")

    async def run():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(save, over_http)
            tasks.start_soon(save, over_stdio)

    anyio.run(run)
    assert api.health()["total_memories"] == 50


def test_the_saved_listing_is_current():
    assert LISTING.read_text("utf-8") == listing(), "Run: python -m service.agents.tools"


@pytest.mark.real
def test_stdio_lists_the_tools_without_the_daemon_or_the_mcp_package():
    lines = ["not JSON", '{"id": 1, "method": "tools/list"}', '{"id": 2, "method": "sing"}', '{"method": "hum"}']
    command = [HMR[0], "-X", "importtime", *HMR[1:], "mcp"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=True)
    replies = {reply["id"]: reply for reply in map(json.loads, done.stdout.splitlines())}
    assert replies.pop(1)["result"]["tools"] == json.loads(listing())["tools"]
    assert {id: reply["error"]["code"] for id, reply in replies.items()} == {None: -32700, 2: -32601}
    assert ("pydantic" in done.stderr, Connection().is_up()) == (False, False)


def test_http_needs_the_token_and_no_model(daemon):
    embedder = FakeEmbedder()
    embedder.may_load.clear()
    api = daemon(embedder=embedder, wait=False, token="sesame")
    api.post("/mcp", 401)

    async def run():
        async with over_http({"Authorization": "Bearer sesame"}) as client:
            assert (await use(client, "save", content="a note"))["created"]

    anyio.run(run)
    embedder.may_load.set()


@pytest.mark.real
def test_stdio_starts_the_daemon_and_knows_its_project(tmp_path, model_server, monkeypatch, cleanup):
    (tmp_path / "garden/.git").mkdir(parents=True)
    for name, value in model_server.environment.items():
        monkeypatch.setenv(name, value)
    cleanup.callback(hmr, "stop")

    async def run():
        async with over_stdio(tmp_path / "garden", mode="legacy") as client:
            assert "project" not in await use(client, "save", content="I like tea")
            assert (await use(client, "save", content="Uses pnpm", about_this_project=True))["project"] == "garden"
            assert (await use(client, "save_state", goal="Weed"))["project"] == "garden"

    anyio.run(run)
    assert Connection().call("GET", "/health")["total_memories"] == 2
    assert Connection().call("GET", "/activity")["events"][0]["memory"]["metadata"] == {"agent": "mcp"}
    assert hmr("stop").output == "Stopped.\n"
    assert not Connection().is_up()
