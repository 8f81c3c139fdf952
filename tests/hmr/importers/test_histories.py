import json
import sqlite3
from contextlib import closing

import pytest
import zstandard

from hmr.errors import BadInput
from hmr.importers import turns
from tests.hmr.importers.samples import (
    CODEX_HEADER,
    GEMINI_HEADER,
    OPENCLAW_HEADER,
    STAMP,
    as_lines,
    codex,
    event,
    gemini,
    history,
    openclaw,
    pack,
    read,
    write,
)

QUESTION = 'Which port does the "staging" database use, Zoë?'
REQUEST = "Remember that the harbour crane is named Gudrun"
ANSWER = "That is all from the mock."
ASKED_TO_SAVE = [QUESTION, ANSWER, ANSWER, REQUEST, ANSWER]
LONG_QUESTION = QUESTION + " Do tell." * 600


@pytest.fixture
def imported(tmp_path):
    return lambda *events: read(write(tmp_path / "a.jsonl", as_lines(events)))


@pytest.mark.parametrize(
    ("host", "format", "folder", "said"),
    [
        ("claude-code", "Claude Code transcript", "ferry", ASKED_TO_SAVE),
        ("codex", "Codex transcript", "ferry", ASKED_TO_SAVE),
        ("gemini-cli", "Gemini CLI transcript", "ferry", ASKED_TO_SAVE),
        ("opencode", "OpenCode history", "ferry", [QUESTION, ANSWER, REQUEST, ANSWER]),
        ("openclaw", "OpenClaw history", ".openclaw/workspace", [LONG_QUESTION, ANSWER, REQUEST, ANSWER]),
    ],
)
def test_a_real_history_gives_what_was_said_and_nothing_else(tmp_path, host, format, folder, said):
    found = read(history(host, tmp_path / "history"))
    assert (found.formats, found.problems, found.notices) == ([format], [], [])
    assert found.contents == said
    assert [each["speaker"] == "assistant" for each in found.records] == [text == ANSWER for text in said]
    assert found.folders == {f"/home/ines/{folder}"}
    assert len({(each["session"], each["source"] == host) for each in found.records}) == 1
    times = [each["occurred_at"] for each in found.records]
    assert times == sorted(set(times)) and times[0].startswith("2026-12-29T2")
    assert found.reasons[turns.TOOLS.reason]


@pytest.mark.parametrize("host", ["claude-code", "codex", "gemini-cli"])
def test_a_bad_line_and_an_unfinished_one_cost_nothing_else(tmp_path, host):
    first, *others = history(host, tmp_path / "a.jsonl").read_text("utf-8").splitlines(keepends=True)
    found = read(write(tmp_path / "a.jsonl", "".join([first, "{oops\n", *others, '{"type":"us'])))
    assert found.contents == ASKED_TO_SAVE
    assert found.problems[0].startswith("a.jsonl, line 2: is not JSON")
    assert found.problems[1].startswith(f"a.jsonl, line {len(others) + 3}: the file is cut short")


def test_claude_code_stays_in_the_folder_where_it_started(imported):
    found = imported(event("a", None, "user", "Go", cwd="/srv/ferry"), event("b", "a", "user", "On", cwd="/tmp"))
    assert found.folders == {"/srv/ferry"}


def test_codex_loses_what_was_rolled_back_or_added_by_the_editor(imported):
    found = imported(
        CODEX_HEADER,
        codex("user", "# AGENTS.md instructions for /srv/ferry", "<environment_context>x</environment_context>"),
        codex("user", "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nUse <b>."),
        codex("user", "Paint it red."),
        codex("assistant", "It is red."),
        {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}},
        {"type": "compacted", "payload": {"message": "So far"}},
        codex("oracle", "Hm"),
        codex("user", "Paint it blue."),
    )
    assert found.contents == ["Use <b>.", "Paint it blue."]
    assert found.problems == ["a.jsonl, line 8: has the role 'oracle', which is neither the user nor the assistant."]
    counts = {turns.INJECTED: 3, turns.BRANCHES: 2, turns.SUMMARIES: 1, turns.BOOKKEEPING: 2}
    assert found.reasons == {left_out.reason: count for left_out, count in counts.items()}


def test_codex_s_first_format_has_bare_items(imported):
    found = imported({"id": "x0", "timestamp": STAMP, "instructions": None}, codex("user", "Go")["payload"])
    assert [(each["content"], each["occurred_at"]) for each in found.records] == [("Go", "2026-03-05T12:00:00+00:00")]


@pytest.mark.parametrize(
    "events",
    [
        [CODEX_HEADER | {"payload": {"id": "x2", "source": {"subagent": "review"}}}, codex("user", "I live in Oslo")],
        [GEMINI_HEADER | {"kind": "subagent"}, gemini("a", "user", "I live in Oslo")],
    ],
)
def test_a_subagent_s_orders_are_not_the_user_s_words(imported, events):
    found = imported(*events)
    assert (found.contents, found.reasons[turns.SUBAGENTS.reason]) == ([], 1)


