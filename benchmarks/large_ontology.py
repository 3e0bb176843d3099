"""Time the compilation of a synthetic ontology with many classes, few of them about the record.

python benchmarks/large_ontology.py [--classes 10000]
"""

import argparse
import random
import tempfile
import time
from pathlib import Path
from typing import Any

from rdflib import Literal

from ifonly import load_policy
from ifonly.emit.text import policy_text
from ifonly.readers.ontologies.loading import load_ontology
from ifonly.readers.ontologies.syntaxes.functional import read_functional
from ifonly.readers.ontologies.terms import Term

ABOUT_THE_RECORD = """
DataPropertyDomain(:age :Patient)
DataPropertyRange(:age DatatypeRestriction(xsd:integer
    xsd:minInclusive "0"^^xsd:integer xsd:maxInclusive "120"^^xsd:integer))
DataPropertyRange(:treatment DataOneOf("none" "tablets" "surgery"))
SubClassOf(:Patient :C7)
SubClassOf(DataSomeValuesFrom(:age DatatypeRestriction(xsd:integer
    xsd:minExclusive "80"^^xsd:integer)) :Frail)
SubClassOf(DataHasValue(:treatment "surgery") :Operated)
DisjointClasses(:Frail :Operated)
"""
FORMATS = {"Turtle": "turtle", "RDF/XML": "xml", "N-Triples": "nt", "JSON-LD": "json-ld"}
# OWL/XML says what each entity is. Those not listed here are classes.
ENTITIES = {
    "AnnotationAssertion": ("AnnotationProperty", "IRI"),
    "ObjectSomeValuesFrom": ("ObjectProperty",),
    "DatatypeRestriction": ("Datatype",),
    **dict.fromkeys(
        ("DataPropertyDomain", "DataPropertyRange", "DataSomeValuesFrom", "DataHasValue"),
        ("DataProperty",),
    ),
}


def terminology(classes: int) -> str:
    """A labelled hierarchy with existential restrictions, definitions and disjoint siblings."""
    rng = random.Random(0)
    lines = [f"Declaration(ObjectProperty(:link{n}))" for n in range(20)]
    for n in range(classes):
        parent = f":C{max(n - 1, 0) // 5}"
        link = f"ObjectSomeValuesFrom(:link{rng.randrange(20)} :C{rng.randrange(classes)})"
        lines += [f"Declaration(Class(:C{n}))", f'AnnotationAssertion(rdfs:label :C{n} "kind {n}")']
        if n % 4 == 0 and n > 100:
            lines.append(f"EquivalentClasses(:C{n} ObjectIntersectionOf({parent} {link}))")
        elif n:
            lines.append(f"SubClassOf(:C{n} {parent})")
        if n % 3 == 1:
            lines.append(f"SubClassOf(:C{n} {link})")
        if n % 25 == 1 and n + 2 < classes:
            lines.append(f"DisjointClasses(:C{n} :C{n + 1} :C{n + 2})")
    return "\n".join(lines)


def owl_xml(axioms: str) -> str:
    """Only for the constructs that this ontology has."""

    def element(part: Any, kind: str = "Class") -> str:
        if isinstance(part, Literal):
            datatype = f' datatypeIRI="{part.datatype}"' if part.datatype else ""
            return f"<Literal{datatype}>{part}</Literal>"
        if not isinstance(part, Term):
            return f"<IRI>{part}</IRI>" if kind == "IRI" else f'<{kind} IRI="{part}"/>'
        if part.kind in ("Class", "ObjectProperty"):
            return element(part.parts[0], part.kind)
        inner = list(map(element, part.parts, [*ENTITIES.get(part.kind, ()), *["Class"] * 9]))
        if part.kind == "DatatypeRestriction":
            inner[1:] = (
                f'<FacetRestriction facet="{facet}">{element(bound)}</FacetRestriction>'
                for facet, bound in zip(part.parts[1::2], part.parts[2::2], strict=True)
            )
        return "\n".join([f"<{part.kind}>", *inner, f"</{part.kind}>"])

    iri, *parts = read_functional(functional(axioms)).parts
    start = f'<Ontology xmlns="http://www.w3.org/2002/07/owl#" ontologyIRI="{iri}">'
    return "\n".join([start, *map(element, parts), "</Ontology>"])


def functional(axioms: str) -> str:
    return f"Prefix(:=<urn:example:clinic#>)\nOntology(<urn:example:clinic>\n{axioms})"


def write(path: Path, axioms: str) -> Path:
    path.write_text(owl_xml(axioms) if path.suffix == ".owx" else functional(axioms))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=10_000)
    classes = parser.parse_args().classes
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = load_policy(write(folder / "small.ofn", ABOUT_THE_RECORD))
        axioms = ABOUT_THE_RECORD + terminology(classes)
        files = {
            "functional": write(folder / "large.ofn", axioms),
            "OWL/XML": write(folder / "large.owx", axioms),
        }
        graph = load_ontology([files["functional"]]).graph
        for syntax, format in FORMATS.items():
            files[syntax] = folder / f"large.{format}"
            graph.serialize(files[syntax], format=format, encoding="utf-8")
        print(f"{classes:,} classes, {len(graph):,} triples")
        del graph
        for syntax, path in files.items():
            start = time.process_time()
            policy = load_policy(path)
            seconds = time.process_time() - start
            added = len(policy_text(policy).splitlines()) - len(policy_text(small).splitlines())
            is_same = (policy.features, policy.rules) == (small.features, small.rules)
            size = path.stat().st_size / 1e6
            print(
                f"{syntax:<11} {size:4.1f} MB  {seconds:5.2f} s of CPU  "
                f"same rules as without them: {is_same}  lines added to the program: {added}"
            )


if __name__ == "__main__":
    main()
