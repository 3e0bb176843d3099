"""Models written for pandas types, methods passed for their estimator, and mistaken targets."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import ifonly

# Each of three groups needs a higher `x`: 3, 6 and 9.
GROUP = np.repeat([0, 1, 2], 100)
X = np.tile(np.arange(10), 30)
ACCEPTED = (3 * (GROUP + 1) <= X).astype(int)
FIRST_OF_EACH = [0, 100, 200]
MONTHS = pd.to_datetime(["2024-01-15", "2024-02-15", "2024-03-15"])


@pytest.fixture
def explainer(tmp_path):
    def make(model, data=None, target=1):
        path = tmp_path / "policy.yaml"
        path.write_text("features:\n  x: {min: 0, max: 9}\n  group: {change: never}\n")
        return ifonly.Explainer(model, ifonly.load_policy(path, data), target)

    return make


def records(groups):
    return pd.DataFrame({"x": X, "group": groups[GROUP]})


def advice(explainer, frame):
    results = explainer.explain_batch(frame)
    json.dumps([each.to_dict() for each in results], allow_nan=False)
    return [results[at].best.actions["x"].new for at in FIRST_OF_EACH]


@pytest.mark.parametrize("groups", [[30, 10, 20], ["c", "a", "b"]])
def test_a_wrapped_booster_is_given_the_categoricals_of_the_data(explainer, groups):
    lightgbm = pytest.importorskip("lightgbm")
    data = records(pd.Categorical(groups))
    booster = lightgbm.LGBMClassifier(n_estimators=30, min_child_samples=2, verbose=-1, n_jobs=1)
    booster.fit(data, ACCEPTED)
    calibrated = CalibratedClassifierCV(FrozenEstimator(booster)).fit(data, ACCEPTED)
    for model in (calibrated, lambda rows: booster.predict(rows)):
        assert advice(explainer(model, data), data) == [3, 6, 9]


@pytest.mark.parametrize("groups", [["c", "a", "b"], pd.interval_range(0, 3)])
def test_a_function_sees_the_codes_of_the_data(explainer, groups):
    data = records(pd.Categorical(groups, categories=groups, ordered=True))
    made = explainer(lambda rows: rows.x >= 3 * (rows.group.cat.codes + 1), data, True)
    assert advice(made, data) == [3, 6, 9]


@pytest.mark.parametrize("has_data", [True, False])
@pytest.mark.parametrize(
    "months", [MONTHS, MONTHS.as_unit("ns"), MONTHS.tz_localize("UTC"), MONTHS.to_period("M")]
)
def test_dates_reach_a_model_as_dates(explainer, months, has_data):
    data = records(months)
    month = FunctionTransformer(lambda rows: rows.group.dt.month.to_frame())
    steps = make_column_transformer((month, ["group"]), remainder="passthrough")
    pipeline = make_pipeline(steps, DecisionTreeClassifier()).fit(data, ACCEPTED)
    for model in (pipeline, lambda rows: (rows.x >= 3 * rows.group.dt.month).astype(int)):
        assert advice(explainer(model, data if has_data else None), data) == [3, 6, 9]


@pytest.mark.parametrize("groups", [pd.Categorical(pd.interval_range(0, 3)), MONTHS])
def test_encoded_intervals_and_dates_are_compiled_and_saved_as_text(explainer, groups):
    data = records(groups)
    steps = make_column_transformer((OneHotEncoder(), ["group"]), remainder="passthrough")
    made = explainer(make_pipeline(steps, DecisionTreeClassifier()).fit(data, ACCEPTED), data)
    assert advice(made, data) == [3, 6, 9]
    assert "is compiled" in made.route
    saved = made.explain(data.iloc[0]).to_dict()
    assert saved["counterfactuals"][0]["record"] == {"x": 3, "group": str(groups[0])}


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_a_method_stands_for_its_estimator(explainer, method):
    data = records(np.arange(3))
    pipeline = make_pipeline(StandardScaler(), DecisionTreeClassifier()).fit(data, ACCEPTED)
    made = explainer(getattr(pipeline, method))
    assert advice(made, data) == [3, 6, 9]
    assert "is compiled" in made.route


def test_a_pipeline_with_a_sampler_is_compiled(explainer):
    imblearn = pytest.importorskip("imblearn")
    data = records(np.arange(3))
    steps = StandardScaler(), imblearn.over_sampling.RandomOverSampler(random_state=0)
    pipeline = imblearn.pipeline.make_pipeline(*steps, DecisionTreeClassifier())
    made = explainer(pipeline.fit(data, ACCEPTED))
    assert advice(made, data) == [3, 6, 9]
    assert "is compiled" in made.route


def graded(rows):
    return np.where(rows.x > 5, "good", "bad")


@pytest.mark.parametrize(
    ("model", "target", "code"),
    [
        (lambda rows: rows.x / 9, 1, "range-needed"),
        (lambda rows: rows.x / 9, None, "range-needed"),
        (graded, "Bad", "unknown-label"),
    ],
)
def test_a_target_that_a_function_plainly_lacks_is_refused(explainer, model, target, code):
    with pytest.raises(ifonly.IfonlyError) as caught:
        explainer(model, target=target).explain({"x": 2, "group": 0})
    assert [each.code for each in caught.value.diagnostics] == [code]


def test_a_label_that_never_comes_is_doubted(explainer):
    result = explainer(graded, target="god").explain({"x": 2, "group": 0})
    assert result.status == "impossible"
    assert "`god`: check that the model spells" in result.message


def test_a_function_needs_listed_columns(tmp_path):
    (tmp_path / "policy.yaml").write_text("others: any\n")
    with pytest.raises(ifonly.IfonlyError, match="the policy lists none"):
        ifonly.Explainer(graded, ifonly.load_policy(tmp_path / "policy.yaml", records(MONTHS)))


@pytest.mark.parametrize("kind", ["tree", "pipeline", "lightgbm", "xgboost"])
def test_a_model_that_was_fitted_again_is_not_explained_by_its_old_form(explainer, kind):
    model = {
        "tree": DecisionTreeClassifier,
        "pipeline": lambda: make_pipeline(StandardScaler(), DecisionTreeClassifier()),
        "lightgbm": lambda: pytest.importorskip("lightgbm").LGBMClassifier(verbose=-1, n_jobs=1),
        "xgboost": lambda: pytest.importorskip("xgboost").XGBClassifier(n_jobs=1),
    }[kind]()
    data = records(np.arange(3))
    made = explainer(model.fit(data, X > 7))
    assert made.explain(data.iloc[0]).best.actions["x"].new == 8

    model.fit(data, X > 3)

    with pytest.raises(ifonly.IfonlyError, match="model-changed"):
        made.explain(data.iloc[0])
    assert explainer(model).explain(data.iloc[0]).best.actions["x"].new == 4


def test_a_row_may_be_a_named_tuple_or_stand_alone_among_many(explainer):
    made, data = explainer(graded, target="good"), records(np.arange(3))
    results = [made.explain(next(data.itertuples()))]
    results += [*made.explain_many(data.iloc[0]), *made.explain_many({"x": 0, "group": 0})]
    assert [each.best.actions["x"].new for each in results] == [6, 6, 6]


def test_a_mistake_in_a_persons_rule_shows_no_stray_place(explainer):
    with pytest.raises(ifonly.PolicyError) as caught:
        explainer(graded).explain({"x": 0, "group": 0}, rules=["x <"])
    assert str(caught.value).splitlines()[1:3] == ["  | x <", "  |   ^"]
