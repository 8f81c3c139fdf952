"""Answers "what changed?"."""

from hmr.answering import quoting
from hmr.inputs import Recall
from hmr.recall.query import Query
from hmr.recall.selection import select
from hmr.records import Answer, Citation, Recalled
from hmr.text.words import ENGLISH, terms
from hmr.times import FOREVER, local_day, start_of
from hmr.workspace import Workspace

MOST_CHANGES = 5
_OF_THE_ASKING = set(terms(ENGLISH["answers"]["change_words"]))


def answer(workspace: Workspace, request: Recall, query: Query, found: Recalled) -> Answer:
    """The latest replacements in the time asked about: of the topic if there is one, else of anything."""
    since, until = -FOREVER, FOREVER
    if query.dates:
        since = start_of(query.dates[0].start.toordinal())
        until = FOREVER if "since" in query.text.casefold() else start_of(query.dates[-1].end.toordinal())
    has_topic = bool(set(query.terms) - query.date_terms - _OF_THE_ASKING)
    on_topic = {hit.id for hit in found.faded_memories} | {hit.id for hit in found.memories if hit.score >= 0.6}
    lines: list[str] = []
    citations: list[Citation] = []
    with workspace.read(request) as timeline:
        catalog, _, _, faded, _ = select(workspace.index.catalog, timeline, request)
        ends = catalog["holds_to"]
        keys = (faded & (ends >= since) & (ends < until)).nonzero()[0]
        for key in dict.fromkeys(catalog["memory"][keys[(-ends[keys]).argsort()[:2000]]].tolist()):
            old = timeline.row(key)
            standing = timeline.standing(old)
            new = timeline.row(standing.successor) if standing.successor else None
            if has_topic and not on_topic & {old.id, new and new.id}:
                continue
            cited = [quoting.cite_whole(row, query) for row in (old, new) if row]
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
