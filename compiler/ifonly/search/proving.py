"""Questions about every original and every change at once."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

from ifonly.emit.any_row.policy import OpenPolicy
from ifonly.emit.any_row.records import Value, Variable
from ifonly.emit.any_row.sharing import SharingAlgebra, SharingCircuit
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.spans import Span
from ifonly.solve.solver import Solver

# One hard question may use this share of the time, so that the others are still asked.
_SHARE = 0.2
# Wishes are worth less than answers, and few people read more than the first witnesses.
_SHARE_FOR_WISHES = 0.02
_MOST_POLISHED = 20
_EASY_CONFLICTS = 1000


class Undecided(Exception):
    """Time ran out on a question."""


@dataclass(frozen=True, slots=True)
class Example:
    """An original and a change of it, without the formulas."""

    old: dict[str, Value]
    new: dict[str, Value]
    holds: frozenset[int]  # of the literals asked about


class Prover:
    """Each question is a list of literals. Any method may raise Undecided."""

    def __init__(self, spans: Mapping[str, Span], seconds: float | None) -> None:
        self._seconds = math.inf if seconds is None else seconds
        self._deadline = deadline = time.monotonic() + self._seconds
        self._solver = Solver("", ["--heuristic=Domain", "--sign-def=neg", "--no-init-moms"])
        self.circuit = SharingCircuit(self._solver, partial(_stop_after, deadline))
        self.algebra = SharingAlgebra(self.circuit)
        self.spans = spans
        self._core: set[int] = set()
        self._examples = 0
        self.undecided: list[str] = []

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return {name: Variable.choose(span, self.algebra) for name, span in self.spans.items()}

    def open(self, policy: CheckedPolicy, *, waivable: bool = False) -> OpenPolicy:
        return OpenPolicy(policy, self.variables, self.algebra, waivable=waivable)

    @contextmanager
    def asking(self, question: str) -> Iterator[None]:
        """Leaves the block if time runs out, and notes the question."""
        try:
            yield
        except Undecided:
            self.undecided.append(question)

    def is_possible(self, literals: Iterable[int]) -> bool:
        return self._solve(literals, _SHARE)

    def example(
        self,
        literals: Sequence[int],
        shown: Iterable[str] = (),
        wishes: Sequence[int] = (),
        asked: Iterable[int] = (),
    ) -> Example | None:
        """A witness that is plain in the `shown` features, and meets most of the wishes."""
        found: list[Example] = []

        def read(is_true: Callable[[int], bool]) -> None:
            pairs = {name: each.read(is_true) for name, each in self.variables.items()}
            old, new = ({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))
            found.append(Example(old, new, frozenset(filter(is_true, asked))))

        if not self._solve(literals, _SHARE, read):
            return None
        self._examples += 1
        if self._examples <= _MOST_POLISHED:
            with suppress(Undecided):
                wishes = [*wishes, *self._plainness(shown)]
                self._solve_with_wishes(literals, wishes, read)
        return found[-1]

    def conflict(self, literals: Sequence[int], kept: Mapping[str, int]) -> list[str] | None:
        """Names of `kept` that rule the literals out, or None if all together do not.

        No name can be spared, unless time ran short while trying.
        """
        if self.is_possible([*literals, *kept.values()]):
            return None
        names = [name for name, literal in kept.items() if literal in self._core]

        def narrowed(tried: list[str]) -> list[str] | None:
            if self._solve([*literals, *(kept[name] for name in tried)], _SHARE):
                return None
            return [name for name in tried if kept[name] in self._core]

        with self.asking("whether a reason names more rules than it needs"):
            # clingo blames every assumption up to the one that failed. Moving that one to the
            # front leaves few behind it.
            moved = 0
            while moved + 1 < len(names):
                names = narrowed([*names[:moved], names[-1], *names[moved:-1]]) or []
                moved += 1
            for name in names.copy():
                if name in names:
                    fewer = narrowed([each for each in names if each != name])
                    names = names if fewer is None else fewer
        return [name for name in kept if name in names]

    def some_possible(self, literals: Sequence[int], groups: Iterable[Sequence[int]]) -> set[int]:
        """Goals that are possible with the literals, found many to a model. Some may be missed.

        The goals of a group exclude each other, as the values of one feature do.
        """
        waiting = [list(group) for group in groups]
        possible: set[int] = set()

        def read(is_true: Callable[[int], bool]) -> None:
            possible.update(goal for group in waiting for goal in group if is_true(goal))

        while waiting := [left for group in waiting if (left := [*{*group} - possible])]:
            before = len(possible)
            try:
                self._solve_with_wishes(literals, [group[0] for group in waiting], read)
            except Undecided:
                break
            if len(possible) == before:
                waiting = [group[1:] for group in waiting]
        return possible

    def _plainness(self, shown: Iterable[str]) -> list[int]:
        """What makes a witness easy to read, the most important first."""
        variables = [self.variables[name] for name in shown if name in self.variables]
        wishes = [-each.old.missing for each in variables]
        wishes += (-each.changed for each in self.variables.values())
        zero, compare = self.algebra.constant(Fraction(0)), self.algebra.compare
        for variable in variables:
            for old in () if variable.span.has_own_grid else (True, False):
                number = variable.number(old)
                wishes.append(compare(">=", number, zero)[0])
                wishes.append(compare("==", number, self.algebra.rounded(number, Fraction(1)))[0])
        for variable in variables:
            for side in (variable.old, variable.new) if variable.span.grid else ():
                wishes += (-digit for digit, _ in reversed(side.index.terms))
        return wishes

    def _solve_with_wishes(
        self,
        literals: Sequence[int],
        wishes: Sequence[int],
        read: Callable[[Callable[[int], bool]], None],
    ) -> None:
        """The solver tries the wishes first, in order, and drops those that cannot be met."""
        by_atom: dict[int, int] = {}
        for wish in wishes:
            by_atom.setdefault(abs(wish), wish)
        switch = self._solver.switch()
        self._solver.prefer(list(by_atom.values()), switch)
        try:
            self._solve([switch, *literals], _SHARE_FOR_WISHES, read)
        finally:
            self._solver.release(switch)

    def _solve(
        self,
        literals: Iterable[int],
        share: float,
        read: Callable[[Callable[[int], bool]], None] | None = None,
    ) -> bool:
        assumed = [each for each in literals if each != self.circuit.true]
        self._core = {self.circuit.false}
        if self.circuit.false in assumed:
            return False
        deadline = min(self._deadline, time.monotonic() + share * self._seconds)
        found: list[None] = []

        def on_model(is_true: Callable[[int], bool]) -> bool:
            found.append(read(is_true) if read else None)
            return False

        for conflicts in (_EASY_CONFLICTS, None):
            finished = self._solver.solve(
                assumed,
                on_model,
                should_stop=lambda: time.monotonic() >= deadline,
                on_core=self._core.update,
                conflicts=conflicts,
            )
            if found or finished:
                return bool(found)
        raise Undecided


def _stop_after(deadline: float) -> None:
    if time.monotonic() >= deadline:
        raise Undecided
