"""LLMem's forms of searching and saving, so that its skill works with only another base URL."""

from typing import Any, Literal

from pydantic import model_validator

from hmr.core import MemoryStore
from hmr.inputs import Input, Recall, SaveFact
from hmr.records import Fact, Question, Recalled, Warned
from service.web.errors import Forbidden

_LONG_NAMES = {"q": "query", "ns": "namespace", "k": "key", "v": "value", "limit": "top_k"}


class ShortNames(Input):
    @model_validator(mode="before")
    @classmethod
    def _lengthen(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return {_LONG_NAMES.get(name, name): value for name, value in fields.items()}


class MemSearch(ShortNames, Recall):
    """`q`, `ns` and `limit` stand for `query`, `namespace` and `top_k`."""


class Mem(ShortNames, SaveFact):
    """`ns`, `k` and `v` stand for `namespace`, `key` and `value`."""


class SavedMem(Warned, Fact):
    status: Literal["saved", "pending"]  # type: ignore[assignment]
    fact: Fact
    superseded: list[Fact]
    questions_to_consider: list[Question]


def search(store: MemoryStore, request: MemSearch) -> Recalled:
    """Recall, in LLMem's form."""
    return store.recall(request)


def save(store: MemoryStore, request: Mem) -> SavedMem:
    """Save a fact, in LLMem's form."""
    saved = dict(store.save_fact(request))
    return SavedMem(**saved | {"status": "pending" if saved["status"] == "pending" else "saved", "fact": saved})


def save_by_get(store: MemoryStore, request: Mem) -> SavedMem:
    """Save a fact with a GET. Works only when a token is set."""
    if not store.settings.token:
        # Anything that follows a link makes a GET, so without a secret a link could plant a memory.
        raise Forbidden("Saving with GET needs HMR_TOKEN to be set. Set it, or use POST /v1/mems.")
    return save(store, request)
