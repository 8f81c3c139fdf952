"""One recall, from the query to the reply."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from hmr.errors import ModelUnavailable, TextRefused
from hmr.facts.timeline import Timeline
from hmr.index.embedding import Embedded, Embedding
from hmr.index.search_index import SearchIndex
from hmr.inputs import Recall
from hmr.jobs import Runner
from hmr.models.on_demand import OnDemand
from hmr.operations.judge import Judging
from hmr.operations.mentions import Mentions
from hmr.records import Hit, Recalled, Via
from hmr.search import answers, overview, packing, prompts, ranking, reranking, results
from hmr.search.evidence import Evidence
from hmr.search.query import Query, possible_speakers, read_query
from hmr.search.ranking import Ranked
from hmr.search.results import Result, choose, times_said
from hmr.search.selection import select
from hmr.search.statistics import Censuses
from hmr.store.memories import MemoryRow
from hmr.text.names import opening
from hmr.times import local_day, moment_or, to_datetime
from hmr.transaction import Reader

BROAD_SCORE = 0.5
LONGEST_LABEL = 1000

Purpose = Literal["recall", "prompt", "answer"]


@dataclass
class Search:
    """What is worked out before the view is taken."""

    request: Recall
    asked_at: int
    query: Query
    warnings: list[str]
    embedded: Embedded | None = None
    refusal: str | None = None
    readings: dict[int, float] = field(default_factory=dict)
    purpose: Purpose = "recall"
    """Nobody asked for a prompt's, so that gives only what plainly bears on the query."""


class Found(NamedTuple):
    reply: Recalled
    rows: dict[str, MemoryRow]
    options: list[answers.Option]
    """Only for an answer."""


class Searcher:
    def __init__(
        self,
        reader: Reader,
        index: SearchIndex,
        embedding: Embedding,
        reranker: OnDemand,
        mentions: Mentions,
        judging: Judging,
        jobs: Runner,
    ) -> None:
        self._reader, self._index, self._embedding, self._jobs = reader, index, embedding, jobs
        self._reranker, self._mentions, self._judging = reranker, mentions, judging
        self._censuses = Censuses()

    def find(self, request: Recall, purpose: Purpose = "recall") -> Found:
        with self._jobs.serving():
            search = self.prepare(request)
            search.purpose = purpose
            if request.effort == "deep" and not search.query.broad:
                self._read_deeply(search)
            found, relevant = self._search(search)
        if not request.known_at and self._judging.wait_for_verdicts({row.key for row in relevant}):
            found, relevant = self._search(search)
        if not (search.query.broad or found.reply.as_of):
            self._mentions.note(relevant, search.asked_at)
        return found

    def _search(self, search: Search) -> tuple[Found, list[MemoryRow]]:
        """Also returns the memories that bear on the query."""
        request, warnings = search.request, list(search.warnings)
        with self._reader.view(request) as timeline:
            evidence = self.evidence(search, timeline)
            ranked = _ranked(search, evidence)
            if search.purpose == "prompt" and not search.query.broad:
                ranked = prompts.bearing(ranked, evidence)
            current, faded = choose(ranked, evidence.selection, timeline, request, at_least=results.LEADING)
            results.newer_first(current, evidence)
            current = results.successors_first(current, evidence.selection, timeline)[: request.top_k]
            hits = _packed(current + faded, ranked, evidence, timeline, request)
            relevant = [result for result in current if result.relevant]
            if evidence.vector is None and not search.query.broad:
                problem = search.refusal or self._embedding.problem or "The embedder is loading."
                warnings.append(f"Only keywords were searched. {problem}")
            reply = Recalled(
                memories=hits[: len(current)],
                faded_memories=hits[len(current) :],
                questions_to_consider=timeline.questions_about([result.row.key for result in relevant]),
                reasoning=_reasoning(search, evidence),
                as_of=to_datetime(timeline.as_of) if request.as_of or request.known_at else None,
                warnings=warnings,
            )
            options = answers.options(current + faded, hits, ranked, evidence) if search.purpose == "answer" else []
        return Found(reply, {each.row.id: each.row for each in current}, options), [each.row for each in relevant]

    def read(self, request: Recall) -> Query:
        """A speaker counts only if the request may see something that they said."""
        catalog = self._index.catalog
        if speakers := possible_speakers(request.query, catalog.labels["speaker"].names[1:]):
            with self._reader.view(request) as timeline:
                seen = select(catalog, timeline, request)
                speakers = [name for name in speakers if (seen.matching & seen.catalog.labelled("speaker", name)).any()]
        return read_query(request.query, local_day(moment_or(request.asked_at, self._reader.clock.now())), speakers)

    def prepare(self, request: Recall) -> Search:
        search = Search(
            request, moment_or(request.asked_at, self._reader.clock.now()), self.read(request), request.notices()
        )
        try:
            search.embedded = None if search.query.broad else self._embedding.query(search.query.to_embed)
        except TextRefused as error:
            search.refusal = str(error)
        return search

    def evidence(self, search: Search, timeline: Timeline) -> Evidence:
        index, embedding, embedded = self._index, self._embedding, search.embedded
        embedding.require_match()
        selection = select(index.catalog, timeline, search.request)
        usable = embedded if embedded and embedding.fits(embedded) else None
        return Evidence(index, selection, timeline, self._censuses.of(selection), search.query, usable)

    def _read_deeply(self, search: Search) -> None:
        """The cross-encoder is slow, so it runs between two views."""
        try:
            if not search.query.english:
                raise ModelUnavailable("The reranker reads English only.")
            network = self._reranker.get()
        except ModelUnavailable as error:
            search.warnings.append(f"Deep recall fell back to fast. {error}")
            return
        with self._reader.view(search.request) as timeline:
            evidence = self.evidence(search, timeline)
            pairs = reranking.pairs_to_read(ranking.rank(evidence, search.request.top_k), evidence)
        if pairs:
            search.readings = dict(zip(pairs, network.run(list(pairs.values()))[:, 0].tolist(), strict=True))


