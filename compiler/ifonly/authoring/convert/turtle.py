"""A policy as Turtle: OWL and SWRL where they have the same meaning, and annotations elsewhere."""

import os
import re
import unicodedata
from contextlib import suppress
from itertools import count
from typing import Any

from ifonly.authoring.convert.outline import Keys, flow, outline
from ifonly.authoring.convert.standard import (
    RECORD,
    Body,
    Classes,
    Inexpressible,
    Property,
    bounded,
    class_atom,
    joined,
    literal,
    one_of,
)
from ifonly.ir import expressions as ex
from ifonly.ir.features import Change, Feature, Kind
from ifonly.ir.rules import Require, Rule, Set
from ifonly.policy import Policy

_HEADING = """\
@prefix : <urn:ifonly:policy#> .
@prefix ifonly: <urn:ifonly:vocabulary#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix swrl: <http://www.w3.org/2003/11/swrl#> .
@prefix swrlb: <http://www.w3.org/2003/11/swrlb#> .
@prefix var: <urn:swrl:var#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."""


def to_turtle(policy: Policy, folder: str | os.PathLike[str] = ".", data: Any = None) -> str:
    """The whole policy as one Turtle file, for saving in `folder`.

    `data` is the path of a table to name in place of the policy's own.
    """
    parts, writer = outline(policy, folder, data), _Writer()
    writer.say("<urn:ifonly:policy>", "a owl:Ontology", *writer.annotations(parts.settings))
    properties = {
        name: Property(writer.new_name(name), policy.feature(name)) for name in parts.features
    }
    subject = writer.new_name("Record")
    writer.say(subject, "a owl:Class", *writer.annotations({"subject": True}))
    for position, (name, keys) in enumerate(parts.features.items(), 1):
        writer.feature(properties[name], {"column": name, "position": position} | keys, subject)
    for name, text in parts.concepts.items():
        notes = writer.annotations({"label": name, "concept": text})
        writer.say(writer.new_name(name), "a owl:Class", *notes)
    # The values of a group exist only in the policy, so no reasoner could be given them.
    classes = Classes({n: each for n, each in properties.items() if not each.feature.group})
    checked = {rule.name: rule for rule in policy.rules}
    for position, (name, keys) in enumerate(parts.rules.items(), 1):
        keys = {"label": name, "position": position} | keys
        writer.rule(checked[name], keys, classes, subject)
    return writer.text()


