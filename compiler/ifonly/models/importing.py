"""From whatever a user calls a model to the model IR."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ifonly.models.calling import Caller
from ifonly.models.errors import model_error
from ifonly.models.estimators import import_estimator
from ifonly.models.fingerprints import fingerprint
from ifonly.models.forms import Model, OpaqueGoal

if TYPE_CHECKING:
    from ifonly.policy import Policy


def import_model(source: Any, policy: "Policy") -> Model:
    """Import an estimator, a pipeline, a booster, a function, a table, or a safe model file."""
    if isinstance(source, Model):
        return source
    return replace(_import(source, policy), recipe=(import_model, (source, policy)))


def _import(source: Any, policy: "Policy") -> Model:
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
