"""A few plausible cells of a column, for trying out transformers and bounding rounding errors."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ifonly.ir.features import Feature, Kind

if TYPE_CHECKING:
    from ifonly.policy import Policy

_STEPS_ACROSS_DOMAIN = 16
_ROWS_OF_DATA = 200
_WITHOUT_ANY_CLUE = (1.0, 2.0, 1e6)


def sample_cells(policy: "Policy", column: str) -> np.ndarray:
    feature = feature_of(policy, column)
    cells: list[Any] = [] if feature is None else _stated_cells(feature, column)
    if not cells and policy.data is not None and column in policy.data:
        seen = policy.data[column]
        cells = seen.iloc[:_ROWS_OF_DATA].dropna().unique().tolist()
        if cells and pd.api.types.is_numeric_dtype(seen):
            cells += [seen.min(), seen.max()]
    cells = cells or list(_WITHOUT_ANY_CLUE)
    return np.array(cells, dtype=object if any(isinstance(cell, str) for cell in cells) else None)


def feature_of(policy: "Policy", column: str) -> Feature | None:
    if column in policy.positions:
        return policy.feature(column)
    return next((feature for feature in policy.features if column in feature.columns), None)


def _stated_cells(feature: Feature, column: str) -> list[Any]:
    if column != feature.name:
        return [0, 1]
    if feature.kind is Kind.BOOLEAN:
        return list(feature.spelling or feature.values)
    if not feature.is_number:
        return list(feature.values)
    if feature.minimum is None or feature.maximum is None:
        return []
    return np.linspace(
        float(feature.minimum), float(feature.maximum), _STEPS_ACROSS_DOMAIN
    ).tolist()
