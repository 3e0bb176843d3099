"""OWL 2's mapping to RDF, so that every syntax is compiled from the same triples."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from rdflib import OWL, RDF, RDFS, XSD, BNode, Literal, URIRef
from rdflib.term import Node

from ifonly.ir.diagnostics import nearest
from ifonly.readers.ontologies.graph import SWRL
from ifonly.readers.ontologies.syntaxes.faults import Malformed, Triples
from ifonly.readers.ontologies.terms import Term, is_a


def _for_both(table: dict[str, Any]) -> dict[str, Any]:
    """Spells out the object and the data form of each construct."""
    return {name.format(sort): row for name, row in table.items() for sort in ("Object", "Data")}


_DECLARED = {
    "Class": OWL.Class,
    "Datatype": RDFS.Datatype,
    "ObjectProperty": OWL.ObjectProperty,
    "DataProperty": OWL.DatatypeProperty,
    "AnnotationProperty": OWL.AnnotationProperty,
    "NamedIndividual": OWL.NamedIndividual,
}
_TRAITS = {"FunctionalDataProperty": OWL.FunctionalProperty} | {
    f"{trait}ObjectProperty": OWL[f"{trait}Property"]
    for trait in (
        *("Functional", "InverseFunctional", "Reflexive", "Irreflexive"),
        *("Symmetric", "Asymmetric", "Transitive"),
    )
}
_BINARY = _for_both(
    {
        "SubClassOf": RDFS.subClassOf,
        "Sub{}PropertyOf": RDFS.subPropertyOf,
        "SubAnnotationPropertyOf": RDFS.subPropertyOf,
        "{}PropertyDomain": RDFS.domain,
        "AnnotationPropertyDomain": RDFS.domain,
        "{}PropertyRange": RDFS.range,
        "AnnotationPropertyRange": RDFS.range,
        "InverseObjectProperties": OWL.inverseOf,
        "DatatypeDefinition": OWL.equivalentClass,
    }
)
_CHAINED = _for_both(
    {
        "EquivalentClasses": OWL.equivalentClass,
        "Equivalent{}Properties": OWL.equivalentProperty,
        "SameIndividual": OWL.sameAs,
    }
)
# The predicate for two members, and the type of a node that lists more.
_DISTINCT = _for_both(
    {
        "DisjointClasses": (OWL.disjointWith, OWL.AllDisjointClasses),
        "Disjoint{}Properties": (OWL.propertyDisjointWith, OWL.AllDisjointProperties),
        "DifferentIndividuals": (OWL.differentFrom, OWL.AllDifferent),
    }
)
_LISTS = _for_both(
    {"{}IntersectionOf": OWL.intersectionOf, "{}UnionOf": OWL.unionOf, "{}OneOf": OWL.oneOf}
)
# A blank node's type, and the predicate of each part.
_RECORDS = _for_both(
    {
        "{}SomeValuesFrom": (OWL.Restriction, OWL.onProperty, OWL.someValuesFrom),
        "{}AllValuesFrom": (OWL.Restriction, OWL.onProperty, OWL.allValuesFrom),
        "{}HasValue": (OWL.Restriction, OWL.onProperty, OWL.hasValue),
        "ObjectComplementOf": (OWL.Class, OWL.complementOf),
        "DataComplementOf": (RDFS.Datatype, OWL.datatypeComplementOf),
        "ObjectInverseOf": (None, OWL.inverseOf),
        "ClassAtom": (SWRL.ClassAtom, SWRL.classPredicate, SWRL.argument1),
        "DataRangeAtom": (SWRL.DataRangeAtom, SWRL.dataRange, SWRL.argument1),
    }
) | {
    name: (SWRL[rdf_name], *predicate, SWRL.argument1, SWRL.argument2)
    for name, rdf_name, *predicate in (
        ("DataPropertyAtom", "DatavaluedPropertyAtom", SWRL.propertyPredicate),
        ("ObjectPropertyAtom", "IndividualPropertyAtom", SWRL.propertyPredicate),
        ("SameIndividualAtom", "SameIndividualAtom"),
        ("DifferentIndividualsAtom", "DifferentIndividualsAtom"),
    )
}
_COUNTS = _for_both(
    {
        "{}MinCardinality": (OWL.minCardinality, OWL.minQualifiedCardinality),
        "{}MaxCardinality": (OWL.maxCardinality, OWL.maxQualifiedCardinality),
        "{}ExactCardinality": (OWL.cardinality, OWL.qualifiedCardinality),
    }
)
_ASSERTIONS = ("ObjectPropertyAssertion", "DataPropertyAssertion", "AnnotationAssertion")
_KNOWN = (
    *(*_TRAITS, *_BINARY, *_CHAINED, *_DISTINCT, *_LISTS, *_RECORDS, *_COUNTS, *_ASSERTIONS),
    *("Import", "Declaration", "DisjointUnion", "HasKey", "ClassAssertion", "DLSafeRule"),
    *("NegativeObjectPropertyAssertion", "NegativeDataPropertyAssertion", "Annotation"),
    *("ObjectHasSelf", "DatatypeRestriction", "Variable", "BuiltInAtom", "Body", "Head"),
)


def to_triples(ontology: Term) -> Triples:
    return _Mapping(ontology).triples


def _misplaced(term: Term) -> Malformed:
    if term.kind in _KNOWN:
        return Malformed(f"`{term.kind}` has the wrong parts, or cannot stand here", term.line)
    guess = nearest(term.kind, _KNOWN)
    hint = f"; did you mean `{guess}`?" if guess else ""
    return Malformed(f"`{term.kind}` is not a construct of OWL{hint}", term.line)


class _Mapping:
    def __init__(self, ontology: Term) -> None:
        self.triples: Triples = {}
        self.line = ontology.line
        names = [part for part in ontology.parts[:2] if isinstance(part, URIRef)]
        self.header = names[0] if names else BNode()
        self.add(self.header, RDF.type, OWL.Ontology)
        for version in names[1:]:
            self.add(self.header, OWL.versionIRI, version)
        for axiom in ontology.parts[len(names) :]:
            if not isinstance(axiom, Term):
                raise Malformed(f"`{axiom}` stands outside any axiom", self.line)
            self.line = axiom.line
            if axiom.kind == "Annotation":
                self.annotate(self.header, [axiom])
            else:
                self.axiom(axiom)

    def add(self, subject: Node, predicate: Node, value: Node) -> None:
        self.triples.setdefault((subject, predicate, value), self.line)

    def blank(self, kind: Node | None, *pairs: tuple[Node, Any]) -> BNode:
        node = BNode()
        if kind is not None:
            self.add(node, RDF.type, kind)
        for predicate, part in pairs:
            self.add(node, predicate, self.node(part))
        return node

    def sequence(self, parts: Sequence[Any]) -> Node:
        rest: Node = RDF.nil
        for part in reversed(parts):
            rest = self.blank(None, (RDF.first, part), (RDF.rest, rest))
        return rest

    def state(self, subject: Any, predicate: Node, value: Any, notes: Sequence[Term]) -> None:
        subject, value = self.node(subject), self.node(value)
        if isinstance(subject, Literal):
            raise Malformed(f'the literal "{subject}" stands where a name is needed', self.line)
        self.add(subject, predicate, value)
        if notes:
            source, target = (OWL.annotatedSource, subject), (OWL.annotatedTarget, value)
            node = self.blank(OWL.Axiom, source, (OWL.annotatedProperty, predicate), target)
            self.annotate(node, notes)

    def annotate(self, node: Node, notes: Sequence[Term]) -> None:
        for note in notes:
            match _split(note):
                case inner, [URIRef() as predicate, value]:
                    self.state(node, predicate, value, inner)
                case _:
                    raise _misplaced(note)

    def axiom(self, axiom: Term) -> None:
        notes, parts = _split(axiom)
        match axiom.kind, parts:
            case "Import", [URIRef() as iri]:
                self.add(self.header, OWL.imports, iri)
            case "Declaration", [Term(kind, (URIRef() as iri,))] if kind in _DECLARED:
                self.state(iri, RDF.type, _DECLARED[kind], notes)
            case kind, [subject] if kind in _TRAITS:
                self.state(subject, RDF.type, _TRAITS[kind], notes)
            case "SubObjectPropertyOf", [Term("ObjectPropertyChain", links), whole]:
                self.state(whole, OWL.propertyChainAxiom, self.sequence(links), notes)
            case kind, [subject, value] if kind in _BINARY:
                if kind == "DatatypeDefinition":
                    self.state(subject, RDF.type, RDFS.Datatype, ())
                self.state(subject, _BINARY[kind], value, notes)
            case kind, [_, _, *_] if kind in _CHAINED:
                for first, second in pairwise(map(self.node, parts)):
                    self.state(first, _CHAINED[kind], second, notes)
            case kind, [first, second] if kind in _DISTINCT:
                self.state(first, _DISTINCT[kind][0], second, notes)
            case kind, [_, *_] if kind in _DISTINCT:
                members = (OWL.members, self.sequence(parts))
                self.annotate(self.blank(_DISTINCT[kind][1], members), notes)
            case "DisjointUnion", [whole, *members] if members:
                self.state(whole, OWL.disjointUnionOf, self.sequence(members), notes)
            case "HasKey", [owner, *groups]:
                keys = [key for g in groups for key in (g.parts if is_a(g, "List") else [g])]
                self.state(owner, OWL.hasKey, self.sequence(keys), notes)
            case "ClassAssertion", [kind_of, individual]:
                self.state(individual, RDF.type, kind_of, notes)
            case kind, [URIRef() as predicate, subject, value] if kind in _ASSERTIONS:
                self.state(subject, predicate, value, notes)
            case "ObjectPropertyAssertion", [Term("ObjectInverseOf", (URIRef() as link,)), a, b]:
                self.state(b, link, a, notes)
            case "NegativeObjectPropertyAssertion" | "NegativeDataPropertyAssertion", [link, a, b]:
                target = OWL.targetValue if isinstance(b, Literal) else OWL.targetIndividual
                pairs = (OWL.assertionProperty, link), (OWL.sourceIndividual, a), (target, b)
                self.annotate(self.blank(OWL.NegativePropertyAssertion, *pairs), notes)
            case "DLSafeRule", [Term("Body", body), Term("Head", head)]:
                pairs_of_rule = (SWRL.body, self.sequence(body)), (SWRL.head, self.sequence(head))
                self.annotate(self.blank(SWRL.Imp, *pairs_of_rule), notes)
            case _:
                raise _misplaced(axiom)

    def node(self, part: Any) -> Node:
        if isinstance(part, Node):
            return part
        if not isinstance(part, Term):
            raise Malformed(f'write the number {part} as "{part}"^^xsd:integer', self.line)
        is_data = part.kind.startswith("Data")
        match part.kind, part.parts:
            case kind, members if kind in _LISTS:
                sort = RDFS.Datatype if is_data else OWL.Class
                return self.blank(sort, (_LISTS[kind], self.sequence(members)))
            case kind, parts if kind in _RECORDS and len(parts) == len(_RECORDS[kind]) - 1:
                return self.blank(_RECORDS[kind][0], *zip(_RECORDS[kind][1:], parts, strict=True))
            case kind, (int(count), link, *fillers) if kind in _COUNTS and len(fillers) < 2:
                number = Literal(count, datatype=XSD.nonNegativeInteger)
                pairs = [(OWL.onProperty, link), (_COUNTS[kind][len(fillers)], number)]
                pairs += [(OWL.onDataRange if is_data else OWL.onClass, each) for each in fillers]
                return self.blank(OWL.Restriction, *pairs)
            case "ObjectHasSelf", (link,):
                itself = (OWL.hasSelf, Literal(True))
                return self.blank(OWL.Restriction, (OWL.onProperty, link), itself)
            case "DatatypeRestriction", (datatype, *rest) if len(rest) % 2 == 0:
                given = zip(map(self.node, rest[::2]), rest[1::2], strict=True)
                facets = (OWL.withRestrictions, self.sequence([self.blank(None, f) for f in given]))
                return self.blank(RDFS.Datatype, (OWL.onDatatype, datatype), facets)
            case "Variable", (URIRef() as variable,):
                self.add(variable, RDF.type, SWRL.Variable)
                return variable
            case "BuiltInAtom", (URIRef() as name, *arguments):
                listed = (SWRL.arguments, self.sequence(arguments))
                return self.blank(SWRL.BuiltinAtom, (SWRL.builtin, name), listed)
        raise _misplaced(part)


def _split(term: Term) -> tuple[list[Term], list[Any]]:
    """A construct's annotations, and its other parts."""
    notes = [part for part in term.parts if is_a(part, "Annotation")]
    return notes, [part for part in term.parts if not is_a(part, "Annotation")]
