"""A feature's domain as the indices 0, 1, 2, ..., and where an original lies among them."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from ifonly.ir.features import Feature
from ifonly.ir.numbers import exact


class Place(NamedTuple):
    """Where an original lies. A missing value counts as lying below the whole grid."""

    below: int  # the nearest index with a lower value, or -1
    above: int  # the nearest index with a higher value, or the grid's size
    home: int  # the index that stands in for the original while it is unchanged


@dataclass(frozen=True, slots=True)
class Grid:
    """Index `i` has the code `(first + i) * step`."""

    first: int
    size: int
    step: Fraction

    @classmethod
    def of(cls, feature: Feature) -> "Grid":
        return cls(feature.multiples.start, len(feature.multiples), feature.stride)

    def codes(self, indices: Any) -> Any:
        """One division of exact integers gives the float nearest to each decimal."""
        return (indices + self.first) * float(self.step.numerator) / float(self.step.denominator)

    def exact_code(self, index: int) -> Fraction:
        return (self.first + index) * self.step

    def nearest(self, code: float) -> int:
        """The index nearest to a code, were the grid endless."""
        return round(code * self.step.denominator / self.step.numerator) - self.first

    def floor(self, number: Fraction) -> int:
        return math.floor(number / self.step) - self.first

    def ceiling(self, number: Fraction) -> int:
        return math.ceil(number / self.step) - self.first

    def locate(self, code: float) -> Place:
        if math.isnan(code):
            return Place(-1, 0, 0)
        nearest = min(max(self.nearest(code), 0), self.size - 1)
        there, code = self.codes(nearest), float(code)
        return Place(nearest - (there >= code), nearest + (there <= code), nearest)

    def reach(self, feature: Feature, code: float) -> tuple[int, int]:
        """The lowest and highest index that `max_decrease` and `max_increase` allow."""
        lowest, highest = 0, self.size - 1
        if not math.isnan(code):
            if feature.max_decrease is not None:
                lowest = max(lowest, self.ceiling(exact(code) - feature.max_decrease))
            if feature.max_increase is not None:
                highest = min(highest, self.floor(exact(code) + feature.max_increase))
        return lowest, highest
