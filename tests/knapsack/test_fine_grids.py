"""Money in cents, up to ten million: a grid of a billion steps, which nothing may go through."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    KBinsDiscretizer,
    MinMaxScaler,
    PowerTransformer,
    SplineTransformer,
    StandardScaler,
)
from xgboost import XGBClassifier

import ifonly
from ifonly.evaluate.records import Codec
from ifonly.lower.inputs import run_starts
from ifonly.lower.layout import Layout
from tests.knapsack.routes import assert_same_answers

pytestmark = pytest.mark.filterwarnings("ignore")
CENTS = "features: {pay: {min: 0, max: 10000000, step: 0.01}, years: {min: 0, max: 9, cost: 99}}"
ROW = {"pay": 1234.56, "years": 3}


def policy_of(text, folder):
    (folder / "policy.yaml").write_text(text)
    return ifonly.load_policy(folder / "policy.yaml")


def fitted(*steps):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"pay": random.uniform(0, 9e6, 300), "years": random.integers(0, 10, 300)})
    return make_pipeline(*steps).fit(data, (data.pay + 1e5 * data.years > 7e6).astype(int))


def forest():
    return RandomForestClassifier(5, max_depth=4, random_state=0)


def log():
    return FunctionTransformer(np.log1p)


MODELS = {
    "line": lambda: (StandardScaler(), LogisticRegression()),
    "log": lambda: (log(), StandardScaler(), LogisticRegression(C=100)),
    "bins": lambda: (KBinsDiscretizer(8, strategy="uniform"), LogisticRegression()),
    "clipped": lambda: (MinMaxScaler(clip=True), LogisticRegression(C=100)),
    "forest": lambda: (log(), forest()),
    "xgboost": lambda: (XGBClassifier(n_estimators=10),),
    "lightgbm": lambda: (LGBMClassifier(n_estimators=20, verbose=-1),),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("find", ["best", "c"])
def test_the_answer_is_proved_to_the_cent(name, find, tmp_path):
    model = fitted(*MODELS[name]())

    result = ifonly.Explainer(model, policy_of(CENTS, tmp_path), target=1).explain(ROW, find=find)

    assert result.status == "optimal"
    pay = result.best.record["pay"]
    less = np.append(np.linspace(ROW["pay"], pay - 1, 5000), round(pay - 0.01, 2))
    assert not model.predict(pd.DataFrame({"pay": less, "years": 3})).any()


def test_clingo_spells_such_an_index_within_its_32_bits(tmp_path):
    policy = policy_of(CENTS + "\nrules: {cap: pay <= 9000000 + 1000.01 * years}", tmp_path)
    explainer = ifonly.Explainer(fitted(*MODELS["forest"]()), policy, target=1)
    floor = ["pay + years >= 9000100.07"]

    results = [explainer.explain(ROW, find=find, rules=floor) for find in ("best", "c")]

    assert [each.best.record["pay"] for each in results] == [9000097.07] * 2


def test_a_step_of_unknown_shape_makes_a_black_box_at_once(tmp_path):
    model = fitted(SplineTransformer(), LogisticRegression())
    explainer = ifonly.Explainer(model, policy_of(CENTS, tmp_path), target=1)

    assert "black box" in explainer.route and "`pay` has too many values" in explainer.route
    assert explainer.explain(ROW, time_limit=1).status == "feasible"


@pytest.mark.parametrize(
    "steps",
    [
        lambda: (SimpleImputer(missing_values=-9, add_indicator=True), forest()),
        lambda: (log(), XGBClassifier(n_estimators=9)),
        lambda: (XGBClassifier(n_estimators=9, missing=77),),
        lambda: (LGBMClassifier(n_estimators=9, zero_as_missing=True, verbose=-1),),
        lambda: (PowerTransformer(), MinMaxScaler(clip=True), forest()),
        lambda: (KBinsDiscretizer(40, strategy="uniform", encode="onehot-dense"), forest()),
        lambda: (Binarizer(threshold=12), forest()),
    ],
)
def test_bisection_finds_the_cuts_that_trying_every_value_does(steps, tmp_path):
    values = np.append(np.random.default_rng(0).integers(-30_000, 30_000, 400), [-9, 0, 77] * 30)
    labels = np.isin(values, [-9, 0, 77]) | (np.sin(values / 900) > 0.6)
    model = make_pipeline(*steps()).fit(pd.DataFrame({"x": values.astype(float)}), labels * 1)
    explainer = ifonly.Explainer(
        model, policy_of("features: {x: {min: -30001, max: 30000}}", tmp_path), 1
    )
    policy = explainer.policy
    goal = explainer.model.goal(explainer.target, policy)

    layout = Layout(policy, goal, Codec(policy, explainer.model.columns))

    assert layout.splits.features[0].shape
    every = layout.splits.bins(0, np.arange(-30_001.0, 30_001))
    assert layout.starts[0].tolist() == run_starts(every).tolist()


@pytest.mark.parametrize("minimize", ["size", "distance"])
def test_a_log_of_a_ratio_is_proved(minimize, tmp_path):
    text = """features:
      debt: {min: 0, max: 300}
      pay: {min: 0, max: 200, cost: 0.7, max_increase: 30}
      burden: {formula: debt / pay}"""
    every = pd.MultiIndex.from_product([range(301), range(1, 201)], names=["debt", "pay"])
    data = every.to_frame(index=False).eval("burden = debt / pay")
    steps = make_column_transformer((log(), ["burden"]), remainder=StandardScaler())
    model = make_pipeline(steps, LogisticRegression()).fit(data[::31], data[::31].burden < 0.9)
    good = data[model.predict(data) & (data.pay <= 90)]
    size = 1 * (good.debt != 250) + (good.pay != 60)
    distance = abs(good.debt - 250) / 300 + 0.7 * abs(good.pay - 60) / 200

    explainer = ifonly.Explainer(model, policy_of(text, tmp_path), target=True)
    result = explainer.explain({"debt": 250, "pay": 60}, minimize=minimize)

    assert result.status == "optimal"
    least = distance[size == size.min()].min() if minimize == "size" else distance.min()
    assert result.best.distance == pytest.approx(least)


def test_a_sampled_line_gives_clingos_answer(tmp_path):
    policy = policy_of(CENTS.replace("0.01", "1000"), tmp_path)
    explainer = ifonly.Explainer(fitted(*MODELS["line"]()), policy, target=1)

    assert assert_same_answers(explainer, pd.DataFrame([ROW]))[1] == 0
