"""Ruling options out, by the size that they leave to spend and by what they must cost in the end.

For any *rate* of cost to gain, a choice that gains enough costs at least `rate * need` plus the sum
of its options' `cost - rate * gain`. Each group's least such value bounds all choices at once.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ifonly.search.knapsack.gains import ROUNDING
from ifonly.search.knapsack.options import COST, GAIN, IS_OPEN, SIZE, group_starts

_STEPS = np.exp(0.001 * 2.6 ** np.arange(10))
# Multiples of the best rate so far: close ones to improve on it, and far ones for dear options.
_AROUND = np.concatenate([[0], 1 / _STEPS[::-1], [1], _STEPS])
_ANYWHERE = np.concatenate([[0], np.geomspace(1e-5, 1e2, len(_AROUND) - 1)])
_BLAME = 0.02


class Demand(NamedTuple):
    need: float  # the least gain
    blur: float  # how far a sum of gains may be off
    max_size: float


def within_size(table: np.ndarray, demand: Demand) -> tuple[np.ndarray, int | None]:
    """Which options leave enough actions to gain the rest. If the limit on size could still be
    exceeded, also the first option of the group that has most to gain by growing."""
    starts, group = group_starts(table)
    extra = table[SIZE] - (least := np.minimum.reduceat(table[SIZE], starts))[group]
    spare = demand.max_size - least.sum()
    if np.isinf(table[GAIN]).any():
        return extra <= spare, None
    best = np.maximum.reduceat(table[GAIN], starts)
    need = demand.need - demand.blur - ROUNDING * np.abs(best).sum()
    growth = np.maximum.reduceat(extra, starts)
    if growth.sum() <= spare:
        return table[GAIN] - best[group] + best.sum() >= need, None
    modest = np.maximum.reduceat(np.where(extra == 0, table[GAIN], -np.inf), starts)
    rise = best - modest
    order = np.lexsort((-growth, -rise))
    tops = np.concatenate([[0], rise[order].cumsum(), [rise.sum()]])
    left = np.clip(spare - extra, 0, len(starts)).astype(np.intp)
    others = np.where(order.argsort()[group] < left, tops[left + 1] - rise[group], tops[left])
    reaches = table[GAIN] - modest[group] + modest.sum() + others >= need - ROUNDING * rise.sum()
    return reaches & (extra <= spare), int(starts[order[0]])


class Relaxation:
    """Arrays have a row for each rate. `rate` is the best of an earlier relaxation, if any."""

    def __init__(self, table: np.ndarray, demand: Demand, rate: float | None) -> None:
        self._table, self._demand = table, demand
        self._starts, self._group = group_starts(table)
        if rate:
            self._rates = rate * _AROUND
        else:
            self._rates = _ANYWHERE * (table[COST].max() + 1) / max(abs(demand.need), 1e-9)
        self._values = table[COST] - self._rates[:, None] * table[GAIN]
        self._least = np.minimum.reduceat(self._values, self._starts, axis=1)
        totals = self._least.sum(axis=1) + self._rates * (demand.need - demand.blur)
        doubt = np.abs(self._least).sum(axis=1) + self._rates * abs(demand.need)
        self._totals = totals - ROUNDING * doubt - 0.25
        self._best = int(self._totals[1:].argmax()) + 1
        self.floor = float(self._totals.max())
        # While open options promise all for nothing, the best rate is 0, which teaches nothing.
        is_idle = rate is not None and self._best == 1
        self.rate = rate / 4 if rate and is_idle else float(self._rates[self._best])

    def rate_for(self, cap: float) -> float:
        """Where to look next. A floor far below the cap says less of the rate than the cap does."""
        is_far = 4 * self.floor < cap < np.inf and self._demand.need > 0
        return max(self.rate, cap / self._demand.need / 4) if is_far else self.rate

    def floors(self) -> np.ndarray:
        """For each option, a cost that no choice with it stays below."""
        rest = self._totals[:, None] - self._least
        return (self._values + rest.take(self._group, axis=1)).max(axis=0)

    def excesses(self) -> tuple[np.ndarray, float]:
        """At the best rate: what each option adds to a floor under every choice, and that floor."""
        least = self._least[self._best, self._group]
        return self._values[self._best] - least, float(self._totals[self._best])

    def promises(self) -> tuple[float, np.ndarray]:
        """How much of the floor's lowness is due to open options, and which are most to blame."""
        is_open = self._table[IS_OPEN] > 0
        closed = np.minimum.reduceat(self._closed_values, self._starts, axis=1)
        if np.isinf(closed).any():
            return np.inf, is_open & np.isinf(closed[0, self._group])
        totals = self._totals + (closed - self._least).sum(axis=1)
        rate = int(totals.argmax())
        lead = closed[rate, self._group] - self._values[rate]
        return float(totals[rate] - self.floor), is_open & (lead > _BLAME * lead.max())

    @cached_property
    def _closed_values(self) -> np.ndarray:
        return np.where(self._table[IS_OPEN] > 0, np.inf, self._values)

    def rounded(self) -> np.ndarray | None:
        """A choice that gains enough: the best closed options at some rate, with one exchanged."""
        table, group = self._table, self._group
        is_closed = table[IS_OPEN] == 0
        if not np.logical_or.reduceat(is_closed, self._starts).all():
            return None
        chosen = self._cheapest(self._closed_values)
        parts = table[SIZE : GAIN + 1].take(chosen, axis=1)
        others = parts.sum(axis=2, keepdims=True) - parts
        size, cost, gain = others.take(group, axis=2) + table[SIZE : GAIN + 1, None]
        enough = self._demand.need + self._demand.blur
        enough += ROUNDING * np.abs(parts[2]).sum(axis=1, keepdims=True)
        cost[(gain < enough) | (size > self._demand.max_size) | ~is_closed] = np.inf
        rate, option = divmod(int(cost.argmin()), table.shape[1])
        if cost[rate, option] == np.inf:
            return None
        chosen[rate, group[option]] = option
        return table.take(chosen[rate], axis=1)

    def dilemma(self) -> np.ndarray:
        """Marks part of one group: that which the relaxation would like to take a share of."""
        gain, group = self._table[GAIN], self._group
        sides = [self._best - 1, min(self._best + 1, len(self._rates) - 1)]
        low, high = gain[self._cheapest(self._values[sides])]
        torn = int((high - low).argmax())
        if (marked := (group == torn) & (gain > (low[torn] + high[torn]) / 2)).any():
            return marked
        members = (group == np.bincount(group).argmax()).nonzero()[0]
        marked[members[gain[members].argsort()[len(members) // 2 :]]] = True
        return marked

    def _cheapest(self, values: np.ndarray) -> np.ndarray:
        """By rate and group, the option with the least value."""
        least = np.minimum.reduceat(values, self._starts, axis=1).take(self._group, axis=1)
        places = (values == least) * np.arange(values.shape[1])
        return np.maximum.reduceat(places, self._starts, axis=1)
