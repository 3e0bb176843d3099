"""Rules, and the checked policy that holds them."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal

from ifonly.ir.expressions import Expression
from ifonly.ir.features import Feature
from ifonly.ir.origins import NOWHERE, Origin


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    condition: Expression
    spares_existing: bool = field(default=False, kw_only=True)  # `existing: allow`
    because: str | None = field(default=None, compare=False, kw_only=True)
    origin: Origin = field(default=NOWHERE, compare=False, repr=False, kw_only=True)

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return (self.condition,)


@dataclass(frozen=True, slots=True)
class Require(Rule):
    """Broken when the condition is false: `never` is a `Not`, and `if`/`then` an `Implies`."""


@dataclass(frozen=True, slots=True)
class Observed(Require):
    """Its checked condition says that none of the features changed, or they are `Listed`."""

    features: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Assignment:
    feature: str
    value: Expression
    origin: Origin = field(default=NOWHERE, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Set(Rule):
    """Each assignment applies, on its own, when the condition is true and its value is known."""

    assignments: tuple[Assignment, ...]

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return (self.condition, *(each.value for each in self.assignments))


@dataclass(frozen=True, slots=True)
class Avoid(Rule):
    """Adds its weight to the penalty when the condition is true."""

    weight: Fraction = Fraction(1)


Limit = Literal["change", "max_increase", "max_decrease", "fill", "domain", "formula"]


def limit_name(limit: Limit, feature: str) -> str:
    """What a feature's limit is called among broken rules, such as `change(age)`.

    `fill` is broken by filling in a missing value without leave. `domain` is broken by a move off
    the grid or to a missing value, and `formula` by a computed column that has the wrong value or
    whose divisor became zero. Those two cannot be waived.
    """
    return f"{limit}({feature})"


@dataclass(frozen=True)
class CheckedPolicy:
    """Features and rules whose names and types are known to be right.

    A record is an array with one code for each feature, in this order.
    """

    features: tuple[Feature, ...]
    rules: tuple[Rule, ...] = ()

    @cached_property
    def positions(self) -> dict[str, int]:
        return {feature.name: position for position, feature in enumerate(self.features)}

    def feature(self, name: str) -> Feature:
        return self.features[self.positions[name]]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(column for feature in self.features for column in feature.columns)
