"""From whatever a user calls a model to the model IR."""

from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from ifonly.models.calling import Caller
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
    if callable(source):
        return _import_function(source)
    raise model_error(
        "not-a-model",
        f"a {type(source).__name__} is not a model",
        "pass a fitted estimator, a model file, or a function from a DataFrame to labels",
    )


def _import_function(function: Any) -> Model:
    description = f"function `{getattr(function, '__name__', type(function).__name__)}`"
    return Model(
        description=description,
        columns=(),
        labels=None,
        # The copy keeps a function that edits its argument from changing our records.
        predict=Caller(description, lambda frame: frame.copy(), function),
        fingerprint=fingerprint(function),
        goal=lambda *_: OpaqueGoal("a function can only be called"),
    )
