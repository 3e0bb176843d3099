"""The annotations of `urn:ifonly:vocabulary#`.

Each is named after a YAML key and holds that key's value. They are handed to the YAML reader as
nodes, so both notations have the same keys, checks and messages.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from rdflib import OWL, RDF, RDFS, SH, BNode, Literal, URIRef
from rdflib.term import Node

from ifonly.ir.diagnostics import Diagnostic, PolicyError
from ifonly.ir.origins import NOWHERE, Origin
from ifonly.readers.draft import Draft
from ifonly.readers.mistakes import collecting, mistake, suggestion
from ifonly.readers.ontologies.graph import (
    IFONLY,
    SWRL,
    Ontology,
    Unsupported,
    is_built_in,
    local_name,
    reachable,
)
from ifonly.readers.ontologies.literals import number_in
from ifonly.readers.yaml_files import nodes
from ifonly.readers.yaml_files.composing import compose
from ifonly.readers.yaml_files.definition import FEATURE_KEYS, POLICY_KEYS, RULE_KEYS
from ifonly.readers.yaml_files.drafting import read_yaml_node

_SETTINGS = frozenset(POLICY_KEYS) - {"features", "concepts", "rules", "subject", "include"}
_OWN_KEYS = frozenset({"column", "position", "subject", "ignore", "rule", "concept"})
_RULE_KINDS = frozenset({"always", "never", "if", "then", "set", "observed", "avoid"})
_LISTING_KEYS = (frozenset(FEATURE_KEYS) | {"column", "position"}) - {"label", "term"}
_LISTS = ("values", "order", "missing", "observed", "one_hot", "thermometer")
_STRUCTURED = (*_LISTS, "baseline", "set", "tests")
_LIMITING = ("never", "increase", "decrease", "derived")
_AS_WRITTEN = "raw"  # a style of scalar that is neither typed nor stripped of quotes


def _key(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)


@dataclass(frozen=True, eq=False)
class _Annotation(nodes.Document):
    """An annotation's text. Its mistakes are placed at the annotation's own line."""

    place: Origin = field(default=NOWHERE)

    def origin(self, start: nodes.Position, end: nodes.Position, rule: str | None = None) -> Origin:
        return replace(super().origin(start, end, rule), file=self.place.file, line=self.place.line)


class Vocabulary:
    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self.diagnostics: list[Diagnostic] = []
        self.keys: dict[Node, dict[str, Node]] = {}  # the predicate of each key that a node has
        known = {*FEATURE_KEYS, *RULE_KEYS, *_SETTINGS, *_OWN_KEYS}
        for predicate in ontology.predicates:
            if str(predicate).startswith(IFONLY):
                key = _key(local_name(predicate))
                for subject, _ in ontology.pairs(predicate):
                    if key in known:
                        self.keys.setdefault(subject, {})[key] = predicate
                    else:
                        self._report_unknown(subject, predicate, known)
            elif not is_built_in(predicate):
                self._report_lookalike(predicate, known)
        self.headers = ontology.subjects(RDF.type, OWL.Ontology)
        self.ranks = {
            node: number
            for node, keys in self.keys.items()
            if self._is_individual(node) and keys.keys() == {"order"}
            if (number := number_in(self.text([node], "order") or "")) is not None
        }

    def _is_individual(self, node: Node) -> bool:
        kinds = self.ontology.objects(node, RDF.type)
        return all(kind == OWL.NamedIndividual or not is_built_in(kind) for kind in kinds)

    def _report_unknown(self, subject: Node, predicate: Node, known: set[str]) -> None:
        spelt = (re.sub("_(.)", lambda part: part[1].upper(), key) for key in sorted(known))
        self.diagnostics.append(
            Diagnostic(
                "unknown-annotation",
                f"the vocabulary has no `ifonly:{local_name(predicate)}`",
                suggestion(local_name(predicate), spelt, "annotations are named after YAML keys"),
                self.ontology.origin(subject, predicate),
            )
        )

    def _report_lookalike(self, predicate: Node, known: set[str]) -> None:
        """An annotation that was meant as ours, and would leave a feature free to change."""
        name = self.ontology.name(predicate)
        is_mistyped = "ifonly" in str(predicate).lower().removesuffix(name.lower())
        if _key(name) not in known or not (is_mistyped or name == "change"):
            return
        for term, value in self.ontology.pairs(predicate):
            kinds = self.ontology.objects(term, RDF.type)
            is_term = OWL.NamedIndividual not in kinds and all(map(is_built_in, kinds))
            if is_term and (is_mistyped or str(value).lower() in _LIMITING):
                self.diagnostics.append(
                    Diagnostic(
                        "unknown-annotation",
                        f"<{predicate}> is not `ifonly:{name}`, and would have no effect",
                        f"use <{IFONLY[name]}>; `ifonly convert --vocabulary` writes it out",
                        self.ontology.origin(term, predicate),
                    )
                )

    def text(self, places: Iterable[Node], key: str) -> str | None:
        """The key's value on the first of these nodes that has it."""
        for node in places:
            if predicate := self.keys.get(node, {}).get(key):
                return self.ontology.label(self.ontology.objects(node, predicate)[0]).strip()
        return None

    def position(self, places: Iterable[Node]) -> tuple[bool, Fraction]:
        """A key for sorting that puts unnumbered things last."""
        number = number_in(self.text(places, "position") or "")
        return number is None, number or Fraction(0)

    def because(self, places: Iterable[Node]) -> str | None:
        places = list(places)
        comments = (
            str(each) for node in places for each in self.ontology.objects(node, RDFS.comment)
        )
        return self.text(places, "because") or next(filter(str.strip, comments), None)

    def _is_rule(self, node: Node) -> bool:
        return bool(_RULE_KINDS & self.keys[node].keys())

    def features(self) -> list[Node]:
        """The terms that an annotation lists as features."""
        return [
            node
            for node, keys in self.keys.items()
            if isinstance(node, URIRef)
            and (_LISTING_KEYS & keys.keys()) - {"override"}
            and node not in self.headers
            and node not in self.ranks
            and not (self._is_rule(node) or "concept" in keys or self._is_axiom(node))
        ]

    def _is_axiom(self, node: Node) -> bool:
        about = self.ontology.about(node)
        is_shape = any(str(each).startswith(str(SH)) for each in about) and not (
            {"column", "change"} & self.keys[node].keys()
        )
        return is_shape or SWRL.head in about or SWRL.body in about

    def misplaced(self) -> Iterator[Diagnostic]:
        """Annotations that would otherwise do nothing, without a word."""
        features = set(self.features())
        for node, keys in self.keys.items():
            allowed = {"rule", "ignore", "position", "because", "existing", "override"}
            allowed |= self._settings_for(node) | {"subject", "concept"}
            allowed |= {"order"} if node in self.ranks else set()
            allowed |= {*FEATURE_KEYS, "column"} if node in features else {"label"}
            allowed |= set(RULE_KEYS) if self._is_rule(node) else set()
            allowed |= {"weight"} if SH.severity in self.ontology.about(node) else set()
            if (self.text([node], "existing") or "allow").lower() not in ("allow", "forbid"):
                place = self.ontology.origin(node, keys["existing"])
                yield Diagnostic(
                    "bad-value", "`existing` is unclear", "write `allow` or `forbid`", place
                )
            for key in sorted(keys.keys() - allowed):
                home = "the ontology itself" if key in _SETTINGS else "a property or a class"
                yield Diagnostic(
                    "unknown-annotation",
                    f"`ifonly:{local_name(keys[key])}` means nothing here",
                    f"put it on {'a rule' if key in RULE_KEYS else home}",
                    self.ontology.origin(node, keys[key]),
                )

    def _settings_for(self, node: Node) -> frozenset[str]:
        """`missing` and `ignore` mean something else on a term. Other settings may be anywhere."""
        return _SETTINGS if node in self.headers else _SETTINGS - {"missing", "ignore", "override"}

    def settings(self) -> list[Draft]:
        wanted = {node: self._settings_for(node) & keys.keys() for node, keys in self.keys.items()}
        return [
            self._draft(n, partial(self._entries, n, keys)) for n, keys in wanted.items() if keys
        ]

    def feature(self, node: Node, name: str) -> Draft:
        return self._named("features", node, name, lambda: self._entries(node, FEATURE_KEYS))

    def concepts(self) -> list[Draft]:
        def concept(node: Node) -> Draft:
            return self._named(
                "concepts", node, self.ontology.label(node), lambda: self._value(node, "concept")
            )

        return [concept(node) for node, keys in self.keys.items() if "concept" in keys]

    def rules(
        self, name_of: Callable[[str | None, str], str]
    ) -> Iterator[tuple[Draft, list[Node]]]:
        """Each rule, with the nodes that carry its annotations."""
        found: list[tuple[str | None, str, Node, Node | None, list[Node]]] = []
        for node in self.keys:
            if self._is_rule(node):
                text = " ".join(self.text([node], key) or "" for key in RULE_KEYS)
                is_named = isinstance(node, URIRef) or self.ontology.labels(node)
                found.append(
                    (self.ontology.label(node) if is_named else None, text, node, None, [node])
                )
            for text_node in self.ontology.objects(node, IFONLY.rule):
                notes = self.ontology.annotations(node, IFONLY.rule, text_node)
                label = next((each for note in notes for each in self.ontology.labels(note)), None)
                found.append((label, str(text_node), node, text_node, notes))
        for label, text, node, condition, notes in sorted(found, key=lambda f: (f[0] or "", f[1])):
            keys_of = partial(self._rule_keys, node, condition, notes)
            yield self._named("rules", node, name_of(label, text), keys_of), notes

    def _rule_keys(self, node: Node, condition: Node | None, notes: list[Node]) -> nodes.Entries:
        place = self.ontology.origin(node, *((IFONLY.rule, condition) if condition else ()))
        entries = [pair for note in notes for pair in self._entries(note, RULE_KEYS).entries]
        if condition is not None:
            entries.append((_scalar("always", place), _scalar(str(condition), place)))
        if not self.text(notes, "because") and (because := self.because(notes)):
            entries.append((_scalar("because", place), _scalar(because, place)))
        return _mapping(entries, place)

    def _named(self, section: str, node: Node, name: str, value: Callable[[], nodes.Node]) -> Draft:
        place = self.ontology.origin(node)

        def root() -> nodes.Entries:
            named = _mapping([(_scalar(name, place), value())], place)
            return _mapping([(_scalar(section, place), named)], place)

        return self._draft(node, root)

    def _draft(self, node: Node, root: Callable[[], nodes.Node]) -> Draft:
        draft = Draft(is_partial=True)
        with collecting(draft.diagnostics):
            return read_yaml_node(root(), Path(self.ontology.origin(node).file or "").parent)
        return draft

    def _entries(self, node: Node, wanted: Iterable[str]) -> nodes.Entries:
        keys = self.keys.get(node, {})
        entries = [
            (_scalar(key, self.ontology.origin(node, keys[key])), self._value(node, key))
            for key in sorted(keys.keys() & set(wanted))
        ]
        return _mapping(entries, self.ontology.origin(node))

    def _value(self, node: Node, key: str) -> nodes.Node:
        predicate = self.keys[node][key]
        place = self.ontology.origin(node, predicate)
        parts = [
            self._part(key, value, self.ontology.origin(node, predicate, value))
            for value in self.ontology.objects(node, predicate)
        ]
        if len(parts) == 1:
            return parts[0]
        if key not in ("values", "missing", "observed", "ignore"):
            message = f"`{self.ontology.label(node)}` has `ifonly:{local_name(predicate)}` twice"
            fix = 'keep one; a list goes in one annotation, as in "[low, high]"'
            raise mistake("duplicate-key", message, fix, place)
        items = [i for p in parts for i in (p.items if isinstance(p, nodes.Items) else [p])]
        return nodes.Items(parts[0].document, parts[0].start, parts[0].end, items)

    def _part(self, key: str, value: Node, place: Origin) -> nodes.Node:
        if isinstance(value, BNode) or value == RDF.nil:
            try:
                members = self.ontology.items(value)
            except Unsupported as fault:
                raise mistake("bad-value", fault.reason, fault.help, place) from None
            return nodes.Items(*_span("", place), [self._member(each, place) for each in members])
        if not isinstance(value, Literal):
            member = self._member(value, place)
            return nodes.Items(*_span("", place), [member]) if key in _LISTS else member
        text = value.strip()
        if key not in _STRUCTURED and not (key == "ignore" and text.startswith("[")):
            return _scalar(text, place)
        if key in _LISTS and not text.startswith(("[", "{", "- ")):
            is_mapping = key in ("one_hot", "thermometer") and ": " in text
            text = "{" + text + "}" if is_mapping else f"[{text}]"
        if key == "baseline" and text.startswith(("[", "(")):
            return _scalar(text, place)
        return self._composed(text, place, _AS_WRITTEN if key == "set" else "")

    def _member(self, member: Node, place: Origin) -> nodes.Scalar:
        if not isinstance(member, Literal):
            return _scalar(self.ontology.name(member), place)
        return _scalar(str(member), place, _AS_WRITTEN if isinstance(member.value, str) else "")

    def _composed(self, text: str, place: Origin, plain_style: str) -> nodes.Node:
        found: list[Diagnostic] = []
        root = None
        with collecting(found):
            root = compose(text, place.file or "", found)
        if root is None or found:
            moved = (replace(each.origin, file=place.file, line=place.line) for each in found)
            raise PolicyError(*(replace(d, origin=at) for d, at in zip(found, moved, strict=True)))
        document = _Annotation(place.file or "", root.document.lines, place)
        for node in reachable([root], _children):
            node.document = document
            if isinstance(node, nodes.Scalar) and not node.is_null:
                node.style = node.style or plain_style
        return root


def _children(node: nodes.Node) -> list[nodes.Node]:
    if isinstance(node, nodes.Entries):
        return [part for pair in node.entries for part in pair]
    return node.items if isinstance(node, nodes.Items) else []


def _span(text: str, place: Origin) -> tuple[_Annotation, nodes.Position, nodes.Position]:
    lines = text.split("\n")
    return _Annotation(place.file or "", lines, place), (0, 0), (len(lines) - 1, len(lines[-1]))


def _scalar(text: str, place: Origin, style: str = _AS_WRITTEN) -> nodes.Scalar:
    return nodes.Scalar(*_span(text, place), text, style)


def _mapping(entries: list[tuple[nodes.Scalar, nodes.Node]], place: Origin) -> nodes.Entries:
    return nodes.Entries(*_span("", place), entries)
