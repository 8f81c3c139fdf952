"""Generated input for the masker, the config editors and the hook: no crash, and no time beyond linear."""

import gc
import io
import json
import sys
import time
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from hmr.errors import HMRError
from hmr.text.dates import find_dates
from hmr.text.dictation import dictated
from hmr.text.frames import defused
from hmr.text.masking import MASK, Masker
from hmr.text.private import public
from service.agents import hook
from service.setup.hosts import hosts
from service.setup.jsonc import Document
from tests.hmr.importers.samples import read, write
from tests.hmr.importers.test_fuzzing import edits, spliced
from tests.hmr.text.test_masking import HARMLESS, SECRETS
from tests.support.cli import hmr

SPLINTERS = [
    *[
        "password",
        "token",
        "key",
        "auth(",
        "mysql",
        "curl",
        "echo",
        "-p",
        "=",
        ":",
        "=>",
        "|",
        "<",
        ">",
        "</",
        "://",
        "@",
        "\\",
        "'",
        '"',
        "`",
        "[",
        "{",
        "(",
        ",",
        "-",
        "_",
        ".",
        "/",
        "*",
        "#",
        "is",
        "a",
        "A",
        "1",
        "密码",
    ],
    *[" ", "\n", "\n  - ", "-----BEGIN PRIVATE KEY-----", "<private>", "remember that ", "May ", "2024-", "sk-", "eyJ"],
]
splinters = st.lists(st.sampled_from(SPLINTERS), min_size=1, max_size=6).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)


def test_masking_only_takes_out(length):
    samples = [template.format(secret) for template, secret in SECRETS] + HARMLESS

    @settings(max_examples=length(200, 20_000))
    @given(st.lists(st.sampled_from(samples) | splinters, max_size=5).map("".join))
    def check(text):
        at = 0
        for kept in Masker().mask(text).split(MASK):
            at = text.index(kept, at) + len(kept)

    check()


@pytest.fixture(params=["masking", "dates", "dictation", "private", "frames", "config", "a.md", "a.csv", "a.json"])
def parser(request, tmp_path):
    return {
        "masking": lambda text: Masker().mask(text),
        "dates": lambda text: find_dates(text, date(2026, 1, 1)),
        "dictation": lambda text: list(dictated(text)),
        "private": public,
        "frames": defused,
        "config": Document,
    }.get(request.param) or (lambda text: read(write(tmp_path / request.param, text.encode())))


def test_time_grows_no_faster_than_the_text(parser, length, cleanup):
    gc.freeze()  # Or a collection of all that earlier tests left would count as the parser's time.
    cleanup.callback(gc.unfreeze)

    def seconds(unit, size):
        began = time.thread_time()
        with suppress(HMRError, ValueError):
            parser(unit * (size // len(unit)))
        return time.thread_time() - began

    @settings(max_examples=length(4, 300), phases=[Phase.generate])  # Shrinking would take minutes.
    @given(splinters)
    def check(unit):
        # Eight times the text takes 64 times as long where a parser is quadratic.
        assert seconds(unit, 40_000) < 0.2 + 24 * seconds(unit, 5_000), repr(unit)

    check()


def test_a_damaged_config_is_set_up_and_restored_or_refused(home, length):
    for host in hosts():
        host.folder.mkdir(parents=True, exist_ok=True)
    hmr("setup")
    configs = [(file, file.path.read_bytes()) for host in hosts() for file in host.files if hasattr(file, "parts")]

    @settings(max_examples=length(100, 3_000))
    @given(st.sampled_from(configs), edits, st.booleans(), st.integers(0, 40), JSON)
    def check(config, damage, remove, at, odd):
        file, content = config
        file.path.write_bytes(spliced(content, damage))
        places = [part.path[:depth] for part in file.parts for depth in range(1, len(part.path) + 1)]
        if at < len(places) and file.path.suffix == ".json":
            (document := Document(content.decode())).set(places[at], odd)
            file.path.write_text(document.text)
        try:
            changes = file.changes(remove=remove)
        except HMRError as refusal:
            assert file.path.name in str(refusal)
            return
        for change in (change for change in changes if change.content):
            file.path.write_bytes(change.content)
            assert file.changes(remove=remove) == []

    check()


def test_any_hook_event_gives_nothing_or_one_object(daemon, monkeypatch, length):
    daemon().save("Never deploy on Fridays", pinned=True)
    monkeypatch.setenv("HMR_CAPTURE", "on")
    names = [
        "prompt",
        "session_id",
        "transcript_path",
        "source",
        "last_assistant_message",
        "tools_called",
        "stop_hook_active",
    ]
    fields = dict.fromkeys(names, JSON | splinters)

    @settings(max_examples=length(40, 4_000))
    @given(st.fixed_dictionaries({"hook_event_name": st.sampled_from(list(hook.EVENTS)) | JSON}, optional=fields))
    def check(event):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        monkeypatch.setattr(sys, "stdout", printed := io.TextIOWrapper(io.BytesIO()))
        hook.main([])
        assert set(json.loads(printed.buffer.getvalue() or "{}")) <= {"hookSpecificOutput", "decision", "reason"}

    check()
