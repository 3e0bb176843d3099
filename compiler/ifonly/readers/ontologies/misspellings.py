"""Standard terms that are misspelt. Any triple is valid RDF, so its axiom would just be lost."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches

from rdflib import OWL, RDF, RDFS, SH, XSD, URIRef
from rdflib.term import Node

from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.origins import Origin
from ifonly.readers.ontologies.graph import SWRL, Ontology, local_name

_STANDARD = {URIRef(term) for namespace in (RDF, RDFS, OWL) for term in dir(namespace)}
_MEANT = {local_name(term).lower(): term for term in _STANDARD if local_name(term)[0].islower()}
_DATATYPES = {local_name(term).lower(): URIRef(term) for term in dir(XSD)}
_NAMING_DATATYPES = (RDFS.range, OWL.onDatatype, OWL.someValuesFrom, OWL.allValuesFrom, SH.datatype)
_ONLY_DESCRIPTIVE = {
    *(RDFS.comment, RDFS.label, RDFS.seeAlso, RDFS.isDefinedBy, RDF.value),
    *(OWL.versionInfo, OWL.versionIRI, OWL.priorVersion, OWL.deprecated),
}


def misspelt_terms(ontology: Ontology, is_ignored: Callable[[Node], bool]) -> Iterator[Diagnostic]:
    namespaces = set()
    for predicate in ontology.predicates:
        meant = _meant_by(str(predicate))
        if meant is None or is_ignored(predicate):
            continue
        # A wrong prefix is one mistake, however many terms use it.
        if str(meant) == str(predicate).replace("https:", "http:"):
            if (namespace := str(meant).partition("#")[0]) in namespaces:
                continue
            namespaces.add(namespace)
        yield _misspelt(
            predicate, meant, ontology.origin(ontology.pairs(predicate)[0][0], predicate)
        )
    for link in _NAMING_DATATYPES:
        for subject, name in ontology.pairs(link):
            if str(name).startswith(str(XSD)) and name not in _DATATYPES.values():
                meant = _closest(name, _DATATYPES)
                if meant and not is_ignored(name):
                    yield _misspelt(name, meant, ontology.origin(subject, link, name))


def _misspelt(term: Node, meant: str, origin: Origin) -> Diagnostic:
    message = f"<{term}> is no standard term, so what it states would be misread"
    return Diagnostic("misspelt-term", message, f"did you mean <{meant}>?", origin)


def _closest(term: Node | str, known: dict[str, URIRef]) -> URIRef | None:
    close = get_close_matches(local_name(term).lower(), known, n=1, cutoff=0.85)
    return known[close[0]] if close else None


def _meant_by(iri: str) -> str | None:
    plain = iri.replace("https:", "http:")
    if plain.startswith((str(SH), str(SWRL))):  # their readers check the names
        return plain if plain != iri else None
    if not plain.startswith((str(RDF), str(RDFS), str(OWL))) or URIRef(iri) in _STANDARD:
        return None
    meant = _closest(iri, _MEANT)
    return None if meant in _ONLY_DESCRIPTIVE else meant
