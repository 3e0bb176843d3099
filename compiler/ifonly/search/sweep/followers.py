"""Computed features: formulas, and derived numbers that have no grid.

They are never cut. A point's values follow from its columns, and a box's from intervals. Those that
the model reads are given to the masks as further columns, whose positions are their cells.
"""

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.ir import expressions as ex
from ifonly.search.sweep.boxes import Boxes
from ifonly.search.sweep.intervals import Intervals
from ifonly.search.sweep.moves import Moves
from ifonly.search.sweep.reads import Reads


class Followers:
    def __init__(self, moves: Moves, evaluator: Evaluator, reads: Reads) -> None:
        self._moves, self._evaluator, self._has_derived = moves, evaluator, bool(reads.derived)
        self._cuts, features = moves.layout.float_cuts, moves.layout.policy.features
        self.are_read = bool(self._cuts)
        self._intervals = Intervals(moves)
        self._steps = [self._intervals.number(ex.Name(features[at].name)) for at in self._cuts]
        self._missing = np.array([[len(cuts) + 1] for cuts in self._cuts.values()])
        # By follower and column.
        self.reads = np.array([reads.by_feature[at][:, 0] for at in self._cuts], dtype=bool)
        self.home = self._cells([moves.codes[:, at] for at in self._cuts])

    def records(self, row: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The codes of each point."""
        records, layout = self._moves.records(row, points), self._moves.layout
        if self._has_derived:
            is_given = np.isin(np.arange(records.shape[1]), self._moves.positions)
            return self._evaluator.follow(self._moves.codes[row], records, is_given)
        if layout.formulas:
            return self._evaluator.recompute(self._moves.codes[row], records)
        return records

    def locate(
        self, boxes: Boxes, corner: np.ndarray, unsettled: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """The cells of each follower: at home, at the corner, and the lowest and highest."""
        records = self.records(boxes.row, corner)
        cells = self._cells([records[:, at] for at in self._cuts])
        spans = self._intervals.evaluate(boxes)
        low, high = (
            self._cells([np.broadcast_to(spans[step][end], boxes.size) for step in self._steps])
            for end in (0, 1)
        )
        is_unknown = (low == self._missing) | (high == self._missing)
        low, high = np.where(is_unknown, 0, low), np.where(is_unknown, self._missing, high)
        varies = self.reads @ unsettled
        home = self.home.take(boxes.row, axis=1)
        return home, cells, np.where(varies, low, cells), np.where(varies, high, cells)

    def _cells(self, values: list[np.ndarray]) -> np.ndarray:
        cells = [
            cuts.searchsorted(each, side="right") + np.isnan(each)
            for cuts, each in zip(self._cuts.values(), values, strict=True)
        ]
        return np.array(cells, dtype=float)
