"""What literals and the built-in datatypes stand for. Numbers are one kind, whatever their type."""

import re
from decimal import Decimal
from fractions import Fraction

from rdflib import OWL, RDF, RDFS, XSD, Literal
from rdflib.term import Node

from ifonly.readers.ontologies.graph import Unsupported, local_name

Value = Fraction | bool | str

# The least and the greatest value of each type of whole numbers. No cell reaches 64 bits.
WHOLE_TYPES: dict[Node, tuple[int | None, int | None]] = {
    XSD.integer: (None, None),
    XSD.nonNegativeInteger: (0, None),
    XSD.positiveInteger: (1, None),
    XSD.nonPositiveInteger: (None, 0),
    XSD.negativeInteger: (None, -1),
    XSD.long: (None, None),
    XSD.int: (-(2**31), 2**31 - 1),
    XSD.short: (-(2**15), 2**15 - 1),
    XSD.byte: (-(2**7), 2**7 - 1),
    XSD.unsignedLong: (0, None),
    XSD.unsignedInt: (0, 2**32 - 1),
    XSD.unsignedShort: (0, 2**16 - 1),
    XSD.unsignedByte: (0, 2**8 - 1),
}
NUMBER_TYPES = frozenset({*WHOLE_TYPES, XSD.decimal, XSD.float, XSD.double, OWL.real, OWL.rational})
TEXT_TYPES = frozenset({XSD.string, RDF.PlainLiteral, RDF.langString})
BOUNDS: dict[Node, str] = {
    XSD.minInclusive: ">=",
    XSD.minExclusive: ">",
    XSD.maxInclusive: "<=",
    XSD.maxExclusive: "<",
}

_DECIMAL = re.compile(r"[+-]?(\d{1,100}\.?\d{0,100}|\.\d{1,100})([eE][+-]?[012]?\d{1,2})?")
_RATIO = re.compile(r"[+-]?\d{1,100}/[1-9]\d{0,99}")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def is_datatype(node: object) -> bool:
    return str(node).startswith(str(XSD)) or node in NUMBER_TYPES | TEXT_TYPES | {RDFS.Literal}


def number_in(text: str) -> Fraction | None:
    return Fraction(Decimal(text)) if _DECIMAL.fullmatch(text := text.strip()) else None


def literal_value(literal: Literal) -> Value:
    """Dates and other types that no column has are their text."""
    text, datatype = str(literal), literal.datatype
    value: Value | None = text
    if datatype == XSD.boolean:
        # rdflib may already have turned an ill-typed "yes" into "false".
        value = None if literal.ill_typed else _TRUTHS.get(text.strip())
    elif datatype == OWL.rational and _RATIO.fullmatch(text):
        value = Fraction(text)
    elif datatype in NUMBER_TYPES:
        value = number_in(text)
    if value is None:
        assert datatype is not None
        raise Unsupported(
            f'"{text}" is not a value of type {local_name(datatype)} that a record can hold',
            "write true or false" if datatype == XSD.boolean else "write a number such as 80.5",
        )
    return value


def is_true(node: Node | None) -> bool:
    """Whether an annotation says yes. Protégé leaves a typed-in `true` as plain text."""
    return isinstance(node, Literal) and node.strip().lower() in ("true", "1", "yes")
