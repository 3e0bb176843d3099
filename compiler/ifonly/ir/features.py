"""Features: what a record is made of, and how each part may move.

Later layers hold a value as a *code*, a float: a number is itself, any other value is its place
in `Feature.values`, and a missing value is NaN.
"""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction

from ifonly.ir.expressions import Category, Expression
from ifonly.ir.numbers import Interval, exact, plain
from ifonly.ir.origins import NOWHERE, Origin


class Kind(StrEnum):
    BOOLEAN = "boolean"
    CATEGORY = "category"
    ORDINAL = "ordinal"
    NUMBER = "number"


class Change(StrEnum):
    ANY = "any"
    INCREASE = "increase"
    DECREASE = "decrease"
    NEVER = "never"
    DERIVED = "derived"


@dataclass(frozen=True, slots=True)
class Indicator:
    """A 0/1 column that is 1 when its feature holds one of the values, or is in the interval."""

    column: str
    when: tuple[Category, ...] | Interval


@dataclass(frozen=True, slots=True)
class Group:
    """0/1 columns that spell one feature.

    A number has its own column too, and its indicators follow it. Any other kind has only these
    columns. For an ordinal made of buckets or numeric levels, `spans` holds each value's interval.
    """

    indicators: tuple[Indicator, ...]
    thermometer: bool = False
    spans: tuple[Interval, ...] = ()


@dataclass(frozen=True, slots=True)
class Feature:
    name: str
    kind: Kind
    values: tuple[Category, ...] = ()  # lowest first; (False, True) for a boolean
    # A category that never changes need not list its values. Those that rules name are then in
    # `values`, and any other has the code len(values).
    open_ended: bool = False
    minimum: Fraction | None = None
    maximum: Fraction | None = None
    step: Fraction | None = None  # None only for an unrounded formula or a fixed number
    change: Change = Change.ANY
    max_increase: Fraction | None = None  # in ranks, for an ordinal
    max_decrease: Fraction | None = None
    formula: Expression | None = None  # reads new values only, and has no cycle
    cost: Fraction = Fraction(1)
    scale: Fraction | None = None
    missing: tuple[Category, ...] = ()
    fill: bool = False
    group: Group | None = None
    spelling: tuple[Category, Category] | None = field(default=None, compare=False)  # false, true
    label: str | None = field(default=None, compare=False)
    unit: str | None = field(default=None, compare=False)
    reason: str | None = field(default=None, compare=False)
    term: str | None = field(default=None, compare=False)
    origin: Origin = field(default=NOWHERE, compare=False, repr=False)

    @property
    def is_number(self) -> bool:
        return self.kind is Kind.NUMBER

    @property
    def is_ordered(self) -> bool:
        return self.kind is not Kind.CATEGORY

    @property
    def has_domain(self) -> bool:
        """Whether the values that it could be moved to are a known, finite set."""
        if self.formula is not None:
            return False
        if self.is_number:
            return None not in (self.minimum, self.maximum, self.step)
        return not self.open_ended

    @property
    def is_actionable(self) -> bool:
        return self.has_domain and self.change not in (Change.NEVER, Change.DERIVED)

    @property
    def columns(self) -> tuple[str, ...]:
        indicators = tuple(each.column for each in self.group.indicators) if self.group else ()
        return (self.name, *indicators) if self.is_number or not self.group else indicators

    @property
    def multiples(self) -> range:
        """The domain, as multiples of `stride`. Needs `has_domain`."""
        if not self.is_number:
            return range(len(self.values))
        assert self.minimum is not None and self.maximum is not None
        first, last = math.ceil(self.minimum / self.stride), math.floor(self.maximum / self.stride)
        return range(first, last + 1)

    @property
    def stride(self) -> Fraction:
        """The difference between neighbouring codes of the domain."""
        return self.step if self.is_number and self.step else Fraction(1)

    @property
    def distance_per_code(self) -> Fraction | None:
        """The distance of a move by one code, or None if every move is worth `cost`."""
        if self.kind is Kind.ORDINAL:
            return self.cost / max(len(self.values) - 1, 1)
        if self.is_number and self.minimum is not None and self.maximum is not None:
            return self.cost / (self.scale or self.maximum - self.minimum or 1)
        return None

    def code_of(self, value: Category | Fraction | None) -> float:
        """The code of a value spelt as in the policy. Raises ValueError if it has none."""
        if value is None:
            return math.nan
        if self.is_number:
            return float(value)
        if self.open_ended and value not in self.values:
            return float(len(self.values))
        return float(self.values.index(value))

    def value_of(self, code: float) -> Category | None:
        """The value behind a code. The unlisted values of an open-ended category have none."""
        if math.isnan(code):
            return None
        if self.is_number:
            return plain(code)
        return self.values[int(code)] if code < len(self.values) else None

    def distance(self, old: float, new: float) -> Fraction:
        """The exact distance of an action between two codes."""
        rate = self.distance_per_code
        if rate is None or math.isnan(old):
            return self.cost
        return rate * abs(exact(new) - exact(old))


@dataclass(frozen=True, slots=True)
class Column:
    """A column that a model reads, with what the model knows of it."""

    name: str
    numeric: bool | None = None
    categories: tuple[Category, ...] | None = None  # spelt as in training
