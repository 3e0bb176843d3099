"""The values of one column that meet a constraint. A cell has a text, but no RDF type."""

import math
import operator
import re
from collections.abc import Callable
from datetime import date, datetime, time
from fractions import Fraction
from functools import reduce
from typing import Any

from rdflib import OWL, RDF, XSD, Literal, URIRef
from rdflib.term import Node

from ifonly.ir.features import Kind
from ifonly.ir.numbers import plain
from ifonly.readers.literals import category_key
from ifonly.readers.ontologies.cells import Cell, compile_pattern
from ifonly.readers.ontologies.graph import Unsupported, local_name
from ifonly.readers.ontologies.literals import WHOLE_TYPES, is_datatype, literal_value
from ifonly.readers.ontologies.shacl.shapes import BOUNDS, SH, Constraint, Malformed, Shapes
from ifonly.readers.ontologies.shacl.survey import instances, mentions
from ifonly.readers.ontologies.value_sets import (
    NO_VALUES,
    NUMBERS,
    ValueSet,
    numbers_that_are,
    union,
)

MOST_WHOLE_NUMBERS = 200

ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
}
_MOMENTS: dict[Node | None, Any] = {XSD.date: date, XSD.dateTime: datetime, XSD.time: time}
_NODE_KINDS = (
    "IRI",
    "Literal",
    "BlankNode",
    "BlankNodeOrIRI",
    "BlankNodeOrLiteral",
    "IRIOrLiteral",
)


def is_of_kind(constraint: Constraint, kind: str) -> bool:
    """Whether an `sh:nodeKind` admits "IRI" or "Literal"."""
    if constraint.value not in [SH[each] for each in _NODE_KINDS]:
        reason = f"`{local_name(constraint.value)}` is not a kind of node"
        raise Malformed(reason, "write sh:IRI or sh:Literal", constraint.shape)
    return kind in local_name(constraint.value)


def is_numeric(cell: Cell) -> bool:
    return cell.kind is Kind.NUMBER or bool(cell.buckets)


