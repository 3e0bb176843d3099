"""The verdicts of `diff`, beside what trying every change of every original shows."""

from functools import cache

import pytest

import ifonly
from tests.authoring.small_policies import Everything, as_records, edited, is_admissible
from tests.reference import meaning
from tests.reference.problems import load, seeds

SEEDS = seeds(36)
VERDICTS = {
    (False, False): "equivalent",
    (True, False): "stricter",
    (False, True): "looser",
    (True, True): "neither",
}


@cache
def case_for(seed):
    old, new = edited(seed)
    loaded = load(old)
    return old, new, loaded, ifonly.diff(loaded, load(new), time_limit=None)


def cheapest_ways(policy, other, pair):
    """The sets of actions that explain a change, among the features that both may act on."""
    derived = {x.name for each in (policy, other) for x in each.features if x.change == "derived"}
    return {actions for actions in meaning.action_sets(policy, *pair) if not actions & derived}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verdict_the_witnesses_and_the_differences_are_right(seed):
    old, new, loaded, found = case_for(seed)
    print(old.to_yaml(), new.to_yaml(), found, sep="\n")
    pairs = Everything(old, [new]).pairs
    admitted = [(is_admissible(old, *pair), is_admissible(new, *pair)) for pair in pairs]
    shared = [pair for pair, verdicts in zip(pairs, admitted, strict=True) if all(verdicts)]
    kinds = {each.kind for each in found.differences}

    assert found.verdict == VERDICTS[(True, False) in admitted, (False, True) in admitted]
    for disputes, admits, forbids in ((found.only_old, old, new), (found.only_new, new, old)):
        for each in disputes:
            pair = as_records(old, loaded, each.witness)
            assert is_admissible(admits, *pair) and not is_admissible(forbids, *pair)
            assert meaning.broken(forbids, *pair) <= {cited.name for cited in each.breaks}
    assert ("penalty" in kinds) == any(
        meaning.penalty(old, *pair) != meaning.penalty(new, *pair) for pair in shared
    )
    for each in found.differences:
        if each.kind == "penalty":
            pair = as_records(old, loaded, each.witness)
            assert [each.old, each.new] == [float(meaning.penalty(x, *pair)) for x in (old, new)]
    assert ("consequence" in kinds) == any(
        cheapest_ways(old, new, pair) != cheapest_ways(new, old, pair) for pair in shared
    )


def test_the_edits_give_every_verdict():
    assert {case_for(seed)[-1].verdict for seed in SEEDS} == set(VERDICTS.values())
