"""The outcome that a counterfactual must reach."""

import math
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ifonly.evaluate.spelling import folded, number_in
from ifonly.ir.diagnostics import Diagnostic, OptionError, nearest
from ifonly.ir.numbers import plain
from ifonly.models.errors import model_error
from ifonly.models.forms import Model, Prediction
from ifonly.readers.mistakes import listing


@dataclass(frozen=True)
class Range:
    """A regressor's target: any value from `low` to `high`, ends included. None is no limit."""

    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        numbers = all(end is None or isinstance(end, Real) for end in (self.low, self.high))
        if not numbers or not self.ends[0] <= self.ends[1]:
            raise _refusal(
                "bad-range",
                f"no value lies between {self.low!r} and {self.high!r}",
                "give two numbers, the lower one first; None leaves an end open",
            )

    @property
    def ends(self) -> tuple[float, float]:
        low, high = self.low, self.high
        return -math.inf if low is None else float(low), math.inf if high is None else float(high)

    def __str__(self) -> str:
        limits = zip(("at least", "at most"), self.ends, strict=True)
        stated = [f"{words} {plain(end)}" for words, end in limits if math.isfinite(end)]
        return " and ".join(stated) or "any value"


@dataclass(frozen=True)
class Target:
    """Some labels, or else a range."""

    labels: tuple[Hashable, ...] = ()
    positions: tuple[int, ...] | None = None  # among the model's labels, if it lists them
    threshold: float | None = None  # reached when the score is at least this, whatever the label
    range: Range | None = None
    inverted: bool = False  # any label but these; only for a model that does not list its labels

    def reached(self, prediction: Prediction) -> np.ndarray:
        if self.range is not None:
            low, high = self.range.ends
            values = _as_numbers(prediction.labels)
            return (low <= values) & (values <= high)
        if self.threshold is not None:
            scores = self.scores(prediction)
            assert scores is not None, "check_target refuses a threshold without probabilities"
            return scores >= self.threshold
        codes, distinct = pd.factorize(prediction.labels)
        # The last entry is for the code -1: a record that has no label reaches nothing.
        return np.array([*map(self.accepts, distinct.tolist()), False])[codes]

    def scores(self, prediction: Prediction) -> np.ndarray | None:
        """The probability of the target, where the model has one."""
        if prediction.probabilities is None or self.positions is None:
            return None
        return prediction.probabilities[:, list(self.positions)].sum(axis=1)

    def nearness(self, prediction: Prediction) -> np.ndarray:
        """Higher for a record nearer to the target. All alike where the model gives no hint."""
        if self.range is not None:
            values = _as_numbers(prediction.labels)
            return -np.abs(values - values.clip(*self.range.ends))
        scores = self.scores(prediction)
        return np.zeros(len(prediction.labels)) if scores is None else scores

    def accepts(self, label: Hashable) -> bool:
        if self.positions is not None or self.inverted:
            return (label in self.labels) != self.inverted
        return any(_spells(wanted, label) for wanted in self.labels)

    def __str__(self) -> str:
        if self.range is not None:
            return str(self.range)
        return "anything but " * self.inverted + " or ".join(map(str, self.labels))


def check_target(model: Model, target: Any, threshold: float | None = None) -> Target | None:
    """The target in the model's own labels, or None if it depends on the row."""
    _check_threshold(model, threshold)
    if isinstance(target, Target):
        return target
    if isinstance(target, Range) and model.labels is None:
        return Target(range=target)
    if isinstance(target, Range):
        message = f"the model ({model.description}) predicts labels, so its target is no range"
        raise _refusal("unknown-label", message, _listing(model.labels or ()))
    if model.is_regressor:
        raise _refusal(
            "range-needed",
            f"the model ({model.description}) predicts a number, so its target is a range",
            "pass `target=ifonly.Range(low, high)`, or `--at-least` and `--at-most`",
        )
    if target is None:
        return None
    several = isinstance(target, Iterable) and not isinstance(target, str | bytes)
    wanted = [_native(label) for label in (target if several else [target])]
    if not wanted:
        raise _refusal("unknown-label", "the target lists no label", "name at least one label")
    if model.labels is None:
        return Target(tuple(wanted))
    return _among(model.labels, {_position(model.labels, label) for label in wanted}, threshold)


