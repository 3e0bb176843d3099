"""Shapes as they are written: their targets, paths and constraints, and what is malformed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache

from rdflib import OWL, RDF, RDFS, BNode, Literal, Namespace, URIRef
from rdflib.term import Node

from ifonly.ir.diagnostics import nearest
from ifonly.readers.ontologies.graph import Ontology, Unsupported, local_name, reachable
from ifonly.readers.ontologies.literals import is_true
from ifonly.readers.ontologies.manchester import Manchester
from ifonly.readers.ontologies.terms import DEEPEST_NESTING

# rdflib's own SH warns about the misspelt terms that we want to report.
SH = Namespace("http://www.w3.org/ns/shacl#")

LARGEST_SHAPE = 5_000

BOUNDS = {"minInclusive": ">=", "minExclusive": ">", "maxInclusive": "<=", "maxExclusive": "<"}
PAIRS = ("equals", "disjoint", "lessThan", "lessThanOrEquals")
CONNECTIVES = ("and", "or", "xone")
NESTING = ("not", "node", "property", "qualifiedValueShape")
TARGETS = ("targetClass", "targetSubjectsOf", "targetObjectsOf", "targetNode", "target")
_REPEATS = ("zeroOrMorePath", "oneOrMorePath", "zeroOrOnePath")
_CONSTRAINTS = (
    *("minCount", "maxCount", "class", "datatype", "nodeKind", *BOUNDS, "minLength", "maxLength"),
    *("pattern", "languageIn", "uniqueLang", "in", "hasValue", *PAIRS, *CONNECTIVES, *NESTING),
    *("closed", "sparql", "js", "expression", "rule"),
)
_OTHER_TERMS = (
    *("path", "flags", "ignoredProperties", "qualifiedMinCount", "qualifiedMaxCount"),
    *("qualifiedValueShapesDisjoint", "severity", "message", "deactivated", "name"),
    *("description", "order", "group", "defaultValue", "prefixes", "declare", *TARGETS),
)


class Malformed(Unsupported):
    """A shape that breaks the rules of SHACL itself."""

    def __init__(self, reason: str, help: str, shape: Node, code: str = "malformed-shape") -> None:
        super().__init__(reason, help)
        self.shape = shape
        self.code = code


@dataclass(frozen=True, slots=True)
class Constraint:
    shape: Node
    kind: str  # the parameter's local name
    value: Node


class Shapes:
    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self._shown = Manchester(ontology.label)
        self._open: list[Node] = []
        self._visits = 0
        self.constraints = cache(self._constraints)

    def targets(self) -> dict[Node, list[tuple[str, Node]]]:
        """The shapes that have targets. A shape that is a class targets itself."""
        ontology = self.ontology
        found = [(s, kind, o) for kind in TARGETS for s, o in ontology.pairs(SH[kind])]
        found += [(each, "targetClass", each) for each in self.declared() if self.is_class(each)]
        targets: dict[Node, list[tuple[str, Node]]] = {}
        for shape, kind, value in sorted(found, key=lambda each: (each[1], str(each[2]))):
            targets.setdefault(shape, []).append((kind, value))
        return targets

    def declared(self) -> list[Node]:
        sorts = (SH.NodeShape, SH.PropertyShape)
        return [shape for sort in sorts for shape in self.ontology.subjects(RDF.type, sort)]

    def is_class(self, shape: Node) -> bool:
        return bool({RDFS.Class, OWL.Class} & set(self.ontology.objects(shape, RDF.type)))

    def unused(self) -> list[Node]:
        """The shapes that have no target and are part of no other, so no validator applies them."""
        ontology = self.ontology
        links = (RDF.first, *(SH[kind] for kind in NESTING))
        used = {*self.targets(), *(value for link in links for _, value in ontology.pairs(link))}
        shapes = dict.fromkeys([*self.declared(), *(s for s, _ in ontology.pairs(SH.property))])
        return [shape for shape in shapes if shape not in used and self.is_active(shape)]

    def is_active(self, shape: Node) -> bool:
        return not is_true(self.ontology.value(shape, SH.deactivated))

    def _constraints(self, shape: Node) -> list[Constraint]:
        if not self.is_active(shape):
            return []
        terms = (
            local_name(each) for each in self.ontology.about(shape) if str(each).startswith(SH)
        )
        # A misspelt term counts as a constraint, so that it is reported and not passed over.
        kinds = sorted(each for each in terms if each not in _OTHER_TERMS)
        objects = self.ontology.objects
        return [
            Constraint(shape, kind, value) for kind in kinds for value in objects(shape, SH[kind])
        ]

    def below(self, constraints: list[Constraint], *, into_values: bool) -> list[Constraint]:
        """The constraints, and those of the shapes that they refer to."""

        def inside(constraint: Constraint) -> Iterator[Constraint]:
            if into_values or self.path(constraint.shape) is None:
                with suppress(Unsupported):
                    for shape in self.inner(constraint):
                        yield from self.constraints(shape)

        return reachable(constraints, inside)

    def path(self, shape: Node) -> Node | None:
        return self.ontology.value(shape, SH.path)

    def steps(self, path: Node, depth: int = 0) -> list[Node] | None:
        """The properties whose values the path gathers, or None if it leads past the record."""
        if isinstance(path, URIRef):
            return [path]
        options = self.ontology.value(path, SH.alternativePath)
        if options is None or depth or RDF.first in self.ontology.about(path):
            return None
        found = [self.steps(each, depth + 1) for each in self.ontology.items(options)]
        return None if None in found else [step for each in found for step in each or ()]

    def first_steps(self, path: Node) -> list[Node]:
        """The record's own properties by which a path of any kind sets out."""

        def openings(part: Node) -> list[Node]:
            objects = self.ontology.objects
            if isinstance(part, URIRef):
                return []
            found = [each for kind in _REPEATS for each in objects(part, SH[kind])]
            for options in objects(part, SH.alternativePath):
                with suppress(Unsupported):
                    found += self.ontology.items(options)
            return objects(part, RDF.first) or found

        return [each for each in reachable([path], openings) if isinstance(each, URIRef)]

    def inner(self, constraint: Constraint) -> list[Node]:
        """The shapes that a constraint refers to."""
        if constraint.kind in CONNECTIVES:
            return self.ontology.items(constraint.value)
        return [constraint.value] if constraint.kind in NESTING else []

    def count(self, shape: Node, kind: str) -> int | None:
        if (value := self.ontology.value(shape, SH[kind])) is None:
            return None
        if not (isinstance(value, Literal) and value.isdecimal() and len(value) < 10):
            reason = f"`sh:{kind}` needs a count, but has `{self.ontology.label(value)}`"
            raise Malformed(reason, "write a whole number, such as 1", shape)
        return int(value)

    @contextmanager
    def within(self, shape: Node) -> Iterator[None]:
        """Guards a descent into a shape against cycles, and against blowing up."""
        self._visits = self._visits + 1 if self._open else 0
        if shape in self._open:
            reason = f"the shape `{self.ontology.label(shape)}` refers to itself"
            raise Unsupported(reason, "SHACL gives recursion no meaning: write the cases out")
        if len(self._open) >= DEEPEST_NESTING or self._visits > LARGEST_SHAPE:
            limit = f"{DEEPEST_NESTING} levels or {LARGEST_SHAPE:,} parts"
            raise Unsupported(f"it has more than {limit}", "split it into several shapes")
        self._open.append(shape)
        try:
            yield
        finally:
            self._open.pop()

    def faults(self, constraint: Constraint) -> Iterator[Malformed]:
        """What is wrong with the constraint itself, those inside it aside."""
        shape, kind, about = constraint.shape, constraint.kind, self.ontology.about
        if kind not in _CONSTRAINTS:
            match = nearest(kind, _CONSTRAINTS + _OTHER_TERMS)
            help = f"did you mean `sh:{match}`?" if match else "use a term of SHACL core"
            yield Malformed(f"SHACL core has no `sh:{kind}`", help, shape)
        for name in ("path", "severity", "minCount", "maxCount", "minLength", "maxLength"):
            if len(about(shape).get(SH[name], ())) > 1:
                yield Malformed(f"a shape has more than one `sh:{name}`", "keep one", shape)
        try:
            members = self.inner(constraint)
        except Unsupported as fault:
            yield Malformed(f"in `sh:{kind}`, {fault.reason}", fault.help, shape)
            return
        for member in dict.fromkeys(members):
            if not (about(member) or isinstance(member, BNode)):
                yield self._undefined(constraint, member)
            elif kind == "property" and self.path(member) is None and self.is_active(member):
                help = "add `sh:path`, or move its constraints up into the node shape"
                yield Malformed("a property shape has no `sh:path`", help, member)

    def _undefined(self, constraint: Constraint, member: Node) -> Malformed:
        """Everything conforms to a shape that says nothing, which is seldom what was meant."""
        name, help = self.ontology.label(member), "define it, or load the file that does"
        if str(member).startswith(SH):
            name = f"sh:{name}"
            help = f"put each member in square brackets: ( [ {name} ... ] [ {name} ... ] )"
        reason = f"`sh:{constraint.kind}` takes `{name}` for a shape, and everything conforms to it"
        return Malformed(reason, help, constraint.shape, "empty-shape")

    def text(self, constraints: list[Constraint], depth: int = 0) -> str:
        """Constraints of one shape, in brief and with labels."""
        path = self.path(constraints[0].shape) if constraints else None
        parts = ", ".join(sorted(self._constraint_text(each, depth) for each in constraints))
        return parts if path is None else f"{self.path_text(path)}: {parts}"

    def path_text(self, path: Node) -> str:
        try:
            steps = self.steps(path)
        except Unsupported:
            steps = None
        return " | ".join(map(self._shown.text, steps)) if steps else "a longer path"

    def _constraint_text(self, constraint: Constraint, depth: int) -> str:
        kind, value = constraint.kind, constraint.value
        if kind in BOUNDS:
            return f"{BOUNDS[kind]} {self._shown.text(value)}"
        try:
            if kind in ("in", "languageIn"):
                return f"{kind} ({' '.join(map(self._shown.text, self.ontology.items(value)))})"
            members = [self._shape_text(each, depth + 1) for each in self.inner(constraint)[:12]]
        except Unsupported:
            return kind
        if kind in CONNECTIVES:
            return f"{kind} ({' '.join(members)})"
        if kind == "property":
            return members[0]
        return f"{kind} {members[0] if members else self._shown.text(value)}"

    def _shape_text(self, shape: Node, depth: int) -> str:
        if isinstance(shape, URIRef) or depth > 4:
            return self._shown.text(shape) if isinstance(shape, URIRef) else "[...]"
        constraints = self.constraints(shape)[:12]
        text = self.text(constraints, depth)
        return text if [each.kind for each in constraints] == ["property"] else f"[{text}]"
