"""The published policies say, on their own public data, what their authors say."""

import numpy as np
import pandas as pd
import pytest

import ifonly
from ifonly.evaluate.evaluator import Evaluator
from ifonly.ir.features import Column


@pytest.fixture(scope="module")
def adult(shared):
    return pd.read_csv(shared / "data" / "adult.csv")


@pytest.fixture
def cogs(examples):
    model = ifonly.load_model(str(examples / "published" / "cogs_classifier.yaml"))
    return ifonly.Explainer(model, ifonly.load_policy(examples / "published" / "cogs_adult.yaml"))


@pytest.fixture
def judge(examples):
    """Gives a function from changes of the data's first row to what they break."""

    def load(name, data):
        inputs = data.iloc[:, :-1]
        policy = ifonly.load_policy(examples / "published" / name, data=inputs)
        policy = policy.for_model([Column(column) for column in inputs])
        row = inputs.iloc[0].to_dict()
        return lambda **changes: sorted(policy.broken_rules(row, row | changes))

    return load


def test_adult_breaks_the_rules_of_cogs_in_4667_rows(cogs, adult):
    breaks = Evaluator(cogs.policy).breaks(cogs.codec.read(adult).codes)

    assert {name: rows.sum() for name, rows in breaks.items()} == {
        "spouses-are-married": 257,
        "never-married-are-young": 3517,
        "husbands": 894,
        "wives": 2,
    }
    assert np.any(list(breaks.values()), axis=0).sum() == 4667


def test_the_classifier_of_cogs_is_as_accurate_as_published(cogs, adult):
    labels = cogs.model.predict(adult).labels

    assert (labels == adult["income"]).mean() == pytest.approx(0.844, abs=0.0005)


def test_the_answer_that_cogs_logged_is_the_best(cogs):
    row = {"marital_status": "Never-married", "relationship": "Unmarried", "sex": "Male"}

    result = cogs.explain(row | {"age": 28, "education_num": 7, "capital_gain": 1000})

    assert (result.label, result.status) == ("<=50K", "optimal")
    assert {name: move.new for name, move in result.best.actions.items()} == {"capital_gain": 6850}


def test_age_follows_the_years_under_reachml(judge, shared):
    broken = judge("reachml_german.yaml", pd.read_csv(shared / "data" / "reachml_german.csv"))

    assert broken(YearsAtResidence=6, Age=69, CheckingAcct_geq_0=1) == []
    assert broken(YearsAtResidence=6) == ["time-passes"]
    assert broken(YearsAtResidence=7, Age=70) == ["max_increase(YearsAtResidence)"]
    assert broken(CheckingAcct_exists=0, Male=0) == ["change(CheckingAcct)", "change(Male)"]


def test_study_takes_four_years_under_geco(judge, adult):
    broken = judge("geco_adult.yaml", adult)

    assert broken(education="Masters", education_num=14, age=43, hours_per_week=50) == []
    assert broken(education="Masters", education_num=14, age=42) == ["studying-takes-four-years"]
    assert broken(education="Masters", age=43) == ["education-columns-agree"]
    assert broken(sex="Female", age=38) == ["change(age)", "change(sex)"]


def test_spending_months_trade_off_under_geco(judge, shared):
    data = pd.read_csv(shared / "data" / "geco_credit.csv")
    low, high = (f"MonthsWith{each}SpendingOverLast6Months" for each in ("Low", "High"))
    first = {"AgeGroup": 1, "EducationLevel": 1, low: 2, high: 2}
    data.loc[0, list(first)] = list(first.values())
    broken = judge("geco_credit.yaml", data)

    assert broken(**{low: 3, high: 1}) == []
    assert broken(**{low: 3}) == ["more-low-months-mean-fewer-high"]
    assert broken(EducationLevel=3, AgeGroup=2) == []
    assert broken(EducationLevel=3, AgeGroup=3) == ["studying-takes-time"]
