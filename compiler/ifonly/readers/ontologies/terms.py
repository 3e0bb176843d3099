"""Class expressions, data ranges and axioms, as trees."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeGuard

from rdflib import URIRef
from rdflib.term import Node

from ifonly.ir.origins import Origin
from ifonly.readers.ontologies.graph import Triple

DEEPEST_NESTING = 60


@dataclass(frozen=True, slots=True)
class Term:
    """A construct and its parts, which are terms, RDF nodes and counts."""

    kind: str
    parts: tuple[Any, ...]
    line: int | None = field(default=None, compare=False)


Part = Term | Node


def parts_of(part: Any) -> Iterator[Any]:
    """The part and everything inside it."""
    yield part
    if isinstance(part, Term):
        for inner in part.parts:
            yield from parts_of(inner)


def is_a(part: Any, *kinds: str) -> TypeGuard[Term]:
    return isinstance(part, Term) and part.kind in kinds


@dataclass(eq=False)
class Axiom:
    term: Term
    text: str  # in Manchester style, with labels
    origin: Origin
    notes: tuple[Node, ...]  # the nodes that carry its annotations
    triples: list[Triple]  # the main triple of each place that states it
    name: str = ""
    number: int = 0  # its place in an order that does not depend on the syntax

    @cached_property
    def names(self) -> list[URIRef]:
        return list(dict.fromkeys(p for p in parts_of(self.term) if isinstance(p, URIRef)))
