import csv
from fractions import Fraction
from io import StringIO

import pytest

from ifonly.explaining.results import Counterfactual, Move, Result
from ifonly.ir.features import Feature, Kind
from ifonly.ir.rules import CheckedPolicy
from ifonly.reports.csv_rows import csv_cell, write_csv

POLICY = CheckedPolicy(
    (
        Feature("fit", Kind.BOOLEAN, values=(False, True)),
        Feature(
            "weight", Kind.NUMBER, minimum=Fraction(80), maximum=Fraction(300), step=Fraction(1)
        ),
    )
)


def lines_of(*results, **options):
    file = StringIO()
    write_csv(results, POLICY, file, options)
    return list(csv.DictReader(StringIO(file.getvalue())))


def test_each_counterfactual_is_a_line_with_its_moves_in_columns():
    follows = {"fit": Move(False, True, "strong")}
    first = Counterfactual(
        {"weight": Move(95, 101)}, follows, 0, 0.03, "hired", 0.8, {}, ranges={"weight": (101, 300)}
    )
    second = Counterfactual({"fit": Move(False, True)}, {}, 0, 1.0, "hired", 0.9, {})
    result = Result(
        4,
        "007",
        "optimal",
        counterfactuals=[first, second],
        original={"fit": False, "weight": 95},
        responsibility={"fit": 1.0, "weight": 0.5},
    )

    one, two = lines_of(result, ranges=True, responsibility=True)

    expected = {
        "row": "4",
        "id": "007",
        "rank": "1",
        "actions": "weight: 95 -> 101",
        "consequences": "fit: false -> true (strong)",
        "from:weight": "95",
        "to:weight": "101",
        "most:weight": "300",
        "responsibility:weight": "0.5",
    }
    assert {column: one[column] for column in expected} == expected
    assert (two["rank"], two["to:fit"], two["to:weight"]) == ("2", "true", "")


def test_a_row_with_no_counterfactual_still_has_its_line():
    blockers = [["change(fit)", "strong"], [], None]

    lines = lines_of(*(Result(0, None, "impossible", blocked_by=each) for each in blockers))

    assert [line["blocked_by"] for line in lines] == ["change(fit) | strong", "(none)", ""]


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+1+1", "'+1+1"),
        ("-1+1", "'-1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("\t=1+1", "' =1+1"),
        ("a;=1+1", "a;'=1+1"),
        ("a\n=1+1", "a\\n=1+1"),
        ("\x1b[2J", "\\x1b[2J"),
        (-1.5, "-1.5"),
        ("-9", "-9"),
        ("<=50K", "<=50K"),
        (float("nan"), ""),
    ],
)
def test_text_stays_text_and_numbers_stay_numbers(value, cell):
    assert csv_cell(value) == cell
