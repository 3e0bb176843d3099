"""What a policy means, worked out exactly and with no solver."""

import math
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import numpy as np

from ifonly.evaluate.batch import Batch
from ifonly.evaluate.interpreter import NO_SUCH_VALUE, Interpreter, Verdict
from ifonly.evaluate.limits import Limits
from ifonly.evaluate.ratios import ALWAYS, Integers, Ratios
from ifonly.evaluate.rules import Demand, RuleCheck, formulas_in_order
from ifonly.ir.expressions import Expression
from ifonly.ir.features import Change
from ifonly.ir.rules import Avoid, CheckedPolicy, limit_name

# The names of the features acted on, or a boolean matrix of rows by features.
Actions = Collection[str] | np.ndarray


class Evaluator:
    """Judges records against their originals.

    `old` and `new` are matrices of codes, with a row for each record. `old` may have a single row,
    which is then the original of all. No method changes its arguments.
    """

    def __init__(self, policy: CheckedPolicy) -> None:
        self.policy = policy
        interpreter = Interpreter(policy)
        self._condition = lru_cache(maxsize=256)(interpreter.condition)
        self._limits = Limits(interpreter)
        self._formulas = formulas_in_order(interpreter)
        self._rules = [RuleCheck(interpreter, rule) for rule in policy.rules]
        self._demands = [demand for rule in self._rules for demand in rule.demands]
        self._derived = {
            limit_name("change", feature.name): position
            for position, feature in enumerate(policy.features)
            if feature.change is Change.DERIVED and feature.formula is None
        }
        self._weights = {rule.name: rule.weight for rule in policy.rules if isinstance(rule, Avoid)}

    def __reduce__(self) -> tuple[Any, ...]:
        return Evaluator, (self.policy,)

    def truth(self, condition: Expression, old: np.ndarray, new: np.ndarray) -> Verdict:
        """Where a checked condition is true, and where it is false."""
        batch = Batch(old, new)
        true, false = self._condition(condition)(batch, None)
        return batch.spread(true).copy(), batch.spread(false).copy()

    def recompute(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """The new records, with their formulas brought up to date."""
        batch = Batch(old, np.array(new, dtype=float))
        self._update_formulas(batch)
        return batch.new

    def compute(self, records: np.ndarray, names: Collection[str]) -> np.ndarray:
        """The records, with the named formulas worked out afresh."""
        copy = np.array(records, dtype=float)
        for formula in self._formulas:
            if self.policy.features[formula.position].name in names:
                copy[:, formula.position] = formula.compute(Batch(copy, copy))
        return copy

    def broken(
        self, old: np.ndarray, new: np.ndarray, waived: Collection[str] = ()
    ) -> dict[str, np.ndarray]:
        """The rows that break each rule, and each limit that is broken at all.

        A derived feature breaks `change(x)` when no choice of actions makes it a consequence.
        """
        batch = Batch(old, new)
        broken = {rule.name: batch.spread(rule.broken(batch)) for rule in self._rules}
        broken |= self._limits.broken(batch)
        others = {formula.name: formula.broken(batch) for formula in self._formulas}
        others |= self._underived(batch, waived)
        broken |= {name: rows for name, rows in others.items() if rows.any()}
        return {name: rows for name, rows in broken.items() if name not in waived}

    def admissible(
        self, old: np.ndarray, new: np.ndarray, waived: Collection[str] = ()
    ) -> np.ndarray:
        faulty = np.zeros(len(np.atleast_2d(new)), dtype=bool)
        for rows in self.broken(old, new, waived).values():
            faulty |= rows
        return ~faulty

    def breaks(self, old: np.ndarray) -> dict[str, np.ndarray]:
        """The rows that break each rule as they stand, even one marked `existing: allow`."""
        batch = Batch(old, old)
        return {rule.name: batch.spread(rule.violated(batch)) for rule in self._rules}

    def avoided(self, old: np.ndarray, new: np.ndarray) -> dict[str, np.ndarray]:
        """The rows to which each `avoid` rule applies."""
        batch = Batch(old, new)
        rules = (rule for rule in self._rules if rule.name in self._weights)
        return {rule.name: batch.spread(rule.condition(batch, None)[0]) for rule in rules}

    def penalty(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """The float nearest to each exact sum of weights, so that equal penalties are equal."""
        if not self._weights:
            return np.zeros(len(np.atleast_2d(new)))
        common = math.lcm(*(weight.denominator for weight in self._weights.values()))
        total = Integers.of(0)
        for name, rows in self.avoided(old, new).items():
            total += Integers(rows.astype(np.int64), 1) * Integers.of(
                int(self._weights[name] * common)
            )
        return Ratios(total, Integers.of(common), ALWAYS).to_floats()

    def justified(self, old: np.ndarray, new: np.ndarray, actions: Actions) -> np.ndarray:
        """The rows in which every change is one of the actions, or follows from them."""
        batch = Batch(old, new)
        return np.logical_not(self._unjustified(batch, self._mask(actions)).any(axis=1))

    def causes(
        self, old_row: np.ndarray, new_row: np.ndarray, actions: Collection[str]
    ) -> dict[str, str] | None:
        """The rule behind each consequence, causes first. None if a change has no cause."""
        causes: dict[str, str] = {}
        left = self._unjustified(Batch(old_row, new_row), self._mask(actions), causes)
        return None if left.any() else causes

    def follow(self, old: np.ndarray, new: np.ndarray, actions: Actions) -> np.ndarray:
        """The new records with what `set` rules and formulas make of those actions.

        Only rules that bind are applied. The result still has to be checked: rules may disagree,
        or ask for a value that a feature cannot take.
        """
        batch = Batch(old, np.array(new, dtype=float))
        self._update_formulas(batch)
        is_action = self._mask(actions)
        demands: dict[int, list[tuple[Demand, np.ndarray]]] = {}
        for demand in self._demands:
            is_free = ~is_action[:, demand.position] & ~demand.rule.spared(batch)
            if demand.feature.change is not Change.NEVER and is_free.any():
                demands.setdefault(demand.position, []).append((demand, is_free))
        start = {position: batch.new[:, position].copy() for position in demands}
        # A chain of rules is no longer than the features it sets, and a cycle may never settle.
        for _ in range(len(demands) + 1):
            is_settled = True
            for position, wishes in demands.items():
                # A value is taken back once the rule that gave it no longer applies.
                codes = start[position]
                for demand, is_free in reversed(wishes):
                    asked = demand.codes(batch)
                    is_value = asked == asked if demand.feature.is_number else asked > NO_SUCH_VALUE
                    codes = np.where(is_free & is_value, asked, codes)
                if batch.write(position, codes):
                    self._update_formulas(batch)
                    is_settled = False
            if is_settled:
                break
        return batch.new

    def _mask(self, actions: Actions) -> np.ndarray:
        if isinstance(actions, np.ndarray):
            return np.atleast_2d(actions)
        mask = np.zeros((1, len(self.policy.features)), dtype=bool)
        mask[0, [self.policy.positions[name] for name in actions]] = True
        return mask

    def _update_formulas(self, batch: Batch) -> None:
        for formula in self._formulas:
            batch.write(formula.position, formula.due(batch))

    def _unjustified(
        self, batch: Batch, is_action: np.ndarray, causes: dict[str, str] | None = None
    ) -> np.ndarray:
        """The changes that do not follow from the actions, by row and feature."""
        hidden = batch.changed & ~is_action
        is_open = hidden.any(axis=0)
        formulas = [each for each in self._formulas if is_open[each.position]]
        demands = [(each, each.met(batch)) for each in self._demands if is_open[each.position]]

        def explain(position: int, rows: np.ndarray, cause: str) -> bool:
            rows = rows & hidden[:, position]
            if not rows.any():
                return False
            hidden[:, position] ^= rows
            if causes is not None:
                causes[self.policy.features[position].name] = cause
            return True

        progress = True
        while progress and hidden.any():
            progress = False
            for formula in formulas:
                rows = ~hidden[:, formula.inputs].any(axis=1)
                progress |= explain(formula.position, rows, formula.name)
            for demand, is_met in demands:
                rows = is_met & demand.founded(batch, hidden)
                progress |= explain(demand.position, rows, demand.rule.name)
        return hidden

    def _underived(self, batch: Batch, waived: Collection[str]) -> dict[str, np.ndarray]:
        """The rows in which each derived feature moved of its own accord."""
        derived = {name: place for name, place in self._derived.items() if name not in waived}
        positions = list(derived.values())
        if not positions or not batch.changed[:, positions].any():
            return {}
        # What no rule asks for is blamed alone, and not also all that follows from it.
        is_action = np.ones(batch.new.shape, dtype=bool)
        is_action[:, [formula.position for formula in self._formulas]] = False
        for demand in self._demands:
            if demand.position in positions:
                is_action[:, demand.position] &= ~demand.met(batch)
        is_blamed = (batch.changed & is_action) | self._unjustified(batch, is_action)
        return {name: is_blamed[:, position] for name, position in derived.items()}
