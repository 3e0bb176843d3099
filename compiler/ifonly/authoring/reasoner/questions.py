"""Records put to HermiT as classes, so that one run answers for them all.

A record is the class of the subject's members that have exactly its values. It is admissible if
that class is not empty, and entailed to be in each class that includes it.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from rdflib import OWL, RDF, RDFS, XSD, BNode, Graph, Literal, URIRef
from rdflib.term import Node

from ifonly.authoring.reasoner.owl_graph import COUNTS, OwlGraph, literal_of
from ifonly.authoring.reasoner.swrl import RECORD, Atom, GroundableRule
from ifonly.ir.numbers import exact
from ifonly.readers.ontologies.cells import Cell
from ifonly.readers.ontologies.graph import SWRL, Ontology, Triple, Unsupported, reachable
from ifonly.readers.ontologies.literals import literal_value
from ifonly.readers.ontologies.record import Record
from ifonly.readers.ontologies.signature import Signature

_MOST_DERIVED_VALUES = 20
_ZERO = Literal("0", datatype=XSD.nonNegativeInteger)


def record_class(number: int) -> URIRef:
    return URIRef(f"urn:ifonly:record:{number}")


def literals_used_with(ontology: Ontology, link: Node) -> list[Literal]:
    """Those in the property's restrictions and ranges, and in the rules that read it."""

    def inside(node: Node) -> list[Node]:
        about = ontology.about(node)
        if isinstance(node, BNode):
            aside = (*COUNTS, RDFS.subClassOf, RDFS.label, RDFS.comment, OWL.equivalentClass)
            return [o for p, found in about.items() if p not in aside for o in found]
        is_datatype = RDFS.Datatype in about.get(RDF.type, ())
        return about.get(OWL.equivalentClass, []) if is_datatype else []

    atoms = ontology.subjects(SWRL.propertyPredicate, link)
    variables = [each for atom in atoms for each in ontology.objects(atom, SWRL.argument2)]
    starts = [*ontology.subjects(OWL.onProperty, link), *ontology.objects(link, RDFS.range), *atoms]
    for variable in (each for each in variables if isinstance(each, URIRef)):
        starts += ontology.subjects(SWRL.argument1, variable) + ontology.subjects(
            RDF.first, variable
        )
    return [each for each in reachable(starts, inside) if isinstance(each, Literal)]