class ValueReader:
    def __init__(self, shapes: Shapes, cell: Cell, link: Node, whole: set[Cell]) -> None:
        self.whole = whole
        self.shapes, self.ontology, self.cell, self.link = shapes, shapes.ontology, cell, link

    def conforming(self, shape: Node) -> ValueSet:
        """The values that conform to a shape which has no path."""
        with self.shapes.within(shape):
            if self.shapes.path(shape) is not None and self.shapes.is_active(shape):
                raise self._past_the_record()
            found = map(self.meeting, self.shapes.constraints(shape))
            return reduce(operator.and_, found, self.cell.present)

    def meeting(self, constraint: Constraint) -> ValueSet:
        cell, kind, value = self.cell, constraint.kind, constraint.value
        if kind in BOUNDS:
            return self._bounded(constraint)
        if kind == "property":
            raise self._past_the_record()
        inner = [self.conforming(each) for each in self.shapes.inner(constraint)]
        match kind:
            case "and" | "node":
                return reduce(operator.and_, inner, cell.present)
            case "or":
                return union(inner)
            case "not":
                return cell.present & ~inner[0]
            case "xone":
                once = twice = NO_VALUES
                for each in inner:
                    once, twice = once | each, twice | (once & each)
                return once & ~twice
            case "in":
                return cell.among(self.ontology.items(value))
            case "hasValue":
                return cell.among([value])
            case "class":
                return self._members(value)
            case "datatype":
                return self._typed(constraint)
            case "nodeKind":
                return self._of_kind(constraint)
            case "minLength" | "maxLength":
                length = self.shapes.count(constraint.shape, kind)
                fits = ORDERS[">=" if kind == "minLength" else "<="]
                return self._by_text(kind, lambda text: fits(len(text), length))
            case "pattern":
                return self._by_text(kind, self._pattern(constraint).search)
            case "uniqueLang":
                return cell.present
        raise Unsupported(f"`sh:{kind}` cannot be checked on a value of `{cell.name}`")

    def _past_the_record(self) -> Unsupported:
        return Unsupported(
            f"it looks at properties of the value of `{self.cell.name}`, which no record holds",
            "list the values that are allowed with `sh:in`",
        )

    def _by_text(self, kind: str, holds: Callable[[str], Any]) -> ValueSet:
        if is_numeric(self.cell):
            reason = f"`sh:{kind}` reads text, and `{self.cell.name}` is a number"
            raise Unsupported(reason, "use `sh:minInclusive` and `sh:maxInclusive`")
        return self.cell.where(lambda value: bool(holds(category_key(value))))

    def _pattern(self, constraint: Constraint) -> re.Pattern[str]:
        flags = str(self.ontology.value(constraint.shape, SH.flags) or "")
        if not set(flags) <= set("imsxq"):
            reason = f"`sh:flags` has no flag `{flags}`"
            raise Malformed(reason, "use the letters i, m, s, x and q", constraint.shape)
        pattern = re.escape(str(constraint.value)) if "q" in flags else str(constraint.value)
        flags = flags.replace("q", "")
        return compile_pattern(f"(?{flags}){pattern}" if flags else pattern)

    def _bounded(self, constraint: Constraint) -> ValueSet:
        cell, comparison, bound = self.cell, BOUNDS[constraint.kind], constraint.value
        if not isinstance(bound, Literal):
            reason = f"`sh:{constraint.kind}` needs a literal"
            raise Malformed(reason, "write a number such as 18", constraint.shape)
        value, holds = literal_value(bound), ORDERS[comparison]
        if not isinstance(value, str):
            return cell.compared(comparison, Fraction(value))
        if is_numeric(cell):
            reason = f'it compares the number `{cell.name}` with the text "{bound}"'
            raise Unsupported(reason, "write the bound as a number, with no quotes")
        if bound.datatype not in _MOMENTS:
            if cell.kind is Kind.ORDINAL:
                reason = f"SHACL would compare `{cell.name}` by the alphabet, not by its order"
                raise Unsupported(reason, "list the values that are allowed with `sh:in`")
            return cell.where(lambda each: holds(category_key(each), value))
        if (edge := _moment(value, bound.datatype)) is None:
            reason = f'"{bound}" is not a {local_name(str(bound.datatype))}'
            raise Malformed(
                reason, "write it as 2024-01-31 or 2024-01-31T09:00:00", constraint.shape
            )

        def is_within(each: Any) -> bool:
            try:
                return holds(_moment(each, bound.datatype), edge)
            except TypeError:  # not a date, or only one of the two has a time zone
                return False

        return cell.where(is_within)

    def _holds_individuals(self) -> bool:
        ontology = self.ontology
        shapes = ontology.subjects(SH.path, self.link)
        named = (each for shape in shapes for each in mentions(self.shapes, shape))
        return (self.link, RDF.type, OWL.ObjectProperty) in ontology or any(
            isinstance(each, URIRef) and not is_datatype(each) for each in named
        )

    def _members(self, named: Node) -> ValueSet:
        if members := instances(self.ontology, named):
            return self.cell.among(members)
        reason = f"no individual is stated to be a `{self.ontology.label(named)}`"
        raise Unsupported(reason, "load the file that lists them, or use `sh:in`")

    def _typed(self, constraint: Constraint) -> ValueSet:
        cell, datatype = self.cell, constraint.value
        if not (isinstance(datatype, URIRef) and is_datatype(datatype)):
            reason = f"`{self.ontology.label(datatype)}` is not a datatype that a cell can have"
            raise Unsupported(reason, "use an XSD type, such as xsd:integer or xsd:string")
        if self._holds_individuals():
            return NO_VALUES
        if datatype in _MOMENTS and cell.values is not None:
            return cell.where(lambda each: _moment(each, datatype) is not None)
        if datatype in WHOLE_TYPES and cell.kind is Kind.NUMBER:
            return cell.datatype(datatype) & self._whole_numbers()
        if datatype in WHOLE_TYPES and cell.values and not cell.buckets:
            return cell.datatype(datatype) & cell.where(lambda each: "." not in category_key(each))
        return cell.datatype(datatype)

    def _whole_numbers(self) -> ValueSet:
        """No condition says "whole", so either the step sees to it or the numbers are listed."""
        feature = self.cell.feature
        if (
            self.cell in self.whole
            or not feature
            or not feature.step
            or feature.step.denominator == 1
        ):
            return NUMBERS
        low, high = feature.minimum, feature.maximum
        if low is None or high is None or high - low > MOST_WHOLE_NUMBERS:
            reason = (
                f"it asks for whole numbers, but `{feature.name}` moves by {plain(feature.step)}"
            )
            raise Unsupported(reason, "give the feature `step: 1`, or use xsd:decimal")
        inside = (numbers_that_are("==", n) for n in range(math.ceil(low), math.floor(high) + 1))
        return union([numbers_that_are("<", low), *inside, numbers_that_are(">", high)])

    def _of_kind(self, constraint: Constraint) -> ValueSet:
        kinds = ["IRI"] if self._holds_individuals() else ["Literal"]
        is_text = self.cell.kind in (Kind.CATEGORY, Kind.ORDINAL)
        if is_text and (self.link, RDF.type, OWL.DatatypeProperty) not in self.ontology:
            # Nothing else says which it is, so the shape does.
            stated = self.shapes.path(constraint.shape) == self.link
            kinds += ["IRI"] if stated else []
        is_admitted = any(is_of_kind(constraint, kind) for kind in kinds)
        return self.cell.present if is_admitted else NO_VALUES


def _moment(text: Any, datatype: Node | None) -> date | datetime | time | None:
    try:
        return _MOMENTS[datatype].fromisoformat(str(text))
    except ValueError:
        return None
