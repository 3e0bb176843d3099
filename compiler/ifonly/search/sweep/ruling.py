"""The policy's part in the sweep: it rules out boxes, and prices or rejects corners.

Intervals only ever rule out. What a corner costs, and whether it is admissible, comes from the
exact evaluator; where that is not what the box promised, the box is cut on the features to blame.
"""

from collections.abc import Iterable
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.ir import expressions as ex
from ifonly.lower.layout import Layout
from ifonly.search.sweep.boxes import Boxes, Cuts
from ifonly.search.sweep.intervals import YES, Intervals
from ifonly.search.sweep.masks import Masks
from ifonly.search.sweep.moves import Moves

# A condition with more parts, such as a long table of observed values, is left to the evaluator.
_LONGEST = 400
# Costs that differ at all differ by a unit.
_SAME_COST = 0.5


class Found(NamedTuple):
    """Admissible corners, each with one choice of its actions."""

    box: np.ndarray
    row: np.ndarray
    cost: np.ndarray
    penalty: np.ndarray
    point: np.ndarray
    acts: np.ndarray

    @classmethod
    def joined(cls, parts: list["Found"]) -> "Found":
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))

    def take(self, wanted: np.ndarray) -> "Found":
        return Found(*(array.compress(wanted, axis=-1) for array in self))


