"""Expressions as circuits, whatever their features' values are made of."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from functools import reduce

from ifonly.emit.algebra import Algebra, Ratio, Sum
from ifonly.emit.circuit import Circuit
from ifonly.ir import expressions as ex
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.comparisons import is_condition
from ifonly.lower.rules import Rounded

# The literals for a condition being true, and being false. It is unknown if neither holds.
Verdicts = tuple[int, int]


def connect(
    node: ex.Expression, circuit: Circuit, leaf: Callable[[ex.Expression], Verdicts]
) -> Verdicts:
    """The three-valued connectives. They negate no literal, so a positive loop stays one."""
    match node:
        case ex.Truth(value):
            return circuit.constant(value), circuit.constant(not value)
        case ex.Not(operand):
            return connect(operand, circuit, leaf)[::-1]
        case ex.And(operands):
            parts = [connect(each, circuit, leaf) for each in operands]
            return circuit.all_of(*(t for t, _ in parts)), circuit.any_of(*(f for _, f in parts))
        case ex.Or(operands):
            return connect(ex.And(tuple(map(ex.Not, operands))), circuit, leaf)[::-1]
        case ex.Implies(left, right):
            return connect(ex.Or((ex.Not(left), right)), circuit, leaf)
        case ex.Iff(left, right):
            first, second = connect(left, circuit, leaf), connect(right, circuit, leaf)
            return (
                circuit.any_of(*map(circuit.all_of, first, second)),
                circuit.any_of(*map(circuit.all_of, first, second[::-1])),
            )
    return leaf(node)


class Expressions(ABC):
    def __init__(self, policy: CheckedPolicy, algebra: Algebra) -> None:
        self._policy, self.algebra, self._circuit = policy, algebra, algebra.circuit
        self._known: dict[ex.Expression, Ratio] = {}

    def of(self, node: ex.Expression) -> Ratio:
        if node not in self._known:
            self._known[node] = self._compute(node)
        return self._known[node]

    def of_feature(self, position: int, old: bool = False) -> Ratio:
        key = ex.Rank(ex.Name(self._policy.features[position].name, old))
        if key not in self._known:
            self._known[key] = self._original(position) if old else self._current(position)
        return self._known[key]

    def decide(self, node: ex.Expression) -> tuple[int, int]:
        """The literals for a piece of arithmetic being true, and being false."""
        match node:
            case ex.Compare(symbol, left, right):
                return self.algebra.compare(symbol, self.of(left), self.of(right))
            case ex.Missing(operand):
                return -self.of(operand).known, self.of(operand).known
        assert isinstance(node, ex.Name), node
        value = self.of_feature(self._policy.positions[node.name], node.old)
        return self.algebra.compare("!=", value, self.algebra.constant(Fraction(0)))

    def _compute(self, node: ex.Expression) -> Ratio:
        algebra, policy = self.algebra, self._policy
        if is_condition(node, policy):
            true, false = self._verdicts(node)
            return Ratio(algebra.flag(true), self._circuit.any_of(true, false))
        match node:
            case ex.Number(number):
                return algebra.constant(number)
            case ex.Name(name, old) | ex.Rank(ex.Name(name, old)):
                return self.of_feature(policy.positions[name], old)
            case ex.Count(operands):
                flags = (algebra.flag(self._verdicts(each)[0]) for each in operands)
                return Ratio(reduce(Sum.plus, flags, Sum()), self._circuit.true)
            case Rounded(operand, step):
                return algebra.rounded(self.of(operand), step)
            case ex.Call("abs", (operand,)):
                value = self.of(operand)
                return algebra.extreme(
                    value, Ratio(value.top.times(-1), value.known, value.bottom), True
                )
            case ex.Call(function, operands):
                greater = function == "max"
                return reduce(lambda a, b: algebra.extreme(a, b, greater), map(self.of, operands))
            case ex.Arithmetic("+" | "-" as symbol, left, right):
                return algebra.add(self.of(left), self.of(right), 1 if symbol == "+" else -1)
            case ex.Arithmetic(symbol, left, right):
                factor = self.of(right) if symbol == "*" else algebra.invert(self.of(right))
                return algebra.multiply(self.of(left), factor)
        raise AssertionError(node)

    @abstractmethod
    def _verdicts(self, node: ex.Expression) -> Verdicts:
        """Of a condition that stands for a number."""

    @abstractmethod
    def _original(self, position: int) -> Ratio: ...

    @abstractmethod
    def _current(self, position: int) -> Ratio: ...
