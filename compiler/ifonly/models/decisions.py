"""From a model's sums to its decision: the inequalities that say when a target is reached."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TYPE_CHECKING

import numpy as np

from ifonly.models.forms import (
    QUANTUM,
    Inequality,
    Linear,
    NotCompilable,
    Prediction,
    ScoreGoal,
    Trees,
)
from ifonly.models.targets import Range, Target

if TYPE_CHECKING:
    from ifonly.policy import Policy

# The greatest relative error of one rounded operation.
ROUNDOFF_64, ROUNDOFF_32 = 2.0**-53, 2.0**-24
# How many such errors a library's link function may add: a product, `exp`, a sum and a division.
_LINK_ROUNDINGS = 8
# Beyond this margin a logistic function gives exactly 1, at any precision.
_SATURATED = 40.0

Alternatives = tuple[tuple[Inequality, ...], ...]


class Link(Enum):
    """How outputs become a prediction."""

    VOTES = auto()  # each label's probability, summed over the trees
    LOGISTIC = auto()  # one output, the log-odds of the second label
    SOFTMAX = auto()
    MARGIN = auto()  # the sign of one output, or the greatest of several; probabilities unknown
    IDENTITY = auto()
    EXPONENTIAL = auto()


@dataclass(frozen=True)
class Rounding:
    """How far each output, as the library computes it, may lie from the exact sum."""

    errors: np.ndarray
    quantum: float | None = None  # if there is no error, every output is a multiple of this
    when_whole: "Rounding | None" = None  # see `ScoreGoal`


@dataclass(frozen=True)
class Cutoff:
    """A binary decision moved from its default: `position` wins when its score reaches `value`."""

    position: int
    value: float
    on_probability: bool = True


@dataclass(frozen=True)
class Scorer:
    """A compiled model, before any target is chosen."""

    form: Trees | Linear
    link: Link
    rounding: Callable[["Policy"], Rounding]
    slope: float = 1.0  # a logistic link is applied to the output times this
    roundoff: float = ROUNDOFF_64  # of the link
    second_wins_ties: bool = False
    cutoff: Cutoff | None = None


def score_goal(scorer: Scorer, target: Target, policy: "Policy") -> ScoreGoal:
    """Raises NotCompilable if the target is not linear in the model's outputs."""
    form = scorer.form
    if isinstance(form, Trees) and len(form.roots) == 1 and _reads_leaves(scorer):
        return _leaf_goal(form, scorer, target)
    rounding = scorer.rounding(policy)
    exact = rounding.when_whole
    when_whole = _Decision(scorer, exact).alternatives(target) if exact else None
    return ScoreGoal(form, _Decision(scorer, rounding).alternatives(target), when_whole)


def _reads_leaves(scorer: Scorer) -> bool:
    is_plain = scorer.link in (Link.VOTES, Link.IDENTITY) and scorer.roundoff == ROUNDOFF_64
    return is_plain and not scorer.form.base.any()


def _leaf_goal(tree: Trees, scorer: Scorer, target: Target) -> ScoreGoal:
    """A lone tree's leaves are its predictions, so each either reaches the target or does not."""
    values, cutoff = tree.values, scorer.cutoff
    if target.range is not None or target.threshold is not None:
        reached = target.reached(Prediction(values[:, 0], values))
    elif cutoff is not None:
        wins = values[:, cutoff.position] >= cutoff.value
        winners = np.where(wins, cutoff.position, 1 - cutoff.position)
        reached = np.isin(winners, target.positions or ())
    else:
        reached = np.isin(values.argmax(axis=1), target.positions or ())
    marked = replace(tree, values=reached[:, None].astype(float), base=np.zeros(1))
    return ScoreGoal(marked, ((Inequality(np.ones(1), 1.0, False, 0.0),),))


