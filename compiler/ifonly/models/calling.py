"""Calling the user's own model."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ifonly.ir.diagnostics import IfonlyError
from ifonly.models.decisions import Cutoff
from ifonly.models.dtypes import Dtypes
from ifonly.models.errors import cause_of, model_error
from ifonly.models.forms import Prediction
from ifonly.models.preprocessing.flow import standard_cells
from ifonly.models.refitting import FittedState


@dataclass(frozen=True)
class Feeder:
    """Lays records out as the model was fitted on them."""

    columns: Sequence[str]
    as_array: bool = False
    blanks: dict[str, Any] = field(default_factory=dict)
    categories: dict[str, list[Hashable]] = field(default_factory=dict)
    dtypes: Dtypes | None = None

    def __call__(self, frame: pd.DataFrame) -> Any:
        if list(frame.columns) != list(self.columns):
            frame = frame[list(self.columns)]
        if self.as_array and not self.categories:
            matrix = frame.to_numpy()
            if matrix.dtype.kind in "fiub":
                return standard_cells(matrix)
        changes = {
            name: self._standardised(name, frame[name])
            for name, dtype in zip(self.columns, frame.dtypes, strict=True)
            if name in self.categories or name in self.blanks or not _is_standard(dtype)
        }
        if changes:
            frame = pd.DataFrame({name: changes.get(name, cells) for name, cells in frame.items()})
        if self.as_array and not self.categories:
            return _as_matrix(frame)
        return self.dtypes(frame) if self.dtypes else frame

    def _standardised(self, name: str, column: pd.Series) -> pd.Series:
        cells = standard_cells(column.to_numpy(), self.blanks.get(name, np.nan))
        if name in self.categories:
            # The library decides what a category that it has never seen means.
            present = pd.unique(cells[~pd.isna(cells)]).tolist()
            categories = list(dict.fromkeys([*self.categories[name], *present]))
            return pd.Series(pd.Categorical(cells, categories), index=column.index)
        standard = pd.Series(cells, index=column.index, dtype=cells.dtype)
        # An encoder of text fails on floats, which is what a column of empty cells would become.
        is_settled = name in self.blanks or pd.isna(cells).all()
        return standard if is_settled else standard.infer_objects()


def _is_standard(dtype: Any) -> bool:
    if isinstance(dtype, pd.StringDtype):
        return dtype.na_value is not pd.NA
    return isinstance(dtype, np.dtype) and dtype in (np.float64, np.int64, np.bool_)


def _as_matrix(frame: pd.DataFrame) -> np.ndarray:
    is_numeric = all(dtype.kind in "fiub" for dtype in frame.dtypes)
    return frame.to_numpy(dtype=float if is_numeric else object)


@dataclass(frozen=True)
class Caller:
    """Gives predictions, or a ModelError that says what went wrong."""

    description: str
    feed: Callable[[pd.DataFrame], Any]
    label: Callable[[Any], Any]
    labels: np.ndarray | None = None
    weigh: Callable[[Any], Any] | None = None  # gives probabilities
    # The likeliest label is the model's own if it leads by at least this. None: never assume so.
    clear_lead: float | None = None
    cutoff: Cutoff | None = None  # moves the point at which one of two labels takes the lead
    compiled_from: FittedState = field(default_factory=FittedState)

    def __call__(self, frame: pd.DataFrame) -> Prediction:
        self.compiled_from.check()
        if not len(frame):
            width = 0 if self.labels is None else len(self.labels)
            return Prediction(np.zeros(0, object), np.zeros((0, width)) if self.weigh else None)
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._predict(frame)
        except IfonlyError:
            raise
        except Exception as error:
            raise model_error(
                "model-failed",
                f"the model ({self.description}) raised {cause_of(error)}",
                "check that it takes a DataFrame of these columns, with any value that the"
                " policy allows: " + ", ".join(map(str, frame.columns)),
            ) from error

    def _predict(self, frame: pd.DataFrame) -> Prediction:
        if self.weigh is None or self.labels is None:
            return Prediction(self._labels(frame))
        probabilities = np.asarray(self.weigh(self.feed(frame)), dtype=float)
        self._check_shape("probabilities", probabilities, (len(frame), len(self.labels)))
        if self.clear_lead is None:
            return Prediction(self._labels(frame), probabilities)
        standings = probabilities
        if self.cutoff is not None:
            standings = probabilities.copy()
            standings[:, 1 - self.cutoff.position] = self.cutoff.value
        labels = self.labels[standings.argmax(axis=1)]
        if self.clear_lead and len(self.labels) > 1:
            ranked = np.sort(standings, axis=1)
            is_close = ~(ranked[:, -1] - ranked[:, -2] >= self.clear_lead)
            if is_close.any():
                labels[is_close] = self._labels(frame[is_close])
        return Prediction(labels, probabilities)

    def _labels(self, frame: pd.DataFrame) -> np.ndarray:
        given = self.label(self.feed(frame))
        # numpy would turn a list that mixes text with None or numbers into text throughout.
        labels = pd.Series(given).to_numpy() if isinstance(given, list) else np.asarray(given)
        if labels.shape == (len(frame), 1):
            labels = labels[:, 0]
        self._check_shape("predictions", labels, (len(frame),))
        return labels

    def _check_shape(self, what: str, given: np.ndarray, shape: tuple[int, ...]) -> None:
        if given.shape != shape:
            raise model_error(
                "bad-prediction",
                f"the model ({self.description}) gave {what} of shape {given.shape}, not {shape}",
                "a model takes a DataFrame of many rows, and gives one label or number for each",
            )
