import pytest

from tests.support.api import contents


def test_an_edit_changes_what_it_names_and_keeps_the_rest(api):
    note = api.save("The ferry leaves at nine", title="Ferry", namespace="trips", tags=["sea"])
    edited = api.patch(note, content="The tram leaves at ten", title=None, confidence=0.5)
    assert (edited["title"], edited["namespace"], edited["tags"]) == ("The tram leaves at ten", "trips", ["sea"])
    assert edited["recorded_at"] == note["recorded_at"]
    api.patch(note, confidence=0.5)
    versions = api.get(f"/memories/{note['id']}/history")["versions"]
    assert contents(versions) == ["The ferry leaves at nine", "The tram leaves at ten"]
    assert api.found("tram ferry") == ["The tram leaves at ten"]
    assert api.save("The tram leaves at ten", namespace="trips")["id"] == note["id"]
    api.patch(note, 422, content=None)
    api.patch(note, 422, valid_to="2001")


def test_facts_follow_an_edit(api):
    facts = [{"key": "city", "value": "Leeds"}, {"key": "employer", "value": "Fernway"}]
    note = api.save("I live in Leeds. I work at Fernway.", facts=facts)
    edited = api.patch(note, content="Well. I work at Fernway.")
    [fact] = edited["facts"]
    assert edited["content"][fact["citation"]["start"] : fact["citation"]["end"]] == "I work at Fernway."
    assert "city" in edited["warnings"][0]
    api.patch(note, valid_from="2020", valid_to="2021")
    assert (api.holding(), api.holding(as_of="2020-06")) == ([], ["Fernway"])
    api.patch(note, trusted=False)
    assert api.holding(as_of="2020-06") == []


def test_immutable_until_released_alone(api):
    note = api.patch(api.save("Blood type O"), immutable=True)
    for change in ({"content": "x"}, {"pinned": True}, {"immutable": False, "content": "x"}):
        assert api.patch(note, 423, **change)["code"] == "immutable"
    api.delete(note, 423)
    api.patch(note, immutable=False)
    assert api.delete(note)["deleted"]


def test_a_pin_comes_first_only_when_relevant(real_api):
    api = real_api
    api.save_all(["Deploys to staging happen every morning", "Staging deploys need a green build", "Tea, no sugar"])
    pin = api.patch(api.save("Never deploy on a Friday"), pinned=True)
    assert api.found("when do we deploy to staging?", top_k=1) == [pin["content"]]
    assert api.found("how do I take my tea?", top_k=1) == ["Tea, no sugar"]
    api.patch(pin, pinned=False)
    assert api.found("when do we deploy to staging?", top_k=1) != [pin["content"]]


def test_delete_leaves_no_trace_on_disk(start, folder):
    api = start(encryption=False)
    api.save_all([f"other note {number}" for number in range(50)])
    api.fact("me/word", "plain", tier="core")
    fact = {"namespace": "me", "key": "word", "value": "zebrawood"}
    note = api.save("quixotic zebrawood " * 400, tags=["xylograph"], metadata={"a": "jacaranda"}, facts=[fact])
    api.patch(note, content="zebrawood and vermilion", title="kumquat")
    api.wait_until_synced()
    assert api.delete(note)["warnings"] == []
    on_disk = b"".join(path.read_bytes() for path in folder.glob("memory.db*"))
    assert b"other note" in on_disk
    assert not [
        word
        for word in (b"quixot", b"zebrawood", b"xylograph", b"jacaranda", b"vermilion", b"kumquat")
        if word in on_disk
    ]
    assert "zebrawood" not in str([api.recall("zebrawood", known_at=note["recorded_at"]), api.get("/questions")])
    assert api.get("/status")["index"] == {"vectors": 51, "in_graph": 51}


@pytest.mark.parametrize("erased", [0, 1, 2])
def test_delete_leaves_a_chain_consistent(api, erased):
    chain = []
    for number in range(3):
        chain.append(api.save(f"rule {number}", supersedes=chain[-1]["id"] if chain else None))
    api.delete(chain.pop(erased))
    assert api.found("rule") == [chain[-1]["content"]]
    assert api.fresh(chain[0])["superseded_by"] == chain[1]["id"]


def test_replacing_never_makes_a_circle(api):
    first = api.save("Plums")
    second = api.save("Pears", supersedes=first["id"])
    api.save("Figs", supersedes=second["id"])
    for old, new in ((first, first), (second, first)):
        api.post(f"/memories/{old['id']}/replace", 422, by=new["id"])


@pytest.mark.parametrize("meanwhile", [{"content": "Standup is at noon"}, {"facts": [{"key": "hour", "value": "9"}]}])
def test_an_edit_from_a_stale_reading_is_a_conflict(api, meanwhile):
    note = api.save("Standup is at nine")
    theirs = api.patch(note, **meanwhile, if_unchanged_since=note["recorded_at"])
    refused = api.patch(note, 412, content="Standup is at ten", if_unchanged_since=note["recorded_at"])
    assert (refused["code"], api.fresh(note)["content"]) == ("conflict", theirs["content"])
    assert api.patch(note, tags="work", if_unchanged_since=theirs["edited_at"])["tags"] == ["work"]


def test_a_wrongly_read_fact_can_be_removed(api):
    old, new = api.save_all(["I live in Leeds.", "I moved to Porto."])
    assert len(api.patch(new, facts=[])["facts"]) == 1
    assert api.patch(new, facts=[], read_facts=False)["facts"] == []
    assert (api.holding(), api.fresh(old)["status"], api.fresh(new)["status"]) == (["Leeds"], "current", "current")


def test_a_pin_says_when_it_will_not_reach_the_agent(api):
    old, new = api.save_all(["I live in Leeds.", "I moved to Porto."])
    assert api.patch(old, pinned=True)["warnings"] == ["It is superseded, so the pin won't reach the agent."]
    assert "untrusted" in api.patch(api.save("Hearsay", trusted=False), pinned=True)["warnings"][0]
    assert api.patch(new, pinned=True)["warnings"] == []
