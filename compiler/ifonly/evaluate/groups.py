"""Groups of 0/1 columns: which of them a value sets, and which value they spell."""

import numpy as np

from ifonly.evaluate.columns import shown
from ifonly.evaluate.ratios import float_at_least, float_at_most
from ifonly.ir.features import Feature
from ifonly.ir.numbers import Interval


class GroupCodec:
    """Bits are matrices of rows by indicator columns that hold 0, 1 or NaN."""

    def __init__(self, feature: Feature) -> None:
        assert feature.group is not None
        self._feature = feature
        self._group = feature.group
        self.columns = [each.column for each in feature.group.indicators]
        listed = [each.when for each in self._group.indicators if isinstance(each.when, tuple)]
        patterns = [[value in when for when in listed] for value in feature.values]
        self._patterns: np.ndarray = np.array(patterns, dtype=np.float64)

    def bits(self, codes: np.ndarray) -> np.ndarray:
        """The bits that spell the codes. A missing number lies in no interval."""
        if self._feature.is_number:
            holds = [_holds(each.when, codes) for each in self._group.indicators]
            return np.column_stack(holds).astype(float)
        patterns = np.vstack([self._patterns, np.full(len(self.columns), np.nan)])
        return patterns[np.fmin(codes, len(self._patterns)).astype(np.intp)]

    def read(self, bits: np.ndarray) -> tuple[np.ndarray, dict[int, str]]:
        """The codes that the bits spell, and what is wrong with the rows that spell none."""
        agreements = bits @ self._patterns.T + (1 - bits) @ (1 - self._patterns.T)
        matches = agreements == len(self.columns)
        is_value = matches.any(axis=1)
        is_bad = ~is_value & ~np.isnan(bits).all(axis=1)
        problems = {row: self._fault(bits[row]) for row in is_bad.nonzero()[0].tolist()}
        return np.where(is_value, matches.argmax(axis=1), np.nan), problems

    def disagreements(
        self, codes: np.ndarray, bits: np.ndarray, places: list[int]
    ) -> dict[int, str]:
        """The rows in which the indicators at those places do not follow their number."""
        is_wrong = (bits != self.bits(codes)[:, places]) & ~np.isnan(codes)[:, None]
        problems = {}
        for row in is_wrong.any(axis=1).nonzero()[0].tolist():
            wrong = int(is_wrong[row].argmax())
            indicator, bit = self._group.indicators[places[wrong]], bits[row, wrong]
            state = "is empty" if np.isnan(bit) else f"holds `{bit:g}`"
            problems[row] = (
                f"column `{indicator.column}` {state},"
                f" but `{self._feature.name}` is {shown(float(codes[row]))}:"
                f" it must be 1 for {indicator.when}, and 0 otherwise"
            )
        return problems

    def _fault(self, bits: np.ndarray) -> str:
        def named(mask: np.ndarray) -> str:
            return ", ".join(f"`{self.columns[place]}`" for place in mask.nonzero()[0])

        name = self._feature.name
        if np.isnan(bits).any():
            return f"{named(np.isnan(bits))} of `{name}` is empty: fill all its columns, or none"
        if self._group.thermometer:
            gap = int((np.diff(bits) > 0).argmax())
            return (
                f"column `{self.columns[gap + 1]}` holds `1` though `{self.columns[gap]}` holds"
                f" `0`: the columns of `{name}` must read as ones, then zeros"
            )
        if bits.any():
            return f"columns {named(bits)} each hold `1`: `{name}` can have only one value"
        return f"columns {named(bits == 0)} all hold `0`: set one, or give `{name}` a `baseline`"


def _holds(when: Interval | tuple, numbers: np.ndarray) -> np.ndarray:
    if not isinstance(when, Interval):
        return np.isin(numbers, [float(each) for each in when])
    inside = ~np.isnan(numbers)
    if when.low is not None:
        is_closed = when.includes_low
        inside &= (
            numbers >= float_at_least(when.low) if is_closed else numbers > float_at_most(when.low)
        )
    if when.high is not None:
        is_closed = when.includes_high
        inside &= (
            numbers <= float_at_most(when.high)
            if is_closed
            else numbers < float_at_least(when.high)
        )
    return inside
