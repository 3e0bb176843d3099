"""Time the import of each model family, on synthetic records of 14 numbers and 6 categories.

    python benchmarks/model_imports.py

An import includes the fingerprint and one goal. Times are CPU milliseconds, the least of 5 runs.
"""

import os

os.environ["OMP_NUM_THREADS"] = "1"

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from ifonly.models.importing import import_model
from ifonly.models.targets import check_target
from ifonly.policy import load_policy

NUMBERS = [f"number{index}" for index in range(14)]
CATEGORIES = [f"category{index}" for index in range(6)]


def synthetic(count=5000):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(count, len(NUMBERS))).round(3), columns=NUMBERS)
    merit = frame.sum(axis=1) + 3 * random.normal(size=count)
    for name in CATEGORIES:
        frame[name] = random.choice(list("abcdefgh"), count)
        merit += frame[name] < "d"
    return frame, (merit > merit.median()).astype(int)


def piped(estimator):
    steps = make_column_transformer((StandardScaler(), NUMBERS), (OneHotEncoder(), CATEGORIES))
    return make_pipeline(steps, estimator)


def estimators():
    yield "forest, 100 trees of depth 5", RandomForestClassifier(100, max_depth=5)
    yield "the same in a pipeline", piped(RandomForestClassifier(100, max_depth=5))
    yield "XGBoost, 100 trees of depth 4", XGBClassifier(n_estimators=100, max_depth=4)
    yield "XGBoost, 300 trees of depth 6", XGBClassifier(n_estimators=300, max_depth=6)
    yield "LightGBM, 100 trees of 31 leaves", LGBMClassifier(verbose=-1, n_jobs=1)
    yield "histogram boosting, 100 trees of 31 leaves", HistGradientBoostingClassifier()
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    yield "CatBoost, 100 trees of depth 6", CatBoostClassifier(iterations=100, **quiet)
    yield "logistic regression in a pipeline", piped(LogisticRegression())


def milliseconds(action, *operands):
    def once():
        start = time.process_time()
        action(*operands)
        return (time.process_time() - start) * 1000

    return min(once() for _ in range(5))


def goal_of(estimator, policy):
    model = import_model(estimator, policy)
    return model.goal(check_target(model, 1), policy)


def main():
    frame, labels = synthetic()
    with TemporaryDirectory() as folder:
        (file := Path(folder) / "policy.yaml").write_text("others: any")
        stated = load_policy(file, frame)
    grid = np.linspace(-4, 4, 100_000)
    print("| model | import | one prediction | 100,000 cells | one cell |\n|---|--:|--:|--:|--:|")
    for name, estimator in estimators():
        rows = frame if hasattr(estimator, "steps") else frame[NUMBERS]
        model = import_model(estimator.fit(rows, labels), stated)
        policy = stated.for_model(model.columns)
        transform = goal_of(estimator, policy).form.inputs.transform
        times = (
            milliseconds(goal_of, estimator, policy),
            milliseconds(model.predict, rows[:1]),
            milliseconds(transform, NUMBERS[0], grid),
            milliseconds(transform, NUMBERS[0], grid[:1]),
        )
        print(f"| {name} | " + " | ".join(f"{each:.2f}" for each in times) + " |")


if __name__ == "__main__":
    main()
