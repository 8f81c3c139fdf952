"""Fits the ranker's weights, prints their figures on conversations and topics left out, and writes them.

Assistant chats are only checked, never fitted on: their cut-down sessions give answers away.
"""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks import kept_stores, suites
from benchmarks.daemon import table
from hmr import Settings
from hmr.inputs import Recall
from hmr.search import ranking, reranking

WEIGHTS_FILE = Path(ranking.__file__).with_name("weights.toml")
FOLDS = 5
PENALTY = 2e-4
TABLES = {
    "any": "names identifier other_speaker own_project some_project date said_then names_date names_other_date",
    "fact": """meaning stands_out typical keywords coverage rarest_word length says_when same_project linked
        linked_gap alone alone_keywords alone_meaning window with_previous new_words two_before next answers
        is_question impersonal opens_session""",
    "request": "meaning stands_out theme generic coverage has_date is_preference is_event is_fact",
    "list": "keywords",
}
COLUMNS = [(part, name) for part, names in TABLES.items() for name in names.split()]
# The suites hold few identifiers and few rival dates, so what must be true of those is given, not learned.
BOUNDS = {
    "names": (1, None),
    "identifier": (2, None),
    "names_other_date": (None, 0),
    "said_then": (0, None),
    "keywords": (0.3, None),
    "coverage": (0, None),
    "rarest_word": (0, None),
}
RELEVANCE = {"relevance": ["meaning", "coverage"], "relevance_by_words": ["coverage"]}
# What these ask for need not be near their words, so they would teach that anything is relevant.
INDIRECT = ("list", "two-hop", "preference")
# The cross-encoder reads for one question in this many.
READ_DEEPLY = {"turns": 1, "notes": 3, "preferences": 3, "people": 6}


class Example(NamedTuple):
    suite: str
    question: suites.Question
    blend: dict
    signals: dict
    items: np.ndarray
    """For each candidate, its memory's position among the store's items."""
    parts: list
    """The evidence in groups, of each of which one item is enough."""
    readings: np.ndarray | None

    def matrix(self):
        absent, blend = np.zeros(len(self.items), np.float32), self.blend | {"any": 1}
        return np.stack([self.signals.get(name, absent) * blend[part] for part, name in COLUMNS], 1, dtype=np.float32)

    def targets(self):
        shares = (np.isin(self.items, part) / len(part) / len(self.parts) for part in self.parts)
        return sum(shares, np.zeros(len(self.items)))

    def recall(self, totals):
        """At 1, at 5 and at 10, and whether the top five hold it all."""
        found = list(dict.fromkeys(self.items[np.argsort(-totals, kind="stable")].tolist()))
        shares = [np.mean([bool(set(part) & set(found[:k])) for part in self.parts]) for k in (1, 5, 10)]
        return [*shares, shares[1] == 1]


def mixed(data):
    """Turns and notes in one store, so that the two kinds are weighed against each other."""
    for turns, notes in zip(suites.turns(data), suites.notes(data), strict=True):
        noted = {question.text: {len(turns.items) + at for at in question.evidence} for question in notes.questions}
        questions = [q._replace(evidence=q.evidence | noted[q.text]) for q in turns.questions if q.text in noted]
        yield suites.Store(turns.items + notes.items, questions[::4])


def examples_of(suite, store, strangers, rerank):
    """Also asks `strangers`, questions that this store cannot answer. What is stale is not the ranker's to tell."""
    asked = [each for each in store.questions if each.evidence and each.category != "past"]
    with kept_stores.opened(store) as (hmr, ids):
        reader, searcher = hmr._reader, hmr._searcher
        with reader.view() as timeline:
            position = {key: ids.index(name) for key, name in timeline.db.rows("SELECT key, id FROM memories")}
        for at, question in enumerate(asked + [each._replace(evidence=frozenset(), parts=()) for each in strangers]):
            # Callers don't always name the project.
            project = question.project if at % 4 else None
            request = Recall(query=question.text, asked_at=question.asked_at, project=project)
            search, pairs = searcher.prepare(request), {}
            with reader.view(request) as timeline:
                evidence = searcher.evidence(search, timeline)
                keys, measured, _ = ranking.measured(evidence, 10)
                if rerank and question.evidence and suite in READ_DEEPLY and at % READ_DEEPLY[suite] == 0:
                    pairs = reranking.pairs_to_read(ranking.rank(evidence, 10), evidence)
            items = np.array([position[key] for key in evidence.catalog["memory"][keys]])
            kept = ~np.isin(items, list(question.stale))
            parts = [[ids.index(ids[at]) for at in part] for part in question.parts or zip(question.evidence)]
            read = dict(zip(pairs, rerank(list(pairs.values()))[:, 0], strict=True)) if pairs else None
            readings = read and np.array([read.get(key, np.nan) for key in keys[kept]])
            measured = {name: values[kept] for name, values in measured.items()}
            yield Example(suite, question, ranking.blend(evidence), measured, items[kept], parts, readings)


def collect(data, rerank):
    loaders = suites.SUITES | {"mixed": mixed, "people": suites.people}
    stores = {name: list(load(data)) for name, load in loaders.items()}
    requests, facts = stores["preferences"][0].questions, [q for store in stores["notes"] for q in store.questions]
    for name, found in stores.items():
        for at, store in enumerate(found):
            strangers = {"preferences": facts[::2], "turns": requests[at::10], "notes": requests[at + 5 :: 10]}
            yield from examples_of(name, store, (strangers | {"people": facts[at::40]}).get(name, []), rerank)


