from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from ifonly import PolicyError, load_policy
from ifonly.evaluate.evaluator import Evaluator
from ifonly.ir import expressions as ex
from ifonly.ir.features import Change, Column, Kind
from ifonly.ir.numbers import exact
from tests.policy.helpers import assert_checked


@pytest.fixture
def feature(load):
    def feature(keys, column=None, more=""):
        data = None if column is None else pd.DataFrame({"x": column})
        policy = load(f"features:\n  x: {keys}\n{more}", data=data)
        assert_checked(policy)
        return policy.feature("x")

    return feature


@pytest.mark.parametrize(
    ("keys", "column", "grid"),
    [
        ("{min: 18, max: 100}", None, "18 100 1"),
        ("{min: 0.5, max: 2.25}", None, "0.5 2.25 0.01"),
        ("{min: 0.0, max: 1.0}", None, "0 1 0.1"),
        ("{min: 010, max: 1_000}", None, "10 1000 1"),
        ("{min: 1, max: 100000}", None, "1 100000 1"),
        ("{min: 0, max: 100000}", None, "0 100000 10"),
        ("{min: 0, max: 1e5, step: 0.01}", None, "0 100000 0.01"),
        ("", [20, 30, 50], "20 50 1"),
        ("", [0.1, 0.25, np.nan, np.inf], "0.1 0.25 0.01"),
        ("", np.array([0.1, 0.3], dtype=np.float32), "0.1 0.3 0.1"),
        ("", pd.array([2, None, 7], dtype="Int64"), "2 7 1"),
        ("", [0, 0.1 + 0.2], "0 0.30000000000000004 0.00001"),
        ("{max: 9}", [2.5, 30], "2.5 9 0.1"),
        ("{missing: [-9, '?']}", ["-9", "3", "?", "8.5", " "], "3 8.5 0.1"),
        ("{max_increase: 1}", [0, 1], "0 1 1"),
        ("{change: derived}", [20.5, 30], "None None 0.1"),
        ("{formula: 1 + 1}", [20.5, 30], "None None None"),
    ],
)
def test_a_numbers_grid(feature, keys, column, grid):
    x = feature(keys, column)
    expected = [None if part == "None" else Fraction(part) for part in grid.split()]
    assert (x.kind, [x.minimum, x.maximum, x.step]) == (Kind.NUMBER, expected)


def test_every_default_grid_is_small_and_survives_floats(load):
    rng = np.random.default_rng(0)
    centres, spreads = 10.0 ** rng.integers(-8, 15, (2, 150))
    columns = rng.normal(size=(4, 150)) * spreads * (rng.random(150) > 0.2) + centres / 3
    names = [f"x{n}" for n in range(150)]
    policy = load("others: any", data=pd.DataFrame(columns, columns=names))
    for x in policy.for_model([Column(name) for name in names]).features:
        assert 0 < len(x.multiples) <= 100_000
        for multiple in (*x.multiples[:3], *x.multiples[-3:]):
            assert exact(float(multiple * x.step)) == multiple * x.step


@pytest.mark.parametrize(
    ("keys", "column", "kind", "values"),
    [
        (
            "{values: [no, on, 010, 1:30, null, None]}",
            None,
            "category",
            ("no", "on", "010", "1:30", "null", "None"),
        ),
        ("{values: [1, 2.5]}", None, "category", (1, 2.5)),
        ("{order: [2, 4, more]}", None, "ordinal", ("2", "4", "more")),
        ("{values: [a, '?'], missing: '?'}", None, "category", ("a",)),
        ("{values: [true, false]}", None, "boolean", (False, True)),
        ("", ["rent", "own", None, "NA"], "category", ("NA", "own", "rent")),
        ("", ["rent", "Rent ", "rent", "Aa", "AA"], "category", ("AA", "Aa", "rent")),
        ("", ["007", "010"], "category", ("007", "010")),
        ("{type: category}", [3, 1, 10], "category", (1, 3, 10)),
        ("{type: ordinal}", [3.0, 1.0, np.nan], "ordinal", (1, 3)),
        ("", pd.Categorical(["lo"], ["lo", "hi"], ordered=True), "ordinal", ("lo", "hi")),
        ("", [0, 1], "boolean", (False, True)),
        ("", [True, True], "boolean", (False, True)),
        ("", ["Yes", "no"], "boolean", (False, True)),
        ("{one_hot: [a, b], baseline: c}", None, "category", ("a", "b", "c")),
        ("{one_hot: {a: hi}, baseline: lo, order: [lo, hi]}", None, "ordinal", ("lo", "hi")),
        ("{one_hot: {b: '(5, inf]', a: '[0,5]'}}", None, "ordinal", ("[0, 5]", "(5, inf)")),
        ("{one_hot: {a: '[0, inf)'}, baseline: debt}", None, "ordinal", ("debt", "[0, inf)")),
        ("{thermometer: [a, b]}", None, "ordinal", (0, 1, 2)),
        ("{thermometer: [a], order: [none, some]}", None, "ordinal", ("none", "some")),
        ("{formula: 1 < 2}", None, "boolean", (False, True)),
    ],
)
def test_a_features_values(feature, keys, column, kind, values):
    x = feature(keys, column)
    assert (x.kind, repr(x.values)) == (kind, repr(values))


