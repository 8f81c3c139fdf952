import pytest


@pytest.mark.parametrize(
    ("field", "value"), [("namespace", "Day Trips"), ("memory_type", "task"), ("tags", ["sea", "Summer"])]
)
def test_filters_apply_before_the_top_k(api, field, value):
    api.save_all([f"ferry timetable {number}" for number in range(300)], tags=["sea"])
    api.save("something else entirely", **{field: value})
    asked = [tag.lower() for tag in value] if field == "tags" else value.lower()
    assert api.found("ferry timetable", top_k=1, **{field: asked}) == ["something else entirely"]


def test_a_project_sees_its_own_and_the_shared(api):
    for project in ("a", "b", None):
        api.save(f"note of {project}", project=project)
    assert sorted(api.found("note", project="a")) == ["note of None", "note of a"]
    assert api.found("note", project="unknown") == ["note of None"]
    assert len(api.found("note")) == 3
    assert api.found("note", namespace="unknown") == []


@pytest.mark.parametrize("top_k", [1, 7, 200])
def test_top_k_is_obeyed_and_scores_fall(api, top_k):
    api.save_all([f"note {number}" for number in range(250)])
    scores = [memory["score"] for memory in api.recall("note 7", top_k=top_k)["memories"]]
    assert len(scores) == top_k
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] <= scores[0] <= 1


def test_an_empty_store_recalls_nothing(api):
    assert api.found("anything about ferries") == api.found("what do you know about me") == []
