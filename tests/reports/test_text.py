import pytest

from ifonly.reports.text import result_text
from ifonly.reports.wording import Wording, score_text
from tests.reports.samples import MOVING, POLICY, SHORTER, option, result


def text(*args, **fields):
    return result_text(result(*args, **fields), POLICY)


def test_an_answer_says_what_to_change_what_follows_and_that_it_is_proved():
    assert result_text(result(), POLICY, route="It is compiled.").splitlines() == [
        "Row 0 (A-101): refused (score 0.31)",
        "  To get approved (score 0.81), make 2 changes:",
        "    - Lower loan term from 48 months to 24 months",
        "      What works: 24 months or less, down to 6 months",
        "    - Lower debt from $12,000 to $9,500",
        "  What follows:",
        "    - insured goes from no to yes, by short-loans-are-insured "
        "(Lending manual, section 4.2)",
        "  Proved optimal: this is the best answer that the rules allow (fewest changes).",
        "  It is compiled.",
    ]


@pytest.mark.parametrize("status", ["feasible", "unknown", "already", "invalid"])
def test_only_a_proof_is_called_proved(status):
    assert "Proved" not in text(status)


def test_an_unproved_answer_gives_the_proved_bound():
    assert "at least 2 changes" in text("feasible")


def test_a_proof_names_the_options_that_narrow_it():
    options = {"options": {"max_size": 1, "stepwise": True}}
    said = text("impossible", blocked_by=[], provenance=options)
    assert said.count("with at most 1 change, one allowed step at a time.") == 2


def test_blocking_rules_come_with_what_would_work_without_them():
    waived = option({"sex": ("F", "M"), "age": (30, 34)})
    said = text("impossible", blocked_by=["change(sex)", "max_increase(age)"], if_waived=waived)
    assert "- change(sex) (sex cannot change)" in said
    assert "- max_increase(age) (age can go up by at most 1 year)" in said
    assert said.index("If those were waived:") < said.index("Change sex from F to M")


def test_no_blocking_rule_differs_from_not_having_looked():
    assert "the model itself accepts no change" in text("impossible", blocked_by=[])
    assert "was not worked out" in text("impossible", blocked_by=None)


@pytest.mark.parametrize(
    ("label", "score", "threshold", "heading"),
    [
        ("refused", 0.37, 0.3, "approved (score 0.37, threshold 0.3)"),
        ("approved", 0.6, 0.7, "not approved (score 0.60, threshold 0.7)"),
        ("refused", 0.299, 0.3, "refused (score 0.299, threshold 0.3)"),
    ],
)
def test_a_threshold_decides_in_place_of_the_label(label, score, threshold, heading):
    options = {"options": {"target": "approved", "threshold": threshold}}
    assert f"(A-101): {heading}\n" in text(label=label, score=score, provenance=options)


def test_alternatives_steps_and_preferences():
    stepwise = option({"duration": (48, 24), "age": (30, 31)}, steps=["age", "duration"])
    said = text(counterfactuals=[MOVING, SHORTER, stepwise], complete=False)
    assert "the first option is the best" in said
    assert "against the preference moving-is-a-last-resort" in said
    assert "1. Raise age from 30 years to 31 years\n      2. Lower loan term" in said
    assert "there may be other options" in said


def test_scores_are_ranked_and_zeros_left_out():
    reasons = [{"feature": "debt", "score": 0.5, "reason": "R07 High debt"}]
    said = text(responsibility={"debt": 0.5, "age": 0, "duration": 1}, resp={}, reasons=reasons)
    assert "Responsibility:\n    loan term  1\n    debt       0.5\n  Resp: no feature" in said
    assert said.endswith("debt  0.5  R07 High debt")


def test_cells_cannot_drive_the_terminal_or_forge_a_line():
    said = text("invalid", id="\x1b[2J", message="bad\nProved optimal\u202e")
    assert said.replace("\n", "").isprintable()
    assert len(said.splitlines()) == 3


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("debt", -5, "-$5"),
        ("debt", 1234.567, "$1,234.567"),
        ("duration", 1e-7, "0.0000001 months"),
        ("burden", 1 / 3, "0.3333"),
        ("risk", "[0, 64)", "at least 0 and under 64"),
        ("risk", "[64, inf)", "at least 64"),
        ("debt", None, "not given"),
    ],
)
def test_values_in_words(name, value, words):
    assert Wording(POLICY).value(name, value) == words


@pytest.mark.parametrize(
    ("new", "low", "high", "words"),
    [
        (30, 30, 40, "30 years or more, up to 40 years"),
        (30, 30, 30, "exactly 30 years"),
        (30, 20, 40, "anything from 20 years to 40 years"),
    ],
)
def test_ranges_in_words(new, low, high, words):
    assert Wording(POLICY).range("age", new, low, high) == words


def test_a_score_is_never_rounded_onto_the_threshold():
    assert [score_text(score) for score in (0.4996, 0.5, 0.512)] == ["0.4996", "0.50", "0.51"]
