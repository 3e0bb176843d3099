"""Conditions and arithmetic.

Readers build these nodes as the author wrote them. Checking then leaves a smaller language,
which is all that later layers see:

- every `Name` is a feature: concepts are inlined, and a group's columns become `In`;
- `Old` and `Delta` are gone, pushed down to `Name.old`;
- a category, ordinal or bucket appears only under `In`, `Same`, `Rank`, `Changed`, `Missing` or
  `Listed`, or as the whole value of an assignment, which is also the one place for `Text`;
- `Compare` has numbers on both sides. A condition in a number's place is 0, 1 or unknown.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal

from ifonly.ir.origins import NOWHERE, Origin

# A value of a boolean, category or ordinal feature, as the policy spells it.
Category = bool | str | int | float
Comparison = Literal["==", "!=", "<", "<=", ">", ">="]


@dataclass(frozen=True, slots=True)
class Expression:
    origin: Origin = field(default=NOWHERE, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Number(Expression):
    value: Fraction


@dataclass(frozen=True, slots=True)
class Truth(Expression):
    value: bool


@dataclass(frozen=True, slots=True)
class Text(Expression):
    """A category."""

    value: Category


@dataclass(frozen=True, slots=True)
class Name(Expression):
    """A feature's value in the counterfactual or, if `old`, in the original."""

    name: str
    old: bool = False


@dataclass(frozen=True, slots=True)
class Old(Expression):
    operand: Expression


@dataclass(frozen=True, slots=True)
class Delta(Expression):
    operand: Expression


@dataclass(frozen=True, slots=True)
class Rank(Expression):
    """An ordinal's place in its order, from 0. Checked: the operand is a `Name`."""

    operand: Expression


@dataclass(frozen=True, slots=True)
class Arithmetic(Expression):
    operator: Literal["+", "-", "*", "/"]
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class Call(Expression):
    """Unknown if any operand is."""

    function: Literal["abs", "min", "max"]
    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Count(Expression):
    """How many of the conditions are true. Never unknown."""

    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Compare(Expression):
    operator: Comparison
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class In(Expression):
    """Checked: the operand names a category or an ordinal, and `values` follow its own order."""

    operand: Expression
    values: tuple[Category | Fraction, ...]


@dataclass(frozen=True, slots=True)
class Same(Expression):
    """Two categories or ordinals hold the same value. Only checking builds it."""

    left: Name
    right: Name


@dataclass(frozen=True, slots=True)
class Changed(Expression):
    """Never unknown. Checked: the operand is a `Name` that is not old."""

    operand: Expression


@dataclass(frozen=True, slots=True)
class Missing(Expression):
    """The operand, of any type, is unknown. Never unknown itself."""

    operand: Expression


@dataclass(frozen=True, slots=True)
class Listed(Expression):
    """The features together hold one of the combinations. Never unknown.

    A combination holds categories, and fractions for numbers; None matches a missing value.
    """

    operands: tuple[Name, ...]
    combinations: frozenset[tuple[Category | Fraction | None, ...]]


@dataclass(frozen=True, slots=True)
class Not(Expression):
    operand: Expression


@dataclass(frozen=True, slots=True)
class And(Expression):
    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Or(Expression):
    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Implies(Expression):
    left: Expression
    right: Expression


@dataclass(frozen=True, slots=True)
class Iff(Expression):
    left: Expression
    right: Expression


TRUE, FALSE = Truth(True), Truth(False)
_CHILD_FIELDS = frozenset({"operand", "operands", "left", "right"})


def _child_fields(node: Expression) -> Iterator[str]:
    return (name for name in node.__dataclass_fields__ if name in _CHILD_FIELDS)


def children(node: Expression) -> Iterator[Expression]:
    for name in _child_fields(node):
        child = getattr(node, name)
        yield from child if name == "operands" else (child,)


def map_children(node: Expression, change: Callable[[Expression], Expression]) -> Expression:
    changes: dict = {}
    for name in _child_fields(node):
        child = getattr(node, name)
        changes[name] = tuple(map(change, child)) if name == "operands" else change(child)
    return replace(node, **changes) if changes else node


def walk(node: Expression) -> Iterator[Expression]:
    """The node and all below it, parents first, left to right."""
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        waiting.extend(reversed(list(children(current))))


def names_in(node: Expression) -> list[Name]:
    return list(dict.fromkeys(part for part in walk(node) if isinstance(part, Name)))


def divisors_in(node: Expression) -> list[Expression]:
    divisions = (part for part in walk(node) if isinstance(part, Arithmetic))
    return list(dict.fromkeys(part.right for part in divisions if part.operator == "/"))


def in_original(node: Expression) -> Expression:
    """The checked expression as it stood before anything changed."""
    if isinstance(node, Name):
        return replace(node, old=True)
    if isinstance(node, Changed):
        return FALSE
    return map_children(node, in_original)
