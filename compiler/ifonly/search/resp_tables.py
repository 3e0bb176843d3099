"""The tables from which Resp is read.

A table has an axis for each of some features. Any one of them can be the drawn feature, with the
others as its contingency, so one table serves them all.
"""

import math
from collections import Counter
from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np

_CHUNK = 20_000


class Draw(NamedTuple):
    """The values that a feature can be drawn at, its original first, and the weight of each."""

    position: int
    codes: np.ndarray
    weights: np.ndarray
    # Values of one class, numbered in order, get the same decision wherever the rules allow both.
    classes: np.ndarray

    def only(self, kept: np.ndarray) -> "Draw":
        return Draw(self.position, self.codes[kept], self.weights[kept], self.classes[kept])


class Table:
    """`counts` holds how often each record occurs in the data, for the empirical distribution."""

    def __init__(self, axes: list[Draw], counts: Counter[bytes] | None = None) -> None:
        self.axes, self.counts = axes, counts
        self.shape = tuple(len(axis.codes) for axis in axes)
        self.size = math.prod(self.shape)
        self._promising: np.ndarray | None = None  # by class

    def outline(self) -> "Table":
        """The table with one value of each class."""
        return Table([axis.only(np.diff(axis.classes, prepend=-1) > 0) for axis in self.axes])

    def narrow(self, outline: "Table", drawn: Container[int]) -> None:
        """Keep to the contingencies under which one of those features could turn the decision."""
        reaching = outline.reaching.reshape(outline.shape)
        missing = outline.missing.reshape(outline.shape)
        self._promising = np.zeros(outline.shape, dtype=bool)
        for number, axis in enumerate(self.axes):
            if axis.position in drawn:
                # The row itself, which is the empty contingency, may lead to no record at all.
                keeps = missing.take([0], number) | (len(self.axes) == 1)
                self._promising |= keeps & reaching.any(axis=number, keepdims=True)

    def open(self) -> None:
        # A draw may lead to several records: whether any has the target, and whether any lacks it.
        self.reaching, self.missing = np.zeros((2, self.size), dtype=bool)
        self.seen = np.zeros(self.size if self.counts is not None else 0, dtype=np.int32)

    def close(self) -> None:
        del self.reaching, self.missing, self.seen

    def chunks(self, old: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The places that matter, and the record of each before anything follows."""
        is_needed = np.ones(self.shape, dtype=bool)
        if self._promising is not None:
            is_needed = self._promising[np.ix_(*(axis.classes for axis in self.axes))]
        # A contingency has new values throughout, so at most one feature is at its original.
        for second in range(len(self.axes)):
            for first in range(second):
                np.moveaxis(is_needed, (first, second), (0, 1))[0, 0] = False
        needed = np.flatnonzero(is_needed)
        for start in range(0, len(needed), _CHUNK):
            places = needed[start : start + _CHUNK]
            records = np.tile(old, (len(places), 1))
            for axis, picks in zip(self.axes, np.unravel_index(places, self.shape), strict=True):
                records[:, axis.position] = axis.codes[picks]
            yield places, records

    def best_chance(self, drawn: int) -> float:
        """The best chance of the feature on that axis, over the contingencies on the others."""
        reached, missed = (self._by_contingency(t, drawn) for t in (self.reaching, self.missing))
        # The empty contingency is the row itself, which counts even if it breaks a rule.
        usable = (missed[0] | (len(self.axes) == 1)) & ~reached[0] & reached.any(axis=0)
        reached, missed = reached[:, usable], missed[:, usable]
        if self.counts is None:
            weights = (reached | missed) * self.axes[drawn].weights[:, None]
        else:
            weights = self._by_contingency(self.seen, drawn)[:, usable]
        hits, totals = (weights * reached).sum(axis=0), weights.sum(axis=0)
        return float(np.max(hits / np.maximum(totals, 1), initial=0))

    def _by_contingency(self, cells: np.ndarray, drawn: int) -> np.ndarray:
        """A row for each value of the drawn feature, and a column for each contingency."""
        table = np.moveaxis(cells.reshape(self.shape), drawn, 0)
        return table[(slice(None), *[slice(1, None)] * (table.ndim - 1))].reshape(len(table), -1)
