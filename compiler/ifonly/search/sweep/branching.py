"""Branch and bound over boxes, for a batch of rows at once.

A box's *corner* is its cheapest point. A step takes many boxes, shrinks each to what its row's cap
can pay for, drops those whose best leaves fall short of the goal, and tries the corners of the
rest. Where a corner fails, the box is cut between it and the leaf that it misses most.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ifonly.search.sweep.boxes import Boxes, Cuts, Stack, divide
from ifonly.search.sweep.masks import Masks
from ifonly.search.sweep.moves import Moves
from ifonly.search.sweep.rounds import Rounds
from ifonly.search.sweep.ruling import Found, Ruling

# A step takes as many boxes as have this many words of masks between them.
_WORDS = 100_000
_FEWEST_BOXES, _MOST_BOXES = 16, 1000

# Asks the model itself whether it gives those rows, moved to those codes, the target.
Confirm = Callable[[np.ndarray, np.ndarray], np.ndarray]


class _Step(NamedTuple):
    """Boxes that may hold an answer, with what is known of each."""

    boxes: Boxes
    home: np.ndarray
    corner: np.ndarray
    floor: np.ndarray  # no record in the box costs less
    open_leaves: np.ndarray
    words: np.ndarray  # the best value in each word of those
    hopes: np.ndarray  # the best scores


class BranchAndBound:
    def __init__(
        self, masks: Masks, moves: Moves, ruling: Ruling, rounds: Rounds, max_size: int | None
    ) -> None:
        self._masks, self._leaves, self._moves = masks, masks.leaves, moves
        self._ruling, self._rounds, self._max_size = ruling, rounds, max_size
        entry, rate = ruling.least_costs()
        per_unit = np.divide(1, rate, out=np.full_like(rate, 1e100), where=rate > 0)
        self._prices = np.stack([moves.home, entry, rate, per_unit])
        self._has_flat = bool((moves.is_flat & (moves.high - moves.low > 1)).any())
        self.found: list[Found] = []
        self._doubtful: list[Found] = []

    def run(self, confirm: Confirm) -> None:
        moves, rounds, stack = self._moves, self._rounds, Stack()
        count = len(moves.codes)
        most = min(max(_WORDS // max(self._leaves.width, 1), _FEWEST_BOXES), _MOST_BOXES)
        waiting = np.zeros(count, dtype=int)  # boxes on the stack
        self._has_doubts = np.zeros(count, dtype=bool)
        idle = rounds.is_live.copy()
        while True:
            if not stack and self._doubtful and not (idle & ~self._has_doubts).any():
                self._settle_doubts(confirm)
            if (ready := idle & ~self._has_doubts).any():
                rows = rounds.reopen(ready)
                stack.push(
                    Boxes(rows, np.zeros(len(rows)), moves.low[:, rows], moves.high[:, rows])
                )
                waiting[rows], idle[ready] = 1, False
                continue
            if not stack:
                return
            started = time.perf_counter()
            boxes = stack.pop(most)
            taken = np.bincount(boxes.row, minlength=count)
            waiting -= taken
            if step := self._bound(boxes):
                stack.push(children := self._branch(step))
                waiting += np.bincount(children.row, minlength=count)
            rounds.charge(taken, time.perf_counter() - started, waiting > 0)
            if (ended := (taken > 0) & (waiting == 0)).any():
                rounds.close(ended)
                idle |= ended

    def _bound(self, boxes: Boxes) -> _Step | None:
        row, surcharge, low, high = boxes
        home, entry, rate, per_unit = self._prices.take(row, axis=2)
        corner = np.minimum(np.maximum(home, low), high)
        moved = corner != home
        if self._has_flat:
            # Where all moves cost the same, the lowest value wins the tie.
            corner = np.where(moved & self._moves.is_flat.take(row, axis=1), low, corner)
        costs = np.abs(corner - home) * rate + moved * entry
        floor = costs.sum(axis=0)
        limit = self._rounds.limits()[row]
        slack = limit - floor - surcharge
        reach = (slack + costs - entry) * per_unit
        is_open = slack >= 0
        if self._max_size is not None:
            is_action = ~self._ruling.is_settable
            spare = self._max_size - (moved & is_action).sum(axis=0)
            is_open &= spare >= 0
            reach[(spare == 0) & ~moved & is_action] = -1
        low = np.maximum(low, np.minimum(corner, np.ceil(home - reach)))
        high = np.minimum(high, np.maximum(corner, np.floor(home + reach)))

        open_leaves = self._masks.of_boxes(row, home, low, high)
        words = self._leaves.best_of_words(open_leaves)
        hopes = self._leaves.scores(self._leaves.best_of_trees(words))
        kept = np.flatnonzero(is_open & self._leaves.may_reach(hopes))
        boxes = Boxes(row, surcharge, low, high).take(kept)
        if len(kept) and self._ruling.has_rules:
            surcharge = self._ruling.surcharge(boxes, corner.take(kept, axis=1))
            allowed = np.flatnonzero(floor[kept] + surcharge <= limit[kept])
            boxes, kept = boxes._replace(surcharge=surcharge).take(allowed), kept[allowed]
        if not len(kept):
            return None
        home, corner = home.take(kept, axis=1), corner.take(kept, axis=1)
        floor = floor[kept] + boxes.surcharge
        return _Step(boxes, home, corner, floor, open_leaves[kept], words[kept], hopes[kept])

    def _branch(self, step: _Step) -> Boxes:
        leaves, boxes = self._leaves, step.boxes
        entries = self._masks.entries_of_points(boxes.row, step.home, step.corner)
        reached = self._masks.of_points(boxes.row, entries)
        trees = leaves.best_of_trees(leaves.best_of_words(reached))
        scores = leaves.scores(trees)
        word, gain = leaves.most_wanted(step.words, step.hopes, trees, scores)
        everyone = np.arange(boxes.size)
        bits = step.open_leaves[everyone, word]
        is_sure = leaves.surely_reach(scores)
        # So near the bound, any other leaf may tip the model's own sum, even a worse one.
        if len(level := np.flatnonzero((gain <= 0) & ~is_sure)):
            others = step.open_leaves[level] & ~reached[level]
            word[level] = (others != 0).argmax(axis=1)
            bits[level] = others[np.arange(len(level)), word[level]]
        bits[is_sure] = 0
        cuts = self._cuts_towards(step, entries, word, bits)
        goes_on = bits != 0

        if len(tried := np.flatnonzero(leaves.may_reach(scores))):
            found, unsettled, rule_cuts = self._ruling.judge(
                boxes.take(tried), step.corner.take(tried, axis=1), step.floor[tried]
            )
            sure = is_sure[tried[found.box]]
            self._keep(found.take(sure))
            if not sure.all():
                self._doubtful.append(doubtful := found.take(~sure))
                self._has_doubts[doubtful.row] = True
            goes_on[tried[unsettled]] = True
            for whole, part in zip(cuts, rule_cuts or (), strict=False):
                whole[tried[unsettled]] = part

        # The most promising boxes go on top of the stack.
        going = np.flatnonzero(goes_on)
        going = going[np.argsort((scores + step.hopes).sum(axis=1)[going])]
        cuts = Cuts(*(each[going] for each in cuts))
        return divide(boxes.take(going), step.corner.take(going, axis=1), cuts)

    def _cuts_towards(
        self, step: _Step, entries: np.ndarray, word: np.ndarray, bits: np.ndarray
    ) -> Cuts:
        """Cut off the costliest move that the best leaf among those bits needs."""
        masks, row, corner = self._masks, step.boxes.row, step.corner
        first, last = masks.hulls[self._leaves.first_leaf(word, bits)].T
        rise, fall = first - corner, corner + last
        price = np.maximum(np.maximum(rise, fall), 0) * self._moves.rate.take(row, axis=1)
        stays = corner == step.home
        price += stays * self._moves.entry.take(row, axis=1)
        column = np.where(masks.shuts(entries, word, bits & -bits), price, -1).argmax(axis=0)

        at = (column, np.arange(len(row)))
        rises, falls, stays, corner = rise[at] > 0, fall[at] > 0, stays[at], corner[at]
        # The corner's own cell is cut out if the leaf lies on both sides of it, or if the
        # question is whether the column moves at all.
        alone = ~(rises | falls) | (stays & self._moves.size_first)
        cell = masks.cell_in(column, corner)
        down = np.where(stays, np.ceil(corner), masks.first[cell]) - 1
        up = np.where(stays, np.floor(corner), masks.last[cell]) + 1
        down = np.where(alone, down, np.where(falls, -last[at], -np.inf))
        return Cuts(column, down, np.where(alone, up, np.where(rises, first[at], np.inf)))

    def _keep(self, found: Found) -> None:
        best = self._rounds.best
        np.minimum.at(best, found.row, found.cost)
        self.found.append(found.take(found.cost <= best[found.row] + self._moves.margin))

    def _settle_doubts(self, confirm: Confirm) -> None:
        """One call of the model decides all the corners that lie too near the bound for us."""
        found = Found.joined(self._doubtful)
        found = found.take(found.cost <= self._rounds.best[found.row] + self._moves.margin)
        if len(found.row):
            self._keep(found.take(confirm(found.row, self._ruling.records(found.row, found.point))))
        self._doubtful, self._has_doubts[:] = [], False
