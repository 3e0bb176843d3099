"""The knapsack gives clingo's very answer, ties included. IFONLY_SEEDS=2000 runs more problems."""

from random import Random

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, SplineTransformer

import ifonly
from tests.knapsack.routes import assert_same_answers
from tests.reference.problems import TARGET, load, random_problem, random_row, seeds

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
QUESTIONS = [{}, {}, {"max_size": 1}, {"max_size": 2}, {"find": "s"}, {"responsibility": True}]


@pytest.mark.parametrize("seed", seeds(14))
def test_random_policies(seed):
    problem, random = random_problem(20_007 + seed, "logistic"), Random(seed)
    print(problem)
    records = [problem.old, *(random_row(random, problem.policy) for _ in range(5))]
    explainer = ifonly.Explainer(problem.model, load(problem.policy), target=TARGET)

    for minimize in ("size", "distance"):
        rows = problem.policy.to_frame(records)
        assert_same_answers(explainer, rows, minimize=minimize, **random.choice(QUESTIONS))


def scorecard(data, labels):
    model = LogisticRegression().fit(data, labels)
    model.coef_ = np.sign(model.coef_) * (1 + np.arange(data.shape[1]) % 2)
    model.intercept_ = 0.5 - np.rint([np.quantile(data @ model.coef_[0], 0.97)])
    return model


MODELS = {
    "line": lambda data, labels: LogisticRegression().fit(data, labels),
    "scorecard": scorecard,
    "log": lambda *given: make_pipeline(FunctionTransformer(np.log1p), LogisticRegression()).fit(
        *given
    ),
    "spline": lambda *given: make_pipeline(SplineTransformer(), LogisticRegression()).fit(*given),
    "bayes": lambda data, labels: GaussianNB().fit(data, labels),
}
LIMITS = ["cost: 1"] * 4 + ["cost: 1.7", "change: increase", "max_decrease: 2"]
RULES = [
    "budget: delta(a) + delta(b) <= 25",
    "apart: abs(a - b) >= 20 or not changed(a)",
    "dear: {avoid: changed(c) or d > 3}",
    "follows: {if: changed(e), set: {f: 'min(old(f) + 1, 5)'}}",
    "both: changed(b) => changed(d)",
]


def wider_problem(seed, folder):
    """More features, finer grids and larger answers than a brute force could go through."""
    numbers, random = np.random.default_rng(seed), Random(seed)
    tops = dict(zip("abcdefg", [135, 130, 20, 5, 5, 5, 1], strict=True))
    data = pd.DataFrame({name: numbers.integers(0, top + 1, 400) for name, top in tops.items()})
    scores = data / list(tops.values()) @ numbers.choice([-1, 1, 1.2], len(tops))
    features = (
        f"  {name}: {{min: 0, max: {top}, {random.choice(LIMITS)}}}\n" for name, top in tops.items()
    )
    rules = ", ".join(f"{each}" for each in random.sample(RULES, random.randint(0, 3)))
    (folder / "policy.yaml").write_text(f"features:\n{''.join(features)}rules: {{{rules}}}")
    rows = data.loc[scores.sort_values().index[[60, 200]]] + np.eye(2, len(tops)) * 0.3
    return data, scores, ifonly.load_policy(folder / "policy.yaml"), rows


@pytest.mark.parametrize("seed", seeds(5))
def test_wider_problems_need_no_fallback(seed, tmp_path):
    data, scores, policy, rows = wider_problem(seed, tmp_path)
    model = list(MODELS.values())[seed % len(MODELS)](data, scores > scores.quantile(0.9))
    explainer = ifonly.Explainer(model, policy, target=True)

    for options in ({}, {"minimize": "distance"}, {"minimize": "distance", "max_size": 2}):
        assert assert_same_answers(explainer, rows, **options)[1] == 0


def test_several_labels_and_ranges(tmp_path):
    data, scores, policy, rows = wider_problem(3, tmp_path)
    grades = LinearDiscriminantAnalysis().fit(data, pd.qcut(scores, 4, labels=False))
    exact = LinearRegression().fit(data, scores)
    narrow = ifonly.Range(scores.quantile(0.8), scores.quantile(0.801))

    for model, target in [(grades, None), (grades, 2), (grades, [0, 3]), (exact, narrow)]:
        results, _ = assert_same_answers(ifonly.Explainer(model, policy, target=target), rows)
        assert any(each.status == "optimal" for each in results)
