"""What an ontology's ranges and usage suggest about each column: type, bounds, values, buckets."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING, Any

from rdflib import OWL, RDF, RDFS, XSD, Literal, URIRef
from rdflib.term import Node

from ifonly.ir.expressions import Category
from ifonly.ir.features import Change, Kind
from ifonly.ir.numbers import Interval, plain
from ifonly.readers.draft import FeatureDraft, Setting
from ifonly.readers.features.groups import group_columns
from ifonly.readers.features.kinds import kind_by_keys
from ifonly.readers.ontologies.cells import AnyCell, Cell
from ifonly.readers.ontologies.graph import SWRLB, Ontology, Unsupported, reachable
from ifonly.readers.ontologies.literals import (
    BOUNDS,
    NUMBER_TYPES,
    WHOLE_TYPES,
    is_datatype,
    literal_value,
    number_in,
)
from ifonly.readers.ontologies.signature import Signature, filler_of, one_of
from ifonly.readers.ontologies.terms import Axiom, Part, Term, is_a, parts_of
from ifonly.readers.ontologies.value_sets import NUMBERS, ValueSet, listing, numbers_within

if TYPE_CHECKING:
    from ifonly.readers.sample import Profile

_NUMERIC_BUILT_INS = frozenset(
    SWRLB[name]
    for name in (
        *("lessThan", "lessThanOrEqual", "greaterThan", "greaterThanOrEqual", "add", "subtract"),
        *("multiply", "divide", "abs", "pow", "unaryMinus", "unaryPlus"),
    )
)
# Stands for any use that only makes sense of a number.
_COMPUTED = Term("facets", (XSD.decimal, Term("facet", (XSD.minInclusive, Literal(0)))))

Trained = Mapping[str, tuple[Category, ...]]  # the categories of a model's inputs


class Domains:
    def __init__(
        self,
        signature: Signature,
        axioms: Sequence[Axiom],
        subject: Node,
        mentions: Mapping[Any, Sequence[Node]],
        ranks: Mapping[Node, Fraction],
        trained: Trained,
    ) -> None:
        self.trained = trained
        self.ranks = ranks  # of the individuals that `ifonly:order` numbers
        self.signature, self.ontology = signature, signature.ontology
        self.anything = AnyCell(self.ontology)
        self.kinds_of_record = [*self.ontology.superclasses(subject), OWL.Thing]
        self.axioms = axioms
        self.used: dict[Any, list[Part]] = {
            link: [each if signature.is_datatype(each) else one_of(each) for each in nodes]
            for link, nodes in mentions.items()
        }
        for axiom in axioms:
            for link, use in _uses_in_rule(axiom.term) if axiom.term.kind == "Rule" else ():
                self.used.setdefault(link, []).append(use)
        self.sources: dict[Axiom, str] = {}  # the axioms that gave a feature its domain
        self.implied: set[Axiom] = set()  # the ranges that hold of the whole domain

    def ranges(self, link: Node) -> list[tuple[Part, Axiom]]:
        """The fillers that every record's value lies in."""
        found = [(axiom.term.parts[1], axiom) for axiom in self.signature.about("Range", link)]
        for kind in self.kinds_of_record:
            for axiom in self.signature.about("SubClassOf", kind):
                for part in _conjuncts(axiom.term.parts[1]):
                    is_counted = is_a(part, "exactly", "min") and part.parts[2] > 0
                    if (is_counted or is_a(part, "only", "some")) and part.parts[0] == link:
                        found.append((filler_of(part), axiom))
        return found

    def _written_out(self, filler: Part) -> list[Any]:
        """The filler's parts, and those of the datatypes and enumerated classes that it names."""

        def meanings(part: Any) -> list[Any]:
            if isinstance(part, Term):
                is_open = part.kind in ("and", "or", "facets", "facet", "oneOf", "not")
                return list(part.parts) if is_open else []
            if part in self.signature.definitions:
                return [self.signature.definitions[part]]
            return [each for each in self._defining(part) if is_a(each, "oneOf")]

        return reachable([filler], meanings)

    def _defining(self, name: Any) -> list[Part]:
        stated = self.signature.stated
        return stated("EquivalentTo", name) + stated("SubClassOf", name)

    def allowed(self, fillers: Sequence[Part]) -> ValueSet:
        found = self.anything.present
        for filler in fillers:
            is_plain = self.signature.is_plain(filler)
            for each in [filler] if is_plain else self._defining(filler):
                if self.signature.is_plain(each):
                    with suppress(Unsupported):
                        found &= self.signature.values(self.anything, each)
        return found

    def guess(self, link: Node, stated: FeatureDraft, profile: "Profile | None") -> FeatureDraft:
        """`stated` holds what the author said of the feature outright."""
        ranges = self.ranges(link)
        allowed = self.allowed([filler for filler, _ in ranges])
        parts = [part for filler, _ in ranges for part in self._written_out(filler)]
        keys = self._keys(link, stated, profile, allowed, parts)
        origin = self.ontology.origin(link)
        if {"min", "max", "values", "order"} & keys.keys():
            narrowing = [axiom for filler, axiom in ranges if not is_datatype(filler)]
            self.sources |= dict.fromkeys(narrowing, stated.name)
            origin = narrowing[0].origin if narrowing else origin
        is_bounded = {"min", "max"} & keys.keys() and not {"min", "max"} & stated.keys.keys()
        if is_bounded and _span(keys) <= allowed:
            self.implied.update(axiom for _, axiom in ranges if axiom.term.kind == "Range")
        bounds = [str(part.parts[1]).partition(".")[2] for part in parts if is_a(part, "facet")]
        places = max((len(each) for each in bounds if each.isdigit() and is_bounded), default=0)
        guesses = {key: Setting(value, origin, is_guess=True) for key, value in keys.items()}
        return FeatureDraft(stated.name, guesses, self.ontology.origin(link), places)

    def _keys(
        self,
        link: Node,
        stated: FeatureDraft,
        profile: "Profile | None",
        allowed: ValueSet,
        parts: list[Any],
    ) -> dict[str, Any]:
        told, is_computed = kind_by_keys(stated), "formula" in stated.keys
        if group_columns(stated):
            return _bounds(parts, allowed, profile)
        if not allowed.is_empty and allowed <= listing([False, True]):
            return {"type": Kind.BOOLEAN}
        may_be_listed = told in (None, Kind.CATEGORY, Kind.ORDINAL) and not is_computed
        if may_be_listed and (members := self._enumerated(link, profile is not None)):
            return self._listed(members, stated, profile)
        if told in (None, Kind.NUMBER) and not allowed.is_empty and allowed <= NUMBERS:
            return {"type": Kind.NUMBER} | _bounds(parts, allowed, profile)
        if not may_be_listed:
            return {}
        members = self._members(self.ranges(link))
        if members and (not profile or all(member in self.ranks for member in members)):
            return self._listed(members, stated, profile)
        return {} if told else self._by_use(link, allowed, profile)

    def _enumerated(self, link: Node, has_data: bool) -> list[Node]:
        """The values, in their written order, if there are only a few named ones.

        A row with any other value cannot be read. So where a range or the data can tell what the
        column holds, a restriction is left to be a rule.
        """
        stated = self.signature.stated("Range", link)
        restricted = [] if has_data else [filler for filler, _ in self.ranges(link)]
        for fillers in (stated, restricted):
            allowed = self.allowed(fillers)
            if not (allowed.is_empty or allowed.unlisted or any(allowed.stretches[::2])):
                parts = (part for filler in fillers for part in self._written_out(filler))
                members = (each for part in parts if is_a(part, "oneOf") for each in part.parts)
                return [each for each in members if not self.allowed([one_of(each)]).unlisted]
        return []

    def _members(self, ranges: list[tuple[Part, Axiom]]) -> list[Node]:
        """The range's known individuals or, in a partition of values, its lowest subclasses."""

        def children(kind: Node) -> list[Node]:
            found = self.ontology.subjects(RDFS.subClassOf, kind)
            unions = self.signature.about("DisjointUnionOf", kind)
            found += [part for axiom in unions for part in axiom.term.parts[1:]]
            return [each for each in found if isinstance(each, URIRef)]

        named = [filler for filler, _ in ranges if filler in self.signature.classes]
        kinds: list[Any] = reachable(named[:1], children)
        found = [each for kind in kinds for each in self.ontology.subjects(RDF.type, kind)]
        found = [each for each in found if isinstance(each, URIRef)]
        return sorted(set(found or (k for k in kinds[1:] if not children(k))), key=str)

    def _listed(
        self, members: list[Node], stated: FeatureDraft, profile: "Profile | None"
    ) -> dict[str, Any]:
        is_ranked = all(member in self.ranks for member in members)
        members = sorted(members, key=self.ranks.__getitem__) if is_ranked else members
        known = profile.categories if profile else self.trained.get(stated.name, ())
        values = tuple(dict.fromkeys(spelt(self.ontology, member, known) for member in members))
        if is_ranked:
            return {"order": values}
        is_directed = stated.get("change") in (Change.INCREASE, Change.DECREASE) or (
            {"max_increase", "max_decrease"} & stated.keys.keys()
        )
        is_ordinal = stated.get("type") is Kind.ORDINAL or is_directed
        if is_ordinal and not any(isinstance(value, str) for value in values):
            return {"order": tuple(sorted(values))}
        # Protégé sorts an enumeration, so its order says nothing of which value is higher.
        return {} if stated.get("type") is Kind.ORDINAL else {"values": values}

    def _by_use(self, link: Node, allowed: ValueSet, profile: "Profile | None") -> dict[str, Any]:
        is_text = not allowed.is_empty and (allowed & NUMBERS).is_empty
        if is_text or self.signature.is_object_property(link):
            return {"type": Kind.CATEGORY}
        uses = [*self.signature.fillers.get(link, ()), *self.used.get(link, ())]
        parts = [part for use in uses for part in self._written_out(use)]
        datatypes = {part.datatype if isinstance(part, Literal) else part for part in parts}
        if any(is_a(part, "facet") and part.parts[0] in BOUNDS for part in parts):
            has_no_numbers = profile and not len(profile.numbers)
            return {} if has_no_numbers else {"type": Kind.NUMBER}
        if XSD.boolean in datatypes and (profile is None or profile.is_boolean):
            return {"type": Kind.BOOLEAN}
        if profile or not datatypes - {OWL.Thing, RDFS.Literal}:
            return {}
        return {"type": Kind.NUMBER if datatypes & NUMBER_TYPES else Kind.CATEGORY}

    def partitions(
        self, columns: Mapping[Node, str]
    ) -> Iterator[tuple[Node, dict[str, Any], Axiom]]:
        """Each union of 0/1 columns that split one property, with the columns' meanings."""
        for axiom in self.axioms:
            kind, parts = axiom.term.kind, axiom.term.parts
            if kind in ("EquivalentTo", "SubClassOf") and is_a(parts[1], "or"):
                members = parts[1].parts
            elif kind == "DisjointUnionOf":
                members = parts[1:]
            else:
                continue
            if parts[0] in columns or len(members) < 2 or not all(m in columns for m in members):
                continue
            found = [self._bucket(member) for member in members]
            buckets = [each for each in found if each]
            links = {link for link, _ in buckets}
            if len(buckets) < len(found) or len(links) > 1:
                continue
            if all((a & b).is_empty for (_, a), (_, b) in combinations(buckets, 2)):
                meanings = {columns[m]: each for m, (_, each) in zip(members, buckets, strict=True)}
                yield links.pop(), meanings, axiom

    def _bucket(self, name: Node) -> tuple[Node, ValueSet] | None:
        """The property and the values that define a class, if that is all there is to it."""
        for definition in self.signature.stated("EquivalentTo", name):
            parts = [each for each in _conjuncts(definition) if each not in self.kinds_of_record]
            links = {each.parts[0] if is_a(each, "some", "value") else None for each in parts}
            fillers = [filler_of(each) for each in parts if is_a(each, "some", "value")]
            if len(links) == 1 and isinstance(link := links.pop(), URIRef):
                return link, self.allowed(fillers)
        return None


