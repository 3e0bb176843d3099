import pickle

import numpy as np
import pytest

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec
from ifonly.ir.features import Column

POLICY = """
    features:
      senior:  {type: boolean, change: derived}
      age:     {type: number, step: 1, change: derived}
      years:   {min: 0, max: 9}
      share:   {formula: years / age}
      wed:     {type: boolean, change: derived}
      spouse:  {type: boolean, change: derived}
      partner: {type: boolean}
    rules:
      seniors: {if: age >= 60, set: {senior: true}}
      time: {set: {age: old(age) + delta(years)}}
      wedding: {if: spouse or partner, set: {wed: true}}
      spouses: {if: wed, set: {spouse: true}}
"""
ROW = {"senior": 0, "age": 58, "years": 1, "wed": 0, "spouse": 0, "partner": 0}


@pytest.fixture
def policy(policy_of):
    return policy_of(POLICY)


def codes(policy, **changes):
    return Codec(policy).read(ROW | changes).codes


def test_consequences_follow_through_chains_and_formulas(policy):
    evaluator, old = pickle.loads(pickle.dumps(Evaluator(policy))), codes(policy)

    new = evaluator.follow(old, codes(policy, years=3), {"years"})

    np.testing.assert_array_equal(new, codes(policy, years=3, age=60, senior=1))
    causes = evaluator.causes(old[0], new[0], {"years"})
    assert causes == {"age": "time", "share": "formula(share)", "senior": "seniors"}
    assert next(iter(causes)) == "age"


def test_each_row_may_have_its_own_actions(policy):
    evaluator, old = Evaluator(policy), codes(policy)
    acted = np.vstack([codes(policy, years=2), codes(policy, partner=1)])
    actions = acted != old
    actions[:, policy.positions["share"]] = False

    new = evaluator.follow(old, acted, actions)

    expected = [codes(policy, years=2, age=59), codes(policy, partner=1, wed=1, spouse=1)]
    np.testing.assert_array_equal(new, np.vstack(expected))
    assert evaluator.justified(old, new, actions).all()
    assert not evaluator.justified(old, new, actions[::-1]).any()


def test_a_value_is_taken_back_when_its_rule_stops_applying(policy):
    old = codes(policy, age=60)

    new = Evaluator(policy).follow(old, codes(policy, age=60, years=0), {"years"})

    np.testing.assert_array_equal(new, codes(policy, age=59, years=0))


def test_a_cycle_cannot_start_itself(policy):
    married = ROW | {"wed": 1, "spouse": 1}

    assert sorted(policy.broken_rules(ROW, married)) == ["change(spouse)", "change(wed)"]
    assert policy.broken_rules(ROW, married | {"partner": 1}) == []
    assert Evaluator(policy).admissible(codes(policy), codes(policy, **married), {"change(wed)"})


def test_a_waived_rule_justifies_only_its_own_value(policy):
    old, new = codes(policy), codes(policy, years=2, age=30)

    assert Evaluator(policy).causes(old[0], new[0], {"years"}) is None


def test_a_fixed_category_cannot_move_between_two_unlisted_values(policy_of):
    policy = policy_of("{others: never, features: {a: {type: boolean}}}")
    policy = policy.for_model([Column("a"), Column("job")])
    row = {"a": True, "job": "cook"}

    assert policy.broken_rules(row, row | {"job": "nurse"}) == ["change(job)"]
    assert policy.broken_rules(row, row | {"job": "Cook "}) == []
