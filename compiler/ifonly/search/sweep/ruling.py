"""The policy's part in the sweep: it rules out boxes, and prices or rejects corners.

Intervals only ever rule out. What a corner costs, and whether it is admissible, comes from the
exact evaluator; where that is not what the box promised, the box is cut on the features to blame.
"""

from itertools import islice, product
from typing import NamedTuple

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.ir import expressions as ex
from ifonly.search.sweep.boxes import Boxes
from ifonly.search.sweep.followers import Followers
from ifonly.search.sweep.intervals import Intervals
from ifonly.search.sweep.moves import Moves
from ifonly.search.sweep.reads import Reads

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


class Ruling:
    def __init__(
        self, moves: Moves, evaluator: Evaluator, reads: Reads, max_size: int | None
    ) -> None:
        self._moves, self._evaluator, self._reads = moves, evaluator, reads
        self.followers, layout = Followers(moves, evaluator, reads), moves.layout
        self.max_size = np.inf if max_size is None else max_size
        self.has_rules = bool(layout.rules)
        self.is_settable = moves.marking(layout.settable)
        self._is_actionable = np.array([[each.is_actionable] for each in moves.features])

        self._reaches = Intervals(moves)
        self._derived = {
            column: self._reaches.derived(moves.positions[column])
            for column, feature in enumerate(moves.features)
            if feature.is_number and not feature.is_actionable
        }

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

    def confine(self, boxes: Boxes, corner: np.ndarray) -> None:
        """Narrow each derived number, in place, to the values that rules can give it."""
        spans = self._reaches.evaluate(boxes) if self._derived else []
        for column, step in self._derived.items():
            least, most = (self._moves.steps_to(column, end) for end in spans[step])
            low, high, kept = boxes.low[column], boxes.high[column], corner[column]
            np.fmax(low, np.minimum(kept, np.ceil(least - 0.25)), out=low)
            np.fmin(high, np.maximum(kept, np.floor(most + 0.25)), out=high)

    def surcharge(self, boxes: Boxes, corner: np.ndarray) -> np.ndarray:
        """What the rules add to the cost of all of each box: infinity where they forbid it."""
        moves, spans = self._moves, self._intervals.evaluate(boxes)
        total = np.zeros(boxes.size)
        for step, weight in self._avoided:
            total += spans[step][0] * weight * moves.per_penalty[boxes.row]
        if self._setters:
            costs = moves.costs(boxes.row, corner)
            for column, step in self._setters.items():
                is_action = (costs[column] > 0) & ~spans[step][1]
                total += np.where(
                    is_action, costs[column] if self._is_actionable[column] else np.inf, 0
                )
        for step in self._broken:
            total = np.where(spans[step][0], np.inf, total)
        return total

    def judge(
        self, row: np.ndarray, corner: np.ndarray, floor: np.ndarray
    ) -> tuple[Found, np.ndarray | None]:
        """The admissible corners, and the columns in which each box may still hide better."""
        if not self.has_rules:
            acts = corner != self._moves.home.take(row, axis=1)
            return Found(np.arange(len(row)), row, floor, 0 * row, corner, acts), None

        old, new = self._moves.codes[row], self.followers.records(row, corner)
        is_refused, blamed = np.zeros(len(row), dtype=bool), np.zeros(corner.shape, dtype=bool)
        for name, breaks in self._evaluator.broken(old, new).items():
            if breaks.any():
                self._watch(name)
                blamed |= self._reads.by_rule.get(name, self._reads.any_rule) & breaks & ~is_refused
                is_refused |= breaks
        penalty = np.zeros(len(row), dtype=int)
        for name, applies in self._evaluator.avoided(old, new).items():
            if applies.any():
                self._watch(name)
                penalty += applies * self._moves.weights[name]

        found = self._priced(np.flatnonzero(~is_refused), row, corner, penalty, old, new)
        is_cheapest = np.zeros(len(row), dtype=bool)
        is_cheapest[found.box[found.cost < floor[found.box] + _SAME_COST]] = True
        # Other values of these could tie with the corner, and win by being lower.
        ties = self.is_settable | (self._reads.deriving & self._moves.is_flat.take(row, axis=1))
        return found, blamed | (~is_refused & np.where(is_cheapest, ties, self._reads.pricing))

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
        return found.take(is_valid & (acts.sum(axis=0) <= self.max_size))
