"""The record as the ontology sees it: a feature and a cell for each bound term."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from rdflib.term import Node

from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.features import Change, Column, Feature, Kind
from ifonly.ir.numbers import Interval
from ifonly.readers.draft import Draft, FeatureDraft, Setting
from ifonly.readers.features.building import FeatureBuilder
from ifonly.readers.features.groups import group_columns
from ifonly.readers.features.kinds import kind_by_keys
from ifonly.readers.features.uses import Uses
from ifonly.readers.merging import merge
from ifonly.readers.mistakes import mistake
from ifonly.readers.ontologies.binding import Binder, spellings
from ifonly.readers.ontologies.cells import Cell
from ifonly.readers.ontologies.domains import Domains, Trained
from ifonly.readers.ontologies.formulas import Formula, has
from ifonly.readers.ontologies.graph import local_name
from ifonly.readers.ontologies.terms import Axiom
from ifonly.readers.ontologies.value_sets import NUMBERS, ValueSet, listing, numbers_within

if TYPE_CHECKING:
    from ifonly.readers.sample import Profile, Sample


@dataclass
class Record:
    subject: Node
    cells: dict[Node, Cell] = field(default_factory=dict)  # of the properties
    members: dict[Node, Formula] = field(default_factory=dict)  # of the classes

    def binds(self, term: Any) -> bool:
        return term in self.cells or term in self.members


@dataclass
class Table:
    """What is known of the columns before the ontology is read."""

    stated: Draft
    columns: Sequence[str] | None
    sample: "Sample | None"
    trained: Trained

    def feature(self, name: str) -> FeatureDraft:
        return next(
            (each for each in self.stated.features if each.name == name), FeatureDraft(name)
        )

    def profile(self, name: str) -> "Profile | None":
        place = self.sample.places([name]).get(name) if self.sample else None
        if self.sample is None or place is None:
            return None
        missing = (*(self.feature(name).get("missing") or ()), *(self.stated.get("missing") or ()))
        profile = self.sample.profile(place, missing)
        return None if profile.is_empty else profile

    def could_be_boolean(self, name: str) -> bool:
        feature, profile = self.feature(name), self.profile(name)
        if group_columns(feature) or (kind := kind_by_keys(feature)) not in (None, Kind.BOOLEAN):
            return False
        return kind is Kind.BOOLEAN or profile is None or profile.is_boolean

    def build(self, more: Sequence[FeatureDraft]) -> dict[str, Feature]:
        """The features as linking will make them. It will also report their mistakes."""
        draft = merge([self.stated, Draft(features=list(more))])
        known = {name: Column(name) for name in self.columns or ()}
        return FeatureBuilder(draft, self.sample, known, Uses(draft)).build()


class Drafter:
    """Drafts a feature for each bound term. `table` holds the annotated features too."""

    def __init__(self, binder: Binder, domains: Domains, table: Table, yaml: Draft) -> None:
        self.binder, self.domains, self.table, self.yaml = binder, domains, table, yaml
        self.ontology = binder.ontology
        self.features: dict[Node, FeatureDraft] = {}
        self.groups: dict[Axiom, str] = {}
        self.lacking: list[FeatureDraft] = []  # with no domain, unless a shape gives one
        self.diagnostics: list[Diagnostic] = []
        self.grouped = {c for each in table.stated.features for c in group_columns(each)}

    def draft(self) -> None:
        for link, meanings, axiom in self.domains.partitions(self.binder.columns):
            self._add_group(link, meanings, axiom)
        for term, name in self.binder.columns.items():
            if term not in self.features and name not in self.grouped:
                self.features[term] = self._guess(term, self.table.feature(name))
        for term, feature in self.features.items():
            self._describe(term, feature)

    def _guess(self, term: Node, stated: FeatureDraft) -> FeatureDraft:
        if not self.binder.is_class(term):
            return self.domains.guess(term, stated, self.table.profile(stated.name))
        feature = FeatureDraft(stated.name, origin=self.ontology.origin(term))
        if not (group_columns(stated) or kind_by_keys(stated) or stated.get("formula")):
            _suggest(feature, "type", Kind.BOOLEAN)
        return feature

    def _add_group(self, link: Node, meanings: Mapping[str, ValueSet], axiom: Axiom) -> None:
        name = self.binder.columns.get(link, self.ontology.name(link))
        stated = self.table.feature(name)
        if link in self.features or group_columns(stated) or self.grouped & meanings.keys():
            return
        has_own_column = name in (self.table.columns or ()) or kind_by_keys(stated) is Kind.NUMBER
        ranges = self.domains.allowed([filler for filler, _ in self.domains.ranges(link)])
        sets = [each if has_own_column else each & ranges for each in meanings.values()]
        spans = [list(each.intervals()) for each in sets]
        one_hot: dict[str, Any]
        if all(each <= NUMBERS for each in sets) and all(len(each) == 1 for each in spans):
            ordered = sorted(zip(meanings, spans, strict=True), key=lambda p: _start(p[1][0]))
            one_hot = {column: span for column, (span,) in ordered}
        elif not has_own_column and all(each.is_single and each.listed for each in sets):
            members: list[Any] = [next(iter(each.listed)) for each in sets]
            values = (self.ontology.name(m) if isinstance(m, Node) else m for m in members)
            one_hot = dict(zip(meanings, values, strict=True))
        else:
            return
        for term in self.binder.listed:
            if self.binder.columns.get(term) in meanings:
                bucket, whole = self.ontology.label(term), self.ontology.label(link)
                raise mistake(
                    "unknown-annotation",
                    f"`{bucket}` is annotated as a feature, but is one value of `{whole}`",
                    f"move its annotations to `{whole}`",
                    self.ontology.origin(term),
                )
        group = {"one_hot": Setting(one_hot, axiom.origin)}
        feature = self.features[link] = self._guess(link, replace(stated, keys=stated.keys | group))
        feature.keys |= group
        self.binder.columns[link] = self.groups[axiom] = name
        self.grouped |= meanings.keys()

    def _describe(self, term: Node, feature: FeatureDraft) -> None:
        _suggest(feature, "term", str(term))
        label = self.ontology.label(term)
        is_respelling = label == local_name(term) or len(spellings(label)) > 1
        if label != feature.name and not is_respelling:
            _suggest(feature, "label", label)
        is_listed = term in self.binder.listed or any(
            each.name == feature.name for each in self.yaml.features
        )
        has_range = {"values", "order", "one_hot"} & feature.keys.keys() or (
            {"min", "max"} <= feature.keys.keys()
        )
        # A range is the ontology's way to list a feature, but YAML's `others` speaks for its file.
        others = self.yaml.get("others") or (None if has_range else self.table.stated.get("others"))
        if others and not is_listed:
            _suggest(feature, "change", others)

    def record(self, subject: Node) -> Record | None:
        """None if some feature has a mistake, which linking will report."""
        drafts = list(self.features.values())
        built = self.table.build(drafts)
        fixed = {"change": Setting(Change.NEVER, overrides=True)}
        lacking = [each for each in drafts if each.name not in built]
        if lacking:
            built = self.table.build([*drafts, *(FeatureDraft(e.name, fixed) for e in lacking)])
        if any(each.name not in built for each in lacking):
            return None
        self.lacking = lacking
        cells = {name: Cell.of(feature, self.ontology) for name, feature in built.items()}
        record = Record(subject)
        for term, name in self.binder.columns.items():
            if not self._place(term, name, built, cells, record):
                return None
        for term, each in self.features.items():
            # Linking sees more rules than we did, and must not find another type through them.
            is_group = built[each.name].group is not None
            if self.domains.signature.fillers.get(term) and not is_group:
                _suggest(each, "type", built[each.name].kind)
        return record

    def _place(
        self,
        term: Node,
        name: str,
        built: Mapping[str, Feature],
        cells: Mapping[str, Cell],
        record: Record,
    ) -> bool:
        is_class = self.binder.is_class(term)
        if name not in self.grouped:
            if name in cells and not is_class:
                record.cells[term] = cells[name]
            elif name in cells and cells[name].kind is Kind.BOOLEAN:
                record.members[term] = has(cells[name], listing([True]))
            return name in cells
        for feature in built.values():
            for indicator in feature.group.indicators if feature.group else ():
                if indicator.column == name and is_class:
                    when = indicator.when
                    values = numbers_within(when) if isinstance(when, Interval) else listing(when)
                    record.members[term] = has(cells[feature.name], values)
                elif indicator.column == name:
                    record.cells[term] = Cell(name, Kind.BOOLEAN, self.ontology, (False, True))
        return record.binds(term)

    def hold_fixed_what_has_no_domain(self) -> None:
        built = self.table.build(list(self.features.values())) if self.lacking else {}
        for each in self.lacking:
            if each.name not in built:
                self._hold_fixed(each)

    def _hold_fixed(self, feature: FeatureDraft) -> None:
        """Until the columns are known, a property with no domain may not be one at all."""
        if self.table.columns is None and not self.table.feature(feature.name).is_stated:
            feature.keys["change"] = Setting(Change.NEVER, feature.origin, is_guess=True)
            self.diagnostics.append(
                Diagnostic(
                    "held-fixed",
                    f"`{feature.name}` is held fixed, as nothing says what values it can take",
                    "give it a range with both bounds or a list of values, or give `data`; "
                    'if it is meant to be fixed, annotate it with `ifonly:change "never"`',
                    feature.origin,
                    "warning",
                )
            )


def _suggest(feature: FeatureDraft, key: str, value: Any) -> None:
    feature.keys.setdefault(key, Setting(value, feature.origin, is_guess=True))


def _start(span: Interval) -> tuple:
    return span.low is not None, span.low or 0, not span.includes_low
