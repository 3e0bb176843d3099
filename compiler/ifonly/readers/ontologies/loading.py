"""Gathering the sources and what they import. Nothing is ever downloaded."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from rdflib import OWL, RDF, BNode, ConjunctiveGraph, Graph
from rdflib.term import Node

from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.ir.origins import Origin
from ifonly.readers.ontologies.graph import BUILT_IN, Ontology, local_name, reachable
from ifonly.readers.ontologies.syntaxes.faults import Malformed, Triples, syntax_error
from ifonly.readers.ontologies.syntaxes.files import literals_as_written, read_bytes, read_triples
from ifonly.readers.ontologies.syntaxes.rdf import read_turtle
from ifonly.readers.ontologies.syntaxes.xml_files import Element, read_elements, xml_root

CATALOG = "catalog-v001.xml"
_SUFFIXES = (".owl", ".ttl", ".rdf", ".owx", ".ofn", ".nt", ".jsonld", ".n3", ".xml")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Nearly all that is built here stays in use, yet searching it takes 40% of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collector_paused()
def load_ontology(sources: Sequence[Any]) -> Ontology:
    """Each source is a path, an rdflib graph or an owlready2 ontology."""
    loader = _Loader()
    for source in sources:
        if isinstance(source, str | os.PathLike):
            loader.add_file(Path(source))
        else:
            loader.add(_triples_in_memory(source), None)
    # The list grows as imported files are added.
    for iri, importer, line in loader.imports:
        if _bare(iri) not in loader.known:
            loader.add_file(loader.locate(iri, importer, line))
            loader.known.add(_bare(iri))
    return loader.ontology


def _bare(iri: Node | str) -> str:
    return str(iri).rstrip("#/")


def _names_of(triples: Triples) -> set[str]:
    """The IRIs by which the ontology can be imported."""
    return {
        _bare(value if predicate == _VERSION else subject)
        for subject, predicate, value in triples
        if predicate == _VERSION or (value == _ONTOLOGY and predicate == RDF.type)
    }


_VERSION, _ONTOLOGY, _IMPORTS = OWL.versionIRI, OWL.Ontology, OWL.imports


def _triples_in_memory(source: Any) -> Triples:
    if isinstance(source, ConjunctiveGraph):
        return dict.fromkeys(quad[:3] for quad in source.quads((None, None, None, None)))
    if isinstance(source, Graph):
        return dict.fromkeys(source.triples((None, None, None)))
    if not hasattr(source, "imported_ontologies"):
        message = f"a policy cannot be read from a {type(source).__name__}"
        fix = "pass a path, an rdflib Graph or an owlready2 Ontology"
        raise PolicyError(Diagnostic("unsupported-syntax", message, fix))
    triples: Triples = {}
    for ontology in reachable([source], lambda each: each.imported_ontologies):
        ontology.save(buffer := BytesIO(), format="ntriples")
        try:
            with literals_as_written():
                triples |= dict.fromkeys(read_turtle(buffer.getvalue().decode(), ontology.base_iri))
        except Malformed as fault:
            raise syntax_error(ontology.base_iri, "RDF", Malformed(fault.reason)) from None
    return triples


class _Loader:
    def __init__(self) -> None:
        self.ontology = Ontology()
        self.known = set(map(_bare, BUILT_IN))
        self.imports: list[tuple[str, Path | None, int | None]] = []
        self.parsed: dict[Path, Triples] = {}
        self.added: set[Path] = set()
        self.sources = 0

    def triples(self, path: Path) -> Triples:
        if path not in self.parsed:
            self.parsed[path] = read_triples(path)
        return self.parsed[path]

    def add_file(self, path: Path) -> None:
        if not (triples := self.triples(path)):
            fix = "check that this is the right file, and that it was saved"
            origin = Origin(str(path))
            raise PolicyError(Diagnostic("empty-policy", "the ontology is empty", fix, origin))
        if path.resolve() not in self.added:
            self.added.add(path.resolve())
            self.ontology.files.append(str(path))
            self.add(triples, path)

    def add(self, triples: Triples, path: Path | None) -> None:
        file = str(path) if path else None
        # Two files may give the same label to different blank nodes.
        blanks: dict[Node, BNode] = {}

        def own(node: Node) -> Node:
            if type(node) is not BNode:
                return node
            if node not in blanks:
                blanks[node] = BNode(f"s{self.sources}b{len(blanks)}")
            return blanks[node]

        self.sources += 1
        for (subject, predicate, value), line in triples.items():
            self.ontology.add((own(subject), predicate, own(value)), file, line)
            if predicate == _IMPORTS:
                self.imports.append((str(value), path, line))
        self.known |= _names_of(triples)

    def locate(self, iri: str, importer: Path | None, line: int | None) -> Path:
        found = [] if importer is None else self.candidates(iri, importer.parent)
        if len(found) == 1:
            return found[0]
        state = "is not on this computer, and nothing is downloaded"
        if found:
            state = "could be any of " + ", ".join(f"`{path.name}`" for path in found)
        raise PolicyError(
            Diagnostic(
                "import-not-found",
                f"the imported ontology <{iri}> {state}",
                "save a copy beside this file, load both together, or map it in "
                f'{CATALOG} with <uri name="{iri}" uri="copy.owl"/>',
                Origin(str(importer) if importer else None, line),
            )
        )

    def candidates(self, iri: str, folder: Path) -> list[Path]:
        # An imported file in a subfolder relies on the catalog of the file that was named.
        for place in dict.fromkeys([folder, *(Path(file).parent for file in self.ontology.files)]):
            for name, path in _catalog_entries(place / CATALOG):
                if _bare(name) == _bare(iri) and os.path.isfile(path):
                    return [path]
        siblings = sorted(
            path
            for path in folder.iterdir()
            if path.suffix.lower() in _SUFFIXES and path.name != CATALOG and path.is_file()
        )
        exact = [path for path in siblings if path.name == local_name(iri)]
        if exact and (iri.startswith("file:") or not _names_of(self.triples(exact[0]))):
            return exact
        alike = [path for path in siblings if path.stem == local_name(iri)]
        for group in (exact, alike):
            if found := [path for path in group if _bare(iri) in _names_of(self.triples(path))]:
                return found
        return [path for path in siblings if self.declares(path, iri)]

    def declares(self, path: Path, iri: str) -> bool:
        """A file that cannot be read may have nothing to do with us, so it is passed over."""
        try:
            mentions = _bare(iri).encode() in read_bytes(path)
            return mentions and _bare(iri) in _names_of(self.triples(path))
        except PolicyError:
            return False


def _catalog_entries(catalog: Path) -> Iterator[tuple[str, Path]]:
    """The IRIs that Protégé's catalog maps to local files."""
    if not catalog.is_file():
        return
    content = read_bytes(catalog)
    try:
        xml_root(content, str(catalog))
        root = read_elements(content)
    except Malformed as fault:
        raise syntax_error(str(catalog), "XML", fault) from None
    except RecursionError:
        raise syntax_error(str(catalog), "XML", Malformed("it is nested too deeply")) from None
    waiting: list[tuple[Element, Path]] = [(root, catalog.parent)]
    for element, folder in waiting:
        folder = folder / _local_path(element.base or "")
        waiting.extend((child, folder) for child in element.children)
        if element.name == "uri" and {"name", "uri"} <= element.attributes.keys():
            yield element.attributes["name"], folder / _local_path(element.attributes["uri"])


def _local_path(address: str) -> str:
    """Leading slashes become one, since two would name a network share on Windows."""
    path = unquote(address).replace("\\", "/").removeprefix("file:")
    return "/" + path.lstrip("/") if path.startswith("/") else path
