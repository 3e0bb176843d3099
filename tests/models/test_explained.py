"""Each family, through the solver, against trying every record on the real model."""

import itertools

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

import ifonly
from tests.models.checking import HOMES, JOBS, applicants, outcome, policy_from
from tests.models.test_boosters import CAT, LGBM, XGB
from tests.models.test_sklearn import SMALL, encoded

POLICY = f"""
features:
  age: {{min: 20, max: 80, step: 10}}
  pay: {{change: never}}
  debt: {{min: -2, max: 2, step: 0.5}}
  home: {{values: {HOMES}}}
  job: {{values: {JOBS}, change: never}}
"""
GRID = pd.DataFrame(
    itertools.product(np.arange(20.0, 81, 10), np.arange(-2, 2.1, 0.5), HOMES),
    columns=["age", "debt", "home"],
)


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (DecisionTreeClassifier(max_depth=5, random_state=0), 3),
        (ensemble.RandomForestClassifier(4, random_state=0), 2),
        (ensemble.HistGradientBoostingClassifier(max_iter=8), 3),
        (FixedThresholdClassifier(ensemble.GradientBoostingClassifier(**SMALL), threshold=0.6), 2),
        (XGBClassifier(**XGB), 2),
        (XGBRegressor(**XGB), 0),
        (LGBMClassifier(**LGBM), 2),
        (CatBoostClassifier(**CAT), 2),
        (LogisticRegression(), 3),
        (Ridge(), 0),
        (GaussianNB(), 2),
    ],
    ids=lambda case: type(case).__name__,
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_the_proved_answer_is_the_best_on_the_grid(estimator, classes):
    frame, merit = applicants()
    model = encoded(estimator).fit(frame, outcome(merit, classes))
    target = 1 if classes else ifonly.Range(5, 5.5)
    explainer = ifonly.Explainer(model, policy_from(POLICY), target)
    for number, row in enumerate(GRID.sample(6, random_state=0).to_dict("records")):
        row |= {"pay": frame.pay[number], "job": frame.job[number]}
        records = GRID.assign(pay=row["pay"], job=row["job"])[frame.columns]
        predicted = np.ravel(model.predict(records))
        valid = records[predicted == 1 if classes else (predicted >= 5) & (predicted <= 5.5)]
        moves = np.column_stack(
            [
                abs(valid.age - row["age"]) / 60,
                abs(valid.debt - row["debt"]) / 4,
                valid.home != row["home"],
            ]
        )
        best = min(zip((moves > 0).sum(axis=1), moves.sum(axis=1), strict=True), default=None)

        result = explainer.explain(row).to_dict()

        assert result["status"] == (
            "impossible" if best is None else "optimal" if best[0] else "already"
        )
        if result["status"] == "optimal":
            found = result["counterfactuals"][0]
            assert (found["size"], found["distance"]) == pytest.approx(best, abs=1e-3)


def test_real_cars_reach_each_of_four_classes(shared):
    cars = pd.read_csv(shared / "data" / "car.csv", dtype=str)
    records, grades = cars.iloc[:, :-1], cars.iloc[:, -1]
    model = LGBMClassifier(**LGBM | {"n_estimators": 25, "learning_rate": 0.3})
    predicted = model.fit(records.astype("category"), grades).predict(records.astype("category"))
    policy = policy_from("others: any", records)
    # The data set lists every possible car, so it is also the whole grid.
    changes = (records != records.iloc[0]).sum(axis=1)
    for grade in sorted(set(grades) - {predicted[0]}):
        result = ifonly.Explainer(model, policy, grade).explain(records.iloc[0]).to_dict()
        assert result["status"] == "optimal"
        assert result["counterfactuals"][0]["size"] == changes[predicted == grade].min()
