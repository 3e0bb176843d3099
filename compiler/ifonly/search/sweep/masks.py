"""The leaves that a box leaves open, looked up by the cells of its ends."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ifonly.lower.layout import Layout
from ifonly.search.sweep.leaves import Leaves, running_union

# The most rows that are searched together.
BATCH = 128
# Masks are combined in blocks of this many bytes, which stay in the processor's cache.
_BLOCK = 1 << 18
_LONGEST_TABLE = 1 << 23


class Masks:
    """One table of masks. Cells are numbered through all columns, and each has three masks:

    the leaves open in it, those open in it or any cell before, and in it or any cell after. A run
    of cells gets the leaves in both of the last two. That is exact for a number, and for a category
    it may keep too many. The table ends with room for the masks of a batch's originals.
    """

    def __init__(self, layout: Layout, leaves: Leaves) -> None:
        assert layout.splits is not None
        self.leaves, self._splits = leaves, layout.splits
        self._positions = [*layout.grids, *layout.float_cuts]
        computed = [len(layout.cell_codes(at)) for at in layout.float_cuts]
        starts = [*(layout.starts[at] for at in layout.grids), *map(np.arange, computed)]
        sizes = [*(grid.size for grid in layout.grids.values()), *computed]
        self.first = np.concatenate(starts)
        self.last = np.concatenate(
            [np.append(each[1:], size) - 1 for each, size in zip(starts, sizes, strict=True)]
        )
        self._cells = cells = len(self.first)
        self._cell_at = _cell_finder(self.last - self.first + 1)
        self._offsets = (np.cumsum(sizes) - sizes)[:, None]

        self._by_bin = leaves.by_bin(self._splits)
        self._nothing = 3 * cells
        self._own = self._nothing + 1 + BATCH * np.arange(len(sizes) + 1)[:, None]
        self._table = np.zeros((int(self._own[-1, 0]) + BATCH, leaves.width), dtype=leaves.dtype)
        exact, up_to, onward = self._table[: 3 * cells].reshape(3, cells, leaves.width)
        sides = _Sides(leaves)
        end = 0
        for column, (at, indices) in enumerate(zip(self._positions, starts, strict=True)):
            run = slice(end, end := end + len(indices))
            exact[run] = leaves.every
            if at in self._splits.features:
                bins = self._splits.bins(at, layout.cell_codes(at))
                for index, of_input in zip(self._inputs(at), bins.T, strict=False):
                    exact[run] &= self._by_bin[index][of_input]
                    sides.note(column, index, of_input, self.first[run], self.last[run])
                exact[run][bins[:, -1] > 0] = 0
            up_to[run] = onward[run] = exact[run]
            running_union(up_to[run])
            running_union(onward[run][::-1])
        self.hulls = sides.hulls(len(sizes))
        self._unlike_cells = np.zeros(0, dtype=int)

    def load(self, readings: np.ndarray, home: np.ndarray) -> None:
        """Take in a batch's originals, by the bin of each input."""
        count = len(readings)
        firsts = dict(zip(self._positions, self._own[:, 0], strict=False))
        own = self._table[self._nothing + 1 :].reshape(len(self._own), BATCH, -1)[:, :count]
        own[:] = self.leaves.every
        for at in self._splits.features:
            first = firsts.get(at, self._own[-1, 0])  # the last place is for all that cannot move
            for index in self._inputs(at):
                self._table[first : first + count] &= self._by_bin[index][readings[:, index]]
        unlike = (home % 1 != 0).any(axis=1)
        like = np.flatnonzero(~unlike)
        unlike[like] = (own[like] != self._table[self.cell_of(home)[like]]).any(axis=(1, 2))
        self._unlike_cells = np.flatnonzero(unlike)

    def cell_of(self, indices: np.ndarray) -> np.ndarray:
        offsets = self._offsets[: len(indices)]
        return self._cell_at(indices.astype(np.intp) + offsets)

    def cell_in(self, column: np.ndarray, indices: np.ndarray) -> np.ndarray:
        return self._cell_at(indices.astype(np.intp) + self._offsets[column, 0])

    def of_boxes(
        self, row: np.ndarray, home: np.ndarray, low: np.ndarray, high: np.ndarray
    ) -> np.ndarray:
        first, last = self.cell_of(np.ceil(low)), self.cell_of(np.floor(high))
        is_run = first != last
        ends = np.stack([last + is_run * self._cells, first + is_run * (2 * self._cells)])
        masks = self._table.take(self._own[-1] + row, axis=0)
        if len(unlike := self._unlike_cells):
            # An original that is not like its cell adds its own leaves to those of the grid.
            home, low, high = home[unlike], low[unlike], high[unlike]
            own = np.where((low <= home) & (home <= high), self._own[unlike] + row, self._nothing)
            outer = np.where((low == home) & (home == high), self._nothing, ends[:, unlike])
            for block in self._blocks(len(unlike), masks):
                part = self._table.take(outer[0, block], axis=0)
                part &= self._table.take(outer[1, block], axis=0)
                part |= self._table.take(own[block], axis=0)
                masks &= _common(part)
            ends = np.delete(ends, unlike, axis=1)
        return self._narrow(masks, ends.reshape(-1, len(row)))

    def entries_of_points(self, row: np.ndarray, home: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Where the table has each column's mask for each point."""
        cells = self.cell_of(at)
        return np.where(at == home, self._own[:-1] + row, cells)

    def of_points(self, row: np.ndarray, entries: np.ndarray) -> np.ndarray:
        return self._narrow(self._table.take(self._own[-1] + row, axis=0), entries)

    def shuts(self, entries: np.ndarray, word: np.ndarray, bits: np.ndarray) -> np.ndarray:
        """Which columns of each point shut out the best leaf among those bits."""
        return self._table.take(entries * self.leaves.width + word) & (bits & -bits) == 0

    def _narrow(self, masks: np.ndarray, entries: np.ndarray) -> np.ndarray:
        for block in self._blocks(len(entries), masks):
            masks &= _common(self._table.take(entries[block], axis=0))
        return masks

    def _blocks(self, count: int, masks: np.ndarray) -> list[slice]:
        step = max(_BLOCK // max(masks.nbytes, 1), 1)
        return [slice(start, start + step) for start in range(0, count, step)]

    def _inputs(self, position: int) -> list[int]:
        return self._splits.features[position].indices.tolist()


def _cell_finder(lengths: np.ndarray) -> Callable[[np.ndarray], Any]:
    """From indices through all grids to cells. A table is quicker, where there is room for one."""
    if lengths.sum() > _LONGEST_TABLE:
        return partial(lengths.cumsum()[:-1].searchsorted, side="right")
    return partial(np.arange(len(lengths), dtype=np.int32).repeat(lengths).take, mode="clip")


def _common(masks: np.ndarray) -> np.ndarray:
    return masks[0] if len(masks) == 1 else np.bitwise_and.reduce(masks)


class _Sides:
    """The first and last grid index that goes to each side of each split."""

    def __init__(self, leaves: Leaves) -> None:
        self._leaves = leaves
        order = np.argsort(leaves.split_input, kind="stable")
        inputs, firsts = np.unique(leaves.split_input[order], return_index=True)
        self._splits_on = dict(zip(inputs.tolist(), np.split(order, firsts[1:]), strict=False))
        self._column = np.zeros(len(order), dtype=np.intp)  # that of each node's parent
        # The last index is negated, so that one maximum narrows both ends.
        self._ends = np.full((len(order), 2), np.iinfo(np.int32).min + 1, dtype=np.int32)

    def note(
        self, column: int, index: int, bins: np.ndarray, first: np.ndarray, last: np.ndarray
    ) -> None:
        leaves, nodes = self._leaves, self._splits_on.get(index, bins[:0])
        order = np.argsort(bins, kind="stable")
        going_left = np.searchsorted(bins[order], leaves.rank[nodes], side="right")
        ends = np.column_stack([first, -last])[order]
        none = np.full((1, 2), np.iinfo(np.int32).max)
        left = np.minimum.accumulate(np.vstack([none, ends]))
        right = np.minimum.accumulate(np.vstack([none, ends[::-1]]))[::-1]
        for children, side in ((leaves.left[nodes], left), (leaves.right[nodes], right)):
            self._column[children], self._ends[children] = column, side[going_left]

    def hulls(self, columns: int) -> np.ndarray:
        """By node and column, a first and a negated last index outside which it is not reached."""
        leaves = self._leaves
        hulls = np.empty((len(self._column), columns, 2), dtype=np.int32)
        hulls[leaves.roots] = np.iinfo(np.int32).min + 1
        pairs = hulls.view(np.int64).ravel()  # moving a pair as one number is much quicker
        for level in leaves.levels:
            children = np.concatenate([leaves.left[level], leaves.right[level]])
            hulls[children] = hulls.take(np.concatenate([level, level]), axis=0)
            at = children * columns + self._column[children]
            ends = np.maximum(pairs[at].view(np.int32), self._ends.take(children, axis=0).ravel())
            pairs[at] = ends.view(np.int64)
        return hulls
