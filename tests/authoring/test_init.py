import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ifonly
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.records import Codec
from tests.cli.running import run

ROWS = 400


def keys_of(draft):
    return {feature.name: feature.keys for feature in draft.features}


def assert_fits(draft, frame, folder):
    """The draft loads and reads every row, and so it does with its suggestions, which all hold."""
    features, _, rules = str(draft).partition("\nrules:\n")
    formulas = re.sub(r"(?m)^  \S.*\n  # It seems to be computed.*\n  # ", "  ", features)
    for text in (str(draft), f"{formulas}\nrules:\n" + re.sub("(?m)^  # ", "  ", rules)):
        (folder / "draft.yaml").write_text(text, encoding="utf-8")
        policy = ifonly.load_policy(folder / "draft.yaml", frame)
        rows = Codec(policy).read(frame)
        assert set(rows.problems) == {None}
    assert len(policy.rules) == len(draft.suggestions)
    assert not any(each.any() for each in Evaluator(policy).breaks(rows.codes).values())


@pytest.fixture(scope="module")
def synthetic():
    draw = np.random.default_rng(0)
    age, months = draw.integers(18, 95, ROWS), draw.integers(1, 60, ROWS)
    pay, debt = draw.integers(100, 900, ROWS), draw.integers(0, 5000, ROWS)
    home, grade = draw.choice(["own", "rent", "free"], ROWS), draw.integers(0, 4, ROWS)
    return pd.DataFrame(
        {
            "case_id": [f"{number:04}" for number in range(ROWS)],
            "Gender": draw.choice(["F", "M", "m "], ROWS, p=[0.5, 0.45, 0.05]),
            "age": age,
            "fit": (age <= 60) & (draw.random(ROWS) < 0.7),
            "pay": pay,
            "debt": debt,
            "burden": (debt / pay).round(2),
            "overdue": (debt * draw.random(ROWS)).astype(int),
            "score": np.where(draw.random(ROWS) < 0.1, -9, draw.integers(300, 850, ROWS)),
            "job": draw.choice(["None", "clerk", "?"], ROWS),
            "months": months,
            "months_ge_12": months >= 12,
            "months_ge_36": months >= 36,
            "home=own": (home == "own").astype(int),
            "home=rent": (home == "rent").astype(int),
            "has_car": draw.integers(0, 2, ROWS),
            "has_boat": (np.arange(ROWS) < 0).astype(int),
            "grade": np.array(list("dcba"))[grade],
            "grade_points": grade,
            "note": [f"seen by clerk {number}" for number in range(ROWS)],
            "label": draw.integers(0, 2, ROWS),
        }
    )


def test_what_was_planted_is_found(synthetic, tmp_path):
    draft = ifonly.init_policy(synthetic)
    keys = keys_of(draft)

    assert (draft.id, list(draft.left_out)) == ("case_id", ["note", "label"])
    assert keys["Gender"] == {"values": ["F", "M"], "change": "never"}
    assert keys["job"] == {"values": ["clerk", "None"], "missing": ["?"]}
    assert keys["score"]["missing"] == [-9] and keys["score"]["min"] >= 300
    assert keys["home"] == {
        "one_hot": {"home=own": "own", "home=rent": "rent"},
        "baseline": "other",
    }
    assert keys["months"]["thermometer"] == {"months_ge_12": 12, "months_ge_36": 36}
    assert keys["has_car"] == {"type": "boolean"}
    formulas = {each.name: each.instead["formula"] for each in draft.features if each.instead}
    assert formulas == {"burden": "debt / pay"}
    assert {each.condition or each.columns for each in draft.suggestions} == {
        ("grade", "grade_points"),
        "overdue <= debt",
        "fit => age <= 60",
    }
    assert_fits(draft, synthetic, tmp_path)


def test_a_damaged_cell_is_named_and_leaves_its_column_a_number():
    frame = pd.DataFrame({"pay": [*map(str, range(0, 60, 2)), "#DIV/0!", "inf"]})
    (feature,) = ifonly.init_policy(frame).features
    assert feature.keys == {"min": 0, "max": 58, "step": 1}
    assert "`#DIV/0!`, `inf`" in feature.notes[0]


def test_unrelated_columns_suggest_nothing():
    draw = np.random.default_rng(1)
    sizes = [2] * 15 + [5] * 5 + [1000] * 10
    frame = pd.DataFrame({f"q_{at}": draw.integers(0, size, ROWS) for at, size in enumerate(sizes)})
    draft = ifonly.init_policy(frame)
    assert [each.name for each in draft.features] == list(frame.columns)
    assert draft.suggestions == [] and not any(each.instead for each in draft.features)


_AWKWARD = [
    "no",
    "010",
    "1:30",
    "a, b",
    "#",
    "it's",
    '"',
    "é",
    "\x1b",
    "a\nb",
    "x: y",
    "[1, 2)",
    "`",
]
_CELLS = st.sampled_from([*_AWKWARD, None, "?", "NA", "yes", "1", 1, 0, -9, 0.25, 1e-9, 1e20, True])


@settings(max_examples=60)
@given(
    columns=st.dictionaries(
        st.sampled_from([*_AWKWARD, "a_1", "a_2", "a", "if", "not"]),
        st.lists(_CELLS, min_size=1, max_size=3),
        min_size=1,
        max_size=4,
    )
)
def test_a_draft_loads_whatever_the_table_holds(columns, tmp_path):
    frame = pd.DataFrame({name: (cells * 60)[:60] for name, cells in columns.items()})
    frame["steady"] = range(0, 120, 2)
    assert_fits(ifonly.init_policy(frame), frame, tmp_path)


def test_the_groups_of_reachmls_german_credit_are_recovered(shared, tmp_path):
    frame = pd.read_csv(shared / "data" / "reachml_german.csv")
    draft = ifonly.init_policy(frame)
    groups = {
        name: (kind, len(keys[kind]))
        for name, keys in keys_of(draft).items()
        for kind in keys.keys() & {"one_hot", "thermometer"}
    }
    assert groups == {
        "Housing": ("one_hot", 3),
        "Job": ("one_hot", 3),
        "LoanRequired": ("one_hot", 4),
        "CreditAmt": ("thermometer", 4),
        "LoanDuration": ("thermometer", 3),
        "CheckingAcct": ("thermometer", 2),
        "SavingsAcct": ("thermometer", 2),
    }
    assert_fits(draft, frame, tmp_path)


def test_the_education_pair_of_adult_is_recovered(shared, tmp_path):
    frame = pd.read_csv(shared / "data" / "adult.csv")
    draft = ifonly.init_policy(frame)
    pairs = [each.columns for each in draft.suggestions if each.kind == "one-to-one"]
    assert pairs == [("education", "education_num")]
    assert keys_of(draft)["workclass"]["missing"] == ["?"]
    assert_fits(draft, frame, tmp_path)


def test_the_command_writes_a_policy_that_finds_its_data_and_overwrites_nothing(examples, tmp_path):
    data, path = examples / "loan" / "applicants.csv", tmp_path / "policy.yaml"
    assert run("init", data, "-o", path, "--format", "json").objects[0]["id"] == "application"
    assert len(ifonly.load_policy(path).data) == 200

    path.write_text("# mine")
    ended = run("init", data, "-o", path)
    assert (ended.status, path.read_text()) == (2, "# mine") and "output-exists" in ended.err
    assert run("init", data, "-o", path, "--force").status == 0 and "features:" in path.read_text()
