"""Drafts of features, completed into features with a type and a domain."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic, PolicyError, nearest
from ifonly.ir.expressions import Category
from ifonly.ir.features import Change, Column, Feature, Kind
from ifonly.readers.draft import Draft, FeatureDraft
from ifonly.readers.features.grids import check_unit_range, with_grid
from ifonly.readers.features.groups import group_columns, group_kind, names_taken, with_group
from ifonly.readers.features.kinds import check_data, check_keys, kind_by_data, kind_by_keys
from ifonly.readers.features.uses import Uses
from ifonly.readers.literals import category_key, find_category, truth_of
from ifonly.readers.mistakes import collecting, mistake

if TYPE_CHECKING:
    from ifonly.readers.sample import Profile, Sample

_COPIED_KEYS = (
    *("max_increase", "max_decrease", "formula", "cost", "scale", "fill"),
    *("label", "unit", "reason", "term"),
)


class FeatureBuilder:
    """A feature's keys come first, then the data, then how rules use it, then the model."""

    def __init__(
        self, draft: Draft, sample: "Sample | None", columns: Mapping[str, Column], uses: Uses
    ) -> None:
        self.draft, self.sample, self.columns, self.uses = draft, sample, columns, uses
        self.diagnostics: list[Diagnostic] = []
        self.spelt_by_data: set[str] = set()
        self.features: dict[str, Feature] = {}

    def build(self) -> dict[str, Feature]:
        """The features that have no mistake, in order. Their formulas are still unchecked."""
        sound = [each for each in self.draft.features if not each.is_faulty]
        kinds = {each.name: kind for each in sound if (kind := self._evident_kind(each))}
        for each in sound:
            kind = kinds.get(each.name) or self._implied_kind(each, kinds)
            with collecting(self.diagnostics):
                self.features[each.name] = self._feature(each, kind)
        for each in sound:
            if feature := self.features.get(each.name):
                self._complete(feature, each)
        return self.features

    @cached_property
    def _places(self) -> dict[str, int]:
        return self.sample.places(names_taken(self.draft.features)) if self.sample else {}

    def _missing(self, draft: FeatureDraft) -> tuple[Category, ...]:
        everywhere = self.draft.get("missing") or ()
        return tuple(dict.fromkeys((*(draft.get("missing") or ()), *everywhere)))

    def _profile(self, draft: FeatureDraft) -> "Profile | None":
        if self.sample is None or draft.name not in self._places:
            return None
        trained = [str(each).strip() for each in self._trained(draft.name)]
        any_case = len({each.casefold() for each in trained}) == len(set(trained))
        profile = self.sample.profile(self._places[draft.name], self._missing(draft), any_case)
        return None if profile.is_empty else profile

    def _trained(self, name: str) -> tuple[Category, ...]:
        categories = self.columns[name].categories or () if name in self.columns else ()
        return tuple(each for each in categories if each is not None and each == each)

    def _evident_kind(self, draft: FeatureDraft) -> Kind | None:
        name = draft.name
        if group_columns(draft):
            profile = self._profile(draft)
            return group_kind(draft, name in self.columns or bool(profile and len(profile.numbers)))
        if kind := kind_by_keys(draft):
            return kind
        if formula := draft.get("formula"):
            is_condition = self.uses.kind_of_result(formula) is Kind.BOOLEAN
            return Kind.BOOLEAN if is_condition else Kind.NUMBER
        if not (profile := self._profile(draft)):
            return None
        return kind_by_data(draft, profile, self._is_counted(draft, profile))

    def _is_counted(self, draft: FeatureDraft, profile: "Profile") -> bool:
        if Kind.BOOLEAN in self.uses.kinds.get(draft.name, ()):
            return False
        sums = (
            self.uses.kind_of_result(value) is Kind.NUMBER
            and not (isinstance(value, ex.Number) and value.value in (0, 1))
            for value in self.uses.assigned.get(draft.name, ())
        )
        return len(profile.numbers) < 2 or _has_move_limit(draft) or any(sums)

    def _implied_kind(self, draft: FeatureDraft, known: Mapping[str, Kind]) -> Kind:
        if kind := self.uses.kind_of(draft.name, known):
            return kind
        is_directed = draft.get("change") in (Change.INCREASE, Change.DECREASE)
        trained, column = self._trained(draft.name), self.columns.get(draft.name)
        if len(trained) == 2 and all(isinstance(each, bool) for each in trained):
            return Kind.BOOLEAN
        is_numeric = column is not None and column.numeric and not trained
        return Kind.NUMBER if is_numeric or is_directed or _has_move_limit(draft) else Kind.CATEGORY

    def _feature(self, draft: FeatureDraft, kind: Kind) -> Feature:
        check_keys(draft, kind)
        copied: dict[str, Any] = {key: draft.get(key) for key in _COPIED_KEYS if key in draft.keys}
        change = Change(draft.get("change") or Change.ANY)
        missing = self._missing(draft)
        if kind is Kind.BOOLEAN or (group_columns(draft) and kind is not Kind.NUMBER):
            missing = tuple(code for code in missing if truth_of(code) is None)
        feature = Feature(
            draft.name, kind, change=change, missing=missing, origin=draft.origin, **copied
        )
        if group_columns(draft):
            feature = with_group(feature, draft)
            if not feature.is_number:
                return feature
        if profile := self._profile(draft):
            check_data(draft, kind, profile)
        if kind is Kind.NUMBER:
            feature = with_grid(feature, draft, profile)
            self.diagnostics += () if profile else check_unit_range(feature, draft)
            return feature
        if kind is Kind.BOOLEAN:
            return replace(feature, values=(False, True), spelling=_spelling(draft, profile))
        return self._with_values(feature, draft, profile)

    def _with_values(
        self, feature: Feature, draft: FeatureDraft, profile: "Profile | None"
    ) -> Feature:
        lists = (get(key) for get in (draft.stated, draft.get) for key in ("order", "values"))
        values = next(filter(None, lists), None)
        if values is None and profile:
            if feature.kind is Kind.ORDINAL and profile.words and not profile.is_ordered:
                raise _no_domain(feature, draft, "list them, lowest first, under `order`")
            self.spelt_by_data.add(feature.name)
            values = profile.categories
        if values is None:
            return replace(feature, open_ended=True)
        absent = {category_key(code) for code in feature.missing}
        values = tuple(each for each in values if not absent or category_key(each) not in absent)
        if not values:
            message = f"every value of `{feature.name}` is listed under `missing`"
            raise mistake(
                "empty-domain", message, "list some others", draft.place("values", "order")
            )
        return replace(feature, values=values)

    def _complete(self, feature: Feature, draft: FeatureDraft) -> None:
        """Fill in what depends on other features, and drop one that still lacks a domain."""
        is_fixed = feature.change is Change.NEVER and feature.kind is not Kind.ORDINAL
        if feature.open_ended and is_fixed:
            self.features[feature.name] = replace(feature, values=self._named_values(feature))
        elif feature.has_domain or is_fixed or feature.formula is not None:
            return
        elif feature.is_number and feature.change is Change.DERIVED:
            if feature.step is None and self._stays_whole(feature.name):
                self.features[feature.name] = replace(feature, step=Fraction(1))
            elif feature.step is None:
                self._drop(feature, draft, "add `step`, to which `set` rules will round it")
        else:
            self._drop(feature, draft, self._how_to_give_domain(feature, draft))

    def _drop(self, feature: Feature, draft: FeatureDraft, help: str) -> None:
        del self.features[feature.name]
        if not self.draft.is_partial:
            self.diagnostics += _no_domain(feature, draft, help).diagnostics

    def _how_to_give_domain(self, feature: Feature, draft: FeatureDraft) -> str:
        if feature.kind is Kind.ORDINAL:
            return "list its values, lowest first, under `order`"
        absent = [f"`{key}`" for key in ("min", "max") if key not in draft.keys]
        keys = " and ".join(absent) if feature.is_number else "`values`, or `min` and `max`"
        if self.sample is None and "term" in draft.keys and draft.keys["term"].is_guess:
            example = "decimal[>= 0, <= 100]" if feature.is_number else '{"low", "high"}'
            change = "derived" if feature.name in self.uses.assigned else "never"
            return (
                f"give it a range such as `{example}`, or give `data` to take them from, "
                f'or annotate it with `ifonly:change "{change}"`'
            )
        if self.sample is None:
            return f"give it {keys}, or give `data` to take them from, or write `change: never`"
        if feature.name in self._places:
            return f"give it {keys}: its column in the data has no usable value"
        spare = set(self.sample.columns) - {self.sample.columns[at] for at in self._places.values()}
        if match := nearest(feature.name, sorted(spare)):
            return f"the data has no such column: did you mean `{match}`?"
        return f"the data has no such column: give it {keys}, or write `change: never`"

    def _named_values(self, feature: Feature) -> tuple[Category, ...]:
        """Every value that a condition could tell apart from the rest."""
        named = list(self.uses.values.get(feature.name, ()))
        for partner in map(self.features.get, self.uses.partners.get(feature.name, ())):
            named += partner.values if partner and not partner.open_ended else ()
        values: dict[str, Category] = {}
        for value in (*self._trained(feature.name), *named):
            if find_category(value, feature.missing) is None:
                values.setdefault(category_key(value), value)
        return tuple(values.values())

    def _stays_whole(self, name: str) -> bool:
        """Whether `set` rules can only ever move the feature by whole numbers."""
        parts = self.uses.parts_of(self.uses.assigned.get(name, ()))
        return all(self._is_whole(part) for part in parts if part != ex.Name(name))

    def _is_whole(self, part: ex.Expression) -> bool:
        match part:
            case ex.Name(name) if name in self.features and self.features[name].is_number:
                step = self.features[name].step
                return step is not None and step.denominator == 1
            case ex.Number(value):
                return value.denominator == 1
        return not (isinstance(part, ex.Arithmetic) and part.operator == "/")


