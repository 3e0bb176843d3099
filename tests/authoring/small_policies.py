"""Policies so small that every change of every original can be tried."""

import copy
import math
from fractions import Fraction
from functools import cached_property
from itertools import product
from random import Random

from tests.reference import meaning, random_features
from tests.reference.language import walk
from tests.reference.policies import Policy
from tests.reference.random_features import random_record
from tests.reference.random_rules import Expressions, is_settable, random_rules, set_rule

MOST_RECORDS = 24


def small_policy(random, rounds=2):
    """More rounds give more rules, and so more that contradict or repeat each other."""
    features = []
    while len(features) < 3:
        features = [random.choice(random_features.KINDS)(random, name, True) for name in "abc"]
        if math.prod(len(each.domain) for each in features) > MOST_RECORDS:
            features = []
    for feature in features:
        random_features.restrict(random, feature)
        feature.may_be_missing = feature.fill or feature.missing_code is not None
        if feature.change == "derived" and not is_settable(feature):
            feature.change = "any"
    inputs = [each for each in features if each.kind in ("number", "boolean")]
    if len(inputs) > 1 and random.random() < 0.3:
        features.append(random_features.formula(random, "ratio", inputs, random.random() < 0.4))
    policy = Policy(features)
    for feature in policy.formulas:
        random_features.restrict_formula(random, feature, [new for _, new in moves(random, policy)])
    for round in range(rounds):
        policy.rules += more_rules(random, policy, f"r{round}")
    if policy.rules and random.random() < 0.2:
        policy.rules.append(copy.copy(random.choice(policy.rules)))
        policy.rules[-1].name = "again"
    return policy


def moves(random, policy):
    olds = (random_record(random, policy) for _ in range(16))
    return [(x, meaning.with_formulas(policy, x, random_record(random, policy))) for x in olds]


def more_rules(random, policy, prefix):
    samples = moves(random, policy)
    rules = random_rules(random, policy.features, samples, allows_observed=False)
    settable = [each for each in policy.features if each.domain and is_settable(each)]
    if settable and random.random() < 0.3:
        expressions = Expressions(random, policy.features, samples)
        rules.append(set_rule(expressions, "extra", [random.choice(settable)]))
    for rule in rules:
        rule.name = f"{prefix}-{rule.name}"
        if rule.condition and rule.condition[0] == "concept":
            rule.condition = ("concept", f"{prefix}_{rule.condition[1]}", rule.condition[2])
    return rules


def edited(seed):
    """A policy, and the same after one or two edits."""
    random = Random(seed)
    old = small_policy(random, rounds=1)
    new = copy.deepcopy(old)
    for count in range(random.choice([1, 1, 2])):
        feature = random.choice([each for each in new.features if each.domain])
        edit = random.choice(["drop", "add", "change", "grid", "reorder", "free"])
        if edit == "drop" and new.rules:
            new.rules.remove(random.choice(new.rules))
        elif edit == "add":
            new.rules += more_rules(random, new, f"new{count}")[:1]
        elif edit == "change" and not (feature.max_increase or feature.max_decrease):
            ordered = ["increase"] * (feature.kind != "category")
            feature.change = random.choice(
                ["any", "derived", *ordered, *["never"] * (not feature.fill)]
            )
            feature.cost = None
        elif edit == "grid" and feature.kind == "number" and not feature.indicators:
            feature.step, feature.maximum = random.choice(
                [
                    (feature.step * 2, feature.maximum),
                    (feature.step * Fraction(3, 2), feature.maximum),
                    (feature.step, feature.maximum + feature.step),
                ]
            )
        elif edit == "free":
            for rule in new.rules:
                rule.allows_existing = False
        else:
            new.rules.reverse()
    return old, new


def asked_if_missing(policy):
    """The features that a `missing(...)` reads, itself or through a formula."""
    nodes = [part for rule in policy.rules for each in rule.expressions for part in walk(each)]
    names = names_in(part for part in nodes if part[0] == "missing")
    return names | names_in(each.formula for each in policy.formulas if each.name in names)


def names_in(nodes):
    return {part[1] for node in nodes for part in walk(node) if part[0] in ("name", "column")}


def values_of(name, policies):
    """What an original can hold: for a number, the coarsest grid that takes in each policy's."""
    features = [policy[name] for policy in policies]
    values = sorted({value for each in features for value in each.domain}, key=str)
    if features[0].kind == "number":
        step = Fraction(math.gcd(*(int(each.step * 10**6) for each in features)), 10**6)
        count = int((max(values) - min(values)) / step) + 1
        values = [min(values) + step * index for index in range(count)]
    asked = any(name in asked_if_missing(policy) for policy in policies)
    return values + [None] * (asked or any(each.may_be_missing for each in features))


class Everything:
    """Each change of each original, with the sets of rules and limits whose waiver admits it."""

    def __init__(self, policy, compared_with=()):
        self.policy = policy
        names = [each.name for each in policy.features if not each.formula]
        values = [values_of(name, [policy, *compared_with]) for name in names]
        records = [dict(zip(names, each, strict=True)) for each in product(*values)]
        records = [with_fresh_formulas(policy, each) for each in records]
        self.pairs = [
            (old, new)
            for old, new in product(records, repeat=2)
            if all(new[name] is not None or old[name] is None for name in names)
        ]

    @cached_property
    def waivers(self):
        return [waivers_for(self.policy, old, new) for old, new in self.pairs]

    def keeping(self, names=None):
        """The pairs that break none of those rules and limits, or none at all."""
        return [
            pair
            for pair, waivers in zip(self.pairs, self.waivers, strict=True)
            if any(not each if names is None else each.isdisjoint(names) for each in waivers)
        ]


def with_fresh_formulas(policy, record):
    for feature in policy.formulas:
        record[feature.name] = meaning.formula_value(feature, record)
    return record


def waivers_for(policy, old, new):
    broken = meaning.broken(policy, old, new)
    derived = {each.name for each in policy.features if each.change == "derived"}
    if not derived & meaning.changed(old, new):
        return [broken]
    action_sets = meaning.action_sets(policy, old, new)
    return [broken | {f"change({name})" for name in actions & derived} for actions in action_sets]


def is_admissible(policy, old, new):
    return set() in waivers_for(policy, old, new)


def as_value(feature, loaded, value):
    """One of ifonly's values as the reference spells it. `loaded` is the policy as it read it."""
    if value is not None and feature.kind == "number":
        return Fraction(str(value))
    if value is not None and feature.kind == "ordinal":
        return loaded.feature(feature.name).values.index(value)
    return value


def as_records(policy, loaded, witness):
    records = (
        {each.name: as_value(each, loaded, side[each.name]) for each in policy.features}
        for side in (witness.original, witness.changed)
    )
    return [with_fresh_formulas(policy, record) for record in records]
