"""Circuits in which equal sums are one literal, and on which proofs are short.

Proving that no record exists is mostly a matter of seeing that two pieces of arithmetic agree.
A solver that has to find that out from two weight constraints may try every value.
"""

import math
from bisect import bisect_left
from collections import Counter as Tally
from collections.abc import Callable, Iterable
from fractions import Fraction

from ifonly.emit.algebra import Algebra, Ratio
from ifonly.emit.circuit import Circuit
from ifonly.emit.sinks import Sink

_Form = frozenset[tuple[int, int]]
# Naming every carry takes the square of a column's length, too much for products of products.
_MOST_TERMS = 500
_GATES_BETWEEN_LOOKS = 5000


class SharingCircuit(Circuit):
    """`mind_the_time` is called now and then, and may raise to stop a circuit that is too large."""

    def __init__(self, sink: Sink, mind_the_time: Callable[[], None]) -> None:
        super().__init__(sink)
        self._mind_the_time, self._asked = mind_the_time, 0
        self._plain = Circuit(sink)
        self._bounds: dict[_Form, list[tuple[int, int]]] = {}  # ascending, each with its literal
        self._counts: dict[tuple[_Form, int], int] = {}

    def all_of(self, *literals: int) -> int:
        self._asked += 1
        if self._asked % _GATES_BETWEEN_LOOKS == 0:
            self._mind_the_time()
        return super().all_of(*literals)

    def at_least(self, terms: Iterable[tuple[int, int]], bound: int) -> int:
        weights, bound = self._made_positive(terms, bound)
        total = sum(weights.values())
        if not 0 < bound <= total:
            return self.constant(bound <= 0)
        if min(weights, key=abs) < 0:
            return -self.at_least([(-each, w) for each, w in weights.items()], total - bound + 1)
        common = math.gcd(*weights.values())
        weights, bound = {each: w // common for each, w in weights.items()}, -(-bound // common)
        known = self._bounds.setdefault(frozenset(weights.items()), [])
        place = bisect_left(known, bound, key=lambda each: each[0])
        if place == len(known) or known[place][0] != bound:
            if len(weights) > _MOST_TERMS:
                self._mind_the_time()
                literal = self._plain.at_least(weights.items(), bound)
            else:
                literal = self._by_columns(weights, bound)
            if place > 0:
                self.forbid(literal, -known[place - 1][1])
            if place < len(known):
                self.forbid(known[place][1], -literal)
            known.insert(place, (bound, literal))
        return known[place][1]

    def _by_columns(self, weights: dict[int, int], bound: int) -> int:
        """Long addition in binary. Naming each carry lets the solver reason column by column."""
        top = max(weights.values()).bit_length() - 1
        padding = -bound % 2**top
        columns: list[list[int]] = [[] for _ in range(top + 1)]
        for literal, weight in [*weights.items(), (self.true, padding)]:
            while weight:
                place = weight.bit_length() - 1
                columns[place].append(literal)
                weight ^= 1 << place
        carries: list[int] = []
        for column in columns[:-1]:
            column += carries
            pairs = (self._count(column, least) for least in range(2, len(column) + 1, 2))
            carries = [each for each in pairs if each != self.false]
        return self._count(columns[-1] + carries, (bound + padding) >> top)

    def _count(self, literals: list[int], least: int) -> int:
        """True when that many of the literals are."""
        least -= literals.count(self.true)
        literals = [each for each in literals if each != self.true]
        if not 0 < least <= len(literals):
            return self.constant(least <= 0)
        if least == len(literals):
            return self.all_of(*literals)
        if least == 1:
            return self.any_of(*literals)
        key = frozenset(Tally(literals).items()), least
        if key not in self._counts:
            self._counts[key] = super().at_least(*key)
        return self._counts[key]


class SharingAlgebra(Algebra):
    def __init__(self, circuit: Circuit) -> None:
        super().__init__(circuit)
        self._rounded: dict[tuple, Ratio] = {}

    def rounded(self, value: Ratio, step: Fraction) -> Ratio:
        sums = ((x.constant, tuple(sorted(x.literals()))) for x in (value.top, value.bottom))
        key = (*sums, value.known, step)
        if key not in self._rounded:
            self._rounded[key] = super().rounded(value, step)
        return self._rounded[key]


class PositiveCircuit(Circuit):
    """Its `or` is not a negated `and`, so atoms that support only each other stay false."""

    def any_of(self, *literals: int) -> int:
        ways = set(literals) - {self.false}
        if self.true in ways or len(ways) <= 1:
            return self.true if self.true in ways else next(iter(ways), self.false)
        atom = self.sink.fresh("either")
        for literal in sorted(ways):
            self.sink.rule([atom], [literal])
        return atom
