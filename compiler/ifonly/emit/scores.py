"""What tree models and linear models have in common: a score that must reach a bound."""

from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import Protocol

import numpy as np

from ifonly.emit.atoms import Atoms
from ifonly.emit.circuit import Circuit
from ifonly.emit.row import RowProgram
from ifonly.models.forms import Inequality, ScoreGoal

ScoreTerms = list[tuple[int, float]]


class ScoredModel(Protocol):
    def attach(self, row: RowProgram, readings: np.ndarray) -> None:
        """Tell the model about the row's values, for the features that stay as they are."""


def ladder(
    circuit: Circuit, options: Sequence[tuple[float, list[int]]], *name: object
) -> tuple[float, ScoreTerms]:
    """The worth of whichever option's body holds: the least worth, and a term for each rung above.

    A rung holds if its own option or a better one does. Ruling out the best options therefore
    lowers the score's bound at once, before the solver knows which option holds.
    """
    ranked = sorted(options, key=lambda option: -option[0])
    rungs = [(worth, list(run)) for worth, run in groupby(ranked, key=lambda option: option[0])]
    terms: ScoreTerms = []
    for (worth, equals), (next_worth, _) in pairwise(rungs):
        rung = circuit.sink.fresh("reaches", *name, len(terms))
        for _, body in equals:
            circuit.sink.rule([rung], body)
        if terms:
            circuit.sink.rule([rung], [terms[-1][0]])
        terms.append((rung, worth - next_worth))
    return rungs[-1][0], terms


def require_goal(
    circuit: Circuit, goal: ScoreGoal, score: Callable[[Inequality], tuple[float, ScoreTerms]]
) -> None:
    """Rounding is outward: every record that has the target passes, and the model has last word."""

    def holds(inequality: Inequality) -> int:
        constant, terms = score(inequality)
        constant += float(inequality.weights @ goal.form.base)
        circuit.sink.comment("The score must reach the target.")
        bound = inequality.bound - inequality.tolerance - constant
        return circuit.roughly_at_least(
            terms, bound, inequality.strict and not inequality.tolerance
        )

    ways = [circuit.all_of(*map(holds, alternative)) for alternative in goal.alternatives]
    circuit.forbid(-circuit.any_of(*ways))


def forbid_failures(atoms: Atoms, circuit: Circuit, position: int, fails: np.ndarray) -> None:
    """A value on which the model fails is no candidate."""
    for cell in np.flatnonzero(fails).tolist():
        circuit.forbid(atoms.changed[position], *atoms.in_cell(position, cell))
