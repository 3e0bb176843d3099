"""Every answer to a problem, found by trying every record. It shares no code with ifonly."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product

from tests.reference import meaning


@dataclass(frozen=True, eq=False)
class Counterfactual:
    record: dict
    actions: frozenset
    penalty: Fraction
    distance: Fraction
    waivers: frozenset  # the rules and limits that would have to be waived

    @property
    def size(self):
        return len(self.actions)

    def cost(self, minimize="size"):
        if minimize == "size":
            return self.size, self.penalty, self.distance
        return self.penalty, self.distance, self.size


def every_record(policy, old, *, within_limits=False):
    """Each feature kept or given a value of its domain, in every way, with formulas up to date."""
    choices = {}
    for feature in policy.features:
        kept = old[feature.name]
        moves = [value for value in feature.domain or () if value != kept]
        if within_limits:
            moves = [value for value in moves if not meaning.broken_limits(feature, kept, value)]
        choices[feature.name] = [kept, *moves]
    records = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    for feature in policy.features:
        if feature.change == "derived" and feature.domain is None:
            records = [each for record in records for each in _as_set(policy, feature, old, record)]
    return [meaning.with_formulas(policy, old, record) for record in records]


def _as_set(policy, feature, old, record):
    """The record with each value that a rule could give a number that has no bounds.

    Such a value must read no formula and no other number without bounds.
    """
    values = [old[feature.name]]
    for rule in policy.rules:
        if feature.name in rule.assignments:
            value = meaning.value_of(rule.assignments[feature.name], old, record)
            values += [] if value is None else [meaning.round_half_up(value, feature.step)]
    return [record | {feature.name: value} for value in dict.fromkeys(values)]


class BruteForce:
    """`reaches` takes a list of records, and says of each whether the model gives it the target."""

    def __init__(self, policy, old, reaches):
        self.policy, self.old, self._reaches = policy, old, reaches

    @cached_property
    def counterfactuals(self):
        """Each admissible record that has the target, once for each of its action sets."""
        return [each for each in self._search(within_limits=True) if not each.waivers]

    @cached_property
    def with_waivers(self):
        """The same, and those that some waiver would admit."""
        return list(self._search(within_limits=False))

    def status(self, max_size=None):
        if self._reaches([self.old])[0]:
            return "already"
        return "optimal" if self.best(max_size=max_size) else "impossible"

    def best(self, minimize="size", *, actions=None, max_size=None):
        """A counterfactual of least cost, with exactly those actions if any are given."""
        found = _up_to(max_size, self.counterfactuals)
        found = [each for each in found if actions is None or each.actions == actions]
        return min(found, key=lambda each: each.cost(minimize), default=None)

    @cached_property
    def s_explanations(self):
        sets = {each.actions for each in self.counterfactuals}
        return {actions for actions in sets if not any(other < actions for other in sets)}

    @cached_property
    def c_explanations(self):
        return _smallest(self.s_explanations)

    @cached_property
    def responsibility(self):
        return {
            name: max(
                (Fraction(1, len(each)) for each in self.s_explanations if name in each), default=0
            )
            for name in self.old
        }

    def smallest_waivers(self, max_size=None):
        """The smallest sets of rules and limits whose waiver admits a counterfactual."""
        return _smallest({each.waivers for each in _up_to(max_size, self.with_waivers)})

    def _search(self, within_limits):
        policy, old = self.policy, self.old
        records = every_record(policy, old, within_limits=within_limits)
        for new, has_target in zip(records, self._reaches(records), strict=True):
            if not has_target:
                continue
            broken = meaning.broken(policy, old, new)
            is_hopeless = any(name.startswith(("domain(", "formula(")) for name in broken)
            if is_hopeless or (broken and within_limits):
                continue
            for actions in meaning.action_sets(policy, old, new):
                forced = {f"change({name})" for name in actions if policy[name].change == "derived"}
                yield Counterfactual(
                    new,
                    actions,
                    meaning.penalty(policy, old, new),
                    meaning.distance(policy, old, new, actions),
                    frozenset(broken | forced),
                )


def _up_to(max_size, counterfactuals):
    return [each for each in counterfactuals if max_size is None or each.size <= max_size]


def _smallest(sets):
    least = min(map(len, sets), default=0)
    return {each for each in sets if len(each) == least}
