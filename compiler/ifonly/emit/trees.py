"""A tree model as ground rules, written once for all rows."""

from itertools import chain, pairwise

import numpy as np

from ifonly.emit.atoms import Atoms
from ifonly.emit.circuit import Circuit
from ifonly.emit.row import RowProgram
from ifonly.emit.scores import ScoreTerms, forbid_failures, ladder, require_goal
from ifonly.lower.inputs import run_starts
from ifonly.lower.splits import Splits
from ifonly.models.forms import QUANTUM, Inequality, ScoreGoal


class TreeRules:
    def __init__(self, atoms: Atoms, circuit: Circuit, goal: ScoreGoal, splits: Splits) -> None:
        self._atoms, self._circuit, self._splits = atoms, circuit, splits
        # For each input, whether it reaches each bin: always bin 0, and never one past the last.
        self._in_bin_from: dict[int, list[int]] = {}
        for position, inputs in splits.features.items():
            circuit.sink.comment(
                f"How {atoms.names[position]} compares with the trees' thresholds."
            )
            for index in inputs.indices.tolist():
                self._declare_input(atoms.names[position], index)
            if position in atoms.at_least:
                self._link_cells(position)
        ways = goal.when_whole or goal.alternatives
        self._loose = dict(zip(chain(*ways), chain(*goal.alternatives), strict=True))
        require_goal(circuit, ScoreGoal(goal.form, ways), self._score)

    def attach(self, row: RowProgram, readings: np.ndarray) -> None:
        row.circuit.sink.comment("What the trees see of each feature that stays as it is.")
        bins = readings.tolist()
        for position, inputs in self._splits.features.items():
            for index in inputs.indices.tolist():
                reached = self._in_bin_from[index]
                for literal in (reached[bins[index]], -reached[bins[index] + 1]):
                    if position in self._atoms.at_least:
                        row.circuit.forbid(-self._atoms.changed[position], -literal)
                    elif literal != row.circuit.true:
                        row.assumptions.append(literal)

    def _declare_input(self, feature: str, index: int) -> None:
        circuit = self._circuit
        thresholds = self._splits.thresholds[index].tolist()
        above = [circuit.choose("above", feature, index, repr(each)) for each in thresholds]
        for lower, higher in pairwise(above):
            circuit.forbid(higher, -lower)
        self._in_bin_from[index] = [circuit.true, *above, circuit.false]

    def _link_cells(self, position: int) -> None:
        atoms, circuit, layout = self._atoms, self._circuit, self._atoms.layout
        codes = layout.cell_codes(position)
        table, changed = self._splits.bins(position, codes), atoms.changed[position]
        forbid_failures(atoms, circuit, position, table[:, -1])
        last_cell = len(codes) - 1
        for column, index in enumerate(self._splits.features[position].indices.tolist()):
            bins, reached = table[:, column], self._in_bin_from[index]
            starts = run_starts(bins[:, None]).tolist()
            highest_yet, lowest_ahead = np.maximum.accumulate(bins), _least_from_here(bins)
            for first, after in pairwise([*starts, last_cell + 1]):
                # Where bins rise with the cells, a bound on the cell alone bounds the bin.
                here = int(bins[first])
                upward = last_cell if lowest_ahead[first] == here else after - 1
                downward = 0 if highest_yet[first] == here else first
                circuit.forbid(changed, *atoms.in_cell(position, first, upward), -reached[here])
                circuit.forbid(
                    changed, *atoms.in_cell(position, downward, after - 1), reached[here + 1]
                )

    def _worths(self, inequality: Inequality) -> np.ndarray:
        """Under an exact bound, a leaf that may be rounded brings the whole tolerance with it.

        Ties between whole votes are then refused here, and not one by one by the model.
        """
        values, loose = self._splits.trees.values, self._loose[inequality]
        worths = values @ inequality.weights
        if loose is inequality:
            return worths
        benefit = max(inequality.bound - loose.bound, 0) + 2 * loose.tolerance
        raised = (np.floor((worths + benefit) / QUANTUM) + 1) * QUANTUM
        return np.where((values % QUANTUM).any(axis=1), raised, worths)

    def _score(self, inequality: Inequality) -> tuple[float, ScoreTerms]:
        worths = self._worths(inequality).tolist()
        reached, constant = self._in_bin_from, 0.0
        terms: ScoreTerms = []
        for number, leaves in enumerate(self._splits.paths):
            self._circuit.sink.comment(f"Tree {number}, from its best leaf down.")
            options = [
                (worths[leaf], [reached[i][k + 1] * (1 if right else -1) for i, k, right in path])
                for leaf, path in leaves
            ]
            least, rungs = ladder(self._circuit, options, number)
            constant += least
            terms += rungs
        return constant, terms


def _least_from_here(bins: np.ndarray) -> np.ndarray:
    return np.minimum.accumulate(bins[::-1])[::-1]
