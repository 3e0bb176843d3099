"""Classifiers written as programs, beside the same logic in Python and a search of every record."""

import math
from fractions import Fraction
from itertools import product
from random import Random

import pandas as pd
import pytest

import ifonly

POLICY = """
features:
  income: {min: 0, max: 40, step: 5}
  rate:   {min: 0, max: 1, step: 0.25, cost: 1.1}
  home:   {values: [rent, own, "with parents"], cost: 0.93}
  member: {type: boolean, cost: 0.71}
  age:    {type: number, change: never}
"""
GRIDS = {
    "income": range(0, 41, 5),
    "rate": [0, 0.25, 0.5, 0.75, 1],
    "home": ["rent", "own", "with parents"],
    "member": [False, True],
}


def tenths(number):
    return math.floor(Fraction(str(number)) * 10 + Fraction(1, 2))


def points(r):
    return 2 * (r["home"] == "own") + 3 * r["member"] + (r["income"] or 0) // 10 - (r["age"] < 30)


# Each program derives `good`, and the function says when. Only `income` is ever missing.
PROGRAMS = {
    "thresholds": (
        """#const floor = 17.
           good :- value(income, I), I > floor, value(rate, R), 3 <= R < 8, not value(home, rent).
           good :- not value(income, _), value("home", "with parents"), value(age, A), 30 != A.""",
        lambda r: (
            r["home"] == "with parents" and r["age"] != 30
            if r["income"] is None
            else r["income"] > 17 and 3 <= tenths(r["rate"]) < 8 and r["home"] != "rent"
        ),
    ),
    "arithmetic": (
        "good :- value(income, I), value(age, A), value(rate, R), (I * R + A) \\ 7 = 3, I > A / 3.",
        lambda r: (
            r["income"] is not None
            and (r["income"] * tenths(r["rate"]) + r["age"]) % 7 == 3
            and r["income"] > r["age"] // 3
        ),
    ),
    "scorecard": (
        """points(home, 2) :- value(home, own).  points(member, 3) :- value(member, true).
           points(income, I / 10) :- value(income, I).  points(age, -1) :- value(age, A), A < 30.
           total(S) :- S = #sum { P, F : points(F, P) }.  good :- total(S), S >= 6.""",
        lambda r: points(r) >= 6,
    ),
    "recursion": (
        """at(a) :- value(member, true).  at(b) :- at(a), value(income, 35).
           at(a) :- at(b).  at(b) :- at(a), value(rate, 10).  good :- at(b).""",
        lambda r: r["member"] and (r["income"] == 35 or tenths(r["rate"]) == 10),
    ),
    "our own names": (
        """changed("income"). action("home"). broken(x). on_target. holds(1). test(0).
           good :- changed("income"), value(income, I), I <= 3, test(0).""",
        lambda r: r["income"] is not None and r["income"] <= 3,
    ),
    "any feature": (
        """likes(home, own; member, true; income, 33; income, 40; age, 30).
           good :- 3 { likes(F, V) : value(F, V), likes(F, V) }.""",
        lambda r: (
            (r["home"] == "own") + r["member"] + (r["income"] in (33, 40)) + (r["age"] == 30) >= 3
        ),
    ),
    "choices": (
        """left; right.  { spare }.  :- value(income, I), I > 30, value(home, rent).
           good :- left, value(income, I), I >= 30.  good :- right, value(income, I), I >= 30.""",
        lambda r: (r["income"] or 0) >= 30 and not (r["income"] > 30 and r["home"] == "rent"),
    ),
    "optimisation": (
        """{ good }.  :~ good, value(income, I). [23 - I]  :~ not good. [0]
           :~ good, not value(income, _). [1]  :~ good, value(income, 23). [1, tie]""",
        lambda r: (r["income"] or 0) > 23,
    ),
}


def random_row(random):
    return {
        "income": random.choice([0, 5, 20, 18, 17, 33, 2, 47, 91, None]),
        "rate": random.choice([0, 0.5, 0.24, 0.74, 0.75, 0.96, 1.7]),
        "home": random.choice(GRIDS["home"]),
        "member": random.random() < 0.5,
        "age": random.choice([19, 30, 44, 71]),
    }


def cost(old, new):
    moved = [name for name in GRIDS if old[name] != new[name]]
    rates = {"income": 1 / 40, "rate": 1.1}
    flat = {"home": 0.93, "member": 0.71}
    return len(moved), sum(flat.get(n) or rates[n] * abs(new[n] - old[n]) for n in moved)


def least_cost(old, is_good):
    options = [
        [old[name], *(grid if old[name] is not None else ())] for name, grid in GRIDS.items()
    ]
    records = (old | dict(zip(GRIDS, values, strict=True)) for values in product(*options))
    return min((cost(old, each) for each in records if is_good(each)), default=None)


@pytest.mark.parametrize("name", PROGRAMS)
def test_answers_are_the_best_there_are_even_from_off_the_grid(name, tmp_path):
    rules, is_good = PROGRAMS[name]
    (tmp_path / "policy.yaml").write_text(POLICY)
    (tmp_path / "model.lp").write_text(
        f"decimals(rate, 1). label(yes) :- good. label(no) :- not good. #show good/0.\n{rules}"
    )
    policy = ifonly.load_policy(tmp_path / "policy.yaml")
    explainer = ifonly.Explainer(tmp_path / "model.lp", policy, target="yes")
    random = Random(name)
    rows = [random_row(random) for _ in range(30)]

    results = explainer.explain_batch(pd.DataFrame(rows[:20]), blocked_by=False)
    results += [explainer.explain(row, blocked_by=False) for row in rows[20:]]

    assert ("black box" in explainer.route) == (name == "optimisation")
    assert any(result.status == "optimal" for result in results)
    for row, result in zip(rows, results, strict=True):
        best = least_cost(row, is_good)
        if result.label is None:
            assert (name, row["home"]) == ("choices", "rent")
        elif best is None or best[0] == 0:
            assert result.status == ("already" if best else "impossible"), row
        else:
            assert result.status == "optimal", row
            assert (result.best.size, result.best.distance) == pytest.approx(best), row
