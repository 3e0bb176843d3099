"""Linear models, and naive Bayes, whose log-probabilities are sums of one term for each feature."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ifonly.ir.features import Feature
from ifonly.models.decisions import ROUNDOFF_64, Link, Rounding, Scorer, common_quantum
from ifonly.models.families.reading import Reading
from ifonly.models.families.sklearn_trees import link_of
from ifonly.models.forms import Linear, NotCompilable
from ifonly.models.inputs import ColumnInputs, Features
from ifonly.models.preprocessing.courses import STRAIGHT
from ifonly.models.samples import feature_of, sample_cells

if TYPE_CHECKING:
    from ifonly.policy import Policy

# A row may keep a value outside its domain. Rounding is bounded for inputs this many times larger
# than any that the policy and its data suggest.
HEADROOM = 1024

# Naive Bayes normalises logarithms, whose absolute error grows with their size.
_BAYES_ROUNDOFF = 2.0**-36

_LOGISTIC = ("LogisticRegression", "LogisticRegressionCV")
LINEAR_MODELS = (
    *_LOGISTIC,
    *("RidgeClassifier", "RidgeClassifierCV", "SGDClassifier", "Perceptron", "LinearSVC"),
    *("PassiveAggressiveClassifier", "LinearDiscriminantAnalysis"),
    *("LinearRegression", "Ridge", "RidgeCV", "Lasso", "LassoCV", "ElasticNet", "ElasticNetCV"),
    *("Lars", "LarsCV", "LassoLars", "LassoLarsCV", "LassoLarsIC", "BayesianRidge"),
    *("ARDRegression", "HuberRegressor", "QuantileRegressor", "TheilSenRegressor", "LinearSVR"),
    *("OrthogonalMatchingPursuit", "OrthogonalMatchingPursuitCV", "SGDRegressor"),
    *("PassiveAggressiveRegressor", "PoissonRegressor", "GammaRegressor", "TweedieRegressor"),
)
NAIVE_BAYES = ("CategoricalNB", "BernoulliNB", "MultinomialNB", "ComplementNB", "GaussianNB")

Derive = Callable[[np.ndarray, np.ndarray], np.ndarray]


def read_linear(model: Any) -> Reading:
    name = type(model).__name__
    stored = model.coef_.toarray() if hasattr(model.coef_, "toarray") else np.asarray(model.coef_)
    weights = np.atleast_2d(stored).T.astype(float)
    base = np.zeros(weights.shape[1]) + model.intercept_
    link, slope = _linear_link(model, weights.shape[1])

    def compile(features: Features) -> Scorer:
        _require_64_bits(features, stored)
        inputs = ColumnInputs(features, np.arange(len(weights)), unchanged, np.isfinite, STRAIGHT)
        form = _checked(Linear(inputs, weights, base))
        return Scorer(form, link, partial(linear_rounding, form, may_be_exact=True), slope)

    description = "logistic regression" if name in _LOGISTIC else f"linear model ({name})"
    return Reading(description, compile, (weights, base, link, slope), width=len(weights))


def _linear_link(model: Any, outputs: int) -> tuple[Link, float]:
    name = type(model).__name__
    if not hasattr(model, "classes_"):
        return link_of(model._base_loss) if hasattr(model, "_base_loss") else (Link.IDENTITY, 1.0)
    is_logistic = name in (*_LOGISTIC, "LinearDiscriminantAnalysis")
    if outputs > 1 or not (is_logistic or getattr(model, "loss", None) == "log_loss"):
        return Link.MARGIN, 1.0
    # Before scikit-learn 1.8, this option made a binary model's log-odds twice its output.
    return Link.LOGISTIC, 2.0 if getattr(model, "multi_class", None) == "multinomial" else 1.0


def read_naive_bayes(model: Any) -> Reading:
    name = type(model).__name__

    def compile(features: Features) -> Scorer:
        with np.errstate(all="ignore"):
            build = _gaussian if name == "GaussianNB" else _counted
            form = _checked((_categorical if name == "CategoricalNB" else build)(model, features))
        return Scorer(form, Link.SOFTMAX, partial(linear_rounding, form), roundoff=_BAYES_ROUNDOFF)

    return Reading(f"naive Bayes ({name})", compile, model)


def _counted(model: Any, features: Features) -> Linear:
    """Multinomial, complement and Bernoulli models are linear in their features."""
    name, weights = type(model).__name__, model.feature_log_prob_.T
    _require_64_bits(features, weights)
    base = model.class_log_prior_ * (name != "ComplementNB")
    derive: Derive = unchanged
    if name == "BernoulliNB":
        absent = np.log(1 - np.exp(weights))
        weights, base = weights - absent, base + absent.sum(axis=0)
        if model.binarize is not None:
            derive = lambda values, _: (values > model.binarize).astype(float)  # noqa: E731
    return Linear(
        ColumnInputs(features, np.arange(len(weights)), derive, np.isfinite), weights, base
    )


def _categorical(model: Any, features: Features) -> Linear:
    tables = [row for table in model.feature_log_prob_ for row in table]
    # The last column is for codes that the model has not seen.
    padded = np.full((len(tables), max(map(len, tables)) + 1), np.nan)
    for row, table in zip(padded, tables, strict=True):
        row[: len(table)] = table
    if np.isinf(padded).any():
        raise NotCompilable("some of its probabilities are 0")

    def derive(values: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        is_known = (values > -1) & (values < padded.shape[1])
        return padded[inputs, np.where(is_known, values, -1).astype(int)]

    return _term_for_each_label(features, derive, model.class_log_prior_)


def _gaussian(model: Any, features: Features) -> Linear:
    _require_64_bits(features, model.theta_)
    if model.var_.dtype != np.float64:
        raise NotCompilable("it was fitted in fewer than 64 bits")
    means, variances = model.theta_.T.ravel(), model.var_.T.ravel()
    base = np.log(model.class_prior_) - 0.5 * np.log(2 * np.pi * model.var_).sum(axis=1)

    def derive(values: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        return -0.5 * (values - means[inputs]) ** 2 / variances[inputs]

    return _term_for_each_label(features, derive, base)


def _term_for_each_label(features: Features, derive: Derive, base: np.ndarray) -> Linear:
    width, labels = len(features.wires), len(base)
    inputs = ColumnInputs(features, np.repeat(np.arange(width), labels), derive, np.isfinite)
    return Linear(inputs, np.tile(np.eye(labels), (width, 1)), base)


def unchanged(values: np.ndarray, _: np.ndarray) -> np.ndarray:
    return values


def _require_64_bits(features: Features, weights: np.ndarray) -> None:
    if weights.dtype == np.float32 and any(wire.is_narrow for wire in features.wires):
        raise NotCompilable("it may compute in fewer than 64 bits")


def _checked(form: Linear) -> Linear:
    if not (np.isfinite(form.weights).all() and np.isfinite(form.base).all()):
        raise NotCompilable("some of its weights are not finite")
    return form


def linear_rounding(form: Linear, policy: "Policy", may_be_exact: bool = False) -> Rounding:
    """A sum of n products, in any order, errs by at most n roundoffs of its terms' magnitudes."""
    inputs = form.inputs
    assert isinstance(inputs, ColumnInputs)
    largest = np.ones(len(form.weights))
    is_whole, reads_numbers = may_be_exact, False
    for column, wires in inputs.wires.items():
        values = np.nan_to_num(inputs.transform(column, sample_cells(policy, column)))
        largest[inputs.indices(column)] = np.abs(values).max(axis=0, initial=1)
        if is_whole and not all(wire.is_whole for wire in wires):
            feature = feature_of(policy, column)
            is_listed = feature is not None and not feature.is_number and feature.has_domain
            counts = feature is not None and _moves_in_whole_steps(feature)
            is_raw = all(wire.step == 0 for wire in wires)
            is_whole = is_raw and (counts or (is_listed and not (values % 1).any()))
            reads_numbers |= counts
    magnitudes = largest @ np.abs(form.weights) * HEADROOM + np.abs(form.base)
    # A scorecard of whole points adds up exactly, and often lands right on its cut-off.
    quantum = common_quantum(np.vstack([form.weights, form.base])) if is_whole else None
    errors = (len(form.weights) + 4) * ROUNDOFF_64 * magnitudes
    if not quantum or magnitudes.max() >= quantum / ROUNDOFF_64:
        return Rounding(errors)
    exact = Rounding(np.zeros(len(form.base)), quantum)
    return Rounding(errors, when_whole=exact) if reads_numbers else exact


def _moves_in_whole_steps(feature: Feature) -> bool:
    is_unrounded = feature.formula is not None and feature.step is None
    return feature.is_number and not is_unrounded and feature.stride % 1 == 0
