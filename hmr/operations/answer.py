"""Answers a question with exact quotes, or not at all."""

from datetime import datetime

from hmr.errors import ModelUnavailable
from hmr.extraction.language_model import LanguageModel
from hmr.facts.timeline import Timeline
from hmr.index.catalog import Catalog
from hmr.inputs import Recall
from hmr.jobs import Runner
from hmr.models.on_demand import OnDemand
from hmr.operations.recall import Searcher
from hmr.records import Answer, Citation, Hit, ModelStatus, Question, Recalled
from hmr.search import answers, quotes
from hmr.search.answers import Option
from hmr.search.query import Query
from hmr.search.results import RELEVANT
from hmr.search.selection import Selection, select
from hmr.store import memories
from hmr.text.context import in_context
from hmr.text.dates import without_dates
from hmr.times import FOREVER, local_day, start_of, to_datetime
from hmr.transaction import Reader

BROAD_QUOTES = 3
MOST_CHANGES = 5
LIKELY = 0.5
# A share of the date signal that shows a memory to be of the time asked about.
DATED = 0.15
_UNREAD = "Answers are chosen by their words and meaning alone, so more are missed or beside the point."


class Answerer:
    """`spans` is the reader model, if it is on."""

    def __init__(
        self,
        reader: Reader,
        catalog: Catalog,
        searcher: Searcher,
        spans: OnDemand | None,
        model: LanguageModel | None,
        jobs: Runner,
    ) -> None:
        self._reader, self._catalog, self._searcher = reader, catalog, searcher
        self._spans, self._model, self._jobs = spans, model, jobs

    def status(self) -> ModelStatus:
        if not (spans := self._spans):
            return ModelStatus(state="off", detail=f"HMR_READER is off. {_UNREAD}")
        if spans.fetched:
            return ModelStatus(state="ready", detail=spans.name)
        if spans.problem:
            return ModelStatus(state="unavailable", detail=f"{spans.problem} {_UNREAD}")
        return ModelStatus(state="loading", detail=f"It is fetched after the judge. {_UNREAD}")

    def answer(self, request: Recall) -> Answer:
        query = self._searcher.read(request)
        if query.intent.changes > LIKELY:
            found = self._searcher.find(_wide(request)).reply
            with self._reader.view(request) as timeline:
                reply = _changes(select(self._catalog, timeline, request), timeline, query, found)
            # A note may tell of a change that replaced no other note.
            if reply.answer or not query.topic:
                return reply
        found, options = self.look(request, query)
        warnings = [*found.warnings, *self._read(options, query)]
        reply = Answer(
            answer=None, citations=[], confidence=0, as_of=found.as_of, questions_to_consider=[], warnings=warnings
        )
        if query.broad and found.memories:
            cited = [(hit, quotes.cite(hit, query)) for hit in found.memories[:BROAD_QUOTES]]
            return self._phrased(_quoting(reply, cited, found.memories[0].score), query)
        if not (chosen := answers.choose(options, query)):
            return reply
        best, chance = chosen[0]
        if doubts := [each for each in found.questions_to_consider if _is_between_answers(each, best, options)]:
            return self._conflict(reply.model_copy(update={"questions_to_consider": doubts}), doubts[0], query, chance)
        reply = _quoting(reply, _cited([each for each, _ in chosen], query, found), chance)
        if query.asks_when and reply.answer:
            reply.answer += quotes.when(best.hit, next(c for c in reply.citations if c.memory_id == best.hit.id))
        if len(chosen) == 1 and reply.citations[0].memory_id == best.hit.id:
            reply.short_answer = _short_answer(best, query)
        return self._phrased(reply, query)

    def look(self, request: Recall, query: Query) -> tuple[Recalled, list[Option]]:
        found = self._searcher.find(request := _wide(request), "answer")
        if request.as_of or not (as_of := _time_asked_about(query)):
            return found.reply, answers.worth_reading(found.options, query)
        # It may ask what held then, for which the date has done its work. Or what happened, which is told afterwards.
        undated = without_dates(query.text, query.today)
        then = self._searcher.find(request.model_copy(update={"as_of": as_of, "query": undated}), "answer")
        dated = {each.hit.id: each for each in found.options if each.signals["date"] > DATED and not each.bridge}
        held = [each for each in answers.worth_reading(then.options, query) if query.topic and _holds(each)]
        for each in held:
            twin = dated.pop(each.hit.id, None)
            each.signals = each.signals | {"then": 1, "date": twin.signals["date"] if twin else 0}
        return then.reply, held + list(filter(_holds, dated.values()))[: answers.READ // (1 + bool(held))]

    def _read(self, options: list[Option], query: Query) -> list[str]:
        """Returns warnings."""
        if not (self._spans and options):
            return []
        try:
            if not query.english:
                raise ModelUnavailable("It reads English only.")
            network = self._spans.get()
        except ModelUnavailable as error:
            return [f"The reader was not used. {error} {_UNREAD}"]
        with self._jobs.serving():
            answers.have_read(options, query, network.run)
        return []

    def _conflict(self, reply: Answer, doubt: Question, query: Query, chance: float) -> Answer:
        with self._reader.view() as timeline:
            old, new = (
                quotes.cite_whole(memories.find(timeline.db, memory_id), query) for memory_id in doubt.memory_ids
            )
        both = f"Earlier: “{quotes.worded(old)}” Later: “{quotes.worded(new)}”"
        text = f"Two memories may conflict, and this is not settled yet. {both}"
        return reply.model_copy(update={"answer": text, "citations": [old, new], "confidence": chance / 2})

    def _phrased(self, reply: Answer, query: Query) -> Answer:
        """The model may only reword what was going to be quoted."""
        if not self._model:
            return reply
        try:
            phrased = self._model.phrase(query.text, list(map(quotes.worded, reply.citations)))
        except ModelUnavailable as error:
            return reply.model_copy(update={"warnings": [*reply.warnings, f"Answered with quotes alone. {error}"]})
        if not phrased:
            return reply
        used: list[Citation] = [
            each for each in reply.citations if any(quote in quotes.worded(each) for quote in phrased.quotes)
        ]
        return reply.model_copy(update={"answer": phrased.answer, "citations": used})


def _wide(request: Recall) -> Recall:
    return request.model_copy(update={"top_k": max(request.top_k, answers.READ_FOR_A_LIST), "max_chars": 30_000})


def _time_asked_about(query: Query) -> datetime | None:
    """The end of a past date in the question."""
    ends = [days.end for days in query.dates if days.end <= query.today]
    return to_datetime(start_of(max(ends).toordinal()) - 1) if ends else None


def _holds(option: Option) -> bool:
    return option.hit.status == "current"


def _cited(chosen: list[Option], query: Query, found: Recalled) -> list[tuple[Hit, Citation | None]]:
    """What has outdated a quote goes before it, and a second hop's bridge after it."""
    by_id, cited = {hit.id: hit for hit in found.memories}, {}
    for option in chosen:
        hit, citation = answers.as_quoted(option, query), quotes.cite(option.hit, query, option.own_span)
        if (newer := by_id.get(hit.outdated_by or "")) and query.intent.past < LIKELY:
            cited[newer.id] = newer, quotes.cite(newer, query)
        cited[hit.id] = hit, citation
        if option.bridge and option.bridge.outdated_by != hit.id:
            cited[option.bridge.id] = option.bridge, quotes.cite(option.bridge, query)
    return list(cited.values())


def _quoting(reply: Answer, cited: list[tuple[Hit, Citation | None]], confidence: float) -> Answer:
    quoted = [(hit, citation) for hit, citation in cited if citation]
    if not quoted:
        return reply
    text = " ".join(
        "Earlier, and maybe outdated: " * bool(hit.outdated_by) + quotes.as_sentence(each) for hit, each in quoted
    )
    text = f"This no longer holds: {text}" if quoted[0][0].status != "current" else text
    citations = [citation for _, citation in quoted]
    return reply.model_copy(update={"answer": text, "citations": citations, "confidence": round(confidence, 4)})


def _short_answer(option: Option, query: Query) -> str | None:
    """None where the reader found no words of its own to point at."""
    if not (span := option.own_span) or option.margin < 0:
        return None
    span = span[0] - option.start, span[1] - option.start
    words = option.text[slice(*quotes.sentence_around(option.text, span) if query.intent.sentence > LIKELY else span)]
    # A whole line says what its heading makes of it.
    return in_context(option.hit.context, words) if len(words) > 0.8 * len(option.text) else words


def _is_between_answers(doubt: Question, best: Option, options: list[Option]) -> bool:
    """A doubt matters here if both its memories speak to the question. A pending one isn't among the hits."""
    speaking = {each.hit.id for each in options if each.margin >= 0 and each.hit.score >= RELEVANT}
    speaks = doubt.kind == "change" and speaking.issuperset(doubt.memory_ids)
    return best.hit.id in doubt.memory_ids and (doubt.kind == "guarded" or speaks)


def _changes(selection: Selection, timeline: Timeline, query: Query, found: Recalled) -> Answer:
    """The latest replacements in the time asked about: of the topic if there is one, else of anything."""
    since, until = -FOREVER, FOREVER
    if query.dates:
        since = start_of(query.dates[0].start.toordinal())
        until = FOREVER if "since" in query.text.casefold() else start_of(query.dates[-1].end.toordinal())
    on_topic = {hit.id for hit in found.faded_memories} | {hit.id for hit in found.memories if hit.score >= 0.6}
    lines: list[str] = []
    citations: list[Citation] = []
    catalog, faded = selection.catalog, selection.faded
    ends = catalog["holds_to"]
    keys = (faded & (ends >= since) & (ends < until)).nonzero()[0]
    for key in dict.fromkeys(catalog["memory"][keys[(-ends[keys]).argsort()[:2000]]].tolist()):
        old = timeline.row(key)
        standing = timeline.standing(old)
        new = timeline.row(standing.successor) if standing.successor else None
        if query.topic and not on_topic & {old.id, new and new.id}:
            continue
        cited = [quotes.cite_whole(row, query) for row in (old, new) if row]
        outcome = f"gave way to “{quotes.worded(cited[1])}”" if new else "ended"
        lines.append(f"On {local_day(standing.holds_to)}, “{quotes.worded(cited[0])}” {outcome}.")
        citations += [each for each in cited if each not in citations]
        if len(lines) == MOST_CHANGES:
            break
    return Answer(
        answer=" ".join(lines) or None,
        citations=citations,
        confidence=float(bool(lines)),
        as_of=found.as_of,
        questions_to_consider=found.questions_to_consider,
        warnings=found.warnings,
    )