class _Writer:
    def __init__(self) -> None:
        self.blocks: list[str] = []
        self.names: set[str] = set()
        self.declarations: dict[str, str] = {}
        self.said: set[tuple] = set()

    def text(self) -> str:
        declared = sorted(f"{name} a {kind} ." for name, kind in self.declarations.items())
        return "\n\n".join([_HEADING, *self.blocks, "\n".join(declared)]) + "\n"

    def say(self, subject: str, *statements: str) -> None:
        self.blocks.append(f"{subject} " + " ;\n    ".join(statements) + " .")

    def new_name(self, name: str) -> str:
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        stem = re.sub(r"\W+", "_", letters).strip("_") or "term"
        options = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        self.names.add(chosen := next(each for each in options if each not in self.names))
        return f":{chosen}"

    def annotations(self, keys: Keys) -> list[str]:
        statements = []
        for key, value in keys.items():
            link = "ifonly:" + re.sub(r"_(.)", lambda match: match[1].upper(), key)
            if key == "label":
                link = "rdfs:label"
            else:
                self.declarations[link] = "owl:AnnotationProperty"
            is_scalar = not isinstance(value, dict | tuple)
            statements.append(f"{link} {literal(value if is_scalar else flow(value))}")
        return statements

    def axiom(self, source: str, link: str, target: str, keys: Keys) -> None:
        """An annotated axiom. Its blank nodes need names, because the annotation points at them."""
        ends, first = [], len(self.blocks)
        for side, end in (("left", source), ("right", target)):
            if end.startswith("["):
                ends.append(f"_:{side}{first}")
                self.say(ends[-1], end[2:-2])
            else:
                ends.append(end)
        self.say(ends[0], f"{link} {ends[1]}")
        triple = f"owl:annotatedSource {ends[0]} ; owl:annotatedProperty {link}"
        pointer = f"a owl:Axiom ; {triple} ; owl:annotatedTarget {ends[1]}"
        self.say("[]", pointer, *self.annotations(keys))
        self.blocks[first:] = ["\n".join(self.blocks[first:])]

    def feature(self, link: Property, keys: Keys, subject: str) -> None:
        keys = {key: value for key, value in keys.items() if key != "term"}
        values = _range(link.feature, keys)
        kind = "a owl:DatatypeProperty, owl:FunctionalProperty"
        truths = ["rdfs:range xsd:boolean"] if keys.get("type") is Kind.BOOLEAN else []
        self.say(link.iri, kind, f"rdfs:domain {subject}", *truths, *self.annotations(keys))
        if values:
            # Some versions of the OWL API lose an unnamed data range that an annotation points at.
            named = self.new_name(f"{link.feature.name} values")
            self.say(named, "a rdfs:Datatype", f"owl:equivalentClass {values}")
            # A domain says where a value may move to. A record that lies outside it may stay.
            self.axiom(link.iri, "rdfs:range", named, {"existing": "allow"})

    def rule(self, rule: Rule, keys: Keys, classes: Classes, subject: str) -> None:
        notes = {k: v for k, v in keys.items() if k in ("label", "position", "existing", "because")}
        for write in (self._inclusion, self._swrl):
            with suppress(Inexpressible):
                return write(rule, notes, classes, subject)
        self.declarations["ifonly:Rule"] = "owl:Class"
        kind = "a owl:NamedIndividual, ifonly:Rule"
        return self.say(self.new_name(f"rule {rule.name}"), kind, *self.annotations(keys))

    def _inclusion(self, rule: Rule, notes: Keys, classes: Classes, subject: str) -> None:
        if type(rule) is not Require or not ex.names_in(rule.condition):
            raise Inexpressible
        # A restriction on the bare subject would be read as a range, and narrow the domain.
        if isinstance(wanted := rule.condition, ex.Implies) and ex.names_in(wanted.left):
            case = classes.where(wanted.left, True)
            target = classes.where(wanted.right, True, or_unknown=True)
        else:
            case, target = classes.where(wanted, False), "owl:Nothing"
        source = joined("intersection", [subject, case])
        self._first_time(source, target)
        self.axiom(source, "rdfs:subClassOf", target, notes)

    def _swrl(self, rule: Rule, notes: Keys, classes: Classes, subject: str) -> None:
        body = Body(classes, [class_atom(subject)])
        if isinstance(rule, Set):
            body.require(rule.condition, True, allow_classes=False)
            # One body serves all heads, so a value that may be unknown would hold back the others.
            if len(rule.assignments) > 1 and any(ex.names_in(a.value) for a in rule.assignments):
                raise Inexpressible
            head = [body.head(each) for each in rule.assignments]
        elif type(rule) is Require and ex.names_in(rule.condition):
            body.require(rule.condition, False, allow_classes=True)
            head = [class_atom("owl:Nothing")]
        else:
            raise Inexpressible
        self._first_time(*body.atoms, *head)
        self.declarations |= dict.fromkeys([RECORD, *body.variables.values()], "swrl:Variable")
        sides = [
            f"swrl:{side} (" + "".join(f"\n        {atom}" for atom in atoms) + " )"
            for side, atoms in (("body", body.atoms), ("head", head))
        ]
        self.say("[]", "a swrl:Imp", *self.annotations(notes), *sides)

    def _first_time(self, *parts: str) -> None:
        """OWL would merge two rules that say the same, and lose the name of one."""
        words = tuple(sorted(" ".join(parts).split()))
        if words in self.said:
            raise Inexpressible
        self.said.add(words)


def _range(feature: Feature, keys: Keys) -> str | None:
    """The feature's `rdfs:range`. The keys that it states are taken out of `keys`."""
    if feature.group or feature.formula or feature.change is Change.DERIVED:
        return None
    if feature.kind is Kind.BOOLEAN:
        return None
    if feature.is_number and {"min", "max"} <= keys.keys():
        ends = {">=": keys.pop("min"), "<=": keys.pop("max")}
        is_whole = feature.step == 1 and all(end.denominator == 1 for end in ends.values())
        keys |= {} if is_whole or feature.step is None else {"step": feature.step}
        return bounded("integer" if is_whole else "decimal", ends)
    if "order" in keys:
        return one_of(feature.values)
    if "values" in keys and not feature.is_number:
        if not all(isinstance(each, str) for each in feature.values):
            keys["type"] = feature.kind
        # Protégé sorts an enumeration when it saves, and the order decides ties.
        if list(feature.values) == sorted(feature.values, key=str):
            del keys["values"]
        return one_of(feature.values)
    return None
