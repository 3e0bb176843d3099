"""OWL's functional syntax, read as a tree."""

import re
from collections.abc import Iterator
from typing import Any

from rdflib import OWL, RDF, RDFS, XSD, BNode, Literal, URIRef

from ifonly.readers.ontologies.syntaxes.faults import Malformed
from ifonly.readers.ontologies.terms import DEEPEST_NESTING, Term

STANDARD_PREFIXES = {"owl": str(OWL), "rdf": str(RDF), "rdfs": str(RDFS), "xsd": str(XSD)}

_IRI = r"<[^<>\s]*+>"
_WORD = r"""[^\s()<>"^=\#]++"""
_TOKEN = re.compile(
    rf"""(?P<space> \s++ | \#[^\n]*+ )
       | Prefix \s*+ \( \s*+ (?P<prefix> [^\s:()]*+ ) : \s*+ = \s*+ (?P<namespace> {_IRI} ) \s*+ \)
       | (?P<open> [A-Za-z]++ ) \s*+ \(
       | (?P<close> \) )
       | (?P<group> \( )
       | " (?P<text> (?: [^"\\]++ | \\. )*+ ) "
         (?: \s*+ \^\^ \s*+ (?P<datatype> {_IRI} | {_WORD} ) | @ (?P<language> [A-Za-z0-9-]++ ) )?
       | (?P<name> {_IRI} | {_WORD} )""",
    re.VERBOSE | re.DOTALL,
)


def read_functional(text: str) -> Term:
    prefixes = dict(STANDARD_PREFIXES)
    blanks: dict[str, BNode] = {}
    unclosed: list[tuple[str, list[Any], int]] = [("", [], 1)]
    for token, line in _tokens(text):
        parts = unclosed[-1][1]
        if token["namespace"]:
            prefixes[token["prefix"]] = token["namespace"][1:-1]
        elif token["open"] or token["group"]:
            unclosed.append((token["open"] or "List", [], line))
            if len(unclosed) > DEEPEST_NESTING:
                raise RecursionError
        elif token["close"]:
            if len(unclosed) == 1:
                raise Malformed("this `)` closes nothing", line)
            kind, parts, start = unclosed.pop()
            unclosed[-1][1].append(Term(kind, tuple(parts), start))
        elif token["text"] is not None:
            datatype = _iri(token["datatype"], prefixes, line) if token["datatype"] else None
            lexical = re.sub(r'\\(["\\])', r"\1", token["text"])
            parts.append(make_literal(lexical, datatype, token["language"], line))
        elif re.fullmatch(r"[0-9]{1,9}", name := token["name"]):
            parts.append(int(name))
        elif name.startswith("_:"):
            parts.append(blanks.setdefault(name, BNode()))
        else:
            parts.append(_iri(name, prefixes, line))
    kind, parts, start = unclosed[-1]
    if kind:
        raise Malformed(f"this `{kind}(` is never closed", start)
    if len(parts) != 1 or not isinstance(parts[0], Term) or parts[0].kind != "Ontology":
        stray = getattr(parts[-1], "line", None) if parts else None
        raise Malformed("all but the prefixes must lie within one `Ontology( ... )`", stray)
    return parts[0]


def make_literal(text: str, datatype: URIRef | None, language: str | None, line: int) -> Literal:
    if datatype == RDF.PlainLiteral and not language and "@" in text:
        text, _, language = text.rpartition("@")
    if not language:
        return Literal(text, datatype=None if datatype == RDF.PlainLiteral else datatype)
    try:
        return Literal(text, lang=language)
    except ValueError:
        raise Malformed(f"`{language}` is not a language tag", line) from None


def expand(name: str, prefixes: dict[str, str], line: int) -> URIRef:
    prefix, colon, local = name.partition(":")
    if not colon:
        raise Malformed(f"`{name}` needs a prefix, as in `:{name}`", line)
    if prefix not in prefixes:
        raise Malformed(f"the prefix `{prefix}:` is not declared", line)
    return URIRef(prefixes[prefix] + local)


def _iri(name: str, prefixes: dict[str, str], line: int) -> URIRef:
    return URIRef(name[1:-1]) if name.startswith("<") else expand(name, prefixes, line)


def _tokens(text: str) -> Iterator[tuple[re.Match[str], int]]:
    position, line = 0, 1
    while position < len(text):
        token = _TOKEN.match(text, position)
        if token is None:
            raise Malformed(f"`{text[position : position + 20]}` cannot stand here", line)
        if not token["space"]:
            yield token, line
        position, line = token.end(), line + token[0].count("\n")
