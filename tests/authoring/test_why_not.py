"""`why-not` on the examples."""

import pytest

import ifonly
from tests.cli.running import run

MAN = {"fit": False, "gender": "M", "weight": 95, "age": 28}


@pytest.fixture(scope="module")
def ask(examples):
    folder = examples / "hiring"

    def ask(changes, row=MAN, policy="policy.yaml"):
        model = folder / "classifier.yaml"
        return ifonly.why_not(folder / policy, row, changes, model, target="hired")

    return ask


@pytest.mark.parametrize("policy", ["policy.yaml", "hiring.ttl"])
def test_a_broken_rule_comes_with_its_place_and_its_values(ask, policy):
    answer = ask({"age": 85, "fit": True}, policy=policy)

    (breach,) = answer.broken
    assert breach.rule.name == "seniors-cannot-lift" and breach.rule.origin.line
    assert {name: move.new for name, move in breach.values.items()} == {"age": 85, "fit": True}
    assert answer.decision.accepted and not answer.works
    assert answer.remedy.status == "impossible"


def test_a_change_that_works_needs_no_remedy(ask):
    answer = ask({"weight": 110})

    assert answer.consequences["fit"].rule == "strong-men-qualify"
    assert answer.works and answer.remedy is None


def test_a_row_that_has_the_target_still_gets_a_remedy(ask):
    answer = ask({"fit": False}, MAN | {"fit": True})

    assert not answer.decision.accepted and answer.remedy.status == "impossible"
    assert (
        ask({"weight": 90}, MAN | {"fit": True, "gender": "F", "weight": 140}).remedy.status
        == "impossible"
    )


def test_a_derived_value_is_reached_through_its_cause(examples):
    loan = examples / "loan"

    ran = run(
        "why-not",
        loan / "policy.yaml",
        "--rows",
        loan / "applicants.csv",
        "--set",
        "age=45",
        "--format",
        "json",
    )

    (answer,) = ran.objects
    assert [each["name"] for each in answer["broken"]] == ["time-passes", "change(age)"]
    assert answer["remedy"]["actions"] == {"years_in_job": {"from": 1, "to": 3}}


def test_an_unlisted_category_is_shown_and_reaches_the_model(write):
    policy = write("features:\n  town: {type: category, change: never}\n  x: {min: 0, max: 3}\n")

    def model(frame):
        return (frame["town"] == "Leeds").astype(int)

    answer = ifonly.why_not(policy, {"town": "York", "x": 1}, {"town": "Leeds"}, model)

    assert answer.changes["town"].new == "Leeds" and answer.decision.accepted
    assert [each.rule.name for each in answer.broken] == ["change(town)"]
    assert answer.remedy.status == "impossible"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["incom=1"], "did you mean `income`"),
        (["burden=0.2"], "set its inputs"),
        (["housing=castle"], "castle"),
        (["income"], "NAME=VALUE"),
        (["debt=1", "debt=2"], "two values"),
    ],
)
def test_a_change_that_makes_no_sense_is_refused(examples, words, said):
    loan = examples / "loan"

    ran = run("why-not", loan / "policy.yaml", "--rows", loan / "applicants.csv", "--set", *words)

    assert ran.status == 2 and said in ran.err
