"""The limits that features put on their own moves, checked for all features at once."""

import math
from fractions import Fraction

import numpy as np

from ifonly.evaluate.batch import Batch
from ifonly.evaluate.interpreter import Condition, Interpreter
from ifonly.evaluate.ratios import float_at_least, float_at_most
from ifonly.ir import expressions as ex
from ifonly.ir.features import Change, Feature
from ifonly.ir.numbers import exact
from ifonly.ir.rules import Limit, limit_name

# Far more than the relative error of one subtraction: anything this close is settled exactly.
_MARGIN = 1e-12
# Below this, the count of steps in a number is found without error.
_SAFE_STEPS = 2.0**50


class Limits:
    def __init__(self, interpreter: Interpreter) -> None:
        self._features = features = interpreter.policy.features
        self._table = np.array([_parameters(each) for each in features], float).reshape(-1, 10).T
        self._has_move_limits = bool(np.isfinite(self._table[-2:]).any())
        self._exactly: dict[tuple[Limit, int], Condition] = {
            (limit, position): interpreter.condition(condition)
            for position, feature in enumerate(features)
            for limit, condition in _exact_breaches(feature).items()
        }
        self._bounded_formulas = [key[1] for key in self._exactly if key[0] == "domain"]

    def broken(self, batch: Batch) -> dict[str, np.ndarray]:
        """The limits that some row breaks, each with the rows that do."""
        rows, positions = batch.changed.nonzero()
        new = batch.new[rows, positions]
        old = batch.old[rows if len(batch.old) > 1 else 0, positions]
        parameters = self._table.take(positions, axis=1)
        low, high, top, bottom, computed, fills, rises, falls, most_up, most_down = parameters
        move = new - old
        on_grid = self._on_grid(new, top, bottom, positions)
        cells: dict[Limit, np.ndarray] = {
            "change": (rises + falls == 0) | (move > 0) & (rises == 0) | (move < 0) & (falls == 0),
            "fill": np.isnan(old) & (fills == 0),
            "domain": ~((new >= low) & (new <= high) & on_grid) & (computed == 0),
        }
        if self._has_move_limits:
            margin = (np.abs(new) + np.abs(old)) * _MARGIN
            cells["max_increase"] = move + margin > most_up
            cells["max_decrease"] = margin - move > most_down

        found: dict[tuple[Limit, int], np.ndarray] = {}
        for limit, is_suspect in cells.items():
            if not is_suspect.any():
                continue
            suspect_rows, suspects = rows[is_suspect], positions[is_suspect]
            for position in np.bincount(suspects).nonzero()[0].tolist():
                found[limit, position] = mask = np.zeros(len(batch), dtype=bool)
                mask[suspect_rows[suspects == position]] = True
        for position in self._bounded_formulas:
            found["domain", position] = batch.changed[:, position]

        broken = {}
        for (limit, position), mask in found.items():
            if exactly := self._exactly.get((limit, position)):
                mask = mask & exactly(batch, None)[0]
            if mask.any():
                broken[limit_name(limit, self._features[position].name)] = mask
        return broken

    def _on_grid(
        self, new: np.ndarray, top: np.ndarray, bottom: np.ndarray, positions: np.ndarray
    ) -> np.ndarray:
        """Whether each code is the float of a multiple of its step, `top / bottom`."""
        scaled = new * bottom
        on_grid = (np.rint(scaled / top) * top / bottom == new) | np.isnan(top)
        for cell in (np.abs(scaled) > _SAFE_STEPS).nonzero()[0].tolist():
            step = self._features[positions[cell]].stride
            on_grid[cell] = math.isfinite(new[cell]) and (
                float(round(exact(new[cell]) / step) * step) == new[cell]
            )
        return on_grid


def _parameters(feature: Feature) -> tuple[float, ...]:
    low, high = 0.0, len(feature.values) - 1.0 + feature.open_ended
    if feature.is_number:
        low = -math.inf if feature.minimum is None else float_at_least(feature.minimum)
        high = math.inf if feature.maximum is None else float_at_most(feature.maximum)
    if not feature.has_domain and feature.change not in (Change.NEVER, Change.DERIVED):
        low, high = math.inf, -math.inf
    has_grid = feature.step or not feature.is_number
    is_computed = feature.formula is not None
    return (
        low,
        high,
        *(feature.stride.as_integer_ratio() if has_grid else (math.nan, math.nan)),
        is_computed,
        feature.fill or is_computed,
        feature.change not in (Change.NEVER, Change.DECREASE),
        feature.change not in (Change.NEVER, Change.INCREASE),
        math.inf if feature.max_increase is None else float(feature.max_increase),
        math.inf if feature.max_decrease is None else float(feature.max_decrease),
    )


def _exact_breaches(feature: Feature) -> dict[Limit, ex.Expression]:
    """Conditions for the limits that floats alone cannot settle."""
    new, old = ex.Name(feature.name), ex.Name(feature.name, old=True)

    def beyond(left: ex.Expression, side: ex.Comparison, bound: Fraction | None) -> list:
        return [] if bound is None else [ex.Compare(side, left, ex.Number(bound))]

    breaches: dict[Limit, list] = {
        "max_increase": beyond(ex.Arithmetic("-", new, old), ">", feature.max_increase),
        "max_decrease": beyond(ex.Arithmetic("-", old, new), ">", feature.max_decrease),
    }
    if feature.formula is not None:
        breaches["domain"] = beyond(new, "<", feature.minimum) + beyond(new, ">", feature.maximum)
    return {limit: ex.Or(tuple(parts)) for limit, parts in breaches.items() if parts}
