"""Chooses what the cross-encoder reads for `effort: deep`."""

from hmr.search import packing
from hmr.search.evidence import Evidence
from hmr.search.ranking import Ranked
from hmr.text.context import prefix
from hmr.text.sentences import sentences

# Its time goes by the text read, so both the passages and their total length are capped.
MOST_PASSAGES = 20
TOTAL_CHARS = 7000
PASSAGE_CHARS = 400
QUERY_CHARS = 300
QUESTION_CHARS = 100
CONTEXT_CHARS = 160


def pairs_to_read(ranked: Ranked, evidence: Evidence) -> dict[int, tuple[str, str]]:
    query, pairs, room = evidence.query.text[-QUERY_CHARS:], {}, TOTAL_CHARS
    for key in ranked.keys[:MOST_PASSAGES].tolist():
        context, text, _ = as_read(key, evidence)
        pairs[key] = query, context + text
        if (room := room - len(query) - len(context + text)) <= 0:
            break
    return pairs


def as_read(key: int, evidence: Evidence) -> tuple[str, str, int]:
    """For a model: what goes before a passage, the words of it to read, and where in its memory those start."""
    catalog = evidence.catalog
    row = evidence.timeline.row(int(catalog["memory"][key]))
    span = int(catalog["start"][key]), int(catalog["end"][key])
    start, end = packing.excerpt(row.content, span, evidence.query.terms, PASSAGE_CHARS)
    label = (row.context or "")[-CONTEXT_CHARS:] if row.is_piece else (row.speaker or row.title or "")[:60]
    return _question_before(key, evidence) + (prefix(label) if label else ""), row.content[start:end], start


def _question_before(key: int, evidence: Evidence) -> str:
    """A reply like "Lisbon" means nothing without it."""
    before = evidence.catalog["before"][key]
    if not (evidence.selection.matching[before] and evidence.catalog["asks"][before]):
        return ""
    text = evidence.timeline.row(int(evidence.catalog["memory"][before])).content
    asked = [text[start:end] for start, end in sentences(text) if "?" in text[start:end]]
    return asked[-1][-QUESTION_CHARS:] + " " if asked else ""
