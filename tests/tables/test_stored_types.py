"""Excel, Parquet and JSON Lines, whose cells have types of their own."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from ifonly.tables import reading, workbooks
from ifonly.tables.reading import Table, read_table
from tests.tables.test_delimited import COLUMNS, RECORDS, records, refusal

OBJECTS = [dict(zip(COLUMNS, record, strict=True)) for record in RECORDS]


def workbook(folder, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


@pytest.mark.parametrize("expected", [(), ("age", "pay")])
def test_the_table_is_found_behind_a_notes_sheet_and_under_a_title(tmp_path, expected):
    table = [[None, *row] for row in [["Refusals"], [], COLUMNS, *RECORDS]]
    path = workbook(tmp_path, Notes=[["Read me"], ["Ask accounts"]], March=table)

    assert records(read_table(path, expected_columns=expected)) == RECORDS


def test_a_choice_between_sheets_is_left_to_the_user(tmp_path):
    path = workbook(tmp_path, March=[COLUMNS, RECORDS[0]], April=[COLUMNS, RECORDS[1]])

    assert "`March`, `April`" in refusal(path).help
    assert records(read_table(f"{path}:april")) == [RECORDS[1]]
    assert refusal(f"{path}:May").code == "which-sheet"


def test_a_stored_number_is_never_in_doubt_and_zeros_shown_are_kept(tmp_path):
    book = Workbook()
    for row in [["id", "rate", "age"], [7, 1.234, "31"]]:
        book.active.append(row)
    book.active["A2"].number_format = "000"
    book.save(tmp_path / "book.xlsx")

    assert records(read_table(tmp_path / "book.xlsx")) == [["007", 1.234, 31]]


def test_a_formula_with_no_result_is_not_a_missing_value(tmp_path):
    diagnostic = refusal(workbook(tmp_path, Rows=[["age", "pay"], [31, "=A2*40"]]))

    assert diagnostic.code == "uncalculated-formula"
    assert "B2" in diagnostic.message


def test_a_workbook_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MOST_UNPACKED_BYTES", 1000)

    assert refusal(workbook(tmp_path, Rows=[COLUMNS])).code == "table-too-large"


@pytest.mark.parametrize("name", ["rows.xlsx", "rows.parquet"])
def test_a_file_of_another_format_is_refused(tmp_path, name):
    (tmp_path / name).write_text("age,pay\n31,1200\n")

    assert refusal(tmp_path / name).code == "broken-table"


def test_parquet_keeps_its_types(tmp_path):
    extra = {
        "grade": pd.Categorical(["1", "2", "1"]),
        "rate": np.float32([0.1, 0.2, 0.3]),
        "debt": [Decimal("1.50")] * 3,
        "fit": True,
    }
    pd.DataFrame(OBJECTS).assign(**extra).to_parquet(tmp_path / "rows.parquet")

    read = records(read_table(tmp_path / "rows.parquet"))

    assert [record[:4] for record in read] == RECORDS
    assert read[0][4:] == ["1", 0.1, 1.5, True]


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(map(json.dumps, OBJECTS)),
        json.dumps(OBJECTS, indent=2),
        "\n".join(
            json.dumps({key.upper(): value for key, value in each.items() if value is not None})
            for each in OBJECTS
        ),
    ],
    ids=["lines", "array", "capitals and an absent key"],
)
def test_json_reads_as_the_same_table(tmp_path, text):
    (tmp_path / "rows.jsonl").write_text(text)

    assert records(read_table(tmp_path / "rows.jsonl", expected_columns=COLUMNS)) == RECORDS


def test_a_key_that_comes_late_is_missing_in_earlier_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_CHUNK_ROWS", 1)
    (tmp_path / "rows.jsonl").write_text('{"age": 31}\n{"pay": 5, "age": 45}\n')

    assert [records(each) for each in Table(tmp_path / "rows.jsonl")] == [[[31, None]], [[45, 5]]]


def test_bad_json_lines_do_not_lose_the_others(tmp_path):
    lines = ['{"age": 31}', '{"age": 4', '{"age": 1, "age": 2}', "[" * 100_000, '{"age": 45}']
    (tmp_path / "rows.jsonl").write_text("\n".join(lines))

    table = Table(tmp_path / "rows.jsonl")

    assert [problem.line for problem in table.problems.values()] == [2, 3, 4]
    assert pd.concat(table)["age"].to_dict() == {0: 31, 4: 45}
