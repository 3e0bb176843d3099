"""Checked rules as OWL class expressions and SWRL atoms, in Turtle, where those can say them.

Both speak of one record with no past, and know no unknown. So each function is told which truth
value it is to describe, and whether a missing cell may pass.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from rdflib import Literal

from ifonly.ir import expressions as ex
from ifonly.ir.features import Feature, Kind
from ifonly.ir.numbers import exact
from ifonly.ir.printing import value_text
from ifonly.ir.rules import Assignment

RECORD = "var:the-record"
_FACETS = {">=": "minInclusive", ">": "minExclusive", "<=": "maxInclusive", "<": "maxExclusive"}
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_BUILT_INS = {
    "==": "equal",
    "!=": "notEqual",
    "<": "lessThan",
    "<=": "lessThanOrEqual",
    ">": "greaterThan",
    ">=": "greaterThanOrEqual",
    # Not division: SWRL would let a divisor of zero through, which a policy does not.
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "abs": "abs",
}


class Inexpressible(Exception):
    """The rule needs annotations."""


@dataclass(frozen=True)
class Property:
    iri: str
    feature: Feature


def literal(value: ex.Category | Fraction) -> str:
    if isinstance(value, str):
        return Literal(value).n3()
    text = value_text(exact(value) if isinstance(value, float) else value)
    if "/" in text:
        raise Inexpressible
    return text


def one_of(values: tuple) -> str:
    return f"[ a rdfs:Datatype ; owl:oneOf ( {' '.join(map(literal, values))} ) ]"


def bounded(datatype: str, bounds: Mapping[str, Fraction]) -> str:
    facets = " ".join(f"[ xsd:{_FACETS[c]} {literal(bound)} ]" for c, bound in bounds.items())
    return (
        f"[ a rdfs:Datatype ; owl:onDatatype xsd:{datatype} ; owl:withRestrictions ( {facets} ) ]"
    )


def joined(connective: str, members: list[str]) -> str:
    members = list(dict.fromkeys(members))
    if len(members) < 2:
        return members[0] if members else f"owl:{'Nothing' if connective == 'union' else 'Thing'}"
    lines = "".join("\n    " + member.replace("\n", "\n    ") for member in members)
    return f"[ a owl:Class ; owl:{connective}Of ({lines} ) ]"


def _all_but(values: str) -> str:
    return f"[ a rdfs:Datatype ; owl:datatypeComplementOf {values} ]"


@dataclass
class Classes:
    properties: Mapping[str, Property]

    def property(self, node: ex.Expression, *kinds: Kind) -> Property:
        found = (
            self.properties.get(node.name) if isinstance(node, ex.Name) and not node.old else None
        )
        if found is None or (kinds and found.feature.kind not in kinds):
            raise Inexpressible
        return found

    def where(self, node: ex.Expression, truth: bool, or_unknown: bool = False) -> str:
        """The class of the records for which the condition has this truth value."""
        match node:
            case ex.Truth(value):
                return "owl:Thing" if value == truth else "owl:Nothing"
            case ex.Not(operand):
                return self.where(operand, not truth, or_unknown)
            case ex.And(operands) | ex.Or(operands):
                connective = "intersection" if isinstance(node, ex.And) == truth else "union"
                return joined(
                    connective, [self.where(each, truth, or_unknown) for each in operands]
                )
            case ex.Implies(left, right):
                return self.where(ex.Or((ex.Not(left), right)), truth, or_unknown)
            case ex.Iff(left, right):
                # Each level doubles the text.
                if any(isinstance(each, ex.Iff) for each in (*ex.walk(left), *ex.walk(right))):
                    raise Inexpressible
                both_ways = ex.And((ex.Implies(left, right), ex.Implies(right, left)))
                return self.where(both_ways, truth, or_unknown)
            case ex.Missing(operand):
                count = 'maxCardinality "0"' if truth else 'minCardinality "1"'
                return _restriction(self.property(operand), f"{count}^^xsd:nonNegativeInteger")
        link, values = self.values(node, truth)
        if isinstance(values, str):
            return _restriction(link, f"{'all' if or_unknown else 'some'}ValuesFrom {values}")
        if or_unknown:
            return _restriction(link, f"allValuesFrom {one_of(values)}")
        return _restriction(link, f"hasValue {literal(values[0])}")

    def values(self, node: ex.Expression, truth: bool) -> tuple[Property, str | tuple]:
        """A test of one property as its data range, or as a tuple of its only value."""
        match node:
            case ex.Name():
                return self.property(node, Kind.BOOLEAN), (truth,)
            case ex.In(operand, listed):
                link = self.property(operand, Kind.CATEGORY, Kind.ORDINAL)
                if not listed:
                    raise Inexpressible
                if truth:
                    return link, listed if len(listed) == 1 else one_of(listed)
                return link, _all_but(one_of(listed))
            case ex.Compare(operator, ex.Number() as left, right) if not isinstance(
                right, ex.Number
            ):
                return self.values(ex.Compare(_MIRRORED[operator], right, left), truth)  # type: ignore[arg-type]
            case ex.Compare(operator, ex.Name() as name, ex.Number(bound)):
                link = self.property(name, Kind.NUMBER)
                comparison = operator if truth else _OPPOSITE[operator]
                if comparison in _FACETS:
                    return link, bounded("decimal", {comparison: bound})
                return link, (bound,) if comparison == "==" else _all_but(one_of((bound,)))
        raise Inexpressible


def _restriction(link: Property, condition: str) -> str:
    return f"[ a owl:Restriction ; owl:onProperty {link.iri} ; owl:{condition} ]"


def class_atom(named: str) -> str:
    return f"[ a swrl:ClassAtom ; swrl:classPredicate {named} ; swrl:argument1 {RECORD} ]"


def _property_atom(link: Property, value: str) -> str:
    arguments = f"swrl:argument1 {RECORD} ; swrl:argument2 {value}"
    return f"[ a swrl:DatavaluedPropertyAtom ; swrl:propertyPredicate {link.iri} ; {arguments} ]"


@dataclass
class Body:
    """The atoms of one SWRL rule's body, as they are gathered."""

    classes: Classes
    atoms: list[str] = field(default_factory=list)
    variables: dict[ex.Expression, str] = field(default_factory=dict)

    def require(self, condition: ex.Expression, truth: bool, allow_classes: bool) -> None:
        for node, wanted in _conjuncts(condition, truth):
            if isinstance(node, ex.Compare):
                comparison = node.operator if wanted else _OPPOSITE[node.operator]
                self._built_in(comparison, self.number(node.left), self.number(node.right))
            elif isinstance(node, ex.Name | ex.In):
                link, values = self.classes.values(node, wanted)
                if isinstance(values, tuple):
                    self.atoms.append(_property_atom(link, literal(values[0])))
                else:
                    argument = self._value_of(ex.names_in(node)[0])
                    parts = f"swrl:dataRange {values} ; swrl:argument1 {argument}"
                    self.atoms.append(f"[ a swrl:DataRangeAtom ; {parts} ]")
            elif allow_classes:
                self.atoms.append(class_atom(self.classes.where(node, wanted)))
            elif node != ex.Truth(wanted):
                raise Inexpressible

    def head(self, assignment: Assignment) -> str:
        link, value = self.classes.property(ex.Name(assignment.feature)), assignment.value
        if isinstance(value, ex.Truth | ex.Text):
            return _property_atom(link, literal(value.value))
        if not link.feature.is_number:
            raise Inexpressible
        return _property_atom(link, self.number(value))

    def number(self, node: ex.Expression) -> str:
        """The literal or the variable that holds the number."""
        if node in self.variables:
            return self.variables[node]
        match node:
            case ex.Number(value):
                return literal(value)
            case ex.Arithmetic(name, _, _) | ex.Call(name) if name in _BUILT_INS:
                arguments = [self.number(each) for each in ex.children(node)]
                self.variables[node] = f"var:result-{len(self.variables) + 1}"
                self._built_in(name, self.variables[node], *arguments)
                return self.variables[node]
        self.classes.property(node, Kind.NUMBER)
        return self._value_of(node)

    def _value_of(self, name: ex.Expression) -> str:
        if name not in self.variables:
            link = self.classes.property(name)
            self.variables[name] = f"var{link.iri}"
            self.atoms.append(_property_atom(link, self.variables[name]))
        return self.variables[name]

    def _built_in(self, name: str, *arguments: str) -> None:
        parts = f"swrl:builtin swrlb:{_BUILT_INS[name]} ; swrl:arguments ( {' '.join(arguments)} )"
        self.atoms.append(f"[ a swrl:BuiltinAtom ; {parts} ]")


def _conjuncts(node: ex.Expression, truth: bool) -> Iterator[tuple[ex.Expression, bool]]:
    match node:
        case ex.Not(operand):
            yield from _conjuncts(operand, not truth)
        case ex.And(operands) | ex.Or(operands) if isinstance(node, ex.And) == truth:
            for each in operands:
                yield from _conjuncts(each, truth)
        case ex.Implies(left, right) if not truth:
            yield from (*_conjuncts(left, True), *_conjuncts(right, False))
        case _:
            yield node, truth