class _Decision:
    def __init__(self, scorer: Scorer, rounding: Rounding) -> None:
        self.scorer = scorer
        self.rounding = rounding
        self.outputs = np.eye(len(scorer.form.base))
        self.label_count = max(len(self.outputs), 2)
        self.link_error = _LINK_ROUNDINGS * scorer.roundoff

    def alternatives(self, target: Target) -> Alternatives:
        if target.range is not None:
            return self._within(target.range)
        positions = target.positions
        if not positions:
            return ()
        if len(positions) == self.label_count:
            return ((),)
        if target.threshold is not None:
            return (self._likely(positions, target.threshold),)
        return tuple(self._wins(position) for position in positions)

    def _inequality(
        self, weights: np.ndarray, bound: float, strict: bool = False, slack: float = 0.0
    ) -> Inequality:
        tolerance = float(np.abs(weights) @ self.rounding.errors) + slack
        return Inequality(weights, float(bound), strict, tolerance)

    def _lead_of(self, position: int) -> np.ndarray:
        """The weights of a label's lead over the other one of two."""
        if len(self.outputs) == 1:
            return self.outputs[0] * (1.0 if position else -1.0)
        return self.outputs[position] - self.outputs[1 - position]

    def _wins(self, position: int) -> tuple[Inequality, ...]:
        if self.scorer.cutoff is not None:
            return self._passes_cutoff(position, self.scorer.cutoff)
        # Labels chosen from rounded probabilities tie more often than their sums do.
        is_rounded = self.scorer.link in (Link.LOGISTIC, Link.SOFTMAX) and not self.rounding.quantum
        slack = self.link_error if is_rounded else 0.0
        if len(self.outputs) == 1:
            strict = bool(position) != self.scorer.second_wins_ties
            slack *= 4 / self.scorer.slope
            return (self._inequality(self._lead_of(position), 0.0, strict, slack),)
        return tuple(
            self._inequality(self.outputs[position] - rival, 0.0, other < position, slack)
            for other, rival in enumerate(self.outputs)
            if other != position
        )

    def _passes_cutoff(self, position: int, cutoff: Cutoff) -> tuple[Inequality, ...]:
        if not cutoff.on_probability:
            passes = self._inequality(self._lead_of(cutoff.position), cutoff.value)
        elif conditions := self._likely((cutoff.position,), cutoff.value):
            (passes,) = conditions
        else:
            raise NotCompilable("its decision threshold is too close to 0")
        if position == cutoff.position:
            return (passes,)
        return (Inequality(-passes.weights, -passes.bound, not passes.strict, passes.tolerance),)

    def _likely(self, positions: tuple[int, ...], threshold: float) -> tuple[Inequality, ...]:
        link = self.scorer.link
        if link is Link.VOTES:
            return (self._enough_votes(positions, threshold),)
        if link is Link.MARGIN or self.label_count > 2:
            raise NotCompilable("a threshold on its probabilities is not a bound on one sum")
        return self._logistic_at_least(self._lead_of(positions[0]), threshold)

    def _enough_votes(self, positions: tuple[int, ...], threshold: float) -> Inequality:
        assert isinstance(self.scorer.form, Trees)
        trees, quantum = len(self.scorer.form.roots), self.rounding.quantum
        weights = self.outputs[list(positions)].sum(axis=0)
        if quantum is None or len(positions) > 1:
            slack = 2 * (len(positions) + 1) * trees * ROUNDOFF_64
            return self._inequality(weights, threshold * trees, slack=slack)
        # The sum is exact, so the forest's one rounded division can be replayed.
        quanta = math.floor(threshold * trees / quantum) - 1
        while quanta * quantum / trees < threshold:
            quanta += 1
        return self._inequality(weights, quanta * quantum)

    def _logistic_at_least(self, weights: np.ndarray, least: float) -> tuple[Inequality, ...]:
        if least <= self.link_error:
            return ()
        low, high = (
            _log_odds(least + error) / self.scorer.slope
            for error in (-self.link_error, self.link_error)
        )
        return (self._inequality(weights, (low + high) / 2, slack=(high - low) / 2),)

    def _within(self, wanted: Range) -> Alternatives:
        (low, high), output, link = wanted.ends, self.outputs[0], self.scorer.link
        if link is Link.LOGISTIC:
            at_most = self._logistic_at_least(-output, 1 - high)
            return (self._logistic_at_least(output, low) + at_most,)
        if link is Link.EXPONENTIAL:
            if high < 0:
                return ()
            # Below the smallest normal float, `exp` loses its precision and then gives 0.
            tiny = float(np.finfo(np.float32).tiny)
            low, high = math.log(low) if low > tiny else -math.inf, math.log(max(high, tiny))
        slack = self.link_error if link is Link.EXPONENTIAL else 0.0
        return (
            tuple(
                self._inequality(sign * output, sign * end, slack=slack * (1 + abs(end)))
                for sign, end in ((1.0, low), (-1.0, high))
                if math.isfinite(end)
            ),
        )


def _log_odds(probability: float) -> float:
    return _SATURATED if probability >= 1 else math.log(probability) - math.log1p(-probability)


def common_quantum(values: np.ndarray) -> float | None:
    """A power of two that divides all the values, and is so coarse that their sums are exact."""
    scaled = values / QUANTUM
    is_exact = np.array_equal(scaled, np.rint(scaled)) and np.abs(values).max(initial=0) < 2**20
    return QUANTUM if is_exact else None
