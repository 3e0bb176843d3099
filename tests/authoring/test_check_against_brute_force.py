"""Each claim of `check`, beside what trying every change of every original shows."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations
from random import Random
from types import SimpleNamespace

import pytest

import ifonly
from tests.authoring.small_policies import (
    Everything,
    as_records,
    as_value,
    asked_if_missing,
    is_admissible,
    names_in,
    small_policy,
)
from tests.reference import meaning
from tests.reference.language import value_of
from tests.reference.policies import Policy
from tests.reference.problems import load, random_policy, seeds

SEEDS = seeds(36)


@cache
def case_for(seed):
    policy = small_policy(Random(seed), rounds=1 + seed % 3)
    loaded = load(policy)
    findings = ifonly.check(loaded, time_limit=None).findings
    return SimpleNamespace(
        policy=policy,
        loaded=loaded,
        everything=Everything(policy),
        found=lambda *codes: [each for each in findings if each.code in codes],
        codes=[each.code for each in findings],
    )


def names_of(finding):
    return [each.name for each in finding.rules]


def rule_named(policy, name):
    return next(rule for rule in policy.rules if rule.name == name)


def premise_of(rule):
    condition = rule.condition
    while condition[0] == "concept":
        condition = condition[2]
    return condition[1] if rule.kind == "always" else condition


def assert_minimal_reason(everything, names, happens):
    def is_possible(kept):
        return any(happens(old, new) for old, new in everything.keeping(kept))

    assert not is_possible(names)
    assert all(is_possible(set(names) - {name}) for name in names)


def demanded(policy, rule, name, old, new):
    is_spared = rule.allows_existing and meaning.is_violated(policy, rule, old, old)
    return None if is_spared else meaning.asked_value(policy, rule, name, old, new)


def assert_contradictions(case):
    may_be_missing = asked_if_missing(case.policy) | {each.name for each in case.policy.formulas}

    def is_complete(old, new):
        return all(value is not None or name in may_be_missing for name, value in old.items())

    admits_something = any(is_complete(*pair) for pair in case.everything.keeping())
    assert admits_something != bool(case.found("contradiction"))
    for finding in case.found("contradiction"):
        assert_minimal_reason(case.everything, names_of(finding), is_complete)


def assert_frozen_features(case):
    moving = {name for pair in case.everything.keeping() for name in meaning.changed(*pair)}
    free = {x.name for x in case.policy.features if x.change != "never" and not x.formula}
    assert {each.feature for each in case.found("frozen-feature")} == free - moving
    for each in case.found("frozen-feature"):
        changes = lambda old, new, name=each.feature: old[name] != new[name]  # noqa: E731
        assert_minimal_reason(case.everything, names_of(each), changes)


def assert_impossible_values(case):
    claimed = set()
    for finding in case.found("impossible-value"):
        feature = case.policy[finding.feature]
        for value in finding.values:
            if feature.kind == "number":
                low, high = (Fraction(str(end)) for end in value)
                values = [each for each in feature.domain if low <= each <= high]
            else:
                values = [as_value(feature, case.loaded, value)]
                claimed.add((feature.name, *values))
            holds = lambda old, new, x=feature.name, values=values: new[x] in values  # noqa: E731
            assert_minimal_reason(case.everything, names_of(finding), holds)
    taken = {item for _, new in case.everything.keeping() for item in new.items()}
    listed = {(x.name, v) for x in case.policy.features if not x.formula for v in x.values}
    assert {each for each in claimed if not case.policy[each[0]].formula} == listed - taken


def assert_idle_rules(case):
    policy, everything = case.policy, case.everything
    findings = case.found("never-applies", "redundant-rule")
    idle = {names_of(each)[0] for each in findings}
    rest = Policy(policy.features, [rule for rule in policy.rules if rule.name not in idle])
    # Without all of them at once, the same changes are admissible, at the same price.
    admitted = everything.keeping()
    assert [pair for pair in everything.pairs if is_admissible(rest, *pair)] == admitted
    for old, new in admitted[:: len(admitted) // 100 + 1]:
        assert meaning.action_sets(rest, old, new) == meaning.action_sets(policy, old, new)
        assert meaning.penalty(rest, old, new) == meaning.penalty(policy, old, new)

    for finding in findings:
        name, *causes = names_of(finding)
        rule = rule_named(policy, name)
        if "can never apply" in finding.message:
            premise = premise_of(rule)
            applies = lambda *pair, x=premise: value_of(x, *pair) is True  # noqa: E731
            assert_minimal_reason(everything, causes, applies)
        elif rule.kind != "set":
            breaks = lambda *pair, x=name: x in meaning.broken_rules(policy, *pair)  # noqa: E731
            assert_minimal_reason(everything, causes, breaks)
    for rule in rest.rules:
        if rule.kind in ("always", "never", "then"):
            assert any(each - idle == {rule.name} for ways in everything.waivers for each in ways)


def assert_rival_demands_are_found(case):
    policy, found = case.policy, {frozenset(names_of(x)) for x in case.found("conflicting-demands")}
    for feature in policy.features:
        rules = [rule for rule in policy.rules if feature.name in rule.assignments]
        for first, second in combinations([x for x in rules if len(x.assignments) == 1], 2):
            both = {first.name, second.name}
            for (old, new), ways in zip(
                case.everything.pairs, case.everything.waivers, strict=True
            ):
                if any(len(each) == 1 and each < both for each in ways):
                    asked = {demanded(policy, x, feature.name, old, new) for x in (first, second)}
                    assert both in found or None in asked or len(asked) == 1


def assert_witnesses_are_real(policy, loaded, findings):
    for finding in findings:
        if finding.code not in ("conflicting-demands", "forbidden-demand"):
            continue
        old, new = as_records(policy, loaded, finding.witness)
        first, second = (rule_named(policy, name) for name in names_of(finding))
        name = finding.feature
        asked = demanded(policy, first, name, old, new)
        if finding.code == "conflicting-demands":
            other = demanded(policy, second, name, old, new)
            assert None not in (asked, other) and asked != other
        else:
            held = meaning.with_formulas(policy, old, new | {name: old[name]})
            assert asked == new[name] != old[name]
            assert second.name in meaning.broken_rules(policy, old, new)
            assert second.name not in meaning.broken_rules(policy, old, held)
        assert names_in([*first.expressions, *second.expressions]) <= set(finding.witness.shown)


def assert_unmet_demands(case):
    for finding in case.found("demand-never-met"):
        rule, name = rule_named(case.policy, names_of(finding)[0]), finding.feature
        for old, new in case.everything.keeping(names_of(finding)):
            if name is None:
                assert rule.condition and value_of(premise_of(rule), old, new) is not True
            else:
                asked = meaning.asked_value(case.policy, rule, name, old, new)
                assert asked is None or old[name] == new[name]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_claim_is_true_and_none_is_missed(seed):
    case = case_for(seed)
    print(case.policy.to_yaml())

    assert_contradictions(case)
    if not case.found("contradiction"):
        assert_frozen_features(case)
        assert_impossible_values(case)
        assert_idle_rules(case)
        assert_unmet_demands(case)
        assert_rival_demands_are_found(case)
        assert_witnesses_are_real(case.policy, case.loaded, case.found(*case.codes))


def test_the_random_policies_have_every_kind_of_fault():
    counts = Counter(code for seed in SEEDS for code in set(case_for(seed).codes))

    kinds = {"contradiction", "conflicting-demands", "forbidden-demand", "demand-never-met"}
    kinds |= {"never-applies", "redundant-rule", "impossible-value", "frozen-feature"}
    assert kinds <= set(counts)


@pytest.mark.parametrize("seed", seeds(40))
def test_witnesses_are_real_with_fine_grids_and_numbers_that_have_no_bounds(seed):
    policy = random_policy(Random(seed))
    loaded = load(policy)
    print(policy.to_yaml())

    report = ifonly.check(loaded, time_limit=None)

    assert_witnesses_are_real(policy, loaded, report)
