"""The triples of all the ontology files, each with the place where it was written."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TypeVar
from urllib.parse import unquote

from rdflib import OWL, RDF, RDFS, SH, SKOS, XSD, BNode, Graph, Literal, Namespace, URIRef
from rdflib.term import Node

from ifonly.ir.origins import NOWHERE, Origin

IFONLY = Namespace("urn:ifonly:vocabulary#")
SWRL = Namespace("http://www.w3.org/2003/11/swrl#")
SWRLB = Namespace("http://www.w3.org/2003/11/swrlb#")
SWRLA = Namespace("http://swrl.stanford.edu/ontologies/3.3/swrla.owl#")
SQWRL = Namespace("http://sqwrl.stanford.edu/ontologies/built-ins/3.4/sqwrl.owl#")
BUILT_IN = tuple(map(str, (RDF, RDFS, OWL, XSD, SH, SWRL, SWRLB, SWRLA, SQWRL, IFONLY)))

_LABELS = (RDFS.label, SKOS.prefLabel)
# As in NCIT_C25150, C_10, Q215, Protégé's random names and WebProtégé's.
_SERIAL = re.compile(
    r"\d{5}|^[A-Z]+[_-]\d+$|^[A-Z]\d{3,}$|^OWL\w+_[0-9a-f]{8}_|^R(?=.*\d)[0-9A-Za-z]{20,22}$"
)

Triple = tuple[Node, Node, Node]
Item = TypeVar("Item")


class Unsupported(Exception):
    """A part of an ontology that is malformed, or that no condition on the record can express."""

    def __init__(self, reason: str, help: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.help = help


def local_name(iri: Node | str) -> str:
    return unquote(re.split(r"[#/:]", str(iri).rstrip("#/"))[-1])


def is_built_in(node: Node) -> bool:
    return isinstance(node, URIRef) and str(node).startswith(BUILT_IN)


def reachable(start: Iterable[Item], neighbours: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """The start and all that it leads to, nearest first."""
    found = list(seen := dict.fromkeys(start))
    for item in found:
        for neighbour in neighbours(item):
            if neighbour not in seen:
                seen[neighbour] = None
                found.append(neighbour)
    return found


def _in_stable_order(nodes: Collection[Node]) -> list[Node]:
    """Names and literals by their text, then blank nodes as they were read."""
    if len(nodes) < 2:
        return list(nodes)
    return sorted(nodes, key=lambda node: (1, "") if isinstance(node, BNode) else (0, str(node)))


class Ontology:
    def __init__(self) -> None:
        self.files: list[str] = []
        self._places: dict[Triple, tuple[str | None, int | None]] = {}
        self._by_subject: dict[Node, dict[Node, list[Node]]] = defaultdict(dict)
        self._by_predicate: dict[Node, dict[Node, list[Node]]] = defaultdict(dict)

    def add(self, triple: Triple, file: str | None = None, line: int | None = None) -> None:
        if triple not in self._places:
            subject, predicate, value = triple
            self._places[triple] = (file, line)
            self._by_subject[subject].setdefault(predicate, []).append(value)
            self._by_predicate[predicate].setdefault(value, []).append(subject)

    def __iter__(self) -> Iterator[Triple]:
        return iter(self._places)

    def __contains__(self, triple: Triple) -> bool:
        return triple in self._places

    @cached_property
    def graph(self) -> Graph:
        """The same triples for rdflib. Built on first use, which large ontologies are spared."""
        graph = Graph()
        graph.addN((*triple, graph) for triple in self)
        return graph

    @property
    def predicates(self) -> list[Node]:
        return _in_stable_order(self._by_predicate)

    def about(self, subject: Node) -> dict[Node, list[Node]]:
        return self._by_subject.get(subject, {})

    def objects(self, subject: Node, predicate: Node) -> list[Node]:
        return _in_stable_order(self.about(subject).get(predicate, ()))

    def subjects(self, predicate: Node, value: Node) -> list[Node]:
        return _in_stable_order(self._by_predicate.get(predicate, {}).get(value, ()))

    def pairs(self, predicate: Node) -> list[tuple[Node, Node]]:
        """Every subject and object that the predicate joins."""
        found = self._by_predicate.get(predicate, {})
        return [(subject, value) for value, subjects in found.items() for subject in subjects]

    def value(self, subject: Node, predicate: Node) -> Node | None:
        return next(iter(self.objects(subject, predicate)), None)

    def items(self, head: Node) -> list[Node]:
        """The members of an RDF list."""
        members: dict[Node, Node] = {}
        while head != RDF.nil:
            first, rest = self.objects(head, RDF.first), self.objects(head, RDF.rest)
            if len(first) != 1 or len(rest) != 1 or head in members:
                raise Unsupported(
                    "a list is expected, but is absent, broken or circular",
                    "in Turtle, write a list between round brackets: ( :first :second )",
                )
            members[head], head = first[0], rest[0]
        return list(members.values())

    def labels(self, node: Node) -> list[str]:
        """English and untagged labels come first."""
        found = [each for link in _LABELS for each in self.objects(node, link)]
        texts = [each for each in found if isinstance(each, Literal) and each.strip()]
        texts.sort(key=lambda text: (text.language or "en").split("-")[0].lower() != "en")
        return [" ".join(text.split()) for text in texts]

    def label(self, node: Node) -> str:
        """What people call the node."""
        if isinstance(node, Literal):
            return str(node)
        return next(iter(self.labels(node)), "[]" if isinstance(node, BNode) else local_name(node))

    def name(self, node: Node) -> str:
        """What a policy calls the node: its local name, unless that is a serial number."""
        name = local_name(node)
        return self.label(node) if _SERIAL.search(name) else name

    def origin(
        self, subject: Node, predicate: Node | None = None, value: Node | None = None
    ) -> Origin:
        """The first place where a matching triple is written."""
        if predicate is not None and value is not None:
            triples = [(subject, predicate, value)]
        else:
            about = self.about(subject)
            links = about if predicate is None else [predicate]
            triples = [(subject, link, each) for link in links for each in about.get(link, ())]
        places = [self._places[triple] for triple in triples if triple in self._places]
        if not places:
            return NOWHERE
        file = places[0][0]
        lines = [line for other, line in places if other == file and line]
        return Origin(file, min(lines, default=None))

    def annotations(self, subject: Node, predicate: Node, value: Node) -> list[Node]:
        """The nodes that carry a triple's annotations."""
        return [
            node
            for node in self.subjects(OWL.annotatedSource, subject)
            if (node, OWL.annotatedProperty, predicate) in self
            and any(self._alike(value, each) for each in self.objects(node, OWL.annotatedTarget))
        ]

    def _alike(self, first: Node, second: Node) -> bool:
        """Equal, or copies of one blank structure: some writers repeat an annotated expression."""
        if first == second or not (isinstance(first, BNode) and isinstance(second, BNode)):
            return first == second
        return self._outline(first) == self._outline(second)

    def _outline(self, node: Node) -> list[tuple[Node, Node | None]]:
        def parts(each: Node) -> list[tuple[Node, Node]]:
            return [
                (p, o) for p in sorted(self.about(each), key=str) for o in self.objects(each, p)
            ]

        blanks = reachable([node], lambda each: [o for _, o in parts(each) if isinstance(o, BNode)])
        return [(p, None if isinstance(o, BNode) else o) for each in blanks for p, o in parts(each)]

    def aliases(self, individual: Node) -> list[Node]:
        """The individual, and those that are stated to be the same."""
        same = OWL.sameAs
        return reachable([individual], lambda n: self.objects(n, same) + self.subjects(same, n))

    def superclasses(self, named: Node) -> list[Node]:
        """The class and the named classes that it is stated to lie within."""

        def parents(node: Node) -> list[Node]:
            found = self.objects(node, RDFS.subClassOf) + self.objects(node, OWL.equivalentClass)
            found += self.subjects(OWL.equivalentClass, node)
            for members in self.objects(node, OWL.intersectionOf):
                with suppress(Unsupported):
                    found += self.items(members)
            return found

        return [node for node in reachable([named], parents) if isinstance(node, URIRef)]
