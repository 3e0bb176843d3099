"""How far each row's search looks at a time.

A tight cap on cost is what makes boxes small, so a row is searched in *rounds* with a rising cap.
A round that ends has ruled out everything up to its cap but what it found. A *dive* is a round
with no cap that is soon given up: its purpose is a first answer for a hard row.
"""

import numpy as np

from ifonly.search.sweep.moves import Moves

# The first cap on distance, as a share of the greatest.
_FIRST_SHARE = 1e-4
# The more boxes a round took, the more an overshoot would cost, and the less the cap grows.
_EFFORTS = np.array([20, 500, 10_000, 200_000])
_GROWTHS = np.array([4, 2.5, 1.6, 1.3, 1.15])
_SAME_EFFORT = 1.2
# A row with no answer dives after this many boxes, and for as many.
_PATIENCE = 30_000
# Where rules have forced this many cuts, and this share of all, and there is still no answer, they
# may well contradict each other. The solver learns from conflicts, so the row is left to it.
_MOST_BLAMED, _BLAMED_SHARE = 10_000, 0.05


class Rounds:
    def __init__(self, moves: Moves, seconds: float, max_size: int | None) -> None:
        self._moves = moves
        count = len(moves.codes)
        self.best = np.full(count, np.inf)  # the cost of the best answer so far
        self.cleared = np.full(count, -1.0)  # nothing unseen costs this little
        self.is_live = moves.is_exact.copy()
        self.spent, self._seconds = np.zeros(count), np.full(count, seconds)
        self._cap = self._after_size(1) if moves.size_first else moves.per_penalty * _FIRST_SHARE
        self._greatest = moves.greatest
        if moves.size_first and max_size is not None:
            self._greatest = np.minimum(self._greatest, self._after_size(max_size))
        self._boxes, self._boxes_before = np.zeros((2, count))  # in this round, and the last
        self._all_boxes, self._blamed = np.zeros((2, count))
        self._allowance = np.full(count, float(_PATIENCE))
        self._is_diving = np.zeros(count, dtype=bool)
        self._is_dropped = np.zeros(count, dtype=bool)

    @property
    def is_proved(self) -> np.ndarray:
        return self.cleared >= np.minimum(self.best + self._moves.margin, self._greatest)

    def limits(self) -> np.ndarray:
        """The greatest cost that is still of interest; negative if a round has been given up."""
        cap = np.where(self._is_diving, self._greatest, self._cap)
        return np.where(self._is_dropped, -1, np.minimum(cap, self.best + self._moves.margin))

    def charge(self, boxes: np.ndarray, seconds: float, goes_on: np.ndarray) -> None:
        """Share the time of a step between rows by how many of their boxes it took."""
        self._boxes += boxes
        self._all_boxes += boxes
        self.spent += boxes * (seconds / boxes.sum())
        is_stuck = (self._boxes > self._allowance) & (self._is_diving | np.isinf(self.best))
        self._is_dropped |= (is_stuck | (self.spent >= self._seconds)) & goes_on

    def blame(self, row: np.ndarray) -> None:
        """Count a cut that rules forced, for each of these rows."""
        self._blamed += np.bincount(row, minlength=len(self._blamed))
        most = np.maximum(self._all_boxes * _BLAMED_SHARE, _MOST_BLAMED)
        self._seconds[(self._blamed > most) & np.isinf(self.best)] = 0

    def close(self, ended: np.ndarray) -> None:
        """Note what the rounds of these rows have ruled out, now that they have no boxes left."""
        self.cleared = np.where(ended, np.maximum(self.cleared, self.limits()), self.cleared)
        # If a higher cap made no more work, it hardly binds, and rounds would repeat each other.
        repeats = (self._boxes > _EFFORTS[1]) & (self._boxes < self._boxes_before * _SAME_EFFORT)
        if self._moves.size_first:
            raised = np.where(repeats, self._greatest, self._cap + self._moves.per_action)
        else:
            raised = self._cap * _GROWTHS[np.where(repeats, 1, _EFFORTS.searchsorted(self._boxes))]
            raised = np.where(raised > self._moves.per_penalty, self._greatest, raised)
        is_through = ended & ~self._is_dropped & ~self._is_diving
        self._cap = np.where(is_through, raised, self._cap)
        self._boxes_before = np.where(is_through, self._boxes, self._boxes_before)
        self._allowance[ended & self._is_diving] = np.inf
        self._is_diving = np.where(ended, self._is_dropped & ~self._is_diving, self._is_diving)
        self._is_dropped &= ~ended
        self._boxes[ended] = 0

    def reopen(self, waiting: np.ndarray) -> np.ndarray:
        """Those of the waiting rows that need another round, and have time for it."""
        self.is_live &= ~(waiting & (self.is_proved | (self.spent >= self._seconds)))
        return np.flatnonzero(waiting & self.is_live)

    def _after_size(self, size: int) -> np.ndarray:
        """A cost above all of that size, and below all of the next."""
        return self._moves.per_action * (size + 1) - 2 * self._moves.margin
