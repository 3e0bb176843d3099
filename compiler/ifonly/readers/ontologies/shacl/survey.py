"""What shapes say about which terms to bind, before any column is known."""

from collections.abc import Iterator
from contextlib import suppress

from rdflib import RDF, RDFS, XSD, URIRef
from rdflib.term import Node

from ifonly.readers.ontologies.context import Survey
from ifonly.readers.ontologies.graph import Ontology, Unsupported, reachable
from ifonly.readers.ontologies.shacl.shapes import BOUNDS, PAIRS, SH, Shapes


def survey_shapes(ontology: Ontology) -> Survey:
    shapes = Shapes(ontology)
    used: dict[Node, list[Node]] = {}
    pairs = []
    for shape, path in ontology.pairs(SH.path):
        for step in shapes.first_steps(path):
            used.setdefault(step, [])
        with suppress(Unsupported):
            for step in shapes.steps(path) or ():
                used.setdefault(step, []).extend(mentions(shapes, shape))
                pairs += [(step, k, o) for k in PAIRS for o in ontology.objects(shape, SH[k])]
    classes = []
    for shape, targets in shapes.targets().items():
        for kind, value in targets:
            if kind == "targetClass" and shapes.is_active(shape):
                classes.append(value)
            elif kind in ("targetSubjectsOf", "targetObjectsOf"):
                found = used.setdefault(value, [])
                found.extend(mentions(shapes, shape) if kind == "targetObjectsOf" else ())
    for first, _, second in pairs:
        # Properties that are compared hold the same kind of value.
        known = used[first] or used.get(second, [])
        used[first] = known
        used[second] = used.get(second) or known
    for first, kind, second in pairs:
        if kind.startswith("lessThan") and not used[first]:
            used[first] = used[second] = [XSD.decimal]
    paths = sorted((p for p in used if isinstance(p, URIRef) and p != RDF.type), key=str)
    targets_found = sorted({each for each in classes if isinstance(each, URIRef)}, key=str)
    return Survey(paths, targets_found, {path: used[path] for path in paths})


def mentions(shapes: Shapes, shape: Node) -> Iterator[Node]:
    """The datatypes, literals and individuals that the shape's values are held against."""

    def on_same_value(outer: Node) -> Iterator[Node]:
        for constraint in shapes.constraints(outer):
            with suppress(Unsupported):
                yield from (each for each in shapes.inner(constraint) if not shapes.path(each))

    for each in reachable([shape], on_same_value):
        for constraint in shapes.constraints(each):
            if constraint.kind in ("datatype", "hasValue", *BOUNDS):
                yield constraint.value
            elif constraint.kind == "class":
                yield from instances(shapes.ontology, constraint.value)
            elif constraint.kind == "in":
                with suppress(Unsupported):
                    yield from shapes.ontology.items(constraint.value)


def instances(ontology: Ontology, named: Node) -> list[Node]:
    """The individuals that are stated to be in the class or in a subclass of it."""
    classes = reachable([named], lambda each: ontology.subjects(RDFS.subClassOf, each))
    return [member for each in classes for member in ontology.subjects(RDF.type, each)]
