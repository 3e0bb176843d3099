"""What the parts of the reader share: names of rules, `ignore`, and the draft being filled."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from rdflib import URIRef
from rdflib.term import Node

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.features import Kind
from ifonly.ir.origins import Origin
from ifonly.readers.draft import Draft, FeatureDraft, Setting
from ifonly.readers.mistakes import suggestion
from ifonly.readers.ontologies.binding import is_called
from ifonly.readers.ontologies.cells import Cell
from ifonly.readers.ontologies.graph import IFONLY, Ontology
from ifonly.readers.ontologies.literals import is_true
from ifonly.readers.ontologies.record import Record, Table

_LONGEST_NAME = 60
_SIGNS = {">=": "from", "<=": "to", ">": "over", "<": "under", "->": "implies"}


@dataclass
class Survey:
    """What SHACL shapes add to the terms that are to be bound."""

    paths: list[URIRef] = field(default_factory=list)
    targets: list[URIRef] = field(default_factory=list)
    mentions: dict[Any, list[Node]] = field(default_factory=dict)


class Names:
    def __init__(self) -> None:
        self.taken: set[str] = set()

    def new(self, label: str | None, text: str) -> str:
        """The label or else a name made from the text, which other rules do not disturb."""
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
        name = label or _slug(text, digest)
        for suffix in (digest, *range(2, 2 + len(self.taken))) if name in self.taken else ():
            if f"{name}-{suffix}" not in self.taken:
                name = f"{name}-{suffix}"
                break
        self.taken.add(name)
        return name


def _slug(text: str, digest: str) -> str:
    text = re.sub(r"\?\w+|\b(?:integer|decimal|float|double|int)(?=\[)", " ", text)
    text = re.sub(r"(\.\d*[1-9])0+\b|\.0+\b", r"\1", text)  # editors respell 40 as 40.0
    words = re.findall(r"->|[<>]=?|(?<![\w-])-?\d[\d.]*\b|\w+", text)
    name = "-".join(_SIGNS.get(word, re.sub("^-", "minus-", word)) for word in words).lower()
    if 0 < len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 7].rpartition('-')[0] or 'rule'}-{digest}"


class Ignoring:
    def __init__(self, ontology: Ontology, setting: Setting | None) -> None:
        self.ontology, self.setting = ontology, setting
        self.names: tuple[str, ...] = setting.value if setting else ()
        self.marked = {node for node, value in ontology.pairs(IFONLY.ignore) if is_true(value)}
        self.used: set[str] = set()
        self._calling: dict[Node, set[str]] = {}
        self.offered: dict[str, None] = {}

    def __call__(self, *things: str | Node | None) -> bool:
        found = set()
        for thing in things if self.names else ():
            if isinstance(thing, Node):
                if thing not in self._calling:
                    names = (name for name in self.names if is_called(self.ontology, thing, name))
                    self._calling[thing] = set(names)
                found |= self._calling[thing]
            elif thing:
                found |= {name for name in self.names if name.split() == thing.split()}
                self.offered[thing] = None
        self.used |= found
        return bool(found) or any(thing in self.marked for thing in things)

    def unused(self) -> Iterator[Diagnostic]:
        for name in self.names:
            if name not in self.used and self.setting:
                yield Diagnostic(
                    "nothing-to-ignore",
                    f"`ignore` names `{name}`, which is no axiom, rule, shape or term",
                    suggestion(name, list(self.offered)[:2000], "use the name in the error"),
                    self.setting.origin,
                    "warning",
                )


@dataclass
class Context:
    ontology: Ontology
    record: Record
    table: Table
    features: dict[str, FeatureDraft]
    names: Names
    is_ignored: Ignoring
    member: Callable[[Node], ex.Expression]  # when the record is entailed to be in a class
    draft: Draft = field(default_factory=Draft)

    @property
    def subject(self) -> Node:
        return self.record.subject

    @property
    def property_cells(self) -> dict[Node, Cell]:
        return self.record.cells

    def cell(self, term: Node) -> Cell | None:
        return self.record.cells.get(term)

    def rule_name(self, label: str | None, text: str) -> str:
        return self.names.new(label, text)

    def guess(self, cell: Cell, key: str, value: Any, origin: Origin) -> None:
        """Suggests a part of the column's domain, unless a range already has."""
        fits = (cell.kind is Kind.NUMBER) == (key in ("min", "max", "step"))
        if fits and cell.kind is not Kind.BOOLEAN and cell.name in self.features:
            self.features[cell.name].keys.setdefault(key, Setting(value, origin, is_guess=True))
