"""The Resp score: the chance that redrawing a feature reaches the target, given a contingency."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from ifonly.evaluate.batch import differs
from ifonly.evaluate.outcomes import Outcomes, record_keys
from ifonly.lower.layout import Layout
from ifonly.search.questions import Case
from ifonly.search.trial.moves import Moves, allowed_moves
from ifonly.search.trial.oracle import Oracle, OutOfTime, Pace

Distribution = Literal["uniform", "marginal", "empirical"]
_MOST_RECORDS = 4_000_000  # for one feature and contingency
_CHUNK = 50_000


@dataclass(slots=True)
class Resp:
    """Where it is not complete, scores are lower bounds."""

    scores: dict[int, float]
    complete: bool


@dataclass(frozen=True, slots=True)
class _Draw:
    """The values that a feature can be drawn at, its original first, and the weight of each."""

    codes: np.ndarray
    weights: np.ndarray


class RespScorer:
    """`layout` lends its cells, whose values need not be told apart, if `has_cells`.

    `data` holds the codes of the rows that the distributions other than uniform come from.
    """

    def __init__(
        self,
        layout: Layout,
        has_cells: bool,
        outcomes: Outcomes,
        distribution: Distribution,
        data: np.ndarray | None,
    ) -> None:
        self._layout, self._has_cells, self._outcomes = layout, has_cells, outcomes
        self._distribution, self._pace = distribution, Pace()
        self._data = np.zeros((0, len(layout.policy.features))) if data is None else data
        # A formula follows from the rest, and a file may well hold it rounded.
        self._compared = [at for at in range(self._data.shape[1]) if at not in layout.formulas]

    def score(self, case: Case, least_size: int) -> Resp:
        """`least_size` is a proved bound on the size of a counterfactual."""
        old, oracle = case.rows.codes[case.index], Oracle(case, self._pace)
        moves = allowed_moves(self._layout, old)
        if any(len(each) > _MOST_RECORDS for each in moves.values()):
            return Resp({}, False)
        data = self._on_grids(old)
        draws = {at: self._draw(each, old[at], data[:, at]) for at, each in moves.items()}
        scores: dict[int, float] = {}
        open_features, complete = set(draws) - self._without_effect(), True
        try:
            for size in range(max(least_size, 1), len(draws) + 1):
                for features in combinations(draws, size) if open_features else ():
                    if case.is_overdue():
                        raise OutOfTime
                    if open_features.isdisjoint(features):
                        continue
                    chances = self._chances(old, features, draws, data, oracle)
                    complete &= chances is not None
                    for at, chance in zip(features, chances or (), strict=False):
                        if at in open_features and chance > 0:
                            scores[at] = max(scores.get(at, 0), chance / size)
                if not complete:
                    break
                open_features -= scores.keys()
        except OutOfTime:
            complete = False
        return Resp(scores, complete)

    def _chances(
        self,
        old: np.ndarray,
        features: tuple[int, ...],
        draws: dict[int, _Draw],
        data: np.ndarray,
        oracle: Oracle,
    ) -> list[float] | None:
        """For each of the features, its best chance with the others as its contingency."""
        axes = [draws[at] for at in features]
        counts: Counter[bytes] | None = None
        if self._distribution == "empirical":
            held = [at for at in self._compared if at not in {*features, *self._layout.settable}]
            data = data[~differs(old[held], data[:, held]).any(axis=1)]
            counts = Counter(record_keys(data[:, self._compared]).tolist())
            axes = [_seen_in(data[:, at], draws[at]) for at in features]
        shape = tuple(len(axis.codes) for axis in axes)
        if min(shape) == 1 or (total := math.prod(shape)) > _MOST_RECORDS:
            return [0.0] * len(features) if min(shape) == 1 else None

        admissible, reaching, found = (np.zeros(total) for _ in range(3))
        for first in range(0, total, _CHUNK):
            places = np.arange(first, min(first + _CHUNK, total))
            picks = np.array(np.unravel_index(places, shape))
            # A contingency has new values throughout, so at most one feature is at its original.
            is_needed = (picks == 0).sum(axis=0) <= 1
            places, records = places[is_needed], np.tile(old, (is_needed.sum(), 1))
            for at, axis, pick in zip(features, axes, picks[:, is_needed], strict=True):
                records[:, at] = axis.codes[pick]
            is_held = np.broadcast_to(np.isin(range(len(old)), features), records.shape)
            sources, records = self._outcomes.of(old, records, is_held)
            admissible[places[sources]] = 1
            reaching[places[sources[oracle.reach(records)]]] = 1
            if counts is not None:
                keys = record_keys(records[:, self._compared]).tolist()
                np.add.at(found, places[sources], [counts[key] for key in keys])

        chances = []
        for number, axis in enumerate(axes):
            tables = (admissible, reaching, found)
            counted, reached, seen = (_by_contingency(t.reshape(shape), number) for t in tables)
            weights = counted * axis.weights[:, None] if counts is None else seen
            # The empty contingency is the row itself, which counts even if it breaks a rule.
            keeps_label = (counted[0] > 0) & (reached[0] == 0) | (len(axes) == 1)
            hits, totals = (weights * reached).sum(axis=0), weights.sum(axis=0)
            usable = keeps_label & (hits > 0)
            chances.append(float(np.max(hits[usable] / totals[usable], initial=0)))
        return chances

    def _draw(self, moves: Moves, old: float, column: np.ndarray) -> _Draw:
        layout, at, grid = self._layout, moves.position, moves.scale.grid
        indices = np.sort(moves.indices())
        codes = grid.codes(indices)
        if self._distribution == "uniform":
            place = grid.locate(old)
            own, weights = float(place.below < place.home < place.above), np.ones(len(codes))
        else:
            values = np.sort(column)
            own = float((column == old).sum())
            weights = 1.0 * (values.searchsorted(codes, "right") - values.searchsorted(codes))
        if self._has_cells and at not in layout.counted and self._distribution != "empirical":
            cells = layout.starts[at].searchsorted(indices, side="right")
            firsts = np.flatnonzero(np.diff(cells, prepend=-1))
            codes, weights = codes[firsts], np.add.reduceat(weights, firsts)
        return _Draw(np.append(old, codes), np.append(own, weights))

    def _on_grids(self, old: np.ndarray) -> np.ndarray:
        """The data, with each value that is not the row's own moved to the nearest step."""
        data = self._data.copy()
        for at, grid in self._layout.grids.items():
            nearest = grid.codes(np.floor(data[:, at] / float(grid.step) + 0.5) - grid.first)
            data[:, at] = np.where(data[:, at] == old[at], old[at], nearest)
        return data

    def _without_effect(self) -> set[int]:
        """Features in a single cell, which neither the model nor a rule can tell apart."""
        layout = self._layout
        if not self._has_cells or layout.settable:
            return set()
        return {at for at, starts in layout.starts.items() if len(starts) == 1} - layout.counted


def _by_contingency(table: np.ndarray, drawn: int) -> np.ndarray:
    """A row for each value of the drawn feature, and a column for each contingency."""
    table = np.moveaxis(table, drawn, 0)
    return table[(slice(None), *[slice(1, None)] * (table.ndim - 1))].reshape(len(table), -1)


def _seen_in(column: np.ndarray, draw: _Draw) -> _Draw:
    is_kept = np.isin(draw.codes, column)
    is_kept[0] = True
    return _Draw(draw.codes[is_kept], draw.weights[is_kept])
