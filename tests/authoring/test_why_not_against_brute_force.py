"""The answers of `why-not`, beside what trying every record shows."""

from random import Random

import pytest

import ifonly
from tests.authoring.small_policies import as_value
from tests.reference import meaning
from tests.reference.brute_force import BruteForce
from tests.reference.problems import TARGET, load, random_problem, seeds


def spelt(loaded, feature, value):
    if feature.kind == "number":
        return float(value)
    return loaded.feature(feature.name).values[value] if feature.kind == "ordinal" else value


def applied(policy, loaded, old, *changes):
    new = dict(old)
    for name, move in (item for each in changes for item in each.items()):
        new[name] = as_value(policy[name], loaded, move.new)
    return meaning.with_formulas(policy, old, new)


@pytest.mark.parametrize("seed", seeds(24))
def test_the_rules_broken_and_the_smallest_remedy_are_right(seed):
    problem, random = random_problem(seed), Random(seed)
    policy, old, loaded = problem.policy, problem.old, load(problem.policy)
    feature = random.choice([each for each in policy.features if each.domain])
    value = random.choice([each for each in feature.domain if each != old[feature.name]])
    model, reaches = problem.model, problem.reaches
    if seed % 3 == 0:
        model, reaches = None, lambda records: [True] * len(records)
    print(problem, feature.name, value)

    change = {feature.name: spelt(loaded, feature, value)}
    answer = ifonly.why_not(loaded, problem.row, change, model, target=model and TARGET)

    new = applied(policy, loaded, old, answer.changes, answer.consequences)
    broken = {each.rule.name for each in answer.broken}
    derived = {f"change({each.name})" for each in policy.features if each.change == "derived"}
    assert broken - derived == meaning.broken(policy, old, new)
    assert model is None or answer.decision.accepted == reaches([new])[0]
    ways = BruteForce(policy, old, reaches).counterfactuals
    ways = [each for each in ways if each.record[feature.name] == value]
    if answer.works:
        assert any(each.record == new and each.size <= 1 for each in ways)
    elif not ways:
        assert answer.remedy.status == "impossible"
    else:
        remedy = answer.remedy
        mended = applied(policy, loaded, old, answer.changes, remedy.actions, remedy.consequences)
        size = len(remedy.actions) + (feature.name not in remedy.consequences)
        assert remedy.status == "optimal"
        assert size == min(each.size for each in ways)
        assert mended in [each.record for each in ways]
