"""How explaining scales with trees, features, rules and arithmetic, on synthetic data.

    python benchmarks/scaling.py [NAME...]

Each line gives the CPU time to set up and explain one row, then the time a row after that.
"""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
from xgboost import XGBClassifier

import ifonly

ROWS = 20
Problem = tuple[str, pd.DataFrame, np.ndarray, int]


def plain(features: int = 20, trees: int = 100, rules: int = 0) -> Problem:
    numbers, random = np.random.default_rng(0), Random(0)
    names = [f"x{number}" for number in range(features)]
    frame = pd.DataFrame(numbers.integers(0, 1000, (4000, features)), columns=names)
    score = (frame - 500) @ (numbers.normal(size=features) / np.arange(1, features + 1))
    lines = ["features:", *(f"  {name}: {{min: 0, max: 999}}" for name in names), "rules:"]
    for number in range(rules):
        first, second, third = random.sample(names, 3)
        high = random.randint(900, 990)
        # One rule in ten is arithmetic across features.
        body = f"never: {first} > {high} and {second} > {high} and {third} < {1000 - high}"
        if number % 10 == 0:
            body = f"always: {first} + {second} - {third} < {high + 900}"
        lines.append(f"  rule{number}:\n    {body}")
    return "\n".join(lines), frame, score + numbers.normal(0, 30, len(frame)) > 0, trees


def with_ratio(step: str) -> Problem:
    numbers = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "debt": numbers.integers(0, 50_000, 4000),
            "pay": numbers.integers(10_000, 90_000, 4000),
            "years": numbers.integers(0, 40, 4000),
        }
    )
    frame["burden"] = (frame.debt / frame.pay).round(2 if step else 20)
    text = (
        "features:\n  debt: {min: 0, max: 50000, step: 100}\n"
        "  pay: {min: 1000, max: 90000, step: 500}\n  years: {min: 0, max: 40}\n"
        f"  burden: {{formula: debt / pay{step}}}\n"
    )
    return text, frame, frame.burden - frame.years / 100 + numbers.normal(0, 0.1, 4000) < 0.3, 100


PROBLEMS: dict[str, Callable[[], Problem]] = {
    "100 trees": plain,
    "1,000 trees": partial(plain, trees=1000),
    "200 features": partial(plain, features=200),
    "100 rules": partial(plain, rules=100),
    "1,000 rules": partial(plain, rules=1000),
    "200 features, 1,000 rules": partial(plain, features=200, rules=1000),
    "a ratio": partial(with_ratio, ""),
    "a rounded ratio": partial(with_ratio, ", step: 0.01"),
}


def measure(name: str, folder: Path) -> None:
    text, frame, labels, trees = PROBLEMS[name]()
    model = XGBClassifier(n_estimators=trees, max_depth=4, learning_rate=0.1).fit(frame, labels)
    refused = frame[model.predict(frame) == 0]
    (folder / "policy.yaml").write_text(text, encoding="utf-8")

    started = time.process_time()
    explainer = ifonly.Explainer(model, ifonly.load_policy(folder / "policy.yaml"), target=1)
    explainer.explain(refused.iloc[0])
    warm = time.process_time()
    statuses = Counter(each.status for each in explainer.explain_many(refused[1 : ROWS + 1]))
    a_row = 1000 * (time.process_time() - warm) / ROWS
    print(f"{name:26} first row {warm - started:5.2f} s, then {a_row:7.1f} ms  {dict(statuses)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for each in sys.argv[1:] or PROBLEMS:
            measure(each, Path(scratch))
