"""Fitted estimators, bare or in pipelines and wrappers."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ifonly.ir.diagnostics import IfonlyError
from ifonly.ir.features import Column
from ifonly.models.calling import Caller, Feeder
from ifonly.models.decisions import Cutoff, Scorer, score_goal
from ifonly.models.dtypes import Dtypes
from ifonly.models.errors import cause_of, model_error
from ifonly.models.families import linear, sklearn_trees
from ifonly.models.families.catboost import read_catboost
from ifonly.models.families.lightgbm import read_lightgbm
from ifonly.models.families.onnx import OnnxModel, read_onnx
from ifonly.models.families.reading import Reading, refusing
from ifonly.models.families.xgboost import read_xgboost
from ifonly.models.fingerprints import fingerprint
from ifonly.models.forms import Goal, Model, NotCompilable, OpaqueGoal
from ifonly.models.inputs import Features
from ifonly.models.naming import columns_by_position
from ifonly.models.preprocessing.confirming import confirm_tracing
from ifonly.models.preprocessing.flow import Flow, Outcome, Wire
from ifonly.models.preprocessing.tracing import trace_steps
from ifonly.models.recognising import Parts, library_name, take_apart
from ifonly.models.refitting import FittedState
from ifonly.models.samples import sample_cells
from ifonly.models.targets import Target

if TYPE_CHECKING:
    from ifonly.policy import Policy


def _both(*families: str) -> list[str]:
    return [family + task for family in families for task in ("Classifier", "Regressor")]


_FORESTS = _both("DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees")
_SKLEARN_READERS = {
    **dict.fromkeys(_FORESTS, sklearn_trees.read_forest),
    **dict.fromkeys(_both("GradientBoosting"), sklearn_trees.read_gradient_boosting),
    **dict.fromkeys(_both("HistGradientBoosting"), sklearn_trees.read_histogram_boosting),
    **dict.fromkeys(linear.LINEAR_MODELS, linear.read_linear),
    **dict.fromkeys(linear.NAIVE_BAYES, linear.read_naive_bayes),
}
_XGBOOST = ("Booster", *_both("XGB", "XGBRF"))
_LIGHTGBM = ("Booster", *_both("LGBM"))
_CATBOOST = ("CatBoost", *_both("CatBoost"))
# Black boxes that also predict their likeliest label, and so need only one call.
_PREDICT_LIKELIEST = (
    *("MLPClassifier", "KNeighborsClassifier", "CalibratedClassifierCV", "BaggingClassifier"),
    *("AdaBoostClassifier", "QuadraticDiscriminantAnalysis"),
)
# Most estimators choose a label before rounding to probabilities, so they are asked about ties.
_CLEAR_LEAD = 1e-5


def import_estimator(model: Any, policy: "Policy") -> Model:
    parts = take_apart(model)
    _check_usable(parts.estimator)
    reading = _read(parts.estimator, policy)
    called = model if reading.stand_in is None or parts.estimator is not model else reading.stand_in
    names, is_named = _column_names(parts, reading, policy)
    flow = Flow(partial(sample_cells, policy), is_named=is_named)
    as_array = not is_named or (reading.prefers_arrays and not parts.steps)
    feed = Feeder(names, as_array, flow.blanks)
    compiled: Scorer | OpaqueGoal
    try:
        compiled = _compile(parts, reading, flow, feed)
    except Exception as error:
        compiled = OpaqueGoal(_why_not_compiled(error))
    if is_named:
        names = _without_dropped(names, parts, policy)
    dtypes = Dtypes.of(policy)
    if times := [name for name in names if dtypes.is_time(name) and name not in flow.columns]:
        compiled = OpaqueGoal(f"it computes with the dates or times in `{times[0]}`")
    if isinstance(compiled, OpaqueGoal):
        feed = replace(feed, dtypes=dtypes.without([*feed.categories, *flow.columns]))

    description = reading.description + " in a pipeline" * bool(parts.steps)
    classes = getattr(called, "classes_", None)
    labels = None if classes is None or not len(classes) else np.asarray(classes)
    cutoff = compiled.cutoff if isinstance(compiled, Scorer) else parts.cutoff
    caller = Caller(
        description,
        replace(feed, columns=names),
        called.predict,
        labels,
        getattr(called, "predict_proba", None) if labels is not None else None,
        _clear_lead(parts, compiled, cutoff),
        cutoff,
        FittedState(model, parts.estimator) if isinstance(compiled, Scorer) else FittedState(),
    )
    return Model(
        description=description,
        columns=tuple(flow.columns.get(name, Column(name)) for name in names),
        labels=None if labels is None else tuple(labels.tolist()),
        predict=caller,
        fingerprint=fingerprint(
            reading.content, parts.steps, parts.cutoff, names, labels, feed.categories
        ),
        goal=partial(_goal, compiled),
        is_regressor=labels is None and _is_regressor(reading.stand_in or parts.estimator),
        has_probabilities=caller.weigh is not None,
    )


def _goal(compiled: Scorer | OpaqueGoal, target: Target, policy: "Policy") -> Goal:
    if isinstance(compiled, OpaqueGoal):
        return compiled
    try:
        return score_goal(compiled, target, policy)
    except NotCompilable as refusal:
        return OpaqueGoal(str(refusal))


def _read(estimator: Any, policy: "Policy") -> Reading:
    name = type(estimator).__name__
    why = f"{name} has no compiled form"
    try:
        if isinstance(estimator, OnnxModel):
            return read_onnx(estimator)
        if library_name(estimator, "xgboost") in _XGBOOST:
            return read_xgboost(estimator, policy)
        if library_name(estimator, "lightgbm") in _LIGHTGBM:
            return read_lightgbm(estimator, policy)
        if library_name(estimator, "catboost") in _CATBOOST:
            return read_catboost(estimator)
        if library_name(estimator, "sklearn") in _SKLEARN_READERS:
            return _SKLEARN_READERS[name](estimator)
    except IfonlyError:
        raise
    except Exception as error:
        why = _why_not_compiled(error)
    return Reading(name, refusing(why), estimator)


def _why_not_compiled(error: Exception) -> str:
    """Another version of a library may store a model otherwise, and it can still be called."""
    if isinstance(error, NotCompilable):
        return str(error)
    return f"its contents could not be read ({cause_of(error)})"


def _compile(parts: Parts, reading: Reading, flow: Flow, feed: Feeder) -> Scorer:
    """Also notes, in `flow` and `feed`, how the columns must be given to the model."""
    wires = list(trace_steps(parts.steps, [Wire(name) for name in feed.columns], flow))
    traced = list(wires)
    width = reading.width or getattr(parts.estimator, "n_features_in_", len(wires))
    if len(wires) != width:
        raise NotCompilable(f"its steps seem to give {len(wires)} columns, but it reads {width}")
    for index, known in reading.categories.items():
        wire = wires[index]
        if wire.step:
            raise NotCompilable(f"a step of its pipeline makes the categories of `{wire.column}`")
        feed.categories[wire.column] = known
        flow.expect(wire, known)
        refuses_unknown = library_name(parts.estimator, "xgboost") is not None
        (wires[index],) = flow.add(partial(_codes, pd.Index(known), refuses_unknown), [wire])
    scorer = reading.compile(Features(flow, wires))
    if flow.has_foreign_code:
        confirm_tracing(parts.steps, feed.columns, traced, flow, feed)
    for wire in wires:
        flow.expect(wire)
    return replace(scorer, cutoff=parts.cutoff or scorer.cutoff)


def _codes(categories: pd.Index, refuses_unknown: bool, block: np.ndarray) -> Outcome:
    codes = categories.astype(object).get_indexer(block[:, 0].astype(object))
    is_unknown = (codes < 0) & ~pd.isna(block[:, 0])
    return np.where(codes < 0, np.nan, codes)[:, None], refuses_unknown & is_unknown


def _column_names(parts: Parts, reading: Reading, policy: "Policy") -> tuple[tuple[str, ...], bool]:
    """The model's columns, and whether it knows them by name."""
    steps = [step for step in parts.steps if step not in (None, "passthrough")]
    first = steps[0] if steps else parts.estimator
    names = None if steps else reading.names
    if names is None:
        names = tuple(map(str, getattr(first, "feature_names_in_", ())))
    if names:
        return names, True
    width = (None if steps else reading.width) or getattr(first, "n_features_in_", None)
    if width is None and steps:
        # A step of the user's own need not record its input, which may be any of the columns.
        return policy.columns, True
    return columns_by_position(width, policy), width is None