def fit_listwise(matrices, targets, bounds, penalty=PENALTY):
    """Minimises the cross-entropy between a softmax over each question's candidates and its evidence."""
    rows, wanted = np.concatenate(matrices).astype(float), np.concatenate(targets)
    sizes = [len(each) for each in targets]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    mass = np.add.reduceat(wanted, starts)

    def loss(weights):
        totals = rows @ weights
        totals -= np.maximum.reduceat(totals, starts)[owner]
        sums = np.add.reduceat(np.exp(totals), starts)
        value = (mass @ np.log(sums) - wanted @ totals) / len(sizes) + penalty * weights @ weights
        slope = rows.T @ (np.exp(totals) * (mass / sums)[owner] - wanted) / len(sizes) + 2 * penalty * weights
        return value, slope

    return minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B", bounds=bounds).x


def fit_ranker(examples):
    bounds = [BOUNDS.get(name, (None, None)) if part != "list" else (None, None) for part, name in COLUMNS]
    return fit_listwise([each.matrix() for each in examples], [each.targets() for each in examples], bounds)


def fit_deep(examples, weights):
    """The reranker's weight for a question and for a request, relative to the fast total."""
    own = [(e, ~np.isnan(e.readings)) for e in examples if e.readings is not None]
    columns = [[e.matrix() @ weights, e.readings * e.blend["fact"], e.readings * e.blend["request"]] for e, _ in own]
    matrices = [np.stack(each, axis=1)[read] for each, (_, read) in zip(columns, own, strict=True)]
    fast, fact, request = fit_listwise(
        matrices, [e.targets()[read] for e, read in own], [(0.1, None), *[(0, None)] * 2]
    )
    return {"fact": fact / fast, "request": request / fast}


def relevance_rows(examples, names):
    """Evidence is relevant. What comes nearest to a question that the store cannot answer is not."""
    rows, labels = [], []
    for each in examples:
        chosen = np.flatnonzero(each.targets()) if each.parts else np.argsort(-each.signals["meaning"])[:3]
        rows += [[each.signals[name][at] if name in each.signals else 0 for name in names] for at in chosen]
        labels += [bool(each.parts)] * len(chosen)
    return np.array(rows, float), labels


def fit_relevance(examples, names):
    model = LogisticRegression(class_weight="balanced").fit(*relevance_rows(examples, names))
    return dict(zip(["bias", *names], [model.intercept_[0], *model.coef_[0]], strict=True))


def fit(examples):
    answerable = [each for each in examples if each.parts and each.suite != "chats"]
    weights = fit_ranker(answerable)
    tables = {part: {} for part in TABLES}
    for (part, name), weight in zip(COLUMNS, weights, strict=True):
        tables[part][name] = weight
    tables["deep"] = fit_deep(answerable, weights)
    plain = [
        each for each in examples if each.suite not in ("chats", "mixed") and each.question.category not in INDIRECT
    ]
    return tables | {table_name: fit_relevance(plain, names) for table_name, names in RELEVANCE.items()}


def held_out(examples):
    groups = list(dict.fromkeys(each.question.group for each in examples))
    recalls, best = defaultdict(list), defaultdict(list)
    for fold in range(FOLDS):
        left_out = set(groups[fold::FOLDS])
        tables = fit([each for each in examples if each.question.group not in left_out])
        for each in (each for each in examples if each.question.group in left_out):
            totals = ranking.total(ranking.weighed(each.signals, ranking.blended(tables, each.blend)))
            odds = ranking.total(ranking.weighed(each.signals, tables["relevance"])).max() + tables["relevance"]["bias"]
            best[bool(each.parts)].append(1 / (1 + np.exp(-odds)))
            if each.parts:
                name = f"people: {each.question.category}" if each.suite == "people" else each.suite
                recalls[name].append(each.recall(totals))
            if each.readings is not None:
                weight = sum(each.blend[part] * weight for part, weight in tables["deep"].items())
                recalls[f"{each.suite}, deep"].append(
                    each.recall(totals + np.nan_to_num(weight * each.readings, nan=-99))
                )
    rows = [
        (name, len(found), *map("{:.3f}".format, np.mean(found, axis=0))) for name, found in sorted(recalls.items())
    ]
    table(["left out of the fit", "questions", "@1", "@5", "@10", "whole @5"], rows)
    area = roc_auc_score([True] * len(best[True]) + [False] * len(best[False]), best[True] + best[False])
    shares = [
        (kind, *(f"{np.mean(np.array(best[answerable]) >= bar):.2f}" for bar in (0.4, 0.6, 0.8)))
        for kind, answerable in (("answerable", True), ("off topic", False))
    ]
    table([f"best score (AUC {area:.3f})", "≥ 0.4", "≥ 0.6", "≥ 0.8"], shares)


def write(path, tables, command):
    lines = [f"# Written by `python -m benchmarks.{command}`. docs/ranking.md explains each signal."]
    for name, weights in tables.items():
        lines += ["", f"[{name}]", *(f"{signal} = {weight:.2f}" for signal, weight in weights.items())]
    path.write_text("\n".join(lines) + "\n")


def main():
    data = suites.parser(__doc__).parse_args().data
    with kept_stores.network("reranker", Settings().rerank_model) as rerank:
        examples = list(collect(data, rerank))
    held_out(examples)
    write(WEIGHTS_FILE, fit(examples), "fit")


if __name__ == "__main__":
    main()