def targets_for(
    model: Model, target: Any, threshold: float | None, prediction: Prediction
) -> list[Target]:
    """The target of each predicted row. By default it is any label but the row's own."""
    stated = check_target(model, target, threshold)
    if model.labels is None and (stated is None or stated.range is None):
        _check_unlisted_labels(model, stated, pd.unique(prediction.labels).tolist())
    if stated is not None:
        return [stated] * len(prediction.labels)
    own_labels = prediction.labels.tolist()
    others = {own: _any_but(model, own, threshold) for own in set(own_labels)}
    return [others[own] for own in own_labels]


def _check_unlisted_labels(model: Model, stated: Target | None, given: list[Any]) -> None:
    """A function does not list its labels, so a mistaken target would be proved impossible."""
    wanted = stated.labels if stated else ()
    fractions = (each for each in given if isinstance(each, float) and _is_fraction(each))
    if not any(map(_is_fraction, wanted)) and (number := next(fractions, None)):
        raise _refusal(
            "range-needed",
            f"the model ({model.description}) gives numbers such as {number:.4g}, and not labels",
            "pass `target=ifonly.Range(low, high)`, or `--at-least` and `--at-most`",
        )
    alike = {folded(label): label for label in given if isinstance(label, str)}
    for label in wanted:
        if isinstance(label, str) and label not in given and folded(label) in alike:
            message = f"the model spells the label `{alike[folded(label)]}`, not `{label}`"
            raise _refusal("unknown-label", message, "use the model's spelling")


def _is_fraction(label: Any) -> bool:
    number = number_in(label)
    return number is not None and math.isfinite(number) and not number.is_integer()


def _any_but(model: Model, own: Hashable, threshold: float | None) -> Target:
    if model.labels is None:
        return Target((_native(own),), inverted=True)
    positions = [position for position, label in enumerate(model.labels) if label != own]
    return _among(model.labels, positions, threshold)


def _among(labels: tuple, positions: Iterable[int], threshold: float | None) -> Target:
    ordered = tuple(sorted(positions))
    return Target(tuple(labels[position] for position in ordered), ordered, threshold)


def _position(labels: tuple, wanted: Any) -> int:
    if wanted in labels:
        return labels.index(wanted)
    for position, label in enumerate(labels):
        if _spells(wanted, label):
            return position
    close, listed = nearest(str(wanted), map(str, labels)), _listing(labels)
    raise _refusal(
        "unknown-label",
        f"the model has no label `{wanted}`",
        f"did you mean `{close}`? {listed}" if close else listed,
    )


def _listing(labels: tuple) -> str:
    return f"the labels are {listing(labels)}"


def _spells(wanted: Any, label: Any) -> bool:
    """Whether they are one label, although one may be text, as typed on a command line."""
    if isinstance(wanted, str) == isinstance(label, str):
        return bool(wanted == label)
    text, value = (wanted, label) if isinstance(wanted, str) else (label, wanted)
    with suppress(ValueError):
        return bool(float(text) == value)
    return text.casefold() == str(value).casefold()


def _check_threshold(model: Model, threshold: float | None) -> None:
    if threshold is None:
        return
    if not isinstance(threshold, Real) or not 0 <= threshold <= 1:
        raise _refusal(
            "bad-threshold",
            f"the threshold {threshold!r} is not a probability",
            "give a number from 0 to 1, such as 0.7",
        )
    if not model.has_probabilities:
        raise _refusal(
            "bad-threshold",
            f"the model ({model.description}) gives no probabilities to compare with a threshold",
            "leave the threshold out, or use a model that has `predict_proba` and `classes_`",
        )


def _as_numbers(labels: np.ndarray) -> np.ndarray:
    try:
        return labels.astype(float)
    except (TypeError, ValueError):
        raise model_error(
            "bad-prediction",
            f"the target is a range, but the model predicts labels such as `{labels[0]}`",
            "name a label as the target",
        ) from None


def _native(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label


def _refusal(code: str, message: str, help: str) -> OptionError:
    return OptionError(Diagnostic(code, message, help))
