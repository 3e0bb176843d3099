"""A tree model's thresholds, turned into bins of its inputs and cuts of the features."""

from functools import cached_property

import numpy as np

from ifonly.evaluate.records import Codec, Rows
from ifonly.ir.rules import CheckedPolicy
from ifonly.lower.grids import Grid
from ifonly.lower.inputs import FeatureInputs, run_starts, sample_codes
from ifonly.models.forms import Trees


class Splits:
    """An input's *bin* is how many of its thresholds lie below it.

    A node sends a record left when the bin of its input is at most the node's `rank`.
    """

    def __init__(self, trees: Trees, policy: CheckedPolicy, codec: Codec) -> None:
        self.trees = trees
        nodes = np.flatnonzero(trees.split_input >= 0)
        fed = [trees.inputs.indices(column) for column in policy.columns]
        self.input_count = max((int(each.max()) + 1 for each in fed if len(each)), default=0)
        self.thresholds: dict[int, np.ndarray] = {}
        self.rank = np.zeros(len(trees.split_input), dtype=np.int64)
        nodes = nodes[np.argsort(trees.split_input[nodes], kind="stable")]
        inputs, firsts = np.unique(trees.split_input[nodes], return_index=True)
        for index, group in zip(inputs.tolist(), np.split(nodes, firsts[1:]), strict=False):
            self.thresholds[index], self.rank[group] = np.unique(
                trees.threshold[group], return_inverse=True
            )
        used = np.isin(np.arange(self.input_count), inputs)
        every = (FeatureInputs(each, trees.inputs, used, codec) for each in policy.features)
        self.features = {at: each for at, each in enumerate(every) if each.is_read}

    def bins(self, position: int, codes: np.ndarray) -> np.ndarray:
        """For each code, the bins of the feature's inputs, then 1 if the model fails on it."""
        values, fails = self.features[position].of_codes(codes)
        bins = self._binned(position, values)
        bins[fails] = 0
        return np.column_stack([bins, fails])

    def of_rows(self, rows: Rows, which: np.ndarray) -> np.ndarray:
        """The bin of every input, for each of those rows as it stands."""
        bins = np.zeros((len(which), self.input_count), dtype=np.int64)
        for position, inputs in self.features.items():
            if len(inputs.indices):
                bins[:, inputs.indices] = self._binned(position, inputs.of_rows(rows, which))
        return bins

    def cuts(self, position: int, grid: Grid) -> np.ndarray:
        """The grid indices at which some split goes another way."""
        return self.features[position].cuts(grid, lambda codes: self.bins(position, codes))

    def float_cuts(self, position: int) -> np.ndarray:
        """The floats at which some split goes another way, for a feature that has no grid."""
        points = sample_codes(self.features[position].feature)
        if not self.features[position].feature.is_number:
            return points[1:]
        bins = self.bins(position, points)
        while True:
            after = run_starts(bins)[1:]
            middles = _halfway(points[after - 1], points[after])
            open_gaps = (points[after - 1] < middles) & (middles < points[after])
            if not open_gaps.any():
                return points[after]
            kept = np.union1d(after - 1, after)
            points = np.concatenate([points[kept], middles[open_gaps]])
            bins = np.concatenate([bins[kept], self.bins(position, middles[open_gaps])])
            order = np.argsort(points)
            points, bins = points[order], bins[order]

    @cached_property
    def paths(self) -> list[list[tuple[int, list[tuple[int, int, bool]]]]]:
        """For each tree, its leaves, each with the (input, rank, goes right) on the way to it."""
        split_input, rank = self.trees.split_input.tolist(), self.rank.tolist()
        left, right = self.trees.left.tolist(), self.trees.right.tolist()
        forest = []
        for root in self.trees.roots.tolist():
            leaves = []
            waiting: list[tuple[int, list[tuple[int, int, bool]]]] = [(root, [])]
            while waiting:
                node, path = waiting.pop()
                if (index := split_input[node]) < 0:
                    leaves.append((node, path))
                else:
                    waiting.append((right[node], [*path, (index, rank[node], True)]))
                    waiting.append((left[node], [*path, (index, rank[node], False)]))
            forest.append(leaves)
        return forest

    def _binned(self, position: int, values: np.ndarray) -> np.ndarray:
        bins = np.empty(values.shape, dtype=np.int64)
        for column, index in enumerate(self.features[position].indices.tolist()):
            bins[:, column] = np.searchsorted(self.thresholds[index], values[:, column])
        return bins


def _halfway(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The float with as many floats below it as above, so that 64 halvings always suffice."""
    sign = np.where(low < 0, -1.0, 1.0)
    first, second = np.abs(low).view(np.int64), np.abs(high).view(np.int64)
    return sign * (first + (second - first) // 2).view(np.float64)
