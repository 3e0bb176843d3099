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
from ifonly.search.sweep.cutting import Cutter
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
    floor: np.ndarray  # no record in the box costs less
    corner: np.ndarray
    entries: np.ndarray  # where the corner's masks are
    open_leaves: np.ndarray
    words: np.ndarray  # the best value in each word of those
    hopes: np.ndarray  # the best scores


class BranchAndBound:
    def __init__(self, masks: Masks, moves: Moves, ruling: Ruling, rounds: Rounds) -> None:
        self._masks, self._leaves, self._moves = masks, masks.leaves, moves
        self._ruling, self._followers, self._rounds = ruling, ruling.followers, rounds
        self._cutter = Cutter(masks, moves)
        entry, rate = ruling.least_costs()
        per_unit = np.divide(1, rate, out=np.full_like(rate, 1e100), where=rate > 0)
        self._prices = np.stack([moves.home, entry, rate, per_unit])
        self._has_flat = bool((moves.is_flat & (moves.high - moves.low > 1)).any())
        self.found: list[Found] = []
        self._doubtful: list[Found] = []
        self._has_doubts = np.zeros(len(moves.codes), dtype=bool)

    def run(self, confirm: Confirm) -> None:
        moves, rounds, stack = self._moves, self._rounds, Stack()
        count = len(moves.codes)
        most = min(max(_WORDS // max(self._leaves.width, 1), _FEWEST_BOXES), _MOST_BOXES)
        waiting = np.zeros(count, dtype=int)  # boxes on the stack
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

    def _shrink(
        self, boxes: Boxes, limit: np.ndarray
    ) -> tuple[Boxes, np.ndarray, np.ndarray, np.ndarray]:
        """What the limit can pay for of each box, then its home, corner and least cost."""
        row, surcharge, low, high = boxes
        home, entry, rate, per_unit = self._prices.take(row, axis=2)
        corner = np.minimum(np.maximum(home, low), high)
        moved = corner != home
        if self._has_flat:
            # Where all moves cost the same, the lowest value wins the tie.
            corner = np.where(moved & self._moves.is_flat.take(row, axis=1), low, corner)
        costs = np.abs(corner - home) * rate + moved * entry
        floor = costs.sum(axis=0)
        reach = (limit - floor - surcharge + costs - entry) * per_unit
        if self._ruling.max_size < len(home):
            is_action = ~self._ruling.is_settable
            spare = self._ruling.max_size - (moved & is_action).sum(axis=0)
            floor[spare < 0] = np.inf
            reach[(spare == 0) & ~moved & is_action] = -1
        low = np.maximum(low, np.minimum(corner, np.ceil(home - reach)))
        high = np.minimum(high, np.maximum(corner, np.floor(home + reach)))
        return Boxes(row, surcharge, low, high), home, corner, floor

    def _bound(self, boxes: Boxes) -> _Step | None:
        limit = self._rounds.limits()[boxes.row]
        boxes, home, corner, floor = self._shrink(boxes, limit)
        self._ruling.confine(boxes, corner)
        point, low, high = corner, boxes.low, boxes.high
        if self._followers.are_read:
            more = self._followers.locate(boxes, corner, self._cutter.unsettled(boxes, corner))
            home, point, low, high = map(
                np.vstack, zip((home, point, low, high), more, strict=True)
            )
        open_leaves = self._masks.of_boxes(boxes.row, home, low, high)
        words = self._leaves.best_of_words(open_leaves)
        hopes = self._leaves.scores(self._leaves.best_of_trees(words))
        kept = np.flatnonzero((floor + boxes.surcharge <= limit) & self._leaves.may_reach(hopes))
        boxes = boxes.take(kept)
        if len(kept) and self._ruling.has_rules:
            surcharge = self._ruling.surcharge(boxes, corner.take(kept, axis=1))
            allowed = np.flatnonzero(floor[kept] + surcharge <= limit[kept])
            boxes, kept = boxes._replace(surcharge=surcharge).take(allowed), kept[allowed]
        if not len(kept):
            return None
        point, floor = point.take(kept, axis=1), floor[kept] + boxes.surcharge
        entries = self._masks.entries_of_points(boxes.row, home.take(kept, axis=1), point)
        corner = point[: len(corner)]
        return _Step(boxes, floor, corner, entries, open_leaves[kept], words[kept], hopes[kept])

    def _branch(self, step: _Step) -> Boxes:
        leaves, boxes, corner = self._leaves, step.boxes, step.corner
        reached = self._masks.of_points(boxes.row, step.entries)
        trees = leaves.best_of_trees(leaves.best_of_words(reached))
        scores = leaves.scores(trees)
        is_sure = leaves.surely_reach(scores)
        word, gain = leaves.most_wanted(step.words, step.hopes, trees, scores)
        bits = step.open_leaves[np.arange(boxes.size), word]
        # So near the bound, any other leaf may tip the model's own sum, even a worse one.
        if len(level := np.flatnonzero((gain <= 0) & ~is_sure)):
            others = step.open_leaves[level] & ~reached[level]
            word[level] = (others != 0).argmax(axis=1)
            bits[level] = others[np.arange(len(level)), word[level]]
        goes_on = (bits != 0) & ~is_sure
        in_the_way, followers = np.split(self._masks.shuts(step.entries, word, bits), [len(corner)])
        cuts = self._cutter.towards_leaves(
            boxes.row, corner, leaves.first_leaf(word, bits), in_the_way
        )

        blamed = self._try_corners(step, np.flatnonzero(leaves.may_reach(scores)), is_sure)
        if self._followers.are_read:
            blamed |= (self._followers.reads.T @ followers) & goes_on & ~in_the_way.any(axis=0)
        if len(some := np.flatnonzero(blamed.any(axis=0))):
            which, thirds = self._cutter.in_thirds(
                boxes.take(some), corner[:, some], blamed[:, some]
            )
            goes_on[some[which]] = True
            for whole, part in zip(cuts, thirds, strict=True):
                whole[some[which]] = part

        # The most promising boxes go on top of the stack.
        going = np.flatnonzero(goes_on)
        going = going[np.argsort((scores + step.hopes).sum(axis=1)[going])]
        cuts = Cuts(*(each[going] for each in cuts))
        return divide(boxes.take(going), corner.take(going, axis=1), cuts)

    def _try_corners(self, step: _Step, tried: np.ndarray, is_sure: np.ndarray) -> np.ndarray:
        """Keeps the admissible ones among these corners. Returns the columns that rules blame."""
        blamed = np.zeros(step.corner.shape, dtype=bool)
        if len(tried):
            row, corner = step.boxes.row[tried], step.corner.take(tried, axis=1)
            found, columns = self._ruling.judge(row, corner, step.floor[tried])
            if columns is not None:
                blamed[:, tried] = columns
                self._rounds.blame(row[columns.any(axis=0)])
            if not (sure := is_sure[tried[found.box]]).all():
                self._doubtful.append(found.take(~sure))
                self._has_doubts[found.row[~sure]] = True
                found = found.take(sure)
            self._keep(found)
        return blamed

    def _keep(self, found: Found) -> None:
        best = self._rounds.best
        np.minimum.at(best, found.row, found.cost)
        self.found.append(found.take(found.cost <= best[found.row] + self._moves.margin))

    def _settle_doubts(self, confirm: Confirm) -> None:
        """One call of the model decides all the corners that lie too near the bound for us."""
        found = Found.joined(self._doubtful)
        found = found.take(found.cost <= self._rounds.best[found.row] + self._moves.margin)
        if len(found.row):
            self._keep(
                found.take(confirm(found.row, self._followers.records(found.row, found.point)))
            )
        self._doubtful, self._has_doubts[:] = [], False