def _without_dropped(names: tuple[str, ...], parts: Parts, policy: "Policy") -> tuple[str, ...]:
    """A pipeline that starts by dropping a column, such as an id, does not need it."""
    first = parts.steps[0] if parts.steps else None
    if first is None or library_name(first, "sklearn") != "ColumnTransformer":
        return names
    needed = set(policy.columns)
    for name, transformer, _ in first.transformers_:
        if transformer != "drop":
            needed.update(names[index] for index in first._transformer_to_input_indices[name])
    return tuple(name for name in names if name in needed)


def _clear_lead(parts: Parts, compiled: Scorer | OpaqueGoal, cutoff: Cutoff | None) -> float | None:
    if cutoff is not None:
        return _CLEAR_LEAD if cutoff.on_probability else None
    name = library_name(parts.estimator, "sklearn")
    if name in _FORESTS:
        return 0.0
    is_known = isinstance(compiled, Scorer) or name in (*_PREDICT_LIKELIEST, *_SKLEARN_READERS)
    return _CLEAR_LEAD if is_known else None


def _is_regressor(model: Any) -> bool:
    if hasattr(model, "__sklearn_tags__") and not hasattr(model, "_estimator_type"):
        return model.__sklearn_tags__().estimator_type == "regressor"
    return getattr(model, "_estimator_type", None) == "regressor"


def _check_usable(estimator: Any) -> None:
    name = type(estimator).__name__
    if library_name(estimator, "catboost"):
        is_fitted = estimator.is_fitted()
    elif hasattr(estimator, "__sklearn_is_fitted__"):
        is_fitted = estimator.__sklearn_is_fitted__()
    else:
        is_fitted = not library_name(estimator, "sklearn") or any(
            attribute.endswith("_") for attribute in vars(estimator)
        )
    if not is_fitted:
        raise model_error("unfitted-model", f"the {name} is not fitted", "call its `fit` first")
    outputs = getattr(estimator, "n_outputs_", 1) if name in _FORESTS else 1
    if name in linear.LINEAR_MODELS and not hasattr(estimator, "classes_"):
        outputs = len(np.atleast_2d(getattr(estimator, "coef_", 0)))
    if outputs > 1:
        raise model_error(
            "bad-prediction",
            f"the {name} predicts {outputs} things for each row",
            "pass a function that picks one, such as `lambda rows: model.predict(rows)[:, 0]`",
        )
