"""`check` on policies with one known fault each, as a library call and as a command."""

import subprocess
from itertools import takewhile

import pandas as pd
import pytest

import ifonly
from tests.cli.running import COMMAND, run

FEATURES = """\
features:
  fit:    {type: boolean}
  gender: {values: [F, M], change: never}
  weight: {min: 80, max: 300}
  age:    {min: 18, max: 100, change: increase}
"""
HEAVY_MEN = "  heavy: {if: gender == 'M' and weight > 100, set: {fit: true}}\n"


def summary(report):
    return [(each.code, [rule.name for rule in each.rules]) for each in report]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("a: weight > 200\n  b: fit\n  c: weight < 150", [("contradiction", ["a", "c"])]),
        ("a: delta(age) < 0", [("contradiction", ["a", "change(age)"])]),
        ("a: age > 200 => fit", [("never-applies", ["a"])]),
        ("a: {never: weight > 300}", [("never-applies", ["a"])]),
        ("a: {avoid: changed(gender)}", [("never-applies", ["a", "change(gender)"])]),
        ("a: age > 70 => not fit\n  b: age > 80 => not fit", [("redundant-rule", ["b", "a"])]),
        ("a: {never: gender == 'F'}", [("impossible-value", ["a"])]),
        ("a: age > 80 => fit\n  b: age > 80 => not fit", [("impossible-value", ["a", "b"])]),
        ("a: age <= 90", []),
        ("a: delta(age) <= 0", [("frozen-feature", ["a", "change(age)"])]),
        ("a: {if: fit and changed(fit), then: delta(age) > 90}", [("demand-never-met", ["a"])]),
        (
            "a: {if: age < 30, set: {fit: true}}\n  b: {if: age < 20, set: {fit: true}}",
            [("redundant-rule", ["b", "a"])],
        ),
        ("a: age < 30 => fit\n  b: {if: age < 20, set: {fit: true}}", []),
    ],
)
def test_each_fault_is_blamed_on_its_own_rules(write, rules, expected):
    assert summary(ifonly.check(write(f"{FEATURES}rules:\n  {rules}\n"))) == expected


def test_set_rules_that_disagree_are_an_error_unless_a_rule_keeps_them_apart(write):
    rules = f"{FEATURES}rules:\n{HEAVY_MEN}  old: {{if: age > 80, set: {{fit: false}}}}\n"
    apart = "  apart: {never: age > 80 and weight > 90}\n"

    (finding,) = ifonly.check(write(rules))

    assert (finding.code, finding.severity, finding.line) == ("conflicting-demands", "error", 8)
    assert [finding.witness.changed[x] for x in ("gender", "weight", "age")] == ["M", 101, 81]
    assert summary(ifonly.check(write(rules + apart))) == []


@pytest.mark.parametrize("syntax", ["ttl", "owx"])
def test_it_finds_the_contradiction_for_heavy_men_over_80(shared, syntax):
    report = ifonly.check(shared / "ontologies" / "syntaxes" / f"hiring.{syntax}")

    (finding,) = (x for x in report if x.code == "forbidden-demand" and "age" in x.witness.shown)
    assert finding.rules[0].name == "heavy-men"
    assert finding.rules[1].because == "Nobody over 80 is fit"
    assert [finding.witness.changed[x] for x in ("gender", "weight", "age")] == ["M", 101, 81]


def test_it_counts_the_rows_of_adult_that_break_the_published_rules(shared, examples):
    policy = ifonly.load_policy(examples / "published/cogs_adult.yaml", shared / "data/adult.csv")

    report = ifonly.check(policy)

    assert [each.count for each in report] == [257, 3517, 894, 2, 4667]
    assert [row for row, _ in report.findings[3].rows] == [575, 27141]
    assert report.passed(strict=True)


def test_no_example_raises_a_false_alarm(examples):
    needs_data = {"geco_credit.yaml"}
    files = [*examples.glob("*/*.yaml"), *examples.glob("*/*.ttl")]
    policies = [x for x in files if "classifier" not in x.name and x.name not in needs_data]

    assert len(policies) > 8
    assert {x.name: summary(r) for x in policies if not (r := ifonly.check(x)).passed(True)} == {}


def test_a_fixed_number_is_tried_between_all_its_thresholds_with_no_caveat(write):
    policy = "features:\n  x: {type: number, change: never}\n  y: {type: boolean}\nrules:\n"
    rules = "  a: x > 0.001 and x < 0.002 => y\n  b: x > 5000000 and x < -1 => y\n"

    report = ifonly.check(write(policy + rules))

    assert summary(report) == [("never-applies", ["b"])]
    assert "taking" not in report.findings[0].message


