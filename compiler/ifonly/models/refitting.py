"""Noticing that an estimator was fitted again after it was compiled, as happens in notebooks."""

from numbers import Number
from typing import Any

from ifonly.models.errors import model_error


class FittedState:
    """Fitting replaces an estimator's attributes, so comparing their identities is enough."""

    def __init__(self, *estimators: Any) -> None:
        self._seen = [
            (estimator, name, value)
            for estimator in estimators
            for name, value in getattr(estimator, "__dict__", {}).items()
            if name.endswith("_") or name == "_Booster"
        ]

    def check(self) -> None:
        """Proofs would be about the old model, and nothing else would show it."""
        for estimator, name, value in self._seen:
            now = vars(estimator).get(name)
            if now is not value and not (isinstance(value, Number) and repr(now) == repr(value)):
                raise model_error(
                    "model-changed",
                    f"the {type(estimator).__name__} was fitted again after the explainer was made",
                    "make a new `Explainer`",
                )
