import json
import threading
import time

import pytest

from hmr.errors import ModelUnavailable
from hmr.extraction import trained_judge
from hmr.models.judge_network import Chances
from tests.support.api import contents, until
from tests.support.cli import hmr

OLD = "Lantern deploys: by hand from the laptop"
SURE, LIKELY, SAME = (f"Lantern deploys: {word} from the pipeline" for word in ("surely", "likely", "same"))


class FakeNetwork:
    """The later note says what the verdict is."""

    def __init__(self):
        self.may_answer, self.read = threading.Event(), []
        self.may_answer.set()

    def compare(self, later, earlier):
        assert self.may_answer.wait(30)
        self.read.append((earlier, later))
        likely = (trained_judge.CUTOFFS.likely + trained_judge.CUTOFFS.sure) / 2
        replaces = 1 if "surely" in later else likely if "likely" in later else 0
        same = float("same" in later and not replaces and "surely" not in earlier)
        return Chances(replaces, 1 - replaces - same, same)

    def reads_whole(self, later, earlier):
        return True


@pytest.fixture
def network(monkeypatch):
    network = FakeNetwork()
    monkeypatch.setattr(trained_judge, "load_network", lambda *_: network)
    monkeypatch.setenv("HMR_JUDGE", "on")
    yield network
    network.may_answer.set()


@pytest.fixture
def api(network, daemon):
    api = daemon()
    until(lambda: api.get("/status")["judge"]["state"] == "ready")
    return api


def judged(api, *texts, **fields):
    saved = [api.save(text, **fields) for text in texts]
    api.wait_until_synced()
    return saved[0] if len(saved) == 1 else saved


def standing(api, memory):
    fresh = api.fresh(memory)
    return fresh["status"], fresh["superseded_by"] or fresh["outdated_by"]


@pytest.mark.parametrize("reverse", [False, True])
def test_when_sure_it_retires_and_history_stays(api, reverse):
    said = [(OLD, "2026-01"), (SURE, "2026-03")][:: -1 if reverse else 1]
    old, new = [judged(api, text, occurred_at=when) for text, when in said][:: -1 if reverse else 1]
    assert (standing(api, old), "judge" in api.fresh(old)["superseded_reason"]) == (("superseded", new["id"]), True)
    assert (api.found("by hand laptop"), api.found("by hand laptop", as_of="2026-02")) == ([SURE], [OLD])
    api.delete(new)
    assert standing(api, old) == ("current", None)


def test_when_likely_the_successor_comes_first_everywhere(api):
    old = judged(api, OLD, pinned=True)
    new = judged(api, LIKELY)
    assert standing(api, old) == ("current", new["id"])
    assert (api.found("by hand laptop"), api.found("by hand laptop", top_k=1)) == ([LIKELY, OLD], [LIKELY])
    assert api.post("/query", query="by hand laptop")["answer"] == f"{LIKELY}. Earlier, and maybe outdated: {OLD}."
    assert api.post("/query", query="Lantern deploys")["answer"] == f"{LIKELY}."
    assert api.get("/context")["memory_ids"] == [new["id"], old["id"]]
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "by hand laptop"})
    for text in (api.get("/context")["text"], hmr("hook", typed=event).output):
        assert text.index(LIKELY) < text.index("may be outdated") < text.index(OLD)
    assert api.found("by hand laptop", known_at=old["recorded_at"]) == [OLD]
    assert api.get("/questions")["questions"] == []


@pytest.mark.parametrize("protection", [{"pinned": True}, {"tier": "core"}, {"immutable": True}])
def test_a_protected_memory_is_marked_and_asked_about(api, protection):
    old = judged(api, OLD, **protection)
    new = judged(api, SURE)
    [question] = api.get("/questions")["questions"]
    assert (standing(api, old), question["memory_ids"]) == (("current", new["id"]), [old["id"], new["id"]])
    api.post(f"/questions/{question['id']}", resolution="keep_both")
    api.patch(new, content=f"{SURE}!")
    api.wait_until_synced()
    assert (standing(api, old), api.get("/questions")["questions"]) == (("current", None), [])


@pytest.mark.parametrize("text", [SURE, LIKELY])
def test_the_user_s_ruling_stands(api, text):
    old, new = judged(api, OLD, text)
    hmr("edit", old["id"], "--still-true")
    api.patch(new, content=f"{text}!")
    api.wait_until_synced()
    api.post("/consolidate", judge=True)
    assert standing(api, old) == ("current", None)
    news = judged(api, "Lantern deploys: surely by robot from the laptop")
    assert standing(api, old) == ("current", news["id"])


def test_an_edit_takes_a_verdict_back(api):
    old, new = judged(api, OLD, SURE)
    api.patch(new, content="Lantern deploys: also from the pipeline")
    api.wait_until_synced()
    assert standing(api, old) == ("current", None)


def test_restatements_take_one_place_and_go_together(api):
    texts = [OLD, *(f"{OLD}, same {number}" for number in range(4))]
    saved = judged(api, *texts, tier="core")
    other = judged(api, "Plums ripen late")
    hits = api.recall("Lantern deploys", top_k=2)["memories"]
    assert ([hit["times_said"] for hit in hits], hits[1]["id"]) == ([5, 1], other["id"])
    briefing = api.get("/context")
    assert (briefing["text"].count(OLD), "said 5 times" in briefing["text"]) == (1, True)
    assert len(api.get("/memories")["memories"]) == 6
    for memory in saved:
        api.patch(memory, tier="long_term")
    judged(api, SURE)
    assert contents(api.get("/memories", status="superseded")["memories"]) == texts[::-1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"project": "one"}, {"project": "other"}),
        ({}, {"trusted": False}),
        ({"speaker": "Ada"}, {"speaker": "Bo"}),
        ({"speaker": "user", "session": "1"}, {"speaker": "user", "session": "2"}),
        ({"facts": [{"key": "a", "value": "hand"}]}, {"facts": [{"key": "b", "value": "pipeline"}]}),
    ],
)
def test_what_it_leaves_alone(api, network, first, second):
    old, _ = judged(api, OLD, **first), judged(api, SURE, **second)
    assert (standing(api, old), network.read) == (("current", None), [])


