"""The model IR: what the compiler needs to know of any classifier or regressor."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from ifonly.ir.expressions import Expression
from ifonly.ir.features import Column

if TYPE_CHECKING:
    from ifonly.models.targets import Target
    from ifonly.policy import Policy

# Multiples of this, such as votes and points, add up with no rounding at all.
QUANTUM = 2.0**-16


class Shape(IntEnum):
    UNKNOWN = 0
    MONOTONE = 1
    STRAIGHT = 2


class Inputs(Protocol):
    """The numbers that a model computes with. Each is a function of one column."""

    def indices(self, column: str) -> np.ndarray:
        """Which inputs this column feeds; none, if the model ignores it."""

    def transform(self, column: str, cells: np.ndarray) -> np.ndarray:
        """Those inputs for each cell, as float64 of shape (cells, inputs of this column).

        NaN marks a cell on which the model would fail. For trees, casts to float32, the routing
        of missing values (as an infinity) and sets of categories (as 0 or 1) are all applied
        here, so that every split is a plain `input <= threshold`.
        """

    def shape(self, column: str) -> "Shape":
        """What is known of its inputs between two numbers that are in the same pieces."""

    def pieces(self, column: str, cells: np.ndarray) -> np.ndarray:
        """A row for each cell, which two cells share only if all between them do. Needs a shape."""


@dataclass(frozen=True, eq=False)
class Trees:
    """Outputs are `base` plus the value of one leaf from each tree.

    The arrays run over the nodes of all trees. A tree's nodes are contiguous, and start with
    its root. `left` and `right` index those same arrays, and are -1 at a leaf.
    """

    inputs: Inputs
    roots: np.ndarray
    split_input: np.ndarray  # -1 at a leaf
    threshold: np.ndarray  # go left when input <= threshold
    left: np.ndarray
    right: np.ndarray
    values: np.ndarray  # (nodes, outputs); only those of leaves count
    base: np.ndarray  # (outputs,)


@dataclass(frozen=True, eq=False)
class Linear:
    """Outputs are `base + inputs @ weights`."""

    inputs: Inputs
    weights: np.ndarray  # (inputs, outputs)
    base: np.ndarray


@dataclass(frozen=True, eq=False)
class Inequality:
    """`weights @ outputs >= bound`, or `>` if strict.

    The model's own floating-point sum may differ from the exact one by up to `tolerance`, so only
    the model can decide that close to the bound. With a tolerance of 0 the inequality is exact.
    """

    weights: np.ndarray
    bound: float
    strict: bool
    tolerance: float


@dataclass(frozen=True, eq=False)
class ScoreGoal:
    """The target is reached when every inequality of some alternative holds."""

    form: Trees | Linear
    alternatives: tuple[tuple[Inequality, ...], ...]
    # The same with less tolerance, for records whose parts add up exactly: a scorecard's points
    # where all numbers are whole, or a forest's votes where all leaves are multiples of QUANTUM.
    when_whole: tuple[tuple[Inequality, ...], ...] | None = None


@dataclass(frozen=True, eq=False)
class ConditionGoal:
    """The target is reached when a checked condition is true: a rule classifier or a table."""

    condition: Expression


class GroundRule(NamedTuple):
    """Atoms are positive integers, and `-atom` is default negation."""

    head: tuple[int, ...]
    body: tuple[int, ...]
    choice: bool = False
    weights: tuple[int, ...] | None = None  # the body holds when its true literals weigh `bound`
    bound: int = 0


@dataclass(frozen=True, eq=False)
class ProgramGoal:
    """The target is reached when an answer set of the rules holds one of the wanted atoms."""

    conditions: dict[int, Expression]  # each of these atoms is a fact when its condition is true
    rules: tuple[GroundRule, ...]
    wanted: tuple[int, ...]
    names: dict[int, str]
    # The rules may be ground for the grids only, and an original may keep a value outside them.
    # Given originals' codes, this returns a goal that holds for them too: itself, if it does.
    covering: Callable[[np.ndarray], "Goal"]


@dataclass(frozen=True, eq=False)
class OpaqueGoal:
    """Only calling the model can tell."""

    why: str  # for users, such as "MLPClassifier has no compiled form"


Goal = ScoreGoal | ConditionGoal | ProgramGoal | OpaqueGoal


class NotCompilable(Exception):
    """A model must go as a black box. The message tells users why."""


@dataclass(frozen=True)
class Prediction:
    labels: np.ndarray  # a regressor's values; None where a table has no such record
    probabilities: np.ndarray | None = None  # (rows, labels)


@dataclass(frozen=True)
class Model:
    """A user's model, ready to be called and compiled."""

    description: str  # such as "random forest of 100 trees"
    columns: tuple[Column, ...]
    labels: tuple[Hashable, ...] | None  # None for a regressor, or a function that does not say
    predict: Callable[[pd.DataFrame], Prediction]  # calls the user's own model
    fingerprint: str
    # The policy is the one completed for these columns.
    goal: Callable[["Target", "Policy"], Goal]
    is_regressor: bool = False
    has_probabilities: bool = False
    # A call that imports the model again, since the functions above cannot be pickled.
    recipe: tuple[Callable[..., "Model"], tuple] | None = field(default=None, repr=False)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.recipe or super().__reduce_ex__(protocol)
