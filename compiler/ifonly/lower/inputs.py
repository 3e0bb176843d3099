"""A model's inputs, seen as functions of the policy's features."""

import numpy as np

from ifonly.evaluate.records import Codec, Rows
from ifonly.ir.features import Feature
from ifonly.models.forms import Inputs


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
