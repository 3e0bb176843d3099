"""A policy and a goal made finite: which features move, and the cells that they move between.

A *cell* is a run of a grid's values that no test and no split tells apart, so only its value
nearest to the original is worth offering. Arithmetic tells all values apart: a feature that it
reads is *counted*, with a cell for each value or, on a large grid, with binary digits as well.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ifonly.evaluate.records import Codec, Rows
from ifonly.ir import expressions as ex
from ifonly.ir.features import Change
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.comparisons import (
    conditions_inside,
    numbers_inside,
    sort_comparisons,
)
from ifonly.lower.distances import measure_features
from ifonly.lower.grids import Place
from ifonly.lower.rules import expand, is_computed, lower_formulas, lower_rules
from ifonly.lower.splits import Splits
from ifonly.lower.terms import MOST_CELLS, Line, Terms
from ifonly.models.forms import ConditionGoal, NotCompilable, ProgramGoal, ScoreGoal, Trees

# Up to this size, one atom a value propagates better than digits do.
SMALL_GRID = 128


class Original(NamedTuple):
    """A row, as the program needs it."""

    codes: np.ndarray
    # What a scored model makes of it: the bins of a tree model, or the terms of a linear one.
    readings: np.ndarray | None = None


class Layout:
    """Features are known by their position in the policy.

    With no goal, the program only says what is admissible. With `waivable`, every feature that
    has a domain can move, and rules and limits may be broken. `counted` asks for exact values.
    `with_curves` admits terms of a linear model that no program could list: see `curves`.
    """

    def __init__(
        self,
        policy: CheckedPolicy,
        goal: ScoreGoal | ConditionGoal | ProgramGoal | None = None,
        codec: Codec | None = None,
        *,
        waivable: bool = False,
        counted: Iterable[int] = (),
        with_curves: bool = False,
    ) -> None:
        self.policy, self.goal, self.waivable = policy, goal, waivable
        self.rules = lower_rules(policy)
        self.goal_condition = (
            expand(goal.condition, policy) if isinstance(goal, ConditionGoal) else None
        )
        self.settable = {policy.positions[each.feature] for r in self.rules for each in r.demands}
        self.computed = [at for at, each in enumerate(policy.features) if is_computed(each)]
        self.formulas = lower_formulas(policy)
        self.scales = measure_features(policy)
        self.grids = {at: scale.grid for at, scale in self.scales.items() if self._can_move(at)}
        self._sort_comparisons()

        self.splits: Splits | None = None
        self.terms: Terms | None = None
        self.lines: dict[int, Line] = {}
        self.curves: dict[int, str] = {}  # why each cannot be written as rules
        self.float_cuts: dict[int, np.ndarray] = {}
        if isinstance(goal, ScoreGoal):
            assert codec is not None
            self._lower_model(goal, codec, with_curves)

        self.counted = ({*counted, *self._read_by_arithmetic, *self.lines}) & set(self.grids)
        self.with_digits = {at for at in self.counted if self.grids[at].size > SMALL_GRID}
        self.starts = self._cut_grids()  # the first index of each cell

    @property
    def least_size(self) -> int:
        """A row that lacks the target must change, and only a rule changes it unasked."""
        return 0 if self.settable else 1

    def originals(self, rows: Rows, which: np.ndarray) -> list[Original]:
        model = self.splits or self.terms
        if model is None:
            return [Original(codes) for codes in rows.codes[which]]
        return list(map(Original, rows.codes[which], model.of_rows(rows, which)))

    def cell_codes(self, position: int) -> np.ndarray:
        """A code in each cell. The last cell of a computed feature is for a missing value."""
        if position in self.grids:
            return self.grids[position].codes(self.starts[position])
        cuts = self.float_cuts[position]
        is_cut_number = len(cuts) and self.policy.features[position].is_number
        return np.array([np.nextafter(cuts[0], -np.inf) if is_cut_number else 0.0, *cuts, np.nan])

    def cell_of(self, position: int, index: int) -> int:
        return int(self.starts[position].searchsorted(index, side="right")) - 1

    def moves(self, position: int, place: Place) -> tuple[np.ndarray, np.ndarray]:
        """The index nearest to the original in each cell below it, and in each cell above it.

        Both lists start with the shortest move. The original's own cell can be in both.
        """
        starts, size = self.starts[position], self.grids[position].size
        down = up = starts[:0]
        if place.below >= 0:
            ends = starts[1 : self.cell_of(position, place.below) + 1] - 1
            down = np.concatenate([[place.below], ends[::-1]])
        if place.above < size:
            up = np.concatenate([[place.above], starts[self.cell_of(position, place.above) + 1 :]])
        return down, up

    def _can_move(self, position: int) -> bool:
        feature = self.policy.features[position]
        follows = feature.change is Change.DERIVED and position in self.settable
        return len(feature.multiples) > 0 and (self.waivable or follows or feature.is_actionable)

    def _sort_comparisons(self) -> None:
        policy = self.policy
        # A formula is arithmetic too, even if it is only a condition standing for 0 or 1.
        sums: list[ex.Expression] = [ex.Count((each,)) for each in self.formulas.values()]
        conditions = [each for rule in self.rules for each in rule.conditions]
        conditions += filter(None, [self.goal_condition])
        conditions += self.goal.conditions.values() if isinstance(self.goal, ProgramGoal) else ()
        conditions += (each for node in sums for each in conditions_inside(node, policy))
        self.comparisons = sort_comparisons(conditions, policy)
        sums += (node for node, test in self.comparisons.items() if test is None)
        inside = (each for node in sums for each in conditions_inside(node, policy))
        self.counted_conditions = list(dict.fromkeys(inside))
        names = (name for node in sums for name in numbers_inside(node, policy))
        self._read_by_arithmetic = {policy.positions[each.name] for each in names if not each.old}

    def _lower_model(self, goal: ScoreGoal, codec: Codec, with_curves: bool) -> None:
        if isinstance(goal.form, Trees):
            self.splits = Splits(goal.form, self.policy, codec)
            for at in self.splits.features.keys() & self.computed:
                self.float_cuts[at] = self.splits.float_cuts(at)
            return
        self.terms = terms = Terms(goal.form, self.policy, codec)
        for at in terms.features:
            grid = self.grids.get(at)
            if at not in self.computed and (grid is None or grid.size <= SMALL_GRID):
                continue
            if line := terms.line_over(at, grid) if grid else terms.endless_line(at):
                self.lines[at] = line
            elif grid is None or (grid.size > MOST_CELLS and not terms.is_stepped(at, grid)):
                name, lack = self.policy.features[at].name, "too many values" if grid else "no grid"
                self.curves[at] = f"`{name}` has {lack}, and the model is not linear in it"
                if not (with_curves and terms.features[at].shape):
                    raise NotCompilable(self.curves[at])

    def _cut_grids(self) -> dict[int, np.ndarray]:
        cuts: dict[int, list[int]] = {at: [0] for at in self.grids}
        for test in self.comparisons.values():
            if test and not test.old and test.position in cuts:
                grid = self.grids[test.position]
                cuts[test.position] += (cut for cut in test.cuts(grid) if 0 < cut < grid.size)
        model = self.splits or self.terms
        starts = {}
        for at, grid in self.grids.items():
            is_small_count = at in self.counted and at not in self.with_digits
            if is_small_count or not self.policy.features[at].is_number:
                starts[at] = np.arange(grid.size)
            elif model and at in model.features and at not in self.lines | self.curves:
                starts[at] = np.union1d(cuts[at], model.cuts(at, grid))
            else:
                starts[at] = np.unique(cuts[at])
        return starts
