"""The routes that try records, and the one for black boxes, which tries all that are allowed."""

from functools import cached_property

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.outcomes import Outcomes
from ifonly.evaluate.records import Rows
from ifonly.ir.rules import CheckedPolicy, limit_name
from ifonly.lower.layout import Layout, Original
from ifonly.search.judge import Judge
from ifonly.search.questions import Case, Found, Outcome, Wanted
from ifonly.search.trial.contest import Contest
from ifonly.search.trial.hunt import ActionSet, Hunt
from ifonly.search.trial.moves import allowed_moves
from ifonly.search.trial.oracle import Oracle, Pace


class TrialRoute:
    """numpy proposes and sifts the records; the policy's program has the last word on each."""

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
        return self._hunt(wanted, self.least_size)[0]

    def find_smallest(self, wanted: Wanted, least: int) -> Outcome:
        found, least = self._hunt(wanted, least)
        return Outcome([found.candidate] if found.candidate else [], found.proved, least)

    def _hunt(self, wanted: Wanted, least: int) -> tuple[Found, int]:
        route, contest = self._route, Contest(self._route.evaluator, self._case, wanted)
        moves = allowed_moves(route.layout, self._old, contest.waived)
        barren = self._barren_under(contest.waived)
        hunt = Hunt(self._case, contest, moves, route.outcomes, self._oracle, route.pace, barren)
        proved = hunt.run(least)
        return route.conclude(self._case, contest, proved), hunt.size_at_least

    def _barren_under(self, waived: tuple[str, ...]) -> set[ActionSet]:
        """Waiving a limit does nothing for actions that leave its feature where it is."""
        if waived not in self._barren:
            layout, known = self._route.layout, self._barren.get((), set())
            owners = {
                limit_name(limit, layout.policy.features[at].name): at
                for at in layout.scales.keys() - layout.settable
                for limit in ("change", "max_increase", "max_decrease", "fill")
            }
            freed = {owners.get(name) for name in waived}
            self._barren[waived] = set() if None in freed else set(filter(freed.isdisjoint, known))
        return self._barren[waived]
