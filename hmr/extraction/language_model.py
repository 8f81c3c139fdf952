"""The optional chat model. It only adds, and nothing it says is used unless the source bears it out."""

import json
import logging
import tomllib
from importlib.resources import files
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from hmr.facts import conflicts, named_facts
from hmr.facts.ledger import Ledger
from hmr.facts.periods import value_of
from hmr.inputs import StatedFact
from hmr.settings import Settings
from hmr.store import claims, memories
from hmr.store.memories import MemoryRow
from hmr.text.masking import Masker
from hmr.text.sentences import sentences

log = logging.getLogger(__name__)

# Small enough for a server with a context of 4,096 tokens.
MOST_CHARS = 6000
MOST_FACTS = 20
ANSWER_SECONDS = 8
_PROMPTS = tomllib.loads(files("hmr.extraction").joinpath("prompts.toml").read_text("utf-8"))


class Strict(BaseModel):
    """Strict schemas need every property required, and no others."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False}, defer_build=True)


class Drawn(Strict):
    subject: str
    namespace: str | None
    key: str
    value: str
    quote: str
    many: bool


class Extraction(Strict):
    facts: list[Drawn]


class Phrased(Strict):
    answer: str | None
    quotes: list[str]


Reply = TypeVar("Reply", bound=Strict)


class LanguageModel:
    def __init__(self, settings: Settings) -> None:
        # The HTTP client costs start-up time and memory, so it loads only when a model is configured.
        from hmr.models.remote import Endpoint

        key = settings.llm_key.get_secret_value() if settings.llm_key else None
        self._endpoint = Endpoint(str(settings.llm_url), "/chat/completions", key)
        self._model = settings.llm_model

    def extract(self, row: MemoryRow, known_keys: list[str]) -> list[Drawn]:
        """Only the facts whose quote is in the memory, and whose value is in the quote."""
        note = {"speaker": row.speaker or "user", "known_keys": known_keys, "note": row.content[:MOST_CHARS]}
        reply = self._ask("extract", note, Extraction)
        return [
            fact
            for fact in (reply.facts[:MOST_FACTS] if reply else ())
            if all(part.strip() for part in (fact.subject, fact.key, fact.value))
            and fact.quote in row.content
            and named_facts.find_value(fact.quote, fact.value)
        ]

    def phrase(self, question: str, sources: list[str]) -> Phrased | None:
        """None unless there is an answer, and every quote is in one of the sources."""
        asked = {"question": Masker().mask(question[:2000]), "memories": dict(enumerate(sources, 1))}
        reply = self._ask("answer", asked, Phrased, within=ANSWER_SECONDS)
        if (
            reply
            and reply.answer
            and reply.quotes
            and all(q.strip() and any(q in s for s in sources) for q in reply.quotes)
        ):
            return reply
        return None

    def _ask(self, task: str, given: dict[str, Any], shape: type[Reply], within: float | None = None) -> Reply | None:
        """None for a reply that cannot be used. Raises ModelUnavailable when there is no reply."""
        schema = {"name": task, "strict": True, "schema": shape.model_json_schema()}
        messages = [
            {"role": "system", "content": _PROMPTS[task]},
            {"role": "user", "content": json.dumps(given, ensure_ascii=False)},
        ]
        body = {
            "model": self._model,
            "messages": messages,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        reply = self._endpoint.post(body, within=within)
        try:
            return shape.model_validate_json(reply["choices"][0]["message"]["content"])
        except (LookupError, TypeError, ValidationError):
            log.warning("The language model's reply was not in the form asked for, and was dropped.")
            return None


def add_facts(ledger: Ledger, row: MemoryRow, facts: list[Drawn]) -> None:
    """Add what the rules didn't find."""
    known = claims.of_memory(ledger.db, row.key)
    for fact in facts:
        claim = named_facts.claim_for(ledger, row, StatedFact(**dict(fact)))._replace(origin="model")
        if not any(value_of(claim) in value_of(each) or value_of(each) in value_of(claim) for each in known):
            conflicts.admit(ledger, claim)
            known.append(claim)
    cited = [(claim.start, claim.start + len(claim.quote)) for claim in known]
    if facts and all(any(a < end and start < b for a, b in cited) for start, end in sentences(row.content)):
        memories.set_follows_facts(ledger.db, row.key, True)
