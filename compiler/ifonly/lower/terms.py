"""A linear model as one term for each feature."""

from dataclasses import dataclass

import numpy as np

from ifonly.evaluate.records import Codec, Rows
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.grids import Grid
from ifonly.lower.inputs import FeatureInputs, run_starts, sample_codes
from ifonly.models.forms import Linear

# How far from a line, as a share of its rise, a term may stray through rounding alone.
_STRAIGHT = 1e-6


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

    def of_codes(self, position: int, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each code adds to each output, and whether the model fails on it."""
        values, fails = self.features[position].of_codes(codes)
        fails |= np.isinf(values).any(axis=1)
        values[fails] = 0
        return values @ self.model.weights[self.features[position].indices], fails

    def of_cells(
        self, position: int, grid: Grid, starts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.of_codes(position, grid.codes(starts))

    def of_rows(self, rows: Rows, which: np.ndarray) -> np.ndarray:
        """What each feature of those rows adds to each output: (rows, features, outputs)."""
        terms = np.zeros((len(which), rows.codes.shape[1], len(self.model.base)))
        for position, inputs in self.features.items():
            terms[:, position] = inputs.of_rows(rows, which) @ self.model.weights[inputs.indices]
        return terms

    def cuts(self, position: int, grid: Grid) -> np.ndarray:
        terms, fails = self.of_codes(position, grid.codes(np.arange(grid.size)))
        return run_starts(np.column_stack([terms, fails]))

    def line_over(self, position: int, grid: Grid) -> Line | None:
        """The term as a line over the grid's indices, if it is one."""
        indices = np.arange(grid.size)
        terms, fails = self.of_codes(position, grid.codes(indices))
        slope = (terms[-1] - terms[0]) / max(grid.size - 1, 1)
        error = np.abs(terms - terms[0] - np.outer(indices, slope)).max(axis=0)
        if fails.any() or (error > _STRAIGHT * np.abs(slope) * grid.size).any():
            return None
        return Line(terms[0], slope, error)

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