class Questions:
    def __init__(
        self,
        signature: Signature,
        record: Record,
        rules: Sequence[GroundableRule],
        left_out: Collection[Triple],
    ) -> None:
        self.signature, self.ontology = signature, signature.ontology
        self.record, self.rules = record, rules
        self.owl = OwlGraph(signature, left_out)
        # Typed, because to Python 1 is True.
        self.denote = lru_cache(None, typed=True)(self._denote)
        self.exactly = lru_cache(None, typed=True)(self._exactly)
        self.probes = 0

    def graph(self, records: Sequence[Mapping[Node, Any]]) -> Graph:
        """Each record gives a value to every bound property, and a truth to every bound class."""
        owl = self.owl
        for number, cells in enumerate(records):
            owl.add(record_class(number), RDF.type, OWL.Class)
            for named in self._describe(cells):
                owl.add(record_class(number), RDFS.subClassOf, named)
        for link, cell in self.record.cells.items():
            if self.signature.is_object_property(link):
                members = dict.fromkeys(self.denote(link, each) for each in cell.values or ())
                members |= {
                    self.denote(link, r[link]): None for r in records if r[link] is not None
                }
                if len(members) > 1:
                    owl.blank(OWL.AllDifferent, {OWL.distinctMembers: owl.listed(members)})
        return owl.graph

    def _describe(self, cells: Mapping[Node, Any]) -> Iterator[Node]:
        owl = self.owl
        values: dict[Node, list] = {}
        yield self.record.subject
        for named in self.record.members:
            yield named if cells[named] else owl.negated(named)
        for link, cell in self.record.cells.items():
            if cells[link] is None:
                values[link] = []
                yield owl.restriction(link, OWL.maxCardinality, _ZERO)
            elif not cell.buckets:  # a number known by its bucket is told by the bucket's class
                values[link] = [value := self.denote(link, cells[link])]
                yield from self.exactly(link, value)
        self._derive(values)
        for rule in self.rules:
            for body, head in rule.instances(values):
                side: list[Node] = []
                given = [self._holds(atom, body, values, side) for atom in body]
                unmet = owl.negated(owl.joined(OWL.intersectionOf, given))
                if head is None:
                    yield unmet
                for atom in head or ():
                    yield owl.joined(OWL.unionOf, [unmet, self._holds(atom, body, values, side)])
                yield from side

    def _denote(self, link: Node, value: Any) -> Any:
        """The value or individual that a cell stands for, in the ontology's own spelling."""
        cell = self.record.cells[link]
        own = value if isinstance(value, bool | str) else exact(value)
        if not self.signature.is_object_property(link):
            spellings = []
            for each in literals_used_with(self.ontology, link):
                with suppress(Unsupported):
                    spellings += [literal_value(each)] if cell.find(each) == own else []
            is_own = any(type(each) is type(own) and each == own for each in spellings)
            return own if is_own or not spellings or cell.values is None else spellings[0]
        for individual in sorted(self.signature.individuals, key=str):
            if cell.find(individual) == value:
                return individual
        made = URIRef(f"urn:ifonly:value:{quote(repr(value))}")
        self.owl.add(made, RDF.type, OWL.NamedIndividual)
        for named in self.signature.classes:
            if cell.find(named) == value:
                self.owl.add(made, RDF.type, named)
        return made

    def _derive(self, values: dict[Node, list]) -> None:
        """Adds the values that rules might give to properties with no column."""
        for _ in self.rules:
            heads = (head or () for rule in self.rules for _, head in rule.instances(values))
            found = [atom for head in heads for atom in head if atom.kind == SWRL.propertyPredicate]
            count = sum(map(len, values.values()))
            for atom in (each for each in found if each.predicate not in self.record.cells):
                known = values.setdefault(atom.predicate, [])
                if atom.arguments[1] not in known and len(known) < _MOST_DERIVED_VALUES:
                    known.append(atom.arguments[1])
            if count == sum(map(len, values.values())):
                return

    def _holds(self, atom: Atom, body: list[Atom], values: Mapping, side: list[Node]) -> Node:
        """The class of the records for which the atom holds. `side` takes what that relies on."""
        owl, first = self.owl, atom.arguments[0]
        if atom.kind == SWRL.propertyPredicate and first is RECORD:
            value = atom.arguments[1]
            if atom not in body:
                value = _rounded(
                    value, self.record.cells.get(atom.predicate), values.get(atom.predicate)
                )
            return self._has(atom.predicate, value)
        if first is RECORD:
            return atom.predicate
        # Anything else is said of a value, which a new property lends to the record.
        self.probes += 1
        probe, wanted = (
            URIRef(f"urn:ifonly:probe:{self.probes}"),
            owl.copy(owl.by_value(atom.predicate)),
        )
        is_individual = isinstance(first, URIRef)
        owl.add(probe, RDF.type, OWL.ObjectProperty if is_individual else OWL.DatatypeProperty)
        side += self._exactly(probe, first)
        if atom.kind == SWRL.propertyPredicate:
            wanted = self._has(atom.predicate, atom.arguments[1])
        return owl.restriction(probe, OWL.someValuesFrom, wanted)

    def _exactly(self, link: Node, value: Any) -> list[Node]:
        kind = OWL.Class if isinstance(value, URIRef) else RDFS.Datatype
        only = self.owl.joined(OWL.oneOf, [_node(value)], kind)
        return [self._has(link, value), self.owl.restriction(link, OWL.allValuesFrom, only)]

    def _has(self, link: Node, value: Any) -> Node:
        return self.owl.restriction(link, OWL.hasValue, _node(value))


def _node(value: Any) -> Node:
    return value if isinstance(value, URIRef) else literal_of(value)


def _rounded(value: Any, cell: Cell | None, held: list | None) -> Any:
    """A rule that computes a column is met by the step nearest to its result."""
    step = cell.feature.step if cell and cell.feature and cell.feature.is_number else None
    if not (step and held and isinstance(value, Fraction)):
        return value
    nearest = math.floor(value / step + Fraction(1, 2)) * step
    return held[0] if abs(held[0] - value) < step / 2 else nearest
