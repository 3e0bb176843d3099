"""The Resp score: the chance that redrawing a feature reaches the target, given a contingency.

A *table* has an axis for each of some features. Any one of them can be the drawn feature, with
the others as its contingency, so one table serves them all.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from ifonly.evaluate.batch import differs, nearest_steps
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.outcomes import Outcomes, record_keys
from ifonly.evaluate.records import Rows
from ifonly.ir import expressions as ex
from ifonly.ir.rules import Set
from ifonly.lower.layout import Layout
from ifonly.search.questions import Case
from ifonly.search.trial.moves import Moves, allowed_moves
from ifonly.search.trial.oracle import OutOfTime, Pace

Distribution = Literal["uniform", "marginal", "empirical"]
_LARGEST_TABLE = 20_000_000
_MOST_TABLES = 200_000  # of one size
_CHUNK = 20_000


@dataclass(slots=True)
class Resp:
    """Where it is not complete, scores are lower bounds."""

    scores: dict[int, float]
    complete: bool


@dataclass(frozen=True, slots=True)
class _Draw:
    """The values that a feature can be drawn at, its original first, and the weight of each."""

    position: int
    codes: np.ndarray
    weights: np.ndarray


class _Table:
    """`counts` holds how often each record occurs in the data, for the empirical distribution."""

    def __init__(self, axes: list[_Draw], counts: Counter[bytes] | None) -> None:
        self.axes, self.counts = axes, counts
        self.shape = tuple(len(axis.codes) for axis in axes)
        self.size = math.prod(self.shape)

    def open(self) -> None:
        self.admissible, self.reaching = np.zeros((2, self.size), dtype=bool)
        self.seen = np.zeros(self.size if self.counts is not None else 0, dtype=np.int32)

    def records(self, old: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
        """A chunk of the places that matter, and the record of each before anything follows."""
        places = np.arange(first, min(first + _CHUNK, self.size))
        picks = np.array(np.unravel_index(places, self.shape))
        # A contingency has new values throughout, so at most one feature is at its original.
        is_needed = (picks == 0).sum(axis=0) <= 1
        records = np.tile(old, (is_needed.sum(), 1))
        for axis, pick in zip(self.axes, picks[:, is_needed], strict=True):
            records[:, axis.position] = axis.codes[pick]
        return places[is_needed], records

    def best_chance(self, drawn: int) -> float:
        """The best chance of the feature on that axis, over the contingencies on the others."""
        counted, reached = (
            self._by_contingency(t, drawn) for t in (self.admissible, self.reaching)
        )
        # The empty contingency is the row itself, which counts even if it breaks a rule.
        usable = (counted[0] | (len(self.axes) == 1)) & ~reached[0] & reached.any(axis=0)
        if self.counts is None:
            weights = counted[:, usable] * self.axes[drawn].weights[:, None]
        else:
            weights = self._by_contingency(self.seen, drawn)[:, usable]
        hits, totals = (weights * reached[:, usable]).sum(axis=0), weights.sum(axis=0)
        return float(np.max(hits / np.maximum(totals, 1), initial=0))

    def _by_contingency(self, cells: np.ndarray, drawn: int) -> np.ndarray:
        """A row for each value of the drawn feature, and a column for each contingency."""
        table = np.moveaxis(cells.reshape(self.shape), drawn, 0)
        return table[(slice(None), *[slice(1, None)] * (table.ndim - 1))].reshape(len(table), -1)


class RespScorer:
    """`layout` lends its cells, whose values need not be told apart, if `has_cells`.

    `data` holds the rows that the distributions other than uniform come from.
    """

    def __init__(
        self,
        layout: Layout,
        has_cells: bool,
        outcomes: Outcomes,
        distribution: Distribution,
        data: Rows | None,
    ) -> None:
        self._layout, self._has_cells, self._outcomes = layout, has_cells, outcomes
        self._distribution, self._data, self._pace = distribution, data, Pace()
        self._evaluator, policy = Evaluator(layout.policy), layout.policy
        # A formula follows from the rest, and a file may well hold it rounded.
        self._compared = [at for at in range(len(policy.features)) if at not in layout.formulas]
        setters = (
            each for rule in policy.rules if isinstance(rule, Set) for each in rule.expressions
        )
        read = ex.names_in(ex.And(tuple(setters)))
        self._causing = {policy.positions[each.name] for each in read} | layout.settable

    def score(self, case: Case, least_size: int) -> Resp:
        """`least_size` is a proved bound on the size of a counterfactual."""
        old = case.rows.codes[case.index]
        moves = allowed_moves(self._layout, old)
        if any(len(each) > _LARGEST_TABLE for each in moves.values()):
            return Resp({}, False)
        data = self._data_for(case)
        draws = [self._draw(each, old[at], data[:, at]) for at, each in moves.items()]
        unscored = {each.position for each in draws if self._may_score(old, each)}
        scores: dict[int, float] = {}
        with suppress(OutOfTime):
            for size in range(max(least_size, 1), len(draws) + 1):
                if not unscored:
                    break
                tables = sorted(self._tables(case, draws, size, unscored, data), key=_size)
                fitting = [each for each in tables if each.size <= _LARGEST_TABLE]
                for table in self._filled(case, fitting):
                    for number, axis in enumerate(table.axes):
                        at = axis.position
                        if at in unscored and (chance := table.best_chance(number)):
                            scores[at] = max(scores.get(at, 0), chance / size)
                    del table.admissible, table.reaching, table.seen
                if len(fitting) < len(tables):
                    return Resp(scores, False)
                unscored -= scores.keys()
            return Resp(scores, True)
        return Resp(scores, False)

    def _tables(
        self, case: Case, draws: list[_Draw], size: int, unscored: set[int], data: np.ndarray
    ) -> Iterator[_Table]:
        if self._distribution == "empirical":
            yield from self._tables_in_data(case, draws, size, unscored, data)
            return
        if math.comb(len(draws), size) > _MOST_TABLES:
            raise OutOfTime
        for axes in combinations(draws, size):
            if not unscored.isdisjoint(each.position for each in axes):
                yield _Table(list(axes), None)

    def _tables_in_data(
        self, case: Case, draws: list[_Draw], size: int, unscored: set[int], data: np.ndarray
    ) -> Iterator[_Table]:
        """A draw that counts is a row of the data, and that row shows which features moved."""
        old, settable = case.rows.codes[case.index], self._layout.settable
        by_position = {each.position: each for each in draws}
        optional = sorted(settable & by_position.keys())
        own = np.array([at for at in self._compared if at not in settable], dtype=int)
        moved = differs(old[own], data[:, own])
        is_near = moved.sum(axis=1) <= size
        data, moved = data[is_near], moved[is_near]
        for pattern in np.unique(moved[moved.sum(axis=1) >= size - len(optional)], axis=0):
            if case.is_overdue():
                raise OutOfTime
            if not by_position.keys() >= set(needed := own[pattern].tolist()):
                continue
            near = data[~moved[:, ~pattern].any(axis=1)]
            counts = Counter(record_keys(near[:, self._compared]).tolist())
            for more in combinations(optional, size - len(needed)):
                axes = [_seen_in(near[:, at], by_position[at]) for at in (*needed, *more)]
                table = _Table(axes, counts)
                if min(table.shape) > 1 and not unscored.isdisjoint((*needed, *more)):
                    yield table

    def _filled(self, case: Case, tables: Iterable[_Table]) -> Iterator[_Table]:
        """Each table once it is filled in. Small ones share a call of the model."""
        old = case.rows.codes[case.index]
        waiting: list[tuple[_Table, np.ndarray, np.ndarray]] = []
        finished: list[_Table] = []
        count = 0
        for table in tables:
            table.open()
            for first in range(0, table.size, _CHUNK):
                if count >= self._pace.batch:
                    self._fill(case, waiting)
                    yield from finished
                    waiting, finished, count = [], [], 0
                waiting.append((table, *table.records(old, first)))
                count += len(waiting[-1][1])
            finished.append(table)
        if waiting:
            self._fill(case, waiting)
        yield from finished

    def _fill(self, case: Case, chunks: list[tuple[_Table, np.ndarray, np.ndarray]]) -> None:
        if case.is_overdue():
            raise OutOfTime
        old, lengths = case.rows.codes[case.index], [len(places) for _, places, _ in chunks]
        held = np.zeros((len(chunks), len(old)), dtype=bool)
        for mask, (table, _, _) in zip(held, chunks, strict=True):
            mask[[axis.position for axis in table.axes]] = True
        given = np.concatenate([records for *_, records in chunks])
        sources, records = self._outcomes.of(old, given, held.repeat(lengths, axis=0))
        admissible, reaching = np.zeros((2, len(given)), dtype=bool)
        admissible[sources] = True
        for part in self._pace.portions(len(records), case.deadline):
            reaching[sources[part][case.consult(records[part])[0]]] = True
        for (table, places, _), end in zip(chunks, np.cumsum(lengths), strict=True):
            own = slice(end - len(places), end)
            table.admissible[places], table.reaching[places] = admissible[own], reaching[own]
            if table.counts is not None:
                is_own = (own.start <= sources) & (sources < end)
                keys = record_keys(records[is_own][:, self._compared]).tolist()
                seen = [table.counts[key] for key in keys]
                np.add.at(table.seen, places[sources[is_own] - own.start], seen)

    def _draw(self, moves: Moves, old: float, column: np.ndarray) -> _Draw:
        layout, at, grid = self._layout, moves.position, moves.scale.grid
        indices, place = np.sort(moves.indices()), grid.locate(old)
        codes = grid.codes(indices)
        if self._distribution == "uniform":
            own, weights = float(place.below < place.home < place.above), np.ones(len(codes))
        else:
            values = np.sort(column)
            own = float((~differs(np.array(old), column)).sum())
            weights = 1.0 * (values.searchsorted(codes, "right") - values.searchsorted(codes))
        if self._has_cells and at not in layout.counted and self._distribution != "empirical":
            # Rules can tell a rise from a fall, so the original cuts its cell in two.
            cells = layout.starts[at].searchsorted(indices, side="right") + (indices >= place.above)
            firsts = np.flatnonzero(np.diff(cells, prepend=-1))
            codes, weights = codes[firsts], np.add.reduceat(weights, firsts)
        return _Draw(at, np.append(old, codes), np.append(own, weights))

    def _may_score(self, old: np.ndarray, draw: _Draw) -> bool:
        """False if it is never drawn at a new value, or if no such value can make a difference."""
        layout, at = self._layout, draw.position
        if not draw.weights[1:].any():
            return False
        if not self._has_cells or at in layout.counted or at in self._causing:
            return True
        # An original off the grid is in no cell, and one that breaks a rule may get consequences.
        grid = layout.grids[at]
        place = grid.locate(old[at])
        if not place.below < place.home < place.above:
            return True
        if layout.settable and not self._evaluator.admissible(old, old)[0]:
            return True
        home = layout.cell_of(at, place.home)
        return any(layout.cell_of(at, grid.nearest(code)) != home for code in draw.codes[1:])

    def _data_for(self, case: Case) -> np.ndarray:
        """The data's codes, with each number that is not the row's own at its nearest step."""
        old, features = case.rows.codes[case.index], self._layout.policy.features
        if self._data is None:
            return np.zeros((0, len(old)))
        is_kept = np.array([problem is None for problem in self._data.problems], dtype=bool)
        for each in features if self._distribution == "empirical" else ():
            if each.open_ended:  # values that the policy does not list share one code
                own = case.rows.cells[each.name][[case.index]]
                is_kept &= ~differs(own, self._data.cells[each.name])
        data = self._data.codes[is_kept]
        for at in (at for at in self._layout.scales if features[at].is_number):
            nearest = nearest_steps(data[:, at], features[at].stride)
            data[:, at] = np.where(data[:, at] == old[at], old[at], nearest)
        return data


def _size(table: _Table) -> int:
    return table.size


def _seen_in(column: np.ndarray, draw: _Draw) -> _Draw:
    is_kept = np.isin(draw.codes, column)
    is_kept[0] = True
    return _Draw(draw.position, draw.codes[is_kept], draw.weights[is_kept])
