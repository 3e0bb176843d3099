"""Records under evaluation, beside their originals."""

from fractions import Fraction

import numpy as np

from ifonly.evaluate.ratios import Ratios


def differs(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Where two arrays of codes differ. Two missing values are the same."""
    return (old != new) & ((old == old) | (new == new))


def nearest_steps(codes: np.ndarray, step: Fraction) -> np.ndarray:
    """The multiple of the step nearest to each number, halves up, as a grid would spell it."""
    top, bottom = map(float, step.as_integer_ratio())
    # Rounding first keeps a decimal half, which floats may hold as slightly less, a half.
    return np.floor(np.round(codes * bottom / top, 6) + 0.5) * top / bottom


class Batch:
    """Matrices of old and new codes, and what has been worked out from them so far.

    `old` has one row for each row of `new`, or one for all.
    """

    __slots__ = ("_changed", "_original", "new", "numbers", "old")

    def __init__(self, old: np.ndarray, new: np.ndarray) -> None:
        self.old = np.atleast_2d(old)
        self.new = self.old if new is old else np.atleast_2d(new)
        self.numbers: dict[int, Ratios] = {}  # the exact new values, by position
        self._changed: np.ndarray | None = None
        self._original: Batch | None = None

    def __len__(self) -> int:
        return len(self.new)

    @property
    def changed(self) -> np.ndarray:
        if self._changed is None:
            self._changed = differs(self.old, self.new)
        return self._changed

    @property
    def original(self) -> "Batch":
        """The originals, untouched."""
        if self.new is self.old:
            return self
        if self._original is None:
            self._original = Batch(self.old, self.old)
        return self._original

    def write(self, position: int, codes: np.ndarray) -> bool:
        """Replace a column of `new` in place, and say whether that made a difference."""
        if not differs(self.new[:, position], codes).any():
            return False
        self.new[:, position] = codes
        self.numbers.clear()
        if self._changed is not None:
            self._changed[:, position] = differs(self.old[:, position], codes)
        return True

    def spread(self, values: np.ndarray) -> np.ndarray:
        """One value for each row, also where a single one was worked out for all."""
        return values if len(values) == len(self.new) else values.repeat(len(self.new))
