"""The route that offers only listed records: a sample of real rows, or a long table."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from ifonly.evaluate.batch import differs, nearest_steps
from ifonly.evaluate.outcomes import record_keys
from ifonly.ir.features import Change
from ifonly.ir.rules import CheckedPolicy, limit_name
from ifonly.lower.layout import Layout, Original
from ifonly.lower.limits import waivable_names
from ifonly.search.questions import Case, Found, Wanted
from ifonly.search.trial.contest import Contest
from ifonly.search.trial.moves import Trials, joined, some
from ifonly.search.trial.oracle import Oracle, OutOfTime
from ifonly.search.trial.routes import TrialRoute


class SampleRoute(TrialRoute):
    """`records` are the codes on offer. `cells` tell apart values that the policy does not list.

    A move of one of the `rounded` features goes to the step nearest to the record's value.
    """

    def __init__(
        self,
        policy: CheckedPolicy,
        records: np.ndarray,
        cells: dict[str, np.ndarray],
        description: str,
        rounded: Collection[int] = (),
    ) -> None:
        super().__init__(policy, description)
        self.records, self.cells, self.rounded = records, cells, rounded

    def finder(self, case: Case, original: Original) -> "SampleFinder":
        return SampleFinder(self, case, original.codes)

    @cached_property
    def waivable(self) -> tuple[str, ...]:
        return tuple(waivable_names(Layout(self.layout.policy, waivable=True)))


class SampleFinder:
    def __init__(self, route: SampleRoute, case: Case, old: np.ndarray) -> None:
        self._route, self._case, self._old = route, case, old
        self._oracle = Oracle(case, route.pace)
        self._entries: dict[tuple[str, ...], Trials] = {}
        self.least_size = route.layout.least_size

    def find(self, wanted: Wanted) -> Found:
        if self._case.is_overdue():
            return Found(None, False)
        contest, proved = Contest(self._route.evaluator, self._case, wanted), False
        with suppress(OutOfTime):
            if wanted.order == "waivers":
                waiver = self._smallest_waiver(contest)
                if waiver is None:
                    return Found(None, True)
                return self.find(replace(wanted, order=None, waiving=waiver))
            contest.enter(self._admissible(contest.waived), self._oracle)
            proved = contest.is_exact or contest.is_decided
        return self._route.conclude(self._case, contest, proved)

    def _smallest_waiver(self, contest: Contest) -> tuple[str, ...] | None:
        """The fewest names that a record with the target needs waived; ties go to earlier names."""
        names, evaluator = self._route.waivable, self._route.evaluator
        entries = self._admissible(names)
        entries = some(entries, contest.qualifying(entries.actions))
        if not len(entries.units):
            return None
        # Whether a derived feature breaks its limit depends on whether it is one of the actions.
        acted = {
            limit_name("change", each.name): entries.actions[:, at]
            for at, each in enumerate(evaluator.policy.features)
            if each.change is Change.DERIVED and each.formula is None
        }
        broken = evaluator.broken(self._old, entries.records, acted) | acted
        needs = np.zeros((len(names), len(entries.units)), dtype=bool)
        for need, name in zip(needs, names, strict=True):
            need[:] = broken.get(name, False)
        counts = needs.sum(axis=0)
        for count in np.unique(counts):
            rows = np.flatnonzero(counts == count)
            if len(rows := rows[self._oracle.reach(entries.records[rows])]):
                first = min(np.flatnonzero(need).tolist() for need in needs[:, rows].T)
                return tuple(names[at] for at in first)
        return None

    def _admissible(self, waived: tuple[str, ...]) -> Trials:
        """Each admissible record, once for each way to tell its actions from its consequences."""
        if waived in self._entries:
            return self._entries[waived]
        old, layout = self._old, self._route.layout
        can_act = np.array(
            [
                each.is_actionable
                or (each.has_domain and limit_name("change", each.name) in waived)
                for each in layout.policy.features
            ]
        )
        records = self._allowed(self._alike_where_fixed(can_act), waived)
        entries = Trials(records, differs(old, records) & can_act, np.zeros(len(records), np.int64))
        entries = self._justified(entries)
        for at in layout.settable:
            following = some(entries, entries.actions[:, at].copy())
            following.actions[:, at] = False
            entries = joined([entries, self._justified(following)])
        for at in np.flatnonzero(entries.actions.any(axis=0)).tolist():
            scale, rows = layout.scales[at], entries.actions[:, at]
            indices = np.rint(entries.records[rows, at] / float(scale.grid.step)) - scale.grid.first
            entries.units[rows] += scale.units(
                old[at], scale.grid.locate(old[at]), indices.astype(np.int64)
            )
        self._entries[waived] = entries
        return entries

    def _alike_where_fixed(self, can_act: np.ndarray) -> np.ndarray:
        route, old, layout = self._route, self._old, self._route.layout
        fixed = sorted({*np.flatnonzero(~can_act).tolist()} - {*layout.computed, *layout.grids})
        is_alike = ~differs(old[fixed], route.records[:, fixed]).any(axis=1)
        for name, cells in route.cells.items():
            is_alike &= ~differs(self._case.rows.cells[name][[self._case.index]], cells)
        records = route.records[is_alike]
        for at in route.rounded:
            values, step = records[:, at], layout.policy.features[at].stride
            records[:, at] = np.where(values == old[at], values, nearest_steps(values, step))
        return records

    def _allowed(self, records: np.ndarray, waived: tuple[str, ...]) -> np.ndarray:
        if not len(records):
            return records
        evaluator = self._route.evaluator
        records = evaluator.recompute(self._old, records)
        broken = evaluator.broken(self._old, records, waived)
        faults = sum(broken.values(), np.zeros(len(records), dtype=int))
        for at, feature in enumerate(evaluator.policy.features):
            is_outside = broken.get(limit_name("domain", feature.name), False) & (faults == 1)
            if not waived and (count := (is_outside & ~np.isnan(records[:, at])).sum()):
                self._case.notes.setdefault(
                    feature.name,
                    f"{count:,} of the sample's rows were left out because the policy's `min`,"
                    f" `max` and `step` do not allow their `{feature.name}`",
                )
        records = records[faults == 0]
        return records[np.unique(record_keys(records), return_index=True)[1]]

    def _justified(self, entries: Trials) -> Trials:
        if not len(entries.units):
            return entries
        return some(entries, self._route.evaluator.justified(self._old, *entries[:2]))
