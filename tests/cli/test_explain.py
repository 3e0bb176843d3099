import csv
import json
import subprocess
import sys

import pandas as pd
import pytest

from tests.cli.running import run

pytestmark = pytest.mark.usefixtures("hiring")


def explain(*more, rows="rows.csv", model="classifier.yaml", target=("--target", "hired")):
    return run("explain", "policy.yaml", "--model", model, "--rows", rows, *target, *more)


def first(*more, **how):
    return explain("--row", 0, "--format", "json", *more, **how).objects[0]


def action_sets(result):
    return [set(each["actions"]) for each in result["counterfactuals"]]


def test_json_is_one_object_a_row_and_a_proof_of_impossibility_is_a_job_done():
    ended = explain("--format", "json")

    statuses = [result["status"] for result in ended.objects]
    assert statuses == ["optimal", "optimal", "impossible", "already", "optimal"]
    assert ended.objects[0]["counterfactuals"][0]["actions"] == {"weight": {"from": 95, "to": 101}}
    assert (ended.status, ended.err) == (0, "")


def test_text_says_what_to_change_what_follows_and_how_the_model_was_searched():
    ended = explain("--row", 0)

    assert all(part in ended.out for part in ("A-101", "101", "strong-men-qualify", "compiled"))
    assert "A-102" not in ended.out


def test_chosen_rows_keep_their_numbers():
    ended = explain("--row", 4, "--row", 1, "--format", "json")

    assert [(each["row"], each["id"]) for each in ended.objects] == [(1, "A-102"), (4, "A-105")]


def test_options_reach_the_search():
    assert action_sets(first("--find", "c")) == [{"weight"}, {"fit"}]
    assert len(action_sets(first("--find", "all", "--limit", 3))) == 3
    assert action_sets(first("--rule", "not changed(weight)")) == [{"fit"}]
    assert first("--max-size", 0)["status"] == "impossible"
    assert first("--responsibility")["responsibility"]["weight"] == 1
    assert first("--reasons")["reasons"][0]["score"] == 1


def test_the_provenance_shows_each_option_that_was_given():
    given = ("--resp", "uniform", "--stepwise", "--ranges", "--minimize", "distance")

    options = first(*given, "--time-limit", 30)["provenance"]["options"]

    expected = {"resp": "uniform", "stepwise": True, "ranges": True, "minimize": "distance"}
    assert options.items() >= (expected | {"time_limit": 30}).items()


def test_labelled_records_serve_as_the_model_or_as_the_records_on_offer(hiring):
    records = "fit,gender,weight,age,label\nfalse,M,95,28,refused\ntrue,M,170,28,hired\n"
    (hiring / "staff.csv").write_text(records)

    ended = run(
        *("explain", "policy.yaml", "--rows", "rows.csv", "--row", 0, "--target", "hired"),
        *("--within", "staff.csv", "--format", "json"),
    )

    [counterfactual] = ended.objects[0]["counterfactuals"]
    assert counterfactual["actions"] == {"weight": {"from": 95, "to": 170}}
    assert first("--within", "staff.csv")["provenance"]["options"]["within"]


def test_a_regressor_takes_a_range_and_what_it_prints_stays_out_of_the_results(hiring):
    (hiring / "pay.py").write_text(
        "import pandas as pd\n"
        "from sklearn.tree import DecisionTreeRegressor\n"
        "print('training')\n"
        "model = DecisionTreeRegressor().fit(pd.DataFrame({'age': [20, 40]}), [100, 200])\n"
    )

    result = first(model="pay.py:model", target=("--at-least", 150))

    assert result["counterfactuals"][0]["actions"] == {"age": {"from": 28, "to": 31}}


def test_an_absent_column_is_reported_with_its_file(hiring):
    (hiring / "few.csv").write_text("fit,gender,wieght,age\n")

    ended = explain(rows="few.csv")

    assert ended.status == 2
    assert all(part in ended.err for part in ("few.csv", "`weight`", "`wieght`"))


def test_the_ending_of_the_output_chooses_its_format(hiring):
    for name in ("out.csv", "out.jsonl", "out.html"):
        assert explain("-o", name).out == ""

    lines = list(csv.DictReader((hiring / "out.csv").read_text().splitlines()))
    assert (lines[0]["id"], lines[0]["to:weight"]) == ("A-101", "101")
    assert json.loads((hiring / "out.jsonl").read_text().splitlines()[2])["id"] == "A-103"
    assert (hiring / "out.html").read_text().lower().startswith("<!doctype html>")


