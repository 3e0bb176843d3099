"""`diff` on edits whose meaning is known."""

import pandas as pd
import pytest

import ifonly
from tests.cli.running import run

BASE = """\
features:
  fit:    {type: boolean}
  job:    {values: [clerk, mover, driver]}
  debt:   {min: 0, max: 50000, step: 100}
  pay:    {min: 1000, max: 90000, step: 500, max_increase: 5000}
  burden: {formula: debt / pay, step: 0.01}
rules:
  movers: {if: job == "mover", set: {fit: true}}
  affordable: changed(debt) => burden <= 0.4
  settled: {avoid: changed(job)}
"""


@pytest.fixture
def edit(write):
    def edit(old, new, **options):
        assert old in BASE
        return ifonly.diff(write(BASE, "old.yaml"), write(BASE.replace(old, new)), **options)

    return edit


@pytest.mark.parametrize(
    ("old", "new", "verdict", "kinds"),
    [
        (
            "changed(debt) => burden <= 0.4",
            "{never: burden > 0.4 and delta(debt) != 0}",
            "equivalent",
            [],
        ),
        ("burden <= 0.4", "burden < 0.41", "equivalent", []),
        ("burden <= 0.4", "burden < 0.4", "stricter", []),
        ("max_increase: 5000", "max_increase: 5500", "looser", []),
        ("max_increase: 5000", "max_increase: 5499", "equivalent", []),
        ("step: 100", "step: 200", "stricter", []),
        ("step: 100", "step: 250", "neither", []),
        ("max: 50000", "max: 60000", "equivalent", ["cost"]),
        ("set: {fit: true}", "then: fit", "equivalent", ["consequence"]),
        ("changed(job)}", "changed(job), weight: 2}", "equivalent", ["penalty"]),
        ("changed(job)}", "job != old(job)}", "equivalent", []),
        ("[clerk, mover, driver]", "[driver, mover]", "stricter", ["feature"]),
        ("{type: boolean}", "{type: boolean, change: derived}", "stricter", []),
        ("{type: boolean}", "{type: boolean, cost: 2}", "equivalent", ["cost"]),
        ("debt / pay", "2 * debt / pay", "stricter", ["formula"]),
        ("rules:", "  car: {type: boolean}\nrules:", "looser", ["feature"]),
    ],
)
def test_an_edit_is_judged_by_its_meaning(edit, old, new, verdict, kinds):
    found = edit(old, new)

    assert (found.verdict, [each.kind for each in found.differences]) == (verdict, kinds)
    assert found.is_same == (verdict == "equivalent" and not kinds)


def test_an_ontology_equals_the_yaml_that_says_the_same(examples):
    assert ifonly.diff(examples / "hiring/policy.yaml", examples / "hiring/hiring.ttl").is_same


def test_freeing_the_unlisted_inputs_is_looser_even_with_no_model(write):
    old, new = (write(f"{BASE}others: {x}\n", f"{x}.yaml") for x in ("never", "any"))

    assert ifonly.diff(old, new).verdict == "looser"


def test_a_feature_that_changes_its_kind_is_refused(edit):
    with pytest.raises(ifonly.PolicyError) as raised:
        edit("{formula: debt / pay, step: 0.01}", "{min: 0, max: 1, step: 0.01}")

    assert [(x.code, x.line) for x in raised.value.diagnostics] == [("incomparable-feature", 6)]


def test_no_verdict_is_given_when_time_runs_out(edit):
    found = edit("burden <= 0.4", "burden < 0.4", time_limit=1e-9)

    assert found.verdict == "undecided" and not found.is_same


def test_who_gains_and_who_loses_recourse(examples, write):
    folder = examples / "hiring"
    old, text = folder / "policy.yaml", (folder / "policy.yaml").read_text(encoding="utf-8")
    new = write(text.replace("max: 300", "max: 120").replace("age > 80 =>", "age > 99 =>"))
    rows = pd.DataFrame(
        {"fit": [0, 1, 0], "gender": ["M", "F", "M"], "weight": [95, 95, 95], "age": [28, 30, 85]}
    )

    found = ifonly.diff(old, new, folder / "classifier.yaml", iter([rows]), target="hired")

    groups = {key: [each.row for each in rows] for key, rows in found.recourse.groups.items()}
    assert groups == {"loses": [1], "gains": [2], "harder": [], "easier": [], "unsettled": []}


def test_the_command_fails_on_a_difference_only_when_strict(examples):
    old, new = examples / "tennis/policy.yaml", examples / "tennis/no-storms.yaml"
    rows = ["--model", examples / "tennis/classifier.yaml", "--rows", examples / "tennis/rows.csv"]

    (found,) = run("diff", old, new, *rows, "--format", "json").objects

    assert found["verdict"] == "stricter" and found["recourse"]["rows"] == 1
    assert [each["name"] for each in found["only_old"][0]["breaks"]] == ["no-storms"]
    assert [run("diff", old, x, "--strict").status for x in (old, new)] == [0, 1]
    assert run("diff", old, new).status == 0
