"""What a condition can come to anywhere in a box. It errs only by allowing too much.

Everything is a pair of arrays, the least and the greatest value in each box. A condition is
(True, True) if it is true throughout, (False, False) if it is false throughout, and otherwise
(False, True). A number that may be unknown has NaN for both.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ifonly.ir import expressions as ex
from ifonly.lower.comparisons import is_condition
from ifonly.lower.rules import Rounded, Surely, expand
from ifonly.search.sweep.boxes import Boxes
from ifonly.search.sweep.moves import Moves

Span = tuple[Any, Any]
# Arithmetic on whole numbers is exact below this.
_WHOLE = 2.0**52


class _Step(NamedTuple):
    compute: Callable[..., Span]
    operands: tuple[int, ...]
    largest: float  # a bound on its size if it is surely an exact whole number, else infinity


class Intervals:
    """Conditions are added one by one to a list of steps, in which each part appears once."""

    def __init__(self, moves: Moves) -> None:
        self._moves, self._layout, self._policy = moves, moves.layout, moves.layout.policy
        self._columns = {at: column for column, at in enumerate(moves.positions)}
        self._steps: list[_Step] = []
        self._known: dict[tuple[ex.Expression, bool], int] = {}

    def evaluate(self, boxes: Boxes) -> list[Span]:
        """The span of every step; `condition` and `number` say which is which."""
        self._boxes, self._home = boxes, self._moves.home.take(boxes.row, axis=1)
        spans: list[Span] = []
        with np.errstate(all="ignore"):
            for compute, operands, _ in self._steps:
                spans.append(compute(*[spans[each] for each in operands]))
        return spans

    def condition(self, node: ex.Expression) -> int:
        if (node, True) not in self._known:
            self._known[node, True] = self._condition(node)
        return self._known[node, True]

    def number(self, node: ex.Expression) -> int:
        if (node, False) not in self._known:
            self._known[node, False] = self._quantity(node)
        return self._known[node, False]

    def _add(self, compute: Callable[..., Span], *operands: int, largest: float = math.inf) -> int:
        self._steps.append(_Step(compute, operands, largest))
        return len(self._steps) - 1

    def _condition(self, node: ex.Expression) -> int:
        match node:
            case ex.Truth(value):
                return self._add(lambda: (np.bool_(value),) * 2)
            case ex.Not(operand):
                return self._add(_negation, self.condition(operand))
            case Surely(operand) | ex.And((operand,)) | ex.Or((operand,)):
                return self.condition(operand)
            case ex.And(()) | ex.Or(()):
                return self.condition(ex.Truth(isinstance(node, ex.And)))
            case ex.And(operands):
                return self._add(_least, *map(self.condition, operands))
            case ex.Or(operands):
                return self._add(_greatest, *map(self.condition, operands))
            case ex.Implies(left, right):
                return self.condition(ex.Or((ex.Not(left), right)))
            case ex.Iff(left, right):
                return self.condition(ex.And((ex.Implies(left, right), ex.Implies(right, left))))
            case ex.Name():
                return self.condition(ex.Compare(">", node, ex.Number(Fraction(0))))
            case ex.Compare("<", left, right):
                return self._add(_less, self.number(left), self.number(right))
            case ex.Compare(">", left, right):
                return self.condition(ex.Compare("<", right, left))
            case ex.Compare("!=", left, right):
                return self.condition(ex.Or(tuple(ex.Compare(s, left, right) for s in ("<", ">"))))
            case ex.Compare(symbol, left, right):
                opposite: Any = {"==": "!=", "<=": ">", ">=": "<"}[symbol]
                return self.condition(ex.Not(ex.Compare(opposite, left, right)))
            case ex.In(ex.Name(name) as operand, values):
                listed = [each in values for each in self._policy.feature(name).values]
                before = np.cumsum([False, *listed, False])
                return self._add(lambda span: _among(span, before), self.number(operand))
            case ex.Changed(ex.Name(name)):
                return self._changed(self._policy.positions[name])
            case ex.Missing(operand):
                return self._add(lambda span: (np.False_, np.isnan(span[0])), self.number(operand))
        return self._add(lambda: (np.False_, np.True_))

    def _quantity(self, node: ex.Expression) -> int:
        match node:
            case ex.Number(value):
                is_whole = value.denominator == 1 and abs(value) < _WHOLE
                span = (np.float64(value), np.float64(value))
                return self._inexact(lambda: span, largest=abs(span[0]) if is_whole else math.inf)
            case ex.Name(name, old):
                return self._feature(self._policy.positions[name], old)
            case ex.Rank(operand):
                return self.number(operand)
            case ex.Arithmetic(symbol, left, right):
                operands = self.number(left), self.number(right)
                first, second = (self._steps[each].largest for each in operands)
                largest = {"*": (first + 1) * (second + 1), "/": math.inf}.get(
                    symbol, first + second
                )
                return self._inexact(_ARITHMETIC[symbol], *operands, largest=largest)
            case ex.Call(function, arguments):
                numbers = [self.number(each) for each in arguments]
                largest = max(self._steps[each].largest for each in numbers)
                return self._add(_FUNCTIONS[function], *numbers, largest=largest)
            case ex.Count(conditions):
                return self._add(_count, *map(self.condition, conditions), largest=len(conditions))
            case Rounded(operand, step):
                return self._rounded(operand, step)
        if is_condition(node, self._policy):
            return self._add(_as_number, self.condition(node), largest=1)
        return self._add(lambda: (np.float64(np.nan),) * 2)

    def _inexact(self, compute: Callable[..., Span], *operands: int, largest: float) -> int:
        """A step that may round, and is then widened to hold the exact value."""
        if largest < _WHOLE:
            return self._add(compute, *operands, largest=largest)
        return self._add(lambda *spans: _widened(compute(*spans)), *operands)

    def _rounded(self, operand: ex.Expression, step: Fraction) -> int:
        if step == 1 and self._steps[self.number(operand)].largest < _WHOLE:
            return self.number(operand)
        steps = ex.Arithmetic("/", operand, ex.Number(step))
        halves_up = self.number(ex.Arithmetic("+", steps, ex.Number(Fraction(1, 2))))
        whole = self._add(lambda span: (np.floor(span[0]), np.floor(span[1])), halves_up)
        return self._inexact(_product, whole, self.number(ex.Number(step)), largest=math.inf)

    def _feature(self, position: int, old: bool) -> int:
        codes = self._moves.codes[:, position]
        known = codes[~np.isnan(codes)]
        largest = math.inf if (known % 1).any() else float(np.abs(known).max(initial=0))
        if not old and position in self._layout.formulas:
            stored = self._feature(position, old=True)
            formula = self._layout.formulas[position]
            return self._add(_either, self._inputs_changed(formula), stored, self.number(formula))
        if not old and position in self._layout.computed:
            return self.derived(position)
        if old or position not in self._columns:
            return self._inexact(lambda: (codes[self._boxes.row],) * 2, largest=largest)

        column, grid = self._columns[position], self._layout.grids[position]

        def span() -> Span:
            ends = np.stack([self._boxes.low[column], self._boxes.high[column]])
            low, high = np.where(
                ends == self._home[column], codes[self._boxes.row], grid.codes(ends)
            )
            return low, np.maximum(low, high)  # a missing value lies at the low end

        ends = max(abs(grid.codes(0)), abs(grid.codes(grid.size - 1)))
        return self._inexact(span, largest=max(largest, ends) if grid.step % 1 == 0 else math.inf)

    def derived(self, position: int) -> int:
        """A derived number keeps its value, or takes one that a rule gives it."""
        feature = self._policy.features[position]
        values = (
            self.number(Rounded(expand(each.value, self._policy), feature.stride))
            for rule in self._policy.rules
            for each in getattr(rule, "assignments", ())
            if each.feature == feature.name
        )
        return self._add(_hull, self._feature(position, old=True), *values)

    def _changed(self, position: int) -> int:
        if position in self._layout.formulas:
            inputs = self._inputs_changed(self._layout.formulas[position])
            return self._add(lambda span: (np.False_, span[1]), inputs)
        if (column := self._columns.get(position)) is None:
            may_change = position in self._layout.computed
            return self._add(lambda: (np.False_, np.bool_(may_change)))

        def span() -> Span:
            low, home, high = self._boxes.low[column], self._home[column], self._boxes.high[column]
            return (home < low) | (home > high), (home != low) | (home != high)

        return self._add(span)

    def _inputs_changed(self, formula: ex.Expression) -> int:
        return self.condition(ex.Or(tuple(ex.Changed(name) for name in ex.names_in(formula))))


def _widened(span: Span) -> Span:
    return np.nextafter(span[0], -np.inf), np.nextafter(span[1], np.inf)


def _negation(span: Span) -> Span:
    return ~span[1], ~span[0]


def _least(*spans: Span) -> Span:
    lows, highs = zip(*spans, strict=True)
    return reduce(np.minimum, lows), reduce(np.minimum, highs)


def _greatest(*spans: Span) -> Span:
    lows, highs = zip(*spans, strict=True)
    return reduce(np.maximum, lows), reduce(np.maximum, highs)


def _hull(*spans: Span) -> Span:
    return _least(*spans)[0], _greatest(*spans)[1]


def _less(left: Span, right: Span) -> Span:
    return left[1] < right[0], ~(left[0] >= right[1])


def _among(span: Span, before: np.ndarray) -> Span:
    is_known = ~np.isnan(span[0])
    low, high = (np.where(is_known, end, 0).astype(int) for end in span)
    listed = before[high + 1] - before[low]
    return is_known & (listed > high - low), ~is_known | (listed > 0)


def _count(*spans: Span) -> Span:
    return sum((low for low, _ in spans), np.float64(0)), sum(
        (high for _, high in spans), np.float64(0)
    )


def _as_number(span: Span) -> Span:
    number = np.where(span[0] == span[1], span[0], np.nan)
    return number, number


def _either(changed: Span, stored: Span, fresh: Span) -> Span:
    """A formula keeps its stored value until an input changes."""
    ends = zip((np.minimum, np.maximum), stored, fresh, strict=True)
    low, high = (
        np.where(changed[0], new, np.where(changed[1], outer(old, new), old))
        for outer, old, new in ends
    )
    return low, high


def _extremes(operation: Callable, left: Span, right: Span) -> Span:
    corners = [operation(first, second) for first in left for second in right]
    return reduce(np.minimum, corners), reduce(np.maximum, corners)


def _product(left: Span, right: Span) -> Span:
    return _extremes(np.multiply, left, right)


def _quotient(left: Span, right: Span) -> Span:
    avoids_zero = (right[0] > 0) | (right[1] < 0)
    return _extremes(np.divide, left, (np.where(avoids_zero, right[0], np.nan), right[1]))


def _absolute(span: Span) -> Span:
    low, high = span
    return np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high)


_ARITHMETIC: dict[str, Callable[[Span, Span], Span]] = {
    "+": lambda left, right: (left[0] + right[0], left[1] + right[1]),
    "-": lambda left, right: (left[0] - right[1], left[1] - right[0]),
    "*": _product,
    "/": _quotient,
}
_FUNCTIONS: dict[str, Callable[..., Span]] = {"abs": _absolute, "min": _least, "max": _greatest}
