"""The routes that try records: all that the policy allows, or only those of a sample."""

from functools import cached_property

import numpy as np

from ifonly.evaluate.batch import differs
from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.outcomes import Outcomes, record_keys
from ifonly.evaluate.records import Rows
from ifonly.ir.rules import CheckedPolicy, limit_name
from ifonly.lower.layout import Layout, Original
from ifonly.search.judge import Judge
from ifonly.search.questions import Case, Found, Wanted
from ifonly.search.trial.contest import Contest
from ifonly.search.trial.hunt import ActionSet, Hunt
from ifonly.search.trial.moves import Trials, allowed_moves, joined, some
from ifonly.search.trial.oracle import Oracle, OutOfTime, Pace


class TrialRoute:
    """numpy proposes and sifts the records; the policy's program has the last word on each answer."""

    def __init__(self, policy: CheckedPolicy, description: str) -> None:
        self.description = description
        self.layout, self.evaluator, self.pace = Layout(policy), Evaluator(policy), Pace()

    def originals(self, rows: Rows, which: np.ndarray) -> list[Original]:
        return self.layout.originals(rows, which)

    def conclude(self, case: Case, contest: Contest, proved: bool) -> Found:
        best = contest.best
        if best is not None and not best.waived:
            with case.clock_stopped():
                if not self._judge.admits(case.rows.codes[case.index], best):
                    return Found(None, False)
        return Found(best, proved)

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.layout.policy)


class BlackBoxRoute(TrialRoute):
    def __init__(self, policy: CheckedPolicy, why: str) -> None:
        super().__init__(
            policy, f"searched as a black box, and proved only where the grid can be covered: {why}"
        )
        self.outcomes = Outcomes(self.evaluator)

    def finder(self, case: Case, original: Original) -> "BlackBoxFinder":
        return BlackBoxFinder(self, case, original.codes)


class BlackBoxFinder:
    def __init__(self, route: BlackBoxRoute, case: Case, old: np.ndarray) -> None:
        self._route, self._case, self._old = route, case, old
        self._oracle = Oracle(case, route.pace)
        self._barren: dict[tuple[str, ...], set[ActionSet]] = {}
        self.least_size = route.layout.least_size

    def find(self, wanted: Wanted) -> Found:
        route, contest = self._route, Contest(self._route.evaluator, self._case, wanted)
        moves = allowed_moves(route.layout, self._old, contest.waived)
        barren = self._barren.setdefault(contest.waived, set())
        hunt = Hunt(self._case, contest, moves, route.outcomes, self._oracle, route.pace, barren)
        return route.conclude(self._case, contest, hunt.run(self.least_size))


class SampleRoute(TrialRoute):
    """`records` are the codes on offer. `cells` tell apart values that the policy does not list."""

    def __init__(
        self,
        policy: CheckedPolicy,
        records: np.ndarray,
        cells: dict[str, np.ndarray],
        description: str,
    ) -> None:
        super().__init__(policy, description)
        self.records, self.cells = records, cells

    def finder(self, case: Case, original: Original) -> "SampleFinder":
        return SampleFinder(self, case, original.codes)


class SampleFinder:
    def __init__(self, route: SampleRoute, case: Case, old: np.ndarray) -> None:
        self._route, self._case, self._old = route, case, old
        self._oracle = Oracle(case, route.pace)
        self._entries: dict[tuple[str, ...], Trials] = {}
        self.least_size = route.layout.least_size

    def find(self, wanted: Wanted) -> Found:
        contest = Contest(self._route.evaluator, self._case, wanted)
        if self._case.is_overdue():
            return Found(None, False)
        if contest.waived not in self._entries:
            self._entries[contest.waived] = self._admissible(contest.waived)
        try:
            contest.enter(self._entries[contest.waived], self._oracle.reach)
        except OutOfTime:
            return Found(None, False)
        return self._route.conclude(self._case, contest, contest.is_exact or contest.is_decided)

    def _admissible(self, waived: tuple[str, ...]) -> Trials:
        """Each admissible record, once for each way to tell its actions from its consequences."""
        route, old, layout = self._route, self._old, self._route.layout
        features = layout.policy.features
        can_act = np.array(
            [
                each.is_actionable
                or (each.has_domain and limit_name("change", each.name) in waived)
                for each in features
            ]
        )
        fixed = [
            at
            for at, each in enumerate(features)
            if not can_act[at] and at not in layout.computed and at not in layout.grids
        ]
        is_alike = ~differs(old[fixed], route.records[:, fixed]).any(axis=1)
        for name, cells in route.cells.items():
            is_alike &= ~differs(self._case.rows.cells[name][[self._case.index]], cells)
        records = route.records[is_alike]
        if len(records):
            records = route.evaluator.recompute(old, records)
            records = records[np.unique(record_keys(records), return_index=True)[1]]
            records = records[route.evaluator.admissible(old, records, waived)]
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
        return entries

    def _justified(self, entries: Trials) -> Trials:
        if not len(entries.units):
            return entries
        return some(entries, self._route.evaluator.justified(self._old, *entries[:2]))
