"""Removing free atoms by resolution, which leaves exactly what the rest must satisfy."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import product

from ifonly.readers.ontologies import formulas as fo
from ifonly.readers.ontologies.formulas import TRUE, Formula
from ifonly.readers.ontologies.terms import Axiom

MOST_STEPS = 200_000
LARGEST_CONDITION = 20_000
DEEPEST_CONDITION = 40


class TooHard(Exception):
    """Its argument is the number of the atom at which the work went past a limit."""


class Claim(IntEnum):
    """Of two clauses, the one with the higher claim gives its name to what follows from both."""

    DEFINITION = 0
    INCLUSION = 1
    CHOICE = 2  # it offers alternatives, and so does the forbidding when none is left
    QUESTION = 3


@dataclass(frozen=True, slots=True)
class Clause:
    """One of the literals holds, or else `rest`. A literal is an atom's number, with a sign."""

    literals: frozenset[int]
    rest: Formula
    owner: Axiom | None = None
    claim: Claim = Claim.DEFINITION
    support: frozenset[Axiom] = frozenset()


class Budget:
    def __init__(self, steps: int = MOST_STEPS) -> None:
        self.steps = steps

    def spend(self, steps: int, atom: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise TooHard(atom)


def eliminate(
    clauses: Iterable[Clause], is_kept: Callable[[int], bool], budget: Budget
) -> list[Clause]:
    """Clauses that can be met just when the given ones can, and that hold only kept atoms."""
    store = _Store()
    for clause in clauses:
        store.add(clause)
    queue = [(store.cost(atom), atom) for atom in store.take_touched() if not is_kept(atom)]
    heapq.heapify(queue)
    while queue:
        cost, atom = heapq.heappop(queue)
        if cost != store.cost(atom):
            continue
        deriving, using = store.remove_all(atom), store.remove_all(-atom)
        for first, second in product(deriving, using):
            length = sum(fo.size(each.rest) + len(each.literals) for each in (first, second))
            budget.spend(1 + length // 8, atom)
            if resolvent := _resolve(first, second, atom):
                merged = store.add(resolvent)
                if fo.size(merged) > LARGEST_CONDITION or fo.depth(merged) > DEEPEST_CONDITION:
                    raise TooHard(atom)
        for other in store.take_touched():
            if other != atom and not is_kept(other):
                heapq.heappush(queue, (store.cost(other), other))
    return list(store.clauses.values())


def _resolve(deriving: Clause, using: Clause, atom: int) -> Clause | None:
    literals = (deriving.literals | using.literals) - {atom, -atom}
    if any(-literal in literals for literal in literals):
        return None
    if (rest := fo.any_of(deriving.rest, using.rest)) is TRUE:
        return None
    # Between equals, the clause that uses a class forbids; the other only puts the record in it.
    named = deriving if deriving.claim > using.claim else using
    return Clause(literals, rest, named.owner, named.claim, deriving.support | using.support)


_Key = tuple[frozenset[int], Axiom | None, Claim]


class _Store:
    """Clauses with the same literals and owner are held as one."""

    def __init__(self) -> None:
        self.clauses: dict[_Key, Clause] = {}
        self.holding: dict[int, dict[_Key, None]] = defaultdict(dict)
        self.units: set[int] = set()
        self.touched: set[int] = set()

    def add(self, clause: Clause) -> Formula:
        key = clause.literals, clause.owner, clause.claim
        if before := self.clauses.get(key):
            rest = fo.all_of(before.rest, clause.rest)
            clause = replace(clause, rest=rest, support=before.support | clause.support)
        self.clauses[key] = clause
        for literal in clause.literals:
            self.holding[literal][key] = None
            self.touched.add(abs(literal))
        if len(clause.literals) == 1 and clause.rest is fo.FALSE:
            self.units |= clause.literals
        return clause.rest

    def remove_all(self, literal: int) -> list[Clause]:
        """A clause that is only this literal makes the others that hold it redundant."""
        removed = [self.clauses.pop(key) for key in self.holding.get(literal, ())]
        for key, clause in zip(self.holding.pop(literal, ()), removed, strict=True):
            for other in clause.literals - {literal}:
                del self.holding[other][key]
                self.touched.add(abs(other))
        units = [each for each in removed if len(each.literals) == 1 and each.rest is fo.FALSE]
        if not units:
            return removed
        unit = min(units, key=lambda each: each.claim)
        # What follows from a question is collected apart, so it cannot stand in for the rest.
        return removed if unit.claim is Claim.QUESTION else [unit]

    def cost(self, atom: int) -> int:
        """By how much removing the atom would add to the number of clauses."""
        positive, negative = len(self.holding.get(atom, ())), len(self.holding.get(-atom, ()))
        if atom in self.units or -atom in self.units or not (positive and negative):
            return -(1 << 30)
        return positive * negative - positive - negative

    def take_touched(self) -> list[int]:
        touched, self.touched = sorted(self.touched), set()
        return touched
