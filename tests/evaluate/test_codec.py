import math
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from ifonly import DataError
from ifonly.evaluate import frames
from ifonly.evaluate.records import Codec, as_frame
from ifonly.ir.features import Column

POLICY = """
    id: case
    features:
      fit:      {type: boolean}
      cover:    {values: [None, NA, Full Cover], missing: ["?"]}
      grade:    {order: [1, 2, 3]}
      debt:     {min: 0, max: 100, step: 0.1}
      net_pay:  {min: 1, max: 100, missing: [-9, unknown]}
      burden:   {formula: debt / net_pay}
      housing:  {one_hot: {own: own, rent: rent}, baseline: free}
      risk:     {one_hot: {risk_a: "[0, 64)", risk_b: "[64, inf)"}}
      savings:  {thermometer: [some, much]}
      score:    {min: 0, max: 9, one_hot: {low: "[0, 5)", high: "[5, inf)"}}
"""
ROW = {
    "case": "007",
    "fit": True,
    "cover": "None",
    "grade": 2,
    "debt": 0.1,
    "net_pay": 4,
    "burden": 0.025,
    "own": 0,
    "rent": 1,
    "risk_a": 1,
    "risk_b": 0,
    "some": 1,
    "much": 0,
    "score": 5,
    "low": 0,
    "high": 1,
}
# Short tables are read cell by cell, and long ones column by column.
LENGTHS = [1, 100]


@pytest.fixture
def policy(policy_of):
    return policy_of(POLICY)


@pytest.fixture
def codec(policy):
    return Codec(policy)


def without(*names):
    return {name: cell for name, cell in ROW.items() if name not in names}


def moved(codec, rows, **values):
    codes = rows.codes[:1].copy()
    for name, value in values.items():
        codes[0, codec.policy.positions[name]] = codec.policy.feature(name).code_of(value)
    return codes


def test_a_row_is_read_by_feature(codec):
    rows = codec.read(ROW)

    values = codec.values(rows, 0)

    expected = {"fit": True, "cover": "None", "grade": 2, "debt": 0.1, "housing": "rent"}
    assert values.items() >= expected.items()
    assert rows.codes[0, -3:].tolist() == [0, 1, 5]
    assert rows.ids == ["007"]
    assert codec.record(rows, 0) == without("case")


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize(
    "row",
    [
        {name: str(cell) for name, cell in ROW.items()},
        {name: f" {cell}\xa0" for name, cell in ROW.items()},
        {f" {name.upper()} ": cell for name, cell in ROW.items()},
        {name.replace("_", " ").title(): cell for name, cell in ROW.items()},
        dict(reversed(ROW.items())) | {"label": "bad", "notes": ["anything"]},
        ROW | {"fit": "YES", "cover": "none", "grade": "2.0", "own": "no", "rent": True},
        ROW | {"fit": 1.0, "grade": 2.0, "debt": Decimal("0.1"), "net_pay": "+4e0"},
        ROW | {"debt": np.float32(0.1), "net_pay": np.int8(4)},
        without("burden", "low", "high"),
        without("own", "rent") | {"housing": "Rent"},
    ],
)
def test_a_row_as_people_type_it_is_the_clean_row(policy, row, length):
    codec = Codec(policy, [Column(name, numeric=name != "cover") for name in policy.columns])
    clean = codec.read(ROW)

    rows = codec.read(pd.DataFrame([row] * length))

    assert rows.problems == [None] * length
    np.testing.assert_array_equal(rows.codes[-1:], clean.codes)
    pd.testing.assert_frame_equal(codec.frame(rows, [length - 1]), codec.frame(clean, [0]))


@pytest.mark.parametrize("length", LENGTHS)
def test_nullable_and_categorical_types_are_read(codec, length):
    frame = pd.DataFrame([ROW, ROW | {"fit": None, "cover": None, "debt": None}] * length)
    typed = frame.convert_dtypes().astype({"cover": "category", "debt": "Float32"})

    np.testing.assert_array_equal(codec.read(typed).codes, codec.read(frame).codes)


@pytest.mark.parametrize("shape", [dict, pd.Series, lambda row: pd.DataFrame([row])])
def test_one_row_may_come_in_any_shape(codec, shape):
    np.testing.assert_array_equal(codec.read(as_frame(shape(ROW))).codes, codec.read(ROW).codes)


