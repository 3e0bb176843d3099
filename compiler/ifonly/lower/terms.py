"""A linear model as one term for each feature."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ifonly.evaluate.records import Codec, Rows
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.grids import Grid
from ifonly.lower.inputs import FeatureInputs, run_starts, sample_codes
from ifonly.models.forms import QUANTUM, Linear, NotCompilable, Shape

# How far from a line, as a share of its rise, a term may stray through rounding alone.
_STRAIGHT = 1e-6
_ROUNDING = 2.0**-48
_PROBES = 257
# A curved term is listed value by value up to this size of grid.
MOST_CELLS = 200_001


@dataclass(frozen=True, eq=False)
class Line:
    """A term that is `intercept + slope * x` for each output, give or take `error`."""

    intercept: np.ndarray
    slope: np.ndarray
    error: np.ndarray


class Terms:
    def __init__(self, model: Linear, policy: CheckedPolicy, codec: Codec) -> None:
        self.model = model
        used = (model.weights != 0).any(axis=1)
        every = (FeatureInputs(each, model.inputs, used, codec) for each in policy.features)
        self.features = {at: each for at, each in enumerate(every) if each.is_read}
        self._scans: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # of whole grids

    def of_codes(self, position: int, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each code adds to each output, and whether the model fails on it."""
        values, fails = self.features[position].of_codes(codes)
        fails |= np.isinf(values).any(axis=1)
        values[fails] = 0
        return values @ self.model.weights[self.features[position].indices], fails

    def are_whole(self, codes: np.ndarray) -> bool:
        """Whether a goal's `when_whole` holds for a row, and for all that it can be moved to."""
        return not (codes[list(self.features)] % 1 > 0).any()

    def of_cells(
        self, position: int, grid: Grid, starts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        if position in self._scans:
            return self._scans[position][0][starts], self._scans[position][1][starts]
        return self.of_codes(position, grid.codes(starts))

    def of_rows(self, rows: Rows, which: np.ndarray) -> np.ndarray:
        """What each feature of those rows adds to each output: (rows, features, outputs)."""
        terms = np.zeros((len(which), rows.codes.shape[1], len(self.model.base)))
        for position, inputs in self.features.items():
            terms[:, position] = inputs.of_rows(rows, which) @ self.model.weights[inputs.indices]
        return terms

    def cuts(self, position: int, grid: Grid) -> np.ndarray:
        if position in self._scans:
            return run_starts(np.column_stack(self._scans[position]))
        inputs = self.features[position]
        return inputs.cuts(
            grid, lambda codes: np.nan_to_num(np.column_stack(inputs.of_codes(codes)))
        )

    def line_over(self, position: int, grid: Grid) -> Line | None:
        """The term as a line over the grid's indices, if it is one."""
        inputs, probes = self.features[position], _probes(grid)
        is_straight = grid.size > len(probes) and inputs.shape is Shape.STRAIGHT
        if is_straight and np.array_equal(*inputs.pieces(grid.codes(probes[[0, -1]]))):
            line = _line_through(probes, *self.of_codes(position, grid.codes(probes)))
            return line and self._with_rounding(line, position, grid)
        if grid.size > MOST_CELLS:
            return None
        indices = np.arange(grid.size)
        self._scans[position] = self.of_codes(position, grid.codes(indices))
        if line := _line_through(indices, *self._scans[position]):
            del self._scans[position]
        return line

    def is_stepped(self, position: int, grid: Grid) -> bool:
        """Whether the term has few enough cells to list. A sample settles most cases."""
        terms, _ = self.of_codes(position, grid.codes(_probes(grid)))
        if len(run_starts(terms)) >= len(terms) // 2:
            return False
        with suppress(NotCompilable):
            return len(self.cuts(position, grid)) <= MOST_CELLS
        return False

    def most_between(
        self, position: int, low: np.ndarray, high: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """The most that the term adds to a weighted sum of outputs, from one code to another.

        It is infinite where that is not known, and -inf where the model fails. Needs a shape.
        """
        inputs, codes = self.features[position], np.concatenate([low, high])
        is_known = np.isfinite(codes)
        codes = np.where(is_known, codes, 1.0)
        (values, fails), pieces = inputs.of_codes(codes), inputs.pieces(codes)
        parts = np.nan_to_num(values) * (self.model.weights[inputs.indices] @ weights)
        most = np.maximum(*np.split(parts, 2)).sum(axis=1)
        fails, is_known = fails.reshape(2, -1), is_known.reshape(2, -1).all(axis=0)
        is_known &= np.equal(*np.split(pieces, 2)).all(axis=1) & (fails[0] == fails[1])
        return np.where(is_known, np.where(fails[0], -np.inf, most), np.inf)

    def _with_rounding(self, line: Line, position: int, grid: Grid) -> Line:
        """A line that was only sampled, with room for the rounding at other values."""
        if not line.error.any() and not (np.hstack([line.intercept, line.slope]) % QUANTUM).any():
            return line
        values, _ = self.features[position].of_codes(grid.codes(np.array([0, grid.size - 1])))
        size = np.abs(values).max(axis=0) @ np.abs(
            self.model.weights[self.features[position].indices]
        )
        size += np.abs(line.slope) * (abs(grid.first) + grid.size)
        return Line(line.intercept, line.slope, 2 * line.error + _ROUNDING * size)

    def endless_line(self, position: int) -> Line | None:
        """The term as a line over all numbers, if it is one. Its error is relative."""
        points = sample_codes(self.features[position].feature)
        terms, fails = self.of_codes(position, points)
        intercept = terms[points.searchsorted(0)]
        slope = (terms[-1] - intercept) / points[-1]
        rise = np.outer(points, slope)
        size = np.abs(intercept) + np.abs(rise) + np.finfo(float).tiny
        error = (np.abs(terms - intercept - rise) / size).max(axis=0)
        if fails.any() or (error > _STRAIGHT).any():
            return None
        return Line(intercept, slope, 2 * error + 1e-15)


def _probes(grid: Grid) -> np.ndarray:
    return np.unique(np.linspace(0, grid.size - 1, _PROBES).astype(np.int64))


def _line_through(indices: np.ndarray, terms: np.ndarray, fails: np.ndarray) -> Line | None:
    slope = (terms[-1] - terms[0]) / max(indices[-1], 1)
    error = np.abs(terms - terms[0] - np.outer(indices, slope)).max(axis=0)
    if fails.any() or (error > _STRAIGHT * np.abs(slope) * (indices[-1] + 1)).any():
        return None
    return Line(terms[0], slope, error)