def _ranked(search: Search, evidence: Evidence) -> Ranked:
    if search.query.broad:
        keys = overview.foremost(evidence.selection, search.request.top_k * 3)
        return Ranked(keys, np.full(len(keys), BROAD_SCORE), {}, {})
    ranked = ranking.rank(evidence, search.request.top_k)
    return ranking.reranked(ranked, search.readings, evidence) if search.readings else ranked


def _reasoning(search: Search, evidence: Evidence) -> str:
    query = search.query
    if query.broad:
        return "A broad query: the core, pinned and most lasting memories, across namespaces."
    parts = ["Searched by keywords alone" if evidence.vector is None else "Searched by meaning and keywords"]
    if search.request.effort == "deep":
        parts.append("reranked by a cross-encoder" if search.readings else "deep fell back to fast")
    if query.speaker:
        parts.append(f"favoured what {opening(query.speaker, 60)} said")
    if query.dates:
        parts.append("understood the date " + " and ".join(map(str, query.dates)))
    return "; ".join(parts) + "."


def _packed(
    results: list[Result], ranked: Ranked, evidence: Evidence, timeline: Timeline, request: Recall
) -> list[Hit]:
    hits, catalog = [], evidence.catalog
    rooms = packing.allowances([len(result.row.content) for result in results], request.max_chars)
    for result, room in zip(results, rooms, strict=False):
        content = result.row.content
        passage = int(catalog["start"][result.passage]), int(catalog["end"][result.passage])
        start, end = packing.excerpt(content, passage, evidence.query.terms, room)
        fields = timeline.fields(result.row, result.standing) | {"content": content[start:end]}
        fields |= {name: fields[name][:LONGEST_LABEL] for name in ("title", "summary")}
        fields["times_said"] = times_said(result.row.key, evidence.selection, timeline)
        if request.explain:
            shares = {name: round(float(row[result.place]), 3) for name, row in ranked.shares.items()}
            fields["explain"] = {name: share for name, share in shares.items() if share}
            fields["placed"] = result.placed
            if link := ranked.links.get(int(ranked.keys[result.place])):
                fields["via"] = Via(memory_id=timeline.row(int(catalog["memory"][link.bridge])).id, name=link.name)
        hits.append(
            Hit(**fields, score=round(result.score, 4), truncated=end - start < len(content), start=start, end=end)
        )
    return hits