@pytest.mark.parametrize(("first", "fields"), [(OLD, {"valid_to": "2999"}), (f"{OLD}. " * 30, {})])
def test_a_passing_change_or_a_long_note_is_only_marked(api, first, fields):
    old, new = judged(api, first), judged(api, SURE, **fields)
    assert standing(api, old) == ("current", new["id"])


def test_a_recall_waits_briefly_and_only_for_its_own_results(api, network, monkeypatch):
    judged(api, OLD, "Plums ripen late")
    network.may_answer.clear()
    api.save(SURE)
    assert (api.found("by hand laptop")[0], api.health()["synced"]) == (OLD, False)
    monkeypatch.setattr("hmr.operations.judge.LONGEST_WAIT", 60)
    began = time.monotonic()
    assert (api.found("plums")[0], time.monotonic() - began < 20) == ("Plums ripen late", True)
    threading.Timer(0.1, network.may_answer.set).start()
    assert api.found("by hand laptop")[0] == SURE


def test_a_note_that_says_much_more_is_no_restatement(api):
    judged(api, OLD, f"{SAME}, with canaries, alerts, dashboards, pagers and a rollback script")
    assert [hit["times_said"] for hit in api.recall("Lantern deploys")["memories"]] == [1, 1]


@pytest.mark.parametrize(("said", "status"), [("2026-03-01T09:00", "current"), ("2026-03-02T09:00", "superseded")])
def test_lines_that_were_said_together_do_not_replace_each_other(api, said, status):
    lines = [{"content": OLD, "occurred_at": "2026-03-01T09:00"}, {"content": SURE, "occurred_at": said}]
    api.call("POST", "/import", content="\n".join(map(json.dumps, lines)))
    api.wait_until_synced()
    assert api.get("/memories")["memories"][-1]["status"] == status


def test_judging_stored_notes_is_refused_with_the_judge_off(start):
    assert "HMR_JUDGE" in start().post("/consolidate", 422, judge=True)["detail"]


def test_a_save_is_judged_ahead_of_an_import(api, network):
    network.may_answer.clear()
    api.call("POST", "/import", content="\n".join(json.dumps({"content": f"crate of jam {n}"}) for n in range(9)))
    api.save(OLD), api.save(SURE)
    network.may_answer.set()
    api.wait_until_synced()
    assert network.read.index((OLD, SURE)) <= 1 < len(network.read) - 8


def test_out_of_reach_it_says_so_and_catches_up_after_a_restart(network, start, monkeypatch):
    def refuse(*_):
        raise ModelUnavailable("No hub.")

    with monkeypatch.context() as offline:
        offline.setattr(trained_judge, "load_network", refuse)
        api = start()
        old, new = judged(api, OLD, SURE)
        assert (api.get("/status")["judge"]["state"], api.health()["status"]) == ("unavailable", "ok")
        assert standing(api, old) == ("current", None)
        api.close()
    api = start()
    api.wait_until_synced()
    assert standing(api, old) == ("superseded", new["id"])


def test_stored_notes_are_judged_only_when_asked(network, start, daemon, monkeypatch):
    api = start(judge=False)
    old, new = judged(api, OLD, SURE)
    api.close()
    api = daemon()
    until(lambda: api.get("/status")["judge"]["state"] == "ready")
    monkeypatch.setattr("hmr.operations.consolidate.JUDGING_SECONDS", 0)
    assert "--judge" in hmr("consolidate").output
    assert f"retire\t{old['id']} {new['id']}" in hmr("consolidate", "--judge", "--dry-run").output
    assert standing(api, old) == ("current", None)
    hmr("consolidate", "--judge")
    assert standing(api, old) == ("superseded", new["id"])
    hmr("consolidate", "--undo")
    assert standing(api, old) == ("current", None)


def test_marks_and_rulings_survive_an_export(api, start, tmp_path):
    old, *_ = judged(api, OLD, f"{OLD}, same", LIKELY)
    api.post(f"/memories/{old['id']}/restore")
    target = start(storage_path=tmp_path / "other")
    exported = api.http.get("/export").content
    assert target.call("POST", "/import", content=exported)["errors"] == []
    assert target.http.get("/export").content.splitlines()[1:] == exported.splitlines()[1:]
    assert (target.get("/memories"), exported.count(b'"record":"mark"')) == (api.get("/memories"), 4)


def test_the_commands_edit_replace_and_list_facts(api):
    old = judged(api, "My editor is vim")
    assert "My editor is Helix" in hmr("edit", old["id"], "My editor is Helix").output
    assert "Helix" in hmr("facts", "editor").output
    assert f"It supersedes {old['id']}" in hmr("save", "No editors at all", "--replaces", old["id"]).output
    hmr("edit", old["id"], expect=2)


@pytest.mark.real
def test_the_real_judge(start):
    api = start(real=True, judge=True)
    texts = ["Dependencies are managed with Poetry.", "Tests run with pytest.", "Migrated from Poetry to uv."]
    saved = api.save_all(texts)
    api.wait_until_synced(900)
    assert [api.fresh(memory)["status"] for memory in saved] == ["superseded", "current", "current"]
    assert api.found("How are dependencies managed?")[0] == texts[2]
