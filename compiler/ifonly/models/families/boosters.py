"""Bare boosters, given the interface of scikit-learn's estimators."""

from collections.abc import Callable
from typing import Any

import numpy as np


class BoosterRegressor:
    _estimator_type = "regressor"

    def __init__(self, call: Callable[[Any], np.ndarray]) -> None:
        self.predict = call


class BoosterClassifier:
    """`call` gives each label's probability or, of two labels, that of the second."""

    def __init__(self, call: Callable[[Any], np.ndarray], label_count: int) -> None:
        self._call = call
        self.classes_ = np.arange(max(label_count, 2))

    def predict_proba(self, records: Any) -> np.ndarray:
        scores = self._call(records)
        return np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores

    def predict(self, records: Any) -> np.ndarray:
        return self.predict_proba(records).argmax(axis=1)