def _has_move_limit(draft: FeatureDraft) -> bool:
    return "max_increase" in draft.keys or "max_decrease" in draft.keys


def _no_domain(feature: Feature, draft: FeatureDraft, help: str) -> PolicyError:
    subject = f"`{feature.name}`" + (", which falls under `others`," if draft.is_unlisted else "")
    message = f"{subject} may change, but nothing says what values it can take"
    if feature.kind is Kind.ORDINAL:
        message = f"{subject} is an ordinal, but nothing gives the order of its values"
    return mistake("no-domain", message, help, draft.origin)


def _spelling(draft: FeatureDraft, profile: "Profile | None") -> tuple[Category, Category] | None:
    """How the column spells false and true."""
    if stated := draft.stated("order") or draft.stated("values"):
        truths = [truth_of(each) for each in stated]
        if set(truths) == {False, True} and len(stated) == 2:
            no, yes = stated[truths.index(False)], stated[truths.index(True)]
            return None if str(yes).lower() == "true" else (no, yes)
        if len(stated) == 2 and draft.stated("order"):
            return stated[0], stated[1]
        message = f"it is not clear which value of the boolean `{draft.name}` is true"
        help = "list its two values under `order`, the false one first"
        raise mistake("conflicting-keys", message, help, draft.place("order", "values"))
    seen = {truth_of(each): each for each in profile.categories} if profile else {}
    return (seen[False], seen[True]) if False in seen and True in seen else None
