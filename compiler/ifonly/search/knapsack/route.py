"""The route for linear models: the knapsack proposes, the policy's program judges."""

import heapq
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from ifonly.evaluate.records import Rows
from ifonly.lower.layout import SMALL_GRID, Layout, Original
from ifonly.lower.limits import waivable_names, worth_waiving
from ifonly.models.forms import ScoreGoal
from ifonly.search.best import try_waivers
from ifonly.search.compiled import CompiledRoute
from ifonly.search.judge import Judge
from ifonly.search.knapsack.packing import Knapsack, Packing, Scope, Unsettled
from ifonly.search.questions import Candidate, Case, Finder, Found, Order, Wanted
from ifonly.search.trial.routes import BlackBoxRoute

# The knapsack's share of a row's time, and the most seconds that it gets for one question. Where
# all grids are small clingo is quick too, and it learns from rules, so it takes over early.
_SHARE, _LONGEST, _LONGEST_ON_SMALL_GRIDS = 0.7, 30.0, 0.25
_MOST_SCOPES = 20_000
# A curved term has a cell for each value. With more cells, clingo is the last resort.
_MOST_CELLS = 5000


class KnapsackRoute:
    """What the knapsack cannot settle goes to the whole program, which is only then grounded.

    A layout with curves has no such program, and falls back on the search for black boxes.
    """

    description = CompiledRoute.description

    def __init__(self, layout: Layout) -> None:
        self.layout, self.compiled = layout, CompiledRoute(layout)

    @staticmethod
    def suits(layout: Layout) -> bool:
        if layout.terms is None or not isinstance(layout.goal, ScoreGoal):
            return False
        grows = all(layout.scales[at].always_grows for at in layout.grids)
        return bool(layout.grids) and grows and all(layout.goal.alternatives)

    def originals(self, rows: Rows, which: np.ndarray) -> list[Original]:
        return self.layout.originals(rows, which)

    def finder(self, case: Case, original: Original) -> Finder:
        return KnapsackFinder(self, case, original)

    def fallback(self, case: Case, original: Original) -> Finder:
        if self.layout.curves:
            return self._black_box.finder(case, original)
        return self.compiled.finder(case, original)

    @cached_property
    def _black_box(self) -> BlackBoxRoute:
        return BlackBoxRoute(self.layout.policy, next(iter(self.layout.curves.values())))

    @cached_property
    def knapsack(self) -> Knapsack:
        return Knapsack(self.layout)

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.layout.policy)


