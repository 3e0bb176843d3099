"""Distances as integers. Every route of search uses these, so all break ties alike."""

import math
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

import numpy as np

from ifonly.ir.features import Feature
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.grids import Grid, Place

# A distance of 1 is at least this many units.
_PRECISION = 10_000_000
# What crossing a free feature's whole range costs, so that even it moves no further than it must.
_TOKEN_DISTANCE = Fraction(1, 50_000)
_TABLE_BITS = 12
_FINE_GRID, _MOST_DOUBLINGS = 100_001, 12


class Scale:
    """The units of distance of one feature's moves.

    A move costs its first, perhaps partial, step and then a rounded weight for each binary digit
    of the number of further steps. That is linear in the solver's digits, and never off by more
    than half a unit a digit.
    """

    def __init__(self, feature: Feature, units_per_one: int) -> None:
        self.grid = Grid.of(feature)
        self.flat = round(feature.cost * units_per_one)  # a category, or a value filled in
        self.is_graded = feature.distance_per_code is not None
        per_step = _distance_per_step(feature) * units_per_one
        self.per_code = float(per_step / self.grid.step)
        places = max(self.grid.size - 1, 1).bit_length()
        self.digit_weights = [round(per_step * 2**place) for place in range(places)]

    @cached_property
    def always_grows(self) -> bool:
        """Whether a longer move is always dearer, which rounding can spoil at a tiny cost."""
        lower = accumulate(self.digit_weights, initial=0)
        return not self.is_graded or all(map(int.__gt__, self.digit_weights, lower))

    def first_step(self, old: float, index: int) -> int:
        if not self.is_graded or math.isnan(old):
            return self.flat
        if self.grid.codes(index - 1) == old or self.grid.codes(index + 1) == old:
            return self.digit_weights[0]
        return round(self.per_code * abs(self.grid.codes(index) - old))

    def further_steps(self, steps: np.ndarray) -> np.ndarray:
        units = np.zeros(len(steps), dtype=np.int64)
        for number, table in enumerate(self._tables):
            units += table[(steps >> (number * _TABLE_BITS)) & (2**_TABLE_BITS - 1)]
        return units

    def units(self, old: float, place: Place, indices: np.ndarray) -> np.ndarray:
        """The units of moving from `old` to each index. None may be the original's own."""
        if not self.is_graded or math.isnan(old):
            return np.full(len(indices), self.flat, dtype=np.int64)
        upward = indices >= place.above
        first = np.where(
            upward, self.first_step(old, place.above), self.first_step(old, place.below)
        )
        return first + self.further_steps(
            np.where(upward, indices - place.above, place.below - indices)
        )

    def between(self, old: float, new: float) -> int:
        return int(self.units(old, self.grid.locate(old), np.array([self.grid.nearest(new)]))[0])

    @cached_property
    def _tables(self) -> list[np.ndarray]:
        tables = []
        for start in range(0, len(self.digit_weights), _TABLE_BITS):
            table = np.zeros(1, dtype=np.int64)
            for weight in self.digit_weights[start : start + _TABLE_BITS]:
                table = np.concatenate([table, table + weight])
            tables.append(table)
        return tables


def measure_features(policy: CheckedPolicy) -> dict[int, Scale]:
    """A scale for each feature that has a domain, by position."""
    features = {at: each for at, each in enumerate(policy.features) if each.has_domain}
    # Where the unit divides a step's distance, equal distances stay equal after rounding.
    unit = 1
    for denominator in sorted(_distance_per_step(each).denominator for each in features.values()):
        if math.lcm(unit, denominator) <= _PRECISION:
            unit = math.lcm(unit, denominator)
    units_per_one = unit * math.ceil(_PRECISION / unit)
    # On a very fine grid, such as of cents, each step must still count for something.
    fine = [each for each in features.values() if each.cost and len(each.multiples) > _FINE_GRID]
    for _ in range(_MOST_DOUBLINGS):
        if all(Scale(each, units_per_one).always_grows for each in fine):
            break
        units_per_one *= 2
    return {at: Scale(each, units_per_one) for at, each in features.items()}


def _distance_per_step(feature: Feature) -> Fraction:
    if feature.distance_per_code is None:
        return feature.cost
    token = _TOKEN_DISTANCE / max(len(feature.multiples), 1)
    return max(feature.distance_per_code * feature.stride, token)