@pytest.mark.parametrize("row", [[1, 2], "text", pd.DataFrame([ROW, ROW])])
def test_what_is_not_one_row_is_refused(row):
    with pytest.raises(DataError, match="not-a-row"):
        as_frame(row)


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"cover": "Ful Cover"}, "`cover` holds `Ful Cover`.*did you mean `Full Cover`"),
        ({"grade": 2.5}, "`grade` holds `2.5`.*knows `1`, `2`, `3`"),
        ({"fit": 2}, "`fit` holds `2`, which is neither true nor false"),
        ({"debt": "n/a"}, "`debt` holds `n/a`.*`missing`"),
        ({"debt": "nan"}, "`debt` holds `nan`"),
        ({"debt": "1,000"}, "`debt` holds `1,000`.*no separator"),
        ({"debt": "1_0"}, "`debt` holds `1_0`"),
        ({"debt": [1]}, r"`debt` holds `\[1\]`"),
        ({"debt": math.inf}, "`debt` holds `inf`, which is too large"),
        ({"debt": -1e300}, r"`debt` holds `-1e\+300`, which is too large"),
        ({"debt": "9" * 5000}, r"`debt` holds `9{57}\.\.\.`, which is too large"),
        ({"cover": "\x1b[2J"}, r"holds `\\x1b\[2J`"),
        ({"own": 1}, "`own`, `rent` each hold `1`"),
        ({"own": 3}, "^column `own` holds `3`[^;]*$"),
        ({"own": None}, "`own` of `housing` is empty"),
        ({"risk_a": 0}, "`risk_a`, `risk_b` all hold `0`"),
        ({"some": 0, "much": 1}, "`much` holds `1` though `some` holds `0`"),
        ({"low": 1}, "`low` holds `1`, but `score` is `5`"),
        ({"fit": "?", "debt": "x"}, "`fit` holds `\\?`.*; column `debt` holds `x`"),
    ],
)
def test_a_bad_cell_spoils_only_its_own_row(codec, cells, message, length):
    rows = codec.read(pd.DataFrame([ROW] * length + [ROW | cells]))

    assert rows.problems[:-1] == [None] * length
    assert pd.Series(rows.problems[-1]).str.contains(message).item(), rows.problems[-1]
    pd.testing.assert_frame_equal(codec.frame(rows, [0]), codec.frame(codec.read(ROW), [0]))


def test_every_absent_column_is_named_with_a_likely_stand_in(codec):
    with pytest.raises(DataError) as error:
        codec.read(without("net_pay", "rent") | {"netpay_eur": 4})

    pay, rent = error.value.diagnostics
    assert (pay.code, rent.code) == ("missing-column", "missing-column")
    assert "`net_pay`" in pay.message and "`netpay_eur`" in pay.help
    assert "`rent`" in rent.message


def test_two_columns_that_could_be_one_feature_are_refused(codec):
    assert codec.values(codec.read(ROW | {"DEBT": 7}), 0)["debt"] == 0.1
    with pytest.raises(DataError, match=r"ambiguous-column.*`Debt`, `DEBT`"):
        codec.read(without("debt") | {"Debt": 1, "DEBT": 7})


def test_categories_that_differ_only_in_case_are_kept_apart(policy_of):
    codec = Codec(policy_of("features: {rating: {values: [Aa, AA]}}"))

    rows = codec.read(pd.DataFrame({"rating": ["Aa", " AA", "aa"]}))

    assert rows.codes[:2, 0].tolist() == [0, 1]
    assert "`aa`" in rows.problems[2]


@pytest.mark.parametrize("length", LENGTHS)
def test_missing_codes_reach_the_model_as_they_were(codec, length):
    rows = codec.read(pd.DataFrame([ROW | {"net_pay": -9, "cover": " ?", "debt": " "}] * length))

    values, record = codec.values(rows, 0), codec.record(rows, 0)

    assert [values[name] for name in ("net_pay", "cover", "debt")] == [None] * 3
    assert (record["net_pay"], record["cover"]) == (-9, "?")
    assert math.isnan(record["debt"])


