"""The best choice among closed options, group by group, keeping only choices that nothing beats."""

from collections.abc import Callable

import numpy as np

from ifonly.search.knapsack.narrowing import Demand
from ifonly.search.knapsack.options import COST, GAIN, SIZE, group_starts

_MOST_PAIRS = 1_000_000


class TooMany(Exception):
    """The options must be divided first."""


def merge(
    table: np.ndarray,
    demand: Demand,
    excess: np.ndarray,
    room: float,
    tie_keys: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray | None:
    """The choice of least cost, then size, then keys, of those whose excesses fit in the room.

    `tie_keys` gives a row for each option. A choice's keys are the sum of its options' rows.
    """
    starts, _ = group_starts(table)
    groups = sorted(np.split(np.arange(table.shape[1]), starts[1:]), key=len)
    fixed = [each[0] for each in groups if len(each) == 1]
    groups = groups[len(fixed) :]
    parts = np.vstack([table[[SIZE, COST, GAIN]], excess])
    sums, chosen = parts[:, fixed].sum(axis=1, keepdims=True), np.zeros((1, 0), dtype=np.intp)
    ahead = np.array([[table[SIZE, g].min(), table[GAIN, g].max()] for g in groups] + [[0, 0]])
    ahead = ahead[::-1].cumsum(axis=0)[::-1]
    keys = None
    for options, (least_size, most_gain) in zip(groups, ahead[1:], strict=True):
        if len(chosen) * len(options) > _MOST_PAIRS:
            raise TooMany
        fits = sums[3, :, None] + excess[options] <= room
        fits &= sums[2, :, None] + table[GAIN, options] >= demand.need - demand.blur - most_gain
        fits &= sums[0, :, None] + table[SIZE, options] <= demand.max_size - least_size
        before, option = fits.nonzero()
        sums = sums[:, before] + parts[:, options[option]]
        if options is groups[-1]:
            sums[2] = demand.need  # all gain enough, and more is no better
        kept = _unbeaten(sums, np.lexsort((sums[1], sums[0])), ties_stay=True)
        sums, chosen = sums[:, kept], np.column_stack([chosen[before[kept]], options[option[kept]]])
        if (np.diff(sums[:2]) == 0).all(axis=0).any():
            keys = tie_keys(table) if keys is None else keys
            order = np.lexsort((*keys[chosen].sum(axis=1).T[::-1], sums[1], sums[0]))
            kept = _unbeaten(sums, order, ties_stay=False)
            sums, chosen = sums[:, kept], chosen[kept]
    if not len(chosen):
        return None
    return table[:, [*fixed, *chosen[np.lexsort((sums[0], sums[1]))[0]]]]


def _unbeaten(sums: np.ndarray, order: np.ndarray, ties_stay: bool) -> np.ndarray:
    """Those, in that order, that gain more than all of their size before them."""
    kept = [order[:0]]
    for run in np.split(order, np.diff(sums[0, order]).nonzero()[0] + 1):
        cost, gain = sums[1, run], sums[2, run]
        record = np.concatenate([[-np.inf], np.maximum.accumulate(gain)])
        kept.append(run[gain > (record[cost.searchsorted(cost)] if ties_stay else record[:-1])])
    return np.concatenate(kept)
