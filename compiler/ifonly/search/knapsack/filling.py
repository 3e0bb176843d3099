"""One row's knapsack: narrow the options, refine those left, and divide where that falls short."""

import time
from collections.abc import Sequence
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
# Refining is worth it while it could close this share of the gap between floor and best.
_WORTHWHILE = 0.2


class Choice(NamedTuple):
    cost: float
    codes: np.ndarray
    acts: np.ndarray
    key: tuple  # of two choices, the lower wins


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
        self._cap, self._rounded = np.inf, None
        waiting: list[tuple[np.ndarray, float | None]] = [(table, None)] if groups else []
        while waiting:
            if time.monotonic() > deadline:
                self._offer(self._rounded)
                return False
            waiting += self._step(*waiting.pop())
        return True

    def _step(self, table: np.ndarray, rate: float | None) -> list[tuple[np.ndarray, float | None]]:
        """What is left to search of these options, the most promising part last."""
        if not self._is_whole(table):
            return []
        fits, growing = within_size(table, self._demand)
        table = table.compress(fits & (table[COST] <= self._cap), axis=1)
        if not self._is_whole(table):
            return []
        if (is_unbounded := np.isinf(table[GAIN])).any():
            own = table[GROUP] == table[GROUP, is_unbounded.argmax()]
            if (own & ~is_unbounded).any():
                return [(part, rate) for part in _divided(table, own & ~is_unbounded)]
            return [(self._refined(table, is_unbounded), rate)]

        relaxation, count = Relaxation(table, self._demand, rate), table.shape[1]
        if (rounded := relaxation.rounded()) is not None and rounded[COST].sum() < self._cap:
            self._cap, self._rounded = rounded[COST].sum(), rounded
        kept = relaxation.floors() <= self._cap
        narrowed, is_open = table.compress(kept, axis=1), (table[IS_OPEN] > 0) & kept
        if not self._is_whole(narrowed):
            return []
        is_settled = rate is not None and abs(np.log(relaxation.rate / rate)) < 0.02
        rate = relaxation.rate
        if narrowed.shape[1] > _FEW and narrowed.shape[1] < count * (0.6 if is_settled else 1):
            return [(narrowed, rate)]
        if not is_open.any():
            excess, floor = relaxation.excesses()
            try:
                room = self._cap - floor
                self._offer(merge(narrowed, self._demand, excess[kept], room, self._tie_keys))
                return []
            except TooMany:
                pass
        elif is_open.sum() <= _FEW // 4 or (
            count < _MANY and growing is None and self._is_coarse(table, relaxation)
        ):
            return [(self._refined(narrowed, is_open[kept]), rate)]

        if growing is not None and (growing := within_size(table, self._demand)[1]) is not None:
            own = table[GROUP] == table[GROUP, growing]
            marked = own & (table[SIZE] > table[SIZE, own].min())
        else:
            marked = relaxation.dilemma()
        if (
            not marked.any()
            or not (~marked & (table[GROUP] == table[GROUP, marked.argmax()])).any()
        ):
            return [(self._refined(narrowed, is_open[kept]), rate)]
        return [(part, rate) for part in _divided(table, marked, kept)]

    def _is_coarse(self, table: np.ndarray, relaxation: Relaxation) -> bool:
        """Whether the floor is low because open options promise too much."""
        excess, floor = relaxation.excesses()
        closed = np.where(table[IS_OPEN] > 0, np.inf, excess)
        promised = np.minimum.reduceat(closed, group_starts(table)[0]).sum()
        return bool(promised >= _WORTHWHILE * (self._cap - floor))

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
        varying = self._ranked[differs(self._old[None], records).any(axis=0)[self._ranked]]
        values = np.nan_to_num(np.vstack([records, self._old])[:, varying], nan=-np.inf)
        ranks = np.unique(values, return_inverse=True)[1].reshape(values.shape)
        return np.hstack([-acts[:, varying].astype(int), ranks[:-1] - ranks[-1]])

    def _offer(self, chosen: np.ndarray | None) -> None:
        if chosen is None:
            return
        records, acts = self._spelt(chosen)
        changed = differs(self._old[None], records)
        codes = records[changed.argmax(axis=0), np.arange(len(self._old))]
        cost, acts = float(chosen[COST].sum()), acts.any(axis=0)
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
