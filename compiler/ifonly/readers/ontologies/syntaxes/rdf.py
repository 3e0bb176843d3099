"""Turtle, N-Triples, RDF/XML and JSON-LD through rdflib, keeping lines and fetching nothing."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable
from io import BytesIO
from typing import Any
from xml.sax import SAXParseException
from xml.sax.xmlreader import InputSource

from rdflib import Graph
from rdflib.exceptions import ParserError
from rdflib.plugins.parsers import jsonld, notation3, rdfxml

from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.ir.origins import Origin
from ifonly.readers.ontologies.syntaxes.faults import Malformed, Triples

# rdflib's parsers let these escape when a file is malformed in a way that they do not foresee.
_UNFORESEEN = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)


class _Recorder(Graph):
    """Takes the place of a graph, and notes the line that the parser is on."""

    def __init__(self) -> None:
        super().__init__(bind_namespaces="none")
        self.found: Triples = {}
        self.line: Callable[[], int | None] = lambda: None

    def add(self, triple: Any) -> "_Recorder":
        self.found.setdefault(triple, self.line())
        return self

    def bind(self, *_: Any, **__: Any) -> None:
        """Prefixes are not needed once a file is read."""


class _TurtleParser(notation3.SinkParser):
    """rdflib's own count of lines runs ahead whenever it backtracks, so this one uses offsets."""

    def __init__(self, recorder: _Recorder, text: str, base: str) -> None:
        super().__init__(notation3.RDFSink(recorder), baseURI=base, turtle=True)
        self.line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self.offset = 0
        recorder.line = lambda: self.line_at(self.offset)

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def objectList(self, argstr: str, i: int, res: Any) -> int:
        self.offset = i
        end = super().objectList(argstr, i, res)
        self.offset = i
        return end


def read_turtle(text: str, base: str) -> Triples:
    """N-Triples is a part of Turtle."""
    recorder = _Recorder()
    parser = _TurtleParser(recorder, text, base)
    try:
        parser.loadBuf(text + "\n")
    except notation3.BadSyntax as failure:
        offset = failure._i if failure._i >= 0 else len(text.rstrip())
        raise Malformed(failure._why, parser.line_at(offset)) from None
    except (ParserError, *_UNFORESEEN):
        raise Malformed("a statement is unfinished or garbled", recorder.line()) from None
    return recorder.found


def read_rdf_xml(content: bytes, base: str) -> Triples:
    recorder = _Recorder()
    source = InputSource()
    source.setPublicId(base)
    source.setByteStream(BytesIO(content))
    parser: Any = rdfxml.create_parser(source, recorder)  # type: ignore[arg-type]
    handler = parser.getContentHandler()
    # A triple is complete at an element's end, but people look for it at the start.
    starts: list[int] = []
    start, end = handler.startElementNS, handler.endElementNS

    def note_start(*arguments: Any) -> None:
        starts.append(parser.getLineNumber())
        start(*arguments)

    def note_end(*arguments: Any) -> None:
        end(*arguments)
        starts.pop()

    handler.startElementNS, handler.endElementNS = note_start, note_end
    recorder.line = lambda: starts[-1] if starts else None
    try:
        parser.parse(source)
    except SAXParseException as failure:
        raise Malformed(failure.getMessage(), failure.getLineNumber()) from None
    except (ParserError, *_UNFORESEEN) as failure:
        raise Malformed(re.sub(r"^.*?:\d+:\d+: ", "", str(failure)), recorder.line()) from None
    return recorder.found


def read_json_ld(text: str, base: str, file: str) -> Triples:
    def refuse_remote(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, value in pairs:
            if key in ("@context", "@import") and (address := _address_in(value)):
                raise PolicyError(
                    Diagnostic(
                        "remote-context",
                        f"the JSON-LD context `{address}` is elsewhere, and nothing is downloaded",
                        "write the context into the file, or save the ontology as Turtle",
                        Origin(file),
                    )
                )
        return dict(pairs)

    recorder = _Recorder()
    try:
        jsonld.to_rdf(
            json.loads(text, object_pairs_hook=refuse_remote), recorder, base, version=1.1
        )
    except json.JSONDecodeError as failure:
        raise Malformed(failure.msg, failure.lineno) from None
    except _UNFORESEEN as failure:
        raise Malformed(f"a keyword has a value of the wrong kind ({failure})") from None
    return recorder.found


def _address_in(context: Any) -> str | None:
    if isinstance(context, list):
        return next(filter(None, map(_address_in, context)), None)
    return (context or ".") if isinstance(context, str) else None
