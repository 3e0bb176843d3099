"""The sweep gives clingo's very answer, ties included. IFONLY_SEEDS=2000 runs more problems."""

from random import Random

import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier, XGBRegressor

import ifonly
from ifonly.search.sweep import branching, rounds
from ifonly.search.sweep.masks import BATCH
from tests.reference.problems import TARGET, load, random_problem, random_row, seeds
from tests.sweep import lending
from tests.sweep.routes import assert_same_answers, by_sweep, is_swept

ORDERS = ("size", "distance")


@pytest.mark.parametrize("seed", seeds(45))
def test_random_policies(seed):
    random = Random(seed)
    while True:
        problem = random_problem(random.getrandbits(30), ["tree", "forest", "pipeline"][seed % 3])
        explainer = ifonly.Explainer(problem.model, load(problem.policy), target=TARGET)
        if is_swept(explainer):
            break
    print(problem)
    records = [problem.old, *(random_row(random, problem.policy) for _ in range(7))]

    for minimize in ORDERS:
        options = {"minimize": minimize, "max_size": random.choice([None, None, None, 0, 1, 2])}
        assert_same_answers(explainer, problem.policy.to_frame(records), **options)


BOOSTED = {"n_estimators": 12, "max_depth": 3, "n_jobs": 1}
GOALS = {
    "boosted": (XGBClassifier(**BOOSTED), 2, {"target": 1}),
    "threshold": (LGBMClassifier(**BOOSTED, verbose=-1), 2, {"target": 1, "threshold": 0.7}),
    "several words a tree": (RandomForestClassifier(4, random_state=0), 2, {"target": 1}),
    "votes that only the model can settle": (
        RandomForestClassifier(4, max_depth=3, random_state=0),
        2,
        {"target": 1},
    ),
    "one of three labels": (XGBClassifier(**BOOSTED), 3, {"target": 2}),
    "any other label": (RandomForestClassifier(3, max_depth=4, random_state=0), 3, {}),
    "range": (XGBRegressor(**BOOSTED), None, {"target": ifonly.Range(1.0, 1.2)}),
}


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize("policy", lending.POLICIES)
def test_ensembles_and_goals(goal, policy, tmp_path):
    model, labels, aim = GOALS[goal]
    explainer, rows = lending.explainer(model, labels, policy, tmp_path, **aim)

    for minimize in ORDERS:
        results = assert_same_answers(explainer, rows[:8], minimize=minimize)
        assert any(each.best for each in results)


def test_answers_do_not_depend_on_the_batch_or_on_the_schedule(tmp_path, monkeypatch):
    explainer, rows = lending.explainer(XGBClassifier(**BOOSTED), 2, "rules", tmp_path, target=1)
    whole = by_sweep(explainer, rows[: 3 * BATCH], minimize="distance")
    assert sum(each.status != "already" for each in whole) > BATCH

    # Every round is given up at first, dives are cut short, and the stack is taken in slices.
    monkeypatch.setattr(rounds, "_PATIENCE", 2)
    monkeypatch.setattr(branching, "_MOST_BOXES", 3)
    last = by_sweep(explainer, rows[3 * BATCH - 20 : 3 * BATCH], minimize="distance")

    assert [each.counterfactuals for each in last] == [each.counterfactuals for each in whole[-20:]]
