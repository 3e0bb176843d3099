"""Linked features as one group. An open option is a box of actions, and rules say what follows.

Intervals only ever rule boxes out. A closed option has passed the exact evaluator.
"""

from itertools import islice

import numpy as np

from ifonly.evaluate.batch import differs
from ifonly.ir import expressions as ex
from ifonly.search.knapsack.gains import Gains
from ifonly.search.knapsack.links import Link
from ifonly.search.knapsack.options import NEAR, table_of
from ifonly.search.knapsack.prices import Prices
from ifonly.search.sweep.boxes import Boxes
from ifonly.search.sweep.intervals import Intervals

# Boxes are cut until there are this many, which the evaluator takes nearly as fast as one.
_BUDGET = 120
# A condition with more parts, such as a long table of observed values, is left to the evaluator.
_LONGEST = 400


class Linked:
    """`NEAR` is an option's place among the boxes, or else among the records."""

    def __init__(
        self, number: int, link: Link, prices: Prices, gains: Gains, terms: np.ndarray
    ) -> None:
        self._number, self._link, self._prices, self._gains = number, link, prices, gains
        self._terms, layout = terms, prices.moves.layout
        self._positions = prices.positions[link.columns]
        self._home, self._is_flat = prices.home[link.columns, None], prices.is_flat[link.columns]
        self._sizes = np.array([layout.grids[at].size for at in self._positions])
        self._follows = np.array([at in layout.settable for at in self._positions], dtype=bool)
        self._ends = np.stack([prices.low[link.columns], prices.high[link.columns]])[:, :, None]
        self._boxes = np.zeros((2, len(link.columns), 0))
        self._records, self._acts = np.zeros((0, len(terms))), np.zeros((0, len(terms)), bool)

        self._intervals = intervals = Intervals(prices.moves)
        short = [each for each in link.rules if _is_short(ex.Or(tuple(each.conditions)))]
        self._broken = [intervals.condition(r.broken) for r in short if r.name not in link.waived]
        self._avoided = [
            (intervals.condition(each.avoided), link.weights[each.name])
            for each in short
            if each.avoided
        ]
        self._computed = {
            at: intervals.number(ex.Name(layout.policy.features[at].name))
            for at in link.computed
            if layout.terms and at in layout.terms.features
        }

    def start(self, may_act: np.ndarray, forced: int | None) -> np.ndarray:
        """`may_act` runs over all columns. The `forced` one, if it is here, must be acted on."""
        columns = self._link.columns
        boxes = np.where(may_act[columns, None], self._ends, self._home)
        if forced in columns:
            here = columns.tolist().index(forced)
            boxes = self._halved(boxes, np.array([here]))
            boxes = boxes[:, :, boxes[0, here] != self._home[here]]
        return self._options(self._divided(boxes)[0], True)

    def refine(self, options: np.ndarray) -> np.ndarray:
        parents = self._boxes.take(options[NEAR].astype(np.intp), axis=2)
        boxes, parent = self._divided(parents)
        is_new = (self._corners(boxes) != self._corners(parents)[:, parent]).any(axis=0)
        return self._options(boxes, is_new)

    def spell(self, options: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        places = options[NEAR].astype(np.intp)
        return self._records[places], self._acts[places]

    def _divided(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Smaller boxes, and which of these each came from. Whether a column moves comes first."""
        parent = np.arange(boxes.shape[2])
        while (is_wide := boxes[0] < boxes[1]).any():
            holds_home = (boxes[0] <= self._home) & (self._home <= boxes[1])
            urgency = is_wide * (holds_home + (boxes[1] - boxes[0]) / self._sizes[:, None])
            boxes = self._halved(np.concatenate([boxes, [[parent]] * 2], axis=1), urgency.argmax(0))
            boxes, parent = boxes[:, :-1], boxes[0, -1].astype(np.intp)
            if len(parent) >= _BUDGET:
                break
        return boxes, parent

    def _halved(self, boxes: np.ndarray, column: np.ndarray) -> np.ndarray:
        """Cut each box in that column: on both sides of home if it holds that, or else midway."""
        low, high = boxes[:, column, np.arange(len(column))]
        home = self._home[column, 0]
        holds_home, middle = (low <= home) & (home <= high), (low + high) // 2
        down = np.where(holds_home, np.ceil(home) - 1, middle)
        up = np.where(holds_home, np.floor(home), middle) + 1
        lows = np.concatenate([np.ceil(low), np.where(holds_home, home, np.inf), up])
        highs = np.concatenate([down, home, np.floor(high)])
        real = (lows <= highs).nonzero()[0]
        children = boxes.take(real % len(column), axis=2)
        children[:, column[real % len(column)], np.arange(len(real))] = lows[real], highs[real]
        return children

    def _corners(self, boxes: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(self._home, boxes[0]), boxes[1])

    def _options(self, boxes: np.ndarray, is_new: np.ndarray | bool) -> np.ndarray:
        """A box's nearest corner becomes closed options, unless a larger box has given them."""
        corners = self._corners(boxes)
        acts = corners != self._home
        here, box = acts.nonzero()
        units = self._prices.of(self._link.columns[here], corners[here, box])
        cost = np.bincount(box, units, minlength=boxes.shape[2])
        hope, penalty = self._outlook(boxes)
        tried = ((hope > -np.inf) & is_new).nonzero()[0]
        wide = (boxes[0] < boxes[1]).any(axis=0).nonzero()[0]
        places = self._boxes.shape[2] + np.arange(len(wide))
        self._boxes = np.concatenate([self._boxes, boxes[:, :, wide]], axis=2)
        floor = cost + penalty * self._prices.per_penalty
        opened = table_of(self._number, acts.sum(0)[wide], floor[wide], hope[wide], 1, places, 0)
        if not len(tried):
            return opened
        return np.hstack([opened, self._closed(corners[:, tried], cost[tried])])

    def _outlook(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The most that each box gains, or -inf if a rule forbids it, and its least penalty."""
        count, columns = boxes.shape[2], self._link.columns
        stays = (boxes[0] <= self._home) & (self._home <= boxes[1])
        low, high = np.where(stays & self._follows[:, None], self._ends, boxes)
        here, box = ((low < high) | ~stays).nonzero()
        ends = np.ceil(low[here, box]).clip(0), np.floor(high[here, box]).clip(0)
        hopes = np.full(stays.shape, -np.inf)
        hopes[here, box] = self._gains.most(columns[here], *ends)
        hopes -= self._terms[self._positions, None]
        hopes = np.where(stays, np.maximum(hopes, 0), hopes)
        is_out = (hopes == -np.inf).any(axis=0)
        hope = np.where(is_out, 0, hopes).sum(axis=0)

        rows, penalty = np.zeros(count, dtype=np.intp), np.zeros(count)
        spans = self._intervals.evaluate(Boxes(rows, penalty, *map(self._whole, (low, high))))
        for at, step in self._computed.items():
            most = self._gains.most_of_codes(at, *(np.broadcast_to(x, count) for x in spans[step]))
            is_out |= most == -np.inf
            hope += np.where(is_out, 0, most - self._terms[at])
        for step, weight in self._avoided:
            penalty = penalty + spans[step][0] * weight
        for step in self._broken:
            is_out = is_out | spans[step][0]
        return np.where(is_out, -np.inf, hope), penalty

    def _closed(self, points: np.ndarray, cost: np.ndarray) -> np.ndarray:
        link, prices, old = self._link, self._prices, self._prices.codes[None]
        acted = prices.moves.records(np.zeros(len(cost), dtype=np.intp), self._whole(points))
        acts = differs(old, acted)
        sources, records = link.outcomes.of(old, acted, acts, link.waived)
        acts, cost, changed = acts[sources], cost[sources], differs(old, records)
        gain = np.zeros(len(records))
        for column, at in zip(link.columns.tolist(), self._positions.tolist(), strict=True):
            moved = changed[:, at].nonzero()[0]
            index = np.rint(prices.moves.steps_to(column, records[moved, at]))
            gain[moved] += self._gains.at(np.full(len(moved), column), index) - self._terms[at]
        for at in self._computed:
            if len(moved := changed[:, at].nonzero()[0]):
                gain[moved] += self._gains.of_codes(at, records[moved, at]) - self._terms[at]
        if link.weights and len(records):
            for name, applies in link.evaluator.avoided(old, records).items():
                cost = cost + applies * float(link.weights[name] * prices.per_penalty)
        places = len(self._records) + np.arange(len(records))
        self._records = np.concatenate([self._records, records])
        self._acts = np.concatenate([self._acts, acts])
        return table_of(self._number, acts.sum(axis=1), cost, gain, 0, places, 0)

    def _whole(self, points: np.ndarray) -> np.ndarray:
        """The points, with every other column at home."""
        whole = np.repeat(self._prices.home[:, None], points.shape[1], axis=1)
        whole[self._link.columns] = points
        return whole


def _is_short(node: ex.Expression) -> bool:
    return not any(islice(ex.walk(node), _LONGEST, None))
