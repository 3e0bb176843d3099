"""The domains that follow from the constraints which every record must meet."""

from collections import defaultdict
from contextlib import suppress
from fractions import Fraction
from typing import Any

from rdflib.term import Node

from ifonly.ir.features import Change, Kind
from ifonly.readers.ontologies.domains import spelt
from ifonly.readers.ontologies.graph import Unsupported
from ifonly.readers.ontologies.literals import WHOLE_TYPES
from ifonly.readers.ontologies.shacl.records import RecordReader
from ifonly.readers.ontologies.shacl.shapes import BOUNDS, Constraint
from ifonly.readers.ontologies.shacl.survey import instances
from ifonly.readers.ontologies.shacl.values import ValueReader
from ifonly.readers.ontologies.value_sets import NUMBERS


def suggest_domains(reader: RecordReader, constraints: list[Constraint]) -> None:
    by_link: dict[Node, list[Constraint]] = defaultdict(list)
    for each in constraints:
        if (path := reader.shapes.path(each.shape)) is not None and reader.context.cell(path):
            by_link[path].append(each)
    for link, found in by_link.items():
        values = reader.values(link)
        # What is wrong with a constraint is reported when its rule is made.
        with suppress(Unsupported):
            is_number = values.cell.kind is Kind.NUMBER
            keys = (_grid if is_number else _categories)(reader, values, found)
            for key, value in keys.items():
                reader.context.guess(
                    values.cell, key, value, reader.ontology.origin(found[0].shape)
                )


def _grid(reader: RecordReader, values: ValueReader, found: list[Constraint]) -> dict[str, Any]:
    """An end that is excluded stays in the domain, as the shape's rule keeps it out."""
    keys: dict[str, Any] = {}
    stated = reader.context.table.feature(values.cell.name)
    is_whole = any(each.kind == "datatype" and each.value in WHOLE_TYPES for each in found)
    if is_whole and "step" not in stated.keys:
        keys["step"] = Fraction(1)
        reader.whole.add(values.cell)
    allowed = NUMBERS
    for each in found:
        if each.kind in (*BOUNDS, "in"):
            allowed &= values.meeting(each)
    if intervals := list(allowed.intervals()):
        keys |= {"min": intervals[0].low, "max": intervals[-1].high}
    return {key: value for key, value in keys.items() if value is not None}


def _categories(
    reader: RecordReader, values: ValueReader, found: list[Constraint]
) -> dict[str, Any]:
    """Only for a column that needs them: where values are known, any other just breaks the rule."""
    cell, ontology = values.cell, reader.ontology
    stated = reader.context.table.feature(cell.name)
    lists = [ontology.items(each.value) for each in found if each.kind == "in"]
    lists += [instances(ontology, each.value) for each in found if each.kind == "class"]
    if cell.values is not None or not any(lists) or stated.get("change") is Change.NEVER:
        return {}
    known = reader.context.table.trained.get(cell.name, ())
    cell.values = tuple(dict.fromkeys(spelt(ontology, x, known) for x in max(lists, key=len)))
    vars(cell).pop("present", None)  # cached, and now known better
    return {"values": cell.values}