def test_a_spreadsheet_export_gives_the_clean_files_answers(hiring):
    rows = pd.read_csv("rows.csv").assign(gender=lambda rows: rows["gender"].str.lower() + " ")
    rows = rows.astype({"weight": float}).assign(note="größer")[[*rows.columns[::-1], "note"]]
    text = rows.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    (hiring / "export.csv").write_text(f"Applicants\n\n{text}", "cp1252", newline="\r\n")
    rows.to_excel("export.xlsx", index=False)
    rows.to_parquet("export.parquet")
    rows.to_json("export.jsonl", orient="records", lines=True)

    clean = explain("--format", "json").out

    assert explain("--format", "json", "--encoding", "cp1252", rows="export.csv").out == clean
    for ending in ("xlsx", "parquet", "jsonl"):
        assert explain("--format", "json", rows=f"export.{ending}").out == clean


def test_bad_rows_are_invalid_and_the_others_go_on(hiring):
    lines = ["007,false,M,heavy,28", "008,false,M,1,095,28", "009,false,M,95,28"]
    (hiring / "bad.csv").write_text("\n".join(["applicant,fit,gender,weight,age", *lines]))

    ended = explain("--format", "json", rows="bad.csv")

    word, stray, good = ended.objects
    assert (word["id"], word["status"], stray["status"]) == ("007", "invalid", "invalid")
    assert "weight" in word["message"] and "heavy" in word["message"]
    assert "line 3" in stray["message"]
    assert (good["row"], good["id"], good["status"], ended.status) == (2, "009", "optimal", 1)


@pytest.mark.parametrize(
    ("more", "how", "cause"),
    [
        ((), {"rows": "absent.csv"}, "file-not-found"),
        ((), {"model": "absent.py:model"}, "absent.py"),
        ((), {"target": ("--target", "hird")}, "hired"),
        (("--row", 5), {}, "no-such-row"),
        (("--rule", "wieght > 3"), {}, "weight"),
        (("--time-limit", -1), {}, "time"),
        (("--threshold", 70), {}, "threshold"),
        (("--jobs", 0), {}, "jobs"),
        (("--decimal", "x"), {}, "decimal"),
        (("--at-least", 3), {}, "--target"),
        (("--template", "absent.j2"), {}, "file-not-found"),
        (("--scheduler", "nonsense://x"), {}, "no-scheduler"),
    ],
)
def test_unusable_input_ends_with_2_and_leaves_an_earlier_output(hiring, more, how, cause):
    (hiring / "out.txt").write_text("earlier")

    ended = explain("-o", "out.txt", *more, **how)

    assert (ended.status, ended.out) == (2, "")
    assert cause in ended.err
    assert [file.read_text() for file in hiring.glob("*out.txt*")] == ["earlier"]


@pytest.mark.parametrize("name", ["rows.csv", "policy.yaml", "model.py"])
def test_no_input_can_be_the_output(hiring, name):
    before = (hiring / name).read_bytes()

    assert "output-is-input" in explain("-o", name, model="model.py:model").err
    assert (hiring / name).read_bytes() == before


def test_compile_writes_the_policys_rules():
    assert "strong-men-qualify" in run("compile", "policy.yaml").out


def test_compile_writes_a_program_that_clingo_solves_alone():
    whole = ("--model", "classifier.yaml", "--rows", "rows.csv", "--target", "hired")
    for row, verdict in ((0, "OPTIMUM FOUND"), (2, "UNSATISFIABLE")):
        assert run("compile", "policy.yaml", *whole, "--row", row, "-o", "row.lp").status == 0

        clingo = [sys.executable, "-m", "clingo", "row.lp"]
        assert verdict in subprocess.run(clingo, capture_output=True, text=True).stdout


def test_compile_shows_the_column_that_a_term_is_bound_to(hiring):
    (hiring / "staff.ttl").write_text(
        "@prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
        "<urn:staff#hasWeight> a owl:DatatypeProperty .\n"
    )

    ended = run("compile", "policy.yaml", "staff.ttl", "--rows", "rows.csv", "--show-bindings")

    assert any("hasWeight" in line and "weight" in line for line in ended.out.splitlines())


def test_an_ending_that_cannot_be_written_is_refused_and_the_file_kept(hiring):
    (hiring / "book.xlsx").write_bytes(b"PK")

    ended = explain("-o", "book.xlsx")

    assert (ended.status, (hiring / "book.xlsx").read_bytes()) == (2, b"PK")
    assert "writes no .xlsx files" in ended.err
