"""Values that no admissible record holds, and features that none changes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from ifonly.authoring.checking.findings import Finding
from ifonly.authoring.checking.inspection import Inspection, named
from ifonly.authoring.witnesses import spelt
from ifonly.ir import expressions as ex
from ifonly.ir.features import Change, Feature, Kind
from ifonly.ir.numbers import Interval, plain
from ifonly.lower.comparisons import Test, sort_comparisons
from ifonly.lower.grids import Grid
from ifonly.readers.features.groups import within
from ifonly.reports.wording import listed


def check_values(inspection: Inspection) -> Iterator[Finding]:
    """A number is tried between each two thresholds that the rules put on it."""
    policy, prover = inspection.policy, inspection.prover
    conditions = (each for rule in inspection.open.rules.values() for each in rule.conditions)
    tests: dict[str, list[Test]] = defaultdict(list)
    for test in filter(None, sort_comparisons(conditions, policy).values()):
        tests[policy.features[test.position].name].append(test)
    read = inspection.citations.features_of(rule.name for rule in policy.rules)
    goals = {name: _goals(inspection, policy.feature(name), tests[name]) for name in read}
    groups = (list(each.values()) for each in goals.values())
    possible = prover.some_possible(list(inspection.kept.values()), groups)
    for name, literals in goals.items():
        feature, by_causes = policy.feature(name), defaultdict(list)
        for value, literal in literals.items():
            with inspection.asking(f"whether `{name}` can be {_shown(value)}"):
                causes = (
                    None if literal in possible else prover.conflict([literal], inspection.kept)
                )
                if causes is not None and not _is_a_bound(inspection, feature, literal, causes):
                    by_causes[tuple(causes)].append(value)
        for causes_, values in by_causes.items():
            finding = Finding(
                "impossible-value",
                f"`{name}` can never be {listed(map(_shown, values), 'or')}, "
                f"given {named(causes_) or 'the domains'}",
                "loosen a rule; if this is meant, take the value out of the feature's domain",
                feature.origin,
                "warning",
            )
            ends = tuple(_ends(each) if isinstance(each, Interval) else each for each in values)
            yield inspection.about(finding, causes_, feature=name, values=ends)


def check_changes(inspection: Inspection) -> Iterator[Finding]:
    """Features that the policy lets change, and that its rules or its domain hold still."""
    prover, drafts = inspection.prover, inspection.citations.drafts
    goals = {
        feature: prover.variables[feature.name].changed
        for feature in inspection.policy.features
        if feature.formula is None and feature.change is not Change.NEVER
    }
    possible = prover.some_possible(list(inspection.kept.values()), ([x] for x in goals.values()))
    for feature, changed in goals.items():
        name = feature.name
        with inspection.asking(f"whether `{name}` can change"):
            causes = None if changed in possible else prover.conflict([changed], inspection.kept)
            # A column that is constant in the data, and that nobody wrote about, is no mistake.
            if causes is None or (not causes and drafts[name].is_unlisted):
                continue
            if feature.change is Change.DERIVED and name not in inspection.open.demands:
                reason = "it is derived, and no `set` rule gives it a value"
            elif causes:
                reason = f"every change is ruled out by {named(causes)}"
            else:
                reason = "its domain has only one value"
            finding = Finding(
                "frozen-feature",
                f"`{name}` can never change: {reason}",
                "if this is meant, write `change: never`",
                feature.origin,
                "warning",
            )
            yield inspection.about(finding, causes, feature=name)


def _goals(inspection: Inspection, feature: Feature, tests: list[Test]) -> dict[Any, int]:
    value = ex.Name(feature.name)
    if feature.kind is Kind.BOOLEAN:
        return {False: inspection.true(ex.Not(value)), True: inspection.true(value)}
    if not feature.is_number:
        return {each: inspection.true(ex.In(value, (each,))) for each in feature.values}
    if not feature.has_domain:
        return {}
    grid = Grid.of(feature)
    cuts = {cut for test in tests for cut in test.cuts(grid) if 0 < cut < grid.size}
    cells = (
        Interval(grid.exact_code(first), grid.exact_code(after - 1), True, True)
        for first, after in pairwise([0, *sorted(cuts), grid.size])
    )
    return {cell: inspection.true(within(value, cell)) for cell in cells}


def _is_a_bound(inspection: Inspection, feature: Feature, literal: int, causes: list[str]) -> bool:
    """Whether rules on a number alone forbid these values, which is plainly what they are for."""
    if not feature.is_number:
        return False
    features_of = inspection.citations.features_of
    if features_of(causes) in ([], [feature.name]):
        return True
    own = (kept for name, kept in inspection.kept.items() if features_of([name]) == [feature.name])
    return not inspection.prover.is_possible([literal, *own])


def _ends(cell: Interval) -> list[int | float]:
    return [plain(end) for end in (cell.low, cell.high) if end is not None]


def _shown(value: Any) -> str:
    if not isinstance(value, Interval):
        return spelt(value)
    low, high = _ends(value)
    return str(low) if low == high else f"from {low} to {high}"
