"""Samples as people have them: extra columns, repeats, bad cells and values between steps."""

import numpy as np
import pandas as pd
import pytest

import ifonly
from tests.reference import comparing, variants
from tests.reference.problems import TARGET, load, random_problem, seeds

POLICY = "features:\n  pay: {min: 0, max: 900000}\n  city: {values: [A, B], change: never}\n"
ROW = {"pay": 1000, "city": "A"}


def pays_enough(frame):
    return np.where(frame.pay > 50000, "yes", "no")


def sample(*rows):
    return pd.DataFrame(rows, columns=["name", "pay", "city", "label"])


@pytest.mark.parametrize("seed", seeds(6))
def test_labels_alone_give_what_a_model_gives_within_the_sample(seed):
    problem = random_problem(seed, "table")
    frame = problem.model
    explainer = ifonly.Explainer(ifonly.LabelledSample(frame), load(problem.policy), TARGET)
    records = [each.record for each in problem.answers.with_waivers]
    narrowed = variants.within(problem, records)

    result = explainer.explain(problem.row, within=frame, responsibility=True)

    comparing.assert_best(narrowed, result)
    if result.status == "optimal":
        comparing.assert_responsibility(narrowed, result.responsibility)
    elif result.status == "impossible":
        comparing.assert_blocked_by(narrowed, result)


@pytest.mark.parametrize(("pay", "offered"), [(61234, 61234), (61234.56789, 61234.6)])
@pytest.mark.parametrize("has_model", [True, False])
def test_a_default_step_does_not_turn_down_a_real_value(policy_of, has_model, pay, offered):
    frame = sample(("Ann", 1000, "A", "no"), ("Bo", pay, "A", "yes"), ("Cy", 50010, "B", "yes"))
    model = pays_enough if has_model else ifonly.LabelledSample(frame)
    explainer = ifonly.Explainer(model, policy_of(POLICY), target="yes")

    result = explainer.explain(ROW, within=frame)

    assert (result.status, result.best.record) == ("optimal", {"pay": offered, "city": "A"})
    assert result.message is None
    assert "sample" in explainer.route_for(within=frame)
    assert "sample's records" not in explainer.route


def test_a_stated_step_binds_and_the_result_says_what_it_cost(policy_of):
    frame = sample(("Bo", 61234, "A", "yes"), ("Cy", 70000, "A", "yes"), ("Di", 7, "B", "yes"))
    policy = policy_of(POLICY.replace("900000", "900000, step: 1000"))

    result = ifonly.Explainer(pays_enough, policy, target="yes").explain(ROW, within=frame)

    assert result.best.record["pay"] == 70000
    assert result.message.startswith("1 of the sample's rows were left out")
    assert "`pay`" in result.message


def test_rows_that_cannot_be_read_are_left_out_and_counted(policy_of):
    frame = sample(("Bo", 60000, "Z", "yes"), ("Cy", 70000, "A", "yes"), ("Di", 55000, "A", None))
    explainer = ifonly.Explainer(ifonly.LabelledSample(frame), policy_of(POLICY), target="yes")

    result = explainer.explain(ROW, within=frame)

    assert (result.label, result.best.record["pay"]) == (None, 70000)
    assert "1 of the sample's rows cannot be read" in result.message
    assert "`city`" in result.message


@pytest.mark.parametrize(("threshold", "pay", "score"), [(None, 3000, 2 / 3), (1, 4000, 1)])
def test_repeated_records_vote(policy_of, threshold, pay, score):
    votes = {1000: "n", 2000: "ny", 3000: "yny", 4000: "yy"}
    frame = sample(*(("X", each, "A", label) for each in votes for label in votes[each]))
    explainer = ifonly.Explainer(ifonly.LabelledSample(frame), policy_of(POLICY), "y", threshold)

    best = explainer.explain(ROW, within=frame).best

    assert (best.record["pay"], best.score) == (pay, pytest.approx(score))


def test_others_holds_the_unlisted_columns_of_a_labelled_sample(policy_of):
    frame = sample(("Ann", 1000, "A", "no"), ("Bo", 60000, "A", "yes"))
    policy = policy_of(POLICY + "others: never\n")
    explainer = ifonly.Explainer(ifonly.LabelledSample(frame), policy, target="yes")

    assert explainer.explain(ROW | {"name": "Ann"}, within=frame).status == "impossible"


def test_a_sample_without_labels_or_without_a_feature_is_refused(policy_of):
    frame, policy = sample(("Bo", 60000, "A", "yes")), policy_of(POLICY)

    with pytest.raises(ifonly.ModelError, match="no labels under `city`"):
        ifonly.Explainer(ifonly.LabelledSample(frame.drop(columns="label")), policy)
    with pytest.raises(ifonly.DataError, match=r"in the sample, .*`pay`"):
        ifonly.Explainer(pays_enough, policy).explain(ROW, within=frame.drop(columns="pay"))
