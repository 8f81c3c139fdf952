import re
from pathlib import Path

import pytest

from hmr import Client, HMRError, MemoryStore, inputs

README = (Path(__file__).parents[2] / "README.md").read_text("utf-8")


def test_the_client_has_every_method_of_the_store(daemon):
    daemon()
    client, called = Client(), set()

    def call(name, *arguments):
        called.add(name)
        return getattr(client, name)(*arguments)

    old = call("ingest", inputs.Ingest(content="I live in Leeds.", tier="core", title="Home", occurred_at="2020"))
    [new] = call("ingest_batch", inputs.IngestBatch(items=[{"content": "I moved to Porto."}])).results
    [question] = call("questions", inputs.FindQuestions()).questions
    assert call("settle", question.id, inputs.Settle(resolution="replace")).memories[0].status == "superseded"
    assert call("recall", inputs.Recall(query="live", as_of="2021")).memories[0].id == old.id
    assert call("query", "What is my cat called?").answer is None
    assert call("context", inputs.Context()).memory_ids == [new.id]
    assert call("facts", inputs.FindFacts(as_of="2021")).facts[0].value == "Leeds"
    assert len(call("fact_history", inputs.FactHistory(key="current_city")).facts) == 2
    assert len(call("changes", inputs.FindChanges(since="2021")).changes) == 1
    assert call("replace", old.id, inputs.Replace(by=new.id, confirm=True)).superseded_by == new.id
    assert call("links", old.id).successor.id == new.id
    assert call("undo", inputs.UndoChange(undo_id=call("restore", old.id).undo_id)).undone
    assert call("restore", old.id).status == call("get", old.id).status == "current"
    assert call("activity", inputs.FindActivity()).events[0].memory.id == new.id
    assert call("review", inputs.FindDoubts()).doubts == []
    assert call("bulk", inputs.Bulk(action="pin", matching={"tier": "core"})).memories == 2
    assert "Porto" in call("preview", inputs.FindPreview()).text
    assert call("edit", old.id, inputs.Patch(title=None, pinned=True)).title == old.content
    assert len(call("history", old.id).versions) == len(call("memories", inputs.ListMemories()).memories) == 2
    assert call("save_fact", inputs.SaveFact(key="desk", value="4", tier="short_term", valid_from="2020")).created
    assert not call("restore_state", inputs.RestoreState()).restored
    assert call("save_state", inputs.SaveState(goal="Ship")).goal == call("states", inputs.ListStates()).states[0].goal
    task = call("save_state", inputs.SaveState(goal="Weed", project="plot")).runtime_id
    assert call("identify_project", inputs.Repository(name="bed", path="/bed", first_commit="a1")).project == "bed"
    assert call("rename_project", inputs.RenameProject(project="plot", to="garden")).states == 1
    assert call("merge_projects", inputs.MergeProjects(project="bed", into="garden")) == call("projects").projects[0]
    assert not call("switch_hooks", inputs.SwitchHooks(project="garden", hooks=False)).hooks
    assert "Weed" in call("hook", inputs.HookEvent(event="start", project="garden")).text
    assert [call("finish_state", task)] == call("state_history", task).states
    assert call("delete_state", task).deleted
    call("ingest", inputs.Ingest(content="Parked on level two", tier="short_term", occurred_at="2020"))
    assert call("consolidate", inputs.Consolidate()).run_id == call("undo_consolidation", inputs.Undo()).run_id
    assert call("reindex").memory_count == call("health").total_memories == call("status").counts["memories"]
    assert call("labels", inputs.Viewpoint()).tiers[0].name == "core"
    assert call("timelines", inputs.FindTimelines(contains="leeds")).timelines[0].periods == 2
    assert call("import_lines", call("export", inputs.Export()), inputs.Import()).imported["memories"] == 0
    assert call("import_lines", [b'{"content": "Bins go out on Monday"}'], inputs.Import()).imported["memories"] == 1
    assert call("imports").imports[0].id == call("undo_import", inputs.UndoImport()).import_id
    assert call("forget", inputs.Forget(before="2021")).memories == 2
    call("sync_files", inputs.Sync(files=[{"path": "figs.md", "pieces": [{"content": "Figs ripen in August"}]}]))
    assert [each.path for each in call("known_files").files.values()] == ["figs.md"]
    assert call("backup").encrypted
    assert call("delete", old.id).deleted
    with pytest.raises(HMRError) as refused:
        client.get(old.id)
    assert refused.value.code == "not_found"
    assert {name for name in vars(MemoryStore) if name[0] != "_"} - called == {"close", "wait_for_embedder"}


@pytest.mark.parametrize("example", re.findall(r"```python\n(.*?)```", README, re.DOTALL), ids=["client", "library"])
@pytest.mark.real
def test_the_readme_s_examples(daemon, tmp_path, monkeypatch, capsys, example):
    daemon(real=True)
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", example)


@pytest.mark.parametrize("url", ["https://127.0.0.1:8077", "localhost:8077", "http://"])
def test_an_address_that_it_cannot_honour_is_refused(url):
    with pytest.raises(HMRError, match="plain HTTP"):
        Client(url)
