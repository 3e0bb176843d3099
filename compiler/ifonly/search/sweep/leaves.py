"""Sets of leaves as bits, so that the best score within a box is a few array operations.

Each tree's leaves are sorted from best to worst and given one bit each. The lowest bit of a set is
then its best leaf. A goal with several inequalities has a copy of the trees for each.
"""

from itertools import pairwise

import numpy as np

from ifonly.lower.splits import Splits
from ifonly.models.forms import ScoreGoal

# The value of a tree that has no leaf left. It is finite so that a weight of 0 cancels it.
_NO_LEAF = -1e100
# Covers the rounding of our own sums, relative to the largest that they can be.
_ROUNDING = 1e-12
# Multiples of this, such as a forest's votes, add up with no rounding at all.
_EXACT_UNIT = 2.0**-16


class Leaves:
    """A *mask* is an array of `width` words: the first word of every tree, then the second..."""

    def __init__(self, splits: Splits, goal: ScoreGoal) -> None:
        trees = splits.trees
        inequalities = [each for alternative in goal.alternatives for each in alternative]
        weights = np.array([each.weights for each in inequalities]).reshape(-1, len(trees.base))
        is_leaf = trees.split_input < 0
        values = weights @ np.where(is_leaf[:, None], trees.values, 0).T

        sizes = np.diff(trees.roots, append=len(is_leaf))
        largest = np.maximum.reduceat(np.abs(values), trees.roots, axis=1)
        serves, copied = np.nonzero(largest)
        self.tree_count = len(copied)
        self.tree_of = np.repeat(np.arange(self.tree_count), sizes[copied])
        self.roots = np.cumsum(sizes[copied]) - sizes[copied]
        shift = (self.roots - trees.roots[copied])[self.tree_of]
        nodes = np.arange(len(shift)) - shift
        self.split_input, self.rank = trees.split_input[nodes], splits.rank[nodes]
        self.left, self.right = trees.left[nodes] + shift, trees.right[nodes] + shift
        self.levels, leaves = self._descend()
        self._number(leaves, values[serves[self.tree_of[leaves]], nodes[leaves]])

        self._serves = serves
        self._sums = (serves[:, None] == np.arange(len(inequalities))).astype(float)
        bounds = np.array([each.bound for each in inequalities]) - weights @ trees.base
        doubt = np.array([each.tolerance for each in inequalities])
        scale = largest.sum(axis=1) + np.abs(bounds) + 1
        is_exact = (doubt == 0) & (scale < 2**32)
        if is_exact.any():
            is_exact &= (np.column_stack([values, bounds]) % _EXACT_UNIT == 0).all(axis=1)
        doubt = np.where(is_exact, 0, doubt + _ROUNDING * scale)
        bounds += (is_exact & [each.strict for each in inequalities]) * _EXACT_UNIT
        self._perhaps, self._surely = bounds - doubt, bounds + doubt
        counts = [len(alternative) for alternative in goal.alternatives]
        self._alternative_of = np.repeat(np.arange(len(counts)), counts)
        self._members = self._alternative_of[:, None] == np.arange(len(counts))

    def best_of_words(self, masks: np.ndarray) -> np.ndarray:
        """The value of the best leaf in each word of each mask."""
        return self._values.take(_lowest_bit(masks) + self._word_starts, mode="wrap")

    def best_of_trees(self, words: np.ndarray) -> np.ndarray:
        if self.depth == 1:
            return words
        return words.reshape(len(words), self.depth, self.tree_count).max(axis=1)

    def scores(self, trees: np.ndarray) -> np.ndarray:
        """The left side of each inequality."""
        return trees @ self._sums

    def may_reach(self, scores: np.ndarray) -> np.ndarray:
        return np.any(self._alternatives(scores >= self._perhaps), axis=1)

    def surely_reach(self, scores: np.ndarray) -> np.ndarray:
        return np.any(self._alternatives(scores >= self._surely), axis=1)

    def most_wanted(
        self, words: np.ndarray, hopes: np.ndarray, trees: np.ndarray, scores: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The word whose best leaf would do most for a point, and how much that is.

        `words` and `hopes` are the best values and scores of a box; `trees` and `scores` are those
        of the point.
        """
        gains = words.reshape(len(words), self.depth, self.tree_count) - trees[:, None]
        if len(self._perhaps) > 1:
            is_open = self._alternatives(hopes >= self._perhaps)[:, self._alternative_of]
            gains *= (is_open & (scores < self._perhaps))[:, None, self._serves]
        gains = gains.reshape(words.shape)
        word = gains.argmax(axis=1)
        return word, gains[np.arange(len(word)), word]

    def first_leaf(self, word: np.ndarray, bits: np.ndarray) -> np.ndarray:
        """The node of the best leaf among those bits of those words."""
        return self._nodes[word * (self.word_size + 1) + _lowest_bit(bits)]

    def by_bin(self, splits: Splits) -> dict[int, np.ndarray]:
        """For each input, the leaves that each of its bins leaves open."""
        below = np.zeros((len(self.tree_of), self.depth), dtype=self.dtype)
        word, bit = np.divmod(np.flatnonzero(self._nodes >= 0), self.word_size + 1)
        below[self._nodes[self._nodes >= 0], word // self.tree_count] = 1 << bit.astype(self.dtype)
        for level in reversed(self.levels):
            below[level] = below[self.left[level]] | below[self.right[level]]

        inputs = list(splits.thresholds)
        sizes = np.array([len(splits.thresholds[index]) + 1 for index in inputs], dtype=int)
        firsts = np.zeros(splits.input_count, dtype=int)
        firsts[inputs] = np.cumsum(sizes) - sizes
        nodes = np.concatenate(self.levels)
        words = self.tree_of[nodes, None] + np.arange(self.depth) * self.tree_count
        cells = (firsts[self.split_input[nodes]] + self.rank[nodes])[:, None] * self.width + words
        shut_from, shut_up_to = np.zeros((2, sizes.sum(), self.width), dtype=self.dtype)
        np.bitwise_or.at(shut_from.ravel(), cells + self.width, below[self.left[nodes]])
        np.bitwise_or.at(shut_up_to.ravel(), cells, below[self.right[nodes]])
        tables = {}
        for index, size in zip(inputs, sizes, strict=True):
            bins = slice(firsts[index], firsts[index] + size)
            shut = running_union(shut_from[bins])
            shut |= running_union(shut_up_to[bins][::-1])[::-1]
            tables[index] = np.invert(shut, out=shut)
        return tables

    def _descend(self) -> tuple[list[np.ndarray], np.ndarray]:
        """The splits at each depth, and the leaves."""
        levels, leaves, nodes = [self.roots[:0]], [self.roots[:0]], self.roots
        while len(nodes):
            splits = self.split_input[nodes] >= 0
            leaves.append(nodes[~splits])
            levels.append(nodes[splits])
            nodes = np.concatenate([self.left[levels[-1]], self.right[levels[-1]]])
        return levels, np.concatenate(leaves)

    def _number(self, leaves: np.ndarray, values: np.ndarray) -> None:
        order = np.lexsort((-values, self.tree_of[leaves]))
        leaves, values = leaves[order], values[order]
        tree = self.tree_of[leaves]
        counts = np.bincount(tree, minlength=self.tree_count)
        most = int(counts.max(initial=1))
        self.word_size = next((size for size in (8, 16, 32) if most <= size), 64)
        self.dtype = np.dtype(f"u{self.word_size // 8}")
        self.depth = -(-most // self.word_size)  # words for each tree
        self.width = self.depth * self.tree_count
        place = np.arange(len(leaves)) - (np.cumsum(counts) - counts)[tree]
        layer, bit = np.divmod(place, self.word_size)
        # Each word has a further entry, which an empty word selects.
        self._word_starts = np.arange(self.width) * (self.word_size + 1)
        entries = self._word_starts[layer * self.tree_count + tree] + bit
        self._values = np.full(self.width * (self.word_size + 1), _NO_LEAF)
        self._nodes = np.full(len(self._values), -1)
        self._values[entries], self._nodes[entries] = values, leaves
        self.every = np.zeros(self.width, dtype=self.dtype)
        np.bitwise_or.at(self.every, layer * self.tree_count + tree, 1 << bit.astype(self.dtype))

    def _alternatives(self, holds: np.ndarray) -> np.ndarray:
        return holds if self._members.shape == (1, 1) else ~(~holds @ self._members)


def running_union(masks: np.ndarray) -> np.ndarray:
    """Each mask joined with all before it, in place. `accumulate` would run down the columns."""
    for before, mask in pairwise(masks):
        mask |= before
    return masks


def _lowest_bit(words: np.ndarray) -> np.ndarray:
    """Its place, or the size of the word if no bit is set."""
    return np.bitwise_count((words - 1) & ~words)
