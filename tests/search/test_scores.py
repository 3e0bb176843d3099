"""Reasons and Resp in cases that were worked out from their definitions."""

from pathlib import Path

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import ifonly

TENNIS = Path(__file__).parents[2] / "examples" / "tennis"


@pytest.mark.parametrize("classifier", ["classifier.yaml", "classifier.lp"])
def test_resp_for_playing_tennis(classifier):
    explainer = ifonly.Explainer(TENNIS / classifier, ifonly.load_policy(TENNIS / "policy.yaml"))
    row = {"outlook": "sunny", "humidity": "normal", "wind": "weak"}

    scores = explainer.explain(row, resp="uniform").resp

    assert scores == pytest.approx({"outlook": 1 / 6, "humidity": 1 / 2, "wind": 1 / 4})


def test_resp_tells_a_rise_from_a_fall_between_two_thresholds(policy_of, rule_model):
    policy = policy_of("features:\n  a: {min: 0, max: 9}\nrules:\n  up: a >= old(a)\n")

    result = ifonly.Explainer(rule_model("a > 7"), policy).explain({"a": 4}, resp="uniform")

    assert result.resp == pytest.approx({"a": 2 / 6})


def test_resp_counts_the_way_back_into_a_range(policy_of):
    tree = DecisionTreeClassifier().fit(pd.DataFrame({"a": [0, 30]}), ["good", "bad"])
    explainer = ifonly.Explainer(tree, policy_of("features:\n  a: {min: 0, max: 9}\n"))

    assert explainer.explain({"a": 20}, resp="uniform").resp == {"a": 1}


def test_the_empirical_draw_tells_apart_values_that_the_policy_does_not_list(policy_of):
    data = pd.DataFrame({"a": [0, 1, 1, 1, 0], "town": ["X", "X", "Y", "Y", "Z"]})
    policy = policy_of("features:\n  a: {min: 0, max: 1}\n  town: {change: never}\n", data)
    explainer = ifonly.Explainer(lambda frame: frame.a > 0, policy)

    scores = [explainer.explain({"a": 0, "town": t}, resp="empirical").resp["a"] for t in "XYZ"]

    assert scores == [0.5, 1, 0]


def test_a_frozen_feature_is_a_reason_and_one_with_no_domain_is_named(policy_of, rule_model):
    policy = policy_of(
        "features:\n"
        "  pay: {min: 0, max: 9}\n"
        "  history: {values: [bad, fine], change: never, reason: R7}\n"
        "  age: {type: number, change: never}\n"
    )
    model = rule_model("history == 'fine' or age > 50")

    result = ifonly.Explainer(model, policy).explain(
        {"pay": 1, "history": "bad", "age": 30}, reasons=True
    )

    assert result.status == "impossible"
    assert result.reasons == [{"feature": "history", "score": 1, "reason": "R7"}]
    assert "`age` could not be scored" in result.message
