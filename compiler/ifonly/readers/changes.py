"""An original record and a change to it, as given by a caller, read into codes."""

from typing import Any

import numpy as np

from ifonly.evaluate.evaluator import Evaluator
from ifonly.evaluate.headers import find_columns
from ifonly.evaluate.records import Codec, as_frame
from ifonly.evaluate.spelling import value_lookup
from ifonly.ir.diagnostics import DataError, Diagnostic
from ifonly.readers.mistakes import suggestion


def read_change(
    codec: Codec, evaluator: Evaluator, original: Any, changed: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Both records. The second takes what it leaves out from the first, or from its formulas."""
    features = codec.policy.features
    names = list(dict.fromkeys(name for each in features for name in (each.name, *each.columns)))
    before, after = (_cells(record) for record in (original, changed))
    old_cells, new_cells = _known(before, names), _known(after, names)
    if len(new_cells) < len(after) and len(new_cells) < len(old_cells):
        _check_no_slip(after, before, names)
    cells = dict(old_cells)
    for feature in features:
        if feature.group and feature.name in new_cells:
            for indicator in feature.group.indicators:
                cells.pop(indicator.column, None)
        elif feature.group and feature.formula is not None:
            cells = {k: v for k, v in cells.items() if k not in feature.columns[1:]}
    old, new = _codes(codec, old_cells, "original"), _codes(codec, cells | new_cells, "changed")
    stale = [
        at for at, f in enumerate(features) if f.formula is not None and f.name not in new_cells
    ]
    new[:, stale] = old[:, stale]
    new[:, stale] = evaluator.recompute(old, new)[:, stale]
    for at, feature in enumerate(features):
        # All the unlisted values of a fixed category share one code.
        if feature.open_ended and old[0, at] == new[0, at] == len(feature.values):
            was, now = (str(each[feature.name]) for each in (old_cells, cells | new_cells))
            new[0, at] += value_lookup([was]).find(now) is None
    return old, new


def _cells(record: Any) -> dict[str, Any]:
    frame = as_frame(record)
    return {str(name): frame.iloc[0, at] for at, name in enumerate(frame.columns)}


def _known(cells: dict[str, Any], names: list[str]) -> dict[str, Any]:
    values = list(cells.values())
    return {name: values[at] for name, at in find_columns(names, list(cells)).items()}


def _check_no_slip(after: dict[str, Any], before: dict[str, Any], names: list[str]) -> None:
    """A misspelt column in a partial record would otherwise read as no change at all."""
    for name in after:
        if name not in before and not find_columns(names, [name]):
            message = f"the changed record has a column `{name}`, which the original lacks"
            raise DataError(Diagnostic("bad-record", message, suggestion(name, names, "remove it")))


def _codes(codec: Codec, cells: dict[str, Any], which: str) -> np.ndarray:
    rows = codec.read(cells)
    if problem := rows.problems[0]:
        message = f"in the {which} record, {problem}"
        raise DataError(Diagnostic("bad-record", message, "correct that value"))
    return rows.codes
