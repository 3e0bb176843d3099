"""The W3C's SHACL core tests, with each single-valued focus node as a record."""

import json
from decimal import Decimal

import pytest
from rdflib import RDF, RDFS, SH, Graph, Literal, URIRef

from ifonly.evaluate.records import Codec
from ifonly.policy import load_policy
from tests.shacl.judging import verdicts

FOCUS = URIRef("urn:example#Focus")
BOUNDS = (SH.minInclusive, SH.minExclusive, SH.maxInclusive, SH.maxExclusive)
LINKS = (SH.path, SH.equals, SH.disjoint, SH.lessThan, SH.lessThanOrEquals, SH.targetSubjectsOf)
TESTS = {
    "misc": "deactivated-001 severity-002",
    "node": "and-001 and-002 closed-001 closed-002 not-001 not-002 or-001 xone-001",
    "property": """datatype-001 datatype-002 datatype-003 disjoint-001 equals-001 hasValue-001
        in-001 lessThan-001 lessThanOrEquals-001 maxCount-001 maxCount-002 maxExclusive-001
        maxInclusive-001 maxLength-001 minCount-001 minCount-002 minExclusive-001 minExclusive-002
        minLength-001 not-001 pattern-001 pattern-002""",
    "targets": "targetClass-001 targetNode-001 targetSubjectsOf-001 targetSubjectsOf-002",
}
# "A"@en is no xsd:string, but a cell cannot have a language.
DEPARTURES = {"property/datatype-002": {"InvalidInstance1"}}


def focus_nodes(graph):
    classes = {*graph.objects(None, SH.targetClass), *graph.subjects(RDF.type, SH.NodeShape)}
    nodes = {node for each in classes for node in graph.subjects(RDF.type, each)}
    nodes |= {n for link in graph.objects(None, SH.targetSubjectsOf) for n in graph.subjects(link)}
    return sorted(nodes | set(graph.objects(None, SH.targetNode)))


def declaration(graph, link, node):
    """A column of the type of the node's own value, unless a shape bounds it as a number."""
    own = graph.value(node, link)
    sample = next(graph.objects(None, link), Literal("text")) if own is None else own
    value = sample.toPython()
    shapes = graph.subjects(SH.path, link)
    if any((shape, bound, None) in graph for shape in shapes for bound in BOUNDS):
        value = 0
    if isinstance(value, bool):
        return {"type": "boolean"}
    if isinstance(value, int | float | Decimal):
        return {"min": -50, "max": 50, "step": 0.1}
    return {
        "type": "category",
        "values": sorted({str(e) for e in graph.objects(None, link)} | {"x"}),
    }


def conforms(graph, node, links, folder):
    shapes = Graph()
    for subject, predicate, value in graph:
        if predicate != SH.targetNode:
            shapes.add((subject, predicate, value))
        elif value == node:
            shapes.add((subject, SH.targetClass, FOCUS))
    for each in (RDFS.Resource, *graph.objects(node, RDF.type)):
        shapes.add((FOCUS, RDFS.subClassOf, each))
    features, cells = {}, {}
    for number, link in enumerate(links):
        shapes.add((link, RDF.type, RDF.Property))
        features[f"p{number}"] = declaration(graph, link, node) | {"term": str(link)}
        cells[f"p{number}"] = None if (value := graph.value(node, link)) is None else str(value)
    (folder / "policy.yaml").write_text(json.dumps({"subject": str(FOCUS), "features": features}))
    policy = load_policy([shapes, folder / "policy.yaml"])
    return not any(Codec(policy).read(cells).problems) and not any(verdicts(policy, cells)[0])


@pytest.mark.parametrize("name", [f"{k}/{n}" for k, names in TESTS.items() for n in names.split()])
def test_each_focus_node_conforms_exactly_when_the_w3c_says_so(name, shared, tmp_path):
    graph = Graph().parse(shared / "ontologies" / "w3c-shacl-core" / f"{name}.ttl")
    failing = set(graph.objects(None, SH.focusNode))
    nodes = focus_nodes(graph)
    own = {link for node in nodes for link in graph.predicates(node)} - {RDF.type, RDFS.label}
    links = sorted(own | {link for each in LINKS for link in graph.objects(None, each)})
    records = [n for n in nodes if all(len(list(graph.objects(n, link))) < 2 for link in links)]

    wrong = [n for n in records if conforms(graph, n, links, tmp_path) == (n in failing)]

    assert records
    assert {node.fragment for node in wrong} == DEPARTURES.get(name, set())
