"""Axioms written as Protégé shows them."""

import re
from collections.abc import Callable
from typing import Any

from rdflib import OWL, XSD, BNode, Literal, URIRef
from rdflib.term import Node

from ifonly.readers.ontologies.graph import local_name
from ifonly.readers.ontologies.literals import BOUNDS, NUMBER_TYPES
from ifonly.readers.ontologies.terms import Term, is_a

_INFIX = {
    "SubClassOf": "SubClassOf",
    "EquivalentTo": "EquivalentTo",
    "Domain": "Domain",
    "Range": "Range",
    "SubPropertyOf": "SubPropertyOf",
    "EquivalentProperty": "EquivalentTo",
    "InverseOf": "InverseOf",
    "SameAs": "SameAs",
    "Type": "Type",
    "DisjointClasses": "DisjointWith",
    "DisjointProperties": "DisjointWith",
    "DifferentIndividuals": "DifferentFrom",
}


class Manchester:
    def __init__(self, name_of: Callable[[Node], str]) -> None:
        self.name_of = name_of
        self.names: dict[Node, str] = {}

    def text(self, part: Any) -> str:
        if isinstance(part, URIRef | BNode):
            if part not in self.names:
                name = self.name_of(part) if isinstance(part, URIRef) else "[]"
                self.names[part] = f"'{name}'" if re.search(r"\s", name) else name
            return self.names[part]
        if isinstance(part, Literal):
            is_bare = part.datatype in NUMBER_TYPES or part.datatype == XSD.boolean
            return str(part) if is_bare else f'"{part}"'
        return self._term(part) if isinstance(part, Term) else str(part)

    def _operand(self, part: Any) -> str:
        is_loose = is_a(part, "and", "or", "not", "some", "only", "value", "min", "max", "exactly")
        return f"({self.text(part)})" if is_loose else self.text(part)

    def _list(self, parts: Any) -> str:
        return ", ".join(map(self.text, parts))

    def _term(self, term: Term) -> str:
        text, operand = self.text, self._operand
        match term.kind, term.parts:
            case "and" | "or", parts:
                return f" {term.kind} ".join(map(operand, parts))
            case "not" | "inverse", (inner,):
                return f"{term.kind} {operand(inner)}"
            case "oneOf", parts:
                return "{" + self._list(parts) + "}"
            case "some" | "only" | "value", (link, filler):
                return f"{text(link)} {term.kind} {operand(filler)}"
            case "min" | "max" | "exactly", (link, filler, count):
                shown = "" if filler == OWL.Thing else " " + operand(filler)
                return f"{text(link)} {term.kind} {count}{shown}"
            case "Self", (link,):
                return f"{text(link)} Self"
            case "facets", (datatype, *facets):
                return f"{text(datatype)}[{self._list(facets)}]"
            case "facet", (facet, bound):
                return f"{BOUNDS.get(facet) or local_name(facet)} {text(bound)}"
            case "malformed", (_, _, *mentioned):
                return f"malformed({self._list(mentioned)})"
            case "variable", (iri,):
                return "?" + local_name(iri)
            case "Rule", (body, head):
                return f"{text(body)} -> {text(head)}".strip()
            case "atoms", atoms:
                return " ^ ".join(map(text, atoms))
            case "ClassAtom" | "RangeAtom" | "PropertyAtom" | "BuiltIn", (name, *arguments):
                return f"{operand(name)}({self._list(arguments)})"
            case "sameAs" | "differentFrom", arguments:
                return f"{term.kind}({self._list(arguments)})"
            case "Fact", parts:
                return " ".join(map(text, parts))
            case "DisjointUnionOf" | "HasKey", (whole, *members):
                return f"{text(whole)} {term.kind} {self._list(members)}"
            case "SubPropertyChain", (whole, *links):
                return f"{' o '.join(map(text, links))} SubPropertyOf {text(whole)}"
            case kind, (first, second) if kind in _INFIX:
                return f"{text(first)} {_INFIX[kind]} {text(second)}"
        return f"{term.kind}: {self._list(term.parts)}"
