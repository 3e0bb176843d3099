"""The route for trees: the sweep proposes, the policy's program judges, clingo does the rest."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ifonly.lower.layout import Original
from ifonly.search.best import find_best
from ifonly.search.compiled import CompiledRoute
from ifonly.search.judge import Judge
from ifonly.search.questions import Case, Order, Outcome, Wanted
from ifonly.search.sweep.branching import Confirm
from ifonly.search.sweep.proposing import Proposal, Sweep

# The sweep's share of a row's time, and the most it gets when there is no limit, in seconds.
_SHARE, _LONGEST = 0.9, 60.0


class SweepRoute(CompiledRoute):
    """The whole program is only grounded for what the sweep cannot settle, or is not asked."""

    description = "compiled and searched exactly, so answers are proved"

    def propose(
        self,
        originals: Sequence[Original],
        confirm: Confirm,
        order: Order,
        max_size: int | None,
        seconds: float,
    ) -> list[Proposal] | None:
        """A proposal for each original, or None if this model and policy are not for the sweep."""
        if self._sweep is None:
            return None
        seconds = min(seconds * _SHARE, _LONGEST)
        return self._sweep.propose(originals, confirm, order, max_size, seconds)

    def conclude(
        self, proposal: Proposal, case: Case, original: Original, order: Order, wanted: Wanted
    ) -> Outcome:
        """The best answer, from a proposal that was made for the same question."""
        proposed = [proposal.candidate] if proposal.candidate else []
        case.deadline -= proposal.seconds_spent
        if proposed and not self._judge.admits(original.codes, proposed[0]):
            return find_best(self.finder(case, original), order, wanted)
        least = max(proposal.size_at_least, self.layout.least_size)
        if proposal.is_proved:
            return Outcome(proposed, True, least)
        if proposed and order == "size":
            wanted = replace(wanted, max_size=proposed[0].size)
        outcome = find_best(self.finder(case, original), order, wanted, at_least=least)
        best = sorted(outcome.candidates + proposed, key=lambda each: each.cost(order))[:1]
        return Outcome(best, outcome.proved and best == outcome.candidates, outcome.size_at_least)

    @cached_property
    def _sweep(self) -> Sweep | None:
        return Sweep.of(self.layout)

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.layout.policy)
