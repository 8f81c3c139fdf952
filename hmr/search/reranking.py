"""Chooses what the cross-encoder reads for `effort: deep`."""

from hmr.facts.timeline import Timeline
from hmr.search import packing
from hmr.search.evidence import Evidence
from hmr.search.ranking import Ranked
from hmr.text.sentences import sentences

# Its time goes by the text read, so both the passages and their total length are capped.
MOST_PASSAGES = 12
TOTAL_CHARS = 3000
PASSAGE_CHARS = 400
QUERY_CHARS = 300
QUESTION_CHARS = 100


def pairs_to_read(ranked: Ranked, evidence: Evidence, timeline: Timeline) -> dict[int, tuple[str, str]]:
    catalog, query, pairs, room = evidence.catalog, evidence.query.text[-QUERY_CHARS:], {}, TOTAL_CHARS
    for key in ranked.keys[:MOST_PASSAGES].tolist():
        row = timeline.row(int(catalog["memory"][key]))
        span = int(catalog["start"][key]), int(catalog["end"][key])
        text = row.content[slice(*packing.excerpt(row.content, span, evidence.query.terms, PASSAGE_CHARS))]
        label = row.speaker or row.title
        text = _question_before(key, evidence, timeline) + (f"{label[:60]}: {text}" if label else text)
        pairs[key] = query, text
        if (room := room - len(query) - len(text)) <= 0:
            break
    return pairs


def _question_before(key: int, evidence: Evidence, timeline: Timeline) -> str:
    """A reply like "Lisbon" means nothing without it."""
    before = evidence.catalog["before"][key]
    if not (evidence.selection.matching[before] and evidence.catalog["asks"][before]):
        return ""
    text = timeline.row(int(evidence.catalog["memory"][before])).content
    asked = [text[start:end] for start, end in sentences(text) if "?" in text[start:end]]
    return asked[-1][-QUESTION_CHARS:] + " " if asked else ""
