"""Features that no rule links to another. Each is a group; an open option is a run of values."""

import numpy as np

from ifonly.search.knapsack.gains import Gains
from ifonly.search.knapsack.options import FAR, GROUP, NEAR, SIZE, table_of
from ifonly.search.knapsack.prices import Prices

# Runs are cut into about this many between them: fewer would only mean more calls to numpy.
_BUDGET, _MOST_PARTS = 200, 48


class Singles:
    """A group's number is its column. A run goes from its `NEAR` index to its `FAR` one."""

    def __init__(self, prices: Prices, gains: Gains, originals: np.ndarray) -> None:
        self._prices, self._gains, self._originals = prices, gains, originals

    def start(self, columns: np.ndarray, forced: int | None) -> np.ndarray:
        """The options of those columns. The `forced` one must move."""
        prices, stays = self._prices, columns[columns != forced]
        low, high = np.ceil(prices.low[columns]), np.floor(prices.high[columns])
        below, above = prices.below[columns], prices.above[columns]
        # Where all moves cost the same, the lowest value wins the tie.
        is_flat = prices.is_flat[columns]
        near = np.concatenate([np.where(is_flat, low, below), above])
        far = np.concatenate([np.where(is_flat, below, low), high])
        exists = np.concatenate([low <= below, above <= high])
        column = np.tile(columns, 2)[exists]
        to_beat = np.where(column == forced, -np.inf, 0)
        moves = self._cut(column, near[exists], far[exists], to_beat)
        return np.hstack([table_of(stays, 0, np.zeros(len(stays)), 0, 0, 0, 0), moves])

    def refine(self, options: np.ndarray) -> np.ndarray:
        column = options[GROUP].astype(np.intp)
        return self._cut(column, options[NEAR], options[FAR], np.full(len(column), -np.inf))

    def spell(self, options: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        prices, column, count = self._prices, options[GROUP].astype(np.intp), options.shape[1]
        points, moved = np.tile(prices.home[:, None], count), options[SIZE].nonzero()[0]
        points[column[moved], moved] = options[NEAR, moved]
        acts = np.zeros((count, len(prices.codes)), dtype=bool)
        acts[moved, prices.positions[column[moved]]] = True
        return prices.moves.records(np.zeros(count, dtype=np.intp), points), acts

    def _cut(
        self, column: np.ndarray, near: np.ndarray, far: np.ndarray, to_beat: np.ndarray
    ) -> np.ndarray:
        """Each run as values at even intervals and the runs between, less all that is no better
        than a nearer value, or than `to_beat`."""
        parts = min(max(_BUDGET // max(len(column), 1), 2), _MOST_PARTS)
        length, sign = np.abs(far - near) + 1, np.where(far < near, -1, 1)
        edges = np.ceil(np.arange(parts + 1) * np.maximum(length / parts, 1)[:, None])
        edges = np.minimum(edges, length[:, None])
        edges[:, -1] = length
        run, part = (edges[:, :-1] < edges[:, 1:]).nonzero()
        column, sign, near = column[run], sign[run], near[run]
        first, last = near + sign * edges[run, part], near + sign * (edges[run, part + 1] - 1)

        gain = self._gains.at(column, first) - self._originals[column]
        best = np.full(edges.shape, -np.inf)
        best[:, 0], best[run, part + 1] = to_beat, gain
        best = np.maximum.accumulate(best, axis=1)
        closed = (gain > best[run, part]).nonzero()[0]

        rest = (first != last).nonzero()[0]
        second = first[rest] + sign[rest]
        ends = np.minimum(second, last[rest]), np.maximum(second, last[rest])
        hope = self._gains.most(column[rest], *ends) - self._originals[column[rest]]
        helps = hope > best[run[rest], part[rest] + 1]
        rest = rest[helps]

        column = np.concatenate([column[closed], column[rest]])
        near = np.concatenate([first[closed], second[helps]])
        far = np.concatenate([first[closed], last[rest]])
        gain = np.concatenate([gain[closed], hope[helps]])
        return table_of(column, 1, self._prices.of(column, near), gain, near != far, near, far)
