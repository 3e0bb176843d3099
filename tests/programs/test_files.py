"""Programs as people write them, right and wrong."""

from pathlib import Path

import clingo
import pandas as pd
import pytest

import ifonly
from ifonly.models.programs import process
from tests.cli.running import run

TENNIS = Path(__file__).parents[2] / "examples" / "tennis"
POLICY = """
others: never
features:
  pay:    {min: 0, max: 99999}
  debt:   {min: 0, max: 99999, cost: 3}
  rate:   {min: 0, max: 9, step: 0.5}
  city:   {values: [Zürich, bern]}
  burden: {formula: debt / pay}
"""
ROW = {"pay": 1000, "debt": 900, "rate": 2, "city": "bern"}
OTHERWISE = "\nlabel(no) :- not label(yes).\n"


@pytest.fixture
def explainer_of(tmp_path):
    def build(rules, target="yes"):
        (tmp_path / "policy.yaml").write_text(POLICY, encoding="utf-8")
        (tmp_path / "model.lp").write_text(rules, encoding="utf-8")
        policy = ifonly.load_policy(tmp_path / "policy.yaml")
        return ifonly.Explainer(ifonly.load_model(tmp_path / "model.lp"), policy, target=target)

    return build


def moves(result):
    assert result.status == "optimal"
    return result.to_dict()["counterfactuals"][0]["actions"]


@pytest.mark.parametrize("policy", ["policy.yaml", "no-storms.yaml"])
def test_the_tennis_tree_is_explained_as_its_yaml_twin_is(policy):
    row = {"outlook": "sunny", "humidity": "normal", "wind": "weak"}
    answers = [
        ifonly.Explainer(TENNIS / model, ifonly.load_policy(TENNIS / policy))
        .explain(row, find="all", responsibility=True, resp="uniform")
        .to_dict()
        | {"provenance": None}
        for model in ("classifier.lp", "classifier.yaml")
    ]

    assert answers[0] == answers[1]
    assert len(answers[0]["counterfactuals"]) == (4 if policy == "policy.yaml" else 2)


def test_the_command_line_prints_a_program_that_stock_clingo_solves():
    files = (TENNIS / "policy.yaml", "--model", TENNIS / "classifier.lp")
    printed = run("compile", *files, "--rows", TENNIS / "rows.csv", "--row", "0").out
    control, shown = clingo.Control(), []
    control.add(printed)
    control.ground()

    control.solve(on_model=lambda model: shown.append(str(model)))

    assert 'becomes("humidity","high")' in shown[-1]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("label(yes) :- value(pay, P), P > 5000, value(debt, D), D < 901.", {"pay": 5001}),
        ("decimals(burden, 2). label(yes) :- value(burden, B), B <= 35.", {"pay": 2536}),
        ("decimals(rate, 1). label(yes) :- value(rate, R), R * R > 900.", {"rate": 3.5}),
        ('label(yes)\xa0:- value("city", "Zürich"). % für 3.5 Jahre', {"city": "Zürich"}),
        ("label(yes) :- value(sex, f), value(kids, K), K > 1, value(pay, 7).", {"pay": 7}),
    ],
)
def test_it_is_compiled_for_large_grids_formulas_and_unlisted_columns(explainer_of, rule, expected):
    explainer = explainer_of(rule + OTHERWISE)

    result = explainer.explain(ROW | {"sex": "f", "kids": 2})

    assert "compiled" in explainer.route
    assert {name: move["to"] for name, move in moves(result).items()} == expected


def test_a_program_that_computes_with_a_formula_is_a_black_box(explainer_of):
    rules = "decimals(burden, 1). label(yes) :- value(burden, B), B * B > 100." + OTHERWISE

    assert "`burden`, which lacks a min, max or step" in explainer_of(rules).route


def test_computed_labels_may_be_numbers(explainer_of):
    explainer = explainer_of("decimals(pay, -3). label(P / 10) :- value(pay, P).", target="2")

    assert moves(explainer.explain(ROW))["pay"]["to"] == 19500


@pytest.mark.parametrize(
    ("rule", "code", "line", "words"),
    [
        ("#script (python)\nprint(1)\n#end.", "unsafe-program", 2, "#script"),
        ('#include "other.lp".', "unsafe-program", 2, "#include"),
        ("a :- value(pay, 1)\nlabel(yes) :- a.", "bad-program", 3, "syntax error"),
        ("label(yes) :- not value(pay, P), P > 3.", "bad-program", 2, "`P`"),
        ("label(yes) :- value(rate, R), R > 3.5.", "bad-program", 2, "decimals("),
        ("label(yes) :- value(rate, R), R > 3.", "bad-program", None, "decimals(rate, 2)"),
        ("label(yes) :- value(pay, P), P > 3000000000.", "bad-program", 2, "2,147,483,647"),
        ("decimals(pay, 6). label(yes) :- value(pay, 1).", "bad-program", None, "(pay, 4)"),
        ("decimals(rte, 1). label(yes) :- value(pay, 1).", "bad-program", 2, "`rate`"),
        ("label(yes) :- value(city, “bern”).", "bad-program", 2, "straight quotes"),
        ("label(yes) :- value(city, berne).", "bad-program", 2, "did you mean `bern`"),
        ("label(yes) :- value(pay, high).", "bad-program", 2, "is a number"),
        ("value(pay, 3). label(yes) :- value(pay, 3).", "bad-program", 2, "derives `value`"),
        ("label(yes).", "bad-program", None, "no rule reads"),
        ("label(yes; maybe) :- value(city, bern).", "ambiguous-label", None, "`maybe`"),
        ("{ label(yes) } :- value(city, bern).", "ambiguous-label", None, "value(city,bern)"),
    ],
)
def test_a_mistake_is_named_and_placed(explainer_of, rule, code, line, words):
    with pytest.raises(ifonly.ModelError) as caught:
        explainer_of(f"% A classifier.\n{rule}{OTHERWISE}").explain(ROW)

    (diagnostic,) = caught.value.diagnostics
    assert (diagnostic.code, diagnostic.line) == (code, line)
    assert diagnostic.file.endswith("model.lp")
    assert words in str(diagnostic)


@pytest.mark.parametrize(
    "endless",
    ["n(0). n(X + 1) :- n(X).", "n(1..999). :- n(A), n(B), n(C), n(D), A + B + C + D < 0."],
)
def test_grounding_that_does_not_end_is_stopped(explainer_of, endless, monkeypatch):
    explainer = explainer_of(f"{endless} label(yes) :- value(pay, 7).{OTHERWISE}")

    with monkeypatch.context() as patch, pytest.raises(ifonly.ModelError) as caught:
        patch.setattr(process, "SECONDS", 0.3)
        explainer.explain(ROW)

    assert caught.value.diagnostics[0].code == "runaway-program"
    assert moves(explainer_of(f"label(yes) :- value(pay, 7).{OTHERWISE}").explain(ROW))


def test_workers_give_the_same_answers(explainer_of):
    explainer = explainer_of("label(yes) :- value(pay, P), P > 5000." + OTHERWISE)

    results = explainer.explain_many(pd.DataFrame([ROW] * 3), jobs=2)

    assert [moves(each)["pay"]["to"] for each in results] == [5001] * 3
