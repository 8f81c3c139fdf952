"""Fits the ranker's weights, prints their figures on conversations and topics left out, and writes them.

Assistant chats are only checked, never fitted on: their cut-down sessions give answers away.
"""

import pickle
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks import suites
from benchmarks.daemon import table
from hmr import MemoryStore, Settings
from hmr.inputs import IngestBatch, Recall
from hmr.models.cache import load_network
from hmr.search import candidates, ranking, reranking, signals

WEIGHTS_FILE = Path(ranking.__file__).with_name("weights.toml")
FOLDS = 5
PENALTY = 2e-4
# Too few requests for advice name a date, a person or an identifier to fit these apart.
SHARED = "names identifier other_speaker date said_then names_date names_other_date"
FACT = """meaning typical keywords coverage rarest_word length says_when alone alone_keywords alone_meaning window
    with_previous session two_before next answers is_question impersonal opens_session"""
PROFILES = {"fact": f"{FACT} {SHARED}".split(), "advice": f"meaning theme {SHARED}".split()}
COLUMNS = [(None, name) for name in SHARED.split()]
COLUMNS += [(profile, name) for profile, names in PROFILES.items() for name in names if (None, name) not in COLUMNS]
# The suites hold few identifiers and few rival dates, so what must be true of those is given, not learned.
BOUNDS = {
    "names": (1, None),
    "identifier": (2, None),
    "names_other_date": (None, 0),
    "said_then": (0, None),
    "coverage": (0, None),
}
RELEVANCE = {"relevance": ["meaning", "coverage", "date"], "relevance_by_words": ["coverage", "date"]}


class Example(NamedTuple):
    suite: str
    question: suites.Question
    profile: str
    signals: dict
    items: np.ndarray
    """For each candidate, its memory's position among the store's items."""
    evidence: list
    readings: np.ndarray | None

    def matrix(self):
        absent = np.zeros(len(self.items), np.float32)
        rows = [self.signals.get(name, absent) if own in (None, self.profile) else absent for own, name in COLUMNS]
        return np.stack(rows, axis=1, dtype=np.float32)

    def targets(self):
        return np.isin(self.items, self.evidence) / max(len(self.evidence), 1)

    def recall(self, totals):
        found = list(dict.fromkeys(self.items[np.argsort(-totals, kind="stable")].tolist()))
        return [np.isin(self.evidence, found[:k]).mean() for k in (5, 10)]


def mixed(data):
    """Turns and notes in one store, so that the two kinds are weighed against each other."""
    for turns, notes in zip(suites.turns(data), suites.notes(data), strict=True):
        noted = {question.text: {len(turns.items) + at for at in question.evidence} for question in notes.questions}
        questions = [q._replace(evidence=q.evidence | noted[q.text]) for q in turns.questions if q.text in noted]
        yield suites.Store(turns.items + notes.items, questions[::4])


def examples_of(suite, store, strangers, reranker):
    """Also asks `strangers`, questions that this store cannot answer."""
    with tempfile.TemporaryDirectory() as folder, MemoryStore(Settings(storage_path=folder, encryption=False)) as hmr:
        hmr.wait_for_embedder()
        lots = (IngestBatch(items=store.items[at : at + 100]) for at in range(0, len(store.items), 100))
        ids = [saved.id for lot in lots for saved in hmr.ingest_batch(lot).results]
        reader, searcher = hmr._reader, hmr._searcher
        with reader.view() as timeline:
            position = {key: ids.index(name) for key, name in timeline.db.rows("SELECT key, id FROM memories")}
        for question in store.questions + [each._replace(evidence=frozenset()) for each in strangers]:
            search = searcher.prepare(Recall(query=question.text, asked_at=question.asked_at))
            with reader.view() as timeline:
                evidence = searcher.evidence(search, timeline)
                keys = candidates.gather(evidence, 10)
                measured, readings = signals.measure(evidence, keys), None
                if reranker and question.evidence:
                    pairs = reranking.pairs_to_read(ranking.rank(evidence, 10), evidence, timeline)
                    read = dict(zip(pairs, reranker.run(list(pairs.values()))[:, 0], strict=True))
                    readings = np.array([read.get(key, np.nan) for key in keys])
            items = np.array([position[key] for key in evidence.catalog["memory"][keys]])
            wanted = [ids.index(ids[at]) for at in question.evidence]
            yield Example(suite, question, ranking.profile(evidence), measured, items, wanted, readings)


def collect(data, reranker):
    stores = {name: list(load(data)) for name, load in (suites.SUITES | {"mixed": mixed}).items()}
    advice, facts = stores["preferences"][0].questions, [q for store in stores["notes"] for q in store.questions]
    for name, found in stores.items():
        for at, store in enumerate(found):
            strangers = {"preferences": facts[::2], "turns": advice[at::10], "notes": advice[at + 5 :: 10]}
            yield from examples_of(
                name, store, strangers.get(name, []), reranker if name in ("turns", "notes", "preferences") else None
            )


