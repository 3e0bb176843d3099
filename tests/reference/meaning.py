"""The definitions of docs/semantics.md, for one record at a time."""

from fractions import Fraction
from itertools import combinations

from tests.reference.language import divisors, reads, round_half_up, value_of


def formula_value(feature, record):
    value = value_of(feature.formula, record, record)
    return round_half_up(value, feature.step) if value is not None and feature.step else value


def with_formulas(policy, old, new):
    """The record with each formula as it stood, or recomputed if one of its inputs changed."""
    new = dict(new)
    for feature in policy.formulas:
        is_stale = any(new[name] != old[name] for name in reads(feature.formula))
        new[feature.name] = formula_value(feature, new) if is_stale else old[feature.name]
    return new


def asked_value(policy, rule, name, old, new, hidden=frozenset()):
    """The value that a `set` rule gives the feature, or None if it does not apply."""
    if rule.condition and value_of(rule.condition, old, new, hidden) is not True:
        return None
    value, step = value_of(rule.assignments[name], old, new, hidden), policy[name].step
    if value is None or not step:
        return value
    if old[name] is not None and abs(old[name] - value) < step / 2:
        return old[name]
    return round_half_up(value, step)


def is_violated(policy, rule, old, new):
    if rule.kind == "always":
        return value_of(rule.condition, old, new) is False
    if rule.kind == "never":
        return value_of(rule.condition, old, new) is True
    if rule.kind == "then":
        applies = value_of(rule.condition, old, new) is True
        return applies and value_of(rule.then, old, new) is False
    if rule.kind == "set":
        asked = {name: asked_value(policy, rule, name, old, new) for name in rule.assignments}
        return any(value is not None and value != new[name] for name, value in asked.items())
    if rule.kind == "observed":
        seen = [old, *policy.data]
        return not any(all(row[name] == new[name] for name in rule.observed) for row in seen)
    return False


def zeroes_a_divisor(expressions, old, new):
    return any(
        value_of(divisor, old, new) == 0 and value_of(divisor, old, old) != 0
        for expression in expressions
        for divisor in divisors(expression)
    )


def breaks(policy, old):
    """The rules that a row breaks as it stands."""
    return {rule.name for rule in policy.rules if is_violated(policy, rule, old, old)}


def broken_rules(policy, old, new):
    return {
        rule.name
        for rule in policy.rules
        if is_violated(policy, rule, old, new) or zeroes_a_divisor(rule.expressions, old, new)
        if not (rule.allows_existing and is_violated(policy, rule, old, old))
    }


def broken_limits(feature, old, new):
    """The limits that a move of one feature breaks, leaving aside why a derived one moved."""
    if old == new:
        return set()
    broken = set()
    if feature.change == "never":
        broken.add("change")
    if old is None and not (feature.fill or feature.formula):
        broken.add("fill")
    if new is None:
        if not feature.formula:
            broken.add("domain")
    elif feature.kind == "number":
        is_low = feature.minimum is not None and new < feature.minimum
        is_high = feature.maximum is not None and new > feature.maximum
        if is_low or is_high or (feature.step and new % feature.step):
            broken.add("domain")
    if old is not None and new is not None and feature.kind != "category":
        if feature.change == ("decrease" if new > old else "increase"):
            broken.add("change")
        if feature.max_increase is not None and new - old > feature.max_increase:
            broken.add("max_increase")
        if feature.max_decrease is not None and old - new > feature.max_decrease:
            broken.add("max_decrease")
    return {f"{limit}({feature.name})" for limit in broken}


def broken(policy, old, new):
    """Every rule and limit that the record breaks. Its formulas must be up to date."""
    names = broken_rules(policy, old, new)
    for feature in policy.features:
        names |= broken_limits(feature, old[feature.name], new[feature.name])
        if feature.formula and zeroes_a_divisor([feature.formula], old, new):
            names.add(f"formula({feature.name})")
    return names


def changed(old, new):
    return {name for name in old if old[name] != new[name]}


def causes(policy, old, new, actions):
    """For each change that follows from the actions, the rules that it can be put down to."""
    hidden = changed(old, new) - set(actions)
    consequences = []
    while found := [name for name in hidden if _causes_of(policy, name, old, new, hidden)]:
        consequences += found
        hidden -= set(found)
    return {name: _causes_of(policy, name, old, new, hidden | {name}) for name in consequences}


def _causes_of(policy, name, old, new, hidden):
    if formula := policy[name].formula:
        return set() if reads(formula) & hidden else {f"formula({name})"}
    return {
        rule.name
        for rule in policy.rules
        if name in rule.assignments and new[name] is not None
        if asked_value(policy, rule, name, old, new, hidden) == new[name]
    }


def is_justified(policy, old, new, actions):
    return changed(old, new) == {*actions, *causes(policy, old, new, actions)}


def action_sets(policy, old, new):
    """Every set of changes from which the rest follow, whether or not one may act on them."""
    free = sorted(name for name in changed(old, new) if policy[name].domain is not None)
    settable = {name for rule in policy.rules for name in rule.assignments}
    optional = [name for name in free if name in settable]
    subsets = (each for size in range(len(optional) + 1) for each in combinations(optional, size))
    candidates = (frozenset(free) - set(following) for following in subsets)
    return [actions for actions in candidates if is_justified(policy, old, new, actions)]


def avoided(policy, old, new):
    rules = (rule for rule in policy.rules if rule.kind == "avoid")
    return [rule for rule in rules if value_of(rule.condition, old, new) is True]


def penalty(policy, old, new):
    return sum((rule.weight for rule in avoided(policy, old, new)), Fraction(0))


def distance(policy, old, new, actions):
    total = Fraction(0)
    for name in actions:
        feature = policy[name]
        if old[name] is None or feature.kind in ("boolean", "category"):
            share = 1
        elif feature.kind == "ordinal":
            share = Fraction(abs(new[name] - old[name]), len(feature.values) - 1)
        else:
            share = abs(new[name] - old[name]) / (
                feature.scale or feature.maximum - feature.minimum
            )
        total += share * (1 if feature.cost is None else feature.cost)
    return total
