"""What happens between the sweep and clingo: judging, and taking over."""

from dataclasses import replace
from fractions import Fraction
from random import Random

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import ifonly
from ifonly.evaluate.batch import differs
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec
from ifonly.search.judge import Judge
from ifonly.search.questions import Candidate
from ifonly.search.sweep import rounds
from ifonly.search.sweep.route import SweepRoute
from tests.reference.problems import load, random_policy, random_row, seeds
from tests.sweep import lending
from tests.sweep.routes import by_clingo, by_sweep


@pytest.fixture(scope="module")
def lender(tmp_path_factory):
    model = XGBClassifier(n_estimators=12, max_depth=3, n_jobs=1)
    explainer, rows = lending.explainer(model, 2, "rules", tmp_path_factory.mktemp("l"), target=1)
    return explainer, rows[:16]


def answers(results):
    return [(each.status, each.to_dict()["counterfactuals"]) for each in results]


def test_the_judge_agrees_with_the_evaluator():
    verdicts = []
    for seed in seeds(40):
        random = Random(seed)
        drawn = random_policy(random)
        policy = load(drawn)
        judge, evaluator, features = Judge(policy), Evaluator(policy), policy.features
        rows = Codec(policy).read(drawn.to_frame([random_row(random, drawn) for _ in range(12)]))
        for old, other in zip(rows.codes, rows.codes[::-1], strict=True):
            moved = np.array([each.is_actionable and random.random() < 0.3 for each in features])
            (new,) = evaluator.follow(old, np.where(moved, other, old)[None], moved)
            acts = moved & differs(old, new)
            candidate = Candidate(new, tuple(np.flatnonzero(acts).tolist()), Fraction(0), 0)
            expected = (evaluator.admissible(old, new) & evaluator.justified(old, new, acts))[0]

            assert judge.admits(old, candidate) == expected, (drawn.to_yaml(), old, new)
            verdicts.append(expected)
    assert 0.1 < np.mean(verdicts) < 0.9


def test_a_proposal_that_the_program_rejects_is_not_used(lender, monkeypatch):
    explainer, rows = lender
    propose = SweepRoute.propose

    def without_actions(*arguments):
        return [
            each._replace(candidate=each.candidate and replace(each.candidate, actions=()))
            for each in propose(*arguments)
        ]

    expected = by_sweep(explainer, rows)
    monkeypatch.setattr(SweepRoute, "propose", without_actions)

    assert answers(explainer.explain_batch(rows, blocked_by=False)) == answers(expected)


@pytest.mark.parametrize("minimize", ["size", "distance"])
@pytest.mark.parametrize("steps", [1, 4, 9])
def test_clingo_finishes_from_wherever_the_sweep_stops(lender, monkeypatch, minimize, steps):
    explainer, rows = lender
    expected = by_sweep(explainer, rows, minimize=minimize)
    charge, propose, proposals = rounds.Rounds.charge, SweepRoute.propose, []

    def charge_by_the_step(self, boxes, seconds, goes_on):
        charge(self, np.sign(boxes), np.sign(boxes).sum(), goes_on)

    def briefly(self, originals, confirm, order, max_size, seconds):
        proposals.extend(propose(self, originals, confirm, order, max_size, steps))
        return proposals

    monkeypatch.setattr(rounds.Rounds, "charge", charge_by_the_step)
    monkeypatch.setattr(SweepRoute, "propose", briefly)
    results = explainer.explain_batch(rows, minimize=minimize, blocked_by=False, time_limit=None)

    assert not all(each.is_proved for each in proposals)
    assert answers(results) == answers(expected)


def test_rules_that_contradict_each_other_are_left_to_clingo(lender, monkeypatch):
    explainer, rows = lender
    monkeypatch.setattr(rounds, "_MOST_BLAMED", 20)
    circle = ["delta(debt) > 400 * delta(years)", "delta(debt) < 400 * delta(years)"]

    with pytest.raises(AssertionError, match="fell back"):
        by_sweep(explainer, rows, rules=circle)
    results = explainer.explain_batch(
        rows.dropna()[:3], rules=circle, blocked_by=False, time_limit=None
    )

    assert {each.status for each in results} - {"already"} == {"impossible"}


def test_a_free_feature_on_a_fine_grid_moves_no_further_than_with_clingo(tmp_path):
    frame = pd.DataFrame({"x": range(0, 5000, 7)})
    model = DecisionTreeClassifier().fit(frame, (frame["x"] // 1000 % 2))
    (tmp_path / "free.yaml").write_text("features: {x: {min: 0, max: 5000, cost: 0}}")
    explainer = ifonly.Explainer(model, ifonly.load_policy(tmp_path / "free.yaml"), target=1)

    results = explainer.explain_batch(frame[::60], blocked_by=False)

    assert answers(results) == answers(by_clingo(explainer, frame[::60]))


@pytest.mark.parametrize(
    ("model", "aim"),
    [
        (XGBClassifier(n_estimators=3, gamma=1e9, base_score=0.2), {}),  # no tree has a split
        (XGBClassifier(n_estimators=3), {"threshold": 1.0}),
        (DecisionTreeClassifier(max_depth=1), {"threshold": 0.999}),
    ],
)
def test_a_target_that_no_leaf_reaches_is_impossible(model, aim, tmp_path):
    explainer, rows = lending.explainer(model, 2, "rules", tmp_path, target=1, **aim)

    results = explainer.explain_batch(rows[:3], blocked_by=False)

    assert [each.status for each in results] == ["impossible"] * 3
