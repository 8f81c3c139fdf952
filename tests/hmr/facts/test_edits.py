import pytest


def memory_of(fact):
    return {"id": fact["citation"]["memory_id"]}


@pytest.mark.parametrize(
    ("before", "value", "after", "holding"),
    [
        ("The port is 80", "80", "The port is 8080", ["8080"]),
        ("I drink tea", "tea", "Coffee instead", []),
        ("I have two kids", "2", "I have three kids", []),
        ("I have two kids.", "2", "I have two kids. And a dog.", ["2"]),
    ],
)
def test_a_fact_never_outlives_its_words(api, before, value, after, holding):
    edited = api.patch(api.save(before, facts=[{"key": "k", "value": value}]), content=after)
    assert (api.holding(), bool(edited["warnings"])) == (holding, not holding)


def test_rewording_revives_nothing(api):
    cities = [
        api.fact("home/city", city, valid_from=year)
        for city, year in (("Leeds", 2019), ("Porto", 2021), ("Oslo", 2023))
    ]
    assert api.patch(memory_of(cities[1]), content="Somewhere warm")["status"] == "superseded"
    assert api.holding(as_of=2022) == []
    api.patch(memory_of(cities[2]), content="Bergen it is", facts=[{"key": "city", "value": "Bergen"}])
    assert api.holding(as_of=2024) == ["Bergen"]


def test_an_end_can_be_moved_and_cleared(api):
    memory = memory_of(api.fact("home/city", "Leeds", valid_from="2019", valid_to="2022"))
    api.patch(memory, valid_to="2024")
    assert (api.holding(as_of="2023"), api.holding()) == (["Leeds"], [])
    api.patch(memory, valid_to=None)
    assert api.holding() == ["Leeds"]


def test_trust_can_be_taken_and_given_back(api):
    new = api.save("rule two", supersedes=api.save("rule one")["id"])
    api.patch(new, trusted=False)
    assert api.found("rule") == ["rule one"]
    api.patch(new, trusted=True)
    assert api.found("rule") == ["rule two"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("My manager is Bob, not Alice.", False),
        ("Alice is no longer my manager.", False),
        ("My manager was Alice.", False),
        ("Bob took over from Alice.", False),
        ("Alice is my line manager.", True),
        ("My manager is Alice. She sits near Bob.", True),
    ],
)
def test_an_edit_leaves_no_fact_that_it_contradicts(api, text, kept):
    edited = api.patch(api.save("My manager is Alice.", facts=[{"key": "manager", "value": "Alice"}]), content=text)
    assert (api.holding(), bool(edited["warnings"])) == (["Alice"] * kept, not kept)
