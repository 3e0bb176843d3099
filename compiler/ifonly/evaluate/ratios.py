"""Arrays of exact rational numbers, some of which may be unknown.

Numerators and denominators are machine integers for as long as a running bound proves that they
cannot overflow, and Python integers from then on.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ifonly.ir.numbers import exact

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
ALWAYS = np.broadcast_to(True, 1)  # read-only, as it is shared

_MACHINE_LIMIT = 2**63
_FLOAT_LIMIT = 2**53
# Two decimals of at most 15 digits never share a float, so one that reads back is the shortest.
_DECIMAL_LIMIT = 1e15


class Integers:
    """An array of integers, none of which is greater in size than `bound`."""

    __slots__ = ("bound", "values")

    def __init__(self, values: np.ndarray, bound: int) -> None:
        self.values = values
        self.bound = bound

    @staticmethod
    def of(*numbers: int) -> "Integers":
        bound = max(1, *map(abs, numbers))
        return Integers(np.array(numbers, np.int64 if bound < _MACHINE_LIMIT else object), bound)

    def _apply(self, operation: Callable, other: "Integers", bound: int) -> "Integers":
        left = self.values if bound < _MACHINE_LIMIT else self.values.astype(object, copy=False)
        return Integers(operation(left, other.values), bound)

    def __add__(self, other: "Integers") -> "Integers":
        return self._apply(operator.add, other, self.bound + other.bound)

    def __sub__(self, other: "Integers") -> "Integers":
        return self._apply(operator.sub, other, self.bound + other.bound)

    def __mul__(self, other: "Integers") -> "Integers":
        if other is _ONE or self is _ONE:
            return self if other is _ONE else other
        return self._apply(operator.mul, other, self.bound * other.bound)

    def __floordiv__(self, other: "Integers") -> "Integers":
        return Integers(self.values // other.values, self.bound)

    def where(self, mask: np.ndarray, other: "Integers") -> "Integers":
        if self is other:
            return self
        return Integers(np.where(mask, self.values, other.values), max(self.bound, other.bound))


_ONE, _TWO = Integers.of(1), Integers.of(2)


class Ratios(NamedTuple):
    """`top / bottom` where `known`. The bottom is positive, and the arrays broadcast together."""

    top: Integers
    bottom: Integers
    known: np.ndarray

    @staticmethod
    def constant(number: Fraction) -> "Ratios":
        bottom = _ONE if number.denominator == 1 else Integers.of(number.denominator)
        return Ratios(Integers.of(number.numerator), bottom, ALWAYS)

    @staticmethod
    def of_counts(counts: np.ndarray, most: int, known: np.ndarray = ALWAYS) -> "Ratios":
        return Ratios(Integers(counts.astype(np.int64), max(most, 1)), _ONE, known)

    @staticmethod
    def of_floats(floats: np.ndarray) -> "Ratios":
        """Each float as its shortest decimal. NaN is unknown."""
        known = np.isfinite(floats)
        floats = np.where(known, floats, 0.0)
        largest = float(np.abs(floats).max(initial=0))
        for scale in (1, 10**2, 10**4, 10**6, 10**9):
            if largest * scale >= _DECIMAL_LIMIT:
                break
            scaled = np.rint(floats * scale)
            if (scaled / scale == floats).all():
                top = Integers(scaled.astype(np.int64), int(largest * scale) + 2)
                return Ratios(top, _ONE if scale == 1 else Integers.of(scale), known)
        distinct, places = np.unique(floats, return_inverse=True)
        fractions = [exact(each) for each in distinct.tolist()]
        common = math.lcm(*(each.denominator for each in fractions))
        tops = Integers.of(*(each.numerator * (common // each.denominator) for each in fractions))
        return Ratios(Integers(tops.values[places], tops.bound), Integers.of(common), known)

    def to_floats(self) -> np.ndarray:
        """The nearest floats, with NaN for the unknown and for those too large for a float."""
        top, bottom = self.top.values, self.bottom.values
        is_wide = top.dtype == object or bottom.dtype == object
        if is_wide or max(self.top.bound, self.bottom.bound) > _FLOAT_LIMIT:
            quotients = np.frompyfunc(_quotient, 2, 1)(top.astype(object), bottom.astype(object))
            return np.where(self.known, quotients.astype(float), np.nan)
        return np.where(self.known, top / bottom, np.nan)

    def _over_one_bottom(self, other: "Ratios") -> tuple[Integers, Integers, Integers]:
        mine, theirs = self.bottom, other.bottom
        if mine is theirs:
            return self.top, other.top, mine
        if len(mine.values) == len(theirs.values) == 1:
            # Multiplying the bottoms of a long sum of decimals would soon leave machine integers.
            left, right = int(mine.values[0]), int(theirs.values[0])
            common = math.lcm(left, right)
            return (
                self.top if common == left else self.top * Integers.of(common // left),
                other.top if common == right else other.top * Integers.of(common // right),
                mine if common == left else Integers.of(common),
            )
        return self.top * theirs, other.top * mine, mine * theirs

    def plus(self, other: "Ratios") -> "Ratios":
        left, right, bottom = self._over_one_bottom(other)
        return Ratios(left + right, bottom, self.known & other.known)

    def minus(self, other: "Ratios") -> "Ratios":
        left, right, bottom = self._over_one_bottom(other)
        return Ratios(left - right, bottom, self.known & other.known)

    def times(self, other: "Ratios") -> "Ratios":
        return Ratios(self.top * other.top, self.bottom * other.bottom, self.known & other.known)

    def over(self, other: "Ratios") -> "Ratios":
        """Unknown where the divisor is zero."""
        divisor = other.top.values
        is_zero = divisor == 0
        sign = Integers(np.where(divisor < 0, -1, 1), 1)
        size = Integers(np.where(is_zero, 1, np.abs(divisor)), other.top.bound)
        known = self.known & other.known & ~is_zero
        return Ratios(self.top * (other.bottom * sign), self.bottom * size, known)

    def absolute(self) -> "Ratios":
        return Ratios(Integers(np.abs(self.top.values), self.top.bound), self.bottom, self.known)

    def least(self, other: "Ratios") -> "Ratios":
        left, right, bottom = self._over_one_bottom(other)
        chosen = left.where(left.values <= right.values, right)
        return Ratios(chosen, bottom, self.known & other.known)

    def greatest(self, other: "Ratios") -> "Ratios":
        left, right, bottom = self._over_one_bottom(other)
        chosen = left.where(left.values >= right.values, right)
        return Ratios(chosen, bottom, self.known & other.known)

    def rounded(self, step: "Ratios") -> "Ratios":
        """The nearest multiple of a positive step, halves up."""
        top, bottom = self.top * step.bottom, self.bottom * step.top
        multiples = (top * _TWO + bottom) // (bottom * _TWO)
        return Ratios(multiples * step.top, step.bottom, self.known)

    def where(self, mask: np.ndarray, other: "Ratios") -> "Ratios":
        """These numbers where the mask is true, and the others elsewhere."""
        known = np.where(mask, self.known, other.known)
        return Ratios(self.top.where(mask, other.top), self.bottom.where(mask, other.bottom), known)

    def compare(self, comparison: str, other: "Ratios") -> tuple[np.ndarray, np.ndarray]:
        """Where the comparison is true, and where it is false."""
        left, right, _ = self._over_one_bottom(other)
        known = self.known & other.known
        true = COMPARISONS[comparison](left.values, right.values) & known
        return true, known ^ true

    def is_zero(self) -> np.ndarray:
        return (self.top.values == 0) & self.known


def _quotient(top: int, bottom: int) -> float:
    try:
        return top / bottom
    except OverflowError:
        return math.nan


def float_at_least(bound: Fraction) -> float:
    """The least float whose shortest decimal is not below the bound."""
    nearest = float(bound)
    return nearest if exact(nearest) >= bound else math.nextafter(nearest, math.inf)


def float_at_most(bound: Fraction) -> float:
    return -float_at_least(-bound)
