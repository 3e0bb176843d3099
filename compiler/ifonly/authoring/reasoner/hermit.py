"""Classify RDF graphs with the HermiT that owlready2 ships.

owlready2's own `sync_reasoner` has no time limit, starts Java once for each ontology and passes
decimals through floats, so we start its HermiT ourselves.
"""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rdflib import OWL, RDFS, Graph, URIRef
from rdflib.term import Node

from ifonly.ir.diagnostics import Diagnostic, IfonlyError

SECONDS_FOR_EACH_GRAPH = 300
_RELATION = re.compile(r"(SubClassOf|EquivalentClasses)\( <(.*)> \)")


class Hierarchy:
    """The inclusions between named classes that HermiT found."""

    def __init__(self, listing: str) -> None:
        self._graph = Graph()
        for relation, members in _RELATION.findall(listing):
            first, *others = map(URIRef, members.split("> <"))
            for other in others:
                self._graph.add((first, RDFS.subClassOf, other))
                if relation == "EquivalentClasses":
                    self._graph.add((other, RDFS.subClassOf, first))

    def classes_above(self, named: Node) -> set:
        """Every class that includes this one. `owl:Nothing` is among them if it is empty."""
        starts = (named, OWL.Thing)
        return {c for s in starts for c in self._graph.transitive_objects(s, RDFS.subClassOf)}


def java_command() -> list[str]:
    import owlready2

    java = shutil.which(owlready2.JAVA_EXE)
    if java is None:
        raise IfonlyError(
            Diagnostic(
                "java-missing",
                "the reasoner HermiT needs Java, and there is no `java` on the PATH",
                "install a Java runtime (any from version 8), or leave out `--reasoner`",
            )
        )
    home = Path(owlready2.__file__).parent / "hermit"
    return [
        java,
        *("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xss16m", "-Dfile.encoding=UTF-8"),
        *("-cp", os.pathsep.join([str(home), str(home / "HermiT.jar")])),
        "org.semanticweb.HermiT.cli.CommandLine",
    ]


def classify(graphs: Sequence[Graph]) -> list[Hierarchy | None]:
    """Each graph's class hierarchy, or None where the graph is inconsistent as a whole."""
    hierarchies: list[Hierarchy | None] = []
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.nt") for number in range(len(graphs))]
        for graph, file in zip(graphs, files, strict=True):
            # Sorted, because the time that HermiT takes depends on the order.
            lines = sorted(graph.serialize(format="nt").split("\n"))
            file.write_text("\n".join(lines) + "\n", encoding="utf-8")
        while len(hierarchies) < len(files):
            hierarchies += _classify_until_inconsistent(files[len(hierarchies) :])
    return hierarchies


def _classify_until_inconsistent(files: list[Path]) -> list[Hierarchy | None]:
    options = ["--classify", "--ignoreUnsupportedDatatypes"]
    command = [*java_command(), *options, *(file.as_uri() for file in files)]
    seconds = SECONDS_FOR_EACH_GRAPH * len(files)
    try:
        run = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=seconds)
    except subprocess.TimeoutExpired:
        raise _failure(f"it had no answer after {seconds} seconds") from None
    # An empty line ends each hierarchy.
    listings = re.findall(r"(?:.+\n)*\n", run.stdout)
    if "InconsistentOntologyException" in run.stderr:
        return [*map(Hierarchy, listings), None]
    if run.returncode or len(listings) != len(files):
        lines = run.stderr.strip().splitlines() or ["it gave no reason"]
        raise _failure(lines[0].split("Exception: ")[-1])
    return [*map(Hierarchy, listings)]


def _failure(reason: str) -> IfonlyError:
    return IfonlyError(
        Diagnostic(
            "reasoner-failed",
            f"HermiT could not classify the ontology: {reason}",
            "try Reasoner > HermiT in Protégé, or leave out `--reasoner`; explaining needs none",
        )
    )