def test_a_proof_about_arithmetic_with_no_bounds_states_its_range(write):
    policy = "features:\n  x: {type: number, change: never}\n  y: {min: 0, max: 9}\nrules:\n"

    report = ifonly.check(write(policy + "  a: x + y > 3\n  b: x + y > 2\n"))

    assert summary(report) == [("redundant-rule", ["b", "a"])]
    assert "taking `x` from -1000 to 1000 in steps of 0.1" in report.findings[0].message


def test_a_rule_is_not_redundant_where_a_missing_value_breaks_the_chain(write):
    policy = "features:\n  a: {type: boolean}\n  b: {min: 0, max: 9%s}\n  c: {type: boolean}\n"
    rules = "rules:\n  ab: a => b > 4\n  bc: b > 4 => c\n  ac: a => c\n"

    assert summary(ifonly.check(write(policy % "" + rules)))[0][1] == ["ac", "ab", "bc"]
    assert summary(ifonly.check(write(policy % ", missing: [-9]" + rules))) == []


def test_a_rule_that_rows_off_the_grid_break_is_not_idle(write):
    path = write("features:\n  x: {min: 0, max: 100, step: 10}\nrules:\n  a: {never: 1 < x < 9}\n")
    policy = ifonly.load_policy(path, pd.DataFrame({"x": [5, 20, 300]}))

    assert summary(ifonly.check(path)) == [("never-applies", ["a"])]
    assert [each.code for each in ifonly.check(policy)] == ["rows-out-of-range", "rows-break-rule"]


@pytest.mark.parametrize(
    ("feature", "gaps"),
    [
        ('{one_hot: {a: "[0, 64)", b: "[70, inf)"}}', ("[64, 70)",)),
        ('{one_hot: {a: "[0, 64)", b: "(64, inf)"}}', ("[64, 64]",)),
        ('{one_hot: {a: "[0, 63]", b: "[64, 70]"}}', None),
        ('{min: 0, max: 99, one_hot: {a: "[0, 64)", b: "[64, 90)"}}', ("[90, inf)",)),
    ],
)
def test_gaps_between_buckets(write, feature, gaps):
    report = ifonly.check(write(f"features:\n  risk: {feature}\n"))

    assert [(each.code, each.values) for each in report] == [("bucket-gap", gaps)] * bool(gaps)


def test_codes_for_no_value_are_reported_until_they_are_declared(write):
    data = pd.DataFrame({"pay": [-9, 10, 20, 35, 50], "job": ["?", "a", "b", "a", "b"]})
    features = "features:\n  pay: {type: number}\n  job: {type: category}\n"

    report = ifonly.check(ifonly.load_policy(write(features), data))

    assert [(x.code, x.values) for x in report] == [("undeclared-missing", (c,)) for c in (-9, "?")]
    assert not ifonly.check(
        ifonly.load_policy(write(f'{features}missing: [-9, "?"]'), data)
    ).findings


def test_rows_that_cannot_be_read_are_counted_and_absent_columns_named(write):
    data = pd.DataFrame({"gender": ["F", "X", "M"], "age": [30, 40, 90], "fit": [1, 1, 1]})
    policy = ifonly.load_policy(write(f"{FEATURES}rules:\n  a: age > 80 => not fit\n"), data)

    found = {each.code: each for each in ifonly.check(policy)}

    assert [row for row, _ in found["unreadable-rows"].rows] == [1]
    assert found["rows-break-rule"].rows == ((2, "fit true, age 90"),)
    assert "`weight`" in found["not-in-data"].message


def test_inputs_of_a_model_that_the_policy_does_not_cover(write):
    from sklearn.tree import DecisionTreeClassifier

    rows = pd.DataFrame({"age": [20, 60], "fit": [0, 1], "pay": [1, 2]})
    model = DecisionTreeClassifier().fit(rows, [0, 1])

    (uncovered,) = ifonly.check(write(FEATURES), model)
    covered = ifonly.check(write(f"{FEATURES}others: never\n"), model)

    assert uncovered.code == "unlisted-input" and "`pay`" in uncovered.message
    assert [(x.code, x.feature or x.values) for x in covered] == [
        ("unread-feature", "weight"),
        ("covered-by-others", ("pay",)),
    ]


