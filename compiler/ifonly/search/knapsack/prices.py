"""Where one row stands, and what its moves cost in the solver's own units."""

import math

import numpy as np

from ifonly.lower.layout import Layout
from ifonly.search.sweep.moves import Moves


def digit_table(layout: Layout) -> np.ndarray:
    """By column, the units of each binary digit of a move's further steps."""
    scales = [layout.scales[at] for at in layout.grids]
    table = np.zeros((len(scales), max(len(each.digit_weights) for each in scales)))
    for row, scale in zip(table, scales, strict=True):
        row[: len(scale.digit_weights)] = scale.digit_weights
    return table


class Prices:
    """Arrays run over the columns. A position is an index of a grid, or else `home`."""

    def __init__(self, layout: Layout, digits: np.ndarray, codes: np.ndarray) -> None:
        self.codes, self.moves = codes, Moves(layout, codes[None], False)
        self.positions = np.array(self.moves.positions)
        self.home, self.low, self.high = (
            each[:, 0] for each in (self.moves.home, self.moves.low, self.moves.high)
        )
        self.is_flat = self.moves.is_flat[:, 0]
        self.below, self.above = np.ceil(self.home) - 1, np.floor(self.home) + 1
        self._digits, self._places = digits * ~self.is_flat[:, None], np.arange(digits.shape[1])
        starts = zip(layout.grids, self.below.tolist(), self.above.tolist(), strict=True)
        listed = codes.tolist()
        self._first = np.array(
            [
                [layout.scales[at].first_step(listed[at], int(i)) for i in ends]
                for at, *ends in starts
            ],
            dtype=float,
        )
        # One unit of penalty outweighs every distance.
        self.per_penalty = math.ceil(self._first.sum() + self._digits.sum()) + 1

    def of(self, column: np.ndarray, index: np.ndarray) -> np.ndarray:
        """The units of each move. None may be to the column's home."""
        is_up = index > self.home[column]
        steps = np.where(is_up, index - self.above[column], self.below[column] - index)
        bits = steps.astype(np.int64)[:, None] >> self._places & 1
        further = np.einsum("ij,ij->i", bits, self._digits[column])
        return self._first[column, is_up.astype(np.intp)] + further
