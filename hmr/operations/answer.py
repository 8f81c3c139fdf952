"""Answers a question with exact quotes, or not at all."""

import re
from datetime import datetime

from hmr.errors import ModelUnavailable
from hmr.extraction.language_model import LanguageModel
from hmr.facts.timeline import Timeline
from hmr.index.catalog import Catalog
from hmr.inputs import Recall
from hmr.operations.recall import Found, Rank, Searcher
from hmr.records import Answer, Citation, Hit, Question, Recalled
from hmr.search import quotes
from hmr.search.near_misses import gives_the_attribute, is_near_miss
from hmr.search.query import ROLES, Query
from hmr.search.results import RELEVANT
from hmr.search.selection import Selection, select
from hmr.store import memories
from hmr.text.dates import find_dates
from hmr.text.words import ENGLISH, terms
from hmr.times import FOREVER, local_day, start_of, to_datetime
from hmr.transaction import Reader

LOOKED_AT = 15
MOST_QUOTES = 3
# In the ranker's units: how far behind the best a turn or a note is still quoted, and by how much the
# right person's words must beat anyone else's.
TURNS_BEHIND = 4.0
NOTES_BEHIND = 1.0
WRONG_PERSON = 0.6
MOST_CHANGES = 5
_OF_THE_ASKING = set(terms(ENGLISH["answers"]["change_words"]))

_ASKS = {name: re.compile(ENGLISH["answers"][name], re.IGNORECASE | re.VERBOSE) for name in ("changes", "earlier")}


class Answerer:
    def __init__(self, reader: Reader, catalog: Catalog, searcher: Searcher, model: LanguageModel | None) -> None:
        self._reader, self._catalog, self._searcher, self._model = reader, catalog, searcher, model

    def answer(self, request: Recall) -> Answer:
        query = self._searcher.read(request)
        wide = request.model_copy(update={"top_k": max(request.top_k, LOOKED_AT), "max_chars": 30_000})
        if _ASKS["changes"].search(request.query):
            found = self._searcher.find(wide).reply
            with self._reader.view(request) as timeline:
                return _changes(select(self._catalog, timeline, request), timeline, query, found)
        found, hits = self._look(wide, query)
        doubts = [
            each for each in found.questions_to_consider if hits and _is_between_answers(each, hits[0], query, found)
        ]
        reply = Answer(
            answer=None,
            citations=[],
            confidence=0,
            as_of=found.as_of,
            questions_to_consider=doubts,
            warnings=found.warnings,
        )
        if doubts:
            return self._conflict(reply, doubts[0], query, hits[0])
        hits = _successors_first(hits, found)
        cited = [(hit, citation) for hit in hits if (citation := quotes.cite(hit, query))]
        if not (citations := [citation for _, citation in cited]):
            return reply
        text = " ".join(
            "Earlier, and maybe outdated: " * bool(hit.outdated_by) + quotes.as_sentence(each) for hit, each in cited
        )
        text += quotes.when(hits[0], citations[0]) if query.asks_when else ""
        text = f"This no longer holds: {text}" if hits[0].status != "current" else text
        return self._phrased(
            reply.model_copy(update={"answer": text, "citations": citations, "confidence": hits[0].score}), query
        )

    def _look(self, request: Recall, query: Query) -> tuple[Recalled, list[Hit]]:
        as_of = None if request.as_of else _time_asked_about(query)
        if not as_of:
            found = self._searcher.find(request)
            reply = found.reply
            earlier = _latest_first(reply.faded_memories) if _ASKS["earlier"].search(request.query) else []
            return reply, _answering(query, earlier, found) or _answering(query, reply.memories, found)
        # First as a question of what held then, for which the date has done its work.
        found = self._searcher.find(request.model_copy(update={"as_of": as_of, "query": _without_dates(query)}))
        held = _answering(query, found.reply.memories, found)
        if held and any(not fact.many for fact in held[0].facts):
            return found.reply, held
        # Then as one of what happened, which is often told afterwards.
        later = self._searcher.find(request)
        dated = [hit for hit in later.reply.memories if later.ranks[hit.id].for_date > 0.5]
        return found.reply, _answering(query, dated, later) or held

    def _conflict(self, reply: Answer, doubt: Question, query: Query, hit: Hit) -> Answer:
        with self._reader.view() as timeline:
            old, new = (
                quotes.cite_whole(memories.find(timeline.db, memory_id), query) for memory_id in doubt.memory_ids
            )
        text = f"Two memories may conflict, and this is not settled yet. Earlier: “{old.quote}” Later: “{new.quote}”"
        return reply.model_copy(update={"answer": text, "citations": [old, new], "confidence": hit.score / 2})

    def _phrased(self, reply: Answer, query: Query) -> Answer:
        """The model may only reword what was going to be quoted."""
        if not self._model:
            return reply
        try:
            phrased = self._model.phrase(query.text, [citation.quote for citation in reply.citations])
        except ModelUnavailable as error:
            return reply.model_copy(update={"warnings": [*reply.warnings, f"Answered with quotes alone. {error}"]})
        if not phrased:
            return reply
        used: list[Citation] = [
            each for each in reply.citations if any(quote in each.quote for quote in phrased.quotes)
        ]
        return reply.model_copy(update={"answer": phrased.answer, "citations": used})


