"""A lender's model: a random forest, trained on import on seeded synthetic applications.

Run this file to write applicants.csv again.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

EDUCATION = ["school", "bachelor", "master"]
NO_CREDIT_FILE = -9


def synthetic_applications(count, seed):
    """Applications that obey policy.yaml, with the decisions of an imaginary credit officer."""
    random = np.random.RandomState(seed)
    sex = random.choice(["F", "M"], count)
    education = random.choice(3, count, p=[0.45, 0.4, 0.15])
    age = 20 + 2 * education + random.gamma(2.5, 6, count).clip(0, 45).astype(int)
    years_in_job = np.minimum(random.gamma(1.6, 3, count).astype(int), age - 18)
    # The pay gap gives `ifonly audit --by sex` something to find. The model never sees `sex`.
    pay = random.lognormal(10.55 + 0.18 * education + 0.12 * (sex == "M"), 0.3)
    income = (pay / 500).round().clip(30, 300).astype(int) * 500
    debt = random.gamma(1.5, 60, count).round().clip(0, 400).astype(int) * 100
    amount = random.gamma(3, 10, count).round().clip(2, 100).astype(int) * 500
    housing = random.choice(["rent", "own", "family"], count, p=[0.55, 0.35, 0.1])
    guarantor = (random.rand(count) < 0.15) & (amount <= 15_000)
    credit_score = random.normal(670, 75, count).clip(300, 850).astype(int)
    has_file = random.rand(count) > 0.05
    # Whole hundredths, halves up, as the policy's formula rounds them.
    burden = (200 * (debt + amount) + income) // (2 * income) / 100

    merit = (
        np.where(has_file, (credit_score - 640) / 45, -0.5)
        + 5 * (0.55 - burden).clip(-0.5, 0.2)
        + np.where(years_in_job >= 3, 0.8, -1.2)
        + 0.8 * guarantor
        + 0.4 * (housing == "own")
        + 0.2 * education
        + random.normal(-0.5, 0.5, count)
    )
    return pd.DataFrame(
        {
            "application": [f"A-{101 + number}" for number in range(count)],
            "sex": sex,
            "age": age,
            "education": np.array(EDUCATION)[education],
            "years_in_job": years_in_job,
            "income": income,
            "debt": debt,
            "amount": amount,
            "burden": burden,
            "housing": housing,
            "guarantor": guarantor,
            "credit_score": np.where(has_file, credit_score, NO_CREDIT_FILE),
            "decision": np.where(merit > 0, "approved", "refused"),
        }
    )


def train():
    history = synthetic_applications(3000, seed=0)
    columns = ColumnTransformer(
        [
            ("education", OrdinalEncoder(categories=[EDUCATION]), ["education"]),
            ("housing", OneHotEncoder(), ["housing"]),
        ],
        remainder="passthrough",
    )
    forest = RandomForestClassifier(n_estimators=40, max_depth=5, max_features=0.5, random_state=0)
    inputs = history.drop(columns=["application", "sex", "decision"])
    return make_pipeline(columns, forest).fit(inputs, history["decision"])


model = train()

if __name__ == "__main__":
    applicants = synthetic_applications(200, seed=22).drop(columns="decision")
    applicants.to_csv(Path(__file__).with_name("applicants.csv"), index=False, lineterminator="\n")
