"""Sorts comparisons into tests of one feature, which cells decide, and arithmetic."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from ifonly.ir import expressions as ex
from ifonly.ir.features import Kind
from ifonly.ir.numbers import exact
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.grids import Grid
from ifonly.lower.rules import Rounded, Surely, is_computed

OPERATORS: dict[str, Callable[[Fraction, Fraction], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_CONNECTIVES = (ex.Not, ex.And, ex.Or, ex.Implies, ex.Iff, Surely, ex.Truth)
_CONDITIONS = (*_CONNECTIVES, ex.Compare, ex.In, ex.Changed, ex.Missing)


@dataclass(frozen=True, slots=True)
class Test:
    """A comparison of one feature's code with a bound, or with a set of codes."""

    position: int
    old: bool
    operator: str = "in"
    bound: Fraction = Fraction(0)
    codes: frozenset[float] = frozenset()

    def accepts(self, code: float) -> bool:
        if self.operator == "in":
            return code in self.codes
        return not math.isnan(code) and OPERATORS[self.operator](exact(code), self.bound)

    def cuts(self, grid: Grid) -> Iterator[int]:
        """The indices at which the verdict may differ from that of the index before."""
        for code in self.codes:
            yield from (int(code), int(code) + 1)
        if self.operator in ("<", ">=", "==", "!="):
            yield grid.ceiling(self.bound)
        if self.operator in (">", "<=", "==", "!="):
            yield grid.floor(self.bound) + 1


def is_condition(node: ex.Expression, policy: CheckedPolicy) -> bool:
    if isinstance(node, ex.Name):
        return policy.feature(node.name).kind is Kind.BOOLEAN
    return isinstance(node, _CONDITIONS)


def conditions_inside(node: ex.Expression, policy: CheckedPolicy) -> Iterator[ex.Expression]:
    """The conditions that stand for numbers in this arithmetic."""
    for child in ex.children(node):
        if is_condition(child, policy):
            yield child
        else:
            yield from conditions_inside(child, policy)


def numbers_inside(node: ex.Expression, policy: CheckedPolicy) -> Iterator[ex.Name]:
    """The features whose exact value this arithmetic reads."""
    if isinstance(node, ex.Name) and not is_condition(node, policy):
        yield node
    for child in ex.children(node):
        if not is_condition(child, policy):
            yield from numbers_inside(child, policy)


def sort_comparisons(
    conditions: Iterable[ex.Expression], policy: CheckedPolicy
) -> dict[ex.Expression, Test | None]:
    """Each comparison in the conditions, with its test, or with None if it is arithmetic."""
    found: dict[ex.Expression, Test | None] = {}

    def visit(node: ex.Expression) -> None:
        if isinstance(node, _CONNECTIVES):
            for child in ex.children(node):
                visit(child)
        elif isinstance(node, ex.Changed) or is_missing_feature(node, policy):
            return
        elif isinstance(node, ex.Missing) and is_condition(node.operand, policy):
            visit(node.operand)
        elif node not in found:
            found[node] = as_test(node, policy)
            if found[node] is None:
                for inner in conditions_inside(node, policy):
                    visit(inner)

    for condition in conditions:
        visit(condition)
    return found


def is_missing_feature(node: ex.Expression, policy: CheckedPolicy) -> bool:
    """Whether this is `missing(x)` for a feature that is only ever missing because it was."""
    if not (isinstance(node, ex.Missing) and isinstance(node.operand, ex.Name)):
        return False
    return policy.feature(node.operand.name).formula is None


def as_test(node: ex.Expression, policy: CheckedPolicy) -> Test | None:
    match node:
        case ex.Name(name, old) if not is_computed(policy.feature(name)):
            return Test(policy.positions[name], old, codes=frozenset([1.0]))
        case ex.In(ex.Name(name, old), values):
            known = policy.feature(name).values
            codes = frozenset(float(known.index(value)) for value in values if value in known)
            return Test(policy.positions[name], old, codes=codes)
        case ex.Compare(symbol, left, right):
            line = _as_line(ex.Arithmetic("-", left, right), policy)
            if line is None or line.variable is None or line.slope == 0:
                return None
            symbol_for_code = symbol if line.slope > 0 else _MIRRORED[symbol]
            position = policy.positions[line.variable.name]
            return Test(position, line.variable.old, symbol_for_code, -line.offset / line.slope)
    return None


@dataclass(frozen=True, slots=True)
class _Line:
    offset: Fraction
    slope: Fraction = Fraction(0)
    variable: ex.Name | None = None

    def times(self, factor: Fraction) -> "_Line":
        return _Line(self.offset * factor, self.slope * factor, self.variable)


def _as_line(node: ex.Expression, policy: CheckedPolicy) -> _Line | None:
    """The expression as `offset + slope * variable`, if it is that simple."""
    match node:
        case ex.Number(value):
            return _Line(value)
        case ex.Rank(operand):
            return _as_line(operand, policy)
        case ex.Name(name) if not is_computed(policy.feature(name)):
            return _Line(Fraction(0), Fraction(1), node)
        case Rounded(ex.Number(value), step):
            return _Line(math.floor(value / step + Fraction(1, 2)) * step)
        case ex.Arithmetic(symbol, left, right):
            first, second = _as_line(left, policy), _as_line(right, policy)
            return first and second and _combine(symbol, first, second)
    return None


def _combine(symbol: str, first: _Line, second: _Line) -> _Line | None:
    if symbol in "+-":
        if first.variable and second.variable and first.variable != second.variable:
            return None
        second = second.times(Fraction(-1)) if symbol == "-" else second
        variable = first.variable or second.variable
        return _Line(first.offset + second.offset, first.slope + second.slope, variable)
    if second.variable is None:
        if symbol == "*":
            return first.times(second.offset)
        return first.times(1 / second.offset) if second.offset else None
    return second.times(first.offset) if symbol == "*" and first.variable is None else None
