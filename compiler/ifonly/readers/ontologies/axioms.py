"""The axioms and rules that the triples spell."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from rdflib import OWL, RDF, RDFS, BNode, Literal, URIRef
from rdflib.term import Node

from ifonly.readers.ontologies.graph import SWRL, Ontology, Triple, Unsupported, is_built_in
from ifonly.readers.ontologies.graph import local_name as name_of
from ifonly.readers.ontologies.manchester import Manchester
from ifonly.readers.ontologies.terms import DEEPEST_NESTING, Axiom, Part, Term, is_a

LARGEST_AXIOM = 50_000

_NEGATIVE = OWL.NegativePropertyAssertion
_BINARY: dict[Node, str] = {
    RDFS.subClassOf: "SubClassOf",
    OWL.equivalentClass: "EquivalentTo",
    OWL.disjointWith: "DisjointClasses",
    RDFS.domain: "Domain",
    RDFS.range: "Range",
    RDFS.subPropertyOf: "SubPropertyOf",
    OWL.equivalentProperty: "EquivalentProperty",
    OWL.propertyDisjointWith: "DisjointProperties",
    OWL.sameAs: "SameAs",
    OWL.differentFrom: "DifferentIndividuals",
}
_WITH_LIST: dict[Node, str] = {
    OWL.disjointUnionOf: "DisjointUnionOf",
    OWL.propertyChainAxiom: "SubPropertyChain",
    OWL.hasKey: "HasKey",
}
_GROUPS: dict[Node, str] = {
    OWL.AllDisjointClasses: "DisjointClasses",
    OWL.AllDisjointProperties: "DisjointProperties",
    OWL.AllDifferent: "DifferentIndividuals",
}
_UNORDERED = frozenset({*_GROUPS.values(), "EquivalentTo", "EquivalentProperty", "and", "or"})
_TRAITS: dict[Node, str] = {
    OWL[f"{trait}Property"]: trait
    for trait in (
        *("Functional", "InverseFunctional", "Reflexive", "Irreflexive"),
        *("Symmetric", "Asymmetric", "Transitive"),
    )
}
_CONNECTIVES: dict[Node, str] = {OWL.intersectionOf: "and", OWL.unionOf: "or", OWL.oneOf: "oneOf"}
_COMPLEMENTS = (OWL.complementOf, OWL.datatypeComplementOf)
_FILLED: dict[Node, str] = {
    OWL.someValuesFrom: "some",
    OWL.allValuesFrom: "only",
    OWL.hasValue: "value",
}
_COUNTED: dict[Node, str] = {
    OWL.minCardinality: "min",
    OWL.maxCardinality: "max",
    OWL.cardinality: "exactly",
    OWL.minQualifiedCardinality: "min",
    OWL.maxQualifiedCardinality: "max",
    OWL.qualifiedCardinality: "exactly",
}
_RESTRICTING = frozenset({*_FILLED, *_COUNTED, OWL.hasSelf})
_CONSTRUCTORS = frozenset({*_CONNECTIVES, *_COMPLEMENTS, OWL.onProperty, OWL.onDatatype})
_ATOMS: dict[Node, tuple[Any, ...]] = {
    SWRL.classPredicate: ("ClassAtom", SWRL.argument1),
    SWRL.dataRange: ("RangeAtom", SWRL.argument1),
    SWRL.propertyPredicate: ("PropertyAtom", SWRL.argument1, SWRL.argument2),
}
_IDENTITY_ATOMS: dict[Node, str] = {
    SWRL.SameIndividualAtom: "sameAs",
    SWRL.DifferentIndividualsAtom: "differentFrom",
}


def read_axioms(ontology: Ontology) -> list[Axiom]:
    """Every axiom, in an order that depends on neither the syntax nor the run."""
    reader = _Reader(ontology)
    axioms: dict[Term, Axiom] = {}
    for build, triple, notes in reader.candidates():
        reader.size = 0
        term = reader.guarded(build, triple[0])
        if is_a(term, *_UNORDERED):
            term = reader.ordered(term.kind, term.parts)
        subject, _, value = triple
        # A blank node may begin lines after the predicate that leads to it.
        origin = ontology.origin(subject) if notes else ontology.origin(*triple)
        if isinstance(value, BNode) and len(ontology.objects(subject, triple[1])) > 1:
            origin = ontology.origin(value) if ontology.about(value) else origin
        notes = notes or tuple(ontology.annotations(*triple))
        if term in axioms:
            axioms[term].notes += notes
            axioms[term].triples.append(triple)
        else:
            text = reader.shown.text(term)
            axioms[term] = Axiom(term, text, replace(origin, source=text), notes, [triple])
    found = sorted(axioms.values(), key=lambda axiom: (axiom.text, [*map(str, axiom.names)]))
    for number, axiom in enumerate(found):
        axiom.number = number
    return found


class _Reader:
    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.shown = Manchester(ontology.label)
        self.unfinished: list[Node] = []
        self.size = 0
        self.annotation_properties = set(ontology.subjects(RDF.type, OWL.AnnotationProperty))
        self.variables = set(ontology.subjects(RDF.type, SWRL.Variable))

    def candidates(self) -> Iterator[tuple[Callable[[], Term], Triple, tuple[Node, ...]]]:
        """How to build each axiom, its main triple, and its own node if it has one."""
        ontology = self.ontology
        for predicate in ontology.predicates:
            for subject, value in ontology.pairs(predicate) if self.may_state(predicate) else ():
                if subject in self.annotation_properties or (
                    is_built_in(subject) and predicate == RDF.type
                ):
                    continue
                triple = (subject, predicate, value)
                if predicate == RDF.type and (value in _GROUPS or value == _NEGATIVE):
                    yield partial(self.group, subject, value), triple, (subject,)
                elif predicate == SWRL.body:
                    yield partial(self.rule, subject), triple, (subject,)
                elif build := self.statement(*triple):
                    yield build, triple, ()
        for rule in ontology.subjects(RDF.type, SWRL.Imp):
            if SWRL.body not in ontology.about(rule):
                yield partial(self.rule, rule), (rule, RDF.type, SWRL.Imp), (rule,)

    def may_state(self, predicate: Node) -> bool:
        if is_built_in(predicate):
            known = (RDF.type, SWRL.body, OWL.inverseOf, *_BINARY, *_WITH_LIST, *_CONSTRUCTORS)
            return predicate in known
        kinds = self.ontology.objects(predicate, RDF.type)
        return bool(kinds) and predicate not in self.annotation_properties

    def statement(self, subject: Node, predicate: Node, value: Node) -> Callable[[], Term] | None:
        read = self.expression
        if predicate in _BINARY:
            if predicate in (OWL.sameAs, OWL.differentFrom):
                return lambda: Term(_BINARY[predicate], (subject, value))
            return lambda: Term(_BINARY[predicate], (read(subject), read(value)))
        if predicate in _WITH_LIST:
            return lambda: Term(_WITH_LIST[predicate], (read(subject), *self.members(value)))
        if predicate in _CONSTRUCTORS or predicate == OWL.inverseOf:
            # OWL 1 lets a named class be defined in place.
            if not isinstance(subject, URIRef):
                return None
            if predicate == OWL.inverseOf:
                return lambda: Term("InverseOf", (subject, read(value)))
            return lambda: Term("EquivalentTo", (subject, self.construct(subject)))
        if predicate != RDF.type:
            return lambda: Term("Fact", (subject, predicate, value))
        if value in _TRAITS:
            return lambda: Term(_TRAITS[value], (read(subject),))
        return None if is_built_in(value) else lambda: Term("Type", (subject, read(value)))

    def guarded(self, build: Callable[[], Any], node: Node) -> Any:
        """What is built, or a term that says why the node is malformed and what it mentions."""
        try:
            return build()
        except Unsupported as fault:
            found = [value for values in self.ontology.about(node).values() for value in values]
            names = [each for each in (node, *found) if isinstance(each, URIRef)]
            mentioned = sorted({each for each in names if not is_built_in(each)}, key=str)
            return Term("malformed", (fault.reason, fault.help, *mentioned))

    def ordered(self, kind: str, parts: tuple[Part, ...]) -> Term:
        def place(part: Part) -> tuple[bool, str]:
            return isinstance(part, Term), self.shown.text(part)

        return Term(kind, tuple(sorted(parts, key=place)))

    def members(self, head: Node) -> tuple[Part, ...]:
        return tuple(map(self.expression, self.ontology.items(head)))

    def only(self, node: Node, *predicates: Node) -> Node:
        found = [value for each in predicates for value in self.ontology.objects(node, each)]
        if len(found) != 1:
            amount = "more than one" if found else "no"
            raise Unsupported(f"it has {amount} `{name_of(predicates[0])}`", "give it exactly one")
        return found[0]

    def expression(self, node: Node) -> Part:
        if isinstance(node, URIRef):
            return node
        return self.guarded(partial(self.nested, node), node)

    def nested(self, node: Node) -> Term:
        self.size += 1
        if isinstance(node, Literal):
            raise Unsupported(f'the literal "{node}" stands for a class, datatype or property')
        if node in self.unfinished:
            raise Unsupported("an expression contains itself")
        if len(self.unfinished) >= DEEPEST_NESTING or self.size > LARGEST_AXIOM:
            limit = f"{DEEPEST_NESTING} levels or {LARGEST_AXIOM:,} parts"
            raise Unsupported(f"it has more than {limit}", "give names to the inner expressions")
        self.unfinished.append(node)
        try:
            return self.construct(node)
        finally:
            self.unfinished.pop()

    def construct(self, node: Node) -> Term:
        about = self.ontology.about(node)
        used = [each for each in about if each in _CONSTRUCTORS]
        if not used and OWL.inverseOf in about:
            return Term("inverse", (self.expression(self.only(node, OWL.inverseOf)),))
        if len(used) != 1:
            names = " and ".join(sorted(f"`{name_of(each)}`" for each in used))
            reason = f"one expression has both {names}" if used else "an expression is incomplete"
            raise Unsupported(reason, "a restriction needs `owl:onProperty` and one condition")
        value = self.only(node, used[0])
        if used[0] == OWL.oneOf:
            return Term("oneOf", tuple(self.ontology.items(value)))
        if used[0] in _CONNECTIVES:
            return self.ordered(_CONNECTIVES[used[0]], self.members(value))
        if used[0] in _COMPLEMENTS:
            return Term("not", (self.expression(value),))
        if used[0] == OWL.onProperty:
            return self.restriction(node, self.expression(value))
        facets = [
            Term("facet", (facet, bound))
            for member in self.ontology.items(self.only(node, OWL.withRestrictions))
            for facet, bounds in self.ontology.about(member).items()
            for bound in bounds
            if facet != RDF.type
        ]
        if not all(isinstance(facet.parts[1], Literal) for facet in facets):
            raise Unsupported("a facet's bound is not a literal")
        facets.sort(key=lambda facet: ("min" not in name_of(facet.parts[0]), str(facet.parts)))
        return Term("facets", (self.expression(value), *facets))

    def restriction(self, node: Node, link: Part) -> Term:
        used = sorted((each for each in self.ontology.about(node) if each in _RESTRICTING), key=str)
        if len(used) != 1:
            names = " and ".join(f"`{name_of(each)}`" for each in used)
            raise Unsupported(
                f"one restriction has both {names}" if used else "a restriction has no condition",
                "give each restriction one condition; a threshold is a facet, "
                "as in `score some float[>= 0.8]`",
            )
        value = self.only(node, used[0])
        if used[0] == OWL.hasSelf:
            return Term("Self", (link,))
        if used[0] == OWL.hasValue:
            return Term("value", (link, value))
        if used[0] in _FILLED:
            return Term(_FILLED[used[0]], (link, self.expression(value)))
        count = str(value).strip()
        if not (isinstance(value, Literal) and count.isdecimal() and len(count) < 10):
            raise Unsupported(f"the cardinality `{count}` is not a count")
        filler: Part = OWL.Thing
        if {OWL.onClass, OWL.onDataRange} & self.ontology.about(node).keys():
            filler = self.expression(self.only(node, OWL.onClass, OWL.onDataRange))
        return Term(_COUNTED[used[0]], (link, filler, int(count)))

    def group(self, node: Node, kind: Node) -> Term:
        if kind == _NEGATIVE:
            target = self.only(node, OWL.targetValue, OWL.targetIndividual)
            link = self.expression(self.only(node, OWL.assertionProperty))
            denial = Term("not", (Term("value", (link, target)),))
            return Term("Type", (self.only(node, OWL.sourceIndividual), denial))
        head = self.only(node, OWL.members, OWL.distinctMembers)
        if kind == OWL.AllDifferent:
            return Term(_GROUPS[kind], tuple(self.ontology.items(head)))
        return Term(_GROUPS[kind], self.members(head))

    def rule(self, node: Node) -> Term:
        def atoms(side: Node) -> Term:
            head = self.only(node, side) if side in self.ontology.about(node) else RDF.nil
            # Protégé 3 writes an empty side as a list node with no members.
            is_empty = isinstance(head, BNode) and RDF.first not in self.ontology.about(head)
            members = () if is_empty else self.ontology.items(head)
            return Term("atoms", tuple(self.guarded(partial(self.atom, m), m) for m in members))

        return Term("Rule", (atoms(SWRL.body), atoms(SWRL.head)))

    def atom(self, node: Node) -> Term:
        about = self.ontology.about(node)

        def arguments(*places: Node) -> list[Part]:
            return [self.argument(self.only(node, place)) for place in places]

        if SWRL.builtin in about:
            given = self.ontology.items(self.only(node, SWRL.arguments))
            return Term("BuiltIn", (self.only(node, SWRL.builtin), *map(self.argument, given)))
        for predicate, (kind, *places) in _ATOMS.items():
            if predicate in about:
                self.check_declared(self.only(node, SWRL.argument1))
                return Term(
                    kind, (self.expression(self.only(node, predicate)), *arguments(*places))
                )
        for sort in about.get(RDF.type, ()):
            if sort in _IDENTITY_ATOMS:
                return Term(_IDENTITY_ATOMS[sort], (*arguments(SWRL.argument1, SWRL.argument2),))
        raise Unsupported("an atom names no class, property, data range or built-in")

    def check_declared(self, subject: Node) -> None:
        """An undeclared variable would pass for an individual, and its rule for an idle one."""
        if isinstance(subject, URIRef) and not self.ontology.about(subject):
            reason = f"`{name_of(subject)}` is declared as neither a variable nor an individual"
            raise Unsupported(reason, "in Turtle, add `a swrl:Variable`")

    def argument(self, node: Node) -> Part:
        return Term("variable", (str(node),)) if node in self.variables else node
