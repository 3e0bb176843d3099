"""What each kind of rule, and a formula, asks of a batch of records."""

from graphlib import TopologicalSorter

import numpy as np

from ifonly.evaluate.batch import Batch, differs
from ifonly.evaluate.interpreter import CONNECTIVES, Condition, Interpreter
from ifonly.evaluate.ratios import Ratios
from ifonly.ir import expressions as ex
from ifonly.ir.features import Feature, Kind
from ifonly.ir.rules import Assignment, Avoid, Rule, Set, limit_name


class Divisors:
    """Finds the rows that made a divisor zero, which would otherwise be a way out of a rule."""

    def __init__(self, interpreter: Interpreter, *expressions: ex.Expression) -> None:
        found = dict.fromkeys(part for each in expressions for part in ex.divisors_in(each))
        self._divisors = [
            interpreter.quantity(each) for each in found if not isinstance(each, ex.Number)
        ]

    def or_newly_zero(self, rows: np.ndarray, batch: Batch) -> np.ndarray:
        for divisor in self._divisors:
            is_zero = divisor(batch).is_zero()
            if is_zero.any():
                rows = rows | (is_zero & ~divisor(batch.original).is_zero())
        return rows


class Formula:
    def __init__(self, interpreter: Interpreter, feature: Feature) -> None:
        assert feature.formula is not None
        self.name = limit_name("formula", feature.name)
        self.position = interpreter.policy.positions[feature.name]
        self.inputs = interpreter.positions_read(feature.formula)
        self.compute = interpreter.value_for(feature, feature.formula)
        self._divisors = Divisors(interpreter, feature.formula)

    def due(self, batch: Batch) -> np.ndarray:
        """The codes it should have: the stored one until an input changes."""
        stored = batch.old[:, self.position]
        is_stale = batch.changed[:, self.inputs].any(axis=1)
        return np.where(is_stale, self.compute(batch), stored) if is_stale.any() else stored

    def broken(self, batch: Batch) -> np.ndarray:
        is_wrong = differs(self.due(batch), batch.new[:, self.position])
        return self._divisors.or_newly_zero(is_wrong, batch)


def formulas_in_order(interpreter: Interpreter) -> list[Formula]:
    """Each formula comes after those that it reads."""
    computed = (each for each in interpreter.policy.features if each.formula is not None)
    formulas = {each.position: each for each in (Formula(interpreter, f) for f in computed)}
    order = TopologicalSorter({position: each.inputs for position, each in formulas.items()})
    return [formulas[position] for position in order.static_order() if position in formulas]


class Demand:
    """One assignment of a `set` rule."""

    def __init__(self, interpreter: Interpreter, rule: "RuleCheck", assignment: Assignment) -> None:
        self.rule = rule
        self.feature = feature = interpreter.policy.feature(assignment.feature)
        self.position = interpreter.policy.positions[feature.name]
        value = assignment.value
        self._reads = interpreter.positions_read(value)
        # `a or b` can be known while `b` is not, which is not so for arithmetic.
        is_logical = feature.kind is Kind.BOOLEAN and isinstance(value, CONNECTIVES)
        self._logic = interpreter.condition(value) if is_logical else None
        self._value = interpreter.value_for(feature, value)
        if feature.is_number and feature.step:
            self._quantity = interpreter.quantity(value)
            self._original = interpreter.quantity(ex.Name(feature.name, old=True))
            self._step = Ratios.constant(feature.step)
            self._half_step = Ratios.constant(feature.step / 2)

    def codes(self, batch: Batch) -> np.ndarray:
        """The code that the feature must have, or NaN where the assignment does not apply."""
        holds = self.rule.condition(batch, None)[0]
        if not holds.any():
            return np.full(1, np.nan)
        if not (self.feature.is_number and self.feature.step):
            return np.where(holds, self._value(batch), np.nan)
        value = self._quantity(batch)
        stays = value.minus(self._original(batch)).absolute().compare("<", self._half_step)[0]
        codes = np.where(stays, batch.old[:, self.position], value.rounded(self._step).to_floats())
        return np.where(holds, codes, np.nan)

    def unmet(self, batch: Batch) -> np.ndarray:
        codes = self.codes(batch)
        return (codes == codes) & (codes != batch.new[:, self.position])

    def met(self, batch: Batch) -> np.ndarray:
        """Where the assignment applies and the feature has its value."""
        return self.codes(batch) == batch.new[:, self.position]

    def founded(self, batch: Batch, hidden: np.ndarray) -> np.ndarray:
        """Where it still applies with the hidden values taken as unknown. Needs `met`."""
        holds = self.rule.condition(batch, hidden)[0]
        if self._logic:
            return holds & np.logical_or(*self._logic(batch, hidden))
        return holds & ~hidden[:, self._reads].any(axis=1)


class RuleCheck:
    def __init__(self, interpreter: Interpreter, rule: Rule) -> None:
        self.name = rule.name
        self.rule = rule
        self.condition: Condition = interpreter.condition(rule.condition)
        assignments = rule.assignments if isinstance(rule, Set) else ()
        self.demands = [Demand(interpreter, self, each) for each in assignments]
        self._divisors = Divisors(interpreter, *rule.expressions)

    def violated(self, batch: Batch) -> np.ndarray:
        """Where the rule's own words are not met, whether or not it binds."""
        if not isinstance(self.rule, Set | Avoid):
            return self.condition(batch, None)[1]
        rows = np.zeros(1, dtype=bool)
        for demand in self.demands:
            rows = rows | demand.unmet(batch)
        return rows

    def spared(self, batch: Batch) -> np.ndarray:
        """Where `existing: allow` lifts the rule."""
        return self.violated(batch.original) if self.rule.spares_existing else np.zeros(1, bool)

    def broken(self, batch: Batch) -> np.ndarray:
        rows = self._divisors.or_newly_zero(self.violated(batch), batch)
        return rows & ~self.spared(batch) if self.rule.spares_existing else rows