def test_a_boolean_remembers_its_spelling(feature):
    assert feature("", ["yes", "no"]).spelling == ("no", "yes")
    assert feature("{type: boolean, order: [off, on]}").spelling == ("off", "on")


def test_missing_codes_add_up_but_never_swallow_a_truth_value(feature):
    assert feature("{missing: -9}", [-9, -8, 1, 5], "missing: [-8]").minimum == 1
    assert feature("{type: boolean}", more="missing: [0, -8]").missing == (-8,)


def test_a_missing_code_on_the_grid_is_no_value_to_move_to(load):
    policy = load(
        "missing: [-9, -20, -2.5]\nfeatures: {x: {min: -12, max: 4}, y: {min: 0, max: 9}}"
    )
    assert [rule.name for rule in policy.rules] == ["missing(x)"]
    new = np.array([[x, 0.0] for x in range(-12, 5)])
    admitted = Evaluator(policy).admissible(np.zeros((1, 2)), new)
    assert new[~admitted, 0].tolist() == [-9]


def test_text_in_a_column_of_numbers_is_not_taken_for_categories(errors):
    (error,) = errors("features: {x: }", data=pd.DataFrame({"x": [*map(str, range(30)), "n/a"]}))
    assert error.code == "data-mismatch"
    assert "`n/a`" in error.message


def test_a_feature_absent_from_the_data_is_given_the_nearest_column(errors):
    (error,) = errors("features: {incme: }", data=pd.DataFrame({"income": [1, 5]}))
    assert error.code == "no-domain"
    assert "`income`" in error.help


@pytest.mark.parametrize(
    ("rule", "kind", "values"),
    [
        ("x > 3", "number", ()),
        ("x == 3", "number", ()),
        ("not x and x + 1 > 0", "boolean", (False, True)),
        ("x or x == 'no'", "boolean", (False, True)),
        ("x == 'a' or old(alias) in ['b', 'a']", "category", ("a", "b")),
        ("x == home", "category", ("own", "rent")),
        ("missing(x)", "category", ()),
    ],
)
def test_a_fixed_feature_takes_its_type_from_its_use(feature, rule, kind, values):
    more = f"  home: {{values: [own, rent]}}\nconcepts: {{alias: x}}\nrules:\n  r: {rule}"
    x = feature("{change: never}", more=more)
    assert (x.kind, x.values, x.open_ended) == (kind, values, kind == "category")


def test_two_features_with_unknown_values_cannot_be_compared(errors):
    (error,) = errors("features: {a: {change: never}, b: {change: never}}\nrules: {r: a == b}")
    assert error.code == "no-domain"


def test_a_derived_number_gets_a_step_only_if_that_cannot_round_it(feature, errors):
    more = "  y: {min: 0, max: 9}\nrules:\n  r: {set: {x: old(x) + delta(y)%s}}"
    assert feature("{change: derived}", more=more % "").step == 1
    (error,) = errors("features:\n  x: {change: derived}\n" + more % " / 2")
    assert "`step`" in error.help


def test_buckets_follow_their_number_when_the_record_has_it(load):
    text = "features: {x: {one_hot: {a: '[0, 5)', b: '[7, inf)'}}}\nrules: {r: x < 8 or b}"
    policy = load(text, data=pd.DataFrame({"x": [0, 9]}))
    assert policy.columns == ("x", "a", "b")
    original = {"x": 1, "a": 1, "b": 0}
    assert policy.broken_rules(original, {"x": 7}) == []
    assert policy.broken_rules(original, {"x": 6}) == ["one_hot(x)"]
    assert policy.broken_rules({"x": 6}, {"x": 6}) == []


