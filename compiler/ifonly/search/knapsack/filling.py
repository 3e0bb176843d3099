"""One row's knapsack: narrow the options, refine those left, and divide where that falls short."""

import heapq
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import numpy as np

from ifonly.evaluate.batch import differs
from ifonly.search.knapsack.merging import TooMany, merge
from ifonly.search.knapsack.narrowing import Demand, Relaxation, within_size
from ifonly.search.knapsack.options import (
    COST,
    GAIN,
    GROUP,
    IS_OPEN,
    SIZE,
    Groups,
    by_group,
    group_starts,
)

# Up to this many options, a call to numpy costs more than they do.
_FEW = 60
_MANY = 6000
_FIRST_SHARE = 32
# Refining is worth it while it could close this share of the gap between floor and best.
_WORTHWHILE = 0.2
# It is also done again after that gap has shrunk to this share.
_PROGRESS = 0.8


class Choice(NamedTuple):
    cost: float
    codes: np.ndarray
    acts: np.ndarray
    key: tuple  # of two choices, the lower wins


class _Part(NamedTuple):
    """Options that wait, with what the step before learnt of them."""

    table: np.ndarray
    rate: float | None = None
    floor: float = 0.0
    gap: float = np.inf  # from floor to cap, when they were last refined


class Filling:
    """Group `g` belongs to `owners[max(g - first_linked + 1, 0)]`. `best` is the best so far."""

    def __init__(
        self, owners: Sequence[Groups], first_linked: int, old: np.ndarray, ranked: np.ndarray
    ) -> None:
        self._owners, self._first_linked = owners, first_linked
        self._old, self._ranked = old, ranked  # the positions whose values break ties
        self.best: Choice | None = None

    def search(self, table: np.ndarray, groups: int, demand: Demand, deadline: float) -> bool:
        """Whether it ended in time, so that `best` is the best there is."""
        self._groups, self._demand = groups, demand
        self._cap = np.inf  # the cost of the best choice that is known
        self._rounded: np.ndarray | None = None
        waiting, serial = [(0.0, 0, _Part(table))] if groups else [], count(-1, -1)
        while waiting:
            if time.monotonic() > deadline:
                self._offer(self._rounded)
                return False
            for part in self._step(heapq.heappop(waiting)[2]):
                # Depth comes first until there is a cost to beat, and then the lowest floor.
                rank = part.floor if self._cap < np.inf else 0.0
                heapq.heappush(waiting, (rank, next(serial), part))
        return True

    def _step(self, part: _Part) -> list[_Part]:
        """What is left to search of these options, the most promising part last."""
        if part.floor > self._cap or not self._is_whole(table := part.table):
            return []
        fits, growing = within_size(table, self._demand)
        table = table.compress(fits & (table[COST] <= self._cap), axis=1)
        if not self._is_whole(table):
            return []
        if (is_unbounded := np.isinf(table[GAIN])).any():
            own = table[GROUP] == table[GROUP, is_unbounded.argmax()]
            if (own & ~is_unbounded).any():
                return [part._replace(table=each) for each in _divided(table, own & ~is_unbounded)]
            floor = float(np.minimum.reduceat(table[COST], group_starts(table)[0]).sum())
            return [part._replace(table=self._refined(table, is_unbounded), floor=floor)]

        relaxation = Relaxation(table, self._demand, part.rate)
        if (rounded := relaxation.rounded()) is not None and rounded[COST].sum() < self._cap:
            self._cap, self._rounded = rounded[COST].sum(), rounded
        kept = relaxation.floors() <= self._cap
        narrowed = table.compress(kept, axis=1)
        if not self._is_whole(narrowed):
            return []
        is_settled = part.rate is not None and abs(np.log(relaxation.rate / part.rate)) < 0.02
        part = _Part(narrowed, relaxation.rate_for(self._cap), relaxation.floor, part.gap)
        if _FEW < narrowed.shape[1] < table.shape[1] * (0.5 if is_settled else 0.8):
            return [part]

        is_open, gap = narrowed[IS_OPEN] > 0, self._cap - relaxation.floor
        if not is_open.any():
            excess, floor = relaxation.excesses()
            with suppress(TooMany):
                self._merge(narrowed, excess[kept], floor)
                return []
        elif is_open.sum() <= _FEW // 4:
            return [part._replace(table=self._refined(narrowed, is_open), gap=gap)]
        elif narrowed.shape[1] < _MANY:
            promised, is_hopeful = relaxation.promises()
            if growing is None and promised >= _WORTHWHILE * gap and is_hopeful[kept].any():
                return [part._replace(table=self._refined(narrowed, is_hopeful[kept]))]
            if gap < part.gap * _PROGRESS:
                return [part._replace(table=self._refined(narrowed, is_open), gap=gap)]

        growing = None if growing is None else within_size(table, self._demand)[1]
        if growing is None:
            marked = relaxation.dilemma()
        else:
            own = table[GROUP] == table[GROUP, growing]
            marked = own & (table[SIZE] > table[SIZE, own].min())
        if not marked.any() or marked[table[GROUP] == table[GROUP, marked.argmax()]].all():
            return [part._replace(table=self._refined(narrowed, is_open))]
        return [part._replace(table=each) for each in _divided(table, marked, kept)]

    def _merge(self, table: np.ndarray, excess: np.ndarray, floor: float) -> None:
        """The best lies near the floor as a rule, where there are far fewer choices."""
        reach = (self._cap - floor) / (_FIRST_SHARE if table.shape[1] > 4 * _FEW else 1)
        while True:
            ceiling = min(self._cap, floor + max(reach, 1))
            self._offer(merge(table, self._demand, excess, ceiling - floor, self._tie_keys))
            if self._cap <= ceiling:
                return
            reach = 2 * max(reach, 1)

    def _is_whole(self, table: np.ndarray) -> bool:
        return np.count_nonzero(np.diff(table[GROUP])) + bool(table.shape[1]) == self._groups

    def _owner_of(self, table: np.ndarray) -> np.ndarray:
        return np.maximum(table[GROUP] - self._first_linked + 1, 0).astype(np.intp)

    def _refined(self, table: np.ndarray, marked: np.ndarray) -> np.ndarray:
        owner = self._owner_of(table)
        parts = (
            self._owners[each].refine(table.compress(marked & (owner == each), axis=1))
            for each in set(owner[marked].tolist())
        )
        return by_group(table.compress(~marked, axis=1), *parts)

    def _spelt(self, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        owner, shape = self._owner_of(table), (table.shape[1], len(self._old))
        records, acts = np.empty(shape), np.empty(shape, dtype=bool)
        for each in set(owner.tolist()):
            own = owner == each
            records[own], acts[own] = self._owners[each].spell(table.compress(own, axis=1))
        return records, acts

    def _tie_keys(self, table: np.ndarray) -> np.ndarray:
        """Earlier actions first, and then lower values, as each value's rank from the original."""
        records, acts = self._spelt(table)
        varying = self._ranked[differs(self._old[None], records)[:, self._ranked].any(axis=0)]
        values = np.nan_to_num(np.vstack([records, self._old])[:, varying], nan=-np.inf)
        ranks = np.unique(values, return_inverse=True)[1].reshape(values.shape)
        return np.hstack([-acts[:, varying].astype(int), ranks[:-1] - ranks[-1]])

    def _offer(self, chosen: np.ndarray | None) -> None:
        if chosen is None:
            return
        records, acts = self._spelt(chosen)
        changed = differs(self._old[None], records)
        codes = records[changed.argmax(axis=0), np.arange(len(self._old))]
        cost, acts = float(chosen[COST].sum()), acts.max(axis=0)
        values = np.where(np.isnan(codes), -np.inf, codes)[self._ranked]
        key = (cost, int(acts.sum()), acts.nonzero()[0].tolist(), values.tolist())
        if self.best is None or key < self.best.key:
            self.best, self._cap = Choice(cost, codes, acts, key), min(self._cap, cost)


def _divided(
    table: np.ndarray, marked: np.ndarray, kept: np.ndarray | bool = True
) -> list[np.ndarray]:
    """The table without the marked options, and then without the others of their group."""
    others = table[GROUP] != table[GROUP, marked.argmax()]
    return [table.compress(part & kept, axis=1) for part in (~marked, marked | others)]
