"""Questions about every original and every change at once."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction

from ifonly.emit.any_row.policy import OpenPolicy
from ifonly.emit.any_row.records import Value, Variable
from ifonly.emit.any_row.sharing import SharingAlgebra, SharingCircuit
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.spans import Span
from ifonly.solve.solver import Solver

# One hard question may use this share of the time, so that the others are still asked.
_SHARE = 0.2
# A plainer witness is worth less than an answer, and few people read more than the first ones.
_SHARE_TO_POLISH = 0.02
_MOST_POLISHED = 25


class Undecided(Exception):
    """Time ran out on a question."""


@dataclass(frozen=True, slots=True)
class Example:
    """An original and a change of it, without the formulas."""

    old: dict[str, Value]
    new: dict[str, Value]
    holds: frozenset[int] = field(default_factory=frozenset)  # of the literals asked about


class Prover:
    """Each question is a list of literals. Any method may raise Undecided."""

    def __init__(self, spans: Mapping[str, Span], seconds: float | None) -> None:
        self._seconds = math.inf if seconds is None else seconds
        self._deadline = time.monotonic() + self._seconds
        self._solver = Solver("", ["--save-progress=0", "--sign-def=neg", "--eq=0"])
        self.circuit = SharingCircuit(self._solver)
        self.algebra = SharingAlgebra(self.circuit)
        self.variables = {name: Variable.choose(span, self.algebra) for name, span in spans.items()}
        self._core: set[int] = set()
        self._examples = 0
        self.undecided: list[str] = []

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
        if not self.is_possible(literals):
            return None
        found: list[Example] = []

        def read(is_true: Callable[[int], bool]) -> None:
            pairs = {name: each.read(is_true) for name, each in self.variables.items()}
            old, new = ({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))
            found.append(Example(old, new, frozenset(filter(is_true, asked))))

        self._examples += 1
        wishes = [*wishes, *self._plainness(shown)] if self._examples <= _MOST_POLISHED else []
        self._solve_with_wishes(literals, wishes, read)
        return found[0]

    def conflict(self, literals: Sequence[int], kept: Mapping[str, int]) -> list[str] | None:
        """Names of `kept` that rule the literals out, or None if all together do not.

        No name can be spared, unless time ran short while trying.
        """
        if self.is_possible([*literals, *kept.values()]):
            return None
        names = [name for name, literal in kept.items() if literal in self._core]
        for name in reversed(names.copy()):
            fewer = [each for each in names if each != name]
            try:
                if name in names and not self._solve([*literals, *map(kept.get, fewer)], _SHARE):
                    names = [each for each in fewer if kept[each] in self._core]
            except Undecided:
                break
        return names

    def some_possible(self, literals: Sequence[int], groups: Iterable[Sequence[int]]) -> set[int]:
        """Goals that are possible with the literals, found many to a model. Some may be missed.

        The goals of a group exclude each other, as the values of one feature do.
        """
        waiting, possible = [list(group) for group in groups], set()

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
        """Gives up the last wish of each conflict, until the rest can be met."""
        wishes = [each for each in dict.fromkeys(wishes) if abs(each) != self.circuit.true]
        try:
            while wishes:
                if self._solve([*literals, *wishes], _SHARE_TO_POLISH, read):
                    return
                in_the_way = [each for each in wishes if each in self._core]
                if not in_the_way:
                    return
                wishes.remove(in_the_way[-1])
        except Undecided:
            pass
        self._solve(literals, _SHARE, read)

    def _solve(
        self,
        literals: Iterable[int | None],
        share: float,
        read: Callable[[Callable[[int], bool]], None] | None = None,
    ) -> bool:
        assumed = [each for each in literals if each and each != self.circuit.true]
        self._core = {self.circuit.false}
        if self.circuit.false in assumed:
            return False
        deadline, found = min(self._deadline, time.monotonic() + share * self._seconds), []

        def on_model(is_true: Callable[[int], bool]) -> bool:
            found.append(read and read(is_true))
            return False

        finished = self._solver.solve(
            assumed,
            on_model,
            should_stop=lambda: time.monotonic() >= deadline,
            on_core=self._core.update,
        )
        if not (found or finished):
            raise Undecided
        return bool(found)
