"""The data sets, models and refused rows that every tool is given."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class DataSet:
    favourable: str
    dropped: tuple[str, ...]
    frozen: tuple[str, ...]


DATA_SETS = {
    "adult": DataSet(
        ">50K",
        ("fnlwgt", "education"),
        (
            *("race", "sex", "native_country", "marital_status", "relationship"),
            *("capital_gain", "capital_loss"),
        ),
    ),
    "german": DataSet(
        "good",
        (),
        (
            *("personal_status_sex", "age", "foreign_worker", "people_liable"),
            *("credit_history", "purpose", "checking_account"),
        ),
    ),
    "credit_default": DataSet("no", ("education",), ("sex", "marriage", "age", "repay_status_sep")),
}

# A model is named by its family, its number of trees and their depth.
WORKLOADS = (
    "adult/rf-100-5",
    "adult/xgb-100-4",
    "adult/xgb-300-6",
    "german/rf-100-5",
    "german/rf-100-full",
    "german/xgb-100-4",
    "credit_default/xgb-100-4",
    "credit_default/xgb-300-6",
    "credit_default/rf-100-5",
    "adult/lgbm-100-5",
    "german/linear",
    "german/mlp",
)


@dataclass(frozen=True)
class Workload:
    """Categories are coded as whole numbers, so that all tools count and price a change alike."""

    name: str
    model: Any  # predicts 1 for the favourable label
    data: pd.DataFrame
    labels: pd.Series
    categories: dict[str, list[str]]  # each coded column's values, by code
    rows: pd.DataFrame  # refused by the model

    @property
    def data_set(self) -> str:
        return self.name.split("/")[0]

    @property
    def frozen(self) -> tuple[str, ...]:
        return DATA_SETS[self.data_set].frozen

    @cached_property
    def ends(self) -> pd.DataFrame:
        return self.data.agg(["min", "max"])

    @cached_property
    def spans(self) -> pd.Series:
        return self.ends.loc["max"] - self.ends.loc["min"]

    @cached_property
    def steps(self) -> pd.Series:
        """The grid that ifonly would choose by itself: whole numbers, or coarser if too many."""
        return 10 ** np.ceil(np.log10(self.spans / 100_000)).clip(lower=0)


def family_of(workload: str) -> str:
    return workload.split("/")[1].split("-")[0]


def warm_up_of(workload: str) -> str:
    """A small workload that needs the same code."""
    family = family_of(workload)
    return f"german/{family}" if family in ("linear", "mlp") else f"german/{family}-20-4"


def stored_at(folder: Path, workload: str, seed: int) -> Path:
    return folder / f"{workload.replace('/', '-')}-{seed}.pickle"


def build_workload(name: str, folder: Path, seed: int, rows: int) -> Workload:
    """The seed draws the training sample, the model's own randomness and the refused rows."""
    data_set, model_name = name.split("/")
    table = pd.read_csv(folder / f"{data_set}.csv", keep_default_na=False)
    labels = (table.iloc[:, -1] == DATA_SETS[data_set].favourable).astype(int)
    data = table.iloc[:, :-1].drop(columns=list(DATA_SETS[data_set].dropped))
    categories = {}
    for column in data.select_dtypes(exclude="number"):
        data[column], values = pd.factorize(data[column], sort=True)
        categories[column] = list(values)
    data = data.astype(float)
    training = data.sample(frac=0.8, random_state=seed)
    model = _unfitted(model_name, seed).fit(training, labels[training.index])
    refused = data[model.predict(data) == 0]
    drawn = refused.sample(min(rows, len(refused)), random_state=seed).reset_index(drop=True)
    return Workload(name, model, data, labels, categories, drawn)


def _unfitted(name: str, seed: int) -> Any:
    from lightgbm import LGBMClassifier
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from xgboost import XGBClassifier

    if name == "linear":
        return make_pipeline(StandardScaler(), LogisticRegression())
    if name == "mlp":
        network = MLPClassifier((16,), alpha=1, max_iter=2000, random_state=seed)
        return make_pipeline(StandardScaler(), network)
    family, trees, depth = name.split("-")
    shape = {"n_estimators": int(trees), "max_depth": None if depth == "full" else int(depth)}
    if family == "rf":
        return RandomForestClassifier(**shape, random_state=seed)
    boosted = {**shape, "learning_rate": 0.1, "random_state": seed, "n_jobs": 1}
    return XGBClassifier(**boosted) if family == "xgb" else LGBMClassifier(**boosted, verbose=-1)
