"""The optional chat model. It only adds, and nothing it says is used unless the source bears it out."""

import json
import logging
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from hmr.errors import ModelUnavailable, TextRefused
from hmr.extraction.protocols import Extraction, Note
from hmr.extraction.statements import Statement
from hmr.settings import Settings
from hmr.text.masking import Masker
from hmr.text.words import find_value

log = logging.getLogger(__name__)

# Small enough for a server with a context of 4,096 tokens.
MOST_CHARS = 6000
MOST_FACTS = 20
ANSWER_SECONDS = 8
PROBE = "Good morning."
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


class DrawnFacts(Strict):
    facts: list[Drawn]


class Phrased(Strict):
    answer: str | None
    quotes: list[str]


Reply = TypeVar("Reply", bound=Strict)


class LanguageModel:
    def __init__(self, settings: Settings) -> None:
        # The HTTP client costs start-up time and memory, so it loads only when a model is configured.
        from hmr.models.remote import ChatModel, Endpoint

        key = settings.llm_key.get_secret_value() if settings.llm_key else None
        endpoint = Endpoint(str(settings.llm_url), "/chat/completions", key)
        self._chat = ChatModel(endpoint, settings.llm_model, settings.llm_temperature, thinking=settings.llm_thinking)

    def extract(self, note: Note, known_keys: Sequence[str] = ()) -> Extraction:
        """Only the facts whose quote is in the note, and whose value is in the quote."""
        try:
            facts = self._draw(note.text[:MOST_CHARS], note.speaker, known_keys)
        except ModelUnavailable as error:
            self._draw(PROBE, None, ())  # If this fails too, the model is away.
            raise TextRefused(f"The language model takes other text, but not this. {error}") from None
        statements = [
            _statement(fact, note.text.index(fact.quote))
            for fact in facts[:MOST_FACTS]
            if all(part.strip() for part in (fact.subject, fact.key, fact.value))
            and fact.quote in note.text
            and find_value(fact.quote, fact.value)
        ]
        return Extraction(statements, complete=False)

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

    def _draw(self, text: str, speaker: str | None, known_keys: Sequence[str]) -> list[Drawn]:
        reply = self._ask("extract", {"speaker": speaker or "user", "known_keys": known_keys, "note": text}, DrawnFacts)
        return reply.facts if reply else []

    def _ask(self, task: str, given: dict[str, Any], shape: type[Reply], within: float | None = None) -> Reply | None:
        """None for a reply that cannot be used. Raises ModelUnavailable when there is no reply."""
        schema = {"name": task, "strict": True, "schema": shape.model_json_schema()}
        messages = [
            {"role": "system", "content": _PROMPTS[task]},
            {"role": "user", "content": json.dumps(given, ensure_ascii=False)},
        ]
        body = {"messages": messages, "response_format": {"type": "json_schema", "json_schema": schema}}
        reply = self._chat.post(body, within=within)
        try:
            return shape.model_validate_json(reply["choices"][0]["message"]["content"])
        except (LookupError, TypeError, ValidationError):
            log.warning("The language model's reply was not in the form asked for, and was dropped.")
            return None


def _statement(fact: Drawn, start: int) -> Statement:
    span, none = (start, start + len(fact.quote)), frozenset[str]()
    return Statement(
        fact.subject,
        fact.key,
        fact.value,
        "be",
        None,
        none,
        none,
        single=not fact.many,
        span=span,
        namespace=fact.namespace,
    )
