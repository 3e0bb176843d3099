"""Which names are classes, properties, datatypes and individuals, and what is said of each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypeGuard

from rdflib import OWL, RDF, RDFS, Literal, URIRef
from rdflib.term import Node

from ifonly.readers.ontologies.cells import Cell
from ifonly.readers.ontologies.graph import SWRL, Ontology, Unsupported, is_built_in
from ifonly.readers.ontologies.literals import is_datatype
from ifonly.readers.ontologies.terms import DEEPEST_NESTING, Axiom, Part, Term, is_a, parts_of
from ifonly.readers.ontologies.value_sets import NO_VALUES, ValueSet, union

RESTRICTIONS = ("some", "only", "value", "min", "max", "exactly", "Self")
CLASS_AXIOMS = ("SubClassOf", "EquivalentTo", "DisjointClasses", "DisjointUnionOf")
EVERYTHING = frozenset({OWL.Thing, RDFS.Resource, RDFS.Literal})
_OF_LINKS = ("InverseOf", "SubPropertyChain", "Symmetric", "Transitive")
_NOT_OF_PROPERTIES = ("SameAs", "DifferentIndividuals", "malformed")


class Signature:
    """Declarations are optional, as hand-written files often lack them."""

    def __init__(self, ontology: Ontology, axioms: Sequence[Axiom]) -> None:
        self.ontology = ontology
        self.object_properties = self._declared(OWL.ObjectProperty)
        self.properties = self.object_properties | self._declared(
            OWL.DatatypeProperty, RDF.Property
        )
        self.classes = self._declared(OWL.Class, RDFS.Class)
        self.individuals = self._declared(OWL.NamedIndividual)
        self.datatypes = self._declared(RDFS.Datatype)
        self.definitions: dict[Node, Part] = {}  # of datatypes
        self.fillers: dict[Part, list[Part]] = defaultdict(list)  # all that a property is used with
        self._about: dict[tuple[str, Any], list[Axiom]] = defaultdict(list)
        self._sets: dict[tuple[Cell, Node], ValueSet] = {}
        self._depth = 0
        for atom in ontology.subjects(RDF.type, SWRL.IndividualPropertyAtom):
            self.object_properties |= dict.fromkeys(ontology.objects(atom, SWRL.propertyPredicate))
        # How a malformed restriction or atom is reported depends on whether it names a column.
        uses = ontology.pairs(OWL.onProperty) + ontology.pairs(SWRL.propertyPredicate)
        self.properties |= dict.fromkeys(link for _, link in uses if _is_own(link))
        for axiom in axioms:
            self._note_datatype(axiom.term)
        for axiom in axioms:
            self._about[axiom.term.kind, next(iter(axiom.term.parts), None)].append(axiom)
            self._note_axiom(axiom.term)

    def _declared(self, *kinds: Node) -> dict[Node, None]:
        found = (node for kind in kinds for node in self.ontology.subjects(RDF.type, kind))
        return dict.fromkeys(node for node in found if _is_own(node))

    def about(self, kind: str, subject: Any) -> list[Axiom]:
        """The axioms of one kind whose first part is the subject."""
        return self._about.get((kind, subject), [])

    def stated(self, kind: str, subject: Any) -> list[Part]:
        return [axiom.term.parts[-1] for axiom in self.about(kind, subject)]

    def _note_datatype(self, term: Term) -> None:
        if term.kind != "EquivalentTo" or not isinstance(term.parts[0], URIRef):
            return
        for name, other in (term.parts, term.parts[::-1]):
            is_data = name in self.datatypes or self._is_data_range(other)
            if is_data and _is_own(name) and name not in self.definitions:
                self.datatypes[name] = None
                self.definitions[name] = other
                return

    def _is_data_range(self, part: Part) -> bool:
        if is_a(part, "and", "or", "not", "oneOf"):
            return any(map(self._is_data_range, part.parts))
        return is_a(part, "facets") or isinstance(part, Literal) or self.is_datatype(part)

    def is_datatype(self, part: Part) -> bool:
        return isinstance(part, URIRef) and (part in self.datatypes or is_datatype(part))

    def _note_axiom(self, term: Term) -> None:
        match term.kind, term.parts:
            case kind, parts if kind in CLASS_AXIOMS:
                self._note_classes(parts)
            case "Domain" | "Range", (link, filler):
                self._note_use(link, filler if term.kind == "Range" else OWL.Thing)
                self._note_classes([filler])
            case "Type", (individual, kind_of):
                self._note_individuals([individual])
                self._note_classes([kind_of])
            case "Fact", (individual, _, value):
                self._note_individuals([individual, value])
            case "Rule", (body, head):
                for atom in (*body.parts, *head.parts):
                    self._note_atom(atom)
            case "HasKey", _:
                pass
            case kind, links if kind not in _NOT_OF_PROPERTIES:
                for link in links:
                    self._note_use(link, OWL.Thing)
                if kind in _OF_LINKS:
                    self.object_properties |= dict.fromkeys(links)

    def _note_atom(self, atom: Term) -> None:
        match atom.kind, atom.parts:
            case "ClassAtom", (kind_of, _):
                self._note_classes([kind_of])
            case "PropertyAtom", (link, _, value):
                self._note_use(link, OWL.Thing if is_a(value, "variable") else one_of(value))
                self._note_individuals([value])
            case "sameAs" | "differentFrom", arguments:
                self._note_individuals(arguments)

    def _note_classes(self, parts: Iterable[Part]) -> None:
        for part in parts:
            if not isinstance(part, Term):
                if part not in self.classes and _is_own(part) and part not in self.datatypes:
                    self.classes[part] = None
            elif part.kind in ("and", "or", "not"):
                self._note_classes(part.parts)
            elif part.kind == "oneOf":
                self._note_individuals(part.parts)
            elif part.kind in RESTRICTIONS:
                self._note_use(part.parts[0], filler_of(part))
                self._note_classes([filler_of(part)])

    def _note_individuals(self, nodes: Iterable[Part]) -> None:
        self.individuals.update((node, None) for node in nodes if _is_own(node))

    def _note_use(self, link: Part, filler: Part) -> None:
        self.fillers[link].append(filler)
        for name in parts_of(link):
            if name not in self.properties and _is_own(name):
                self.properties[name] = None

    def is_object_property(self, link: Part) -> bool:
        if link in self.object_properties or isinstance(link, Term):
            return True
        if Term("inverse", (link,)) in self.fillers:
            return True
        inner = (part for filler in self.fillers.get(link, ()) for part in parts_of(filler))
        return any(part in self.classes or part in self.individuals for part in inner)

    def is_plain(self, filler: Part) -> bool:
        """Whether a value's own spelling settles that it is in the filler."""
        if isinstance(filler, Term):
            if filler.kind in ("and", "or", "not"):
                return all(map(self.is_plain, filler.parts))
            return filler.kind in ("oneOf", "facets")
        return filler in EVERYTHING or filler == OWL.Nothing or self.is_datatype(filler)

    def values(self, cell: Cell, filler: Part) -> ValueSet:
        """The cell's values that lie in a plain filler."""
        if not isinstance(filler, Term):
            if (cell, filler) not in self._sets:
                self._sets[cell, filler] = self._named_values(cell, filler)
            return self._sets[cell, filler]
        found = cell.present
        match filler.kind, filler.parts:
            case "oneOf", members:
                return cell.among(members)
            case "or", parts:
                return union(self.values(cell, part) for part in parts)
            case "not", (inner,):
                return found & ~self.values(cell, inner)
            case "and", parts:
                for part in parts:
                    found &= self.values(cell, part)
            case "facets", (datatype, *facets):
                for facet in facets:
                    found &= cell.facet(*facet.parts)
                found &= self.values(cell, datatype)
            case "malformed", (reason, help, *_):
                raise Unsupported(reason, help)
            case _:
                raise Unsupported("a class expression stands where a datatype is needed")
        return found

    def _named_values(self, cell: Cell, name: Node) -> ValueSet:
        if name in EVERYTHING or name == OWL.Nothing:
            return cell.present if name in EVERYTHING else NO_VALUES
        if is_datatype(name):
            return cell.datatype(name)
        label = self.ontology.label(name)
        if name not in self.definitions:
            fix = "define it, as in `integer[>= 18]`, or use a built-in datatype"
            raise Unsupported(f"the datatype `{label}` has no definition", fix)
        if self._depth > DEEPEST_NESTING:
            raise Unsupported(f"the datatype `{label}` is defined in terms of itself")
        self._depth += 1
        try:
            return self.values(cell, self.definitions[name])
        finally:
            self._depth -= 1


def one_of(value: Part) -> Term:
    return Term("oneOf", (value,))


def filler_of(restriction: Term) -> Part:
    if restriction.kind == "Self":
        return OWL.Thing
    return one_of(restriction.parts[1]) if restriction.kind == "value" else restriction.parts[1]


def _is_own(node: Any) -> TypeGuard[URIRef]:
    return isinstance(node, URIRef) and not is_built_in(node)
