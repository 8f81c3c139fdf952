"""Chooses which of the best memories answer a question, if any does. docs/ranking.md says what each signal means."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files

import numpy as np

from hmr.index.catalog import Array
from hmr.models.network import Floats, Sample
from hmr.records import Hit
from hmr.search import quotes, reranking
from hmr.search.evidence import Evidence
from hmr.search.query import Query
from hmr.search.ranking import Ranked, Weights, total, weighed
from hmr.search.results import RELEVANT, Result
from hmr.search.signals import Signals
from hmr.text.dates import without_dates
from hmr.text.sentences import Span
from hmr.text.words import terms

WEIGHTS: Weights = tomllib.loads(files("hmr.search").joinpath("answers.toml").read_text("utf-8"))
# The reader's time goes by how many passages it reads.
READ, READ_FOR_A_LIST, READ_FADED, READ_HOPS = 6, 16, 2, 2
# At this chance of a list, or of a question about the past, it is worth looking for one.
PERHAPS = 0.25
WEAKEST_LINK = 0.2
SURE_MARGIN = 8
# Two items of a list are one item in two wordings when they are this alike.
SAME_ITEM = 0.85
# A further item is one that would about do as the answer alone, and the more so if it is like the first.
LISTED, LIKE_FIRST = 0.3, 2

# "Where did I live before Denver?" is answered by a note that was written with no thought of Denver.
_EARLIER = re.compile(r"(?<=\w) (?:(?:before|prior to|until)\b[^,?]*|(?:previous|former|original)(?:ly)?\b)")

Read = Callable[[Sequence[Sample]], Floats]


@dataclass
class Option:
    """A passage that may answer."""

    hit: Hit
    context: str
    text: str
    start: int
    vector: Floats
    signals: dict[str, float]
    bridge: Hit | None = None
    """The first hop, which is then the `context`."""
    margin: float = 0
    span: Span | None = None
    """The reader's answer, in `context` and `text` together."""

    @property
    def own_span(self) -> Span | None:
        """The reader's answer in the memory's content, unless it lies in the context."""
        if not self.span or self.span[1] <= len(self.context):
            return None
        shift = self.start - len(self.context)
        return max(self.span[0] + shift, self.start), self.span[1] + shift


def options(results: list[Result], hits: list[Hit], ranked: Ranked, evidence: Evidence) -> list[Option]:
    """Each hit alone, and then after its bridge if a second hop led to it."""
    if not hits or not ranked.shares:
        return []
    keys, totals = np.array([result.passage for result in results]), total(ranked.shares)
    held, meanings, others = evidence.counts(keys) > 0, evidence.meanings(keys), evidence.by_others(keys)
    coverage = evidence.telling @ held / max(float(evidence.telling.sum()), 1e-6)
    dates, penalties = (ranked.shares.get(name, np.zeros(len(totals))) for name in ("date", "other_speaker"))
    best_of_others = (totals - penalties)[penalties != 0].max(initial=-np.inf)
    vectors = evidence.index.vectors.of(keys) if evidence.vector is not None else np.zeros((len(keys), 1), np.float32)
    found: dict[int, Option] = {}
    for at, (result, hit) in enumerate(zip(results, hits, strict=False)):
        signals = {
            "behind": max(totals[result.place] - totals.max(), -8),
            "relevance": ranked.relevance[result.place],
            "meaning": meanings[at] if evidence.reads_meaning else 0.6 * coverage[at],
            "coverage": coverage[at],
            "complete": coverage[at] > 0.99,
            # A successor has its place from the note that it replaced, but not that note's date.
            "date": dates[result.place] / 3 * (ranked.keys[result.place] == result.passage),
            "turn": bool(result.row.conversation),
            "other_speaker": others[at],
            "others_ahead": np.clip(best_of_others - totals[result.place] + 2, 0, 5),
        }
        found[result.passage] = Option(hit, *reranking.as_read(result.passage, evidence), vectors[at], signals)
    hops = [
        replace(option, bridge=first.hit, context=f"{first.context}{first.text} {option.context}")
        for key, option in found.items()
        if (link := ranked.links.get(key)) and link.strength >= WEAKEST_LINK and (first := found.get(link.bridge))
    ]
    return [*found.values(), *hops]


def worth_reading(found: list[Option], query: Query) -> list[Option]:
    alone = [each for each in found if not each.bridge]
    holding = [each for each in alone if each.hit.status == "current"]
    faded = [each for each in alone if each.hit.status != "current"]
    hops = [each for each in found if each.bridge and each.hit.status == "current"]
    return holding[: READ_FOR_A_LIST if query.intent.list > PERHAPS else READ] + faded[:READ_FADED] + hops[:READ_HOPS]


def have_read(found: list[Option], query: Query, read: Read) -> None:
    """Time is the timeline's to judge, so the reader is not told of it."""
    question = without_dates(query.text[-reranking.QUERY_CHARS :], query.today)
    question = _EARLIER.sub("", question) if query.intent.past > PERHAPS else question
    readings = read([(question, each.context + each.text) for each in found])
    for each, (margin, start, end) in zip(found, readings.tolist(), strict=True):
        each.margin, each.span = margin, (int(start), int(end))


