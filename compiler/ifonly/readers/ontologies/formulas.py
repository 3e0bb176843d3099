"""Two-valued statements about the record and about facts that no column settles.

Negation only ever sits on a leaf, and the constructors simplify as they build.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ifonly.ir import expressions as ex
from ifonly.readers.ontologies.cells import Cell, joined
from ifonly.readers.ontologies.terms import Axiom
from ifonly.readers.ontologies.value_sets import ValueSet

_SPLITS = 200  # how hard to look for a counterexample before assuming that there is one


class Atom(NamedTuple):
    """An individual is in a class or, with a filler, has `least` such values of a property."""

    who: Hashable
    name: Any
    filler: Any = None
    least: int = 1


@dataclass(frozen=True, slots=True)
class Has:
    cell: Cell
    values: ValueSet


@dataclass(frozen=True, slots=True)
class Test:
    """A comparison of several cells is true or, if not `positive`, is false or unknown."""

    comparison: ex.Expression
    positive: bool = True


@dataclass(frozen=True, slots=True)
class Free:
    atom: Atom
    positive: bool = True


@dataclass(frozen=True, slots=True)
class Unknown:
    """A part that cannot be compiled. That is an error only if it ends up in a rule."""

    part: Hashable
    reason: str
    help: str = ""
    axiom: Axiom | None = None
    reads_record: bool = True
    positive: bool = True


@dataclass(frozen=True, slots=True)
class Junction:
    is_all: bool
    parts: tuple["Formula", ...]
    size: int = field(default=1, compare=False)
    depth: int = field(default=1, compare=False)
    digest: int = field(default=0, compare=False)

    def __hash__(self) -> int:
        return self.digest


Leaf = Has | Test | Free | Unknown
Formula = Leaf | Junction
TRUE, FALSE = Junction(True, ()), Junction(False, ())


@dataclass(frozen=True)
class Finding:
    """A formula, and the axioms that it rests on."""

    formula: Formula
    support: frozenset[Axiom]


def truth(value: bool) -> Formula:
    return TRUE if value else FALSE


def has(cell: Cell, values: ValueSet) -> Formula:
    return FALSE if values.is_empty else TRUE if values.is_full else Has(cell, values)


def size(formula: Formula) -> int:
    return formula.size if isinstance(formula, Junction) else 1


def depth(formula: Formula) -> int:
    return formula.depth if isinstance(formula, Junction) else 1


def operands(formula: Formula, is_all: bool) -> tuple[Formula, ...]:
    """The conjuncts, or the disjuncts."""
    return (
        formula.parts if isinstance(formula, Junction) and formula.is_all == is_all else (formula,)
    )


def junction(is_all: bool, formulas: Iterable[Formula]) -> Formula:
    decided = truth(not is_all)
    parts: dict[Hashable, Formula] = {}
    for formula in formulas:
        if formula is decided:
            return decided
        for part in operands(formula, is_all):
            if isinstance(part, Has):
                if isinstance(before := parts.get(part.cell), Has):
                    values = before.values & part.values if is_all else before.values | part.values
                    if (part := has(before.cell, values)) is decided:
                        return decided
                assert isinstance(part, Has)
                parts[part.cell] = part
            elif not isinstance(part, Junction) and parts and negation(part) in parts:
                return decided
            else:
                parts[part] = part
    found = tuple(parts.values())
    if len(found) < 2:
        return found[0] if found else truth(is_all)
    return Junction(
        is_all, found, 1 + sum(map(size, found)), 1 + max(map(depth, found)), hash(found)
    )


def all_of(*formulas: Formula) -> Formula:
    return junction(True, formulas)


def any_of(*formulas: Formula) -> Formula:
    return junction(False, formulas)


def negation(formula: Formula) -> Formula:
    if isinstance(formula, Free):
        return Free(formula.atom, not formula.positive)
    if isinstance(formula, Junction):
        return junction(not formula.is_all, map(negation, formula.parts))
    if isinstance(formula, Has):
        return Has(formula.cell, ~formula.values)
    return replace(formula, positive=not formula.positive)


def implies(condition: Formula, consequence: Formula) -> Formula:
    return any_of(negation(condition), consequence)


def leaves(formula: Formula) -> Iterator[Leaf]:
    if isinstance(formula, Junction):
        for part in formula.parts:
            yield from leaves(part)
    else:
        yield formula


def free_in(formula: Formula) -> list[Free]:
    return [leaf for leaf in leaves(formula) if isinstance(leaf, Free)]


def unknown_in(formula: Formula) -> list[Unknown]:
    return [leaf for leaf in leaves(formula) if isinstance(leaf, Unknown)]


def map_leaves(formula: Formula, change: Callable[[Leaf], Formula]) -> Formula:
    if not isinstance(formula, Junction):
        return change(formula)
    return junction(formula.is_all, (map_leaves(part, change) for part in formula.parts))


def _assume(formula: Formula, facts: Formula) -> Formula:
    """The formula, simplified for where a conjunction of leaves holds."""
    given = operands(facts, True)
    sets = {fact.cell: fact.values for fact in given if isinstance(fact, Has)}
    others = {fact for fact in given if not isinstance(fact, Has)}

    def settle(leaf: Leaf) -> Formula:
        if not isinstance(leaf, Has):
            return TRUE if leaf in others else FALSE if negation(leaf) in others else leaf
        if leaf.cell not in sets:
            return leaf
        common = sets[leaf.cell] & leaf.values
        return TRUE if common == sets[leaf.cell] else FALSE if common.is_empty else leaf

    return map_leaves(formula, settle)


def simplified(formula: Formula) -> Formula:
    """The same statement, less the parts that their neighbours settle."""
    if not isinstance(formula, Junction):
        return formula
    plain = [part for part in formula.parts if not isinstance(part, Junction)]
    facts = junction(True, plain if formula.is_all else map(negation, plain))
    return junction(
        formula.is_all,
        (
            simplified(_assume(part, facts)) if isinstance(part, Junction) else part
            for part in formula.parts
        ),
    )


def is_surely_false(formula: Formula, splits: int = _SPLITS) -> bool:
    """Whether a short search by cases shows that nothing satisfies the formula."""
    cases: list[tuple[Formula, Formula]] = [(formula, TRUE)]
    for _ in range(splits * 20 // (size(formula) + 20)):
        if not cases:
            break
        rest, facts = cases.pop()
        if (rest := _assume(rest, facts)) is TRUE:
            return False
        if rest is not FALSE:
            leaf = next(leaves(rest))
            cases += [(rest, all_of(facts, negation(leaf))), (rest, all_of(facts, leaf))]
    return not cases


def to_expression(formula: Formula, unknown_as: bool | None = None) -> ex.Expression:
    """A condition that is never unknown, unless the caller takes unknown as `unknown_as`."""
    if isinstance(formula, Has):
        return formula.cell.expression(formula.values, unknown_as)
    if isinstance(formula, Test):
        comparison, missing = formula.comparison, ex.Missing(formula.comparison)
        if formula.positive:
            return comparison if unknown_as is False else ex.And((ex.Not(missing), comparison))
        return ex.Not(comparison) if unknown_as else ex.Or((missing, ex.Not(comparison)))
    assert isinstance(formula, Junction), "free and unknown parts must be gone by now"
    # A comparison that is true has all its values, so there is no need to ask for them too.
    tests = [p for p in formula.parts if isinstance(p, Test) and p.positive == formula.is_all]
    read = {name.name for test in tests for name in ex.names_in(test.comparison)}
    parts = [part for part in formula.parts if not is_presence(part, read, formula.is_all)]
    return joined(
        ex.And if formula.is_all else ex.Or, [to_expression(p, unknown_as) for p in parts]
    )


def is_presence(formula: Formula, names: set[str], positive: bool = True) -> bool:
    """Whether it says only that one of the named cells has a value, or that it has none."""
    if not isinstance(formula, Has) or formula.cell.name not in names:
        return False
    return formula.values == (formula.cell.present if positive else ~formula.cell.present)
