"""A linear model as one weighted sum. Its bound depends on the row's fixed features."""

import math
from fractions import Fraction

import numpy as np

from ifonly.emit.algebra import UNIT
from ifonly.emit.atoms import Atoms
from ifonly.emit.circuit import Circuit
from ifonly.emit.row import RowProgram
from ifonly.emit.scores import ScoreTerms, forbid_failures, ladder, require_goal
from ifonly.lower.terms import Terms
from ifonly.models.forms import Inequality, ScoreGoal

# A ratio enters the sum through a counter with this many digits.
_RATIO_DIGITS = 22


class LinearRules:
    def __init__(self, atoms: Atoms, circuit: Circuit, goal: ScoreGoal, terms: Terms) -> None:
        self._atoms, self._goal, self._terms = atoms, goal, terms
        self._layout = layout = atoms.layout
        self._by_cell: dict[int, np.ndarray] = {}
        for position in terms.features:
            if position in layout.grids and position not in layout.lines:
                codes = layout.grids[position].codes(layout.starts[position])
                self._by_cell[position], fails = terms.of_codes(position, codes)
                forbid_failures(atoms, circuit, position, fails)
        circuit.sink.comment("What each cell adds to the score.")
        self._ladders = {
            (inequality, position): self._climb(circuit, position, outputs @ inequality.weights)
            for alternative in (*goal.alternatives, *(goal.when_whole or ()))
            for inequality in alternative
            for position, outputs in self._by_cell.items()
        }

    def attach(self, row: RowProgram, readings: np.ndarray) -> None:
        def score(inequality: Inequality) -> tuple[float, ScoreTerms]:
            originals = (readings @ inequality.weights).tolist()
            parts = [self._term(row, at, inequality, originals[at]) for at in self._terms.features]
            return sum(constant for constant, _ in parts), [t for _, terms in parts for t in terms]

        goal = self._goal
        if goal.when_whole and self._terms.are_whole(row.codes):
            goal = ScoreGoal(goal.form, goal.when_whole)
        require_goal(row.circuit, goal, score)

    def _climb(
        self, circuit: Circuit, position: int, worths: np.ndarray
    ) -> tuple[float, ScoreTerms]:
        rises = np.diff(worths)
        if (rises >= 0).all() or (rises <= 0).all():
            at_least = self._atoms.at_least[position][1:-1]
            return float(worths[0]), list(zip(at_least, rises.tolist(), strict=True))
        options = [(w, self._atoms.in_cell(position, c)) for c, w in enumerate(worths.tolist())]
        return ladder(circuit, options, self._atoms.names[position])

    def _term(
        self, row: RowProgram, position: int, inequality: Inequality, original: float
    ) -> tuple[float, ScoreTerms]:
        """At least what the feature adds to the score."""
        layout, weights = self._layout, inequality.weights
        if position in layout.computed:
            return self._computed_term(row, position, weights, original)
        if position not in layout.grids:
            return original, []
        home = row.places[position].home
        if line := layout.lines.get(position):
            slope = float(line.slope @ weights)
            constant = float(line.intercept @ weights + line.error @ np.abs(weights))
            terms = [(each, slope * place) for each, place in self._atoms.counters[position].terms]
            at_home = constant + slope * home
        else:
            constant, terms = self._ladders[inequality, position]
            at_home = float(self._by_cell[position][layout.cell_of(position, home)] @ weights)
        return constant, [*terms, (-self._atoms.changed[position], original - at_home)]

    def _computed_term(
        self, row: RowProgram, position: int, weights: np.ndarray, original: float
    ) -> tuple[float, ScoreTerms]:
        algebra, circuit, line = row.values.algebra, row.circuit, self._layout.lines[position]
        value, changed = row.values.of_feature(position), self._atoms.changed[position]
        largest = float(max(map(abs, value.bounds())))
        slope = float(line.slope @ weights)
        error = float(
            (line.error * (abs(line.intercept) + abs(line.slope) * largest)) @ abs(weights)
        )
        if value.bottom != UNIT:
            step = Fraction(2) ** (math.frexp(largest)[1] - _RATIO_DIGITS)
            value, error = algebra.rounded(value, step), error + abs(slope) * float(step)
        computed = circuit.all_of(changed, value.known)
        terms = [
            (each, slope * float(w)) for each, w in algebra.gated(value.top, computed).literals()
        ]
        terms += [(computed, float(line.intercept @ weights) + error), (-changed, original)]
        if (emptied := circuit.all_of(changed, -value.known)) != circuit.false:
            outputs, fails = self._terms.of_codes(position, np.array([math.nan]))
            circuit.forbid(emptied, circuit.constant(bool(fails[0])))
            terms.append((emptied, float(outputs[0] @ weights)))
        return 0.0, terms
