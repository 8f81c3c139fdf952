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
