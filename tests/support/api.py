import time
from contextlib import ExitStack

from starlette.testclient import TestClient

from service.web.app import make_app


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def contents(memories):
    return [memory["content"] for memory in memories]


def values(facts):
    return [fact["value"] for fact in facts]


class Calls:
    """Requests that must succeed, unless `expect` names another status."""

    def call(self, method, path, expect=200, **options):
        response = self.http.request(method, path, **options)
        assert response.status_code == expect, response.text
        reply = response.json()
        if expect != 200:
            assert set(reply) == {"detail", "code"}
            assert isinstance(reply["detail"], str)
        return reply

    def get(self, path, expect=200, **params):
        return self.call("GET", path, expect, params=params or None)

    def post(self, path, expect=200, **body):
        return self.call("POST", path, expect, json=body)

    def patch(self, memory, expect=200, **body):
        return self.call("PATCH", f"/memories/{memory['id']}", expect, json=body)

    def delete(self, memory, expect=200):
        return self.call("DELETE", f"/memories/{memory['id']}", expect)

    def save(self, content, expect=200, **fields):
        return self.post("/ingest", expect, content=content, **fields)

    def save_all(self, texts, **fields):
        return self.post("/ingest_batch", items=[{"content": text, **fields} for text in texts])["results"]

    def fact(self, slot, value, expect=200, **fields):
        namespace, key = slot.split("/")
        return self.post("/facts", expect, namespace=namespace, key=key, value=value, **fields)

    def holding(self, **params):
        return values(self.get("/facts", **params)["facts"])

    def recall(self, query, expect=200, **options):
        return self.post("/recall", expect, query=query, **options)

    def found(self, query, **options):
        return contents(self.recall(query, **options)["memories"])

    def fresh(self, memory):
        return self.get(f"/memories/{memory['id']}")

    def health(self):
        return self.get("/health")

    def wait_until_synced(self, seconds=30):
        until(lambda: self.health()["synced"], seconds)


class Api(Calls):
    """The real app, in this process."""

    def __init__(self, store):
        self.store = store
        self._open = ExitStack()
        self._open.callback(store.close)
        self.http = self._open.enter_context(TestClient(make_app(store), base_url="http://127.0.0.1:8077"))

    def close(self):
        self._open.close()
