"""A synthetic lending problem with fine grids, values off them, gaps and a ratio."""

import numpy as np
import pandas as pd
from sklearn.base import clone

import ifonly

_FEATURES = """
features:
  pay: {min: 1000, max: 9000, step: 20, max_increase: 3000}
  debt: {min: 0, max: 6000, step: 25, fill: true}
  burden: {formula: debt / pay}
  years: {min: 0, max: 12, change: increase}
  region: {type: category, values: [0, 1, 2, 3, 4]}
"""
POLICIES = {
    "limits": _FEATURES + "  age: {min: 18, max: 80, change: never}\n",
    "rules": _FEATURES
    + """  age: {min: 18, max: 80, change: derived}
rules:
  time-passes: {set: {age: old(age) + delta(years)}}
  raises-take-time: {if: delta(pay) > 500, then: delta(years) >= 1}
  repay-from-raises: {always: -delta(debt) <= 1000 + 2 * delta(pay)}
  moving: {avoid: changed(region)}
""",
}


def explainer(model, labels, policy, folder, **aim):
    """An explainer for the model, fitted to that many labels or to a score, and some rows."""
    random, count = np.random.default_rng(3), 700
    rows = pd.DataFrame({"pay": random.integers(900, 9100, count).astype(float)})
    rows["debt"] = np.where(random.random(count) < 0.1, np.nan, random.integers(0, 6000, count))
    rows["burden"] = rows["debt"] / rows["pay"]
    for name, low, high in (("years", 0, 13), ("region", 0, 5), ("age", 18, 70)):
        rows[name] = random.integers(low, high, count)
    score = rows["pay"] / 4000 - rows["burden"].fillna(1) + rows["years"] / 10 + rows["age"] / 80
    score += (rows["region"] % 2) / 2 + random.normal(-2, 0.5, count)
    fitted = clone(model).fit(
        rows, score if labels is None else pd.qcut(score, labels, labels=False)
    )
    (folder / "lending.yaml").write_text(POLICIES[policy], encoding="utf-8")
    return ifonly.Explainer(fitted, ifonly.load_policy(folder / "lending.yaml"), **aim), rows
