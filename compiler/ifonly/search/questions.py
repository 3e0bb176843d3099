"""What every route of search is asked, and what it answers.

Features are known by their position in the policy.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, Protocol, runtime_checkable

import numpy as np

from ifonly.emit.objectives import Order as Order
from ifonly.evaluate.records import Rows
from ifonly.lower.layout import Layout, Original

Features = frozenset[int]


@dataclass(frozen=True, eq=False, slots=True)
class Candidate:
    """An admissible record that reaches the target."""

    codes: np.ndarray
    actions: tuple[int, ...]  # ascending
    penalty: Fraction
    units: int  # of distance
    waived: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return len(self.actions)

    def cost(self, order: Order) -> tuple:
        """Sorts the better first, up to the last tie-break, by value."""
        if order == "size":
            return self.size, self.penalty, self.units, self.actions
        return self.penalty, self.units, self.size, self.actions


@dataclass(frozen=True, slots=True)
class Wanted:
    """Which counterfactuals qualify, and which of them is asked for."""

    max_size: int | None = None
    among: Features | None = None  # no other feature is acted on
    one_of: Features | None = None  # at least one of these is
    not_covering: tuple[Features, ...] = ()  # the actions include none of these sets whole
    except_records: tuple[Candidate, ...] = ()
    # On a waivable route: what may be broken. None allows anything, but asks for something.
    waiving: tuple[str, ...] | None = None
    order: Order | Literal["waivers"] | None = None  # the best in this order; None for any
    give_up_after: float | None = None  # seconds, if nothing has been found by then
    settle_after: float | None = None  # seconds, once something has


@dataclass(frozen=True, slots=True)
class Found:
    """`proved` means that the candidate is the one asked for or, with none, that none qualifies."""

    candidate: Candidate | None
    proved: bool


@dataclass(slots=True)
class Outcome:
    """The answer to a whole question about a row."""

    candidates: list[Candidate]  # best first
    proved: bool  # the first is the best or, with none, that none exists
    size_at_least: int
    complete: bool = True


@dataclass(frozen=True, slots=True)
class Obstacle:
    """A plan fails whenever it has the same actions among these features, and the same values."""

    features: Features
    at_any_values: bool = False


@dataclass(eq=False)
class Case:
    """One row under search.

    Calling the user's model is slow, but hardly slower for many records. So a `trusting` case
    only notes what a compiled model vouches for. The caller then confirms all of it at once, and
    searches again without trust if the model disagrees.
    """

    rows: Rows
    index: int
    # Asks the model about a matrix of codes: which have the target, and how near each comes.
    consult: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
    deadline: float  # a reading of `time.monotonic`
    trusting: bool = True
    # A demand beyond the policy's, given what is waived: None if it is met.
    obstacle: Callable[[Candidate, tuple[str, ...]], Obstacle | None] = lambda *_: None
    trusted: list[np.ndarray] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)  # for the user, one on each subject

    def confirm(self, codes: np.ndarray) -> bool:
        if self.trusting:
            self.trusted.append(codes)
            return True
        return bool(self.consult(codes[None])[0][0])

    def is_overdue(self) -> bool:
        return time.monotonic() >= self.deadline

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """For work that serves all rows, which should not count against the first one."""
        started = time.monotonic()
        yield
        self.deadline += time.monotonic() - started

    @contextmanager
    def sparing(self, share: float) -> Iterator[None]:
        """Keeps that share of the time left for the questions that come later."""
        left = self.deadline - time.monotonic()
        spared = share * left if 0 < left < math.inf else 0
        self.deadline -= spared
        yield
        self.deadline += spared


class Finder(Protocol):
    """Searches one row. Only the newest finder of a route may be used."""

    least_size: int  # a size that every counterfactual is known to have

    def find(self, wanted: Wanted) -> Found: ...


@runtime_checkable
class SizeRaiser(Protocol):
    """A finder that goes through the sizes by itself, and would only repeat work if led."""

    def find_smallest(self, wanted: Wanted, least: int) -> Outcome: ...


class Route(Protocol):
    """A way to search, prepared once for a policy, a model and a target."""

    description: str  # for users
    layout: Layout

    def originals(self, rows: Rows, which: np.ndarray) -> list[Original]: ...

    def finder(self, case: Case, original: Original) -> Finder: ...
