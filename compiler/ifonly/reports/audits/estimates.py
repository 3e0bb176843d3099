"""Shares and means, with 95% confidence intervals."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

CONFIDENCE = 0.95
_UPPER_QUANTILE = (1 + CONFIDENCE) / 2
_Z = NormalDist().inv_cdf(_UPPER_QUANTILE)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure about `of` rows. A share also has its `count`. What is undefined is None."""

    of: int
    value: float | None = None
    low: float | None = None
    high: float | None = None
    count: int | None = None


def share(count: int, of: int) -> Estimate:
    """With Wilson's interval, which stays honest for small groups and for shares of 0 or 1."""
    if not of:
        return Estimate(0, count=0)
    centre = (count + _Z**2 / 2) / (of + _Z**2)
    margin = _Z * math.sqrt(count * (of - count) / of + _Z**2 / 4) / (of + _Z**2)
    low, high = centre - margin if count else 0.0, centre + margin if count < of else 1.0
    return Estimate(of, count / of, low, high, count)


def gap(first: Estimate, second: Estimate) -> Estimate:
    """The first share less the second, with Newcombe's interval."""
    if first.value is None or second.value is None:
        return Estimate(first.of)
    assert first.low is not None and first.high is not None
    assert second.low is not None and second.high is not None
    difference = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(first.of, difference, difference - below, difference + above)


def mean(count: int, total: int, squares: int, unit: int = 1, most: float = math.inf) -> Estimate:
    """The mean of values that cannot be negative, with Student's interval.

    The sums are whole numbers of 1 / `unit`, so that the order of the rows cannot matter.
    """
    if count < 2:
        return Estimate(count, total / unit if count else None)
    from scipy.special import stdtrit

    value = total / count / unit
    error = math.sqrt((count * squares - total**2) / (count - 1)) / count / unit
    margin = float(stdtrit(count - 1, _UPPER_QUANTILE)) * error
    return Estimate(count, value, max(value - margin, 0.0), min(value + margin, most))


def median(counts: Mapping[float, int]) -> float | None:
    """The lower median of values that each occur so many times."""
    remaining = sum(counts.values()) / 2
    for value in sorted(counts):
        remaining -= counts[value]
        if remaining <= 0:
            return value
    return None
