"""The sweep from outside: when it applies, and what it has to say of each row."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import compress
from typing import NamedTuple

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.lower.layout import Layout, Original
from ifonly.models.forms import ScoreGoal
from ifonly.search.questions import Candidate, Order
from ifonly.search.sweep.branching import BranchAndBound, Confirm
from ifonly.search.sweep.leaves import Leaves
from ifonly.search.sweep.masks import BATCH, Masks
from ifonly.search.sweep.moves import Moves
from ifonly.search.sweep.reads import Reads
from ifonly.search.sweep.rounds import Rounds
from ifonly.search.sweep.ruling import Found, Ruling

_MOST_BYTES = 1 << 30
_LARGEST_GRID = 2**31 - 2
# Every subset of the features that are both actionable and set by rules may have to be tried.
_MOST_CHOICES = 10


class Proposal(NamedTuple):
    """If proved, the candidate is the best or, with no candidate, none exists."""

    candidate: Candidate | None
    is_proved: bool
    size_at_least: int
    seconds_spent: float


class Sweep:
    def __init__(self, layout: Layout, leaves: Leaves, reads: Reads) -> None:
        self._layout, self._evaluator = layout, Evaluator(layout.policy)
        self._masks, self._reads = Masks(layout, leaves), reads

    @classmethod
    def of(cls, layout: Layout) -> "Sweep | None":
        """A sweep of the layout's model, unless that is a job for the solver alone."""
        splits, goal, features = layout.splits, layout.goal, layout.policy.features
        if splits is None or not isinstance(goal, ScoreGoal) or not layout.grids:
            return None
        if layout.waivable or not (reads := Reads(layout)).leaves_no_choice:
            return None
        if sum(features[at].is_actionable for at in layout.settable) > _MOST_CHOICES:
            return None
        if not all(layout.scales[at].always_grows for at in layout.grids):
            return None
        if any(grid.size > _LARGEST_GRID for grid in layout.grids.values()):
            return None
        leaves = Leaves(splits, goal)
        cells = (*layout.starts.values(), *layout.float_cuts.values())
        masks = sum(3 * len(each) + BATCH for each in cells)
        masks += 2 * sum(map(len, splits.thresholds.values()))
        size = masks * leaves.every.nbytes + 8 * len(leaves.tree_of) * len(layout.grids)
        return cls(layout, leaves, reads) if leaves.width and size <= _MOST_BYTES else None

    def propose(
        self,
        originals: Sequence[Original],
        confirm: Confirm,
        order: Order,
        max_size: int | None,
        seconds: float,
    ) -> list[Proposal]:
        """Search for each original for that long. `confirm` knows them by their place here."""
        proposals = []
        for start in range(0, len(originals), BATCH):
            batch = originals[start : start + BATCH]
            moves = Moves(self._layout, np.array([each.codes for each in batch]), order == "size")
            ruling = Ruling(moves, self._evaluator, self._reads, max_size)
            home = np.array([*moves.home, *ruling.followers.home])
            self._masks.load(np.array([each.readings for each in batch]), home)
            rounds = Rounds(moves, seconds, max_size)
            search = BranchAndBound(self._masks, moves, ruling, rounds)
            search.run(_counting_from(start, confirm))
            best = _best(search.found, moves, ruling, rounds, order)
            proposals += _proposals(best, moves, rounds)
        return proposals


def _counting_from(start: int, confirm: Confirm) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    return lambda row, codes: confirm(row + start, codes)


def _best(
    parts: list[Found], moves: Moves, ruling: Ruling, rounds: Rounds, order: Order
) -> dict[int, Candidate]:
    """The best of each row by exact cost, and then by the lower values."""
    if not parts:
        return {}
    found = Found.joined(parts)
    found = found.take(found.cost <= rounds.best[found.row] + moves.margin)
    records, scales = ruling.followers.records(found.row, found.point), moves.layout.scales
    chosen = np.delete(records, list(moves.layout.formulas), axis=1)
    columns = (found.row, found.penalty, found.acts.T, np.nan_to_num(chosen, nan=-np.inf))
    seen: set[tuple] = set()
    best: dict[int, tuple[tuple, list[float], Candidate]] = {}
    for codes, (row, penalty, acts, point) in zip(
        records, zip(*(each.tolist() for each in columns), strict=True), strict=True
    ):
        actions = tuple(compress(moves.positions, acts))
        if (key := (row, actions, *point)) in seen:
            continue
        seen.add(key)
        units = sum(scales[at].between(moves.codes[row, at], codes[at]) for at in actions)
        candidate = Candidate(codes, actions, Fraction(penalty, moves.penalty_unit), units)
        ranked = (candidate.cost(order), point, candidate)
        best[row] = min(best.get(row, ranked), ranked, key=lambda each: each[:2])
    return {row: candidate for row, (_, _, candidate) in best.items()}


def _proposals(best: dict[int, Candidate], moves: Moves, rounds: Rounds) -> list[Proposal]:
    sizes = (rounds.cleared + 3 * moves.margin) // moves.per_action * moves.size_first
    for row, candidate in best.items():
        sizes[row] = min(sizes[row], candidate.size)
    states = (rounds.is_proved, sizes.astype(int), rounds.spent)
    return list(
        map(Proposal, map(best.get, range(len(sizes))), *(each.tolist() for each in states))
    )
