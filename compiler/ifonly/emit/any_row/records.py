"""An original and a changed record, both left to the solver. They belong to no policy."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

from ifonly.emit.algebra import Algebra, Ratio, Sum
from ifonly.emit.circuit import Circuit, Counter
from ifonly.ir import expressions as ex
from ifonly.lower.spans import Span

Value = ex.Category | Fraction | None


@dataclass(frozen=True, slots=True)
class Side:
    """One value of a feature: its place in the span, unless it is missing."""

    index: Counter
    missing: int


@dataclass(frozen=True, slots=True)
class Variable:
    span: Span
    old: Side
    new: Side
    changed: int
    algebra: Algebra

    @classmethod
    def choose(cls, span: Span, algebra: Algebra) -> "Variable":
        circuit = algebra.circuit
        old = new = _choose_side(span, circuit)
        changed = circuit.false
        if not span.is_fixed:
            new, changed = _choose_side(span, circuit), circuit.sink.fresh("changed", span.name)
            circuit.forbid(new.missing, -old.missing)
            circuit.sink.rule([changed], [old.missing, -new.missing])
            for (before, _), (after, _) in zip(old.index.terms, new.index.terms, strict=True):
                circuit.sink.rule([changed], [-new.missing, before, -after])
                circuit.sink.rule([changed], [-new.missing, -before, after])
        variable = cls(span, old, new, changed, algebra)
        circuit.forbid(variable.among(span.never_original, old=True))
        return variable

    def held(self) -> "Variable":
        """The variable as it would be, had it kept its value."""
        return replace(self, new=self.old, changed=self.algebra.circuit.false)

    def side(self, old: bool) -> Side:
        return self.old if old else self.new

    def number(self, old: bool) -> Ratio:
        grid, side = self.span.grid, self.side(old)
        assert grid is not None
        return Ratio(Sum(grid.exact_code(0), {side.index: grid.step}), -side.missing)

    def rank(self, order: tuple[ex.Category, ...], old: bool) -> Ratio:
        steps = [(self.among(order[rank:], old), 1) for rank in range(1, len(order))]
        counter = Counter(steps, len(steps), is_unary=True)
        return Ratio(Sum(parts={counter: Fraction(1)}), -self.side(old).missing)

    def among(self, values: Iterable[Value], old: bool) -> int:
        """True when it holds one of the values."""
        algebra, circuit, side = self.algebra, self.algebra.circuit, self.side(old)
        if self.span.grid:
            numbers = (algebra.constant(each) for each in values if isinstance(each, Fraction))
            return circuit.any_of(*(algebra.compare("==", self.number(old), x)[0] for x in numbers))
        wanted = set(values)
        at_least = [circuit.true, *(each for each, _ in side.index.terms), circuit.false]
        flags = pairwise([False, *(value in wanted for value in self.span.values), False])
        turns = [at_least[place] for place, (before, now) in enumerate(flags) if before != now]
        runs = (circuit.all_of(a, -b) for a, b in zip(turns[::2], turns[1::2], strict=True))
        return circuit.all_of(-side.missing, circuit.any_of(*runs))

    def read(self, is_true: Callable[[int], bool]) -> tuple[Value, Value]:
        old = self._read(self.old, is_true)
        return old, self._read(self.new, is_true) if is_true(self.changed) else old

    def _read(self, side: Side, is_true: Callable[[int], bool]) -> Value:
        if self.span.may_be_missing and is_true(side.missing):
            return None
        index = sum(weight for literal, weight in side.index.terms if is_true(literal))
        return self.span.grid.exact_code(index) if self.span.grid else self.span.values[index]


def _choose_side(span: Span, circuit: Circuit) -> Side:
    missing = circuit.choose("missing", span.name) if span.may_be_missing else circuit.false
    if span.grid is None:
        steps = [circuit.choose("at_least", span.name) for _ in span.values[1:]]
        for lower, higher in pairwise(steps):
            circuit.forbid(higher, -lower)
        return Side(Counter([(each, 1) for each in steps], len(steps), is_unary=True), missing)
    # The solver tries atoms false first. Spelling zero that way gives witnesses plain numbers.
    top = span.grid.size - 1
    zero = min(max(-span.grid.first, 0), top)
    places = (2**place for place in range(top.bit_length()))
    digits = [(circuit.choose("digit", span.name) * (-1 if zero & p else 1), p) for p in places]
    circuit.forbid(circuit.at_least(digits, top + 1))
    return Side(Counter(digits, top), missing)
