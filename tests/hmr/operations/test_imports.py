import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmr import inputs
from hmr.importers import decoding
from hmr.operations import imports
from tests.support.api import contents

TURNS = [
    {"content": "I live in Leeds.", "speaker": "user", "session": "c1", "occurred_at": "2020-01-05T10:00:00Z"},
    {"content": "I live in the cloud.", "speaker": "assistant", "session": "c1", "occurred_at": "2020-01-05T10:01:00Z"},
    {"content": "I moved to Porto.", "speaker": "user", "session": "c2", "occurred_at": "2022-03-01T09:00:00Z"},
    {"record": "state", "goal": "Pack", "saved_at": "2022-02-01T00:00:00Z"},
]


def bring(api, records, **params):
    body = "\n".join(each if isinstance(each, str) else json.dumps(each) for each in records)
    return api.call("POST", "/import", content=body, params=params)


def test_times_and_speakers_are_kept_and_only_the_user_states_facts(api):
    assert bring(api, TURNS)["imported"] == {"memories": 3, "states": 1, "history": 0}
    assert (api.holding(), api.holding(as_of="2021")) == (["Porto"], ["Leeds"])
    assert api.get("/restore_state")["saved_at"] == "2022-02-01T00:00:00Z"


def test_importing_twice_adds_nothing_even_after_edits(api):
    notes = [*TURNS, {"content": "My car is a Fiat."}, {"content": "Old news", "archived": True}]
    bring(api, notes)
    api.patch(api.recall("Fiat")["memories"][0], content="My car is a Volvo.")
    again = bring(api, notes)
    assert (again["skipped"], again["import_id"], len(api.get("/imports")["imports"])) == (6, None, 1)
    assert "Old news" not in api.found("old news")


def test_a_dry_run_counts_as_the_real_one_does_and_writes_nothing(api):
    api.save("Already here")
    records = [*TURNS, TURNS[0], {"content": "Already here"}, {"content": "x", "valid_to": "1999"}]
    dry = bring(api, records, dry_run=True)
    assert (api.health()["total_memories"], api.get("/imports")["imports"]) == (1, [])
    real = bring(api, records)
    assert dry == real | {"dry_run": True, "import_id": None}
    assert (real["skipped"], real["failed"]) == (2, 1)


def test_a_bad_line_is_reported_and_the_rest_come_in(api, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_LINE", 1000)
    bad = [b"{", b"[1]", b'{"content": ""}', b'{"content": "\xff"}', b'{"record": []}', b"[" * 70 + b"]" * 70]
    bad += [b'{"content": "x", "supersedes": "mem_0"}', b'{"content": "' + b"x" * 1000 + b'"}']
    reply = api.call(
        "POST", "/import", content=b"\n".join([b'{"content": "First"}', *bad, b"", b'{"content": "Last"}'])
    )
    assert [error["line"] for error in reply["errors"]] == list(range(2, 10))
    assert contents(api.get("/memories")["memories"]) == ["Last", "First"]


def test_secrets_are_masked(api):
    secret = "ghp_" + "a1B2" * 9
    reply = bring(api, [{"content": f"Use {secret}"}, {"record": "state", "plan": [secret]}], label=secret)
    assert "masked" in reply["warnings"][0]
    assert secret not in api.http.get("/export").text + api.http.get("/imports").text


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\n\ufeff\0")).map(lambda text: f"<{text}>"), min_size=1
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(1, 9),
)
def test_lines_do_not_depend_on_encoding_or_chunks(lines, encoding, ending, size):
    raw = ending.join(lines).encode(encoding)
    assert list(decoding.text_lines(raw[at : at + size] for at in range(0, len(raw), size))) == lines


def test_an_interrupted_import_is_continued_and_taken_back_whole(api):
    mine = api.save("I live in Oslo.", occurred_at="2019")

    def cut_off():
        yield from (json.dumps({"content": f"Jar {number}"}).encode() + b"\n" for number in range(40))
        raise ConnectionError

    with pytest.raises(ConnectionError):
        api.store.import_lines(cut_off(), inputs.Import(label="jars"))
    [unfinished] = api.get("/imports")["imports"]
    assert (unfinished["finished"], unfinished["memories"]) == (False, 32)
    records = [*({"content": f"Jar {number}"} for number in range(40)), *TURNS, {"content": "x", "immutable": True}]
    assert bring(api, records, label="jars")["import_id"] == unfinished["id"]
    assert api.holding() == ["Porto"]

    undone = api.post("/import/undo")
    assert (undone["memories"], undone["states"]) == (44, 1)
    assert api.get("/memories")["memories"] == [api.fresh(mine)]
    assert (api.holding(), api.get("/states")["states"], api.found("jar")) == (["Oslo"], [], [mine["content"]])
    api.post("/import/undo", 404)


def test_taking_back_spares_what_was_made_immutable_since(api):
    bring(api, TURNS)
    api.patch(api.recall("Porto")["memories"][0], immutable=True)
    assert "stay" in api.post("/import/undo")["warnings"][0]
    assert contents(api.get("/memories")["memories"]) == ["I moved to Porto."]


def test_a_large_import_is_found_at_once_and_understood_afterwards(api, monkeypatch):
    monkeypatch.setattr(imports, "MAX_BATCH", 10)
    bring(api, [*({"content": f"Jar {number} holds plums"} for number in range(60)), *TURNS])
    assert api.found("jar 57")[0] == "Jar 57 holds plums"
    api.wait_until_synced()
    assert api.holding(subject="user") == ["Porto"]
