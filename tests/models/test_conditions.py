"""Classifiers given as rules or as a table."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec
from ifonly.ir.diagnostics import ModelError
from ifonly.models.importing import import_model
from ifonly.models.loading import load_model
from ifonly.models.targets import check_target
from tests.models.checking import policy_from

POLICY = """
features:
  size: {min: 0, max: 3}
  colour: {values: [red, green]}
concepts:
  big: size >= 2
"""
RECORDS = pd.DataFrame(
    itertools.product([0, 1, 2, 3, np.nan], ["red", "green", None]), columns=["size", "colour"]
)
# What each condition means where it is true. pandas compares a missing value as false.
MEANINGS = {
    "big": lambda row: row["size"] >= 2,
    "not big": lambda row: row["size"] < 2,
    "size == 1 or colour == 'red'": lambda row: row["size"] == 1 or row["colour"] == "red",
    "colour != 'red'": lambda row: row["colour"] == "green",
    "missing(size)": lambda row: np.isnan(row["size"]),
    "6 / size > 2": lambda row: row["size"] in (1, 2),
}


def admitted(model, policy, label, frame):
    policy = policy.for_model(model.columns)
    codes = Codec(policy).read(frame).codes
    condition = model.goal(check_target(model, label), policy).condition
    return Evaluator(policy).truth(condition, codes, codes)[0].tolist()


def from_text(folder, text, name="rules.yaml"):
    (folder / name).write_text(text)
    return load_model(folder / name)


@settings(max_examples=40)
@given(
    rules=st.lists(st.tuples(st.sampled_from(list(MEANINGS)), st.sampled_from("abc")), max_size=6)
)
def test_the_first_true_rule_gives_the_label(rules, tmp_path):
    listed = ", ".join(f'{{if: "{condition}", then: {label}}}' for condition, label in rules)
    policy = policy_from(POLICY)
    model = import_model(from_text(tmp_path, f"rules: [{listed}]\ndefault: c"), policy)
    expected = [
        next((label for condition, label in rules if MEANINGS[condition](row)), "c")
        for _, row in RECORDS.iterrows()
    ]

    assert model.predict(RECORDS).labels.tolist() == expected
    for label in model.labels:
        assert admitted(model, policy, label, RECORDS) == [each == label for each in expected]


@pytest.mark.parametrize(
    ("first", "second", "labels"),
    [
        ("1", "0", (1, 0)),
        ("yes", "no", ("yes", "no")),
        ("true", "false", (True, False)),
        ("010", "1", ("010", "1")),
    ],
)
def test_labels_are_read_as_written(first, second, labels, tmp_path):
    rules = from_text(tmp_path, f"rules:\n  named: {{if: big, then: {first}}}\ndefault: {second}")
    found = import_model(rules, policy_from(POLICY)).labels
    assert list(map(repr, found)) == list(map(repr, labels))


@pytest.mark.parametrize("with_data", [False, True])
@pytest.mark.parametrize("listed", ["", "\n  job: {type: category, change: never}"])
def test_rules_may_read_columns_that_the_policy_leaves_fixed(with_data, listed, tmp_path):
    frame = pd.DataFrame({"size": 1, "job": ["cook", "nurse", "cook"], "age": [30, 30, 20]})
    text = f"others: never\nfeatures:\n  size: {{min: 0, max: 3}}{listed}"
    policy = policy_from(text, frame if with_data else None)
    rules = from_text(tmp_path, "rules: [{if: job == 'cook' and age > 25, then: a}]\ndefault: b")
    model = import_model(rules, policy)
    assert model.predict(frame).labels.tolist() == ["a", "b", "b"]
    assert admitted(model, policy, "a", frame) == [True, False, False]


@pytest.mark.parametrize(
    ("text", "code", "underlined"),
    [
        ("rules:\n- if: big\n  than: a\ndefault: b", "bad-classifier", "than"),
        ("rules:\n- if: big\n  then: [a]\ndefault: b", "bad-classifier", "[a]"),
        ("rules: []", "bad-classifier", "rules: []"),
        ("rules:\n- if: changed(size)\n  then: a\ndefault: b", "bad-classifier", "changed(size)"),
        ("rules:\n- if: 'sise > 1'\n  then: a\ndefault: b", "unknown-name", "sise"),
    ],
)
def test_a_mistake_in_rules_is_underlined(text, code, underlined, tmp_path):
    with pytest.raises(ModelError) as raised:
        import_model(from_text(tmp_path, text), policy_from(POLICY))
    (diagnostic,) = raised.value.diagnostics
    origin = diagnostic.origin
    assert (diagnostic.code, origin.source[origin.column - 1 :][: origin.length]) == (
        code,
        underlined,
    )


def test_a_table_labels_its_own_records_and_no_others(tmp_path):
    table = from_text(
        tmp_path, "Colour;size;verdict\nred;1;yes\ngreen;1;no\nred;;yes\n", "table.csv"
    )
    policy = policy_from(POLICY)
    model = import_model(table, policy)
    expected = [None] * len(RECORDS)
    expected[3], expected[4], expected[12] = "yes", "no", "yes"

    assert model.predict(RECORDS).labels.tolist() == expected
    assert admitted(model, policy, "yes", RECORDS) == [label == "yes" for label in expected]


def test_a_table_may_hold_groups_ids_and_unlisted_columns():
    table = pd.DataFrame(
        {"serial": [7, 8, 9], "own": [1, 0, 1], "rent": [0, 1, 0], "town": [*"xxy"], "y": [1, 0, 0]}
    )
    policy = policy_from("id: serial\nothers: never\nfeatures: {home: {one_hot: [own, rent]}}")
    model = import_model(table, policy)
    assert model.predict(table).labels.tolist() == [1, 0, 0]
    assert admitted(model, policy, 1, table) == [True, False, False]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("size,y\n1,a\n2,a\n1,b", "rows 0 and 2"),
        ("size,y\n1,a\n2,", "row 1 of the table has no label"),
        ("size,colour\n1,red", "which column"),
        ("size,y,notes\n1,a,checked", "none of `y`, `notes`"),
        ("colour,y\nblue,a", "`blue`"),
    ],
)
def test_a_table_that_is_no_classifier_is_refused(text, problem, tmp_path):
    with pytest.raises(ModelError, match=problem) as raised:
        import_model(from_text(tmp_path, text, "table.csv"), policy_from(POLICY))
    assert raised.value.diagnostics[0].file.endswith("table.csv")
