"""The ontology as HermiT is to see it: only its logic, with numbers that compare by value."""

from collections.abc import Collection, Iterable
from fractions import Fraction
from hashlib import sha256

from rdflib import OWL, RDF, RDFS, XSD, BNode, Graph, Literal, URIRef
from rdflib.term import Node

from ifonly.ir.printing import value_text
from ifonly.readers.ontologies.graph import Triple, Unsupported, is_built_in
from ifonly.readers.ontologies.literals import NUMBER_TYPES, WHOLE_TYPES, Value, literal_value
from ifonly.readers.ontologies.signature import Signature

COUNTS = frozenset(
    OWL[name]
    for kind in ("min", "max", "")
    for sort in ("Cardinality", "QualifiedCardinality")
    for name in [kind + sort if kind else sort[0].lower() + sort[1:]]
)
_LOGICAL = COUNTS | {
    *(RDF.type, RDF.first, RDF.rest, RDFS.subClassOf, RDFS.subPropertyOf, RDFS.domain, RDFS.range),
    *(OWL.equivalentClass, OWL.disjointWith, OWL.disjointUnionOf, OWL.members, OWL.hasKey),
    *(OWL.intersectionOf, OWL.unionOf, OWL.complementOf, OWL.oneOf, OWL.datatypeComplementOf),
    *(OWL.onProperty, OWL.someValuesFrom, OWL.allValuesFrom, OWL.hasValue, OWL.hasSelf),
    *(OWL.onClass, OWL.onDataRange, OWL.onDatatype, OWL.withRestrictions, OWL.distinctMembers),
    *(OWL.equivalentProperty, OWL.propertyDisjointWith, OWL.inverseOf, OWL.propertyChainAxiom),
    *(OWL.sameAs, OWL.differentFrom, OWL.sourceIndividual, OWL.assertionProperty),
    *(OWL.targetValue, OWL.targetIndividual),
}
_NOT_LOGICAL_TYPES = (OWL.Ontology, OWL.Axiom, OWL.AnnotationProperty, OWL.Annotation)


def literal_of(value: Value) -> Literal:
    if not isinstance(value, Fraction):
        return Literal(value, datatype=XSD.string if isinstance(value, str) else XSD.boolean)
    text = value_text(value)
    if "/" in text:
        return Literal(f"{value.numerator}/{value.denominator}", datatype=OWL.rational)
    return Literal(text, datatype=XSD.decimal, normalize=False)


class OwlGraph:
    """Every name is replaced by a neutral one, so the reasoner has no address to follow."""

    def __init__(self, signature: Signature, left_out: Collection[Triple]) -> None:
        self.graph, self.ontology = Graph(), signature.ontology
        self._blanks = 0
        for triple in self.ontology:
            subject, predicate, value = triple
            is_facet = str(predicate).startswith(str(XSD))
            is_fact = predicate in signature.properties and isinstance(subject, URIRef)
            if triple in left_out or not (predicate in _LOGICAL or is_facet or is_fact):
                continue
            if predicate == RDF.type and _is_aside(value):
                continue
            if predicate == OWL.onDatatype and value in NUMBER_TYPES:
                self.add(subject, predicate, OWL.real)
            elif predicate == OWL.withRestrictions:
                bounds = self._bounds(self.ontology.value(subject, OWL.onDatatype))
                self.add(subject, predicate, self.listed(bounds, value))
            elif predicate in COUNTS or predicate == OWL.hasSelf or _is_length(predicate):
                self.add(subject, predicate, _count(value) if predicate != OWL.hasSelf else value)
            else:
                self.add(
                    subject,
                    predicate,
                    value if predicate == OWL.onDatatype else self.by_value(value),
                )
        for link in signature.properties:
            is_object = signature.is_object_property(link)
            self.add(link, RDF.type, OWL.ObjectProperty if is_object else OWL.DatatypeProperty)
        for names, kind in (
            (signature.classes, OWL.Class),
            (signature.datatypes, RDFS.Datatype),
            (signature.individuals, OWL.NamedIndividual),
        ):
            for name in names:
                self.add(name, RDF.type, kind)

    def add(self, *triple: Node) -> None:
        subject, predicate, value = map(neutral, triple)
        self.graph.add((subject, predicate, value))

    def by_value(self, node: Node) -> Node:
        """A literal or a built-in datatype as ifonly reads it. Any other node is itself."""
        if isinstance(node, Literal):
            try:
                return literal_of(literal_value(node))
            except Unsupported:
                return literal_of(str(node))
        if node in NUMBER_TYPES:
            if not (bounds := self._bounds(node)):
                return OWL.real
            facets = self.listed(bounds)
            return self.blank(
                RDFS.Datatype, {OWL.onDatatype: OWL.real, OWL.withRestrictions: facets}
            )
        is_text = str(node).startswith(str(XSD)) and node != XSD.boolean
        return XSD.string if is_text or node in (RDF.PlainLiteral, RDF.langString) else node

    def copy(self, node: Node) -> Node:
        """HermiT's parser uses up an unnamed data range, so each use needs its own."""
        if not isinstance(node, BNode):
            return node
        parts = sorted(self.graph.predicate_objects(node))
        made = self.blank(None, {})
        for predicate, value in parts:
            self.graph.add((made, predicate, self.copy(value)))
        return made

    def _bounds(self, datatype: Node | None) -> list[Node]:
        ends = WHOLE_TYPES.get(datatype, (None, None)) if datatype else (None, None)
        return [
            self.blank(None, {facet: literal_of(Fraction(end))})
            for facet, end in zip((XSD.minInclusive, XSD.maxInclusive), ends, strict=True)
            if end is not None
        ]

    def blank(self, kind: Node | None, parts: dict[URIRef, Node]) -> Node:
        self._blanks += 1
        node = BNode(f"made{self._blanks}")
        for predicate, value in (({RDF.type: kind} if kind else {}) | parts).items():
            self.add(node, predicate, value)
        return node

    def listed(self, members: Iterable[Node], rest: Node = RDF.nil) -> Node:
        for member in reversed(list(members)):
            rest = self.blank(None, {RDF.first: member, RDF.rest: rest})
        return rest

    def joined(self, connective: URIRef, members: list[Node], kind: Node = OWL.Class) -> Node:
        if not members:
            return OWL.Thing if connective == OWL.intersectionOf else OWL.Nothing
        if len(members) == 1 and connective != OWL.oneOf:
            return members[0]
        return self.blank(kind, {connective: self.listed(members)})

    def restriction(self, link: Node, condition: URIRef, value: Node) -> Node:
        return self.blank(OWL.Restriction, {OWL.onProperty: link, condition: value})

    def negated(self, named: Node) -> Node:
        return self.blank(OWL.Class, {OWL.complementOf: named})


def neutral(node: Node) -> Node:
    if isinstance(node, URIRef) and not is_built_in(node):
        return URIRef("urn:term:t" + sha256(node.encode(errors="replace")).hexdigest()[:24])
    return node


def _is_aside(kind: Node) -> bool:
    """Whether the type is one of annotations, rules or shapes."""
    is_owl = str(kind).startswith((str(OWL), str(RDFS)))
    return kind in _NOT_LOGICAL_TYPES or (is_built_in(kind) and not is_owl)


def _is_length(predicate: Node) -> bool:
    return predicate in (XSD.length, XSD.minLength, XSD.maxLength)


def _count(value: Node) -> Node:
    text = str(value).strip()
    return Literal(text, datatype=XSD.nonNegativeInteger) if text.isdecimal() else value
