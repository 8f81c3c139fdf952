from tests.support.api import contents
from tests.support.marks import likely_change, mark


def listed(api, **filters):
    return contents(api.get("/memories", **filters)["memories"])


def test_a_query_needs_all_its_words_in_the_present_text(api):
    long = api.save("Otters swim. " + "Filler comes next. " * 200 + "Herons do not.")
    api.patch(edited := api.save("Otters sleep."), content="Voles sleep.")
    assert listed(api, query="otter") == listed(api, query="herons OTTERS") == [long["content"]]
    assert listed(api, query="not sleep") == listed(api, query='"*') == []
    assert listed(api, query="otters sleep", known_at=edited["recorded_at"]) == ["Otters sleep."]
    api.delete(long)
    assert listed(api, query="herons") == []


def test_a_list_keeps_to_one_project_or_one_import(api):
    api.save("General.")
    api.save("Ours.", project="atlas", tags=["kept"])
    brought = api.call("POST", "/import", content='{"content": "Theirs.", "project": "atlas"}')
    assert listed(api, project="atlas", project_only=True) == ["Theirs.", "Ours."]
    assert listed(api, project="atlas", project_only=True, tags="kept") == ["Ours."]
    assert listed(api, import_id=brought["import_id"]) == ["Theirs."]
    assert len(listed(api, project="atlas")) == 3


def test_links_lead_both_ways(api):
    old, new = likely_change(api, "Paint the shed red. " * 50, "Paint the shed blue.")
    mark(api, "restated", new, again := api.save("Do the shed in blue."))
    links = api.get("/memories", links=True)["links"]
    assert links[new["id"]] == api.get(f"/memories/{new['id']}/links")
    assert links[old["id"]]["successor"]["id"] in (new["id"], again["id"])
    assert contents(links[links[old["id"]]["successor"]["id"]]["replaced"]) == [old["content"][:500] + "…"]
    assert (links[again["id"]]["first_said"], links[again["id"]]["times_said"]) == (new["id"], 2)
    assert "links" not in api.get("/memories")


def test_activity_goes_by_saves_and_replacements_and_not_by_edits(api):
    assert api.get("/activity")["events"] == []
    first, second, third = api.save_all(["Oil the gate.", "Limewash it.", "Weed the beds."])
    api.post("/hook", event="prompt", session_id="s", text="A turn that is only captured.", capture_days=1)
    api.patch(first, content="Oil the hinges.")
    api.post(f"/memories/{third['id']}/replace", by=second["id"])
    page = api.get("/activity", limit=2)
    events = page["events"] + api.get("/activity", cursor=page["next_cursor"])["events"]
    assert [each["memory"]["id"] for each in events] == [second["id"], third["id"], first["id"]]
    assert contents(events[0]["links"]["replaced"]) == ["Weed the beds."]
