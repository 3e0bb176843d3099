"""scikit-learn's common transformers, replayed operation for operation on a single column.

Calling them would cost a validation of every column, for each column and each new cell.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ifonly.models.forms import NotCompilable
from ifonly.models.preprocessing.courses import Course, turning_at
from ifonly.models.preprocessing.flow import Flow, Outcome, Storage, Wire, as_numbers

Operation = tuple[Callable[..., np.ndarray], np.ndarray]  # with one operand for each column


def trace_scaler(scaler: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    require_wide(scaler, wires)
    storage = wires[0].storage
    operations = _operations(scaler, storage is not Storage.DENSE)

    def scale(index: int, block: np.ndarray) -> Outcome:
        values, failed = as_numbers(block)
        failed = failed | np.isinf(values[:, 0])
        for operation, operands in operations:
            values = operation(values, operands[index])
        return values, failed

    for wire in wires:
        flow.expect(wire)
    course = Course(is_straight=not getattr(scaler, "clip", False))
    return [
        flow.add(partial(scale, index), [wire], 1, course, storage=storage)[0]
        for index, wire in enumerate(wires)
    ]


def _operations(scaler: Any, is_sparse: bool) -> list[Operation]:
    name, width = type(scaler).__name__, scaler.n_features_in_
    operations: list[Operation] = []
    limits = (-1.0, 1.0)
    if name == "MinMaxScaler":
        operations += [(np.multiply, scaler.scale_), (np.add, scaler.min_)]
        limits = scaler.feature_range
    else:
        if name == "StandardScaler" and scaler.with_mean:
            operations.append((np.subtract, scaler.mean_))
        if name == "RobustScaler" and scaler.with_centering:
            operations.append((np.subtract, scaler.center_))
        if scaler.scale_ is not None:
            divide = (np.multiply, 1 / scaler.scale_) if is_sparse else (np.divide, scaler.scale_)
            operations.append(divide)
    if getattr(scaler, "clip", False):
        low, high = (np.full(width, limit) for limit in limits)
        operations += [(np.maximum, low), (np.minimum, high)]
    return operations


def trace_binarizer(binarizer: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    require_wide(binarizer, wires)
    require_dense(binarizer, wires)

    def binarize(block: np.ndarray) -> Outcome:
        values, _ = as_numbers(block)
        return (values > binarizer.threshold).astype(float), ~np.isfinite(values[:, 0])

    for wire in wires:
        flow.expect(wire)
    course = turning_at(binarizer.threshold)
    return [flow.add(binarize, [wire], 1, course, is_whole=True)[0] for wire in wires]


def trace_bins(binner: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    require_wide(binner, wires)
    dtype = np.dtype(binner.dtype or np.float64)
    is_ordinal = binner.encode == "ordinal"

    def bin_of(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.searchsorted(edges[1:-1], values.astype(dtype), side="right")

    def find_bin(edges: np.ndarray, block: np.ndarray) -> Outcome:
        values = as_numbers(block)[0].astype(dtype)
        bins = bin_of(edges, values)
        encoded = bins if is_ordinal else bins == np.arange(len(edges) - 1)
        return encoded.astype(float), ~np.isfinite(values[:, 0])

    outputs = []
    for wire, edges in zip(wires, binner.bin_edges_, strict=True):
        flow.expect(wire)
        outputs += flow.add(
            partial(find_bin, edges),
            [wire],
            1 if is_ordinal else len(edges) - 1,
            Course(partial(bin_of, edges), is_straight=True),
            storage=Storage.SPARSE if binner.encode == "onehot" else Storage.DENSE,
            is_narrow=dtype.itemsize < 8,
            is_whole=True,
        )
    return outputs


def trace_imputer(imputer: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    require_wide(imputer, wires)
    require_dense(imputer, wires)
    fills, marker = imputer.statistics_, imputer.missing_values
    is_numeric = imputer._fit_dtype.kind != "O"
    kept = np.ones(len(wires), dtype=bool) if imputer.keep_empty_features else ~pd.isna(fills)
    if is_numeric:
        # The statistics take the type of the training data, which may round them.
        with np.errstate(invalid="ignore"):
            fills = fills.astype(getattr(imputer, "_fill_dtype", float))

    def impute(fill: Any, block: np.ndarray) -> Outcome:
        values, failed = as_numbers(block) if is_numeric else (block.astype(object), False)
        missing = _is_marker(values, marker)
        if is_numeric:
            failed = failed | (~missing & ~np.isfinite(values))[:, 0]
        return np.where(missing, fill, values), failed

    outputs = []
    for wire, fill, is_kept in zip(wires, fills.tolist(), kept, strict=True):
        if is_numeric:
            flow.expect(wire)
        if marker is None:
            flow.blanks[wire.column] = None
        if is_kept:
            course = turning_at(marker) if is_numeric else None
            outputs += flow.add(partial(impute, fill), [wire], 1, course, is_cell=wire.is_cell)
    if imputer.add_indicator:
        outputs += trace_indicator(imputer.indicator_, wires, flow)
    return outputs


def trace_indicator(indicator: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    require_dense(indicator, wires)
    marker = getattr(indicator, "missing_values", np.nan)
    flagged = set(indicator.features_.tolist())
    storage = Storage.SPARSE if indicator.sparse is True else Storage.DENSE

    def flag(may_be_missing: bool, block: np.ndarray) -> Outcome:
        missing = _is_marker(block, marker)
        return missing.astype(float), False if may_be_missing else missing[:, 0]

    outputs = []
    for index, wire in enumerate(wires):
        step = partial(flag, index in flagged or not indicator.error_on_new)
        width, course = int(index in flagged), turning_at(marker)
        outputs += flow.add(step, [wire], width, course, storage=storage, is_whole=True)
    return outputs


def _is_marker(values: np.ndarray, marker: Any) -> np.ndarray:
    if marker is pd.NA:
        return pd.isna(values)
    return values != values if marker != marker else values == marker


def require_wide(transformer: Any, wires: list[Wire]) -> None:
    if any(wire.is_narrow for wire in wires):
        raise NotCompilable(f"{type(transformer).__name__} may compute in fewer than 64 bits")


def require_dense(transformer: Any, wires: list[Wire]) -> None:
    if any(wire.storage is not Storage.DENSE for wire in wires):
        raise NotCompilable(f"{type(transformer).__name__} is given a sparse matrix")
