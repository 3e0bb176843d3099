"""Sets of the values that one cell may hold, closed under union and complement."""

import operator
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from ifonly.ir.numbers import Interval


@dataclass(frozen=True, slots=True)
class ValueSet:
    """Numbers, listed values, and perhaps the empty cell.

    `cuts` divide the number line into stretches: below the first cut, the cut itself, between it
    and the next, and so on. `stretches` says which of them belong to the set.
    """

    cuts: tuple[Fraction, ...] = ()
    stretches: tuple[bool, ...] = (False,)
    listed: frozenset[Hashable] = frozenset()
    unlisted: bool = False  # the set has all values but those listed
    missing: bool = False

    def _has_near(self, cut: Fraction, above: bool) -> bool:
        index = bisect_left(self.cuts, cut)
        is_cut = index < len(self.cuts) and self.cuts[index] == cut
        return self.stretches[2 * index + (1 + above if is_cut else 0)]

    def has_number(self, number: Fraction) -> bool:
        return self._has_near(number, above=False)

    def has_listed(self, value: Hashable) -> bool:
        return (value in self.listed) != self.unlisted

    def _combine(self, other: "ValueSet", join: Callable[[bool, bool], bool]) -> "ValueSet":
        cuts, stretches = [], [join(self.stretches[0], other.stretches[0])]
        for cut in sorted({*self.cuts, *other.cuts}):
            at, above = (
                join(self._has_near(cut, up), other._has_near(cut, up)) for up in (False, True)
            )
            if not stretches[-1] == at == above:
                cuts.append(cut)
                stretches += [at, above]
        unlisted = join(self.unlisted, other.unlisted)
        listed = frozenset(
            value
            for value in self.listed | other.listed
            if join(self.has_listed(value), other.has_listed(value)) != unlisted
        )
        missing = join(self.missing, other.missing)
        return ValueSet(tuple(cuts), tuple(stretches), listed, unlisted, missing)

    def __or__(self, other: "ValueSet") -> "ValueSet":
        return self._combine(other, operator.or_)

    def __and__(self, other: "ValueSet") -> "ValueSet":
        return self._combine(other, operator.and_)

    def __invert__(self) -> "ValueSet":
        stretches = tuple(not inside for inside in self.stretches)
        return ValueSet(self.cuts, stretches, self.listed, not self.unlisted, not self.missing)

    def __le__(self, other: "ValueSet") -> bool:
        return (self & other) == self

    @property
    def is_empty(self) -> bool:
        return self == NO_VALUES

    @property
    def is_full(self) -> bool:
        return (~self).is_empty

    @property
    def is_single(self) -> bool:
        is_finite = not (self.unlisted or self.missing or any(self.stretches[::2]))
        return is_finite and len(self.listed) + len(self.cuts) == 1

    def intervals(self) -> Iterator[Interval]:
        start: tuple[Fraction | None, bool] | None = (None, False) if self.stretches[0] else None
        for index, inside in enumerate(self.stretches[1:]):
            cut, is_at_cut = self.cuts[index // 2], index % 2 == 0
            if inside and start is None:
                start = (cut, is_at_cut)
            elif not inside and start is not None:
                yield Interval(start[0], cut, start[1], not is_at_cut)
                start = None
        if start is not None:
            yield Interval(start[0], None, start[1], False)


NO_VALUES = ValueSet()
NUMBERS = ValueSet(stretches=(True,))
ANY_LISTED = ValueSet(unlisted=True)
EMPTY_CELL = ValueSet(missing=True)

_STRETCHES = {
    "<": (True, False, False),
    "<=": (True, True, False),
    "==": (False, True, False),
    "!=": (True, False, True),
    ">=": (False, True, True),
    ">": (False, False, True),
}


def numbers_that_are(comparison: str, bound: Fraction | int) -> ValueSet:
    return ValueSet((Fraction(bound),), _STRETCHES[comparison])


def numbers_within(interval: Interval) -> ValueSet:
    found = NUMBERS
    if interval.low is not None:
        found &= numbers_that_are(">=" if interval.includes_low else ">", interval.low)
    if interval.high is not None:
        found &= numbers_that_are("<=" if interval.includes_high else "<", interval.high)
    return found


def listing(values: Iterable[Hashable]) -> ValueSet:
    return ValueSet(listed=frozenset(values))


def union(sets: Iterable[ValueSet]) -> ValueSet:
    """Joins halves, so that a long enumeration does not take quadratic time."""
    found = list(sets)
    if len(found) < 2:
        return found[0] if found else NO_VALUES
    return union(found[: len(found) // 2]) | union(found[len(found) // 2 :])
