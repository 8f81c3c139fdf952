import json

from tests.hmr.importers.samples import EXPORT, GRAPH, as_lines, mem0, original, read, write


def test_the_original_store_comes_in_with_its_states_oldest_first(tmp_path):
    def state(goal, hour):
        context = {"branch": "oak", "__sm2_states__": {"mem_1": {}}}
        fields = {"runtime_id": f"rt_{hour}", "active_goal": goal, "current_plan": ["Saw"], "current_context": context}
        return fields | {"updated_at": f"2026-03-05T{hour}:00:00"}

    store = tmp_path / "app" / "hmr_data"
    write(store / "memories/decisions/mem_1.json", original("We chose oak.", confidence=7))
    write(store / "memories/tasks/mem_2.json", original("Buy pine.", title="Wood", status="superseded"))
    write(store / "memories/tasks/mem_3.json", '{"id": "mem_3", "cont')
    write(store / "memories/tasks/mem_4.json.tmp", original("Half written"))
    write(store / "index/memory_index.json", {"text": "Derived"})
    write(store / "runtimes/rt_a.json", state("Newer", 15))
    write(store / "runtimes/rt_b.json", state("Older", 14))
    found = read(tmp_path / "app")
    oak, pine, older, newer = found.records
    assert oak == {
        "content": "We chose oak.",
        "memory_type": "decision",
        "confidence": 1,
        "occurred_at": "2026-03-05T12:00:00+00:00",
        "source": "hmr",
        "metadata": {"hmr_id": "mem_1"},
    }
    assert (pine["title"], pine["archived"]) == ("Wood", True)
    assert (older["goal"], newer["record"], newer["context"]) == ("Older", "state", {"branch": "oak"})
    assert newer["saved_at"] == "2026-03-05T15:00:00+00:00"
    [problem] = found.problems
    assert problem.startswith("hmr_data/memories/tasks/mem_3.json, line 1: the file is cut short")


def test_mem0_keeps_who_said_it(tmp_path):
    results = [
        mem0("Likes figs", role="user", run_id="r1", metadata={"project": "orchard", "pinned": True}),
        mem0("I suggest plums.", role="assistant", actor_id="gardener"),
        mem0("Was offered pears", attributed_to="assistant"),
        mem0("I am vegan.", role="user", actor_id="tomas"),
        mem0(None),
    ]
    found = read(write(tmp_path / "dump.json", {"count": 5, "results": results}))
    assert [each["speaker"] for each in found.records] == ["user", "assistant", "assistant", "tomas"]
    figs = found.records[0]
    assert (figs["session"], figs["project"], figs["pinned"]) == ("r1", "orchard", True)
    assert figs["occurred_at"] == "2026-03-05T12:00:00+00:00"
    assert found.records[1]["metadata"]["actor_id"] == "gardener"
    assert "record 5: has no text in `memory`" in found.problems[0]


def test_mem0_users_are_not_merged_into_one(tmp_path):
    found = read(write(tmp_path / "dump.json", [mem0("I live in Faro."), mem0("I live in Oslo.", user_id="pia")]))
    assert [each["speaker"] for each in found.records] == ["ines", "pia"]
    assert "several users" in found.notices[0]


def test_mem0_comes_in_oldest_first_even_when_cut_short(tmp_path):
    dump = json.dumps([mem0("Second", created_at="2026-03-06"), mem0("First"), mem0("Lost")])
    found = read(write(tmp_path / "dump.json", dump[:-20]))
    assert found.contents == ["First", "Second"]
    assert "cut short" in found.problems[0]


def test_mem0_periods(tmp_path):
    results = [
        mem0("Permit", expiration_date="2026-06-30"),
        mem0("Stale", expiration_date="2026-01-01"),
        mem0("Rewritten", updated_at="2026-04-01T00:00:00Z"),
    ]
    permit, stale, rewritten = read(write(tmp_path / "dump.json", results)).records
    assert permit["valid_to"] == "2026-07-01T00:00:00+00:00"
    assert (stale["archived"], "valid_to" in stale) == (True, False)
    assert rewritten["valid_from"] == "2026-04-01T00:00:00+00:00"


def test_the_graph_reads_the_same_from_its_file_and_from_read_graph(tmp_path):
    found = read(write(tmp_path / "memory.json", as_lines(GRAPH)))
    assert found.contents == ["Ines Vale: Keeps bees", "Ines Vale works at Orchard Co"]
    assert found.records[1]["facts"] == [
        {"subject": "Ines Vale", "key": "works at", "value": "Orchard Co", "many": True}
    ]
    assert read(write(tmp_path / "graph.json", {"entities": GRAPH[:1], "relations": GRAPH[1:]})) == found


def test_the_graph_knows_the_user_and_leaves_identifiers_alone(tmp_path):
    relation = {"type": "relation", "from": "default_user", "to": "load_prefs", "relationType": "wrote"}
    assert read(write(tmp_path / "memory.json", relation)).contents == ["user wrote load_prefs"]


def test_our_own_export_passes_through_unchanged(tmp_path):
    found = read(write(tmp_path / "backup", as_lines(EXPORT)), project="elsewhere")
    assert (found.records, found.problems) == (EXPORT, [])
    assert "--project was not applied" in found.notices[0]


def test_an_export_without_its_end_line_is_cut_short(tmp_path):
    found = read(write(tmp_path / "backup", as_lines(EXPORT[:2])))
    assert found.records == EXPORT[:2]
    assert found.problems[0].startswith("backup, line 2: the export is cut short")
