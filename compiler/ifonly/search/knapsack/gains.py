"""What each value of each feature adds to the left side of one inequality."""

import math

import numpy as np

from ifonly.lower.layout import Layout
from ifonly.models.forms import QUANTUM, Inequality

# Covers the rounding of our own sums, relative to the size of their terms.
ROUNDING = 2.0**-44


class Gains:
    """A *column* is a feature that can move. Its term is its cell's worth plus a slope times its
    index, and is never less than the model's own."""

    def __init__(self, layout: Layout, inequality: Inequality) -> None:
        assert layout.terms is not None
        self.inequality, self._layout, self._terms = inequality, layout, layout.terms
        weights, sizes = inequality.weights, [grid.size for grid in layout.grids.values()]
        self._offsets, self._slopes = np.cumsum(sizes) - sizes, np.zeros(len(sizes))
        firsts, worths = [], []
        for column, (at, grid) in enumerate(layout.grids.items()):
            starts, worth = np.zeros(1, dtype=int), np.zeros(1)
            if line := layout.lines.get(at):
                worth += line.intercept @ weights + line.error @ np.abs(weights)
                self._slopes[column] = line.slope @ weights
            elif at in self._terms.features and at not in layout.curves:
                starts = layout.starts[at]
                outputs, fails = self._terms.of_cells(at, grid, starts)
                worth = np.where(fails, -np.inf, outputs @ weights)
            firsts.append(starts + self._offsets[column])
            worths.append(worth)
        # Such a term is too long to list, so the model's steps are run on the values asked about.
        grids = enumerate(layout.grids.items())
        self._curves = [(column, at, grid) for column, (at, grid) in grids if at in layout.curves]
        self._firsts = np.concatenate(firsts).astype(float)
        self._worths = np.concatenate([*worths, [-np.inf]])
        largest = (np.abs(each[np.isfinite(each)]).max(initial=0) for each in worths)
        self._magnitude = float(sum(largest) + np.abs(self._slopes) @ sizes)
        for _, at, grid in self._curves:
            sampled = self.of_codes(at, grid.codes(np.linspace(0, grid.size - 1, 9) // 1))
            self._magnitude += np.abs(sampled[np.isfinite(sampled)]).max(initial=0)

    def need(self, readings: np.ndarray) -> tuple[float, float]:
        """What a row must gain at the least, and how far our sums may stray from the true ones."""
        inequality, terms = self.inequality, readings @ self.inequality.weights
        start = float(inequality.weights @ self._terms.model.base)
        blur = ROUNDING * (self._magnitude + np.abs(terms).sum() + abs(start))
        bound = inequality.bound - inequality.tolerance - 4 * blur
        if not inequality.tolerance and 8 * blur < QUANTUM:
            quanta = inequality.bound / QUANTUM
            least = math.floor(quanta) + 1 if inequality.strict else math.ceil(quanta)
            bound = (least - 0.5) * QUANTUM
        return bound - start - float(terms.sum()), float(blur)

    def at(self, column: np.ndarray, index: np.ndarray) -> np.ndarray:
        worth = self._worths[self._cell(column, index)] + self._slopes[column] * index
        for curved, at, grid in self._curves:
            if (own := column == curved).any():
                worth[own] = self.of_codes(at, grid.codes(index[own]))
        return worth

    def most(self, column: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """The greatest term from one index to another, both included."""
        first, last = self._cell(column, low), self._cell(column, high)
        most = self._worths[first]
        if len(wide := (first != last).nonzero()[0]):
            # `reduceat` also goes over the gaps between runs, which sorting keeps short.
            wide = wide[first[wide].argsort()]
            ends = np.stack([first[wide], last[wide] + 1], axis=1).ravel()
            most[wide] = np.maximum.reduceat(self._worths[: ends.max() + 1], ends)[::2]
        for curved, at, grid in self._curves:
            if (own := column == curved).any():
                most[own] = self.most_of_codes(at, grid.codes(low[own]), grid.codes(high[own]))
        slope = self._slopes[column]
        return most + np.maximum(slope * low, slope * high)

    def of_codes(self, position: int, codes: np.ndarray) -> np.ndarray:
        outputs, fails = self._terms.of_codes(position, codes)
        return np.where(fails, -np.inf, outputs @ self.inequality.weights)

    def most_of_codes(self, position: int, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """For a curve or a computed feature. Infinite where the ends are not known."""
        if position in self._layout.curves:
            return self._terms.most_between(position, low, high, self.inequality.weights)
        line, weights = self._layout.lines[position], self.inequality.weights
        slope, largest = line.slope @ weights, np.maximum(np.abs(low), np.abs(high))
        error, spread = line.error * np.abs(weights), np.abs(line.slope)
        most = line.intercept @ weights + np.maximum(slope * low, slope * high)
        most = most + error @ np.abs(line.intercept) + error @ spread * largest
        return np.where(np.isfinite(most), most, np.inf)

    def _cell(self, column: np.ndarray, index: np.ndarray) -> np.ndarray:
        return self._firsts.searchsorted(self._offsets[column] + index, side="right") - 1
