"""Boxes of records, many at a time, and what it costs to reach them.

A *column* is a feature that can move. A *position* in it is an index of its grid, or the
original's own place, its *home*, which is a fraction if the original is off the grid. Arrays have
a row for each column and a column for each box, which keeps numpy's inner loops long.
"""

from typing import NamedTuple

import numpy as np


class Boxes(NamedTuple):
    """Each box holds the positions from `low` to `high`. Both ends are positions."""

    row: np.ndarray  # whose box it is
    surcharge: np.ndarray  # what the rules are known to add to the cost of every record in it
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def joined(cls, parts: list["Boxes"]) -> "Boxes":
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))

    @property
    def size(self) -> int:
        return len(self.row)

    def take(self, which: np.ndarray) -> "Boxes":
        return Boxes(*(array.take(which, axis=-1) for array in self))

    def part(self, which: slice) -> "Boxes":
        return Boxes(*(array[..., which] for array in self))


class Cuts(NamedTuple):
    """Where to cut each box: one child ends at `down`, one starts at `up`, one lies between."""

    column: np.ndarray
    down: np.ndarray
    up: np.ndarray


def divide(boxes: Boxes, corner: np.ndarray, cuts: Cuts) -> Boxes:
    """The children of each box in turn, the middle one first."""
    at = (cuts.column, np.arange(boxes.size))
    low, high, corner = boxes.low[at], boxes.high[at], corner[at]
    ends = np.empty((2, boxes.size, 3))
    ends[0].T[:] = np.maximum(low, cuts.down + 1), low, cuts.up
    ends[1].T[:] = np.minimum(high, cuts.up - 1), cuts.down, high
    # The middle keeps a corner that lies between two values of the grid.
    is_between = (cuts.down < corner) & (corner < cuts.up)
    np.minimum(ends[0, :, 0], corner, out=ends[0, :, 0], where=is_between)
    np.maximum(ends[1, :, 0], corner, out=ends[1, :, 0], where=is_between)
    lows, highs = ends.reshape(2, -1)
    real = np.flatnonzero(lows <= highs)
    children = boxes.take(parents := real // 3)
    at = (cuts.column[parents], np.arange(len(real)))
    children.low[at], children.high[at] = lows[real], highs[real]
    return children


class Stack:
    """Boxes that wait. The newest come off first, which bounds memory and finds answers early."""

    def __init__(self) -> None:
        self._parts: list[Boxes] = []

    def __bool__(self) -> bool:
        return bool(self._parts)

    def push(self, boxes: Boxes) -> None:
        if boxes.size:
            self._parts.append(boxes)

    def pop(self, most: int) -> Boxes:
        parts = []
        while self._parts and most:
            part = self._parts.pop()
            if part.size > most:
                self._parts.append(part.part(slice(None, -most)))
                part = part.part(slice(-most, None))
            parts.append(part)
            most -= part.size
        return Boxes.joined(parts[::-1])
