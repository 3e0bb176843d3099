"""Targets, and calling plain functions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier

from ifonly.ir.diagnostics import ModelError, OptionError
from ifonly.models.forms import Prediction
from ifonly.models.importing import import_model
from ifonly.models.targets import Range, check_target, targets_for
from tests.models.checking import loan_policy

ROWS = pd.DataFrame({"debt": [-3.0, 0.0, 3.0]})


def model_of(labels, estimator=LogisticRegression):
    return import_model(estimator().fit(ROWS, labels), loan_policy())


@pytest.mark.parametrize(
    ("labels", "typed", "meant"),
    [
        ([0, 1, 2], "1", 1),
        ([0.0, 1.0, 1.0], "1", 1.0),
        ([False, True, True], "true", True),
        (["0", "1", "1"], 1, "1"),
    ],
)
def test_a_label_may_be_typed_as_text(labels, typed, meant):
    assert check_target(model_of(labels), typed).labels == (meant,)
    function = import_model(lambda rows: labels, loan_policy())
    reached = check_target(function, typed).reached(function.predict(ROWS))
    assert reached.tolist() == [label == meant for label in labels]


def test_the_default_target_is_any_label_but_the_rows_own():
    model = model_of(["a", "b", "c"])
    prediction = model.predict(ROWS)
    first, second, _ = targets_for(model, None, None, prediction)
    assert (first.labels, second.labels) == (("b", "c"), ("a", "c"))
    np.testing.assert_allclose(first.scores(prediction), 1 - prediction.probabilities[:, 0])


def test_a_record_without_a_label_reaches_no_target():
    function = import_model(lambda rows: ["a", None, "b"], loan_policy())
    prediction = function.predict(ROWS)
    target = targets_for(function, None, None, prediction)[0]
    assert target.reached(prediction).tolist() == [False, False, True]


def test_a_threshold_replaces_the_label_and_includes_its_end():
    prediction = Prediction(np.array([0, 0, 1]), np.array([[0.8, 0.2], [0.7, 0.3], [0.1, 0.9]]))
    target = check_target(model_of([0, 1, 1]), 1, 0.3)
    assert target.reached(prediction).tolist() == [False, True, True]


def test_a_range_includes_its_ends():
    target = check_target(model_of([1, 2, 3], LinearRegression), Range(1, 2))
    assert target.reached(Prediction(np.array([0.9, 1, 2, 2.1]))).tolist() == [
        False,
        True,
        True,
        False,
    ]
    assert (str(target), str(Range(high=0.5))) == ("at least 1 and at most 2", "at most 0.5")


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (
            lambda: check_target(model_of(["approved", "no", "no"]), "aproved"),
            "did you mean `approved`",
        ),
        (lambda: check_target(model_of([0, 1, 1]), []), "lists no label"),
        (lambda: check_target(model_of([0, 1, 1]), Range(0, 1)), "predicts labels"),
        (lambda: check_target(model_of([0, 1, 1]), 1, 70), "not a probability"),
        (lambda: check_target(model_of([0, 1, 1], RidgeClassifier), 1, 0.7), "no probabilities"),
        (lambda: check_target(model_of([0, 1, 1], LinearRegression), None), "range-needed"),
        (lambda: Range(2, 1), "bad-range"),
    ],
)
def test_a_target_that_makes_no_sense_is_refused(attempt, message):
    with pytest.raises(OptionError, match=message):
        attempt()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (lambda rows: rows["absent"], "raised KeyError: 'absent'"),
        (lambda rows: "yes", r"shape \(\), not \(3,\)"),
        (lambda rows: np.ones((len(rows), 2)), r"shape \(3, 2\)"),
        (LogisticRegression(), "not fitted"),
        (LogisticRegression, "is a class"),
        (RandomForestClassifier(2).fit(ROWS, np.eye(3)), "predicts 3 things"),
        ({"weights": 1}, "not a model"),
    ],
)
def test_a_model_that_cannot_predict_gets_a_clear_error(source, message):
    with pytest.raises(ModelError, match=message):
        import_model(source, loan_policy()).predict(ROWS)


def test_a_function_cannot_change_the_records_it_is_given():
    def careless(rows):
        rows["debt"] = 0
        return rows["debt"]

    import_model(careless, loan_policy()).predict(ROWS)
    assert ROWS["debt"].tolist() == [-3, 0, 3]


def test_a_forest_is_called_once_for_labels_and_probabilities(monkeypatch):
    model = model_of([0, 1, 1], RandomForestClassifier)
    calls = []
    validate = RandomForestClassifier._validate_X_predict
    monkeypatch.setattr(
        RandomForestClassifier,
        "_validate_X_predict",
        lambda *both: calls.append(1) or validate(*both),
    )
    assert model.predict(ROWS).probabilities.shape == (3, 2)
    assert len(calls) == 1