def test_a_model_of_numbers_gets_an_empty_cell_for_a_code_that_is_text(policy):
    codec = Codec(policy, [Column("net_pay", numeric=True)])

    frame = codec.frame(codec.read(ROW | {"net_pay": "Unknown"}), [0])

    assert frame["net_pay"].dtype == float and frame["net_pay"].isna().all()


def test_the_model_gets_its_own_columns_in_its_own_spelling(policy):
    columns = [
        Column("cover", categories=(" NA", " full cover", " None")),
        Column("rent", categories=(False, True)),
        Column("fit", categories=("N", "Y")),
        Column("grade", categories=("1", "2", "3")),
        Column("net_pay", categories=(4, 5)),
    ]
    codec = Codec(policy, columns)
    rows = codec.read(ROW)
    codes = moved(codec, rows, cover="Full Cover", housing="free", fit=False, grade=3, net_pay=5)

    frame = codec.frame(rows, [0, 0], np.vstack([rows.codes, codes]))

    assert list(frame) == [each.name for each in columns]
    assert frame.to_numpy().tolist() == [
        [" None", True, "Y", "2", 4],
        [" full cover", False, "N", "3", 5],
    ]
    assert [dtype.kind for dtype in frame.dtypes] == list("ObOOi")


@pytest.mark.parametrize(
    ("given", "opposite"), [("Yes", "No"), ("y", "n"), ("TRUE", False), (1, 0)]
)
def test_a_function_gets_a_boolean_in_the_words_of_the_row(codec, given, opposite):
    rows = codec.read(ROW | {"fit": given})

    assert codec.record(rows, 0, moved(codec, rows, fit=False))["fit"] == opposite


def test_indicator_columns_follow_their_feature(codec):
    rows = codec.read(ROW)

    record = codec.record(rows, 0, moved(codec, rows, score=4, housing="own"))

    assert record == without("case") | {"score": 4, "low": 1, "high": 0, "own": 1, "rent": 0}


def test_empty_cells_in_other_rows_do_not_change_a_rows_types(codec):
    empty = dict.fromkeys(ROW)
    rows = codec.read(pd.DataFrame([ROW, empty]))

    assert rows.problems == [None, None]
    pd.testing.assert_frame_equal(codec.frame(rows, [0]), codec.frame(codec.read(ROW), [0]))
    assert codec.read(empty).cells["cover"].dtype == object
    assert codec.frame(codec.read(empty), [0])["cover"].dtype == object


def test_an_unlisted_input_passes_through(policy_of):
    columns = [Column("job", categories=("Cook", "Nurse")), Column("age", numeric=True)]
    policy = policy_of("{others: never, features: {age: {min: 0, max: 9}}}").for_model(columns)
    codec = Codec(policy, columns)

    rows = codec.read(pd.DataFrame({"job": ["cook ", "Pilot", None], "age": 1}))

    assert [codec.values(rows, at)["job"] for at in range(3)] == ["Cook", "Pilot", None]
    assert codec.frame(rows, [0, 1])["job"].tolist() == ["Cook", "Pilot"]
    assert codec.frame(codec.read({"job": None, "age": 1}), [0])["job"].dtype == object


def test_a_model_that_edits_its_frame_spoils_nothing(codec):
    rows = codec.read(ROW)
    frame = codec.frame(rows, [0])

    frame.iloc[0, 3] = 99.0
    frame.columns.name = "edited"

    assert codec.record(rows, 0) == without("case")
    assert codec.frame(rows, [0]).columns.name is None


def test_a_table_may_have_no_rows(codec):
    rows = codec.read(pd.DataFrame([ROW]).iloc[:0])

    assert rows.codes.shape == (0, 10)
    assert codec.frame(rows, [], rows.codes).shape == (0, len(ROW) - 1)


def test_pandas_2_gets_the_same_frame(codec, monkeypatch):
    rows = codec.read(ROW)
    expected = codec.frame(rows, [0, 0])
    monkeypatch.setattr(frames, "create_dataframe_from_blocks", None)

    pd.testing.assert_frame_equal(codec.frame(rows, [0, 0]).astype({"cover": object}), expected)


def test_a_used_codec_can_be_sent_to_a_worker(codec):
    expected = codec.read(without("burden")).codes

    copy = pickle.loads(pickle.dumps(codec))

    np.testing.assert_array_equal(copy.read(without("burden")).codes, expected)
