"""XML: telling it from other syntaxes, bounding its entities, and OWL/XML as a tree."""

import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin
from xml.parsers import expat

from rdflib import BNode, URIRef

from ifonly.readers.ontologies.syntaxes.faults import Malformed, past_limit
from ifonly.readers.ontologies.syntaxes.functional import STANDARD_PREFIXES, expand, make_literal
from ifonly.readers.ontologies.terms import DEEPEST_NESTING, Term

MOST_ENTITIES = 200
LONGEST_ENTITY = 1_000

_XML = "http://www.w3.org/XML/1998/namespace"
_ENTITY_KINDS = frozenset(
    {"Class", "Datatype", "ObjectProperty", "DataProperty", "AnnotationProperty", "NamedIndividual"}
)
_XML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!|rdf:RDF|Ontology)")


class _RootFound(Exception):
    pass


def xml_root(content: bytes, file: str) -> str | None:
    """The local name of the root element, or None if this is not XML. Checks the entities."""
    sizes: dict[str, int] = {}

    def declare(name: str, is_parameter: int, value: str | None, *_: Any) -> None:
        fix = "use entities only to abbreviate namespaces, or save the ontology as Turtle"
        if value is None or is_parameter:
            raise past_limit(file, f"the XML entity `{name}` is external or a parameter", fix)
        # An entity that is not declared yet could be of any size.
        inner = re.findall(r"&(?!#|(?:amp|lt|gt|quot|apos);)([^;&]*);", value)
        sizes[name] = len(value) + sum(sizes.get(each, LONGEST_ENTITY) for each in inner)
        if sizes[name] > LONGEST_ENTITY or len(sizes) > MOST_ENTITIES:
            limit = f"{MOST_ENTITIES} XML entities of {LONGEST_ENTITY:,} characters"
            raise past_limit(file, f"the entity `{name}` goes past the limit of {limit}", fix)

    def start(name: str, _: Any) -> None:
        raise _RootFound(name)

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.EntityDeclHandler = declare
    parser.StartElementHandler = start
    try:
        _parse(parser, content)
    except _RootFound as found:
        namespace, _, name = found.args[0].rpartition(" ")
        # Turtle may begin with a relative IRI, such as <a>.
        return name if namespace or _XML_START.match(content) else None
    except Malformed:
        if _XML_START.match(content):
            raise
    return None


@dataclass
class Element:
    name: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def base(self) -> str | None:
        return self.attributes.get(f"{_XML} base")


def read_elements(content: bytes) -> Element:
    """The root element. Needs `xml_root` to have checked the entities."""
    unclosed = [Element("", {}, 0)]

    def start(name: str, attributes: dict[str, str]) -> None:
        element = Element(name.rpartition(" ")[2], attributes, parser.CurrentLineNumber)
        unclosed[-1].children.append(element)
        unclosed.append(element)
        if len(unclosed) > DEEPEST_NESTING:
            raise RecursionError

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: unclosed.pop()
    parser.CharacterDataHandler = lambda text: unclosed[-1].pieces.append(text)
    _parse(parser, content)
    return unclosed[0].children[0]


def _parse(parser: Any, content: bytes) -> None:
    try:
        parser.Parse(content, True)
    except expat.ExpatError as failure:
        raise Malformed(expat.ErrorString(failure.code), failure.lineno) from None
    except (LookupError, ValueError) as failure:
        raise Malformed(f"its encoding cannot be read ({failure})", 1) from None


def read_owl_xml(content: bytes, base: str) -> Term:
    """The tree that the same ontology has in functional syntax."""
    root = read_elements(content)
    iri = root.attributes.get("ontologyIRI")
    reader = _OwlXml(root, root.base or iri or base)
    header = [URIRef(each) for each in (iri, root.attributes.get("versionIRI")) if each]
    axioms = [reader.read(child) for child in root.children if child.name != "Prefix"]
    return Term("Ontology", (*header, *axioms), root.line)


class _OwlXml:
    def __init__(self, root: Element, base: str) -> None:
        self.base = base
        self.blanks: dict[str, BNode] = {}
        self.prefixes = STANDARD_PREFIXES | {
            child.attributes.get("name", ""): self.attribute(child, "IRI")
            for child in root.children
            if child.name == "Prefix"
        }

    def read(self, element: Element) -> Any:
        name, line = element.name, element.line
        if name in _ENTITY_KINDS:
            return self.entity(element)
        match name:
            case "IRI":
                return self.resolve(element.text.strip(), line)
            case "AbbreviatedIRI":
                return expand(element.text.strip(), self.prefixes, line)
            case "AnonymousIndividual":
                return self.blanks.setdefault(self.attribute(element, "nodeID"), BNode())
            case "Literal":
                datatype = element.attributes.get("datatypeIRI")
                language = element.attributes.get(f"{_XML} lang")
                # Here, unlike in functional syntax, a plain literal does not end in `@language`.
                is_typed = datatype and not datatype.endswith("#PlainLiteral")
                iri = self.resolve(datatype or "", line) if is_typed else None
                return make_literal(element.text, iri, language, line)
            case "Import":
                return Term(name, (self.resolve(element.text.strip(), line),), line)
        parts: list[Any] = []
        if name in ("Variable", "BuiltInAtom"):
            parts.append(self.entity(element))
        if name.endswith("Cardinality"):
            if not re.fullmatch(r"[0-9]{1,9}", count := self.attribute(element, "cardinality")):
                raise Malformed(f"the cardinality `{count}` is not a count", line)
            parts.append(int(count))
        for child in element.children:
            if child.name == "FacetRestriction":
                parts.append(self.resolve(self.attribute(child, "facet"), line))
                parts.extend(map(self.read, child.children))
            elif name == "Declaration" and child.name in _ENTITY_KINDS:
                parts.append(Term(child.name, (self.entity(child),), line))
            else:
                parts.append(self.read(child))
        return Term(name, tuple(parts), line)

    def entity(self, element: Element) -> URIRef:
        if short := element.attributes.get("abbreviatedIRI"):
            return expand(short, self.prefixes, element.line)
        return self.resolve(self.attribute(element, "IRI"), element.line)

    def resolve(self, iri: str, line: int) -> URIRef:
        if re.match(r"[A-Za-z][\w+.-]*:", iri):
            return URIRef(iri)
        # Protégé abbreviates by cutting off the base, even one that ends in `#` or is a URN.
        if iri.startswith("#") or self.base.endswith(("#", "/", ":")):
            return URIRef((self.base.partition("#")[0] if iri[:1] == "#" else self.base) + iri)
        if iri.startswith("/") and not iri.startswith("//"):
            return URIRef(self.base + iri)
        try:
            return URIRef(urljoin(self.base, iri))
        except ValueError:
            raise Malformed(f"`{iri}` is not an IRI", line) from None

    @staticmethod
    def attribute(element: Element, name: str) -> str:
        if name not in element.attributes:
            raise Malformed(f"`{element.name}` lacks the attribute `{name}`", element.line)
        return element.attributes[name]