class KnapsackFinder:
    def __init__(self, route: KnapsackRoute, case: Case, original: Original) -> None:
        self._route, self._case, self._original, layout = route, case, original, route.layout
        self.least_size = layout.least_size
        self._packings: dict[tuple[str, ...], Packing] = {}
        self._known: dict[Scope, Candidate | None] = {}
        self._has_given_up = False
        self._unproved: tuple[Wanted, Candidate] | None = None
        is_small = all(grid.size <= SMALL_GRID for grid in layout.grids.values())
        self._is_listable = (
            not layout.curves and sum(map(len, layout.starts.values())) <= _MOST_CELLS
        )
        self._longest = _LONGEST_ON_SMALL_GRIDS if is_small and not layout.curves else _LONGEST

    def find(self, wanted: Wanted) -> Found:
        if wanted.order == "waivers":
            return self._fewest_waivers(wanted)
        if wanted.order is None and self._is_listable:
            return self._solver.find(wanted)  # with nothing to minimise, it is the quicker
        if not self._has_given_up:
            now, share = time.monotonic(), _SHARE if self._is_listable else 1
            deadline = now + min((self._case.deadline - now) * share, self._longest)
            try:
                candidate = self._best(wanted, deadline)
                if candidate is None or self._is_sound(candidate, wanted):
                    return Found(candidate, True)
            except Unsettled as unsettled:
                if unsettled.candidate and self._is_sound(unsettled.candidate, wanted):
                    self._unproved = (wanted, unsettled.candidate)
            self._has_given_up = True
        found = Found(None, False) if self._case.is_overdue() else self._solver.find(wanted)
        spare = None if found.proved else self._spare(wanted)
        if spare is None:
            return found
        answers = filter(None, [found.candidate, spare])
        return Found(min(answers, key=lambda each: self._rank(each, wanted)), wanted.order is None)

    def _spare(self, wanted: Wanted) -> Candidate | None:
        """The knapsack's unproved answer, if it serves this question.

        A caller who only meant to wait a little would take it to mean that time is up.
        """
        if self._unproved is None or (wanted.give_up_after and not self._case.is_overdue()):
            return None
        asked, candidate = self._unproved
        loose: dict[str, Any] = {"max_size": None, "give_up_after": None, "settle_after": None}
        fits = wanted.max_size is None or candidate.size <= wanted.max_size
        return candidate if fits and replace(asked, **loose) == replace(wanted, **loose) else None

    @cached_property
    def _solver(self) -> Finder:
        return self._route.fallback(self._case, self._original)

    def _fewest_waivers(self, wanted: Wanted) -> Found:
        """clingo chooses a waiver best, unless it would need an atom for each of many values."""
        layout, old = self._route.layout, self._original.codes
        if self._is_listable:
            return self._solver.find(wanted)
        names = worth_waiving(waivable_names(layout), layout.policy, old)
        outcome = try_waivers(self, "size", replace(wanted, order=None), names, self._case)
        return Found(next(iter(outcome.candidates), None), outcome.proved)

    def _packing(self, waived: tuple[str, ...]) -> Packing:
        if waived not in self._packings:
            with self._case.clock_stopped():
                knapsack = self._route.knapsack
                knapsack.gains(self._original.codes)
            knapsack = knapsack.waiving(waived) if waived else knapsack
            self._packings[waived] = Packing(knapsack, self._original)
        return self._packings[waived]

    def _best(self, wanted: Wanted, deadline: float) -> Candidate | None:
        """Where the best of a scope covers an excluded set, try without each member in turn."""
        if wanted.except_records:
            raise Unsettled
        packing = self._packing(waived := wanted.waiving or ())
        among = packing.actionable if wanted.among is None else packing.actionable & wanted.among
        whole = Scope(_order_of(wanted), wanted.max_size, among, waived)
        forced = [None] if wanted.one_of is None else sorted(wanted.one_of & among)
        scopes: Iterator[Scope] = (whole._replace(forced=each) for each in forced)
        seen: set[Scope] = set()
        waiting: list[tuple[tuple, int, Scope, Candidate]] = []
        serial = count()
        while len(seen) < _MOST_SCOPES:
            for scope in (each for each in scopes if each not in seen):
                seen.add(scope)
                if scope not in self._known:
                    self._known[scope] = packing.best(scope, deadline)
                if candidate := self._known[scope]:
                    rank = self._rank(candidate, wanted)
                    heapq.heappush(waiting, (rank, next(serial), scope, candidate))
            if not waiting:
                return None
            *_, scope, candidate = heapq.heappop(waiting)
            actions = set(candidate.actions)
            covered = next((each for each in wanted.not_covering if each <= actions), None)
            if covered is None:
                return candidate
            left_out = sorted(covered - {scope.forced})
            scopes = iter([scope._replace(among=scope.among - {at}) for at in left_out])
        raise Unsettled

    def _rank(self, candidate: Candidate, wanted: Wanted) -> tuple:
        values = np.nan_to_num(candidate.codes[self._route.knapsack.ranked], nan=-np.inf)
        return candidate.cost(_order_of(wanted)), values.tolist()

    def _is_sound(self, candidate: Candidate, wanted: Wanted) -> bool:
        if any(each <= set(candidate.actions) for each in wanted.not_covering):
            return False
        if self._case.obstacle(candidate, candidate.waived) is not None:
            return False
        is_admitted = bool(candidate.waived) or self._route.judge.admits(
            self._original.codes, candidate
        )
        return is_admitted and self._case.confirm(candidate.codes)


def _order_of(wanted: Wanted) -> Order:
    return "distance" if wanted.order == "distance" else "size"
