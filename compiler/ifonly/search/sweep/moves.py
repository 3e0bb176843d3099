"""How far each row of a batch may move, and what moving costs.

The whole objective is one float: size and penalty are priced so high that nothing below them can
make up for one unit. Distance is a straight line here. It stays within `margin` of the integers
that decide, so anything that near the best is kept and compared exactly in the end.
"""

import math
from collections.abc import Container

import numpy as np

from ifonly.ir.features import Change
from ifonly.lower.layout import Layout

# How near a grid value an original that is off the grid may be placed, in steps.
_APART = 2.0**-20
# Up to here, sums of costs are off by far less than a unit.
_EXACT = 2.0**46


class Moves:
    """Arrays have a row for each column, and a column for each original."""

    def __init__(self, layout: Layout, codes: np.ndarray, size_first: bool) -> None:
        self.layout, self.codes, self.size_first = layout, codes, size_first
        self.positions = list(layout.grids)
        self.features = [layout.policy.features[at] for at in self.positions]
        scales = [layout.scales[at] for at in self.positions]
        self._first, self._top, self._bottom, size, per_step, flat, graded = _by_column(
            [
                (
                    *(each.grid.first, *each.grid.step.as_integer_ratio(), each.grid.size),
                    *(each.per_code * each.grid.step, each.flat, each.is_graded),
                )
                for each in scales
            ]
        )
        self.old = old = codes.T[self.positions]
        missing = np.isnan(old)
        nearest = np.clip(np.rint(old * self._bottom / self._top) - self._first, 0, size - 1)
        steps = (old - self.codes_at(nearest)) * self._bottom / self._top
        shift = np.sign(steps) * np.clip(np.abs(steps), _APART, 1 - _APART)
        self.home = np.where(missing, -0.5, nearest + shift)
        self.is_flat = missing | (graded == 0)
        self.rate = np.where(self.is_flat, 0, per_step)
        outside = np.maximum(np.abs(steps) - np.abs(shift), 0)
        self.entry = np.where(self.is_flat, flat, per_step * outside)
        self.low, self.high = self._limits(size, missing)

        errors = sum(len(each.digit_weights) / 2 + 2 for each in scales) + per_step.sum() * _APART
        self.margin = 2 * errors + 1
        self.penalty_unit = math.lcm(*(rule.weight.denominator for rule in layout.rules))
        self.weights = {rule.name: int(rule.weight * self.penalty_unit) for rule in layout.rules}
        self.per_penalty = (self.entry + self.rate * size).sum(axis=0) + 4 * self.margin
        whole = self.per_penalty * float(min(sum(self.weights.values()) + 1, _EXACT))
        self.per_action = whole if size_first else np.ones_like(whole)
        self.entry += self.per_action
        self.greatest = whole + self.per_action * len(scales)
        self.is_exact = self.greatest < _EXACT

    def marking(self, positions: Container[int]) -> np.ndarray:
        """Which columns are among those features, with shape (columns, 1)."""
        return np.array([[at in positions] for at in self.positions])

    def codes_at(self, indices: np.ndarray) -> np.ndarray:
        return (indices + self._first) * self._top / self._bottom

    def steps_to(self, column: int, codes: np.ndarray) -> np.ndarray:
        return codes * self._bottom[column] / self._top[column] - self._first[column]

    def records(self, row: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The codes of each point, with formulas not yet brought up to date."""
        records = self.codes[row]
        stays = points == self.home.take(row, axis=1)
        records.T[self.positions] = np.where(
            stays, self.old.take(row, axis=1), self.codes_at(points)
        )
        return records

    def costs(self, row: np.ndarray, points: np.ndarray) -> np.ndarray:
        """What each column of each point costs as an action."""
        away = np.abs(points - self.home.take(row, axis=1))
        return away * self.rate.take(row, axis=1) + (away > 0) * self.entry.take(row, axis=1)

    def _limits(self, size: np.ndarray, missing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lowest, highest = np.zeros_like(self.home), np.zeros_like(self.home) + size - 1
        for column, feature in enumerate(self.features):
            if feature.max_increase is not None or feature.max_decrease is not None:
                grid = self.layout.grids[self.positions[column]]
                values, which = np.unique(self.old[column], return_inverse=True)
                reaches = np.array([grid.reach(feature, value) for value in values.tolist()], float)
                lowest[column], highest[column] = reaches[which].T
            home = self.home[column]
            if feature.change is Change.INCREASE:
                lowest[column] = np.maximum(lowest[column], np.ceil(home))
            elif feature.change is Change.DECREASE:
                ceiling = np.where(missing[column], np.inf, np.floor(home))
                highest[column] = np.minimum(highest[column], ceiling)
            if not feature.fill:
                highest[column, missing[column]] = -1
        stuck = lowest > highest
        low = np.where(stuck, self.home, np.minimum(lowest, self.home))
        return low, np.where(stuck, self.home, np.maximum(highest, self.home))


def _by_column(table: list[tuple]) -> np.ndarray:
    return np.array(table, dtype=float).T[:, :, None]
