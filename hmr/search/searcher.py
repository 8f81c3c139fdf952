"""One recall, from the query to the reply."""

import logging
from dataclasses import dataclass, field

import numpy as np

from hmr.errors import DiskFull, ModelUnavailable, Unavailable
from hmr.facts import answers
from hmr.facts.timeline import Timeline
from hmr.index.embedding import Embedded
from hmr.inputs import Recall
from hmr.models.on_demand import OnDemand
from hmr.records import Hit, Recalled
from hmr.search import briefing, packing, ranking, reranking, results
from hmr.search.evidence import Evidence
from hmr.search.query import Query, read_query
from hmr.search.ranking import Ranked
from hmr.search.results import Result, choose
from hmr.search.selection import select
from hmr.search.statistics import Censuses
from hmr.text.names import opening
from hmr.times import local_day, moment_or, to_datetime
from hmr.workspace import Workspace
from hmr.writing import tiers

log = logging.getLogger(__name__)

BROAD_SCORE = 0.5
LONGEST_LABEL = 1000


@dataclass
class Search:
    """What is worked out before the store's lock is taken."""

    request: Recall
    asked_at: int
    query: Query
    embedded: Embedded | None
    warnings: list[str]
    readings: dict[int, float] = field(default_factory=dict)


class Searcher:
    def __init__(self, workspace: Workspace, reranker: OnDemand) -> None:
        self._workspace = workspace
        self._reranker = reranker
        self._censuses = Censuses()

    def recall(self, request: Recall) -> Recalled:
        search = self.prepare(request)
        if request.effort == "deep" and not search.query.broad:
            self._read_deeply(search)
        with self._workspace.read(request) as timeline:
            evidence = self.evidence(search, timeline)
            ranked = _ranked(search, evidence)
            current, faded = choose(ranked, evidence.selection, timeline, request, at_least=results.LEADING)
            results.newer_first(current, evidence)
            del current[request.top_k :]
            hits = _packed(current + faded, ranked, evidence, timeline, request)
            relevant = [result for result in current if result.relevant]
            if evidence.vector is None and not search.query.broad:
                problem = self._workspace.embedding.problem or "The embedder is loading."
                search.warnings.append(f"Only keywords were searched. {problem}")
            reply = Recalled(
                memories=hits[: len(current)],
                faded_memories=hits[len(current) :],
                questions_to_consider=answers.bearing_on(timeline, [result.row.key for result in relevant]),
                reasoning=_reasoning(search, evidence),
                as_of=to_datetime(timeline.as_of) if request.as_of or request.known_at else None,
                warnings=search.warnings,
            )
            if not (search.query.broad or reply.as_of):
                self._note_mentions(relevant, search.asked_at)
            return reply

    def read(self, request: Recall) -> Query:
        asked_at = moment_or(request.asked_at, self._workspace.clock.now())
        return read_query(request.query, local_day(asked_at), self._workspace.index.catalog.labels["speaker"].names[1:])

    def prepare(self, request: Recall) -> Search:
        asked_at, query = moment_or(request.asked_at, self._workspace.clock.now()), self.read(request)
        embedded = None if query.broad else self._workspace.embedding.query(query.to_embed)
        return Search(request, asked_at, query, embedded, request.notices())

    def evidence(self, search: Search, timeline: Timeline) -> Evidence:
        index, embedding, embedded = self._workspace.index, self._workspace.embedding, search.embedded
        embedding.require_match()
        vector, floor = None, 0.0
        if embedded and embedding.fits(embedded):
            vector, floor = embedded.vectors[0], embedded.made_by.floor
        selection = select(index.catalog, timeline, search.request)
        return Evidence(index, selection, self._censuses.of(selection), search.query, vector, floor)

    def _read_deeply(self, search: Search) -> None:
        """The cross-encoder is slow, so it runs between two holds of the lock."""
        try:
            if not search.query.english:
                raise ModelUnavailable("The reranker reads English only.")
            network = self._reranker.get()
        except ModelUnavailable as error:
            search.warnings.append(f"Deep recall fell back to fast. {error}")
            return
        with self._workspace.read(search.request) as timeline:
            evidence = self.evidence(search, timeline)
            pairs = reranking.pairs_to_read(ranking.rank(evidence, search.request.top_k), evidence, timeline)
        if pairs:
            search.readings = dict(zip(pairs, network.run(list(pairs.values()))[:, 0].tolist(), strict=True))

    def _note_mentions(self, results: list[Result], at: int) -> None:
        if rows := [result.row for result in results if tiers.is_provisional(result.row)]:
            try:
                with self._workspace.write() as ledger:
                    for row in rows:
                        tiers.mention(ledger, row, at)
            except (DiskFull, Unavailable) as error:
                log.warning("A recall was not counted towards promotion: %s", error)


def _ranked(search: Search, evidence: Evidence) -> Ranked:
    if search.query.broad:
        keys = briefing.foremost(evidence.selection, search.request.top_k * 3)
        return Ranked(keys, np.full(len(keys), BROAD_SCORE), {})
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
        if request.explain:
            shares = {name: round(float(row[result.place]), 3) for name, row in ranked.shares.items()}
            fields["explain"] = {name: share for name, share in shares.items() if share}
        hits.append(
            Hit(**fields, score=round(result.score, 4), truncated=end - start < len(content), start=start, end=end)
        )
    return hits
