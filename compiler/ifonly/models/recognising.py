"""Telling what an object is, and taking off the wrappers around an estimator."""

from dataclasses import dataclass, replace
from typing import Any

from ifonly.models.decisions import Cutoff

_BEHAVIOUR = ("predict", "predict_proba", "decision_function", "transform")
_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")


def library_name(thing: Any, library: str) -> str | None:
    """The name of the thing's class, if it is that library's own and so behaves as documented.

    A subclass, or an object with a replaced method, may do anything. Going by name also spares
    importing the library.
    """
    kind = type(thing)
    if kind.__module__.partition(".")[0] != library:
        return None
    is_patched = any(method in getattr(thing, "__dict__", ()) for method in _BEHAVIOUR)
    return None if is_patched else kind.__name__


@dataclass(frozen=True)
class Parts:
    estimator: Any
    steps: tuple[Any, ...] = ()  # the transformers before it
    cutoff: Cutoff | None = None


def take_apart(model: Any) -> Parts:
    name = library_name(model, "sklearn")
    if name == "Pipeline" or library_name(model, "imblearn") == "Pipeline":
        *steps, last = (step for _, step in model.steps)
        # A sampler, such as SMOTE, acts only while the pipeline is fitted.
        steps = [step for step in steps if name or not hasattr(step, "fit_resample")]
        inner = take_apart(last)
        return replace(inner, steps=(*steps, *inner.steps))
    if name == "FrozenEstimator":
        return take_apart(model.estimator)
    if name in _SEARCHES and hasattr(model, "best_estimator_"):
        return take_apart(model.best_estimator_)
    if name == "FixedThresholdClassifier":
        return _with_cutoff(model, model.threshold, model.pos_label)
    if name == "TunedThresholdClassifierCV" and hasattr(model, "estimator_"):
        return _with_cutoff(model, model.best_threshold_, model._curve_scorer._get_pos_label())
    return Parts(model)


def _with_cutoff(wrapper: Any, threshold: Any, positive: Any) -> Parts:
    inner = getattr(wrapper, "estimator_", wrapper.estimator)
    labels = list(getattr(inner, "classes_", ()))
    if len(labels) != 2:
        return Parts(wrapper)
    method = wrapper.response_method
    on_probability = method != "decision_function" and hasattr(inner, "predict_proba")
    if threshold == "auto":
        threshold = 0.5 if on_probability else 0.0
    position = 1 if positive is None else labels.index(positive)
    return replace(take_apart(inner), cutoff=Cutoff(position, float(threshold), on_probability))
