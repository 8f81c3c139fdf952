"""Fits the weights that choose an answer, prints their figures on people and conversations left out, and writes them.

It uses the people whom neither the judge nor the reader was trained on, the held-out readings, and LoCoMo.
"""

import copy
from collections import Counter
from itertools import accumulate, cycle, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import fit, kept_stores, suites
from benchmarks.daemon import share, table
from hmr.inputs import Recall
from hmr.models.network import READER
from hmr.search import answers
from hmr.search.query import Query
from training import reader

WEIGHTS_FILE = Path(answers.__file__).with_name("answers.toml")
STORE_SIZES = (1, 1, 2, 4, 12)
# Each question with no answer counts this much. Few are asked here, and a wrong answer does more harm than none.
UNANSWERABLE = {"first": 2.0, "first_unread": 1.0}
# These questions are nearly all paraphrases. Where every word of one is there, that has to count.
LEAST = {"first": {"complete": 0.5}, "first_unread": {"complete": 2, "coverage": 0}}
SINGLE = ("current", "stable", "past", "why", "yesno")


class Example(NamedTuple):
    question: suites.Question
    query: Query
    options: dict
    """For each table, as it would see them."""
    items: np.ndarray

    @property
    def wanted(self):
        question = self.question
        if question.category == "two-hop":
            return question.parts[-1]
        return frozenset() if question.category == "adversarial" else question.evidence


def readings():
    """Small stores, since most stores begin so."""
    examples = list(reader.readings(held_out=True))
    notes = list(dict.fromkeys(each.text for each in examples))
    for start, end in pairwise(takewhile(lambda at: at < len(notes), accumulate(cycle(STORE_SIZES), initial=0))):
        own, questions = notes[start:end], []
        for each in (each for each in examples if each.text in own):
            evidence = frozenset([own.index(each.text)] if each.answer else [])
            questions.append(suites.Question(each.question, None, evidence, f"reading {bool(evidence)}", str(start)))
        yield suites.Store([{"content": note} for note in own], questions)


def collect(data, read):
    people = [store for store in suites.people(data) if store.judged]
    for store in [*people, *readings(), *suites.turns(data, categories=(4, 5))]:
        with kept_stores.opened(store) as (hmr, ids):
            for question in (each for each in store.questions if each.category not in ("preference", "changes")):
                request = Recall(query=question.text, asked_at=question.asked_at, project=question.project)
                query = hmr._searcher.read(request)
                if options := hmr._answerer.look(request, query)[1]:
                    both = {"first": options, "first_unread": copy.deepcopy(options)}
                    answers.have_read(options, query, read)
                    yield Example(question, query, both, np.array([ids.index(each.hit.id) for each in options]))


def fit_table(examples, name):
    measured = [answers.measure(each.options[name], each.query) for each in examples]
    columns = list(dict.fromkeys(column for signals in measured for column in signals))
    matrices, targets = [], []
    for each, signals in zip(examples, measured, strict=True):
        options = each.options[name]
        matrix = np.stack([signals.get(column, 0 * signals["bias"]) for column in columns], axis=1)
        allowed = np.array([answers.may_answer(option, each.query) for option in options])
        right = np.isin(each.items, list(each.wanted)) & allowed
        hops = np.array([bool(option.bridge) for option in options])
        if (fitting := right & (hops == (each.question.category == "two-hop"))).any():
            right = fitting
        # The last row is that of not answering.
        matrices.append(np.vstack([matrix[allowed], np.zeros(len(columns))]))
        none = 0 if right.any() else 0.5 if each.wanted else UNANSWERABLE[name]
        targets.append(np.append(right[allowed] / max(right.sum(), 1), none))
    weights = fit.fit_listwise(matrices, targets, [(LEAST[name].get(each), None) for each in columns], penalty=1e-3)
    return {name: dict(zip(columns, weights, strict=True))}


def outcomes(example, name, tables):
    options, question = example.options[name], example.question
    place = {id(option): item for option, item in zip(options, example.items.tolist(), strict=True)}
    cited = [place[id(option)] for option, _ in answers.choose(options, example.query, tables)]
    if not example.wanted:
        return {f"{question.category}: answered": bool(cited)}
    right = bool(cited) and cited[0] in example.wanted and not question.stale.intersection(cited)
    found = {f"{question.category}: right": right}
    if question.category in SINGLE:
        found |= {"one answer: right": right, "one answer: withheld": not cited}
    if question.category == "list":
        found["list: whole"] = all(part.intersection(cited) for part in question.parts)
        found["list: nothing else"] = question.evidence.issuperset(cited)
    return found


def held_out(examples):
    groups = list(dict.fromkeys(each.question.group for each in examples))
    tallies, asked = {name: Counter() for name in UNANSWERABLE}, Counter()
    for left_out in (groups[fold :: fit.FOLDS] for fold in range(fit.FOLDS)):
        for name, tally in tallies.items():
            tables = fit_table([each for each in examples if each.question.group not in left_out], name)
            for found in (outcomes(each, name, tables) for each in examples if each.question.group in left_out):
                tally.update({key: int(value) for key, value in found.items()})
                asked.update(found.keys() if name == "first" else ())
    rows = [(key, *(share(tally[key], count) for tally in tallies.values())) for key, count in sorted(asked.items())]
    table(["left out of the fit", "with the reader", "without"], rows)


def main():
    with kept_stores.network("reader", READER) as read:
        examples = list(collect(suites.parser(__doc__).parse_args().data, read))
    held_out(examples)
    fit.write(WEIGHTS_FILE, fit_table(examples, "first") | fit_table(examples, "first_unread"), "fit_answers")


if __name__ == "__main__":
    main()