def test_an_ontology_that_only_classifies_is_idle_until_a_rule_uses_it(write):
    write(
        """@prefix : <urn:x#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        :Person a owl:Class . :fit a owl:DatatypeProperty .
        :Lifter a owl:Class ; owl:equivalentClass
            [ a owl:Restriction ; owl:onProperty :fit ; owl:hasValue true ] .""",
        "terms.ttl",
    )
    policy = f"include: [terms.ttl]\nsubject: Person\n{FEATURES}"

    assert summary(ifonly.check(write(policy))) == [("idle-ontology", [])]
    assert summary(ifonly.check(write(f"{policy}rules:\n  a: Lifter => age < 80\n"))) == []


def test_what_time_leaves_open_is_undecided_and_not_claimed(write):
    path = write(f"{FEATURES}rules:\n  a: age > 70 => not fit\n  b: age > 80 => not fit\n")

    report = ifonly.check(path, time_limit=1e-9)

    assert summary(report) == [("undecided", [])]
    assert report.passed() and not report.passed(strict=True)


def test_exit_statuses_and_json(write):
    warned = write(f"{FEATURES}rules:\n{HEAVY_MEN}  seniors: age > 80 => not fit\n", "warned.yaml")
    wrong = write(f"{FEATURES}rules:\n  a: age > 100\n", "wrong.yaml")
    unusable = write(f"{FEATURES}rules:\n  a: aeg > 100\n", "unusable.yaml")

    assert [run("check", each).status for each in (warned, wrong, unusable)] == [0, 1, 2]
    assert run("check", warned, "--strict").status == 1
    finding, ending = run("check", warned, "--format", "json").objects
    assert finding.keys() == ending.keys()
    assert [(x["name"], x["line"]) for x in finding["rules"]] == [("heavy", 7), ("seniors", 8)]
    assert finding["witness"]["changed"]["fit"] is True
    assert [x["code"] for x in run("check", unusable, "--format", "json").objects] == [
        "unknown-name"
    ]


def test_the_reasoner_is_asked_only_on_request(write, monkeypatch):
    said = ifonly.Diagnostic("reasoner-disagrees", "no", "")
    monkeypatch.setattr("ifonly.authoring.reasoner.confirm_with_reasoner", lambda policy: [said])

    assert run("check", write(FEATURES)).status == 0
    assert run("check", write(FEATURES), "--reasoner").status == 1


def test_watching_survives_a_mistake_and_follows_included_files(write):
    included = write("rules:\n  a: aeg > 100\n", "more.yaml")
    path = write(f"include: [more.yaml]\n{FEATURES}")
    command = [*COMMAND, "check", path, "--watch"]

    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as ran:
        try:
            first = "".join(
                takewhile(lambda line: not line.startswith("note: watching"), ran.stdout)
            )
            included.write_text("rules:\n  a: age > 100\n", encoding="utf-8")
            second = next(line for line in ran.stdout if line.strip())
        finally:
            ran.terminate()

    assert "unknown-name" in first and "contradiction" in second


def test_ratios_and_products_of_fine_grids(write):
    """The last atom of this program is false from the start, which clingo needs help with."""
    policy = """\
features:
  debt: {min: 0, max: 50000}
  pay:  {min: 1000, max: 90000}
  rate: {min: 0.01, max: 0.2, step: 0.001}
  ok:   {type: boolean}
  burden:   {formula: debt / pay}
  interest: {formula: debt * rate, step: 1}
rules:
  a: burden > 0.4 => not ok
  b: debt / pay > 0.5 => not ok
  c: delta(debt) >= -2000
  d: delta(debt) > -2001
  e: interest <= pay
  f: ok => debt <= 0.45 * pay
  g: debt * rate <= 2 * pay
"""

    report = ifonly.check(write(policy))

    assert summary(report) == [("redundant-rule", list(each)) for each in ("ba", "dc", "fa", "ge")]


def test_the_rule_that_keeps_two_set_rules_apart_gets_no_warning(write):
    rivals = "rules:\n" + HEAVY_MEN + "  old: {if: age > 80, set: {fit: false}}\n"
    assert [each.code for each in ifonly.check(write(FEATURES + rivals))] == ["conflicting-demands"]
    guard = "  apart: {never: gender == 'M' and weight > 100 and age > 80}\n"
    assert ifonly.check(write(FEATURES + rivals + guard)).passed(strict=True)


def test_data_may_hold_the_buckets_of_a_number_without_the_number(write):
    buckets = "features: {risk: {min: 0, max: 9, one_hot: {low: '[0, 5)', high: '[5, 9]'}}}"
    data = pd.DataFrame({"low": [1, 0], "high": [0, 1]})
    policy = ifonly.load_policy(write(buckets), data, columns=["risk"])
    assert [each.code for each in ifonly.check(policy)] == ["not-in-data"]
