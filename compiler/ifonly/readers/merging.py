"""The drafts of several files, made into one."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ifonly.ir.diagnostics import Diagnostic
from ifonly.ir.origins import Origin
from ifonly.readers.draft import ConceptDraft, Draft, FeatureDraft, Setting

_ACCUMULATING = ("ignore", "tests", "files", "include")
_UNORDERED = ("values", "missing")


def merge(drafts: Iterable[Draft]) -> Draft:
    """Files may add to each other. Where they disagree, the last that says `override` wins."""
    drafts = list(drafts)
    merged = Draft(is_partial=any(draft.is_partial for draft in drafts))
    found = merged.diagnostics
    features: dict[str, list[FeatureDraft]] = {}
    concepts: dict[str, list[ConceptDraft]] = {}
    rules: dict[str, list[Setting]] = {}
    for draft in drafts:
        found += draft.diagnostics
        merged.bindings += draft.bindings
        merged.overriding_rules |= draft.overriding_rules
        for feature in draft.features:
            features.setdefault(feature.name, []).append(feature)
        for concept in draft.concepts:
            concepts.setdefault(concept.name, []).append(concept)
        for rule in draft.rules:
            overrides = rule.name in draft.overriding_rules
            rules.setdefault(rule.name, []).append(Setting(rule, rule.origin, overrides))
    merged.settings = _merge_keys([draft.settings for draft in drafts], "", found)
    merged.features = [_merge_feature(parts, found) for parts in features.values()]
    merged.concepts = [_merge_concept(parts, found) for parts in concepts.values()]
    merged.rules = [_merge_rule(name, parts, found) for name, parts in rules.items()]
    return merged


def _merge_keys(
    parts: list[dict[str, Setting]], owner: str, found: list[Diagnostic]
) -> dict[str, Setting]:
    merged = {}
    for key in dict.fromkeys(key for part in parts for key in part):
        settings = [part[key] for part in parts if key in part]
        if key in _ACCUMULATING:
            together = dict.fromkeys(item for each in settings for item in each.value)
            merged[key] = replace(settings[0], value=tuple(together))
        else:
            merged[key] = _settle(key, f"`{key}`{owner}", settings, found)
    return merged


def _settle(key: str, subject: str, settings: list[Setting], found: list[Diagnostic]) -> Setting:
    stated = [each for each in settings if not each.is_guess] or settings[:1]
    if overriding := [each for each in stated if each.overrides]:
        return overriding[-1]
    first, *others = stated
    for other in others:
        if _meaning(key, other.value) != _meaning(key, first.value):
            message = f"{subject} is different here and at {_place(first.origin)}"
            help = "make them agree, or add `override: true` to the one that should win"
            found.append(Diagnostic("conflicting-setting", message, help, other.origin))
    return first


def _meaning(key: str, value: Any) -> Any:
    if key == "data":
        return Path(value).resolve()
    return frozenset(value) if key in _UNORDERED else value


def _place(origin: Origin) -> str:
    return str(origin) or "another place"


def _merge_feature(parts: list[FeatureDraft], found: list[Diagnostic]) -> FeatureDraft:
    first = parts[0]
    if len(parts) == 1:
        return first
    reported = len(found)
    keys = _merge_keys([part.keys for part in parts], f" of `{first.name}`", found)
    if "values" in keys and "order" in keys and keys["values"].overrides != keys["order"].overrides:
        del keys["order" if keys["values"].overrides else "values"]
    places = max(part.decimal_places for part in parts)
    is_faulty = len(found) > reported or any(part.is_faulty for part in parts)
    return FeatureDraft(first.name, keys, first.origin, places, is_faulty)


def _merge_concept(parts: list[ConceptDraft], found: list[Diagnostic]) -> ConceptDraft:
    settings = [Setting(each.expression, each.origin, each.overrides) for each in parts]
    winner = _settle("concepts", f"the concept `{parts[0].name}`", settings, found)
    return next(part for part, each in zip(parts, settings, strict=True) if each is winner)


def _merge_rule(name: str, parts: list[Setting], found: list[Diagnostic]) -> Any:
    if overriding := [each for each in parts if each.overrides]:
        return overriding[-1].value
    for other in parts[1:]:
        message = f"there is already a rule called `{name}`, at {_place(parts[0].origin)}"
        help = "rename one, or add `override: true` to the one that should replace the other"
        found.append(Diagnostic("duplicate-rule", message, help, other.origin))
    return parts[0].value
