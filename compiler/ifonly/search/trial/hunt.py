"""One question put to a black box: cover the grid where that fits in the time, else scout it."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import numpy as np

from ifonly.evaluate.outcomes import Outcomes
from ifonly.search.questions import Case
from ifonly.search.trial.contest import Contest
from ifonly.search.trial.moves import Axis, Moves, Trials, combine, joined, some
from ifonly.search.trial.oracle import Oracle, OutOfTime, Pace
from ifonly.search.trial.scouting import climb, scatter, tighten

ActionSet = tuple[int, ...]

_FEW_RECORDS = 3000  # so few that a coarse pass first would only add a call
_MOST_RECORDS = 50_000_000
_MOST_SETS = 100_000
_COARSE_POINTS = (24, 8, 4, 2)
# Shares of the time left. An exact pass that finds nothing must leave time for larger sizes.
_COARSE_SHARE, _SKIM_SHARE, _EXACT_SHARE, _FINAL_SHARE = 0.05, 0.2, 0.5, 0.8
# What making and checking a record costs, beside the model's own time.
_OWN_SECONDS = 1.5e-6


class Hunt:
    """`barren` holds the action sets known to have no counterfactual, and gains those found."""

    def __init__(
        self,
        case: Case,
        contest: Contest,
        moves: dict[int, Moves],
        outcomes: Outcomes,
        oracle: Oracle,
        pace: Pace,
        barren: set[ActionSet],
    ) -> None:
        self.contest, self.oracle, self.old = contest, oracle, case.rows.codes[case.index]
        self._case, self._outcomes, self._pace, self._barren = case, outcomes, pace, barren
        among, most = contest.wanted.among, contest.wanted.max_size
        self.moves = {at: each for at, each in moves.items() if among is None or at in among}
        self.largest = len(self.moves) if most is None else min(most, len(self.moves))
        self.size_at_least = 0
        self._is_covered = True  # so far, every record that could win has been tried
        self._has_climbed = False

    def run(self, least_size: int) -> bool:
        """Leaves the best that it finds in the contest, and says whether that is proved."""
        contest, self.size_at_least = self.contest, least_size
        with suppress(OutOfTime):
            for size in range(least_size, self.largest + 1):
                best = contest.best
                if contest.is_decided or (best and contest.order == "size" and best.size < size):
                    break
                self._is_covered &= self._search(size)
                if self._is_covered and contest.is_exact and contest.takes_any(size):
                    self.size_at_least = size + 1
            if not self._is_covered and contest.best is None:
                self._climb()
                scatter(self, self.seconds_left() / 4)
                tighten(self)
            return contest.is_decided or (self._is_covered and contest.is_exact)
        return contest.is_decided

    def can_spare(self, count: float) -> bool:
        """Whether that many records take only a small share of the time left."""
        return self._seconds_for(count) < _COARSE_SHARE * min(self.seconds_left(), 60)

    def seconds_left(self) -> float:
        return self._case.deadline - time.monotonic()

    def complete(self, trials: Trials) -> tuple[np.ndarray, Trials]:
        """The admissible records that the trials lead to, and which trial each came from."""
        self._mind_the_clock()
        waived = self.contest.waived
        sources, records = self._outcomes.of(self.old, trials.records, trials.actions, waived)
        return sources, Trials(records, trials.actions[sources], trials.units[sources])

    def try_all(
        self, parts: Iterable[Trials], may_go_on: Callable[[int], bool] = lambda done: True
    ) -> bool:
        """False if `may_go_on`, which is told how many trials are done, called it off."""
        done = 0
        for batch in _in_batches(parts, self._pace, self.oracle):
            self.contest.enter(self.complete(batch)[1], self.oracle)
            done += len(batch.units)
            if self.contest.is_decided:
                break
            if not may_go_on(done):
                return False
        return True

    def _mind_the_clock(self) -> None:
        if self._case.is_overdue():
            raise OutOfTime

    def _search(self, size: int) -> bool:
        """Whether every record of that size that could win was tried."""
        sets = self._sets(size)
        if sets is not None and self._is_few(self._count(sets)):
            if self._cover(sets):
                return True
            sets = self._sets(size)  # the model has turned out to be slow
        best = self.contest.best
        self._skim(sets or [])
        # Before a long pass, make sure of an answer to fall back on.
        if self.contest.best is None and (sets is None or not self.can_spare(self._count(sets))):
            self._climb()
        if self.contest.best is not best and not self.contest.is_decided:
            tighten(self)
            sets = self._sets(size)
        is_beaten = self.contest.order == "size" and not self.contest.takes_any(size - 1)
        return is_beaten or (sets is not None and self._cover(sets))

    def _climb(self) -> None:
        if not self._has_climbed:
            self._has_climbed = True
            climb(self)

    def _is_few(self, count: float) -> bool:
        return count <= _FEW_RECORDS and self.can_spare(count)

    def _cover(self, sets: list[ActionSet]) -> bool:
        """Tries every record of these action sets that could win, if that fits in the time."""
        contest, count = self.contest, self._count(sets)
        share = _FINAL_SHARE if contest.best else _EXACT_SHARE
        # Once a smaller size is in doubt, no pass can end in a proof.
        share = share if self._is_covered else _COARSE_SHARE
        until = time.monotonic() + share * self.seconds_left()
        started: list[ActionSet] = []

        def note_barren(finished: list[ActionSet]) -> None:
            is_whole = contest.is_exact and not contest.wanted.except_records
            if is_whole and finished and contest.takes_any(len(finished[0])):
                self._barren.update(finished)

        def fits(done: int) -> bool:
            note_barren(started[:-1])
            del started[:-1]
            left = count - done
            return left <= self._pace.batch or time.monotonic() + self._seconds_for(left) < until

        def parts() -> Iterator[Trials]:
            for each in sets:
                started.append(each)
                budget = contest.budget(len(each))
                yield from combine(self.old, [self.moves[at].within(budget) for at in each], budget)

        if contest.is_decided or count > _MOST_RECORDS or not fits(0):
            return False
        if is_done := self.try_all(parts(), fits):
            note_barren([] if contest.is_decided else started)
        return is_done

    def _skim(self, sets: list[ActionSet]) -> None:
        """Tries the finest coarse grid that takes a small share of the time."""
        for points in _COARSE_POINTS if sets else ():
            self._mind_the_clock()
            axes = {at: each.coarse(points) for at, each in self.moves.items()}
            picks = [[axes[at] for at in each] for each in sets]
            if self.can_spare(sum(math.prod(len(axis.units) for axis in each) for each in picks)):
                self._try_for_a_while(picks)
                return

    def _try_for_a_while(self, picks: list[list[Axis]]) -> None:
        """The model's speed may not be known yet, so the clock has the last word."""
        until, budget = time.monotonic() + _SKIM_SHARE * self.seconds_left(), self.contest.budget
        parts = (part for each in picks for part in combine(self.old, each, budget(len(each))))
        self.try_all(parts, lambda done: time.monotonic() < until)

    def _seconds_for(self, count: float) -> float:
        return count * (_OWN_SECONDS + self._pace.seconds_a_record)

    def _sets(self, size: int) -> list[ActionSet] | None:
        """The action sets of that size that could win, or None if there are too many to list."""
        budget = self.contest.budget(size)
        least = {at: each.least_units for at, each in self.moves.items()}
        if budget == math.inf and math.comb(len(least), size) > _MOST_SETS:
            return None
        sets: list[tuple[ActionSet, int]] = [((), 0)]
        positions = list(least)
        for still_to_come in reversed(range(size)):
            self._mind_the_clock()
            pool = positions[: len(positions) - still_to_come]
            sets = [
                ((*each, at), units + least[at])
                for each, units in sets
                for at in pool
                if (not each or at > each[-1]) and units + least[at] <= budget
            ]
            if len(sets) > _MOST_SETS:
                return None
        open_sets = [each for each, _ in sets if each not in self._barren]
        masks = np.zeros((len(open_sets), len(self.old)), dtype=bool)
        np.put_along_axis(masks, np.array(open_sets, dtype=int).reshape(len(masks), size), True, 1)
        return [
            s for s, fits in zip(open_sets, self.contest.qualifying(masks), strict=True) if fits
        ]

    def _count(self, sets: list[ActionSet]) -> float:
        """About how many records of these sets lie within the budget, up to the most ever tried."""
        total = 0.0
        for each in sets:
            self._mind_the_clock()
            if total > _MOST_RECORDS:
                break
            moves = [self.moves[at] for at in each]
            spare = self.contest.budget(len(each)) - sum(m.least_units for m in moves)
            counts = [m.count_within(spare + m.least_units) for m in moves]
            # Features that share one budget span a corner of their box, not all of it.
            sharing = sum(count < len(m) for count, m in zip(counts, moves, strict=True))
            total += math.prod(map(float, counts)) / math.factorial(sharing)
        return total


def _in_batches(parts: Iterable[Trials], pace: Pace, oracle: Oracle) -> Iterator[Trials]:
    """Batches grow, so that an early answer can cut the budget before much is made.

    A slow model takes few records at a time, but more are made if few of them get as far as it.
    """
    waiting: list[Trials] = []
    count = done = least = 0
    for part in parts:
        waiting.append(part)
        count += len(part.units)
        while count >= (wanted := min(max(pace.batch, least), max(4 * done, _FEW_RECORDS))):
            whole, asked = joined(waiting), oracle.asked
            waiting, count, done = [some(whole, slice(wanted, None))], count - wanted, done + wanted
            yield some(whole, slice(wanted))
            is_idle = 2 * (oracle.asked - asked) <= pace.batch
            least = min(4 * wanted, _FEW_RECORDS) if is_idle else least // 2
    if count:
        yield joined(waiting)
