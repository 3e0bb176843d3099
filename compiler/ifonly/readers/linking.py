"""From drafts to a checked policy: features are completed, then names and types are checked."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, get_args

from ifonly.ir import expressions as ex
from ifonly.ir.diagnostics import Diagnostic, nearest
from ifonly.ir.features import Column, Feature
from ifonly.ir.origins import Origin
from ifonly.ir.rules import CheckedPolicy, Limit, limit_name
from ifonly.readers.checking.expressions import Checker
from ifonly.readers.checking.rules import check_formulas, check_rule
from ifonly.readers.checking.scope import Scope
from ifonly.readers.draft import Draft, FeatureDraft
from ifonly.readers.features.building import FeatureBuilder
from ifonly.readers.features.groups import group_columns, names_taken
from ifonly.readers.features.implied_rules import implied_rules
from ifonly.readers.features.uses import Uses
from ifonly.readers.merging import merge
from ifonly.readers.mistakes import FAULTY, listing, raise_errors

if TYPE_CHECKING:
    from ifonly.readers.sample import Sample


@dataclass(frozen=True, eq=False)
class Linked:
    policy: CheckedPolicy
    draft: Draft  # all the drafts, merged
    scope: Scope
    concepts: dict[str, ex.Expression]  # those that an author wrote, checked
    warnings: tuple[Diagnostic, ...]


def link(
    drafts: Iterable[Draft],
    data: "Sample | None" = None,
    *,
    columns: Sequence[str] = (),
    inputs: Sequence[Column] = (),
) -> Linked:
    """Check the drafts as one policy, or raise a PolicyError with every independent mistake.

    `columns` are names that records are known to have, and `inputs` those that a model reads.
    """
    draft = merge(drafts)
    found = draft.diagnostics
    uses = Uses(draft)
    known = {name: Column(name) for name in columns} | {each.name: each for each in inputs}
    available = tuple(dict.fromkeys([*known, *(data.columns if data else ())]))
    draft.features = _without_clashes(draft, found)
    draft.features += _unlisted_features(draft, uses, available, inputs, found)
    builder = FeatureBuilder(draft, data, known, uses)
    features = builder.build()
    found += builder.diagnostics
    found += _check_inputs(features, inputs)
    found += _check_rule_names(draft)

    declared = set(names_taken(draft.features))
    scope = Scope(
        features,
        {each.name: each for each in draft.concepts},
        faulty=frozenset(names_taken(each for each in draft.features if each.name not in features)),
        unlisted=tuple(name for name in available if name not in declared),
        spelt_by_data=frozenset(builder.spelt_by_data),
        is_partial=draft.is_partial,
        has_unseen_columns="others" in draft.settings and not available,
    )
    checker = Checker(scope)
    written = [each for each in draft.concepts if each.is_typed_out]
    concepts = {
        each.name: checker.value(ex.Name(each.name, origin=each.origin)) for each in written
    }
    features = check_formulas(checker)
    rules = [check_rule(checker, rule, data) for rule in draft.rules]
    named = {rule.name for rule in rules}  # a converted policy may have these written out
    for each in draft.features:
        implied = implied_rules(features[each.name], each) if each.name in features else ()
        rules += (rule for rule in implied if rule.name not in named)
    warnings = raise_errors([*found, *checker.diagnostics])
    assert len(features) == len(draft.features)
    assert not any(part is FAULTY for rule in rules for part in rule.expressions)
    return Linked(
        CheckedPolicy(tuple(features.values()), tuple(rules)), draft, scope, concepts, warnings
    )


def _without_clashes(draft: Draft, found: list[Diagnostic]) -> list[FeatureDraft]:
    """The features, with any that takes a name that is already taken marked as faulty."""
    in_groups = {column for each in draft.features for column in group_columns(each)}
    # An ontology lists each column that it binds, though YAML may have put it in a group.
    features = [each for each in draft.features if each.name not in in_groups or each.is_stated]
    owners = {each.name: "a feature" for each in features}
    for at, feature in enumerate(features):
        for column in group_columns(feature):
            if column in owners:
                message = f"`{column}` is {owners[column]}, so it cannot be a column of this group"
                help = "list each column in one place, and give the group a name of its own"
                origin = feature.place("one_hot", "thermometer")
                found.append(Diagnostic("duplicate-name", message, help, origin))
                features[at] = replace(feature, is_faulty=True)
            owners[column] = f"a column of `{feature.name}`"
    for concept in draft.concepts:
        if concept.name in owners and concept.is_typed_out:
            message = f"`{concept.name}` is {owners[concept.name]}, so it cannot be a concept too"
            found.append(
                Diagnostic("duplicate-name", message, "rename the concept", concept.origin)
            )
    draft.concepts = [each for each in draft.concepts if each.name not in owners]
    return features


def _unlisted_features(
    draft: Draft,
    uses: Uses,
    available: Sequence[str],
    inputs: Sequence[Column],
    found: list[Diagnostic],
) -> list[FeatureDraft]:
    """The features that `others` covers: columns that a rule names, and the model's inputs."""
    taken = set(names_taken(draft.features))
    others = draft.settings.get("others")
    wanted = [each.name for each in inputs if each.name not in taken]
    found += _check_spellings(draft.features, wanted, inputs)
    if others is None:
        if wanted and not draft.is_partial:
            found.append(_uncovered(draft, wanted, taken - {each.name for each in inputs}))
        return []
    # A header in the data may differ in case or spacing, but a model's input is matched exactly.
    spare = set(map(_loosely, available)) - set(map(_loosely, [*taken, *wanted]))
    exact = set(available) - taken
    named = [name for name in uses.kinds if name in exact or _loosely(name) in spare]
    return [
        FeatureDraft(name, {"change": others}, others.origin, is_unlisted=True)
        for name in dict.fromkeys([*wanted, *named])
    ]


