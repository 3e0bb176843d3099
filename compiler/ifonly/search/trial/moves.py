"""The values that each feature may be moved to, and their combinations."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ifonly.ir.features import Change, Feature
from ifonly.ir.rules import Limit, limit_name
from ifonly.lower.distances import Scale
from ifonly.lower.layout import Layout

_CHUNK = 16_384


class Axis(NamedTuple):
    """Some of one feature's moves, the shortest first."""

    position: int
    codes: np.ndarray
    units: np.ndarray


class Trials(NamedTuple):
    """Records with their actions written in, and nothing yet following from them."""

    records: np.ndarray
    actions: np.ndarray  # a mask, of the same shape
    units: np.ndarray


class Moves:
    """The grid indices that the limits allow: a run below the original and a run above it."""

    def __init__(
        self, position: int, feature: Feature, scale: Scale, old: float, waived: Collection[str]
    ) -> None:
        def binds(limit: Limit) -> bool:
            return limit_name(limit, feature.name) not in waived

        self.position, self.scale, self._old = position, scale, old
        self._place = place = scale.grid.locate(old)
        lowest, highest = scale.grid.reach(feature, old)
        lowest = lowest if binds("max_decrease") else 0
        highest = highest if binds("max_increase") else scale.grid.size - 1
        change = feature.change if binds("change") else Change.ANY
        self.is_graded = scale.is_graded and not math.isnan(old)
        if math.isnan(old):
            may_rise = (feature.fill or not binds("fill")) and change not in _NO_ACTION
        else:
            may_rise = change in (Change.ANY, Change.INCREASE)
        may_fall = change in (Change.ANY, Change.DECREASE)
        self._runs = (
            range(place.below, lowest - 1, -1) if may_fall else range(0),
            range(place.above, highest + 1) if may_rise else range(0),
        )
        self.least_units = min((scale.first_step(old, r[0]) for r in self._runs if r), default=0)

    def __len__(self) -> int:
        return sum(map(len, self._runs))

    def run_holding(self, index: int) -> tuple[int, int]:
        """The lowest and highest index of the run that this allowed one is in."""
        run = next(run for run in self._runs if index in run)
        return min(run[0], run[-1]), max(run[0], run[-1])

    def count_within(self, units: float) -> int:
        return sum(map(len, self._runs_within(units)))

    def within(self, units: float = math.inf) -> Axis:
        """Every move of at most that distance, and perhaps a few more."""
        return self.axis(self.indices(units))

    def indices(self, units: float = math.inf) -> np.ndarray:
        runs = self._runs_within(units)
        return np.concatenate([np.arange(run.start, run.stop, run.step) for run in runs])

    def coarse(self, points: int) -> Axis:
        """About that many moves: both ends, and more of the short ones than the long."""
        if len(self) <= points or not self.scale.is_graded:
            return self.within()
        shares = np.linspace(1, 0, max(points // sum(map(bool, self._runs)), 1)) ** 2
        picks = (
            run.start + run.step * np.rint(shares * (len(run) - 1)) for run in self._runs if run
        )
        return self.axis(np.unique(np.concatenate(list(picks))).astype(np.int64))

    def around(self, code: float, radius: int, points: int) -> Axis:
        """That many allowed moves, spread over the steps either side of a code."""
        offsets = np.rint(np.linspace(-radius, radius, points | 1)).astype(np.int64)
        wanted = self.scale.grid.nearest(code) + offsets
        allowed = [np.clip(wanted, *self.run_holding(run[0])) for run in self._runs if run]
        return self.axis(np.unique(np.concatenate(allowed)))

    def axis(self, indices: np.ndarray) -> Axis:
        units = self.scale.units(self._old, self._place, indices)
        order = np.argsort(units, kind="stable")
        return Axis(self.position, self.scale.grid.codes(indices[order]), units[order])

    def _runs_within(self, units: float) -> tuple[range, ...]:
        if not self.is_graded or units == math.inf:
            return self._runs
        # Rounding may take half a unit off each digit's weight.
        per_step = self.scale.per_code * float(self.scale.grid.step)
        steps = int((units + len(self.scale.digit_weights)) / per_step) + 2
        return tuple(run[: max(steps, 0)] for run in self._runs)


_NO_ACTION = (Change.NEVER, Change.DERIVED)


def allowed_moves(
    layout: Layout, old: np.ndarray, waived: Collection[str] = ()
) -> dict[int, Moves]:
    """The moves of each feature that can be acted on, by position."""
    features, codes = layout.policy.features, old.tolist()
    every = (Moves(at, features[at], each, codes[at], waived) for at, each in layout.scales.items())
    return {moves.position: moves for moves in every if len(moves)}


def combine(old: np.ndarray, axes: Sequence[Axis], budget: float = math.inf) -> Iterator[Trials]:
    """Each way to take one move from every axis within the budget, in chunks."""
    actions = np.zeros(len(old), dtype=bool)
    actions[[axis.position for axis in axes]] = True

    def extend(records: np.ndarray, units: np.ndarray, rest: Sequence[Axis]) -> Iterator[Trials]:
        if not rest:
            yield Trials(records, np.broadcast_to(actions, records.shape), units)
            return
        axis, spare = rest[0], budget - sum(later.units[0] for later in rest[1:])
        ends = np.cumsum(axis.units.searchsorted(spare - units, side="right"))
        starts = np.concatenate([[0], ends[:-1]])
        for first in range(0, ends[-1], _CHUNK):
            pairs = np.arange(first, min(first + _CHUNK, ends[-1]))
            parents = ends.searchsorted(pairs, side="right")
            moves, grown = pairs - starts[parents], records[parents]
            grown[:, axis.position] = axis.codes[moves]
            yield from extend(grown, units[parents] + axis.units[moves], rest[1:])

    return extend(old[None], np.zeros(1, dtype=np.int64), axes)


def joined(parts: Sequence[Trials]) -> Trials:
    return Trials(*(np.concatenate(each) for each in zip(*parts, strict=True)))


def some(trials: Trials, rows: np.ndarray | slice) -> Trials:
    return Trials(*(each[rows] for each in trials))
