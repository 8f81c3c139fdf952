"""A seeded life of every kind of write, and all that can be seen of it afterwards."""

from datetime import UTC, datetime

CITIES = ["Leeds", "Porto", "Oslo", "Kyoto"]
SENTENCES = [
    "I live in {}.",
    "I moved to {}.",
    "Noor works in {}.",
    "I no longer live in {}.",
    "The trains in {} were late 🚆\u2028again\x00",
    "下周三在{}开预算会议",
    "The wifi password in {} is hunter22",
    "A long note about {}. " * 40,
]


def live(api, chance, steps, *, erasing=True):
    """Returns moments in it. A step may be refused, as an edit of an immutable memory is."""

    def sometimes(**fields):
        return {name: chance.choice(values) for name, values in fields.items() if chance.random() < 0.25}

    def words():
        return {"content": chance.choice(SENTENCES).replace("{}", chance.choice(CITIES))}

    def described():
        years = [str(year) for year in range(2018, 2024)]
        return sometimes(tier=["core", "short_term"], pinned=[True], project=["lantern"], valid_from=years)

    def said():
        extra = sometimes(occurred_at=["2019", "2022-03"], tags=[["a", "b"]], metadata=[{"n": [1.5, None]}])
        return words() | described() | extra | sometimes(session=["s1"], speaker=["user", "Noor"], trusted=[False])

    def some(path, name, field="id"):
        return chance.choice([each[field] for each in api.get(path, include_untrusted=True)[name]] or ["none"])

    def memory():
        return some("/memories", "memories")

    def fact():
        extra = sometimes(many=[True], correction=[True], valid_to=["2025"], confirm=[True])
        return {"namespace": "home", "key": "city", "value": chance.choice(CITIES)} | described() | extra

    resolutions = ["replace", "keep_old", "keep_both"]
    actions = [
        *[lambda: ("POST", "/ingest", said())] * 3,
        *[lambda: ("POST", "/facts", fact())] * 3,
        lambda: ("POST", "/ingest", said() | {"supersedes": memory()}),
        lambda: ("POST", "/ingest_batch", {"items": [said(), said()]}),
        lambda: ("PATCH", f"/memories/{memory()}", words()),
        lambda: ("PATCH", f"/memories/{memory()}", described() | sometimes(immutable=[True], archived=[True])),
        lambda: ("POST", f"/memories/{memory()}/restore", {}),
        lambda: ("POST", f"/memories/{memory()}/replace", {"by": memory()}),
        lambda: ("POST", f"/questions/{some('/questions', 'questions')}", {"resolution": chance.choice(resolutions)}),
        lambda: ("POST", "/save_state", {"goal": chance.choice(CITIES), "context": {"k": 1}} | described()),
        lambda: ("POST", chance.choice(["/consolidate", "/recall"]), {"query": chance.choice(CITIES)}),
        lambda: ("POST", f"/states/{some('/states', 'states', 'runtime_id')}/finish", {}),
        *[lambda: ("DELETE", f"/memories/{memory()}", None)] * erasing,
    ]
    moments = []
    for step in range(steps):
        method, path, body = chance.choice(actions)()
        assert api.http.request(method, path, json=body).status_code in (200, 404, 422, 423)
        moments += [datetime.now(UTC).isoformat()] * (step % 6 == 0)
    return moments


def observed(api, moments):
    api.wait_until_synced()
    everything = {"include_untrusted": True, "limit": 1000}
    memories = api.get("/memories", **everything)["memories"]
    views = [{}, {"as_of": "2020"}, *({"known_at": moment} for moment in moments)]
    return {
        "histories": [api.get(f"/memories/{memory['id']}/history") for memory in memories],
        "lists": [api.get("/memories", **everything, **view) for view in views],
        "facts": [api.get("/facts", **view) for view in views],
        "recalled": [
            sorted(hit["id"] for hit in api.recall("Leeds", top_k=200, max_chars=10**6, **view)["memories"])
            for view in views[1:]
        ],
        "tasks": [api.get(f"/states/{each['runtime_id']}/history") for each in api.get("/states")["states"]],
        "rest": [api.get(path) for path in ("/questions", "/changes", "/context")] + [api.get("/states", limit=1000)],
    }
