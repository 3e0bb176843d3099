"""From whatever a user calls a model to the model IR."""

from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from ifonly.models.calling import Caller
from ifonly.models.dtypes import Dtypes
from ifonly.models.errors import model_error
from ifonly.models.estimators import import_estimator
from ifonly.models.fingerprints import fingerprint
from ifonly.models.forms import Model, OpaqueGoal
from ifonly.models.loading import load_model
from ifonly.models.programs.importing import import_program
from ifonly.models.programs.reading import ProgramClassifier
from ifonly.models.real_rows import LabelledSample, import_sample
from ifonly.models.rule_files import RuleClassifier, import_rules
from ifonly.models.table_models import import_table

if TYPE_CHECKING:
    from ifonly.policy import Policy

_PREDICTING = ("predict", "predict_proba")


def import_model(source: Any, policy: "Policy") -> Model:
    """Import an estimator, a booster, a function, a table, or anything that `load_model` takes."""
    if isinstance(source, Model):
        return source
    if isinstance(source, str | PathLike):
        source = load_model(source)
    return _portable(source, policy)


def _portable(source: Any, policy: "Policy", known_as: str | None = None) -> Model:
    """A copy keeps the first fingerprint, although a function's state may have moved on since."""
    model = _import(source, policy)
    known_as = known_as or model.fingerprint
    return replace(model, fingerprint=known_as, recipe=(_portable, (source, policy, known_as)))


def _import(source: Any, policy: "Policy") -> Model:
    if isinstance(source, RuleClassifier):
        return import_rules(source, policy)
    if isinstance(source, ProgramClassifier):
        return import_program(source, policy)
    if isinstance(source, LabelledSample):
        return import_sample(source, policy)
    if isinstance(source, pd.DataFrame):
        return import_table(source, policy)
    if isinstance(source, type):
        raise model_error(
            "not-a-model", f"{source.__name__} is a class", "pass a fitted instance of it"
        )
    if hasattr(source, "predict"):
        return import_estimator(source, policy)
    if getattr(source, "__name__", None) in _PREDICTING and hasattr(_owner(source), "fit"):
        return import_estimator(_owner(source), policy)
    if callable(source):
        return _import_function(source, policy)
    raise model_error(
        "not-a-model",
        f"a {type(source).__name__} is not a model",
        "pass a fitted estimator, a model file, or a function from a DataFrame to labels",
    )


def _owner(method: Any) -> Any:
    """The estimator of `model.predict`, which is what other explainers ask for."""
    bound = getattr(method, "__self__", None)
    return bound if hasattr(bound, "predict") else None


def _import_function(function: Any, policy: "Policy") -> Model:
    if not policy.columns:
        raise model_error(
            "unnamed-columns",
            "a function is given the policy's columns, and the policy lists none",
            "list each column that it reads under `features`: `others` cannot tell which they are",
        )
    description = f"function `{getattr(function, '__name__', type(function).__name__)}`"
    return Model(
        description=description,
        columns=(),
        labels=None,
        predict=Caller(description, Dtypes.of(policy), function),
        fingerprint=fingerprint(function),
        goal=lambda *_: OpaqueGoal("a function can only be called"),
    )
