"""CatBoost."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ifonly.models.decisions import Cutoff, Link, Scorer
from ifonly.models.families.ensembles import (
    Nodes,
    accept_all,
    build_trees,
    summing_error,
    to_float32,
)
from ifonly.models.families.reading import Reading, counted, refusing
from ifonly.models.inputs import Features

_CLASSIFYING = {"Logloss": Link.LOGISTIC, "CrossEntropy": Link.LOGISTIC, "MultiClass": Link.SOFTMAX}
_REGRESSING = {
    **dict.fromkeys(("RMSE", "MAE", "Quantile", "MAPE", "Huber", "Expectile"), Link.IDENTITY),
    **dict.fromkeys(("Lq", "LogCosh"), Link.IDENTITY),
    **dict.fromkeys(("Poisson", "Tweedie"), Link.EXPONENTIAL),
}

# One tree's features, thresholds, left and right children, and values.
_Arrays = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def read_catboost(model: Any) -> Reading:
    loss = _loss_of(model)
    stand_in = _typed(model, loss) if type(model).__name__ == "CatBoost" else None
    typed = model if stand_in is None else stand_in
    link = (_CLASSIFYING if hasattr(typed, "predict_proba") else _REGRESSING).get(loss)
    names = tuple(model.feature_names_)
    reading = Reading(
        f"CatBoost model of {counted(model.tree_count_, 'tree')}",
        refusing(f"its loss, {loss}, has no compiled form"),
        content=(model.get_leaf_values(), model.get_borders(), model.get_scale_and_bias()),
        stand_in=stand_in,
        names=() if names == tuple(map(str, range(len(names)))) else names,
        width=len(names),
    )
    if len(model._get_float_feature_indices()) < len(names):
        why = "CatBoost's own handling of categories and text has no compiled form"
        return replace(reading, compile=refusing(why))
    if link is None:
        return reading
    threshold = typed.get_probability_threshold() if link is Link.LOGISTIC else 0.5
    cutoff = None if threshold == 0.5 else Cutoff(1, threshold)
    scale, bias = model.get_scale_and_bias()
    nodes = _nodes(_exported(model), scale)

    def compile(features: Features) -> Scorer:
        base = np.zeros(nodes.values.shape[1]) + bias
        form = build_trees(nodes, base, features, to_float32, accept_all)
        return Scorer(form, link, lambda _: summing_error(form), cutoff=cutoff)

    return replace(reading, compile=compile, content=(nodes, bias, link, cutoff))


def _loss_of(model: Any) -> str:
    parameters = json.loads(dict(model.get_metadata()).get("params", "{}"))
    return parameters.get("loss_function", {}).get("type", "unknown")


def _typed(model: Any, loss: str) -> Any:
    """The base class predicts raw sums, whatever it was trained for."""
    import catboost

    is_classifier = model._is_classification_objective(loss)
    return (catboost.to_classifier if is_classifier else catboost.to_regressor)(model.copy())


def _exported(model: Any) -> dict:
    with TemporaryDirectory() as folder:
        file = Path(folder) / "model.json"
        model.save_model(str(file), format="json")
        return json.loads(file.read_bytes())


def _nodes(exported: dict, scale: float) -> Nodes:
    trees = [*map(_symmetric, exported.get("oblivious_trees", ()))]
    trees += map(_nested, exported.get("trees", ()))
    feature, threshold, left, right, values = map(np.concatenate, zip(*trees, strict=True))
    described = exported["features_info"]["float_features"]
    missing_left = np.array([each["nan_value_treatment"] != "AsTrue" for each in described])
    return Nodes(
        sizes=np.array([len(tree[0]) for tree in trees]),
        feature=feature,
        threshold=to_float32(threshold),
        missing_left=missing_left[feature],
        left=left,
        right=right,
        values=values * scale,
    )


def _symmetric(tree: dict) -> _Arrays:
    """A whole level shares one split. The last split gives a leaf's highest bit, so it is first."""
    splits = (tree["splits"] or [])[::-1]
    level, left, right = _complete_tree(len(splits))
    leaves = np.reshape(tree["leaf_values"], (2 ** len(splits), -1))
    return (
        np.array([*(split["float_feature_index"] for split in splits), 0])[level],
        np.array([*(split["border"] for split in splits), 0.0])[level],
        left,
        right,
        np.concatenate([np.zeros_like(leaves[1:]), leaves]),
    )


@cache
def _complete_tree(depth: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    level = np.repeat(np.arange(depth + 1), 2 ** np.arange(depth + 1))
    left = 2 * np.arange(len(level)) + 1
    return level, np.where(level < depth, left, -1), np.where(level < depth, left + 1, -1)


def _nested(root: dict) -> _Arrays:
    nodes, left = [root], []
    for node in nodes:
        left.append(len(nodes) if "split" in node else -1)
        nodes += [node["left"], node["right"]] if "split" in node else []
    splits = [node.get("split", {"float_feature_index": 0, "border": 0.0}) for node in nodes]
    zero = np.zeros_like(nodes[-1]["value"], dtype=float)
    return (
        np.array([split["float_feature_index"] for split in splits]),
        np.array([split["border"] for split in splits]),
        np.array(left),
        np.array(left) + 1,
        np.array([node.get("value", zero) for node in nodes], dtype=float).reshape(len(nodes), -1),
    )
