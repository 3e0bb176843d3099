"""Folding a stream of results into findings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ifonly.explaining.results import Result
from ifonly.ir.diagnostics import Diagnostic, OptionError
from ifonly.ir.rules import CheckedPolicy
from ifonly.reports.audits.estimates import gap
from ifonly.reports.audits.findings import Findings, Group
from ifonly.reports.audits.groups import Grouping, Key
from ifonly.reports.audits.tallies import Tally

_PROBLEMS_KEPT = 5

Pair = tuple[Tally, Tally]  # rows that obey the rules as they stand, and rows that break one


def _pair() -> Pair:
    return Tally(), Tally()


class Census:
    def __init__(self, policy: CheckedPolicy, by: Sequence[str], columns: Sequence[str]) -> None:
        self._policy = policy
        self._overall = _pair()
        self._groups: dict[Grouping, defaultdict[Key, Pair]] = {
            Grouping(each, policy, columns): defaultdict(_pair) for each in by
        }
        self._rows = self._invalid = 0
        self._problems: list[str] = []
        self._provenance: dict[str, Any] = {}
        self._first_decided: Result | None = None

    def add(self, result: Result, cells: Mapping[str, Any]) -> list[str]:
        """Counts a result, and returns the names of its groups."""
        self._rows += 1
        self._provenance = self._provenance or result.provenance
        if result.status == "invalid":
            self._invalid += 1
            if len(self._problems) < _PROBLEMS_KEPT:
                self._problems.append(f"row {result.row}: {result.message}")
            return [""] * len(self._groups)
        self._check_same_target(result)
        self._overall[bool(result.breaks)].add(result)
        names = []
        for grouping, pairs in self._groups.items():
            key = grouping.key(result, cells)
            pairs[key][bool(result.breaks)].add(result)
            names.append(grouping.name(key))
        return names

    def _check_same_target(self, result: Result) -> None:
        """By default each row aims away from its own label, so the approved would count too."""
        first = self._first_decided = self._first_decided or result
        has_target = result.provenance.get("options", {}).get("target") is not None
        if not has_target and result.label != first.label:
            raise OptionError(
                Diagnostic(
                    "audit-needs-target",
                    f"row {first.row} is decided `{first.label}` and row {result.row} "
                    f"`{result.label}`, and the audit cannot tell which one people want",
                    "name the wanted decision with `--target`, or `target=` of the Explainer",
                )
            )

    def findings(self, route: str | None = None) -> Findings:
        return Findings(
            rows=self._rows,
            invalid=self._invalid,
            problems=self._problems,
            overall=_group("everyone", self._overall),
            groups={each.by: _compared(each, pairs) for each, pairs in self._groups.items()},
            provenance=self._provenance,
            policy=self._policy,
            route=route,
        )


def _group(name: str, pair: Pair) -> Group:
    obeying, breaking = pair
    return Group(name, (obeying + breaking).summary(), obeying.summary(), breaking.summary())


def _compared(grouping: Grouping, pairs: Mapping[Key, Pair]) -> dict[str, Group]:
    groups: dict[str, Group] = {}
    for key in sorted(pairs):
        name = grouping.name(key)
        while name in groups:  # an empty cell, say, beside the text "not given"
            name += "*"
        groups[name] = _group(name, pairs[key])
    largest = max(groups.values(), key=lambda group: group.all.refused, default=None)
    for name, group in groups.items():
        if largest and group is not largest:
            difference = gap(group.all.answered, largest.all.answered)
            groups[name] = replace(group, gap=difference, reference=largest.name)
    return groups
