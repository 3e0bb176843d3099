"""Gates and sums over literals, safe from the solver's 32-bit weights."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ifonly.emit.sinks import Sink, Weighted

# A sum's weights may total this much, which leaves room below 2^31 for the guard's weight.
WEIGHT_LIMIT = 2**29
_MOST_COPIES = 20_000


class OutOfRange(Exception):
    """A row whose numbers are too large to search from. The message says why, to the user."""


@dataclass(frozen=True, eq=False, slots=True)
class Counter:
    """A whole number from 0 to `top`: the sum of the weights of its true literals."""

    terms: Weighted
    top: int
    is_unary: bool = False  # term `i` is true when the number exceeds `i`


class Circuit:
    """Writes rules that all depend on `guard`, so that one row's rules can be switched off."""

    def __init__(self, sink: Sink, guard: int | None = None) -> None:
        self.sink = sink
        self.true, self.false = sink.true, -sink.true
        self._guard = [] if guard is None else [guard]
        self._gates: dict[frozenset[int], int] = {}

    def constant(self, value: bool) -> int:
        return self.true if value else self.false

    def choose(self, predicate: str, *arguments: object) -> int:
        atom = self.sink.fresh(predicate, *arguments)
        self.sink.rule([atom], self._guard, choice=True)
        return atom

    def counter(self, top: int, *name: object) -> Counter:
        """A freely chosen number, in binary."""
        places = [2**place for place in range(top.bit_length())]
        terms = [(self.choose("bit", *name, place), place) for place in places]
        self.forbid(self.at_least(terms, top + 1))
        return Counter(terms, top)

    def forbid(self, *literals: int) -> None:
        if self.false not in literals:
            self.sink.rule([], [*self._guard, *literals])

    def tie(self, atom: int, literal: int) -> None:
        self.forbid(atom, -literal)
        self.forbid(-atom, literal)

    def all_of(self, *literals: int) -> int:
        needed = frozenset(literals) - {self.true}
        if self.false in needed or any(-each in needed for each in needed):
            return self.false
        if len(needed) <= 1:
            return next(iter(needed), self.true)
        if needed not in self._gates:
            self._gates[needed] = self.sink.fresh("gate")
            self.sink.rule([self._gates[needed]], [*self._guard, *sorted(needed)])
        return self._gates[needed]

    def any_of(self, *literals: int) -> int:
        return -self.all_of(*(-each for each in literals))

    def either(self, switch: int, when_on: int, when_off: int) -> int:
        if when_on == when_off:
            return when_on
        return self.any_of(self.all_of(switch, when_on), self.all_of(-switch, when_off))

    def at_least(self, terms: Iterable[tuple[int, int]], bound: int) -> int:
        """True when the true literals weigh `bound` or more. Exact, for integers of any size."""
        weights, bound = self._made_positive(terms, bound)
        if bound <= 0 or sum(weights.values()) < bound:
            return self.constant(bound <= 0)
        weights = {literal: min(weight, bound) for literal, weight in weights.items()}
        common = math.gcd(*weights.values())
        body = [(literal, weight // common) for literal, weight in weights.items()]
        bound = -(-bound // common)
        total = sum(weight for _, weight in body)
        if len(body) == 1:
            return body[0][0]
        if total > WEIGHT_LIMIT:
            return self._at_least_with_carry(body, bound)
        # The guard outweighs all that could be spared, so nothing holds without it.
        guard = [(each, total - bound + 1) for each in self._guard]
        head = self.sink.fresh("enough")
        self.sink.weight_rule(head, bound + sum(weight for _, weight in guard), body + guard)
        return head

    def roughly_at_least(
        self, terms: Sequence[tuple[int, float]], bound: float, strict: bool
    ) -> int:
        """True whenever the sum reaches the bound, and perhaps when it falls a hair short."""
        total = sum(abs(weight) for _, weight in terms)
        if not abs(bound) <= total or not total:
            return self.constant(bound < 0 or (bound == 0 and not strict))
        # A power of two keeps halves and whole votes exact, so that ties are decided rightly.
        scale = 2.0 ** math.floor(math.log2((WEIGHT_LIMIT - len(terms)) / total))
        least = math.floor(bound * scale) + 1 if strict else math.ceil(bound * scale)
        return self.at_least([(each, math.ceil(weight * scale)) for each, weight in terms], least)

    def minimize(self, priority: int, terms: Iterable[tuple[int, int]]) -> None:
        weighed = []
        for literal, weight in terms:
            if abs(weight) > WEIGHT_LIMIT * _MOST_COPIES:
                raise OutOfRange("a distance is too large to compare: check `cost` and `scale`")
            while abs(weight) > WEIGHT_LIMIT:
                # Unlike a defined atom, a chosen copy is not merged back by preprocessing.
                copy, share = self.choose("copy"), WEIGHT_LIMIT if weight > 0 else -WEIGHT_LIMIT
                self.tie(copy, literal)
                weighed.append((copy, share))
                weight -= share
            if weight and literal != self.false:
                weighed.append((literal, weight))
        self.sink.minimize(priority, weighed)

    def _made_positive(
        self, terms: Iterable[tuple[int, int]], bound: int
    ) -> tuple[dict[int, int], int]:
        by_atom: dict[int, int] = {}
        for literal, weight in terms:
            if literal < 0:
                bound, literal, weight = bound - weight, -literal, -weight
            by_atom[literal] = by_atom.get(literal, 0) + weight
        bound -= by_atom.pop(self.true, 0)
        bound -= sum(weight for weight in by_atom.values() if weight < 0)
        return {atom if w > 0 else -atom: abs(w) for atom, w in by_atom.items() if w}, bound

    def _at_least_with_carry(self, body: Weighted, bound: int) -> int:
        """Long addition: sum the weights' low parts apart, and carry into their high parts."""
        base = 2 ** max((WEIGHT_LIMIT // (4 * len(body) + 4)).bit_length() - 1, 1)
        padding = -bound % base
        low = [(literal, weight % base) for literal, weight in body]
        carry = self.counter((sum(weight for _, weight in low) + padding) // base)
        remainder = low + [(literal, -weight * base) for literal, weight in carry.terms]
        self.forbid(-self.at_least(remainder, -padding))
        self.forbid(self.at_least(remainder, base - padding))
        high = [(literal, weight // base) for literal, weight in body]
        return self.at_least([*high, *carry.terms], (bound + padding) // base)
