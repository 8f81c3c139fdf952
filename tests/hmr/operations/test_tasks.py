import json


def test_nothing_to_restore(api):
    assert api.get("/restore_state") == {"restored": False}


def test_a_state_comes_back_whole_and_is_not_used_up(start):
    api = start()
    state = {"goal": "Ship it", "plan": ["test", "tag"], "context": {"step": 2, "files": ["é.py"], "none": None}}
    saved = api.post("/save_state", **state)
    api.close()
    api = start()
    for _ in range(2):
        assert api.get("/restore_state").items() >= (state | {"runtime_id": saved["runtime_id"]}).items()


def test_a_project_resumes_its_own_state_or_one_with_no_project(api):
    first = api.post("/save_state", goal="general")
    api.post("/save_state", goal="for a", project="a")
    api.post("/save_state", goal="for b", project="b")
    goals = [api.get("/restore_state", project=project)["goal"] for project in ("a", "c", "")]
    assert goals == ["for a", "general", "for b"]
    assert api.get("/restore_state", runtime_id=first["runtime_id"])["goal"] == "general"
    assert [state["goal"] for state in api.get("/states", limit=2)["states"]] == ["for b", "for a"]
    assert [state["goal"] for state in api.get("/states", project="a")["states"]] == ["for a"]
    api.get("/restore_state", 404, runtime_id="rt_unknown")


def test_a_state_needs_something_in_it(api):
    assert "goal, plan" in api.post("/save_state", 422, project="a")["detail"]
    api.post("/save_state", plan="one step")
    assert api.get("/restore_state")["plan"] == ["one step"]


def goals(api, **wanted):
    return [state["goal"] for state in api.get("/states", **wanted)["states"]]


def test_a_task_is_continued_by_its_goal_or_its_id(api):
    first = api.post("/save_state", goal="Port the API", plan=["read"], project="a")
    again = api.post("/save_state", goal="port the  API.", plan=["write"], project="a")
    last = api.post("/save_state", runtime_id=first["runtime_id"], context={"branch": "port"})
    assert [(each["runtime_id"], each["created"]) for each in (again, last)] == [(first["runtime_id"], False)] * 2
    assert (last["plan"], last["project"]) == (["write"], "a")
    history = api.get(f"/states/{first['runtime_id']}/history")["states"]
    assert [state["plan"] for state in history] == [["read"], ["write"], ["write"]]
    assert api.post("/save_state", goal="Port the API", project="b")["created"]
    assert "no task" in api.post("/save_state", goal="Other", runtime_id="rt_gone")["warnings"][0]


def test_a_finished_task_is_not_offered_until_it_is_saved_again(api):
    api.post("/save_state", goal="Weed", project="a")
    task = api.post("/save_state", goal="Sow", project="a")["runtime_id"]
    finished = api.post(f"/states/{task}/finish")
    assert api.post(f"/states/{task}/finish") == finished
    assert api.get("/restore_state", project="a")["goal"] == "Weed"
    assert api.get("/restore_state", runtime_id=task)["finished_at"] == finished["finished_at"]
    assert (goals(api, status="open"), goals(api, status="finished")) == (["Weed"], ["Sow"])
    assert api.post("/save_state", runtime_id=task, plan="water")["finished_at"] is None
    api.post("/states/rt_unknown/finish", 404)


def test_finishing_closes_an_older_release_s_saves_of_the_same_task(api):
    lines = [{"record": "state", "runtime_id": f"rt_{n}", "goal": "Sow", "saved_at": f"202{n}"} for n in range(3)]
    api.call("POST", "/import", content="\n".join(map(json.dumps, lines)))
    api.post("/states/rt_2/finish")
    assert api.get("/restore_state") == {"restored": False}


def test_undoing_an_import_spares_a_task_continued_since(api):
    api.call("POST", "/import", content='{"record": "state", "goal": "Sow"}')
    api.post("/save_state", goal="Sow", plan="my own step")
    api.post("/import/undo")
    assert api.get("/restore_state")["plan"] == ["my own step"]


def test_tasks_are_paged_and_searched(api):
    for number in range(5):
        api.post("/save_state", goal=f"Task {number}", plan=["migrate invoices"] * (number % 2), context={"by": "Zoë"})
    found, page = [], {"next_cursor": ""}
    while page["next_cursor"] is not None:
        page = api.get("/states", limit=2, cursor=page["next_cursor"])
        found += [state["goal"] for state in page["states"]]
    assert found == goals(api) == goals(api, query="zoe") == [f"Task {number}" for number in range(4, -1, -1)]
    assert goals(api, query="the invoice") == ["Task 3", "Task 1"]
    assert goals(api, query='"%" OR') == []
    api.get("/states", 422, cursor="x")


def test_an_erased_task_leaves_no_trace(start, folder):
    api = start(encryption=False)
    task = api.post("/save_state", goal="Find the quokka", plan="wombat")["runtime_id"]
    api.post("/save_state", runtime_id=task, plan="numbat")
    assert api.call("DELETE", f"/states/{task}")["deleted"]
    api.get(f"/states/{task}/history", 404)
    stored = b"".join(path.read_bytes() for path in folder.glob("memory.db*"))
    assert not any(word in stored for word in (b"quokka", b"wombat", b"numbat"))


def test_an_id_alone_opens_a_task_again_and_never_makes_one(api):
    named = {"runtime_id": api.post("/save_state", goal="Weed", plan=["Hoe"], project="garden")["runtime_id"]}
    api.post(f"/states/{named['runtime_id']}/finish")
    task = api.post("/save_state", **named)
    assert (task["finished_at"], task["plan"], task["project"]) == (None, ["Hoe"], "garden")
    api.call("DELETE", f"/states/{named['runtime_id']}")
    api.post("/save_state", 404, **named)
