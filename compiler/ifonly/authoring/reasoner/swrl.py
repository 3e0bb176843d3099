"""SWRL rules filled in with one record's values.

HermiT refuses built-ins. Once the values are known, they can be worked out here, and what is left
of a rule is an inclusion between classes, which HermiT does take.
"""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from rdflib import OWL, RDF, Literal
from rdflib.term import Node

from ifonly.readers.ontologies.cells import compile_pattern
from ifonly.readers.ontologies.graph import SWRL, SWRLB, Ontology, Unsupported, local_name
from ifonly.readers.ontologies.literals import literal_value

_TESTS: dict[Node, Callable[..., Any]] = {
    SWRLB.equal: operator.eq,
    SWRLB.notEqual: operator.ne,
    SWRLB.lessThan: operator.lt,
    SWRLB.lessThanOrEqual: operator.le,
    SWRLB.greaterThan: operator.gt,
    SWRLB.greaterThanOrEqual: operator.ge,
    SWRLB.stringEqualIgnoreCase: lambda first, second: first.casefold() == second.casefold(),
    SWRLB.contains: operator.contains,
    SWRLB.containsIgnoreCase: lambda text, part: part.casefold() in text.casefold(),
    SWRLB.matches: lambda text, pattern: compile_pattern(pattern).search(text),
    SWRLB.startsWith: str.startswith,
    SWRLB.endsWith: str.endswith,
}
# The first argument is the result.
_FUNCTIONS: dict[Node, Callable[..., Any]] = {
    SWRLB.add: lambda *terms: sum(terms, Fraction(0)),
    SWRLB.subtract: operator.sub,
    SWRLB.multiply: lambda *factors: math.prod(factors, start=Fraction(1)),
    SWRLB.divide: operator.truediv,
    SWRLB.pow: lambda base, exponent: base ** int(exponent),
    SWRLB.abs: abs,
    SWRLB.unaryMinus: operator.neg,
    SWRLB.unaryPlus: operator.pos,
    SWRLB.booleanNot: operator.not_,
}


@dataclass(frozen=True)
class Variable:
    iri: Node


@dataclass(frozen=True)
class Atom:
    kind: Node  # the RDF property that gives its predicate, such as `swrl:classPredicate`
    predicate: Node
    arguments: tuple[Any, ...]  # variables, values and individuals


RECORD = object()


class GroundableRule:
    """Raises Unsupported unless the rule speaks of one record and its values."""

    def __init__(self, ontology: Ontology, node: Node) -> None:
        self.ontology = ontology
        self.body, self.head = (self._atoms(node, side) for side in (SWRL.body, SWRL.head))
        links = [each for each in self.body if each.kind == SWRL.propertyPredicate]
        values = {each.arguments[1] for each in links}
        about = (SWRL.classPredicate, SWRL.propertyPredicate)
        subjects = {each.arguments[0] for each in (*self.body, *self.head) if each.kind in about}
        roots = {each for each in subjects - values if isinstance(each, Variable)}
        if len(roots) != 1:
            raise Unsupported("it is not about one individual")
        self.root = roots.pop()
        if any(each.kind in about and each.arguments[0] != self.root for each in self.head):
            raise Unsupported("it draws a conclusion about another individual")

    def _atoms(self, rule: Node, side: Node) -> list[Atom]:
        head = self.ontology.value(rule, side)
        is_empty = head is None or RDF.first not in self.ontology.about(head)
        return [] if is_empty or head is None else list(map(self._atom, self.ontology.items(head)))

    def _atom(self, node: Node) -> Atom:
        value = self.ontology.value
        if (name := value(node, SWRL.builtin)) is not None:
            if name not in _TESTS and name not in _FUNCTIONS:
                raise Unsupported(f"it uses the built-in `{local_name(name)}`")
            given = self.ontology.items(value(node, SWRL.arguments) or RDF.nil)
            return Atom(SWRL.builtin, name, tuple(map(self._argument, given)))
        places = (value(node, SWRL.argument1), value(node, SWRL.argument2))
        arguments = tuple(self._argument(each) for each in places if each is not None)
        for kind in (SWRL.classPredicate, SWRL.propertyPredicate, SWRL.dataRange):
            predicate = value(node, kind)
            if predicate is not None and len(arguments) == 1 + (kind == SWRL.propertyPredicate):
                return Atom(kind, predicate, arguments)
        is_same = (node, RDF.type, SWRL.SameIndividualAtom) in self.ontology
        if len(arguments) != 2:
            raise Unsupported("an atom is incomplete")
        return Atom(SWRL.builtin, SWRLB.equal if is_same else SWRLB.notEqual, arguments)

    def _argument(self, node: Node) -> Any:
        if (node, RDF.type, SWRL.Variable) in self.ontology:
            return Variable(node)
        return literal_value(node) if isinstance(node, Literal) else node

    def _facts(self, individual: Any, link: Node) -> list[Any]:
        """The values that a named individual may have. HermiT decides which it does have."""
        restrictions = self.ontology.subjects(OWL.onProperty, link)
        found = [v for each in restrictions for v in self.ontology.objects(each, OWL.hasValue)]
        return list(map(self._argument, [*self.ontology.objects(individual, link), *found]))

    def instances(
        self, values: Mapping[Node, Sequence[Any]]
    ) -> Iterator[tuple[list[Atom], list[Atom] | None]]:
        """The body and head with no variable or built-in left. A head that fails is None."""
        for known in self._bindings(self.body, {self.root: RECORD}, values):
            tests = [each for each in self.head if each.kind == SWRL.builtin]
            passed = next(self._bindings(tests, known, values), None) if self.head else None
            head = None if passed is None else _filled(self.head, passed)
            yield _filled(self.body, known), head

    def _bindings(
        self, atoms: list[Atom], known: dict, values: Mapping[Node, Sequence[Any]]
    ) -> Iterator[dict]:
        def is_open(argument: Any) -> bool:
            return isinstance(argument, Variable) and argument not in known

        for atom in atoms:
            rest = [each for each in atoms if each is not atom]
            is_link = atom.kind == SWRL.propertyPredicate and not is_open(atom.arguments[0])
            if is_link and is_open(atom.arguments[1]):
                owner, link = known.get(atom.arguments[0], atom.arguments[0]), atom.predicate
                for value in values.get(link, ()) if owner is RECORD else self._facts(owner, link):
                    yield from self._bindings(rest, known | {atom.arguments[1]: value}, values)
                return
            if atom.kind == SWRL.builtin and not any(map(is_open, atom.arguments[1:])):
                first, *others = (known.get(each, each) for each in atom.arguments)
                binds = atom.predicate in _FUNCTIONS or atom.predicate == SWRLB.equal
                if is_open(first) and not binds:
                    continue
                try:
                    if atom.predicate in _FUNCTIONS:
                        others = [_FUNCTIONS[atom.predicate](*others)]
                    test = _TESTS.get(atom.predicate, operator.eq)
                    holds = is_open(first) or test(first, *others)
                except (ArithmeticError, AttributeError, TypeError):  # SWRL: the atom is false
                    holds = False
                if holds:
                    found = {first: others[0]} if is_open(first) else {}
                    yield from self._bindings(rest, known | found, values)
                return
        if not any(is_open(each) for atom in atoms for each in atom.arguments):
            yield known


def _filled(atoms: list[Atom], known: dict) -> list[Atom]:
    return [
        Atom(atom.kind, atom.predicate, tuple(known.get(each, each) for each in atom.arguments))
        for atom in atoms
        if atom.kind != SWRL.builtin
    ]
