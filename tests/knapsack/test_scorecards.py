"""A scorecard of whole points, whose cut-off many records land on, beside every record."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import ifonly
from tests.knapsack.routes import assert_same_answers

POLICY = "features: {a: {min: 0, max: 140}, b: {min: 0, max: 5}, c: {min: 0, max: 5}}"


@pytest.mark.parametrize("target", [0, 1])
@pytest.mark.parametrize("start", [70, 70.1, 70.5])
def test_a_tie_falls_as_it_does_in_the_model(start, target, tmp_path):
    grids = {"a": [start, *range(141)], "b": range(6), "c": range(6)}
    every = pd.DataFrame(product(*grids.values()), columns=list(grids))
    model = LogisticRegression().fit(every[:2], [0, 1])
    model.coef_, model.intercept_ = np.array([[10.0, 20, -30]]), np.array([-500.0 - 400 * target])
    row = pd.Series({"a": start, "b": 2, "c": 3})
    good = every[model.predict(every) == target]
    (tmp_path / "policy.yaml").write_text(POLICY)
    explainer = ifonly.Explainer(model, ifonly.load_policy(tmp_path / "policy.yaml"), target)

    (result,), fallbacks = assert_same_answers(explainer, row, minimize="distance")

    assert result.best.distance == pytest.approx((abs(good - row) @ [1 / 140, 0.2, 0.2]).min())
    assert fallbacks == 0 or start != 70
