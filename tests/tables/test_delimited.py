import math
import os
import threading

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ifonly.ir.diagnostics import DataError, OptionError
from ifonly.tables import reading
from ifonly.tables.reading import Table, peek_columns, read_table
from ifonly.tables.text import read_text

CLEAN = "id,age,pay,housing\n007,31,1200.5,own\n008,45,15300.25,None\n009,22,,café\n"
COLUMNS = ["id", "age", "pay", "housing"]
RECORDS = [["007", 31, 1200.5, "own"], ["008", 45, 15300.25, "None"], ["009", 22, None, "café"]]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def save(tmp_path):
    def save(text, encoding="utf-8", name="rows.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def records(frame):
    return frame.astype(object).where(frame.notna(), None).values.tolist()


def refusal(path, **how):
    with pytest.raises(DataError) as caught:
        read_table(path, **how)
    return caught.value.diagnostics[0]


SAME_TABLE = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1200", "1.200").replace("15300", "15.300"),
    "thousands spaces": SEMICOLONS.replace("1200", "1\xa0200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "full-width digits": CLEAN.replace("1200.5", "１２００．５"),
    "exponent": CLEAN.replace("1200.5", "1.2005E+03"),
    "whole number with a point": CLEAN.replace("31", "31.0"),
    "declared separator": "sep=;\n" + SEMICOLONS,
    "title": "Refusals, March\n\n" + CLEAN,
    "padded title": "Refusals;;;\n;;;\n" + SEMICOLONS,
    "export details": "Exported,2024-03-01\nBy,accounts\nRows,3\n" + CLEAN,
    "group names": "Person,,Money,\n" + CLEAN,
    "empty rows": CLEAN.replace("own\n", "own\n\n  \n,,,\n") + ",,,\n",
    "stray spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "index column": "".join(f"{n},{line}" for n, line in enumerate(CLEAN.splitlines(True)))[1:],
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "files joined": CLEAN.replace("008", "\ufeffid,age,pay,housing\n008"),
}


@pytest.mark.parametrize("expected", [(), ("age", "pay", "housing")])
@pytest.mark.parametrize("way", SAME_TABLE)
def test_a_file_as_people_save_it_reads_as_the_clean_one(save, way, expected):
    frame = read_table(save(SAME_TABLE[way]), expected_columns=expected)

    assert list(frame.columns) == COLUMNS
    assert records(frame) == RECORDS
    assert (frame["age"].dtype, frame["pay"].dtype) == ("int64", "float64")


def test_a_header_is_respelt_unless_the_exact_name_is_there_too(save):
    frame = read_table(save("AGE,Net Pay,X,x\n1,2,3,4\n"), expected_columns=["age", "net_pay", "x"])

    assert list(frame.columns) == ["age", "net_pay", "X", "x"]


@pytest.mark.parametrize("name", ["007", "1e5", "1.10", "+44", "12345678901234567890", "true"])
def test_ids_come_back_as_written(save, name):
    frame = read_table(save(f"id,age\n{name},3\n"), text_columns=["id"])

    assert frame["id"].tolist() == [name]


def test_digits_that_a_float_cannot_hold_stay_text(save):
    frame = read_table(save("card,age\n9007199254740993,3\n"))

    assert frame["card"].tolist() == ["9007199254740993"]


def test_true_and_false_are_booleans_in_any_case(save):
    frame = read_table(save("fit,owner\nTRUE,yes\nfalse,no\n"))

    assert frame["fit"].dtype == bool
    assert records(frame) == [[True, "yes"], [False, "no"]]


def test_numbers_among_text_are_respelt_so_that_nobody_misreads_them(save):
    frame = read_table(save("pay;rate\n1.200;0,5\nn/a;1\n"))

    assert frame["pay"].tolist() == ["1200", "n/a"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("age;pay\n31;250\n45;1.200\n", 3),
        ("age\tpay\n31\t1,200\n", 2),
        ('age,pay\n31,"1,200"\n', 2),
        ("age;pay\n31;1.5\n45;2,5\n", 3),
    ],
)
def test_a_number_that_could_be_two_is_refused(save, text, line):
    diagnostic = refusal(save(text))

    assert (diagnostic.code, diagnostic.line) == ("ambiguous-number", line)
    assert "`pay`" in diagnostic.message


@pytest.mark.parametrize(
    ("text", "decimal", "pay"),
    [
        ("age;pay\n31;1.200\n", ",", 1200),
        ("age;pay\n31;1.200\n", ".", 1.2),
        ("age;pay\n31,5;1.200\n", None, 1200),
        ("age;pay\n31.5;1.200\n", None, 1.2),
        ("age,pay\n31,1.200\n", None, 1.2),
    ],
)
def test_the_option_or_another_column_settles_the_decimal_mark(save, text, decimal, pay):
    assert read_table(save(text), decimal=decimal)["pay"].tolist() == [pay]


