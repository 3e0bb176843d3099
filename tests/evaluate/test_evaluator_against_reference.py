"""The evaluator, reading YAML and rows as users give them, beside the plain-Python reference."""

from itertools import combinations
from random import Random

import numpy as np
import pytest

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec
from tests.reference import meaning
from tests.reference.brute_force import every_record
from tests.reference.problems import load, random_policy, random_row, seeds
from tests.reference.random_features import random_record

SEEDS = seeds(60)
OFF_GRID = 15


class Case:
    """A row, and records that it might become: some on the grid and some off it."""

    def __init__(self, seed):
        random = Random(seed)
        self.policy = policy = random_policy(random)
        self.old = old = random_row(random, policy)
        reachable = every_record(policy, old, within_limits=True)
        self.records = random.sample(reachable, min(len(reachable), 30))
        for _ in range(OFF_GRID):
            other = random_record(random, policy, untidy=True)
            mixed = {name: random.choice([old, old, other])[name] for name in old}
            self.records.append(meaning.with_formulas(policy, old, mixed))
        self.loaded = load(policy)
        self.codec, self.evaluator = Codec(self.loaded), Evaluator(self.loaded)
        self.old_codes, self.codes = self.read([old]), self.read(self.records)

    def read(self, records):
        rows = self.codec.read(self.policy.to_frame(records))
        assert rows.problems == [None] * len(records)
        return rows.codes

    def expected_broken(self, old, new):
        """With the derived features that no actions justify, as one flag."""
        moved = meaning.changed(old, new)
        free = {name for name in moved if self.policy[name].change != "derived"}
        actions = {name for name in free if not self.policy[name].formula}
        stray = moved - free - set(meaning.causes(self.policy, old, new, actions))
        return meaning.broken(self.policy, old, new), {f"change({name})" for name in stray}


@pytest.fixture(scope="module", params=SEEDS)
def case(request):
    return Case(request.param)


@pytest.fixture(autouse=True)
def show_policy(case):
    print(case.policy.to_yaml(), case.policy.to_cells(case.old))


def named(masks, row):
    return {name for name, mask in masks.items() if mask[row]}


def test_the_same_rules_and_limits_are_broken(case):
    shifted = case.records[1:] + case.records[:1]
    moved_on = [
        meaning.with_formulas(case.policy, *pair)
        for pair in zip(shifted, case.records, strict=True)
    ]
    for olds, old_codes, news, codes in [
        ([case.old] * len(case.records), case.old_codes, case.records, case.codes),
        (shifted, case.read(shifted), moved_on, case.read(moved_on)),
    ]:
        broken = case.evaluator.broken(old_codes, codes)
        admissible = case.evaluator.admissible(old_codes, codes)
        for row, (old, new) in enumerate(zip(olds, news, strict=True)):
            expected, stray = case.expected_broken(old, new)
            found = named(broken, row)
            assert found - stray == expected, (old, new)
            assert bool(found & stray) == bool(stray), (old, new)
            assert admissible[row] == (not expected and not stray)


def test_a_row_is_judged_alike_alone_and_in_a_batch(case):
    together = case.evaluator.broken(case.old_codes, case.codes)
    for row in range(0, len(case.codes), 4):
        alone = case.evaluator.broken(case.old_codes, case.codes[row : row + 1])
        assert named(alone, 0) == named(together, row)


def test_breaks_and_penalties_agree(case):
    breaks = case.evaluator.breaks(case.codes)
    penalties = case.evaluator.penalty(case.old_codes, case.codes)
    for row, record in enumerate(case.records):
        assert named(breaks, row) == meaning.breaks(case.policy, record), record
        assert penalties[row] == float(meaning.penalty(case.policy, case.old, record)), record


def test_formulas_are_recomputed_exactly(case):
    stale = case.codes.copy()
    stale[:, [case.loaded.positions[each.name] for each in case.policy.formulas]] = 12345

    np.testing.assert_array_equal(case.evaluator.recompute(case.old_codes, stale), case.codes)


def test_the_same_changes_are_justified(case):
    for record, codes in list(zip(case.records, case.codes, strict=True))[::2]:
        moved = sorted(meaning.changed(case.old, record))
        for following in (each for size in range(4) for each in combinations(moved, size)):
            actions = set(moved) - set(following)
            expected = meaning.causes(case.policy, case.old, record, actions)

            found = case.evaluator.causes(case.old_codes[0], codes, actions)

            assert (found is not None) == (set(expected) == set(following)), (record, actions)
            assert all(rule in expected[name] for name, rule in (found or {}).items())


def test_frames_spell_records_as_the_reference_does(case):
    rows = case.codec.read(case.policy.to_cells(case.old))
    on_grid = range(len(case.records) - OFF_GRID)

    frame = case.codec.frame(rows, np.zeros(len(on_grid), int), case.codes[on_grid])

    expected = case.policy.to_frame([case.records[row] for row in on_grid])
    for name in expected:
        if case.old.get(name, 0) is not None:  # an empty cell shows no spelling to follow
            assert frame[name].fillna(-1).tolist() == expected[name].fillna(-1).tolist(), name