def _loosely(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name.strip().casefold())


def _check_spellings(
    features: list[FeatureDraft], unlisted: list[str], inputs: Sequence[Column]
) -> Iterable[Diagnostic]:
    """With `others: never`, a feature spelt unlike its input would silently leave that frozen."""
    read, alike = {each.name for each in inputs}, {_loosely(name): name for name in unlisted}
    for feature in features:
        for name in names_taken([feature]):
            if name not in read and _loosely(name) in alike:
                message = f"the model's input is spelt `{alike[_loosely(name)]}`, not `{name}`"
                yield Diagnostic(
                    "misspelt-input", message, "use the model's spelling", feature.origin
                )


def _uncovered(draft: Draft, names: list[str], unread: set[str]) -> Diagnostic:
    help = "list each under `features`, or add `others: never` (or `others: any`) to the policy"
    if match := next(((n, m) for n in names[:20] if (m := nearest(n, sorted(unread)))), None):
        help += f"; is the policy's `{match[1]}` meant to be `{match[0]}`?"
    message = f"the model reads {listing(names)}, and the policy does not say how that may change"
    file = next((each.origin.file for each in draft.features), None)
    return Diagnostic("unlisted-input", message, help, Origin(file))


def _check_inputs(
    features: Mapping[str, Feature], inputs: Sequence[Column]
) -> Iterable[Diagnostic]:
    for name in (each.name for each in inputs):
        if name in features and name not in features[name].columns:
            message = f"the model reads a column `{name}`, but that is the name of this group"
            help = "rename the group, and tie it to the column with a rule"
            yield Diagnostic("duplicate-name", message, help, features[name].origin)


def _check_rule_names(draft: Draft) -> Iterable[Diagnostic]:
    limits = {limit_name(limit, each.name) for limit in get_args(Limit) for each in draft.features}
    for rule in draft.rules:
        if rule.name in limits:
            message = f"`{rule.name}` is what results call a limit of that feature"
            yield Diagnostic("duplicate-rule", message, "rename the rule", rule.origin)