def test_doubt_about_an_unused_column_is_no_obstacle(save):
    frame = read_table(save("age;note\n31;1.200\n"), expected_columns=["age"])

    assert records(frame) == [[31, "1.200"]]


def test_the_last_line_of_a_file_decides_how_the_first_chunk_reads(save, monkeypatch):
    monkeypatch.setattr(reading, "_CHUNK_ROWS", 2)
    text = "code;pay;age\n" + "7;1.200;30\n" * 5 + "007;0,5;\n"

    frames = list(Table(save(text)))

    assert [len(frame) for frame in frames] == [2, 2, 2]
    assert records(frames[0])[0] == ["7", 1200, 30]
    assert all(frame.dtypes.equals(frames[0].dtypes) for frame in frames)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (CLEAN.replace("15300", "15,300"), 3, "has 5 cells"),
        (CLEAN.replace("15300.25,None", "15,300.25,"), 3, "has 5 cells"),
        (CLEAN[:-8], 4, "has 2 cells"),
        (CLEAN + "Total,98,16500.75,\n", 5, "totals"),
        (CLEAN.replace("007", ",years,EUR,\n007"), 2, "units"),
    ],
)
def test_a_line_that_is_no_record_is_named_and_the_others_are_kept(save, text, line, cause):
    table = Table(save(text))

    [(row, problem)] = table.problems.items()
    assert (row, problem.line) == (line - 2, line)
    assert cause in problem.message
    assert list(pd.concat(table).index) == [each for each in range(len(table)) if each != row]
    assert refusal(save(text)).code == "bad-line"


def test_missing_codes_and_a_category_named_total_are_records(save):
    assert len(read_table(save("loss,age,pay\nnone,?,?\ntotal,31,5\ntotal,45,6\n"))) == 3


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("", "empty-table", None),
        ("31,1200,own\n45,900,rent\n", "no-header", 1),
        ("age,pay,age\n1,2,3\n", "duplicate-column", 1),
        (CLEAN.replace("None", '"None'), "broken-table", 3),
        ("age\n" + "9" * 4_000_001, "table-too-large", 2),
        (",".join(f"c{count}" for count in range(20_001)), "table-too-large", 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_file_is_refused_with_its_cause(save, text, code, line):
    diagnostic = refusal(save(text))

    assert (diagnostic.code, diagnostic.line) == (code, line)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_needs_naming_and_the_error_says_so(save, encoding):
    path = save(CLEAN, encoding)

    assert "--encoding" in refusal(path).help
    assert records(read_table(path, encoding=encoding)) == RECORDS
    assert read_text(path, encoding) == CLEAN


def test_files_that_cannot_be_opened(save, tmp_path):
    assert refusal(tmp_path / "absent.csv").code == "file-not-found"
    assert refusal(tmp_path).code == "unreadable-file"
    assert refusal(save(CLEAN), encoding="base64").code == "unknown-encoding"
    assert refusal(save(CLEAN, name="rows.xls")).code == "unsupported-table"
    with pytest.raises(DataError, match="file-too-large"):
        read_text(save(CLEAN), limit=10)


def test_a_header_alone_is_an_empty_table(save):
    frame = read_table(save("age,pay\n"))

    assert (list(frame.columns), len(frame)) == (["age", "pay"], 0)


def test_rows_are_chosen_by_number(save):
    table = Table(save(CLEAN))

    assert records(table.row(1)) == [RECORDS[1]]
    with pytest.raises(OptionError, match="no row 3"):
        table.row(3)


def test_a_pipe_is_read_once(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=(CLEAN, "utf-8"), daemon=True).start()

    assert peek_columns(pipe) is None
    assert records(read_table(pipe)) == RECORDS


@settings(max_examples=60)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
)
def test_numbers_survive_a_round_trip(tmp_path_factory, numbers, dialect):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    frame = pd.DataFrame({"x": numbers, "half": 0.5})
    frame.to_csv(path, sep=dialect[0], decimal=dialect[1], index=False)

    assert read_table(path)["x"].tolist() == numbers


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*',;\t"\n\n 0.1ax\0{}[]:', "1.200", "Total", '"a"']), max_size=25),
    st.sampled_from(["csv", "jsonl"]),
)
def test_any_text_gives_a_table_or_a_diagnostic(tmp_path_factory, pieces, suffix):
    path = tmp_path_factory.getbasetemp() / f"fuzz.{suffix}"
    path.write_text("".join(pieces))
    try:
        frame = read_table(path, expected_columns=["a"])
    except DataError as error:
        assert error.diagnostics[0].file == str(path)
    else:
        assert frame.columns.is_unique
        assert math.inf not in frame.values


@pytest.mark.parametrize("name", ["german", "car", "reachml_german"])
def test_public_data_reads_as_pandas_reads_it(shared, name):
    path = shared / "data" / f"{name}.csv"

    assert records(read_table(path)) == records(pd.read_csv(path))
