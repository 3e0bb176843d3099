"""The best counterfactual of one row, among those that act only on some features."""

from copy import copy
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.ir.features import Change, Feature
from ifonly.ir.rules import CheckedPolicy, Limit, limit_name
from ifonly.lower.layout import Layout, Original
from ifonly.models.forms import ScoreGoal
from ifonly.search.knapsack.filling import Choice, Filling
from ifonly.search.knapsack.gains import Gains
from ifonly.search.knapsack.linked import Linked
from ifonly.search.knapsack.links import Links
from ifonly.search.knapsack.narrowing import Demand
from ifonly.search.knapsack.options import by_group
from ifonly.search.knapsack.prices import Prices, digit_table
from ifonly.search.knapsack.singles import Singles
from ifonly.search.questions import Candidate, Features, Order

# Up to here, whole costs add up exactly in floats.
_EXACT = 2.0**50


class Scope(NamedTuple):
    """Which counterfactuals qualify, and in which order."""

    order: Order
    max_size: int | None
    among: Features
    waived: tuple[str, ...]
    forced: int | None = None  # a feature that must be acted on


class Unsettled(Exception):
    """The question is left to the solver. `candidate` is admissible, and may be the best."""

    def __init__(self, candidate: Candidate | None = None) -> None:
        self.candidate = candidate


class Knapsack:
    """What serves all rows."""

    def __init__(self, layout: Layout) -> None:
        assert isinstance(layout.goal, ScoreGoal)
        self.layout, self.digits, self._goal = layout, digit_table(layout), layout.goal
        self.waived: tuple[str, ...] = ()
        self.links, self.evaluator = Links(layout, ()), Evaluator(layout.policy)
        self._gains: dict[bool, list[list[Gains]]] = {}
        features = layout.policy.features
        self.ranked = np.array([at for at in range(len(features)) if at not in layout.formulas])
        self.weights = {rule.name: rule.weight for rule in layout.rules if rule.avoided}

    @property
    def actionable(self) -> Features:
        features = self.layout.policy.features
        return frozenset(at for at in self.layout.grids if features[at].is_actionable)

    def gains(self, codes: np.ndarray) -> list[list[Gains]]:
        """For each inequality of each alternative of that row's goal."""
        exact, terms = self._goal.when_whole, self.layout.terms
        is_whole = bool(exact and terms and terms.are_whole(codes))
        if is_whole not in self._gains:
            ways = exact if exact and is_whole else self._goal.alternatives
            self._gains[is_whole] = [[Gains(self.layout, each) for each in way] for way in ways]
        return self._gains[is_whole]

    def waiving(self, names: tuple[str, ...]) -> "Knapsack":
        """The same, where those rules and limits may be broken. Needs a waivable layout."""
        other, layout = copy(self), copy(self.layout)
        features = (
            _unlimited(each, names) if at in layout.grids else each
            for at, each in enumerate(layout.policy.features)
        )
        layout.policy = CheckedPolicy(tuple(features), layout.policy.rules)
        other.layout, other.waived, other.links = layout, names, Links(layout, names)
        return other


def _unlimited(feature: Feature, waived: tuple[str, ...]) -> Feature:
    lifted: dict[Limit, Any] = {
        "change": Change.ANY,
        "max_increase": None,
        "max_decrease": None,
        "fill": True,
    }
    keys = {str(key): to for key, to in lifted.items() if limit_name(key, feature.name) in waived}
    return replace(feature, **keys) if keys else feature


class Packing:
    """Of each alternative of the goal, only the inequality that the row misses most is searched.

    That admits too much, as the tolerance does. So an answer is the best if the model confirms it.
    """

    def __init__(self, knapsack: Knapsack, original: Original) -> None:
        assert original.readings is not None
        self._knapsack, self._old, self._readings = knapsack, original.codes, original.readings
        self._prices = Prices(knapsack.layout, knapsack.digits, original.codes)
        self._heeded, self.actionable = knapsack.links.always, knapsack.actionable
        self._needs = [
            max(((each.need(self._readings), each) for each in way), key=lambda pair: pair[0])
            for way in knapsack.gains(original.codes)
        ]

    def best(self, scope: Scope, deadline: float) -> Candidate | None:
        knapsack, old = self._knapsack, self._old[None]
        while True:
            choice, is_proved = self._under_heeded_rules(scope, deadline)
            if choice is None and is_proved:
                return None
            if choice is None:
                raise Unsettled
            broken, avoided = [], []
            if knapsack.layout.rules:
                new = choice.codes[None]
                breaches = knapsack.evaluator.broken(old, new, knapsack.waived)
                broken = [name for name, holds in breaches.items() if holds[0]]
                avoided = [n for n, x in knapsack.evaluator.avoided(old, new).items() if x[0]]
            unheeded = set(filter(knapsack.links.can_heed, broken + avoided)) - self._heeded
            if unheeded and is_proved:
                self._heeded |= unheeded
                continue
            if broken:
                raise Unsettled
            actions = tuple(choice.acts.nonzero()[0].tolist())
            penalty = sum((knapsack.weights[name] for name in avoided), Fraction(0))
            units = int(choice.cost) % self._prices.per_penalty
            candidate = Candidate(choice.codes, actions, penalty, units, knapsack.waived)
            if not is_proved:
                raise Unsettled(candidate)
            return candidate

    def _under_heeded_rules(self, scope: Scope, deadline: float) -> tuple[Choice | None, bool]:
        searches = [(*self._start(scope, gains), *need) for need, gains in self._needs]
        largest = len(scope.among) if scope.max_size is None else scope.max_size
        largest = min(largest, len(scope.among))
        least = min(self._knapsack.layout.least_size, largest)
        for size in range(least, largest + 1) if scope.order == "size" else [largest]:
            is_proved = all(
                filling.search(table, groups, Demand(need, blur, size), deadline)
                for filling, table, groups, need, blur in searches
            )
            found = [filling.best for filling, *_ in searches if filling.best]
            if found or not is_proved:
                return min(found, key=lambda each: each.key, default=None), is_proved
        return None, True

    def _start(self, scope: Scope, gains: Gains) -> tuple[Filling, np.ndarray, int]:
        """A search, its first options, and how many groups they should have."""
        knapsack, prices = self._knapsack, self._prices
        terms, links = self._readings @ gains.inequality.weights, knapsack.links.under(self._heeded)
        heaviest = sum(weight for link in links for weight in link.weights.values())
        if (heaviest + 1) * prices.per_penalty > _EXACT or not np.isfinite(terms).all():
            raise Unsettled
        listed = prices.positions.tolist()
        may_act = np.array([at in scope.among for at in listed])
        forced = None if scope.forced is None else listed.index(scope.forced)
        is_single = may_act.copy()
        for link in links:
            is_single[link.columns] = False
        singles = Singles(prices, gains, terms[prices.positions])
        linked = [
            Linked(n, link, prices, gains, terms) for n, link in enumerate(links, len(listed))
        ]
        table = by_group(
            singles.start(is_single.nonzero()[0], forced),
            *(each.start(may_act, forced) for each in linked),
        )
        filling = Filling([singles, *linked], len(listed), self._old, knapsack.ranked)
        return filling, table, int(is_single.sum()) + len(links)
