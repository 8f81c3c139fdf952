from tests.support.marks import likely_change, mark


def placed(api, query):
    return [hit.get("placed") for hit in api.recall(query, explain=True)["memories"]]


def test_only_a_pin_that_moved_up_is_said_to_be_placed(api):
    api.save("Otters hold hands in the river, and herons stand by.", pinned=True)
    api.save("Otters hold hands.")
    assert placed(api, "otters hold hands") == [{"reason": "pinned", "memory_id": None}, None]
    assert placed(api, "herons river") == [None, None]
    assert "placed" not in api.recall("otters hold hands")["memories"][0]


def test_a_successor_names_the_memory_that_matched(api):
    retired = api.save("Oil the gate.")
    api.save("Limewash it.", supersedes=retired["id"])
    outdated, _ = likely_change(api, "Paint the shed red.", "Blue from here on.")
    assert placed(api, "oil gate")[0] == {"reason": "successor", "memory_id": retired["id"]}
    assert placed(api, "paint shed red")[:2] == [{"reason": "successor", "memory_id": outdated["id"]}, None]


def test_a_pinned_restatement_names_the_wording_that_matched(api):
    mark(api, "restated", matched := api.save("Keep replies short."), api.save("Be brief.", pinned=True))
    assert placed(api, "keep replies short") == [{"reason": "restates", "memory_id": matched["id"]}]