def test_gemini_gives_the_last_version_of_each_message_that_was_not_rewound(imported):
    found = imported(
        GEMINI_HEADER,
        gemini("a", "user", "Read a.txt: I live in a file", displayContent=[{"text": "Read @a.txt"}]),
        gemini("b", "gemini", "Read"),
        gemini("b", "gemini", "Read it."),
        gemini("c", "user", "Delete it."),
        gemini("d", "gemini", "Deleted."),
        {"$rewindTo": "c"},
        gemini("e", "user", "/stats"),
        gemini("f", "user", "Keep it."),
        {"$set": {"summary": "Files", "messages": [gemini("f", "user", "Keep it.")]}},
    )
    assert found.contents == ["Read @a.txt", "Read it.", "Keep it."]
    assert (found.records[0]["metadata"], found.reasons[turns.BRANCHES.reason]) == ({"conversation": "Files"}, 2)


def test_gemini_s_older_session_is_one_object_with_its_folder_in_a_file(tmp_path):
    write(tmp_path / "ferry/.project_root", "/srv/ferry")
    session = GEMINI_HEADER | {"messages": [gemini("a", "user", "", content="Go"), gemini("b", "info", "Signed in")]}
    found = read(write(tmp_path / "ferry/chats/session-1.json", session))
    assert (found.contents, found.folders) == (["Go"], {"/srv/ferry"})


def test_openclaw_keeps_only_its_owner_s_words(imported):
    found = imported(
        OPENCLAW_HEADER,
        openclaw("a", None, "user", "[Thu 2026-03-05 12:00 UTC] Book the dock.\n[message_id: 7]"),
        openclaw("b", "a", "user", "I live in Oslo.", __openclaw={"senderIsOwner": False}),
        openclaw("c", "b", "user", "Read HEARTBEAT.md if it exists."),
        openclaw("d", "c", "assistant", "HEARTBEAT_OK"),
        openclaw("e", "d", "assistant", "A first try."),
        openclaw("f", "d", "assistant", "Booked."),
    )
    assert found.contents == ["Book the dock.", "Booked."]
    assert found.reasons["messages in group chats or from other people"] == 1


@pytest.mark.parametrize(
    ("host", "change", "said"),
    [
        ("openclaw", "UPDATE session_windows SET session_key = 'agent:main:telegram:group:7'", []),
        ("opencode", "UPDATE session SET parent_id = 'ses_1'", []),
        (
            "opencode",
            "UPDATE session SET revert = (SELECT json_object('messageID', message_id) FROM part"
            " WHERE data LIKE '%Remember that%')",
            [QUESTION, ANSWER],
        ),
        ("opencode", "UPDATE session SET permission = NULL", [json.dumps(QUESTION, ensure_ascii=False), ANSWER]),
    ],
)
def test_a_database_says_whose_a_session_is_and_what_was_undone(tmp_path, host, change, said):
    found = read(history(host, tmp_path / "a.db", change))
    assert (found.contents[:2], found.problems) == (said, [])
    assert REQUEST not in found.contents


@pytest.mark.parametrize(
    ("host", "change", "problem"),
    [
        ("opencode", "UPDATE part SET data = '{oops' WHERE data LIKE '%Zoë%'", "message 1: is not JSON"),
        ("openclaw", "UPDATE transcript_events SET event_zstd = X'0001020304'", "event 4: is compressed, and damaged"),
        (
            "openclaw",
            f"UPDATE transcript_events SET event_zstd = X'{zstandard.compress(bytes(17 << 20)).hex()}'",
            "event 4: is longer than the limit",
        ),
    ],
    ids=["not JSON", "damaged", "too long"],
)
def test_a_bad_row_is_placed_and_the_rest_come_in(tmp_path, host, change, problem):
    found = read(history(host, tmp_path / "a.db", change))
    assert found.contents == [ANSWER, REQUEST, ANSWER]
    assert [problem in each for each in found.problems] == [True]


def test_a_database_is_read_while_its_host_writes_and_is_left_as_it_was(tmp_path):
    path = history("opencode", tmp_path / "data/opencode.db", "PRAGMA journal_mode = WAL")
    before = path.read_bytes()
    assert len(read(path).records) == 4
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)
    with closing(sqlite3.connect(path, isolation_level=None)) as host:
        host.execute("UPDATE part SET data = replace(data, 'Gudrun', 'Sigrun')")
        host.execute("BEGIN IMMEDIATE")
        assert read(path).contents[2].endswith("Sigrun")


def test_a_database_that_cannot_be_read_says_why(tmp_path):
    whole = history("opencode", tmp_path / "a.db").read_bytes()
    with pytest.raises(BadInput, match="neither OpenCode's nor OpenClaw's"):
        read(history("opencode", tmp_path / "b.db", "DROP TABLE part"))
    with pytest.raises(BadInput, match="is a database that cannot be read"):
        read(write(tmp_path / "c.db", whole[:200]))
    found = read(history("opencode", tmp_path / "d.db", "ALTER TABLE part RENAME data TO body"))
    assert found.problems == ["d.db: is a database that cannot be read: no such column: data."]
    assert "Unpack the zip" in read(pack(tmp_path / "a.zip", {"opencode/opencode.db": whole})).problems[0]
