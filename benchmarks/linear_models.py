"""How fast linear models and scorecards are proved on real data.

    python benchmarks/linear_models.py FOLDER [--rows 50] [--only adult]

FOLDER holds adult.csv, german.csv, credit_default.csv and geco_credit.csv (see examples/README.md).
Times are CPU milliseconds for a batch of refused rows, with set-up and verification included.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import yaml
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    OneHotEncoder,
    SplineTransformer,
    StandardScaler,
)

import ifonly

PUBLISHED = Path(__file__).parent.parent / "examples" / "published"
FAVOURABLE = {"adult": ">50K", "german": "good", "credit_default": "no", "geco_credit": 1}
FROZEN = {
    "adult": "race sex native_country marital_status relationship",
    "german": "personal_status_sex age foreign_worker people_liable credit_history purpose",
    "credit_default": "sex marriage age repay_status_sep",
}
PAID = [f"paid_{month}" for month in ("sep", "aug", "jul", "jun", "may", "apr")]
AMOUNTS = {
    "adult": ["capital_gain", "capital_loss"],
    "german": ["credit_amount"],
    "credit_default": ["credit_limit", *PAID],
}
CREDIT_RULES = {
    "within-the-limit": "changed(credit_limit) or changed(bill_sep) => bill_sep <= credit_limit",
    "paying-has-a-budget": "delta(paid_sep) + delta(paid_aug) <= 20000",
    "no-large-fall": "bill_sep >= min(old(bill_sep), 0)",
}


@dataclass
class Workload:
    data_set: str
    model: str = "plain"  # or log, spline, scorecard (on bins) or points (on raw numbers)
    policy: str = "frozen"
    features: dict[str, Any] = field(default_factory=dict)
    rules: dict[str, str] = field(default_factory=dict)
    ratio: Callable[[pd.DataFrame], pd.Series] | None = None

    @property
    def name(self) -> str:
        return f"{self.data_set}/{self.model}/{self.policy}"


def workloads() -> Iterator[Workload]:
    for data_set in FROZEN:
        for model in ("plain", "log", "spline", "scorecard"):
            yield Workload(data_set, model)
    yield Workload("adult", policy="geco_adult")
    yield Workload("adult", "log", "geco_adult")
    yield Workload("adult", policy="cogs_adult")
    yield Workload("geco_credit", policy="geco_credit")
    yield Workload("credit_default", policy="rules", rules=CREDIT_RULES)
    cents = {name: {"min": 0, "max": 10_000_000, "step": 0.01} for name in ("paid_sep", "paid_aug")}
    yield Workload("credit_default", policy="cents", features=cents)
    yield Workload("credit_default", "log", "cents", cents)
    yield Workload("geco_credit", "points", "geco_credit")
    for model in ("plain", "log"):
        formula = {"ratio": {"formula": "credit_amount / duration_months"}}
        monthly = lambda table: table.credit_amount / table.duration_months  # noqa: E731
        yield Workload("german", model, "ratio", formula, ratio=monthly)
    formula = {"ratio": {"formula": "bill_sep / credit_limit"}}
    used = lambda table: table.bill_sep / table.credit_limit  # noqa: E731
    yield Workload("credit_default", "plain", "ratio", formula, ratio=used)


def fit(workload: Workload, data: pd.DataFrame, labels: pd.Series) -> Any:
    numbers = list(data.select_dtypes("number"))
    text = [name for name in data if name not in numbers]
    steps: list[tuple] = [(OneHotEncoder(sparse_output=False, handle_unknown="ignore"), text)]
    curved = []
    if workload.model in ("log", "spline"):
        curved = AMOUNTS[workload.data_set] + ["ratio"] * ("ratio" in data)
        curved += ["education_num"] * (workload.policy == "geco_adult")
        curve = FunctionTransformer(np.log1p) if workload.model == "log" else SplineTransformer()
        steps.append((make_pipeline(curve, StandardScaler()), curved))
    bins = KBinsDiscretizer(5, encode="onehot-dense", strategy="uniform")
    plain = [name for name in numbers if name not in curved]
    scaling = {"scorecard": bins, "points": "passthrough"}.get(workload.model, StandardScaler())
    steps.append((scaling, plain))
    model = make_pipeline(make_column_transformer(*steps), LogisticRegression(max_iter=300))
    estimator = model.fit(data, labels)[-1]
    if workload.model in ("scorecard", "points"):  # whole points, so that many records tie
        estimator.coef_ = np.rint(8 * estimator.coef_)
        points = model[:-1].transform(data) @ estimator.coef_[0]
        estimator.intercept_ = -np.rint([np.quantile(points, 0.3)])
    return model


def load_policy(workload: Workload, data: pd.DataFrame) -> Any:
    policy: dict[str, Any] = {"others": "any", "rules": workload.rules}
    if (published := PUBLISHED / f"{workload.policy}.yaml").exists():
        policy["include"] = [str(published.resolve())]
    else:
        frozen = {name: {"change": "never"} for name in FROZEN[workload.data_set].split()}
        policy["features"] = frozen | workload.features
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "policy.yaml").write_text(yaml.safe_dump(policy))
        return ifonly.load_policy(path, data=data)


def prepare(workload: Workload, folder: Path, count: int, seed: int) -> tuple[Any, Any, Any]:
    """The model, the policy and some refused rows."""
    table = pd.read_csv(folder / f"{workload.data_set}.csv", keep_default_na=False)
    labels = (table.iloc[:, -1] == FAVOURABLE[workload.data_set]).astype(int)
    data = table.iloc[:, :-1]
    if workload.model == "points":
        data = data.loc[:, data.max() < 100]
    if workload.ratio:
        data = data.assign(ratio=workload.ratio(data))
    training = data.sample(min(len(data), 5000), random_state=seed)
    model = fit(workload, training, labels[training.index])
    refused = training[model.predict(training) == 0]
    return model, load_policy(workload, data), refused[:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=10, help="the time limit of a row")
    parser.add_argument("--find", default="best")
    parser.add_argument("--only", nargs="*", default=[""], help="parts of workloads' names")
    arguments = parser.parse_args()
    print("| workload | size first: ms a row | proved | distance first: ms a row | proved |")
    print("|---|--:|--:|--:|--:|")
    for workload in workloads():
        if not any(part in workload.name for part in arguments.only):
            continue
        model, policy, rows = prepare(workload, arguments.folder, arguments.rows, arguments.seed)
        cells = [workload.name]
        for minimize in ("size", "distance"):
            started = time.process_time()
            results = ifonly.Explainer(model, policy, target=1).explain_batch(
                rows, find=arguments.find, minimize=minimize, time_limit=arguments.seconds
            )
            statuses = Counter(each.status for each in results if each.complete)
            cells.append(f"{(time.process_time() - started) / len(rows) * 1000:.1f}")
            cells.append(f"{statuses['optimal'] + statuses['impossible']}/{len(rows)}")
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
