"""Exact arithmetic on numbers that the solver has yet to choose.

A number is a ratio of two weighted sums of literals. Products become gates, and a comparison
becomes one sum, so nothing is ever rounded.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from ifonly.emit.circuit import Circuit, Counter
from ifonly.lower.comparisons import OPERATORS

ZERO, ONE = Fraction(0), Fraction(1)


@dataclass(frozen=True, slots=True)
class Sum:
    """A constant, plus a multiple of each part: a literal (0 or 1) or a counter."""

    constant: Fraction = ZERO
    parts: dict[int | Counter, Fraction] = field(default_factory=dict)

    def plus(self, other: "Sum", factor: Fraction | int = 1) -> "Sum":
        if factor != 1:
            other = other.times(factor)
        parts = dict(self.parts)
        for part, weight in other.parts.items():
            if total := (parts.pop(part) + weight if part in parts else weight):
                parts[part] = total
        return Sum(self.constant + other.constant, parts)

    def times(self, factor: Fraction | int) -> "Sum":
        if factor == 1:
            return self
        parts = {part: weight * factor for part, weight in self.parts.items()} if factor else {}
        return Sum(self.constant * factor, parts)

    def bounds(self) -> tuple[Fraction, Fraction]:
        spans = [w * part.top if isinstance(part, Counter) else w for part, w in self.parts.items()]
        low, high = sum(each for each in spans if each < 0), sum(each for each in spans if each > 0)
        return self.constant + low, self.constant + high

    def denominator(self) -> int:
        """What makes every value of the sum a whole number."""
        return math.lcm(self.constant.denominator, *(w.denominator for w in self.parts.values()))

    def literals(self) -> Iterator[tuple[int, Fraction]]:
        for part, weight in self.parts.items():
            for literal, place in _terms(part):
                yield literal, weight * place

    def evaluate(self, is_true: Callable[[int], bool]) -> Fraction:
        return self.constant + sum(weight for each, weight in self.literals() if is_true(each))


UNIT = Sum(ONE)


@dataclass(frozen=True, slots=True)
class Ratio:
    """`top / bottom`, if the literal `known` is true. The bottom is then positive."""

    top: Sum
    known: int
    bottom: Sum = UNIT

    def bounds(self) -> tuple[Fraction, Fraction]:
        least, most = self.bottom.bounds()
        least = max(least, Fraction(1, self.bottom.denominator()))
        corners = [
            top / bottom for top in self.top.bounds() for bottom in (least, max(most, least))
        ]
        return min(corners), max(corners)

    def evaluate(self, is_true: Callable[[int], bool]) -> float:
        if not is_true(self.known):
            return math.nan
        return float(self.top.evaluate(is_true) / self.bottom.evaluate(is_true))


class Algebra:
    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit

    def constant(self, number: Fraction | None) -> Ratio:
        return Ratio(Sum(number or ZERO), self.circuit.constant(number is not None))

    def flag(self, literal: int) -> Sum:
        return self.gated(UNIT, literal)

    def add(self, left: Ratio, right: Ratio, sign: int = 1) -> Ratio:
        known = self.circuit.all_of(left.known, right.known)
        if left.bottom == right.bottom:
            return Ratio(left.top.plus(right.top, sign), known, left.bottom)
        top = self._product(left.top, right.bottom).plus(
            self._product(right.top, left.bottom), sign
        )
        return Ratio(top, known, self._product(left.bottom, right.bottom))

    def multiply(self, left: Ratio, right: Ratio) -> Ratio:
        known = self.circuit.all_of(left.known, right.known)
        return Ratio(
            self._product(left.top, right.top), known, self._product(left.bottom, right.bottom)
        )

    def invert(self, value: Ratio) -> Ratio:
        """One over the value, which is unknown for zero."""
        above, below = self.exceeds_zero(value.top), self.exceeds_zero(value.top.times(-1))
        known = self.circuit.all_of(value.known, self.circuit.any_of(above, below))
        if not value.top.parts:
            return Ratio(value.bottom.times(1 / (value.top.constant or ONE)), known)
        top, bottom = (each.plus(self.gated(each, below), -2) for each in (value.bottom, value.top))
        return Ratio(top, known, bottom)

    def either(self, switch: int, when_on: Ratio, when_off: Ratio) -> Ratio:
        return Ratio(
            when_off.top.plus(self.gated(when_on.top.plus(when_off.top, -1), switch)),
            self.circuit.either(switch, when_on.known, when_off.known),
            when_off.bottom.plus(self.gated(when_on.bottom.plus(when_off.bottom, -1), switch)),
        )

    def extreme(self, left: Ratio, right: Ratio, greater: bool) -> Ratio:
        gap = self.add(left, right, -1)
        chosen = self.either(self.exceeds_zero(gap.top.times(1 if greater else -1)), left, right)
        return Ratio(chosen.top, gap.known, chosen.bottom)

    def rounded(self, value: Ratio, step: Fraction) -> Ratio:
        """The nearest multiple of the step, halves up."""
        steps = Ratio(
            value.top.times(1 / step).plus(value.bottom, ONE / 2), value.known, value.bottom
        )
        if value.bottom == UNIT and all(w.denominator == 1 for w in steps.top.parts.values()):
            whole = Sum(Fraction(math.floor(steps.top.constant)), steps.top.parts)
            return Ratio(whole.times(step), value.known)
        least, most = map(math.floor, steps.bounds())
        counter = self.circuit.counter(most - least)
        whole = Sum(Fraction(least), {counter: ONE})
        remainder = steps.top.plus(self._product(whole, steps.bottom), -1)
        self.circuit.forbid(value.known, self.exceeds_zero(remainder.times(-1)))
        self.circuit.forbid(value.known, -self.exceeds_zero(steps.bottom.plus(remainder, -1)))
        for literal, _ in counter.terms:
            self.circuit.forbid(-value.known, literal)
        return Ratio(whole.times(step), value.known)

    def compare(self, symbol: str, left: Ratio, right: Ratio) -> tuple[int, int]:
        """The literals for the comparison being true, and being false."""
        known = self.circuit.all_of(left.known, right.known)
        if left.bottom is right.bottom is UNIT and not (left.top.parts or right.top.parts):
            holds = self.circuit.constant(OPERATORS[symbol](left.top.constant, right.top.constant))
        else:
            gap = self.add(left, right, -1).top
            strict = {">": 1, "<=": 1, "<": -1, ">=": -1}
            signs = [strict[symbol]] if symbol in strict else [1, -1]
            differs = self.circuit.any_of(*(self.exceeds_zero(gap.times(each)) for each in signs))
            holds = differs if symbol in (">", "<", "!=") else -differs
        return self.circuit.all_of(known, holds), self.circuit.all_of(known, -holds)

    def reaches(self, value: Ratio, bound: Fraction, strict: bool) -> int:
        """Whether a known value is at least, or above, a bound that may have many digits."""
        # No value has a finer denominator than this, so the nearest such bound does as well.
        scale = math.lcm(value.top.denominator(), value.bottom.denominator())
        simpler = bound.limit_denominator(max(math.ceil(value.bottom.bounds()[1] * scale), 1))
        gap = value.top.plus(value.bottom, -simpler)
        if simpler < bound or (simpler == bound and strict):
            return self.exceeds_zero(gap)
        return -self.exceeds_zero(gap.times(-1))

    def exceeds_zero(self, total: Sum) -> int:
        if not total.parts:
            return self.circuit.constant(total.constant > 0)
        counters = [part for part in total.parts if isinstance(part, Counter)]
        if len(counters) == 1 and counters[0].is_unary and len(total.parts) <= 2:
            return self._threshold(total, counters[0])
        scale = math.lcm(*(weight.denominator for weight in total.parts.values()))
        whole = {part: int(weight * scale) for part, weight in total.parts.items()}
        terms = [(each, w * place) for part, w in whole.items() for each, place in _terms(part)]
        return self.circuit.at_least(terms, math.floor(-total.constant * scale) + 1)

    def gated(self, total: Sum, switch: int) -> Sum:
        """The sum if the literal is true, and 0 otherwise."""
        if abs(switch) == self.circuit.true:
            return total if switch > 0 else Sum()
        result = Sum(ZERO, {switch: total.constant} if total.constant else {})
        for part, weight in total.parts.items():
            terms = [(self.circuit.all_of(each, switch), place) for each, place in _terms(part)]
            if isinstance(part, Counter):
                result = result.plus(Sum(ZERO, {Counter(terms, part.top, part.is_unary): weight}))
            elif terms[0][0] != self.circuit.false:
                result = result.plus(Sum(ZERO, {terms[0][0]: weight}))
        return result

    def _threshold(self, total: Sum, counter: Counter) -> int:
        """A bound on one unary counter is one of its own literals, which propagates best."""
        weight = total.parts[counter]
        for part, offset in total.parts.items():
            if isinstance(part, int):
                on, off = (Sum(total.constant + each, {counter: weight}) for each in (offset, ZERO))
                return self.circuit.either(part, self.exceeds_zero(on), self.exceeds_zero(off))
        crossing = -total.constant / weight
        least = math.floor(crossing) + 1 if weight > 0 else math.ceil(crossing)
        within = 0 < least <= counter.top
        reached = counter.terms[least - 1][0] if within else self.circuit.constant(least <= 0)
        return reached if weight > 0 else -reached

    def _product(self, left: Sum, right: Sum) -> Sum:
        if not right.parts:
            return left.times(right.constant)
        product = right.times(left.constant)
        for literal, weight in left.literals():
            product = product.plus(self.gated(right, literal), weight)
        return product


def _terms(part: int | Counter) -> list[tuple[int, int]]:
    return list(part.terms) if isinstance(part, Counter) else [(part, 1)]
