"""Faults that show in what a policy declares, with no solver."""

from collections.abc import Collection, Iterator, Sequence

from ifonly.authoring.checking.findings import Finding
from ifonly.ir import expressions as ex
from ifonly.ir.features import Column, Feature
from ifonly.ir.numbers import Interval
from ifonly.ir.origins import Origin
from ifonly.ir.rules import Set
from ifonly.lower.spans import inputs_of
from ifonly.policy import Policy
from ifonly.readers.features.groups import gaps_between
from ifonly.readers.features.implied_rules import gaps_on_grid
from ifonly.readers.features.uses import Uses
from ifonly.readers.mistakes import listing
from ifonly.reports.wording import listed

_LIMITING_KEYS = ("change", "max_increase", "max_decrease", "formula")


def check_buckets(policy: Policy) -> Iterator[Finding]:
    for draft in policy.draft.features:
        feature = policy.feature(draft.name)
        if gaps := gaps_on_grid(feature, draft) if feature.is_number else _inner_gaps(feature):
            yield Finding(
                "bucket-gap",
                f"no bucket of `{feature.name}` holds {listed(gaps, 'or')}",
                "let each bucket start where the last one ends, or give the rest a `baseline`",
                draft.place("one_hot"),
                "warning",
                feature=feature.name,
                values=tuple(map(str, gaps)),
            )


def check_ontology(policy: Policy, idle: Collection[str]) -> Iterator[Finding]:
    """`idle` names the rules that no record within the domains can break."""
    if (inferred := policy.material.inferred) is None:
        return
    written = [part for rule in policy.draft.rules for part in rule.expressions]
    parts = Uses(policy.draft).parts_of(written)
    used = {part.name for part in parts if isinstance(part, ex.Name)}
    if not (
        any(rule.name not in idle for rule in inferred.rules)
        or any(concept.name in used for concept in inferred.concepts)
        or any(each.stated(key) is not None for each in inferred.features for key in _LIMITING_KEYS)
    ):
        files = (each.origin.file for each in inferred.bindings)
        yield Finding(
            "idle-ontology",
            "the ontology forbids nothing within the domains, and no rule uses its classes",
            "it may only classify: add a rule such as `never: SomeClass`; "
            "`ifonly compile --show-bindings` says what became of each axiom",
            Origin(next(filter(None, files), None)),
            "warning",
        )


def check_inputs(policy: Policy, inputs: Sequence[Column]) -> Iterator[Finding]:
    """Needs a policy that was completed for the model."""
    names = {each.name for each in inputs}
    read = [each for each in policy.features if names & {*each.columns}]
    unlisted = {each.name for each in policy.draft.features if each.is_unlisted}
    if covered := [each.name for each in read if each.name in unlisted]:
        yield Finding(
            "covered-by-others",
            f"the model reads {listing(covered)}, which only `others: {policy.others}` covers",
            "list under `features` any that should be treated otherwise",
            policy.draft.settings["others"].origin,
            "note",
            values=tuple(covered),
        )
    useful = inputs_of((ex.Name(each.name) for each in read), policy)
    useful |= inputs_of((each for rule in policy.rules for each in rule.expressions), policy)
    sets = (rule for rule in policy.rules if isinstance(rule, Set))
    useful.update(each.feature for rule in sets for each in rule.assignments)
    for feature in policy.features if inputs else ():
        if feature.is_actionable and feature.name not in useful:
            yield Finding(
                "unread-feature",
                f"neither the model nor a rule reads `{feature.name}`, so changing it never helps",
                "check its name against the model's inputs, or remove it",
                feature.origin,
                "warning",
                feature=feature.name,
            )


def _inner_gaps(feature: Feature) -> list[Interval]:
    """Buckets of whole numbers, such as [0, 63] and [64, 70], leave none."""
    spans = list(feature.group.spans) if feature.group else []
    return [
        gap
        for gap in (gaps_between(spans) if spans else ())
        if gap.low is not None and gap.high is not None
        if gap.includes_low or gap.includes_high or gap.low % 1 or gap.high - gap.low != 1
    ]
