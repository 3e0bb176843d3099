"""Where to cut a box whose corner will not do."""

import numpy as np

from ifonly.search.sweep.boxes import Boxes, Cuts
from ifonly.search.sweep.masks import Masks
from ifonly.search.sweep.moves import Moves


class Cutter:
    def __init__(self, masks: Masks, moves: Moves) -> None:
        self._masks, self._moves = masks, moves
        self._is_counted = moves.marking(moves.layout.counted)
        self._is_settable = moves.marking(moves.layout.settable)

    def towards_leaves(
        self, row: np.ndarray, corner: np.ndarray, leaves: np.ndarray, in_the_way: np.ndarray
    ) -> Cuts:
        """Cut off the costliest of the moves that each corner needs to reach a leaf."""
        masks, moves = self._masks, self._moves
        first, negated_last = masks.hulls[leaves].T[:, : len(corner)]
        rise, fall = first - corner, corner + negated_last
        stays = corner == moves.home.take(row, axis=1)
        price = np.maximum(np.maximum(rise, fall), 0) * moves.rate.take(row, axis=1)
        price += stays * moves.entry.take(row, axis=1)
        column = np.where(in_the_way, price, -1).argmax(axis=0)

        at = (column, np.arange(len(row)))
        rises, falls, stays, corner = rise[at] > 0, fall[at] > 0, stays[at], corner[at]
        # The corner's own cell is cut out if the leaf lies on both sides of it, or if the
        # question is whether the column moves at all.
        alone = ~(rises | falls) | (stays & moves.size_first)
        cell = masks.cell_in(column, corner)
        down = np.where(stays, np.ceil(corner), masks.first[cell]) - 1
        up = np.where(stays, np.floor(corner), masks.last[cell]) + 1
        down = np.where(alone, down, np.where(falls, -negated_last[at], -np.inf))
        return Cuts(column, down, np.where(alone, up, np.where(rises, first[at], np.inf)))

    def unsettled(self, boxes: Boxes, corner: np.ndarray) -> np.ndarray:
        """The columns of each box that hold values which the policy can tell apart."""
        low, high, cell_of = boxes.low, boxes.high, self._masks.cell_of
        stays = corner == self._moves.home.take(boxes.row, axis=1)
        return (low < high) & (stays | self._is_counted | (cell_of(low) != cell_of(high)))

    def in_thirds(
        self, boxes: Boxes, corner: np.ndarray, blamed: np.ndarray
    ) -> tuple[np.ndarray, Cuts]:
        """The boxes in which some blamed column is unsettled, and a cut of one such column."""
        masks, low, high = self._masks, boxes.low, boxes.high
        is_open = blamed & self.unsettled(boxes, corner)
        stays = corner == self._moves.home.take(boxes.row, axis=1)
        # Whether a column moves matters most, and what rules set follows from the rest.
        spread = 1 + (high - low) * self._moves.rate.take(boxes.row, axis=1)
        urgency = is_open * np.where(stays, 1e30, spread) * np.where(self._is_settable, 1e-15, 1)
        which = np.flatnonzero(is_open.any(axis=0))
        at = (column := urgency.argmax(axis=0)[which], which)
        corner, stays, low, high = corner[at], stays[at], low[at], high[at]
        first, last = masks.cell_in(column, low), masks.cell_in(column, high)
        by_value, cells, values = (
            self._is_counted[column, 0],
            (last - first) // 3,
            (high - low) // 3,
        )
        down = np.where(by_value, low + values, masks.last[first + cells])
        up = np.where(by_value, high - values, masks.first[last - cells])
        down, up = np.where(stays, np.ceil(corner) - 1, down), np.where(stays, corner // 1 + 1, up)
        return which, Cuts(column, down, up)
