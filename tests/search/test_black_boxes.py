"""Models that can only be called: what is proved, what is not, and that the search stops."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

import ifonly

WIDE = "features:\n" + "".join(f"  {name}: {{min: 0, max: 99999}}\n" for name in "abc")
SMALL = "features:\n" + "".join(f"  {name}: {{min: 0, max: 9}}\n" for name in "abc")
ROW = dict.fromkeys("abc", 0)


@pytest.mark.parametrize(
    "model", [KNeighborsClassifier(3), MLPClassifier((8,), solver="lbfgs", random_state=0)]
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_grid_that_can_be_covered_gives_a_proof(policy_of, model):
    grid = pd.DataFrame(np.indices((10, 10, 10)).reshape(3, -1).T, columns=list("abc"))
    model.fit(grid[::7], grid[::7].sum(axis=1) > 12)
    accepted = grid[model.predict(grid)]
    explainer = ifonly.Explainer(model, policy_of(SMALL), target=True)

    result = explainer.explain(ROW)

    assert "black box" in explainer.route
    assert result.status == "optimal"
    least = min(zip((accepted > 0).sum(axis=1), accepted.sum(axis=1) / 9, strict=True))
    assert (result.best.size, result.best.distance) == pytest.approx(least)


def test_a_grid_too_large_to_cover_gives_a_tight_answer_and_only_what_was_proved(policy_of, clock):
    model = clock.slowed(lambda frame: (frame.a > 31415) & (frame.c > 27182), a_record=1e-6)

    result = ifonly.Explainer(model, policy_of(WIDE), target=True).explain(ROW)

    assert (result.status, result.size_at_least) == ("feasible", 2)
    assert result.best.record == {"a": 31416, "b": 0, "c": 27183}
    assert clock.now < 1  # no pass that cannot end in a proof is started


def test_what_the_search_misses_is_unknown_and_not_impossible(policy_of, clock):
    model = clock.slowed(lambda frame: (frame.a == 31415) & (frame.c == 27182), a_record=1e-5)

    result = ifonly.Explainer(model, policy_of(WIDE), target=True).explain(ROW)

    assert (result.status, result.size_at_least, result.blocked_by) == ("unknown", 2, None)


def test_a_single_working_value_is_found_where_its_size_can_be_covered(policy_of, clock):
    model = clock.slowed(lambda frame: (frame.b == 777) | (frame.a * frame.c > 9), a_record=1e-6)

    result = ifonly.Explainer(model, policy_of(WIDE), target=True).explain(ROW)

    assert (result.status, result.best.record) == ("optimal", ROW | {"b": 777})


def test_explanations_are_listed_even_if_their_values_are_not_proved_best(policy_of, clock):
    model = clock.slowed(lambda frame: (frame > 50000).sum(axis=1) >= 2, a_record=1e-6)

    result = ifonly.Explainer(model, policy_of(WIDE), target=True).explain(ROW, find="c")

    assert sorted("".join(each.actions) for each in result.counterfactuals) == ["ab", "ac", "bc"]
    assert (result.status, result.complete) == ("feasible", False)


@pytest.mark.parametrize(
    "options",
    [
        {"ranges": True},
        {"find": "s", "responsibility": True, "reasons": True, "resp": "uniform"},
        {"minimize": "distance", "stepwise": True},
        {"within": pd.DataFrame({"a": range(0, 99999, 7), "b": 0, "c": 0})},
    ],
    ids=lambda options: next(iter(options)),
)
@pytest.mark.parametrize(("a_call", "a_record"), [(0, 1), (0, 0.02), (1, 0)])
def test_a_slow_model_stops_in_time(policy_of, clock, a_call, a_record, options):
    model = clock.slowed(lambda frame: frame.a > 70000, a_call=a_call, a_record=a_record)

    result = ifonly.Explainer(model, policy_of(WIDE), target=True).explain(ROW, **options)

    # The row itself, the answers, one call under way and the ranges come on top of the limit.
    assert clock.now <= 10 + 3 * (a_call + a_record) + 2 * ("ranges" in options)
    assert result.status != "impossible"
    assert result.status != "optimal" or result.best.record["a"] < 70008


@pytest.mark.parametrize(("a_call", "a_record"), [(0, 0.02), (0.3, 0)])
def test_a_slow_model_still_gets_a_good_answer(policy_of, clock, a_call, a_record):
    model = clock.slowed(lambda frame: frame.b > 70000, a_call=a_call, a_record=a_record)

    result = ifonly.Explainer(model, policy_of(WIDE), target=True).explain(ROW)

    assert result.best.record == ROW | {"b": 70001}


def test_one_stalled_call_does_not_cost_the_proof(policy_of, clock):
    stalls = iter([0, 0, 0.5])

    def model(frame):
        clock.now += 0.003 + 1e-6 * len(frame) + next(stalls, 0)
        return frame.b > 70000

    assert ifonly.Explainer(model, policy_of(WIDE), target=True).explain(ROW).status == "optimal"


def test_a_record_is_not_asked_about_again_for_a_further_question(policy_of):
    calls = []

    def model(frame):
        calls.append(list(frame.itertuples(index=False)))
        return frame.sum(axis=1) > 12

    ifonly.Explainer(model, policy_of(SMALL), target=True).explain(
        ROW, find="s", responsibility=True
    )

    searched = [record for call in calls[1:-1] for record in call]
    assert len(searched) == len(set(searched)) > 200


def test_a_model_that_raises_is_told_on_which_record(policy_of):
    def model(frame):
        if (frame.b == 7).any():
            raise ValueError("unlucky")
        return frame.a > 100

    with pytest.raises(ifonly.ModelError) as raised:
        ifonly.Explainer(model, policy_of(SMALL), target=True).explain(ROW)

    [diagnostic] = raised.value.diagnostics
    assert diagnostic.code == "model-failed"
    assert diagnostic.message.endswith("ValueError: unlucky, on the row with `b` = 7")
