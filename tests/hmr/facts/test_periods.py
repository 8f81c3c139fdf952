"""Checks the whole store against a naive model that works out each year from scratch."""

import tempfile
from pathlib import Path
from random import Random
from typing import NamedTuple
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from hmr import MemoryStore, Settings
from hmr.facts import periods
from hmr.facts.periods import Slot
from hmr.inputs import FactHistory, FindFacts, Recall, SaveFact
from hmr.store.claims import Claim
from hmr.times import FOREVER, to_datetime
from tests.support.embedders import FakeEmbedder

YEARS = range(2000, 2008)
OPEN = 9999


class Said(NamedTuple):
    number: int
    memory: str
    value: str
    start: int
    end: int
    many: bool


def holding(said, year):
    def end(one):
        restated = [each for each in said if each.value == one.value and each.number > one.number]
        return min([one.end, *(each.end for each in restated if each.start <= one.start < each.end)])

    def beats(rival, one):
        later = (rival.start, rival.number) > (one.start, one.number) and rival.start <= year
        return later and (not rival.many or rival.value == one.value) and (one.end == OPEN or year < end(rival))

    return {one.value for one in said if one.start <= year < end(one) and not any(beats(each, one) for each in said)}


class TwoClocks(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.open()
        self.said, self.corrections, self.moments = [], {}, []

    def open(self):
        self.store = MemoryStore(Settings(storage_path=Path(self.folder.name)), embedder=FakeEmbedder(width=8))
        self.store.wait_for_embedder()

    def teardown(self):
        self.store.close()
        self.folder.cleanup()

    def known(self, count):
        heard = [one for one in self.said if one.number < count]
        wrong = {number for one in heard for number in self.corrections.get(one.number, ())}
        return [one for one in heard if one.number not in wrong]

    def save(self, value, start, end, **fields):
        period = {"valid_from": f"{start}-03-01", "valid_to": None if end == OPEN else f"{end}-03-01"}
        source = str(len(self.moments))
        saved = self.store.save_fact(SaveFact(key="k", value=value, source=source, **period, **fields))
        if saved.created:
            with self.store._reader.view() as timeline:
                memory = timeline.db.value("SELECT id FROM memories WHERE source = ?", [source])
            self.said.append(Said(len(self.moments), memory, value, start, end, fields["many"]))
        self.moments.append(to_datetime(self.store._reader.clock.now()))

    @rule(
        value=st.sampled_from(["red", "green", "blue"]),
        start=st.sampled_from(YEARS),
        length=st.sampled_from([None, None, 1, 2, 5]),
        many=st.sampled_from([False, False, True]),
    )
    def state(self, value, start, length, many):
        before = self.known(len(self.moments))
        end = start + length if length else OPEN
        self.save(value, start, end, many=many)
        # Dropping a repeat must make no difference to what holds.
        as_if_kept = [*before, Said(len(self.moments), "", value, start, end, many)]
        assert all(holding(self.known(len(self.moments)), year) == holding(as_if_kept, year) for year in YEARS)

    @precondition(lambda self: self.said)
    @rule(data=st.data())
    def correct(self, data):
        one = data.draw(st.sampled_from(self.said))
        known = self.known(len(self.moments))
        alone = one in known and [each.value for each in known].count(one.value) == 1
        if alone and one.end == OPEN and holding(known, one.start) == {one.value}:
            self.corrections[len(self.moments)] = [one.number]
            self.save(f"mended{len(self.moments)}", one.start, OPEN, many=one.many, correction=True)

    @precondition(lambda self: self.said)
    @rule(data=st.data())
    def delete(self, data):
        one = data.draw(st.sampled_from(self.said))
        self.store.delete(one.memory)
        self.said.remove(one)
        for wrong in self.corrections.values():
            if one.number in wrong:
                wrong += self.corrections.get(one.number, [])

    @rule()
    def restart(self):
        self.store.close()
        self.open()

    @precondition(lambda self: self.moments)
    @rule(data=st.data())
    def look_back(self, data):
        at = data.draw(st.integers(0, len(self.moments) - 1))
        self.compare(self.known(at + 1), self.moments[at])

    @invariant()
    def the_present_agrees(self):
        self.compare(self.known(len(self.moments)), None)

    def compare(self, said, known_at):
        history = self.store.fact_history(FactHistory(key="k", known_at=known_at)).facts
        for year in YEARS:
            expected, times = holding(said, year), FindFacts(as_of=f"{year}-07-01", known_at=known_at)
            assert sorted(fact.value for fact in self.store.facts(times).facts) == sorted(expected)
            covering = [
                f for f in history if f.valid_from <= times.as_of and (not f.valid_to or times.as_of < f.valid_to)
            ]
            assert {fact.value for fact in covering} == expected
            recalled = self.store.recall(Recall(query="k", top_k=50, as_of=times.as_of, known_at=known_at))
            assert {hit.content.split()[-1] for hit in recalled.memories} == expected


TestTwoClocks = pytest.mark.slow(TwoClocks.TestCase)
TestTwoClocks.settings = settings(max_examples=40, stateful_step_count=15)


@st.composite
def histories(draw):
    """Mostly open single values, as real slots are, with some that end, are one of many, or are cut by a link."""
    found, cuts, random = [], {}, Random(draw(st.integers()))
    rare, many = random.choice([0, 0.03, 0.2]), random.choice([0, 0, 0.1, 1])
    for number in range(random.randrange(1, 70)):
        start = random.randrange(100)
        end = start + random.randrange(1, 15) if random.random() < rare else FOREVER
        said = {"value": random.choice("abcd"), "many": random.random() < many, "valid_from": start, "valid_to": end}
        numbered = {"key": number, "id": f"fact_{number}", "memory": number, "recorded_at": number}
        found.append(Claim(**dict.fromkeys(Claim._fields) | said | numbered))
        if random.random() < rare:
            cuts[f"fact_{number}"] = start + random.randrange(-1, 10)
    return found, cuts


@given(histories())
def test_the_claims_around_one_give_the_same_answers_as_its_whole_slot(history):
    (*known, new), cuts = history

    def answers():
        slot, effect = Slot(known, cuts), Slot(known, cuts).effect_of(new)
        found = [(slot.periods_of(claim), slot.shares(claim)) for claim in known]
        return effect, [[vars(period) for period in runs + shares] for runs, shares in found]

    with mock.patch.object(periods, "_REACHES", ()):
        whole = answers()
    assert answers() == whole
