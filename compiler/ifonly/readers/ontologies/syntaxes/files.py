"""Reading one file. Its content tells the syntax, since `.owl` is used for all of them."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rdflib

from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.ir.origins import Origin
from ifonly.readers.ontologies.syntaxes.faults import Malformed, Triples, past_limit, syntax_error
from ifonly.readers.ontologies.syntaxes.functional import read_functional
from ifonly.readers.ontologies.syntaxes.mapping import to_triples
from ifonly.readers.ontologies.syntaxes.rdf import read_json_ld, read_rdf_xml, read_turtle
from ifonly.readers.ontologies.syntaxes.xml_files import read_owl_xml, xml_root
from ifonly.readers.ontologies.terms import DEEPEST_NESTING
from ifonly.tables.text import opening, read_text

MOST_BYTES = 64_000_000

_COMMENTS = r"(?:\s++|#[^\n]*+)*+"
_FUNCTIONAL = re.compile(_COMMENTS + r"(?:Prefix|Ontology)\s*\(")
_MANCHESTER = re.compile(_COMMENTS + r"(?:Prefix|Ontology|Class|DataProperty|ObjectProperty):\s")
_OBO = re.compile(r"\s*format-version:")
_JSON = re.compile(r"\s*(?:\{|\[\s*\{|\[\s*\]\s*$)")


def read_bytes(path: Path) -> bytes:
    with opening(path, PolicyError), path.open("rb") as stream:
        content = stream.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        fix = "extract the part that concerns the record, for instance with `robot extract`"
        raise past_limit(str(path), f"the file is larger than {MOST_BYTES:,} bytes", fix)
    return content


def read_triples(path: Path) -> Triples:
    file, base, content = str(path), path.absolute().as_uri(), read_bytes(path)
    syntax = "XML"
    try:
        with literals_as_written():
            if (root := xml_root(content, file)) == "Ontology":
                syntax = "OWL/XML"
                return to_triples(read_owl_xml(content, base))
            if root is not None:
                syntax = "RDF/XML"
                return read_rdf_xml(content, base)
            text = read_text(path, error=PolicyError)
            _refuse_lossy_syntax(text, file)
            if _FUNCTIONAL.match(text):
                syntax = "functional syntax"
                return to_triples(read_functional(text))
            if _JSON.match(text):
                syntax = "JSON-LD"
                return read_json_ld(text, base, file)
            syntax = "Turtle"
            return read_turtle(text, base)
    except Malformed as fault:
        raise syntax_error(file, syntax, fault) from None
    except RecursionError:
        what = f"the file is nested more than {DEEPEST_NESTING} levels deep"
        raise past_limit(file, what, "give names to the inner expressions") from None


def _refuse_lossy_syntax(text: str, file: str) -> None:
    if _MANCHESTER.match(text):
        message = "Manchester syntax is not read, as saving in it loses general axioms and more"
    elif _OBO.match(text):
        message = "the OBO format is not read, as it cannot restrict data properties"
    else:
        return
    fix = "in Protégé, choose File > Save as... > Turtle Syntax"
    raise PolicyError(Diagnostic("unsupported-syntax", message, fix, Origin(file)))


@contextmanager
def literals_as_written() -> Iterator[None]:
    """Keeps rdflib from respelling literals, and from logging the faults that we report."""
    logger = logging.getLogger("rdflib.term")
    before = rdflib.NORMALIZE_LITERALS, logger.disabled
    rdflib.NORMALIZE_LITERALS, logger.disabled = False, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        rdflib.NORMALIZE_LITERALS, logger.disabled = before