def spelt(ontology: Ontology, member: Node, known: tuple[Category, ...]) -> Category:
    """A literal or an individual as a category, in a known spelling if it has one."""
    value: Any = literal_value(member) if isinstance(member, Literal) else ontology.name(member)
    if known and not isinstance(value, bool):
        found = Cell("", Kind.CATEGORY, ontology, known).find(member)
        value = value if found is None else found
    return plain(value) if isinstance(value, Fraction) else value


def _conjuncts(part: Part) -> list[Any]:
    if isinstance(part, Term) and part.kind == "and":
        return [inner for each in part.parts for inner in _conjuncts(each)]
    return [part]


def _bounds(parts: list[Any], allowed: ValueSet, profile: "Profile | None") -> dict[str, Any]:
    """An excluded end stays in the domain of a decimal: the range's own rule keeps it out."""
    intervals = list(allowed.intervals())
    if not intervals:
        return {}
    first, last = intervals[0], intervals[-1]
    is_whole = any(part in WHOLE_TYPES for part in parts)
    keys: dict[str, Any] = {"step": Fraction(1)} if is_whole else {}
    written = set(_numbers_in(parts))
    for key, end, is_included, inward in (
        ("min", first.low, first.includes_low, 1),
        ("max", last.high, last.includes_high, -1),
    ):
        # The end of a type such as xsd:int is no domain, though the 0 of a count may have to do.
        if end is not None and (end in written or (abs(end) <= 1 and not profile)):
            keys[key] = (
                end + inward if is_whole and not is_included and end.denominator == 1 else end
            )
    return keys


def _span(keys: Mapping[str, Any]) -> ValueSet:
    return numbers_within(Interval(keys.get("min"), keys.get("max"), includes_high=True))


def _numbers_in(parts: list[Any]) -> Iterator[Fraction]:
    for part in parts:
        if isinstance(part, Literal) and (number := number_in(str(part))) is not None:
            yield number


def _uses_in_rule(rule: Term) -> Iterator[tuple[Part, Part]]:
    """What a rule's built-ins and data ranges say of the properties that bind their variables."""
    atoms = [atom for side in rule.parts for atom in side.parts]
    for link, _, variable in (atom.parts for atom in atoms if atom.kind == "PropertyAtom"):
        for atom in atoms:
            if is_a(variable, "variable") and variable in atom.parts[1:]:
                if atom.kind == "RangeAtom":
                    yield link, atom.parts[0]
                elif atom.kind == "BuiltIn" and atom.parts[0] in _NUMERIC_BUILT_INS:
                    yield link, _COMPUTED
                elif atom.kind == "BuiltIn":
                    yield from ((link, one_of(p)) for p in parts_of(atom) if isinstance(p, Literal))