def test_buckets_that_cover_the_grid_need_no_rule(load):
    assert not load("features: {x: {min: 0, max: 9, one_hot: {a: '[0, 4]', b: '[5, 9]'}}}").rules


@pytest.mark.parametrize(
    ("assignment", "feature", "value"),
    [
        ("home: rent", "home", ex.Text("rent")),
        ("home: self employed", "home", ex.Text("self employed")),
        ("home: old(home)", "home", ex.Name("home", old=True)),
        ("h_rent: true", "home", ex.Text("rent")),
        ("risk: 70", "risk", ex.Text("[64, inf)")),
        ("fit: yes", "fit", ex.TRUE),
        ("fit: 0", "fit", ex.FALSE),
        ("fit: rent > 1", "fit", ex.Compare(">", ex.Name("rent"), ex.Number(Fraction(1)))),
    ],
)
def test_a_set_value_is_a_category_before_it_is_an_expression(load, assignment, feature, value):
    policy = load(f"""
        features:
          rent: {{min: 0, max: 9}}
          fit: {{type: boolean}}
          home: {{one_hot: {{h_rent: rent}}, baseline: self employed}}
          risk: {{one_hot: {{a: "[0, 64)", b: "[64, inf)"}}}}
        rules:
          r: {{set: {{{assignment}}}}}
    """)
    (found,) = policy.rules[0].assignments
    assert (found.feature, found.value) == (feature, value)


def test_observed_lists_the_combinations_in_the_data(load):
    data = pd.DataFrame(
        {"Rate": [0.1, 0.1, -9, 0.3, 0.3], "a": [1, 1, 0, 0, 1], "b": [0, 0, 1, 1, 1]}
    )
    policy = load(
        "features: {rate: {missing: -9}, g: {one_hot: [a, b]}}\nrules: {r: {observed: [rate, g]}}",
        data=data,
    )
    listed = policy.rules[0].condition.operands[1]
    assert listed.combinations == {(Fraction("0.1"), "a"), (None, "b"), (Fraction("0.3"), "b")}
    unseen = {"rate": 0.2, "g": "a"}
    assert policy.broken_rules(unseen, unseen) == []
    assert policy.broken_rules(unseen, {"rate": 0.1}) == []
    assert policy.broken_rules(unseen, {"rate": 0.3}) == ["r"]


def test_others_covers_the_columns_that_rules_name_and_the_models_inputs(load):
    data = pd.DataFrame({"age": [20, 30], "job": ["a", "b"], "label": [0, 1]})
    policy = load(
        "others: never\nfeatures: {pay: {min: 0, max: 9}}\nrules: {r: age > pay}", data=data
    )
    assert policy.columns == ("pay", "age")
    inputs = [Column("job"), Column("age"), Column("city", categories=("x",)), Column("n", True)]
    completed = policy.for_model(inputs)
    assert [(f.name, f.kind, f.values, f.has_domain) for f in completed.features[1:]] == [
        ("job", "category", ("a", "b"), True),
        ("age", "number", (), True),
        ("city", "category", ("x",), False),
        ("n", "number", (), False),
    ]
    assert {f.change for f in completed.features[1:]} == {Change.NEVER}
    assert completed.with_rules(["n > 0 and city != 'y'"]).columns == completed.columns


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("features: {fit: {type: boolean}}", "unlisted-input"),
        ("others: any", "no-domain"),
        ("others: never\nfeatures: {age: {min: 0, max: 9}}", "misspelt-input"),
        ("features: {Age: {one_hot: [a, b]}}", "duplicate-name"),
    ],
)
def test_a_model_input_that_the_policy_does_not_settle_is_an_error(load, text, code):
    with pytest.raises(PolicyError) as raised:
        load(text).for_model([Column("Age")])
    assert [error.code for error in raised.value.diagnostics] == [code]


def test_domains_from_the_adult_data(shared, write):
    text = "missing: '?'\nfeatures: {age: , fnlwgt: , workclass: , education: , education_num: }\n"
    text += "rules: {r: {observed: [education, education_num]}}"
    policy = load_policy(write(text), data=shared / "data" / "adult.csv")
    age, weight, workclass = policy.features[:3]
    assert (age.minimum, age.maximum, age.step, weight.step) == (17, 90, 1, 100)
    assert len(workclass.values) == 8
    assert len(policy.rules[0].condition.operands[1].combinations) == 16