def fit_listwise(matrices, targets, bounds):
    """Minimises the cross-entropy between a softmax over each question's candidates and its evidence."""
    rows, wanted = np.concatenate(matrices).astype(float), np.concatenate(targets)
    sizes = [len(each) for each in targets]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    mass = np.add.reduceat(wanted, starts)

    def loss(weights):
        totals = rows @ weights
        totals -= np.maximum.reduceat(totals, starts)[owner]
        sums = np.add.reduceat(np.exp(totals), starts)
        value = (mass @ np.log(sums) - wanted @ totals) / len(sizes) + PENALTY * weights @ weights
        slope = rows.T @ (np.exp(totals) * (mass / sums)[owner] - wanted) / len(sizes) + 2 * PENALTY * weights
        return value, slope

    return minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B", bounds=bounds).x


def fit_ranker(examples):
    bounds = [BOUNDS.get(name, (None, None)) for _, name in COLUMNS]
    return fit_listwise([each.matrix() for each in examples], [each.targets() for each in examples], bounds)


def fit_deep(examples, weights):
    """The reranker's weight in each profile, relative to the fast total."""
    found = {}
    for profile in PROFILES:
        own = [(e, ~np.isnan(e.readings)) for e in examples if e.profile == profile and e.readings is not None]
        matrices = [np.stack([e.matrix() @ weights, e.readings], axis=1)[read] for e, read in own]
        fast, reranker = fit_listwise(matrices, [e.targets()[read] for e, read in own], [(0.1, None), (0, None)])
        found[profile] = reranker / fast
    return found


def relevance_rows(examples, names):
    """Evidence is relevant. What comes nearest to a question that the store cannot answer is not."""
    rows, labels = [], []
    for each in examples:
        chosen = np.flatnonzero(each.targets()) if each.evidence else np.argsort(-each.signals["meaning"])[:3]
        rows += [[each.signals[name][at] if name in each.signals else 0 for name in names] for at in chosen]
        labels += [bool(each.evidence)] * len(chosen)
    return np.array(rows, float), labels


def fit_relevance(examples, names):
    model = LogisticRegression(class_weight="balanced").fit(*relevance_rows(examples, names))
    return dict(zip(["bias", *names], [model.intercept_[0], *model.coef_[0]], strict=True))


def fit(examples):
    answerable = [each for each in examples if each.evidence and each.suite != "chats"]
    weights = fit_ranker(answerable)
    named = dict(zip(COLUMNS, weights, strict=True))
    tables = {
        p: {name: named[p if (p, name) in named else None, name] for name in names} for p, names in PROFILES.items()
    }
    tables["deep"] = fit_deep(answerable, weights)
    plain = [each for each in examples if each.suite not in ("chats", "mixed")]
    return tables | {table_name: fit_relevance(plain, names) for table_name, names in RELEVANCE.items()}


def held_out(examples):
    groups = list(dict.fromkeys(each.question.group for each in examples))
    recalls, best = defaultdict(list), defaultdict(list)
    for fold in range(FOLDS):
        left_out = set(groups[fold::FOLDS])
        tables = fit([each for each in examples if each.question.group not in left_out])
        for each in (each for each in examples if each.question.group in left_out):
            totals = ranking.total(ranking.weighed(each.signals, tables[each.profile]))
            odds = ranking.total(ranking.weighed(each.signals, tables["relevance"])).max() + tables["relevance"]["bias"]
            best[bool(each.evidence)].append(1 / (1 + np.exp(-odds)))
            if each.evidence:
                recalls[each.suite].append(each.recall(totals))
            if each.readings is not None:
                blended = totals + np.nan_to_num(tables["deep"][each.profile] * each.readings, nan=-100)
                recalls[f"{each.suite}, deep"].append(each.recall(blended))
    rows = [(name, *(f"{mean:.3f}" for mean in np.mean(found, axis=0))) for name, found in sorted(recalls.items())]
    table(["left out of the fit", "@5", "@10"], rows)
    area = roc_auc_score([True] * len(best[True]) + [False] * len(best[False]), best[True] + best[False])
    shares = [
        (kind, *(f"{np.mean(np.array(best[answerable]) >= bar):.2f}" for bar in (0.4, 0.6, 0.8)))
        for kind, answerable in (("answerable", True), ("off topic", False))
    ]
    table([f"best score (AUC {area:.3f})", "≥ 0.4", "≥ 0.6", "≥ 0.8"], shares)


def write(tables):
    lines = ["# Written by `python -m benchmarks.fit`. docs/ranking.md explains each signal."]
    for name, weights in tables.items():
        lines += ["", f"[{name}]", *(f"{signal} = {weight:.2f}" for signal, weight in weights.items())]
    WEIGHTS_FILE.write_text("\n".join(lines) + "\n")


def main():
    parser = suites.parser(__doc__)
    parser.add_argument("--keep", type=Path, help="a file that keeps the measured signals between runs")
    options = parser.parse_args()
    if options.keep and options.keep.exists():
        examples = pickle.loads(options.keep.read_bytes())
    else:
        settings = Settings()
        examples = list(collect(options.data, load_network("reranker", settings.rerank_model, settings.cache_path)))
        if options.keep:
            options.keep.write_bytes(pickle.dumps(examples))
    held_out(examples)
    write(fit(examples))


if __name__ == "__main__":
    main()
