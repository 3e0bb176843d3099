"""The Resp score: the chance that redrawing a feature reaches the target, given a contingency."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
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
from ifonly.search.resp_tables import Draw, Table
from ifonly.search.trial.moves import Moves, allowed_moves
from ifonly.search.trial.oracle import OutOfTime, Pace

Distribution = Literal["uniform", "marginal", "empirical"]
_LARGEST_TABLE = 20_000_000
_MOST_TABLES = 200_000  # of one size
# A table is first outlined if that leaves no more than this share of it.
_OUTLINE_SHARE = 0.4

# A table, some places in it, and the record of each.
_Chunk = tuple[Table, np.ndarray, np.ndarray]


@dataclass(slots=True)
class Resp:
    """Where it is not complete, scores are lower bounds."""

    scores: dict[int, float]
    complete: bool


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
        setters = [rule for rule in policy.rules if isinstance(rule, Set)]
        self._constraints = [rule.name for rule in policy.rules if not isinstance(rule, Set)]
        causes = (
            *(each for rule in setters for each in rule.expressions),
            *layout.formulas.values(),
        )
        read = {policy.positions[each.name] for each in ex.names_in(ex.And(causes))}
        self._causing = read | layout.settable
        self._model_cuts: dict[int, np.ndarray] = {
            at: layout.splits.cuts(at, grid) if at in layout.splits.features else np.zeros(0)
            for at, grid in layout.grids.items()
            if layout.splits and policy.features[at].is_number and at not in self._causing
        }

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
                tables = sorted(
                    self._tables(case, draws, size, unscored, data), key=lambda t: t.size
                )
                fitting = [each for each in tables if each.size <= _LARGEST_TABLE]
                for table in self._filled(case, self._narrowed(case, fitting, unscored)):
                    for number, axis in enumerate(table.axes):
                        at = axis.position
                        if at in unscored and (chance := table.best_chance(number)):
                            scores[at] = max(scores.get(at, 0), chance / size)
                    table.close()
                if len(fitting) < len(tables):
                    return Resp(scores, False)
                unscored -= scores.keys()
            return Resp(scores, True)
        return Resp(scores, False)

    def _tables(
        self, case: Case, draws: list[Draw], size: int, unscored: set[int], data: np.ndarray
    ) -> Iterator[Table]:
        if self._distribution == "empirical":
            yield from self._tables_in_data(case, draws, size, unscored, data)
            return
        if math.comb(len(draws), size) > _MOST_TABLES:
            raise OutOfTime
        for axes in combinations(draws, size):
            if not unscored.isdisjoint(each.position for each in axes):
                yield Table(list(axes))

    def _tables_in_data(
        self, case: Case, draws: list[Draw], size: int, unscored: set[int], data: np.ndarray
    ) -> Iterator[Table]:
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
                table = Table(axes, counts)
                if min(table.shape) > 1 and not unscored.isdisjoint((*needed, *more)):
                    yield table

    def _narrowed(self, case: Case, tables: list[Table], unscored: set[int]) -> Iterator[Table]:
        """Arithmetic in rules makes every value count, but trees still tell only a few apart.

        So the model is first asked about those few, with only the `set` rules in force.
        """
        outlined: dict[Table, Table] = {}
        for table in tables:
            can_shrink = table.counts is None and self._model_cuts
            if can_shrink and (outline := table.outline()).size <= _OUTLINE_SHARE * table.size:
                outlined[outline] = table
            else:
                yield table
        for outline in self._filled(case, list(outlined), self._constraints):
            (table := outlined.pop(outline)).narrow(outline, unscored)
            yield table

    def _filled(
        self, case: Case, tables: Iterable[Table], waived: Collection[str] = ()
    ) -> Iterator[Table]:
        """Each table once it is filled in. Small ones share a call of the model."""
        waiting: list[_Chunk] = []
        finished: list[Table] = []
        count = 0
        for table in tables:
            if case.is_overdue():
                raise OutOfTime
            table.open()
            for places, records in table.chunks(case.rows.codes[case.index]):
                waiting.append((table, places, records))
                if (count := count + len(places)) >= self._pace.batch:
                    self._fill(case, waiting, waived)
                    waiting, count = [], 0
            finished.append(table)
            # A large table is not kept waiting: it holds memory, and time may run out.
            if not waiting or table.size >= self._pace.batch or count * 2 >= self._pace.batch:
                self._fill(case, waiting, waived)
                yield from finished
                waiting, finished, count = [], [], 0
        self._fill(case, waiting, waived)
        yield from finished

    def _fill(self, case: Case, chunks: list[_Chunk], waived: Collection[str]) -> None:
        if not chunks:
            return
        if case.is_overdue():
            raise OutOfTime
        old, lengths = case.rows.codes[case.index], [len(places) for _, places, _ in chunks]
        held = np.zeros((len(chunks), len(old)), dtype=bool)
        for mask, (table, _, _) in zip(held, chunks, strict=True):
            mask[[axis.position for axis in table.axes]] = True
        given = np.concatenate([records for *_, records in chunks])
        sources, records = self._outcomes.of(old, given, held.repeat(lengths, axis=0), waived)
        reaching, missing = np.zeros((2, len(given)), dtype=bool)
        for part in self._pace.portions(len(records), case.deadline):
            asked, has_target = sources[part], case.consult(records[part])[0]
            reaching[asked[has_target]], missing[asked[~has_target]] = True, True
        for (table, places, _), end in zip(chunks, np.cumsum(lengths), strict=True):
            own = slice(end - len(places), end)
            table.reaching[places], table.missing[places] = reaching[own], missing[own]
            if table.counts is not None:
                is_own = (own.start <= sources) & (sources < end)
                keys = record_keys(records[is_own][:, self._compared]).tolist()
                seen = [table.counts[key] for key in keys]
                np.add.at(table.seen, places[sources[is_own] - own.start], seen)

    def _draw(self, moves: Moves, old: float, column: np.ndarray) -> Draw:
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
            indices, codes, weights = (
                indices[firsts],
                codes[firsts],
                np.add.reduceat(weights, firsts),
            )
        if at in self._model_cuts:
            indices = np.searchsorted(self._model_cuts[at], indices, side="right")
        classes = np.append(0, 1 + np.unique(indices, return_inverse=True)[1])
        return Draw(at, np.append(old, codes), np.append(own, weights), classes)

    def _may_score(self, old: np.ndarray, draw: Draw) -> bool:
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


def _seen_in(column: np.ndarray, draw: Draw) -> Draw:
    is_kept = np.isin(draw.codes, column)
    is_kept[0] = True
    return draw.only(is_kept)
