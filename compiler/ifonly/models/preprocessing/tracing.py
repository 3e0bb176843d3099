"""Following columns through a fitted pipeline."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ifonly.models.forms import NotCompilable
from ifonly.models.preprocessing import called, numeric
from ifonly.models.preprocessing.courses import STRAIGHT
from ifonly.models.preprocessing.flow import Flow, Outcome, Storage, Wire, as_numbers
from ifonly.models.recognising import library_name


def trace_steps(steps: Iterable[Any], wires: list[Wire], flow: Flow) -> list[Wire]:
    """The wires that leave the last step. Raises NotCompilable if one may mix columns."""
    for step in steps:
        wires = trace(step, wires, flow)
    return wires


def trace(transformer: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    if transformer is None or transformer == "passthrough" or not wires:
        return wires
    if transformer == "drop":
        return []
    tracer = _TRACERS.get(library_name(transformer, "sklearn") or "", called.trace_unknown)
    return tracer(transformer, wires, flow)


def _trace_pipeline(pipeline: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    return trace_steps((step for _, step in pipeline.steps), wires, flow)


def _trace_frozen(frozen: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    return trace(frozen.estimator, wires, flow)


def _trace_selector(selector: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    return [wires[index] for index in selector.get_support(indices=True)]


def _trace_union(union: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    outputs = []
    for name, transformer in union.transformer_list:
        outputs += _weighted(union, name, trace(transformer, wires, flow), flow)
    return _stacked(outputs, any(wire.storage is not Storage.DENSE for wire in outputs))


def _trace_columns(composite: Any, wires: list[Wire], flow: Flow) -> list[Wire]:
    outputs: list[Wire] = []
    refusals = []
    for name, transformer, selection in composite.transformers_:
        chosen = [wires[index] for index in composite._transformer_to_input_indices[name]]
        try:
            if np.isscalar(selection) and transformer != "drop":
                traced = called.trace_unknown(transformer, chosen, flow, flat=True)
            else:
                traced = trace(transformer, chosen, flow)
            outputs += _weighted(composite, name, traced, flow)
        except NotCompilable as refusal:
            # The other branches still tell what their columns hold, which a black box needs too.
            refusals.append(refusal)
    if refusals:
        raise refusals[0]
    return _stacked(outputs, composite.sparse_output_)


def _weighted(composite: Any, name: str, wires: list[Wire], flow: Flow) -> list[Wire]:
    weight = (composite.transformer_weights or {}).get(name)
    if weight is None:
        return wires
    numeric.require_wide(composite, wires)
    facts = {"storage": wires[0].storage if weight else Storage.IRREGULAR} if wires else {}
    return [flow.add(partial(_times, weight), [wire], 1, STRAIGHT, **facts)[0] for wire in wires]


def _times(weight: float, block: np.ndarray) -> Outcome:
    values, failed = as_numbers(block)
    return values * weight, failed


def _stacked(wires: list[Wire], is_sparse: bool) -> list[Wire]:
    storage = Storage.DENSE
    if is_sparse:
        is_irregular = any(wire.storage is Storage.IRREGULAR for wire in wires)
        storage = Storage.IRREGULAR if is_irregular else Storage.SPARSE
    return [wire if wire.storage is storage else replace(wire, storage=storage) for wire in wires]


_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")
_CURVES = ("PowerTransformer", "QuantileTransformer", "SplineTransformer")
_SELECTORS = (
    *("VarianceThreshold", "SelectKBest", "SelectPercentile", "GenericUnivariateSelect"),
    *("SelectFpr", "SelectFdr", "SelectFwe", "SelectFromModel"),
    *("RFE", "RFECV", "SequentialFeatureSelector"),
)
_TRACERS: dict[str, Any] = {
    "Pipeline": _trace_pipeline,
    "FrozenEstimator": _trace_frozen,
    "FeatureUnion": _trace_union,
    "ColumnTransformer": _trace_columns,
    "FunctionTransformer": called.trace_function,
    "Binarizer": numeric.trace_binarizer,
    "KBinsDiscretizer": numeric.trace_bins,
    "SimpleImputer": numeric.trace_imputer,
    "MissingIndicator": numeric.trace_indicator,
    **dict.fromkeys(_SCALERS, numeric.trace_scaler),
    **dict.fromkeys(called.ENCODERS, called.trace_encoder),
    **dict.fromkeys(_CURVES, called.trace_curve),
    **dict.fromkeys(_SELECTORS, _trace_selector),
}
