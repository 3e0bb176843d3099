"""How properties lie within each other, and which individual a category stands for."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import permutations

from rdflib import RDF, URIRef
from rdflib.term import Node

from ifonly.ir.features import Kind
from ifonly.readers.literals import category_key
from ifonly.readers.ontologies.cells import Cell, folded, individual_names
from ifonly.readers.ontologies.graph import Unsupported, reachable
from ifonly.readers.ontologies.signature import Signature
from ifonly.readers.ontologies.terms import Axiom, Part, Term, is_a, parts_of
from ifonly.readers.ontologies.value_sets import ValueSet, listing, union


def inverse(link: Part) -> Part:
    return (
        link.parts[0]
        if isinstance(link, Term) and link.kind == "inverse"
        else Term("inverse", (link,))
    )


class Hierarchy:
    def __init__(self, axioms: Sequence[Axiom]) -> None:
        self.parents: dict[Part, list[Part]] = defaultdict(list)
        self.children: dict[Part, list[Part]] = defaultdict(list)
        self._families: dict[Part, Part] = {}
        self.disjoint: dict[Part, list[Part]] = defaultdict(list)
        for axiom in axioms:
            if axiom.term.kind == "DisjointProperties":
                for one, other in permutations(axiom.term.parts, 2):
                    self.disjoint[one].append(other)
            for lower, upper in inclusions(axiom.term):
                for a, b in ((lower, upper), (inverse(lower), inverse(upper))):
                    self.parents[a].append(b)
                    self.children[b].append(a)

    def above(self, link: Part) -> list[Part]:
        return reachable([link], lambda each: self.parents.get(each, ()))

    def family(self, link: Part) -> Part:
        """One name for all the properties that inclusions connect."""
        if link not in self._families:
            kin = reachable([link], lambda p: [*self.parents.get(p, ()), *self.children.get(p, ())])
            self._families |= dict.fromkeys(kin, link)
        return self._families[link]


def inclusions(axiom: Term) -> list[tuple[Part, Part]]:
    """Each property that the axiom puts within another."""
    match axiom.kind, axiom.parts:
        case "SubPropertyOf", (lower, upper):
            return [(lower, upper)]
        case "EquivalentProperty", (first, second):
            return [(first, second), (second, first)]
        case "InverseOf", (first, second):
            return [(inverse(first), second), (inverse(second), first)]
        case "Symmetric", (link,):
            return [(inverse(link), link)]
    return []


class Denotations:
    """The individual behind each value of a column.

    A value that names a class stands for some member of it. One stand-in serves for all the values
    that the ontology does not know, since a record has only one of them at a time.
    """

    def __init__(self, signature: Signature) -> None:
        self.signature, self.ontology = signature, signature.ontology
        self.stand_ins: dict[Hashable, tuple[Cell, ValueSet]] = {}
        self._cases: dict[Cell, dict[Hashable, ValueSet]] = {}

    @cached_property
    def _by_name(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = defaultdict(list)
        for term in sorted(self.signature.individuals | self.signature.classes, key=str):
            for name in dict.fromkeys(map(folded, individual_names(self.ontology, term))):
                found[name].append(term)
        return found

    def cases(self, link: Part, cell: Cell) -> dict[Hashable, ValueSet]:
        if cell not in self._cases:
            if cell.kind is Kind.NUMBER or cell.buckets:
                reason = f"`{cell.name}` is a number, but is restricted by a class"
                raise Unsupported(reason, "use a datatype, as in `age some integer[>= 18]`")
            found: dict[Hashable, ValueSet] = {}
            for term, values in self._named(link, cell).items():
                is_class = term not in self.signature.individuals
                found[Term("member", (term, cell.name)) if is_class else term] = values
            if not (rest := cell.present & ~union(found.values())).is_empty:
                found[Term("other", (cell.name,))] = rest
            self.stand_ins |= {w: (cell, each) for w, each in found.items() if isinstance(w, Term)}
            self._cases[cell] = found
        return self._cases[cell]

    def _named(self, link: Part, cell: Cell) -> dict[Node, ValueSet]:
        by_value: dict[Hashable, list[Node]] = defaultdict(list)
        terms: Sequence[Node] = sorted(self.signature.individuals, key=str)
        if cell.values is not None and cell.kind is not Kind.BOOLEAN:
            keys = (folded(category_key(value)) for value in cell.values)
            terms = list(dict.fromkeys(term for key in keys for term in self._by_name.get(key, ())))
        for term in terms:
            if (value := cell.find(term)) is not None:
                by_value[value].append(term)
        return {self._likeliest(link, found): listing([value]) for value, found in by_value.items()}

    def _likeliest(self, link: Part, terms: list[Node]) -> Node:
        """Several enumerations may each have their own `Other`."""
        terms = [each for each in terms if each in self.signature.individuals] or terms
        if len(terms) == 1 or set(terms) <= set(self.ontology.aliases(terms[0])):
            return terms[0]
        fillers = list(self.signature.fillers.get(link, ()))
        for name in [each for each in fillers if isinstance(each, URIRef)]:
            fillers += [p for p in self.signature.stated("EquivalentTo", name) if is_a(p, "oneOf")]
            fillers += self.ontology.subjects(RDF.type, name)
        used = {part for filler in fillers for part in parts_of(filler)}
        terms = [each for each in terms if each in used] or terms
        if len(terms) > 1:
            reason = f"one value could be either <{terms[0]}> or <{terms[1]}>"
            raise Unsupported(reason, "rename one of them, or say that they are the same")
        return terms[0]
