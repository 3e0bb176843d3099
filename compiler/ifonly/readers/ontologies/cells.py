"""A column that a term is bound to, and the sets of its values that an ontology can describe."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

from rdflib import RDFS, XSD, Literal
from rdflib.term import Node

from ifonly.ir import expressions as ex
from ifonly.ir.expressions import Category
from ifonly.ir.features import Feature, Kind
from ifonly.ir.numbers import Interval, plain
from ifonly.readers.literals import category_key, find_category, number_of, truth_of
from ifonly.readers.ontologies.graph import Ontology, Unsupported, local_name
from ifonly.readers.ontologies.literals import (
    BOUNDS,
    NUMBER_TYPES,
    WHOLE_TYPES,
    Value,
    literal_value,
    number_in,
)
from ifonly.readers.ontologies.value_sets import (
    ANY_LISTED,
    NO_VALUES,
    NUMBERS,
    ValueSet,
    listing,
    numbers_that_are,
    numbers_within,
    union,
)

_LENGTHS: dict[Node, str] = {XSD.length: "==", XSD.minLength: ">=", XSD.maxLength: "<="}
_LIST_THE_VALUES = "list the column's values, or give `data`"


def folded(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def individual_names(ontology: Ontology, individual: Node) -> list[str]:
    aliases = ontology.aliases(individual)
    return [name for each in aliases for name in (local_name(each), *ontology.labels(each))]


def bounds_of(datatype: Node) -> ValueSet:
    low, high = (
        None if end is None else Fraction(end) for end in WHOLE_TYPES.get(datatype, (None, None))
    )
    return numbers_within(Interval(low, high, includes_high=True))


@dataclass(eq=False)
class Cell:
    """Every set that a cell gives lies within `present`. A complement also has the empty cell."""

    name: str
    kind: Kind
    ontology: Ontology = field(repr=False)
    values: tuple[Category, ...] | None = None  # None for a number, or if they are not known
    # For a number known only by its bucket: the numbers behind each of the `values`.
    buckets: dict[Category, ValueSet] = field(default_factory=dict)
    spelling: tuple[Category, Category] | None = None  # of false and true
    strangers: dict[str, None] = field(default_factory=dict)  # values asked for, but not had
    feature: Feature | None = field(default=None, repr=False)

    @classmethod
    def of(cls, feature: Feature, ontology: Ontology) -> "Cell":
        values = None if feature.is_number or feature.open_ended else feature.values
        spans = feature.group.spans if feature.group else ()
        buckets = dict(zip(feature.values, map(numbers_within, spans), strict=False))
        return cls(
            feature.name, feature.kind, ontology, values, buckets, feature.spelling, {}, feature
        )

    @cached_property
    def present(self) -> ValueSet:
        if self.kind is Kind.NUMBER:
            return NUMBERS
        return ANY_LISTED if self.values is None else listing(self.values)

    def where(self, holds: Callable[[Any], bool]) -> ValueSet:
        if self.values is None or self.buckets:
            reason = f"it needs every value of `{self.name}`, and they are not listed"
            raise Unsupported(reason, _LIST_THE_VALUES)
        return listing(value for value in self.values if holds(value))

    def numbers(self, numbers: ValueSet) -> ValueSet:
        """The values that are among these numbers."""
        if self.kind is Kind.NUMBER:
            return numbers & NUMBERS
        if self.buckets:
            for bucket, span in self.buckets.items():
                if not (span <= numbers or (span & numbers).is_empty):
                    reason = f"it cuts through the bucket {bucket} of `{self.name}`"
                    raise Unsupported(reason, "move the threshold to the edge of a bucket")
            return listing(bucket for bucket, span in self.buckets.items() if span <= numbers)

        def holds(value: Category) -> bool:
            number = Fraction(value) if isinstance(value, bool) else number_of(value)
            return number is not None and numbers.has_number(number)

        return self.where(holds)

    def find(self, value: Value | Node) -> Category | Fraction | None:
        """How the column spells a value, a literal or an individual; None if it has no such."""
        if isinstance(value, Literal):
            value = literal_value(value)
        if isinstance(value, Node):
            return self._find_individual(value)
        if self.kind is Kind.NUMBER or self.buckets:
            return number_in(value) if isinstance(value, str) else Fraction(value)
        if self.kind is Kind.BOOLEAN:
            spelt = find_category(value, self.spelling or ())
            return truth_of(value) if spelt is None else spelt == (self.spelling or (0, 1))[1]
        if self.values is None:
            return plain(value) if isinstance(value, Fraction) else value
        if isinstance(value, str) and self.present.has_listed(value):
            return value
        found = find_category(value, self.values, any_case=True)
        if found is None and isinstance(value, bool):
            return next((each for each in self.values if truth_of(each) is value), None)
        return found

    def _find_individual(self, individual: Node) -> Category | Fraction | None:
        names = individual_names(self.ontology, individual)
        if self.values is None and self.kind is not Kind.NUMBER:
            return self.ontology.name(individual)
        for name in names:
            if (found := self.find(name)) is not None:
                return found
        return next(filter(None, (self._by_folded.get(folded(name)) for name in names)), None)

    @cached_property
    def _by_folded(self) -> dict[str, Category]:
        return {folded(category_key(value)): value for value in self.values or ()}

    def among(self, values: Iterable[Value | Node]) -> ValueSet:
        sets = []
        for value in values:
            found = self.find(value)
            if found is None:
                name = self.ontology.label(value) if isinstance(value, Node) else value
                self.strangers[category_key(name)] = None
            elif isinstance(found, Fraction):
                sets.append(self.numbers(numbers_that_are("==", found)))
            else:
                sets.append(listing([found]))
        return union(sets)

    def datatype(self, datatype: Node) -> ValueSet:
        is_numeric = self.kind is Kind.NUMBER or bool(self.buckets)
        if datatype == RDFS.Literal:
            return self.present
        if datatype in NUMBER_TYPES:
            is_open = self.values is None and not is_numeric
            if is_open and bounds_of(datatype) == NUMBERS:
                return self.present
            return self.numbers(bounds_of(datatype))
        if datatype == XSD.boolean and self.kind is not Kind.BOOLEAN:
            if is_numeric:
                return self.among([Fraction(0), Fraction(1)])
            return self.where(lambda value: truth_of(value) is not None)
        return NO_VALUES if is_numeric else self.present

    def facet(self, facet: Node, literal: Literal) -> ValueSet:
        text = str(literal)
        if facet == XSD.pattern:
            matches = compile_pattern(text).fullmatch
            return self.where(lambda value: bool(matches(category_key(value))))
        if facet not in BOUNDS and facet not in _LENGTHS:
            raise Unsupported(f"the facet `{local_name(facet)}` is not supported")
        value = literal_value(literal)
        if (bound := value if isinstance(value, Fraction) else number_in(text)) is None:
            raise Unsupported(f'the bound "{text}" is not a number', "store dates as numbers")
        if facet in BOUNDS:
            return self.compared(BOUNDS[facet], bound)
        lengths = numbers_that_are(_LENGTHS[facet], bound)
        return self.where(lambda value: lengths.has_number(Fraction(len(category_key(value)))))

    def compared(self, comparison: str, bound: Fraction) -> ValueSet:
        found = self.numbers(numbers_that_are(comparison, bound))
        if self.values and self.numbers(NUMBERS).is_empty:
            raise Unsupported(f"it compares `{self.name}` with a number, but its values are text")
        return found

    @property
    def number(self) -> ex.Expression:
        """The value, for arithmetic."""
        if self.kind in (Kind.NUMBER, Kind.BOOLEAN):
            return ex.Name(self.name)
        if self.buckets or not self.values or self.numbers(NUMBERS) != self.present:
            raise Unsupported(f"it computes with `{self.name}`, which is not a number")
        terms: list[ex.Expression] = [
            ex.Arithmetic("*", ex.Number(number_of(v) or Fraction(0)), self._test(listing([v])))
            for v in self.values
        ]
        return reduce(lambda left, right: ex.Arithmetic("+", left, right), terms)

    def equals(self, other: "Cell") -> ex.Expression:
        """Unknown if either is missing."""
        cells = (self, other)
        if all(cell.kind in (Kind.CATEGORY, Kind.ORDINAL) and not cell.buckets for cell in cells):
            return ex.Compare("==", ex.Name(self.name), ex.Name(other.name))
        try:
            return ex.Compare("==", self.number, other.number)
        except Unsupported:
            if self.buckets or other.buckets:
                raise
        # A number never equals a text.
        return ex.FALSE

    def expression(self, values: ValueSet, unknown_as: bool | None = None) -> ex.Expression:
        """Whether the cell is in the set.

        OWL has no unknown, so a missing cell makes this true or false. The guard for that is left
        out where the caller takes unknown as the same answer.
        """
        inside, missing = values & self.present, ex.Missing(ex.Name(self.name))
        if inside.is_empty:
            return missing if values.missing else ex.FALSE
        if inside == self.present:
            return ex.TRUE if values.missing else ex.Not(missing)
        test = self._test(inside)
        if unknown_as == values.missing:
            return test
        if values.missing:
            return ex.Or((missing, *(test.operands if isinstance(test, ex.Or) else [test])))
        return ex.And((ex.Not(missing), *(test.operands if isinstance(test, ex.And) else [test])))

    def _test(self, inside: ValueSet) -> ex.Expression:
        name = ex.Name(self.name)
        if self.kind is Kind.BOOLEAN:
            return name if inside.has_listed(True) else ex.Not(name)
        if self.kind is Kind.NUMBER:
            outside = list((~inside).intervals())
            if (
                len(outside) == 1
                and outside[0].low is not None
                and outside[0].low == outside[0].high
            ):
                return ex.Compare("!=", name, ex.Number(outside[0].low))
            return joined(ex.Or, [_within(name, interval) for interval in inside.intervals()])
        known: Iterable[Any] = self.values or sorted(inside.listed, key=str)
        listed = tuple(value for value in known if value in inside.listed)
        return ex.Not(ex.In(name, listed)) if inside.unlisted else ex.In(name, listed)


class AnyCell(Cell):
    """Stands for a property with no column, whose values may be of any kind."""

    def __init__(self, ontology: Ontology) -> None:
        super().__init__("the property", Kind.CATEGORY, ontology)

    @cached_property
    def present(self) -> ValueSet:
        return NUMBERS | ANY_LISTED

    def numbers(self, numbers: ValueSet) -> ValueSet:
        return numbers & NUMBERS

    def find(self, value: Value | Node) -> Any:
        return literal_value(value) if isinstance(value, Literal) else value

    def datatype(self, datatype: Node) -> ValueSet:
        truths = listing([False, True])
        if datatype in NUMBER_TYPES:
            return bounds_of(datatype)
        if datatype == RDFS.Literal:
            return self.present
        return truths if datatype == XSD.boolean else ANY_LISTED & ~truths


def compile_pattern(pattern: str) -> re.Pattern[str]:
    # A repeated group that itself repeats can take years on a few dozen characters.
    if re.search(r"(?<!\\)[*+}]\)+[*+{]", pattern):
        raise Unsupported(f"the pattern `{pattern}` repeats a repetition", "simplify the pattern")
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as failure:
        raise Unsupported(f"the pattern `{pattern}` cannot be read: {failure}") from None


def joined(kind: type[ex.And] | type[ex.Or], operands: list[ex.Expression]) -> ex.Expression:
    flat = [p for each in operands for p in (each.operands if isinstance(each, kind) else [each])]
    if not flat:
        return ex.Truth(kind is ex.And)
    return flat[0] if len(flat) == 1 else kind(tuple(dict.fromkeys(flat)))


def _within(name: ex.Name, interval: Interval) -> ex.Expression:
    low, high = interval.low, interval.high
    if low is not None and low == high:
        return ex.Compare("==", name, ex.Number(low))
    ends: list[ex.Expression] = []
    if low is not None:
        ends.append(ex.Compare(">=" if interval.includes_low else ">", name, ex.Number(low)))
    if high is not None:
        ends.append(ex.Compare("<=" if interval.includes_high else "<", name, ex.Number(high)))
    return joined(ex.And, ends)