def _time_asked_about(query: Query) -> datetime | None:
    """The end of a past date in the question."""
    ends = [days.end for days in query.dates if days.end <= query.today]
    return to_datetime(start_of(max(ends).toordinal()) - 1) if ends else None


def _without_dates(query: Query) -> str:
    text = query.text
    for _, start, end in reversed(find_dates(text, query.today)):
        text = text[:start] + text[end:]
    return text if text.strip() else query.text


def _latest_first(faded: list[Hit]) -> list[Hit]:
    return sorted(faded, key=lambda hit: hit.valid_to or hit.valid_from, reverse=True)


def _answering(query: Query, hits: list[Hit], found: Found) -> list[Hit]:
    """The best memory that answers the question, and any others close behind it."""
    if query.broad:
        return hits[:MOST_QUOTES]
    ranks, hits = found.ranks, _as_quoted(hits, query)
    others = [hit for hit in hits if ranks[hit.id].for_other_speaker]
    relevant = [hit for hit in hits if hit.score >= RELEVANT or gives_the_attribute(query, hit)]
    own = [hit for hit in relevant if hit not in others or _names(hit, query.speaker)]
    fitting = [hit for hit in own[: MOST_QUOTES + 2] if not is_near_miss(query, hit, _context_of(hit, found.reply))]
    fitting = [hit for hit in fitting if quotes.cite(hit, query)]
    if not fitting or _has_the_wrong_person(query, fitting[0], ranks, [hit for hit in others if hit not in own]):
        return []
    first = fitting[0]
    if not first.session and any(not fact.many for fact in first.facts):
        return [first]
    lowest = ranks[first.id].total - (TURNS_BEHIND if first.session else NOTES_BEHIND)
    return [hit for hit in fitting if ranks[hit.id].total >= lowest][:MOST_QUOTES]


def _as_quoted(hits: list[Hit], query: Query) -> list[Hit]:
    """A note that is outdated in one fact is sound in a quote of another, so its successor doesn't take its place."""
    sound = {hit.id: hit for hit in hits if hit.outdated_by and _quotes_a_fact_that_holds(hit, query)}
    borrowed = {(hit.outdated_by, hit.score) for hit in sound.values()}
    kept = (hit for hit in hits if (hit.id, hit.score) not in borrowed)
    return [hit.model_copy(update={"outdated_by": None}) if hit.id in sound else hit for hit in kept]


def _quotes_a_fact_that_holds(hit: Hit, query: Query) -> bool:
    holding = [fact.citation for fact in hit.facts if fact.status == "current"]
    quote = quotes.cite(hit, query) if len(holding) < len(hit.facts) else None
    return any(quote and quote.start <= each.start and each.end <= quote.end for each in holding)


def _successors_first(hits: list[Hit], found: Recalled) -> list[Hit]:
    by_id = {hit.id: hit for hit in found.memories}
    ordered = (each for hit in hits for each in (by_id.get(hit.outdated_by or ""), hit) if each)
    return list({hit.id: hit for hit in ordered}.values())[:MOST_QUOTES]


def _is_between_answers(doubt: Question, best: Hit, query: Query, found: Recalled) -> bool:
    """A doubt matters here if both its memories speak to the question. A pending one isn't among the hits."""
    pair = [hit for hit in found.memories if hit.id in doubt.memory_ids and hit.score >= RELEVANT]
    speaks = len(pair) == 2 and not any(is_near_miss(query, hit, pair) for hit in pair)
    return best.id in doubt.memory_ids and (doubt.kind == "guarded" or (doubt.kind == "change" and speaks))


def _context_of(hit: Hit, found: Recalled) -> list[Hit]:
    replaced = [old for old in found.faded_memories if old.superseded_by == hit.id]
    replaced += [each for each in found.memories if each.id == hit.superseded_by or each.outdated_by == hit.id]
    return replaced + [turn for turn in found.memories[:6] if hit.session and turn.session and turn is not hit]


def _has_the_wrong_person(query: Query, best: Hit, ranks: dict[str, Rank], by_others: list[Hit]) -> bool:
    """It asks what Ada did, and it was Bo who told of doing that. An assistant only echoes the user."""
    if (query.speaker or "").casefold() in ROLES or any(not fact.many for fact in best.facts):
        return False
    unpenalised = [ranks[hit.id].total - ranks[hit.id].for_other_speaker for hit in by_others]
    return any(total > ranks[best.id].total - WRONG_PERSON for total in unpenalised)


def _names(hit: Hit, speaker: str | None) -> bool:
    """Someone else said it, but it states a fact about the person asked about."""
    return any(fact.subject == speaker for fact in hit.facts)


def _changes(selection: Selection, timeline: Timeline, query: Query, found: Recalled) -> Answer:
    """The latest replacements in the time asked about: of the topic if there is one, else of anything."""
    since, until = -FOREVER, FOREVER
    if query.dates:
        since = start_of(query.dates[0].start.toordinal())
        until = FOREVER if "since" in query.text.casefold() else start_of(query.dates[-1].end.toordinal())
    has_topic = bool(set(query.terms) - query.date_terms - _OF_THE_ASKING)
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
        if has_topic and not on_topic & {old.id, new and new.id}:
            continue
        cited = [quotes.cite_whole(row, query) for row in (old, new) if row]
        outcome = f"gave way to “{cited[1].quote}”" if new else "ended"
        lines.append(f"On {local_day(standing.holds_to)}, “{cited[0].quote}” {outcome}.")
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
