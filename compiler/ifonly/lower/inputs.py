"""A model's inputs, seen as functions of the policy's features."""

from collections.abc import Callable

import numpy as np

from ifonly.evaluate.records import Codec, Rows
from ifonly.ir.features import Feature
from ifonly.lower.grids import Grid
from ifonly.models.forms import Inputs, NotCompilable, Shape

# Up to this size it is quickest to try every value of a grid, and up to the next it is bearable.
QUICK_GRID, LONGEST_SCAN = 20_000, 10_000_001
_SCAN_CHUNK = 2**18
_PARTS = 8
_MOST_CUTS = 100_000


class FeatureInputs:
    """The inputs that one feature feeds, among those that the model uses."""

    def __init__(self, feature: Feature, inputs: Inputs, used: np.ndarray, codec: Codec) -> None:
        self.feature, self._inputs, self._codec = feature, inputs, codec
        fed = {column: inputs.indices(column) for column in feature.columns}
        # A column whose inputs go unused still matters: the model may fail on some of its values.
        self._kept = {column: used[each] for column, each in fed.items() if len(each)}
        kept = [fed[column][mask] for column, mask in self._kept.items()]
        self.indices = np.concatenate(kept) if kept else np.zeros(0, dtype=int)

    @property
    def is_read(self) -> bool:
        return bool(self._kept)

    def of_codes(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inputs for each code, and whether the model would fail on it."""
        return self._of_cells(self._codec.cells(self.feature, codes), len(codes))

    @property
    def shape(self) -> Shape:
        """A column that indicates an interval of the number is constant within its pieces."""
        name = self.feature.name
        if not self.feature.is_number:
            return Shape.UNKNOWN
        return self._inputs.shape(name) if name in self._kept else Shape.STRAIGHT

    def pieces(self, codes: np.ndarray) -> np.ndarray:
        """Between two codes with equal rows, each input has the feature's `shape`. Needs one."""
        name, cells = self.feature.name, self._codec.cells(self.feature, codes)
        parts = [self._inputs.pieces(name, cells[name])] if name in self._kept else []
        for each in self.feature.group.indicators if self.feature.group else ():
            ends = (getattr(each.when, side, None) for side in ("low", "high"))
            parts += (np.sign(codes - float(end)) for end in ends if end is not None)
        return np.column_stack([np.zeros(len(codes)), *parts])

    def cuts(self, grid: Grid, read: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """The indices at which a reading of the codes differs from that of the index before.

        Each column of a reading must rise or fall with one input.
        """
        if grid.size > QUICK_GRID and self.shape:
            return self._bisect(grid, read)
        if grid.size > LONGEST_SCAN:
            raise NotCompilable(
                f"`{self.feature.name}` has too many values to try, and the steps that it goes"
                " through are not known to keep their order"
            )
        cuts = [np.zeros(1, dtype=int)]
        for start in range(0, grid.size, _SCAN_CHUNK):
            indices = np.arange(start, min(start + _SCAN_CHUNK + 1, grid.size))
            cuts.append(indices[run_starts(read(grid.codes(indices)))[1:]])
        return np.concatenate(cuts)

    def _bisect(self, grid: Grid, read: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Where both ends of a run are in the same pieces and read alike, so does all of it."""
        low, high, cuts = np.array([0]), np.array([grid.size - 1]), [np.zeros(1, dtype=int)]
        while len(low):
            if len(low) > _MOST_CUTS:
                raise NotCompilable(f"it tells too many values of `{self.feature.name}` apart")
            parts = max(_PARTS, 512 // len(low))
            indices = low[:, None] + (high - low)[:, None] * np.arange(parts + 1) // parts
            codes = grid.codes(indices.ravel())
            read_apart, pieces_apart = (
                (each[:, 1:] != each[:, :-1]).any(axis=2)
                for each in (
                    x.reshape(*indices.shape, -1) for x in (read(codes), self.pieces(codes))
                )
            )
            low, high = indices[:, :-1], indices[:, 1:]
            cuts.append(high[read_apart & (high - low == 1)])
            is_open = (read_apart | pieces_apart) & (high - low > 1)
            low, high = low[is_open], high[is_open]
        return np.sort(np.concatenate(cuts))

    def of_rows(self, rows: Rows, which: np.ndarray) -> np.ndarray:
        cells = {column: rows.cells[column][which] for column in self._kept}
        return self._of_cells(cells, len(which))[0]

    def _of_cells(self, cells: dict[str, np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
        parts, fails = [np.zeros((count, 0))], np.zeros(count, dtype=bool)
        for column, mask in self._kept.items():
            values = self._inputs.transform(column, cells[column])
            fails |= np.isnan(values).any(axis=1)
            parts.append(values[:, mask])
        return np.hstack(parts), fails


def run_starts(table: np.ndarray) -> np.ndarray:
    """The rows of a table that differ from the row before."""
    differs = (table[1:] != table[:-1]).any(axis=1)
    return np.concatenate([[0], np.flatnonzero(differs) + 1])


def sample_codes(feature: Feature) -> np.ndarray:
    """Codes for a feature that has no grid: zero, and the tiny to the huge of either sign."""
    if not feature.is_number:
        return np.array([0.0, 1.0])
    magnitudes = np.geomspace(1e-12, 1e30, 4000)
    return np.concatenate([-magnitudes[::-1], [0.0], magnitudes])