class Reads:
    """The columns whose new values each rule reads, also by way of formulas."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.by_rule = {rule.name: self._columns(rule.conditions) for rule in layout.rules}
        self.any_rule = self._union(self.by_rule)
        self.pricing = self._union(
            rule.name for rule in layout.rules if rule.demands or rule.avoided
        )

    def _union(self, names: Iterable[str]) -> np.ndarray:
        return np.any([self._columns([]), *(self.by_rule[name] for name in names)], axis=0)

    def _columns(self, conditions: list[ex.Expression]) -> np.ndarray:
        layout, read, waiting = self._layout, set(), list(conditions)
        while waiting:
            names = (name.name for name in ex.names_in(waiting.pop()) if not name.old)
            new = {layout.policy.positions[name] for name in names} - read
            waiting += (layout.formulas[at] for at in new if at in layout.formulas)
            read |= new
        return np.array([[at in read] for at in layout.grids])


class Ruling:
    def __init__(
        self, moves: Moves, masks: Masks, evaluator: Evaluator, reads: Reads, max_size: int | None
    ) -> None:
        self._moves, self._masks, self._evaluator, self._reads = moves, masks, evaluator, reads
        self._layout = layout = moves.layout
        self._max_size = np.inf if max_size is None else max_size
        self.has_rules = bool(layout.rules)
        self.is_settable = np.array([[at in layout.settable] for at in moves.positions])
        self._is_counted = np.array([[at in layout.counted] for at in moves.positions])
        self._is_actionable = np.array([[each.is_actionable] for each in moves.features])

        # Most rules never get in the way, so a rule is watched only once it has.
        self._intervals = Intervals(moves)
        self._unwatched = {rule.name: rule for rule in layout.rules}
        self._broken: list[int] = []
        self._avoided: list[tuple[int, int]] = []
        self._setters: dict[int, int] = {}
        for column in np.flatnonzero(self.is_settable).tolist():
            name = moves.features[column].name
            demands = (each for rule in layout.rules for each in rule.demands)
            ways = (each.applies for each in demands if each.feature == name)
            self._setters[column] = self._intervals.condition(ex.Or(tuple(ways)))

    def least_costs(self) -> tuple[np.ndarray, np.ndarray]:
        """The entry and the rate of each move, taking all that a rule could set as free."""
        return self._moves.entry * ~self.is_settable, self._moves.rate * ~self.is_settable

    def records(self, row: np.ndarray, points: np.ndarray) -> np.ndarray:
        records = self._moves.records(row, points)
        if self._layout.formulas:
            return self._evaluator.recompute(self._moves.codes[row], records)
        return records

    def surcharge(self, boxes: Boxes, corner: np.ndarray) -> np.ndarray:
        """What the rules add to the cost of all of each box: infinity where they forbid it."""
        moves, spans = self._moves, self._intervals.evaluate(boxes)
        total = np.zeros(boxes.size)
        for step, weight in self._avoided:
            total += (spans[step][0] == YES) * weight * moves.per_penalty[boxes.row]
        if self._setters:
            costs = moves.costs(boxes.row, corner)
            for column, step in self._setters.items():
                is_action = (costs[column] > 0) & (spans[step][1] != YES)
                total += np.where(
                    is_action, costs[column] if self._is_actionable[column] else np.inf, 0
                )
        for step in self._broken:
            total = np.where(spans[step][0] == YES, np.inf, total)
        return total

    def judge(
        self, boxes: Boxes, corner: np.ndarray, floor: np.ndarray
    ) -> tuple[Found, np.ndarray, Cuts | None]:
        """The admissible corners, then the boxes that may still hide better, and their cuts."""
        row, home = boxes.row, self._moves.home.take(boxes.row, axis=1)
        if not self.has_rules:
            return (
                Found(np.arange(boxes.size), row, floor, 0 * row, corner, corner != home),
                row[:0],
                None,
            )

        old, new = self._moves.codes[row], self.records(row, corner)
        is_refused, blamed = np.zeros(boxes.size, dtype=bool), np.zeros(corner.shape, dtype=bool)
        for name, breaks in self._evaluator.broken(old, new).items():
            if breaks.any():
                self._watch(name)
                blamed |= self._reads.by_rule.get(name, self._reads.any_rule) & breaks & ~is_refused
                is_refused |= breaks
        penalty = np.zeros(boxes.size, dtype=int)
        for name, applies in self._evaluator.avoided(old, new).items():
            if applies.any():
                self._watch(name)
                penalty += applies * self._moves.weights[name]

        found = self._priced(np.flatnonzero(~is_refused), row, corner, penalty, old, new)
        is_cheapest = np.zeros(boxes.size, dtype=bool)
        is_cheapest[found.box[found.cost < floor[found.box] + _SAME_COST]] = True
        # Another value of a free column could tie with the corner, so those are always settled.
        blamed |= ~is_refused & np.where(is_cheapest, self.is_settable, self._reads.pricing)
        return found, *self._cuts(boxes, home, corner, blamed)

    def _watch(self, name: str) -> None:
        rule = self._unwatched.pop(name, None)
        if rule and not any(islice(ex.walk(ex.Or(tuple(rule.conditions))), _LONGEST, None)):
            self._broken.append(self._intervals.condition(rule.broken))
            if rule.avoided:
                step = self._intervals.condition(rule.avoided)
                self._avoided.append((step, self._moves.weights[name]))

    def _priced(
        self,
        box: np.ndarray,
        row: np.ndarray,
        corner: np.ndarray,
        penalty: np.ndarray,
        old: np.ndarray,
        new: np.ndarray,
    ) -> Found:
        """Those corners, with each choice of actions from which the other changes follow."""
        moves = self._moves
        acts = (corner != moves.home.take(row, axis=1))[:, box] & self._is_actionable
        is_valid = np.ones(len(box), dtype=bool)
        # With every choice acted on, an admissible record is justified.
        if len(choices := np.flatnonzero((acts & self.is_settable).any(axis=1))):
            follows = np.zeros((len(acts), 2 ** len(choices), 1), dtype=bool)
            follows[choices, :, 0] = np.array(list(product([False, True], repeat=len(choices)))).T
            choice, which = np.nonzero(~(follows & ~acts[:, None]).any(axis=0))
            box, acts = box[which], acts[:, which] & ~follows[:, choice, 0]
            is_action = np.zeros((len(box), old.shape[1]), dtype=bool)
            is_action[:, moves.positions] = acts.T
            is_valid = self._evaluator.justified(old[box], new[box], is_action)
        row, corner, penalty = row[box], corner[:, box], penalty[box]
        cost = (moves.costs(row, corner) * acts).sum(axis=0) + penalty * moves.per_penalty[row]
        found = Found(box, row, cost, penalty, corner, acts)
        return found.take(is_valid & (acts.sum(axis=0) <= self._max_size))

    def _cuts(
        self, boxes: Boxes, home: np.ndarray, corner: np.ndarray, blamed: np.ndarray
    ) -> tuple[np.ndarray, Cuts | None]:
        """Halve a blamed column. If the rules cannot tell its values apart, the box is done."""
        if not blamed.any():
            return boxes.row[:0], None
        masks, low, high = self._masks, boxes.low, boxes.high
        first, last = masks.cell_of(np.ceil(low)), masks.cell_of(np.floor(high))
        stays = corner == home
        is_open = blamed & (low < high) & (stays | self._is_counted | (first != last))
        # Whether a column moves matters most, and what rules set follows from the rest.
        spread = 1 + (high - low) * self._moves.rate.take(boxes.row, axis=1)
        urgency = is_open * np.where(stays, 1e30, spread * np.where(self.is_settable, 1e-30, 1))
        unsettled = np.flatnonzero(is_open.any(axis=0))
        at = (column := urgency.argmax(axis=0)[unsettled], unsettled)
        corner, stays = corner[at], stays[at]
        middle = masks.first.take((first[at] + last[at] + 1) // 2, mode="clip")
        middle = np.where(self._is_counted[column, 0], (low[at] + high[at] + 1) // 2, middle)
        down = np.where(stays, np.ceil(corner) - 1, np.where(corner < middle, -np.inf, middle - 1))
        up = np.where(stays, np.floor(corner) + 1, np.where(corner < middle, middle, np.inf))
        return unsettled, Cuts(column, down, up)
