"""Compares an audit of binarised German Credit with a listing of every reachable record.

    python benchmarks/reachable_sets.py FOLDER

FOLDER holds reachml_german.csv. The listing restates the published actions by itself, and uses
nothing of ifonly's.
"""

import argparse
import sys
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

import ifonly

POLICY = Path(__file__).parent.parent / "examples" / "published" / "reachml_german.yaml"
MODELS = {
    "logistic": lambda: LogisticRegression(max_iter=5000),
    "xgboost": lambda: XGBClassifier(n_estimators=100, max_depth=4, n_jobs=1, random_state=0),
    "forest": lambda: RandomForestClassifier(100, max_depth=8, random_state=0),
}
# Each of these is a run of 0/1 columns that can only be switched on, from the left.
LADDERS = [
    ["YearsEmployed_geq_1"],
    ["HasGuarantor"],
    ["HistoryOfBankInstallments"],
    ["HistoryOfStoreInstallments"],
    ["CheckingAcct_exists", "CheckingAcct_geq_0"],
    ["SavingsAcct_exists", "SavingsAcct_geq_100"],
]


def reachable(row: dict[str, int]) -> list[tuple[int, float, dict[str, int]]]:
    """The size, distance and record of everything that the person can reach."""
    climbs = [range(len(ladder) - sum(row[name] for name in ladder) + 1) for ladder in LADDERS]
    found = []
    for years, *steps in product(range(min(2, 7 - row["YearsAtResidence"]) + 1), *climbs):
        record, distance = dict(row), years / 7
        for ladder, step in zip(LADDERS, steps, strict=True):
            height = sum(row[name] for name in ladder) + step
            record |= dict.fromkeys(ladder[:height], 1)
            distance += step / len(ladder)
        record["YearsAtResidence"] += years
        record["Age"] += years + steps[0]
        found.append((sum(map(bool, (years, *steps))), distance, record))
    return found


def least_effort(model: Any, row: dict[str, int]) -> tuple[int, float] | None:
    options = reachable(row)
    accepted = model.predict(pd.DataFrame([record for *_, record in options])) == 1
    return min((x[:2] for x, works in zip(options, accepted, strict=True) if works), default=None)


def compare(path: Path, family: str, most_rows: int | None = None) -> tuple[Any, list[str]]:
    """The audit of the refused rows, and each way in which the listing disagrees."""
    table = pd.read_csv(path)
    people = table.iloc[:, :-1]
    model = MODELS[family]().fit(people, table.iloc[:, -1])
    refused = people[model.predict(people) == 0][:most_rows]
    expected = [least_effort(model, row) for row in refused.to_dict("records")]
    explainer = ifonly.Explainer(model, ifonly.load_policy(POLICY, people), target=1)

    faults = []
    for result, effort in zip(explainer.explain_many(refused), expected, strict=True):
        best = result.best
        if effort is None or best is None:
            agrees = effort is None and result.status == "impossible"
        else:
            is_same = best.size == effort[0] and abs(best.distance - effort[1]) < 1e-4
            agrees = is_same and result.status == "optimal"
        if not agrees:
            faults.append(f"row {result.row}: {result.status}, {best}; listed: {effort}")

    audit = ifonly.audit(explainer, refused, by="Male")
    by_sex = refused.reset_index(drop=True).groupby("Male")
    for (male, rows), group in zip(by_sex, audit.groups["Male"].values(), strict=True):
        figures = group.all
        sizes = Counter(expected[row] and expected[row][0] for row in rows.index)
        counted = Counter({size: share.count for size, share in figures.sizes.items()})
        counted[None] = figures.impossible.count
        if counted != sizes:
            faults.append(f"Male = {male}: the audit has sizes {counted}, the listing {sizes}")
    return audit, faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    path = parser.parse_args().folder / "reachml_german.csv"
    agrees = True
    for family in MODELS:
        audit, faults = compare(path, family)
        impossible = audit.overall.all.impossible
        print(
            f"{family}: {impossible.count} of {impossible.of} refused have no recourse "
            f"({impossible.value:.1%}); {len(faults)} disagreements",
            *faults,
            sep="\n  ",
        )
        agrees &= not faults
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