def measure(found: list[Option], query: Query) -> Signals:
    def column(value: Callable[[Option], object]) -> Array:
        return np.array([value(each) for each in found], float)

    names = dict.fromkeys(name for each in found for name in each.signals)
    signals = {name: np.array([each.signals.get(name, 0) for each in found], float) for name in names}
    hits, intent, was_read = [as_quoted(each, query) for each in found], query.intent, found[0].span is not None
    margin = np.clip(column(lambda each: each.margin), -SURE_MARGIN, SURE_MARGIN)
    answers = 1 / (1 + np.exp(-margin / 2)) if was_read else signals["relevance"]
    said, turn = column(lambda each: each.hit.occurred_at.timestamp()), signals["turn"]
    vectors = np.array([each.vector for each in found])
    # Of two notes that are alike and both answer, the later is probably news that the judge missed.
    rivals = np.maximum(vectors @ vectors.T, 0) * answers * answers[:, None] * (1 - turn)
    follows = np.array([[new.id in (old.outdated_by, old.superseded_by) for old in hits] for new in hits])
    faded, outdated = column(lambda each: each.hit.status != "current"), np.array([bool(h.outdated_by) for h in hits])
    past = 0 if "then" in signals else intent.past
    in_time = {
        "faded": faded,
        "outdated": outdated,
        "successor_answers": (follows.T * answers).max(axis=1),
        "inherits": (follows * answers).max(axis=1),
        "newer_rival": (rivals * (said > said[:, None])).max(axis=1),
        "older_rival": (rivals * (said < said[:, None])).max(axis=1),
    }
    signals |= {name: values * (1 - past) for name, values in in_time.items()}
    signals |= {f"past_{name}": values * past for name, values in in_time.items()}
    signals |= {"bias": np.ones(len(found)), "hop": column(lambda each: bool(each.bridge))}
    signals |= {"lacks_name": column(lambda each: _lacks_a_name(each, query))}
    signals |= {name: signals["bias"] * getattr(intent, name) for name in ("list", "sentence", "request")}
    if was_read:
        in_context = column(lambda each: each.own_span is None)
        signals |= {
            "margin": margin / 4,
            "answers": answers,
            "turn_margin": turn * margin / 4,
            "in_context": in_context,
        }
        signals["list_margin"] = margin / 4 * intent.list
    return signals


def as_quoted(option: Option, query: Query) -> Hit:
    """A note that is outdated in one fact is sound in a quote of another."""
    hit = option.hit
    holding = [fact.citation for fact in hit.facts if fact.status == "current"]
    quote = quotes.cite(hit, query, option.own_span) if len(holding) < len(hit.facts) else None
    sound = any(quote and quote.start <= each.start and each.end <= quote.end for each in holding)
    return hit.model_copy(update={"outdated_by": None}) if sound else hit


def may_answer(option: Option, query: Query) -> bool:
    """What no longer holds is read to tell its successor, and answers only a question about the past."""
    in_time = option.hit.status == "current" or query.intent.past > PERHAPS
    return in_time and bool(quotes.cite(option.hit, query, option.own_span))


def choose(found: list[Option], query: Query, weights: Weights = WEIGHTS) -> list[tuple[Option, float]]:
    """The best answer and any further items, each with its chance. Not answering scores 0."""
    if not found:
        return []
    totals = total(weighed(measure(found, query), weights["first" if found[0].span else "first_unread"]))
    allowed = np.array([may_answer(each, query) for each in found])
    odds = np.exp(totals) * allowed
    if odds.sum() <= 1:
        return []
    first = _or_its_successor(found[int(odds.argmax())], found, query)
    chosen = [(first, float(odds.sum() / (1 + odds.sum())))]
    if query.intent.list <= PERHAPS:
        return chosen
    more = totals + LIKE_FIRST * np.array([each.vector @ first.vector for each in found]) - LISTED
    for at in np.argsort(-more).tolist():
        if more[at] > 0 and allowed[at] and all(_adds_to(each, found[at]) for each, _ in chosen):
            chosen.append((found[at], float(1 / (1 + np.exp(-more[at])))))
    return chosen


def _or_its_successor(best: Option, found: list[Option], query: Query) -> Option:
    """A mark is sometimes needless, so a successor that is off the question's topic doesn't take the place."""
    newer = as_quoted(best, query).outdated_by if query.intent.past <= PERHAPS else None
    successors = (each for each in found if each.hit.id == newer and not each.bridge and may_answer(each, query))
    return next((each for each in successors if each.signals["relevance"] >= RELEVANT), best)


def _adds_to(chosen: Option, other: Option) -> bool:
    one, two = chosen.hit, other.hit
    if other.bridge or two.status != one.status or two.id in (one.id, one.outdated_by) or two.outdated_by == one.id:
        return False
    return bool(chosen.vector @ other.vector < SAME_ITEM)


def _lacks_a_name(option: Option, query: Query) -> bool:
    hit = option.hit
    labels: Iterator[str] = filter(
        None, [option.context, hit.content, hit.title, hit.project, query.speaker, *hit.tags]
    )
    return not query.names <= set(terms(" ".join(labels)))
